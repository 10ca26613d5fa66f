"""Draws the values that change in each iteration of a loop, each with a test that may end it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb

from optdiff.strategies.core.constants import signed
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Phi, Val
from optdiff.strategies.passes.near_misses import Slips
from optdiff.strategies.passes.scalar_evolution import config
from optdiff.strategies.passes.scalar_evolution.invariants import (
    derived,
    expression,
    invariant,
    symbol,
)
from optdiff.strategies.statements import integers

RISING = ("ult", "slt", "ult", "slt", "ne", "ne", "ule", "sle")
FALLING = ("ugt", "sgt", "ugt", "sgt", "ne", "ne", "uge", "sge")


@dataclass
class Recurrence:
    """A phi in the loop's header. The loop continues while `view(phi or next) predicate bound`."""

    start: Val
    advance: Callable[[Val], Val]
    predicate: str
    bound: Val | Recurrence
    view: Callable[[Val], Val] = lambda value: value
    stride: Val | None = None
    feeder: Recurrence | None = None
    """Another recurrence of the loop, which `advance` reads."""
    decision: tuple[Val, bool] | None = None
    """If `advance` makes the exit test itself: that test, and its answer for staying."""
    phi: Phi | None = None
    following: Val | None = None

    @property
    def symbols(self) -> list[Val]:
        """Lists the parts that are not constant, which a guard may test."""
        parts = (self.start, self.bound, self.stride)
        return [
            part for part in parts if isinstance(part, Val) and part.width and part.literal is None
        ]

    @property
    def moving(self) -> list[Recurrence]:
        """Lists the recurrences that need a phi for this one."""
        others = (other for other in (self.bound, self.feeder) if isinstance(other, Recurrence))
        return [self, *(part for other in others for part in other.moving)]


def _flags(e: Emitter, predicate: str, rising: bool) -> str:
    """Draws no-wrap flags, most often the one that lets the exit test be solved."""
    helpful = "nuw" if predicate[0] == "u" and rising else "nsw"
    return e.choices.pick(("", "", "", helpful, helpful, helpful, "nsw", "nuw nsw" * rising))


def _stride(e: Emitter, width: int, rising: bool) -> Val:
    choices, top = e.choices, 1 << width - 1
    kind = choices.below(22)
    if kind >= 18:
        stride = expression(e, width, 1)
        if width > 2 and choices.chance(config.STRIDE_OF_KNOWN_SIGN):  # of a known sign
            stride = e.binary("and", stride, e.constant(width, 3 if width > 3 else 1))
            stride = e.binary("add", stride, e.constant(width, choices.below(2) if rising else -4))
        return stride
    if kind >= 15:
        huge = choices.pick((top - 1, top - 2, top // 2 + 1, top // 2, top, choices.bits(width)))
        return e.constant(width, huge if rising else -huge)
    size = (
        0
        if kind == 14 and choices.chance(config.ZERO_STRIDE)
        else choices.pick((1, 1, 1, 1, 2, 2, 3, 4, 5, 6))
    )
    return e.constant(width, size if rising else -size)


def _adding(e: Emitter, stride: Val, flags: str) -> Callable[[Val], Val]:
    if (
        stride.literal is not None
        and stride.literal < 0
        and e.choices.chance(config.STEP_AS_SUBTRACTION)
    ):
        size = e.constant(stride.width, -stride.literal)
        flags = flags and e.choices.pick(("nsw", "nuw"))
        return lambda value: e.binary("sub", value, size, flags)
    if e.choices.chance(
        config.STEP_IN_TWO_PARTS
    ):  # in two steps, so that only the algebra sees the stride
        one = e.constant(stride.width, 1)
        return lambda value: e.binary(
            "sub", e.binary("add", e.binary("add", value, one), stride), one
        )
    return lambda value: Slips(e, config.SLIP).operate("add", value, stride, flags)


def affine(e: Emitter, width: int) -> Recurrence:
    """Draws an affine recurrence, tested directly or through a cast or some arithmetic."""
    choices = e.choices
    rising = choices.chance(config.RISING_COUNTER)
    predicate = choices.pick(RISING if rising else FALLING)
    if choices.chance(config.ANY_PREDICATE):
        predicate = choices.pick(integers.PREDICATES)
    stride = _stride(e, width, rising)
    start = invariant(e, width, 0.3 if rising else 0.6, (0, 0, 1, -2) if rising else (9, 20, 7))
    view, tested_width = _view(e, width)
    if (
        start.literal is not None
        and stride.literal is not None
        and choices.chance(config.BOUND_ON_THE_PATH)
    ):
        end = start.literal + stride.literal * choices.between(1, 9) + choices.pick((0, 0, 1, -1))
        bound = e.constant(tested_width, signed(end, width))
    elif (
        tested_width == width and start.literal is None and choices.chance(config.BOUND_FROM_START)
    ):
        bound = integers.operate(e, "add", start, invariant(e, width, 0.5, (4, 7, 12)))
    else:
        near = (10, 7, 30) if rising else (0, 0, 1, -1, 3)
        # Between two arbitrary constants, a wide counter takes longer than any run may.
        is_fixed = start.literal is not None and (width > 8 or predicate == "ne")
        bound = invariant(e, tested_width, 0.95 if is_fixed else 0.8 if rising else 0.5, near)
    return Recurrence(
        start, _adding(e, stride, _flags(e, predicate, rising)), predicate, bound, view, stride
    )


def _view(e: Emitter, width: int) -> tuple[Callable[[Val], Val], int]:
    """Draws up to two operations between a counter and its test, and gives the tested width."""
    if width < 3 or e.choices.chance(0.65):
        return (lambda value: value), width
    first, width = _operation(e, width)
    if width < 3 or not e.choices.chance(config.SECOND_VIEW):
        return first, width
    second, width = _operation(e, width)
    return (lambda value: second(first(value))), width


def _operation(e: Emitter, width: int) -> tuple[Callable[[Val], Val], int]:
    choices = e.choices
    kind = choices.between(14, 19)
    if kind == 19 and choices.chance(config.SQUARED_COUNTER):
        return (lambda value: e.binary("mul", value, value)), width
    if kind < 17:
        other = choices.pick((width + 2, width * 2, width + 2, width - 1)) if width < 64 else 32
        return (lambda value: e.resize(value, other)), other
    return (
        lambda value: derived(e, value, choices.pick((0, 0, 3, 4, 5, 5, 6, 8, 9, 10, 12, 13)))
    ), width


def near_overflow(e: Emitter, width: int) -> Recurrence:
    """Draws a counter that crosses most of its type, so that rounding its distance can overflow."""
    choices, rising = e.choices, e.choices.chance(config.RISING_NEAR_OVERFLOW)
    top, direction = 1 << width - 1, 1 if rising else -1
    predicate = choices.pick(("s", "s", "u")) + ("l" if rising else "g") + choices.pick("ttte")
    size = choices.pick((3, 5, 6, 7, top - 1, top // 2 + 1) if width <= 8 else (top - 1, top // 3))
    stride, lowest = e.constant(width, direction * size), top * (predicate[0] == "s")
    ends = [lowest + choices.below(3), lowest - 1 - choices.below(3)][::direction]
    start, bound = (
        symbol(e, width) if choices.chance(config.SYMBOLIC_END) else e.constant(width, x)
        for x in ends
    )
    flags = "nuw" if predicate[0] == "u" and rising else "nsw"
    advance = _adding(e, stride, flags if choices.chance(config.NO_WRAP_NEAR_OVERFLOW) else "")
    return Recurrence(start, advance, predicate, bound, stride=stride)


def delayed(e: Emitter, leader: Recurrence) -> Recurrence:
    """Returns a recurrence that holds the leader's value from the previous iteration."""
    assert leader.stride is not None
    start = e.binary("sub", leader.start, leader.stride)
    bound = invariant(e, start.width, 0.7)
    return Recurrence(start, lambda value: leader.phi or value, leader.predicate, bound)


def parallel(e: Emitter, original: Recurrence) -> Recurrence:
    """Repeats a recurrence, perhaps at a small offset, with flags and a bound of its own."""
    assert original.stride is not None
    start, width = original.start, original.start.width
    if start.literal is not None and e.choices.chance(config.OFFSET_START):
        start = e.constant(width, start.literal + e.choices.pick((1, -1, 2)))
    helpful = "nuw" if original.predicate[0] == "u" else "nsw"
    advance = _adding(e, original.stride, e.choices.pick(("", "", helpful, helpful, "nsw", "nuw")))
    view, tested_width = _view(e, width)
    return Recurrence(
        start, advance, original.predicate, invariant(e, tested_width, 0.8), view, original.stride
    )


def converging(e: Emitter, width: int) -> Recurrence:
    """Draws two counters that are compared with each other."""
    choices = e.choices
    predicate = choices.pick((*RISING, "slt", "ult", "ult", "ult"))
    pair: list[Recurrence] = []
    for rising in (True, choices.chance(config.SECOND_COUNTER_RISES)):
        stride = _stride(e, width, rising)
        if pair and choices.chance(config.SECOND_COUNTER_LEAPS):  # it may pass the first, and wrap
            size = choices.between(2, 1 << min(max(width - 2, 1), 6))
            stride = e.constant(width, size if rising else -size)
        start = invariant(e, width, 0.7 if pair else 0.3, (20, 9) if pair else (0, 1))
        flags = _flags(e, predicate, rising) or _flags(e, predicate, rising)
        advance = _adding(e, stride, flags)
        pair.append(Recurrence(start, advance, predicate, start, stride=stride))
    pair[0].bound = pair[1]
    return pair[0]


def shift_recurrence(e: Emitter, width: int) -> Recurrence:
    """Draws a shift recurrence, or a near miss whose count must stay unknown."""
    choices, width = e.choices, max(width, 2)
    opcode, start = choices.pick((*integers.SHIFTS, "ashr")), invariant(e, width, 0.85)
    fixed_point, top = 0, 1 << width - 1
    if opcode == "ashr":
        match choices.below(5):
            case 0 | 1:
                start = e.binary("and", start, e.constant(width, top - 1))
            case 2 | 3:
                start, fixed_point = e.binary("or", start, e.constant(width, top)), -1

    def amount() -> Val:
        if choices.chance(config.UNUSUAL_SHIFT_AMOUNT):
            return e.constant(width, 0) if choices.chance(0.5) else expression(e, width, 1)
        return e.constant(width, choices.pick((1, 1, 1, choices.between(1, width - 1))))

    by, flags, slips = amount(), e.flags(opcode, 0.05), Slips(e, config.SHIFT_SLIP)
    # Only an `ashr` can settle elsewhere than at zero, so its near misses matter most.
    other = choices.pick([kind for kind in integers.SHIFTS if kind != opcode])
    peeled = choices.pick(("", "", "", opcode, opcode, *[other] * (4 if fixed_point else 1)))
    again = amount() if peeled else by
    predicate, bound = "ne", e.constant(width, fixed_point)
    match choices.below(14):
        case kind if kind == 5 or (kind >= 11 and opcode == "ashr"):
            bound = e.constant(width, ~fixed_point)
        case 6:
            predicate, bound = choices.pick(integers.PREDICATES), e.constant(width)
        case 7 | 8:
            predicate = "slt" if fixed_point else choices.pick(("ugt", "sgt"))
    return Recurrence(
        start,
        lambda value: slips.operate(opcode, value, by, flags),
        predicate,
        bound,
        lambda value: slips.operate(peeled, value, again) if peeled else value,
    )


def polynomial(e: Emitter, width: int) -> Recurrence:
    """Draws a counter whose step is a counter too, often with a bound on its path."""
    choices = e.choices
    degree = 3 if choices.chance(config.HIGHER_DEGREE) else 2
    plain = (0, 1, 2, 3, -1, -2, -5, 7, -9)
    parts = [invariant(e, width, config.SYMBOLIC_COEFFICIENT, plain) for _ in range(degree + 1)]
    n = choices.pick((1, 2, 3, 5, 9, 20, 150))
    reached = sum((part.literal or 0) * comb(n, k) for k, part in enumerate(parts))
    bound = e.constant(width, reached + choices.pick((0, 0, 1, -1)))
    predicate = choices.pick(("ne", "ne", "ne", *integers.PREDICATES))
    view, tested_width = _view(e, width)

    def summing(start: Val, steps: list[Val]) -> Recurrence:
        if len(steps) == 1:
            return Recurrence(start, _adding(e, steps[0], ""), predicate, bound)
        feeder = summing(steps[0], steps[1:])

        def advance(value: Val) -> Val:
            return e.binary("add", value, feeder.phi or value, e.flags("add"))

        return Recurrence(start, advance, predicate, bound, feeder=feeder)

    return replace(
        summing(parts[0], parts[1:]), view=view, bound=e.constant(tested_width, bound.literal)
    )


def steered(e: Emitter, width: int) -> Recurrence:
    """Draws a counter whose step depends on the outcome of its own exit test."""
    choices, recurrence = e.choices, affine(e, max(width, 2))
    bound, stride = recurrence.bound, recurrence.stride
    assert isinstance(bound, Val) and stride is not None

    def advance(value: Val) -> Val:
        test, stays = e.icmp(recurrence.predicate, recurrence.view(value), bound), True
        if choices.chance(config.EXIT_ON_TRUE):
            test, stays = e.binary("xor", test, e.constant(1, 1)), False
        recurrence.decision = test, stays
        steering = Slips(e, config.SHIFT_SLIP).value(test)
        if choices.chance(0.4):
            step = e.resize(steering, value.width)
        else:
            first, second = (stride, e.constant(value.width))[:: 1 if stays else -1]
            step = e.select(steering, first, second)
        return e.binary("add", value, step, e.flags("add", 0.5))

    recurrence.advance, recurrence.stride = advance, None
    return recurrence
