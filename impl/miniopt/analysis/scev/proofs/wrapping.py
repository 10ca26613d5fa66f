"""Proves that an affine recurrence does not wrap while its loop runs."""

from miniopt.analysis.scev.expressions.casts import carry_free_bits
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Recurrence, Sum
from miniopt.analysis.scev.proofs.prover import Prover
from miniopt.analysis.scev.ranges import NSW, NUW, NW, SIGNED, UNSIGNED, Sign
from miniopt.ir import Predicate


def room_for_step(step: Expr, sign: Sign) -> tuple[Predicate, Expr] | None:
    """Returns a test that shows, if x passes it, that `x + step` does not wrap.

    It follows `getSignedOverflowLimitForStep` and `getUnsignedOverflowLimitForStep`.
    """
    if sign is UNSIGNED or step.is_positive:
        return sign.less, step.constant(sign.lowest(step.width) - step.most(sign))
    if step.is_negative:
        return sign.greater, step.constant(sign.highest(step.width) - step.least(sign))
    return None


class Wrapping:
    """Proves that recurrences do not wrap, and records the result in their flags."""

    def __init__(self, context: Context, prover: Prover) -> None:
        self._context, self._prover = context, prover
        self._pending: set[tuple[Recurrence, Predicate]] = set()

    def infer_wrap_flags(self, recurrence: Recurrence) -> None:
        """This follows LLVM's `proveNoWrapViaConstantRanges`."""
        step, width = recurrence.step, recurrence.width
        # To ask for the count may fix it before other flags are known, so LLVM's order matters.
        most = None if recurrence.flags & NW else self._context.callbacks.max_count(recurrence.loop)
        if most is not None:
            low, high = step.range(SIGNED).extent(SIGNED)
            step_bits = max(~low, high, low, ~high).bit_length() + 1
            if most.value.bit_length() + step_bits <= width:
                recurrence.learn(NW)
        for sign in (SIGNED, UNSIGNED):
            if not recurrence.flags & sign.flag:
                low, high = recurrence.range(sign).extent(sign)
                if sign.fits(low + step.least(sign), high + step.most(sign), width):
                    recurrence.learn(sign.flag)

    def never_wraps(self, recurrence: Recurrence, sign: Sign) -> bool:
        if not recurrence.flags & sign.flag and (
            self._ends_in_time(recurrence, sign, sign) or self._is_bounded_by_test(recurrence, sign)
        ):
            recurrence.learn(sign.flag)
        return bool(recurrence.flags & sign.flag)

    def _never_falls_below_zero(self, recurrence: Recurrence) -> bool:
        """Tells whether an unsigned value with a negative step stays clear of the wrap at zero."""
        start, step = recurrence.operands
        if not step.is_negative:
            return False
        if isinstance(start, Const) and self._ends_in_time(recurrence, UNSIGNED, SIGNED):
            return True
        return self._always(recurrence, Predicate.UGT, step.constant(-1 - step.least(SIGNED)))

    def _follows_neighbour(self, recurrence: Recurrence, sign: Sign) -> bool:
        """Tells whether it runs at a small, safe offset from a recurrence that does not wrap.

        It follows `proveNoWrapByVaryingStart`.
        """
        start, step = recurrence.operands
        if not isinstance(start, Const):
            return False
        for gap in map(start.constant, (-2, -1, 1, 2)):
            shape = (start - gap, step), recurrence.loop, recurrence.owner
            neighbour = self._context.existing(Recurrence, *shape)
            if (
                neighbour
                and neighbour.flags & sign.flag
                and (room := room_for_step(gap, sign))
                and self._prover.holds(Comparison(room[0], neighbour, room[1]))
            ):
                recurrence.learn(sign.flag)
                return True
        return False

    def extend_recurrence(self, narrow: Recurrence, width: int, sign: Sign) -> Expr | None:
        """Pushes an extension into a recurrence, if it can be shown not to wrap.

        It follows `getZeroExtendExprImpl` and `getSignExtendExprImpl`.
        """
        start, step = narrow.operands
        if self.never_wraps(narrow, sign):
            return self.widen(narrow, width, sign, sign)
        if sign is UNSIGNED and self._never_falls_below_zero(narrow):
            narrow.learn(NW)
            return self.widen(narrow, width, UNSIGNED, SIGNED)
        if isinstance(start, Const) and (low := carry_free_bits(start.value, [step])):
            aligned = narrow.rebuilt((start - low, step), narrow.flags)
            return aligned.resized(width, sign).plus(low, NUW | NSW)
        if self._follows_neighbour(narrow, sign):
            return self.widen(narrow, width, sign, sign)
        return None

    def widen(self, narrow: Recurrence, width: int, sign: Sign, step_sign: Sign) -> Expr:
        """Builds the recurrence in more bits. The caller has shown that it does not wrap.

        It follows `getExtendAddRecStart`.
        """
        start, step = narrow.operands
        if before := self._before_first_step(narrow, sign):
            wide_start = before.resized(width, sign) + step.resized(width, sign)
        else:
            wide_start = start.resized(width, sign)
        flags = narrow.flags if sign is step_sign else narrow.flags & ~NUW
        return narrow.rebuilt((wide_start, step.resized(width, step_sign)), flags)

    def _before_first_step(self, narrow: Recurrence, sign: Sign) -> Expr | None:
        """Returns x, if the start is `x + step` and that addition does not wrap.

        It follows `getPreStartForExtend`.
        """
        start, step = narrow.operands
        if not isinstance(start, Sum) or step not in start.operands:
            return None
        rest = [term for term in start.operands if term is not step]
        before = self._context.add(rest, start.flags & NUW)
        if start.flags & sign.flag and len(rest) == 1:
            return before
        earlier = self._context.existing(Recurrence, (before, step), narrow.loop, narrow.owner)
        if earlier and earlier.flags & sign.flag:
            count = self._context.callbacks.exact_count(narrow.loop)
            if count and count.is_positive:
                return before
        room = room_for_step(step, sign)
        if room and self._prover.on_entry(narrow.loop, Comparison(room[0], before, room[1])):
            return before
        return None

    def _ends_in_time(self, recurrence: Recurrence, sign: Sign, step_sign: Sign) -> bool:
        most = self._context.callbacks.max_count(recurrence.loop)
        start, step = recurrence.operands
        if most is None or not isinstance(step, Const):
            return False
        travel = step_sign.read(step.value, step.width) * most.value
        return sign.fits(start.least(sign) + travel, start.most(sign) + travel, step.width)

    def _is_bounded_by_test(self, recurrence: Recurrence, sign: Sign) -> bool:
        """This follows LLVM's `proveNoSignedWrapViaInduction` and
        `proveNoUnsignedWrapViaInduction`.
        """
        step = recurrence.step
        room = room_for_step(step, sign) if sign is SIGNED or step.is_positive else None
        return room is not None and self._always(recurrence, *room)

    def _always(self, recurrence: Recurrence, predicate: Predicate, limit: Expr) -> bool:
        """Tells whether the test holds whenever the back edge is taken.

        It follows `isKnownOnEveryIteration`.
        """
        context, loop = self._context, recurrence.loop
        # Tests that bound a value mostly bound the loop too, so an unbounded one is not searched.
        if context.callbacks.max_count(loop) is None and not context.flow.assumptions:
            return False
        if (recurrence, predicate) in self._pending:
            return False
        self._pending.add((recurrence, predicate))
        goal = Comparison(predicate, recurrence, limit)
        proved = self._prover.on_backedge(loop, goal) or self._prover.by_induction(goal)
        self._pending.remove((recurrence, predicate))
        return proved
