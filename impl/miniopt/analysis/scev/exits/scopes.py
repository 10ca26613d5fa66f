"""Evaluates an expression from outside some of its loops, where those have ended."""

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.exits.simulation import determined_value, value_on_iteration
from miniopt.analysis.scev.expressions.algebra import value_on
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Recurrence, Unknown
from miniopt.analysis.scev.ranges import NW
from miniopt.analysis.scev.translation.cache import LARGEST_EXPRESSION
from miniopt.analysis.scev.translation.translator import Translator
from miniopt.ir import (
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantInt,
    ICmp,
    Instruction,
    IntType,
    Phi,
    Select,
    constant_int,
)


class Scopes:
    def __init__(self, translator: Translator, max_iterations: int) -> None:
        self._translator, self._context = translator, translator.context
        self.max_iterations = max_iterations
        self._seen: dict[tuple[Expr, Loop | None], Expr] = {}

    def forget(self) -> None:
        self._seen.clear()

    def at_scope(self, expr: Expr, scope: Loop | None) -> Expr:
        """Returns the value for a use directly in `scope`, where None is the function's body.

        It follows `getSCEVAtScope`.
        """
        if not expr.leaves or self._context.is_too_deep:
            return expr
        if found := self._seen.get((expr, scope)):
            return found
        self._seen[expr, scope] = expr  # a recursive query gets the expression unchanged
        with self._context.deeper():
            result = self._resolve(expr, scope)
        result = self._seen[expr, scope] = result if result.size <= LARGEST_EXPRESSION else expr
        return result

    def _resolve(self, expr: Expr, scope: Loop | None) -> Expr:
        """This follows LLVM's `computeSCEVAtScope`."""
        match expr:
            case Unknown(Phi() as phi):
                return self._last_value(phi, scope) or expr
            case Unknown(BinaryOp() | Cast() | ICmp() | Select() | Call() as instruction):
                return self._folded(instruction, scope) or expr
            case Recurrence(operands, loop):
                resolved = tuple(self.at_scope(operand, scope) for operand in operands)
                if resolved != operands:
                    expr = expr.rebuilt(resolved, expr.flags & NW)
                if isinstance(expr, Recurrence) and expr.loop is loop and not loop.encloses(scope):
                    count = self._context.callbacks.exact_count(loop)
                    return value_on(expr, count) if count else expr
                return expr
        return expr.mapped(lambda operand: self.at_scope(operand, scope))

    def _last_value(self, phi: Phi, scope: Loop | None) -> Expr | None:
        context = self._context
        loop = context.loops.loop_of(phi.block)
        if loop is None or loop.header is not phi.block or loop.parent is not scope:
            return None
        count, latch = context.callbacks.exact_count(loop), loop.latch
        if count is None or latch is None:
            return None
        starts = {value for value, block in phi.incoming if block is not latch}
        if count.equals(0) and len(starts) == 1:
            return self._translator.of(starts.pop())
        if count.is_nonzero and loop.is_invariant(phi.value_from(latch)):
            return self._translator.of(phi.value_from(latch))
        if isinstance(count, Const) and count.value <= self.max_iterations:
            return self._constant(value_on_iteration(loop, phi, count.value))
        return None

    def _folded(self, instruction: Instruction, scope: Loop | None) -> Expr | None:
        operands: list[Constant] = []
        improved = False
        for operand in instruction.operands:
            if not isinstance(operand, Constant):
                if not isinstance(operand.type, IntType):
                    return None
                inside = self._translator.of(operand)
                outside = self.at_scope(inside, scope)
                if not isinstance(outside, Const):
                    return None
                improved |= outside is not inside
                operand = constant_int(outside.width, outside.value)
            operands.append(operand)
        return self._constant(determined_value(instruction, operands)) if improved else None

    def _constant(self, value: Constant | None) -> Expr | None:
        return self._translator.of(value) if isinstance(value, ConstantInt) else None
