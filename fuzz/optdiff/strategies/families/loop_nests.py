"""Affine loop nests over arrays of one to three dimensions.

for (i = 0; i < n; i++) {
    a[i][0] = x;                     a statement here makes the nest imperfect
    for (j = 0; j < m; j++) {
        b[j][i] = b[j + 1][i] * x;   `loop_bodies` writes the statements
        sum += a[i][j];              and `recurrences` the carried values
    }
    for (j = 0; j < m; j++) ...      an adjacent loop
}
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import integer
from optdiff.strategies.families.loop_bodies import Body, Level
from optdiff.strategies.families.nest_shapes import ANY, NestShape, Step
from optdiff.strategies.families.recurrences import Recurrence, draw_recurrence
from optdiff.strategies.statements.expressions import plain_input
from optdiff.strategies.statements.loops import Counter, loop

_OVERSHOOT = 3  # how far past its limit a counter may get, by its start and its last step


def loop_nest(e: Emitter, shape: NestShape = ANY) -> None:
    """Emits one nest, or several in a row."""
    if not e.loops:
        _Nest(e, shape).write()


class _Nest:
    def __init__(self, e: Emitter, shape: NestShape) -> None:
        choices = e.choices
        self._e, self._shape = e, shape
        self._limits = choices.pick(shape.trip_limits)
        self._width = choices.pick(shape.widths)
        self._counters = [self._draw_counter(limit) for limit in self._limits]
        self._body = Body(e, shape, tuple(limit + _OVERSHOOT for limit in self._limits))
        self._adjacent_level = choices.pick((0, choices.below(len(self._limits))))

    def write(self) -> None:
        self._loops(0, [], [])

    def _trip_count(self, limit: int) -> Val:
        """Emits a value from 1 to `limit`."""
        e, choices, width = self._e, self._e.choices, self._width
        if not choices.chance(self._shape.symbolic):
            return e.constant(width, choices.pick((limit, choices.between(limit // 2 + 1, limit))))
        given = plain_input(e, integer(width), sure=True)
        if not choices.chance(self._shape.hidden_range):
            low = e.binary("and", given, e.constant(width, limit - 1))
        else:  # the same value, whose range an analysis of one instruction at a time cannot see
            low = e.binary("xor", given, e.binary("and", given, e.constant(width, -limit)))
        return e.binary("add", low, e.constant(width, 1))

    def _draw_counter(self, limit: int) -> Counter:
        e, choices, width = self._e, self._e.choices, self._width
        count, odd = self._trip_count(limit), self._shape.irregularity
        start, step, predicates = 0, 1, ("ne", "ne", "ult", "slt")
        if choices.chance(self._shape.odd_counter):
            if choices.chance(0.4):
                down, predicate = e.constant(width, -1), choices.pick(("ne", "sgt", "sge"))
                flags = choices.pick(("nsw", "nsw", ""))
                return Counter(
                    count, "add", down, flags, predicate, e.constant(width, 0), True, odd
                )
            start, step = choices.pick((0, 1, 1, 2)), choices.pick((1, 1, 2, 3))
            predicates = ("ult", "slt", "ule", "sle")
        first, stride = e.constant(width, start), e.constant(width, step)
        flags = choices.pick(("nuw nsw", "nuw nsw", "nsw", "nuw", ""))
        return Counter(first, "add", stride, flags, choices.pick(predicates), count, True, odd)

    def _loops(self, level: int, carried: list[Recurrence], values: Sequence[Val]) -> list[Val]:
        """Emits the adjacent loops of one level, of which the first updates `carried`."""
        choices = self._e.choices
        count = choices.pick(self._shape.adjacent) if level == self._adjacent_level else 1
        counters = [self._counters[level]] * count
        if count > 1 and choices.chance(0.15):
            counters[choices.below(count)] = self._draw_counter(self._limits[level])
        results = self._loop(level, counters[0], carried, values)
        for counter in counters[1:]:
            self._loop(level, counter, [], [])
        return results

    def _loop(
        self, level: int, counter: Counter, outer: list[Recurrence], values: Sequence[Val]
    ) -> list[Val]:
        """Emits one loop, and returns the final values of the recurrences of `outer` loops."""
        e, choices, body, shape = self._e, self._e.choices, self._body, self._shape
        is_innermost = level == len(self._limits) - 1
        steps = choices.pick(shape.step_counts) if is_innermost else 0
        # In a perfect nest, every recurrence starts outside it.
        count = (
            choices.pick(shape.recurrences) if not level or choices.chance(shape.imperfect) else 0
        )
        count = max(count, is_innermost and not steps and not outer)
        carried = outer + [draw_recurrence(body, shape.reductions) for _ in range(count)]
        if (
            level
            and self._limits[level - 1] <= self._limits[level]
            and choices.chance(shape.odd_counter / 4)
        ):
            counter = self._triangular(counter)

        def iteration(phis: Sequence[Val]) -> list[Val]:
            top = self._limits[level] + _OVERSHOOT
            body.enter(Level(e.loops[-1].counter, counter.bound, top))
            updates = (
                self._innermost(carried, phis, steps)
                if is_innermost
                else self._outer(level, carried, phis)
            )
            body.levels.pop()
            return updates

        starts = [*values, *(recurrence.start for recurrence in carried[len(outer) :])]
        known = len(body.operands)
        results = loop(e, starts, iteration, counter)
        body.operands[known:] = results[len(outer) :] if level else ()
        return results[: len(outer)]

    def _triangular(self, counter: Counter) -> Counter:
        """Makes a loop start or end at the counter of the loop around it."""
        e, outer = self._e, self._body.levels[-1].counter
        if counter.step.literal != 1 or counter.predicate.endswith("le"):
            return counter
        if e.choices.chance(0.5):
            return replace(counter, start=outer, predicate="slt")
        return replace(counter, bound=outer, predicate="slt")

    def _outer(self, level: int, carried: list[Recurrence], phis: Sequence[Val]) -> list[Val]:
        choices, body = self._e.choices, self._body
        if choices.chance(self._shape.imperfect):
            body.statement()
        updates = self._loops(level + 1, carried, phis)
        for update in updates:
            update.used = True
        if choices.chance(self._shape.imperfect):
            body.statement()
        for value in body.operands[:]:
            if not value.used and value in self._e.scope:
                body.assign(value)
        return updates

    def _innermost(self, carried: list[Recurrence], phis: Sequence[Val], steps: int) -> list[Val]:
        e, body = self._e, self._body
        pairs = list(zip(carried, phis, strict=True))
        operands = [phi for recurrence, phi in pairs if recurrence.is_operand]
        body.operands += operands
        kinds: list[Step | None] = [None] * steps
        for step in self._shape.required:
            kinds.insert(e.choices.below(len(kinds) + 1), step)
        for kind in kinds:
            body.statement(kind)
            if not e.choices.chance(self._shape.shared_operands):
                body.operands[:] = [v for v in body.operands if v in operands or not v.used]
        updates = [recurrence.update(phi) for recurrence, phi in pairs]
        for value in (*phis, *updates):
            if value in operands and not value.used:
                body.assign(value)
            value.used = True
        if body.operands and e.choices.chance(0.3 * self._shape.irregularity):
            e.choices.pick(body.operands).used = False  # so that it is used after the loop
        return updates
