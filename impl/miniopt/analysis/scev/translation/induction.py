"""Recognizes the phis of a loop's header that are recurrences."""

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.nodes import Expr, Recurrence, Sum, Unknown
from miniopt.analysis.scev.ranges import NSW, NUW, NW
from miniopt.analysis.scev.translation.cache import Translations
from miniopt.analysis.shapes import other_operand
from miniopt.ir import BinaryOp, Branch, GetElementPtr, Instruction, Phi, Select, Value

_FLAG_BITS = {"nuw": NUW, "nsw": NSW, "disjoint": NUW | NSW, "inbounds": NSW, "nusw": NSW}


def wrap_flags(instruction: Instruction) -> int:
    """Returns the instruction's no-wrap flags, which hold unless it is poison."""
    flags = 0
    for word in instruction.flags:
        flags |= _FLAG_BITS.get(word, 0)
    return flags


def induction_variable(translator: Translations, phi: Phi, loop: Loop) -> Expr | None:
    """This follows LLVM's `createAddRecFromPHI`."""
    starts = {value for value, block in phi.incoming if block not in loop}
    updates = {value for value, block in phi.incoming if block in loop}
    if len(starts) != 1 or len(updates) != 1:
        return None
    (start,), (update,) = starts, updates
    added = _addend(update, phi)
    if added and loop.is_invariant(added):
        return _stepping(translator, phi, loop, translator.of(start), translator.of(added), update)
    # The update is read with the phi as an unknown, and expressions built on that are dropped.
    itself = translator.record(phi, None)
    following = translator.of(update)
    if isinstance(following, Sum) and itself in following.operands:
        terms = [term for term in following.operands if term is not itself]
        taken = [_on_back_edge(translator, term, loop) for term in terms]
        step = translator.context.add(taken)
        if step.is_invariant(loop) or (isinstance(step, Recurrence) and step.loop is loop):
            translator.forget_unknown(phi)
            return _stepping(
                translator, phi, loop, translator.of(start), step, update, taken == terms
            )
    elif trailing := _one_step_behind(following, translator.of(start), loop):
        translator.forget_unknown(phi)
        return trailing
    return None


def _on_back_edge(translator: Translations, expr: Expr, loop: Loop) -> Expr:
    """Puts in the value that the latch's condition has whenever the loop goes on.

    It follows `SCEVBackedgeConditionFolder`.
    """
    branch = loop.latch.terminator if loop.latch else None
    if not isinstance(branch, Branch) or expr.is_invariant(loop):
        return expr
    holds = branch.if_true is loop.header
    match expr:
        case Unknown(Select(branch.condition, if_true, if_false)):
            return translator.of(if_true if holds else if_false)
        case Unknown(branch.condition):
            return expr.constant(int(holds))
    return expr.mapped(lambda operand: _on_back_edge(translator, operand, loop))


def _addend(update: Value, phi: Phi) -> Value | None:
    if isinstance(update, BinaryOp) and (update.opcode == "add" or "disjoint" in update.flags):
        return other_operand(update, phi)
    return None


def _stepping(
    translator: Translations,
    phi: Phi,
    loop: Loop,
    start: Expr,
    step: Expr,
    update: Value,
    always_steps: bool = True,
) -> Expr | None:
    """Builds the phi's recurrence from its start and step.

    Without `always_steps`, the update may add something else in the last iteration. It follows
    `createSimpleAffineAddRec`.
    """
    if not start.is_invariant(loop):
        return None
    flags = _update_flags(update, phi, step)
    context = translator.context
    flow = context.flow
    checked = (
        bool(flags) and isinstance(update, Instruction) and flow.poison_causes_ub(update, loop)
    )
    # LLVM gives the flags to every recurrence of this shape, though this one may be unused poison.
    owner = phi if flags and not checked and not flow.poison_causes_ub(phi, loop) else None
    result = translator.record(phi, context.recurrence((start, step), loop, flags, owner))
    if isinstance(result, Recurrence) and result.is_affine:
        context.callbacks.infer_wrap_flags(result)
        if checked and always_steps:
            context.recurrence((start + step, step), loop, flags)
    return result


def _update_flags(update: Value, phi: Phi, step: Expr) -> int:
    if isinstance(update, BinaryOp) and _addend(update, phi):
        return wrap_flags(update)
    if (
        isinstance(update, GetElementPtr)
        and update.pointer is phi
        and (flags := wrap_flags(update))
    ):
        return NW | NUW if flags & NUW or step.is_non_negative else NW
    return 0


def _one_step_behind(following: Expr, start: Expr, loop: Loop) -> Expr | None:
    """Recognizes `phi [f(0)], [f(i + 1)]` as f(i). It follows `SCEVShiftRewriter`."""
    for leaf in following.leaves:
        if isinstance(leaf, Unknown):
            if not loop.is_invariant(leaf.value):
                return None
        elif not leaf.is_invariant(loop) and not (leaf.loop is loop and leaf.is_affine):
            return None

    def earlier(expr: Expr, at_start: bool) -> Expr:
        if isinstance(expr, Recurrence) and expr.loop is loop:
            before = expr.start - expr.step
            return before if at_start else expr.rebuilt((before, expr.step))
        return expr.mapped(lambda operand: earlier(operand, at_start))

    return earlier(following, False) if earlier(following, True) is start else None
