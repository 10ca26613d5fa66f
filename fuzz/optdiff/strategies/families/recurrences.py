"""The values that a loop nest carries: reductions, inductions and first-order recurrences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import Kind, integer
from optdiff.strategies.families.loop_bodies import Body
from optdiff.strategies.statements import floats, integers

_REDUCTIONS = ("add",) * 4 + ("sub", "mul", *integers.BITWISE, *integers.EXTREMES)


@dataclass(frozen=True)
class Recurrence:
    start: Val
    update: Callable[[Val], Val]
    """This takes the phi, and emits the value for the next iteration."""
    is_operand: bool = False
    """Whether the loop's other statements read the phi."""


def _step(body: Body, start: Val) -> Callable[[Val, Val], Val]:
    """Draws the operation that adds one more value to a total of `start`'s type."""
    e, choices = body.e, body.e.choices
    if start.type.kind is Kind.FLOAT:
        name = choices.pick((*floats.ACCUMULATING, "fmuladd"))
        flags = choices.pick((e.fast_math(start.type), "nnan nsz" if name[0] == "m" else ""))
        if name == "fmuladd":
            return lambda total, x: floats.operate(
                e, name, x, body.term(x.type), total, flags=flags
            )
        if name[0] == "m" and choices.chance(0.4):
            test = choices.pick(floats.PREDICATES)
            return lambda total, x: e.select(e.fcmp(test, x, total, flags), x, total, flags=flags)
        return lambda total, x: floats.operate(e, name, total, x, flags=flags)
    name = choices.pick(_REDUCTIONS)
    if name in integers.EXTREMES and choices.chance(0.4):
        test = choices.pick(integers.PREDICATES[2:])
        return lambda total, x: e.select(e.icmp(test, x, total), x, total)
    order = -1 if choices.chance(0.05 if name == "sub" else 0.3) else 1
    return lambda total, x: integers.operate(e, name, *(total, x)[::order])


def _reduction(body: Body) -> Recurrence:
    """Draws a total that grows in every iteration or only in some, by one value or by two."""
    e, choices = body.e, body.e.choices
    start = body.invariant(body.type)
    step, kind = _step(body, start), choices.below(14)

    def add(total: Val) -> Val:
        return step(total, body.term(total.type))

    def update(total: Val) -> Val:
        match kind:
            case 0:
                return e.select(body.condition(), add(total), total)
            case 1:
                return body.either(lambda: add(total), lambda: total)[0]
            case 2:
                return body.either(lambda: add(total), lambda: add(total))[0]
            case 3:
                return add(add(total))
            case 4:
                return _step(body, start)(add(total), body.term(total.type))
            case 5:
                body.assign(following := add(total))
                return following
        return add(total)

    return Recurrence(start, update, is_operand=choices.chance(0.05))


def _resized_reduction(body: Body) -> Recurrence:
    """Draws a total of extended values or of their products, or one that is cut to their width."""
    e, choices = body.e, body.e.choices
    narrow, wide = choices.pick(((8, 32), (8, 32), (16, 32), (16, 64), (32, 64), (1, 32)))
    start = e.constant(wide, choices.pick((0, 0, 1, -1, 255)))
    step, kind = _step(body, start), choices.below(4)

    def extended() -> Val:
        return e.resize(body.condition() if narrow == 1 else body.load(integer(narrow)), wide)

    def update(total: Val) -> Val:
        if kind == 0:
            total = e.binary("and", total, e.constant(wide, (1 << narrow) - 1))
        return step(
            total, integers.operate(e, "mul", extended(), extended()) if kind == 1 else extended()
        )

    return Recurrence(start, update)


def _selection(body: Body) -> Recurrence:
    """Draws whether any iteration met a condition, or the index or value of the last that did."""
    e, choices = body.e, body.e.choices
    kind = choices.below(5)
    type = body.type if kind == 4 else integer(choices.pick((64, 32, 32, 8)))
    chosen = body.invariant(type)

    def update(old: Val) -> Val:
        if kind == 4:
            new = body.term(type)
        else:
            new = chosen if kind < 2 else e.convert(body.levels[-1].counter, type)
        arms = (new, old) if choices.chance(0.7) else (old, new)
        if choices.chance(0.15):
            return body.either(lambda: arms[0], lambda: arms[1])[0]
        return e.select(body.condition(), *arms)

    return Recurrence(body.invariant(type), update)


def _previous_value(body: Body) -> Recurrence:
    """Draws a value from the iteration before, which may itself be one from the one before that."""
    e = body.e

    def update(old: Val) -> Val:
        if e.choices.chance(0.9):
            body.operands[:] = [value for value in body.operands if value is not old]
        known = [value for value in body.operands if value.type is old.type and value in e.scope]
        return e.choices.pick(known) if known and e.choices.chance(0.6) else body.term(old.type)

    return Recurrence(body.invariant(body.type), update, is_operand=True)


def _induction(body: Body) -> Recurrence:
    e, choices = body.e, body.e.choices
    type = choices.pick((body.type, integer(e.width())))
    stride, is_float = body.invariant(type), type.kind is Kind.FLOAT
    name = choices.pick(("fadd", "fadd", "fsub") if is_float else ("add", "add", "sub"))
    operate = floats.operate if is_float else integers.operate
    return Recurrence(body.invariant(type), lambda old: operate(e, name, old, stride), True)


_KINDS = (*(_reduction,) * 4, *(_selection, _previous_value) * 2, _resized_reduction, _induction)


def draw_recurrence(body: Body, reduction_chance: float) -> Recurrence:
    choices = body.e.choices
    return (_reduction if choices.chance(reduction_chance) else choices.pick(_KINDS))(body)
