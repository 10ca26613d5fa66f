"""A loop with several related induction variables, and the uses that passes rewrite."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.statements import integers
from optdiff.strategies.statements.loops import Counter, draw_counter, loop


@dataclass(frozen=True)
class _Induction:
    start: Val
    step: Val
    follows: int | None = None
    """If set, it has no step of its own, and takes the old value of the variable at this index."""


def _related(e: Emitter, earlier: list[_Induction]) -> _Induction:
    """Draws a variable that equals an earlier one, lags behind it, or differs in one respect."""
    choices, index = e.choices, e.choices.below(len(earlier))
    old = replace(earlier[index], follows=None)
    width = old.start.width
    match choices.below(9):
        case 0 | 1:
            before = (
                e.binary("sub", old.start, old.step) if choices.chance(0.7) else e.operand(width)
            )
            return _Induction(before, old.step, index)
        case 2:
            return replace(old, start=e.operand(width))
        case 3:
            top = 1 << width - 1
            return replace(
                old, step=e.constant(width, choices.pick((0, top, top - 1, top >> 1, -1)))
            )
        case 4:
            return replace(old, step=e.operand(width))
        case 5 | 6:
            other = choices.pick((e.width(), min(2 * width, 64), max(width // 2, 2)))
            return _Induction(_resized(e, old.start, other), _resized(e, old.step, other))
    return old  # only its flags will differ


def _resized(e: Emitter, value: Val, width: int) -> Val:
    return e.resize(value, width) if value.literal is None else e.constant(width, value.literal)


def _use(e: Emitter, variables: Sequence[Val], invariants: Sequence[Val]) -> None:
    choices = e.choices
    value = choices.pick(variables)
    if choices.chance(0.4):
        name = choices.pick(("add", "add", "sub", "mul", "shl"))
        value = integers.operate(e, name, value, e.constant(value.width))
    other = e.resize(choices.pick((*invariants, *invariants, *variables)), value.width)
    other = e.constant(value.width) if choices.chance(0.3) else other
    match choices.below(6):
        case 0:
            e.cast(choices.pick(("sext", "zext")), value, max(64, 2 * value.width))
        case 1:
            name = choices.pick((*integers.DIVISIONS, *integers.EXTREMES, *integers.CHECKED))
            integers.operate(e, name, value, other)
        case 2 | 3 if not (value.risky or other.risky):  # a range check, or a second exit
            test, stay = e.icmp(choices.pick(integers.PREDICATES), value, other), e.label()
            leave = choices.pick((e.loops[-1].exit, e.loops[-1].exit, e.loops[-1].latch))
            e.branch(test, *((stay, leave) if choices.chance(0.7) else (leave, stay)))
            e.enter(stay)
        case _:
            integers.operate(e, choices.pick(integers.PREDICATES), value, other)


def related_inductions(e: Emitter) -> None:
    choices = e.choices
    if len(e.loops) > 1:
        return
    counter: Counter = draw_counter(e)
    invariants = [e.value(0, sure=True) for _ in range(2)]
    inductions = [_Induction(counter.start, counter.step)]
    for _ in range(choices.between(1, 3)):
        inductions.append(_related(e, inductions))

    def body(phis: Sequence[Val]) -> list[Val]:
        variables, mark = [e.loops[-1].counter, *phis[1:]], len(e.scope)
        updates = [
            integers.operate(e, "add", phi, induction.step, flag_chance=2 * e.style.flag_chance)
            if induction.follows is None
            else variables[induction.follows]
            for phi, induction in zip(phis[1:], inductions[1:], strict=True)
        ]
        for phi, update in zip(phis[1:], updates, strict=True):
            phi.risky, update.used = phi.risky or update.risky, True
        for _ in range(choices.between(1, 3)):
            _use(e, [*variables, *updates], invariants)
        e.statements(choices.below(4))
        total = phis[0]
        for value in e.settle(mark):
            total = e.binary("add", e.binary("mul", total, e.constant(32, 3)), e.resize(value, 32))
        return [total, *updates]

    loop(e, [e.constant(32, 0), *(induction.start for induction in inductions[1:])], body, counter)
