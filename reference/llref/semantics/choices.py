"""Interpreters that look at the other ways in which a run's choices could have gone."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from llref.semantics.inputs import Assignment
from llref.semantics.interpreter import SOURCE, TARGET, Interpreter
from llref.semantics.machine import CHOSEN, FROM_UNDEF, MAYBE, POISON, UNSET, Control, Lane, Status
from llref.semantics.operations import arithmetic, control, float_choices, floats, observations
from llref.semantics.program import Lowered, Program
from llref.semantics.stepper import Stepper
from llref.semantics.words import Number, Word


def enumerable_width(source: Program, widest: int) -> int:
    """Gives the width of the widest freeze or undef that is no wider than this, or 0 for none."""
    widths = (
        step[7]
        for step in source.steps
        if step[0] in (control.freeze, control.undef) or float_choices.is_choice(step[0])
    )
    return max((width for width in widths if width <= widest), default=0)


def has_undef(program: Program) -> bool:
    return any(step[0] is control.undef for step in program.steps)


class SingleUndefs(Stepper):
    """A run of the source that lets one value, in the state FROM_UNDEF alone, stand for an undef.

    That is right only while the value, and all that is computed from it, is used once. Otherwise
    the run is in doubt.
    """

    used: dict[int, object]
    """The registers that hold such a value and have been read, with the use that read them."""
    steps_run = 0

    def begin(self) -> None:
        super().begin()
        self.steps_run += 1

    def read(self, operand: int, width: int | None = None) -> Lane:
        lane, use = super().read(operand), (self.steps_run, operand)
        if self.is_true((lane.state & FROM_UNDEF + CHOSEN + POISON).eq(FROM_UNDEF)):
            is_again = self.used.get(self.operand(operand), _UNUSED) not in (_UNUSED, use)
            self.assign(self.used, self.operand(operand), use)
            if is_again or self.step[0].__module__ not in _COMPUTING:
                self.doubt(self.state(MAYBE))
        return lane

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        super().write(value, state, operand)
        self.assign(self.used, self.operand(operand), _UNUSED)


_UNUSED = ()
_COMPUTING = {
    module.__name__ for module in (arithmetic, control, floats, float_choices, observations)
}
"""The operations that neither keep a value in memory nor hand it to a callee that may reuse it."""


class _Scripted(SingleUndefs, Interpreter):
    """Takes its choices from a script, and then the first way of each."""

    script: list[int]
    arities: list[int]
    widest: int

    def _decide(self, arity: int) -> int:
        self.arities.append(arity)
        if len(self.script) < len(self.arities):
            self.script.append(0)
        return self.script[len(self.arities) - 1]

    def branch(self, condition: Lane) -> None:
        if self.number(condition.state) & CHOSEN:
            condition = Lane(Number(self._decide(2), 1), condition.state & MAYBE + FROM_UNDEF)
        super().branch(condition)

    def choose(self, width: int, used: Word) -> Lane:
        if width <= self.widest and self.is_true(used):
            return Lane(Number(self._decide(1 << width), width), self.state(0))
        return super().choose(width, used)

    def undef(self, width: int) -> Lane:
        if width <= self.widest:
            return Lane(Number(self._decide(1 << width), width), self.state(FROM_UNDEF))
        return super().undef(width)


def every_way(
    lowered: Lowered, assignment: Assignment, fuel: int, widest: int, world: Interpreter | None
) -> Iterator[Interpreter]:
    """Yields a finished run of the source for each way through the branches that a choice steers.

    It also tries each value of each freeze and undef of up to `widest` bits. Each run starts in the
    world that the one before has left, so the last world has room for them all.
    """
    script: list[int] = []
    while True:
        run = _Scripted(lowered, SOURCE, assignment, fuel)
        run.script, run.arities, run.widest, run.used = script, [], widest, {}
        if world is not None:
            run.enter_world(world, is_replaying=False)
        run.run()
        yield (world := run)
        while script and script[-1] + 1 == run.arities[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1


def count_of_ways(run: Interpreter) -> int:
    """Says how many ways there are if each has the choices of this run from `every_way`."""
    assert isinstance(run, _Scripted)
    return prod(run.arities)


class _FixedUndef(Interpreter):
    """A run of the target in which every undef has the same bits.

    Given an `earlier` run, it makes the same freezes. A value that then differs from that run's
    really varies with undef, which is UB where it must be defined, and wrong where it is shown.
    """

    earlier: _FixedUndef | None
    history: list[Lane]

    def noise(self, width: int, used: Word) -> Word:
        return self.get(Control.NOISE).sign_extend(width)

    def _as_earlier(self, lane: Lane) -> Lane:
        self.history.append(lane)
        history = self.earlier.history if self.earlier else []
        return history[len(self.history) - 1] if len(self.history) <= len(history) else lane

    def _varies(self, lane: Lane) -> Word:
        return lane.value.ne(self._as_earlier(lane).value) & lane.state.has(FROM_UNDEF)

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        if self.step[0] is control.freeze:
            value, state = self._as_earlier(Lane(value, state))
        super().write(value, state, operand)

    def need_defined(self, lane: Lane, reason: str) -> None:
        super().need_defined(lane, reason)
        self.halt_if(self._varies(lane), Status.UB, reason)

    def compare(self, expected: Lane, seen: Lane, what: str = "", at: Word | None = None) -> None:
        if self.is_true(self._varies(seen) & ~expected.state.has(POISON | MAYBE | FROM_UNDEF)):
            expected = Lane(expected.value, self.state(0))
            seen = Lane(~expected.value, self.state(UNSET))
        super().compare(expected, seen, what, at)


def with_varied_undef(source: Interpreter, fuel: int, bits: int) -> Interpreter:
    """Runs the target with undef as zeros, and gives a second run with undef as these bits."""
    earlier = None
    for noise in (0, bits):
        run = _FixedUndef(source.lowered, TARGET, source.assignment, fuel, noise)
        run.earlier, run.history = earlier, []
        run.enter_world(source).run()
        earlier = run
    return run
