"""Proves that an affine recurrence does not wrap while its loop runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from miniopt.analysis.scev.comparisons import Comparison
from miniopt.analysis.scev.expressions import Const, Expr, Recurrence
from miniopt.analysis.scev.ranges import NW, SIGNED, UNSIGNED, Sign
from miniopt.ir import Predicate

if TYPE_CHECKING:
    from miniopt.analysis.scev.evolution import Evolution


def room_for_step(step: Expr, sign: Sign) -> tuple[Predicate, Expr] | None:
    """A test that, passed by x, shows that `x + step` does not wrap."""
    if sign is UNSIGNED or step.is_positive:
        return sign.less, step.constant(sign.lowest(step.width) - step.most(sign))
    if step.is_negative:
        return sign.greater, step.constant(sign.highest(step.width) - step.least(sign))
    return None


class Wrapping:
    """What is proved is recorded in the recurrence's flags."""

    def __init__(self, evolution: Evolution) -> None:
        self._evolution = evolution
        self._pending: set[tuple[Recurrence, Predicate]] = set()

    def learn_from_ranges(self, recurrence: Recurrence) -> None:
        step, width = recurrence.step, recurrence.width
        most = self._evolution.counter.of(recurrence.loop).constant_max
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
            self._ends_in_time(recurrence, sign, sign) or self._is_held_back(recurrence, sign)
        ):
            recurrence.learn(sign.flag)
        return bool(recurrence.flags & sign.flag)

    def never_falls_below_zero(self, recurrence: Recurrence) -> bool:
        """Whether an unsigned value with a negative step stays clear of the wrap at zero."""
        start, step = recurrence.operands
        if not step.is_negative:
            return False
        if isinstance(start, Const) and self._ends_in_time(recurrence, UNSIGNED, SIGNED):
            return True
        return self._always(recurrence, Predicate.UGT, step.constant(-1 - step.least(SIGNED)))

    def follows_neighbour(self, recurrence: Recurrence, sign: Sign) -> bool:
        """Whether it runs just beside a recurrence that does not wrap, with room for the gap."""
        start, step = recurrence.operands
        if not isinstance(start, Const):
            return False
        for gap in map(start.constant, (-2, -1, 1, 2)):
            shape = (start - gap, step), recurrence.loop, recurrence.owner
            neighbour = self._evolution.existing(Recurrence, *shape)
            if (
                neighbour
                and neighbour.flags & sign.flag
                and (room := room_for_step(gap, sign))
                and self._evolution.prover.holds(Comparison(room[0], neighbour, room[1]))
            ):
                recurrence.learn(sign.flag)
                return True
        return False

    def _ends_in_time(self, recurrence: Recurrence, sign: Sign, step_sign: Sign) -> bool:
        most = self._evolution.counter.of(recurrence.loop).constant_max
        start, step = recurrence.operands
        if most is None or not isinstance(step, Const):
            return False
        travel = step_sign.read(step.value, step.width) * most.value
        return sign.fits(start.least(sign) + travel, start.most(sign) + travel, step.width)

    def _is_held_back(self, recurrence: Recurrence, sign: Sign) -> bool:
        step = recurrence.step
        room = room_for_step(step, sign) if sign is SIGNED or step.is_positive else None
        return room is not None and self._always(recurrence, *room)

    def _always(self, recurrence: Recurrence, predicate: Predicate, limit: Expr) -> bool:
        """Whether the test holds whenever the loop goes round again."""
        evolution, loop = self._evolution, recurrence.loop
        # Tests that bound a value mostly bound the loop too, so an unbounded one is not searched.
        if evolution.counter.of(loop).constant_max is None and not evolution.flow.assumptions:
            return False
        if (recurrence, predicate) in self._pending:
            return False
        self._pending.add((recurrence, predicate))
        goal = Comparison(predicate, recurrence, limit)
        proved = evolution.prover.on_backedge(loop, goal) or evolution.prover.by_induction(goal)
        self._pending.remove((recurrence, predicate))
        return proved
