"""Searches with Z3 for the inputs that sampling misses, path by path, with a growing loop bound.

The nth freeze of one width takes the same value on both sides. That is one way for the source to
answer the target's choices, so it is enough for a proof; a suspect still has to be confirmed.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, Self

import z3

from llref.semantics.machine import STATE_WIDTH, Control, Lane, Status, compare
from llref.semantics.program import Lowered, Parameter, Program
from llref.semantics.stepper import Stepper
from llref.semantics.terms import Term, term_of
from llref.semantics.words import Number, Word

_BOUNDS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256)
_MOST_SUSPECTS = 8


class Suspect(NamedTuple):
    values: list[int | None]
    choices: list[int]
    """What the target's freezes took."""
    laps: int


class _Fork(Exception):
    """The step can go on only once it is known whether the term is 1."""

    def __init__(self, condition: Any) -> None:
        self.condition = condition


class _OutOfTime(Exception):
    pass


class _Path(Stepper):
    def __init__(self, program: Program, inputs: list[Lane], fuel: int, owner: Exploration) -> None:
        super().__init__(program, inputs, fuel, 0)
        self._owner = owner
        self.facts: dict[int, tuple[Any, bool]] = {}
        """Z3 gives equal terms one id, as long as they are kept alive."""
        self.choices: tuple[Term, ...] = ()

    def fork(self) -> Self:
        other = super().fork()
        other.facts = dict(self.facts)
        return other

    def begin(self) -> None:
        self._owner.keep_time()

    def is_true(self, condition: Word) -> bool:
        if isinstance(condition, Number):
            return bool(condition.value)
        term = z3.simplify(term_of(condition))
        if z3.is_bv_value(term):
            return bool(term.as_long())
        if term.get_id() not in self.facts:
            raise _Fork(term)
        return self.facts[term.get_id()][1]

    def settle(self, index: Word) -> Word:
        if isinstance(index, Number):
            return index
        if z3.is_bv_value(term := z3.simplify(term_of(index))):
            return Number(term.as_long(), index.width)
        value = Number(self._owner.example(term_of(index)), index.width)
        if self.is_true(index.eq(value)):
            return value
        raise AssertionError("the path's condition rules out its own model")

    def number(self, word: Word) -> int:
        return super().number(self.settle(word))

    def choose(self, width: int, used: Word) -> Lane:
        if isinstance(used, Number) and not used.value:
            return Lane(Number(0, width), self.state(0))
        earlier = sum(choice.width == width for choice in self.choices)
        self.choices += (Term.variable(f"choice {earlier} of {width}", width),)
        return Lane(self.choices[-1], self.state(0))

    def noise(self, width: int, used: Word) -> Word:
        """Undef keeps its state, which says that this value is only one of many."""
        return Number(0, width)


class Exploration:
    def __init__(self, lowered: Lowered, seconds: float) -> None:
        self._lowered, self._deadline = lowered, time.process_time() + seconds
        self._inputs = [_variable(parameter) for parameter in lowered.parameters]
        self._assumed: list[Any] = []
        self._cut = self._open = False
        self.has_evidence = False
        """Whether both sides ended on some path."""
        self.is_complete = False
        """Whether no path is left, and none that was found can go wrong."""
        self.cleared_bound: int | None = None
        """Up to how many iterations nothing can go wrong."""

    def suspects(self) -> Iterator[Suspect]:
        found = 0
        try:
            for bound in _BOUNDS:
                self._cut = False
                for suspect in self._within(bound):
                    self._open, found = True, found + 1
                    yield suspect
                    if found == _MOST_SUSPECTS:
                        return
                if not self._open:
                    self.cleared_bound, self.is_complete = bound, not self._cut
                if not self._cut:
                    return
        except _OutOfTime:
            return

    def keep_time(self) -> float:
        if (left := self._deadline - time.process_time()) <= 0:
            raise _OutOfTime
        return left

    def example(self, term: Any) -> int:
        """A value that the term can have on this path."""
        return int(self._model().eval(term, model_completion=True).as_long())

    def _model(self, *conditions: Any) -> Any:
        """None if there is none."""
        solver = z3.SolverFor("QF_BV")
        solver.set(timeout=int(1000 * self.keep_time()) + 1)
        solver.add(*self._assumed, *conditions)
        answer = solver.check()
        if answer == z3.unknown:
            raise _OutOfTime
        return solver.model() if answer == z3.sat else None

    def _within(self, bound: int) -> Iterator[Suspect]:
        source_program, target_program = self._lowered.programs
        spare, self._assumed = len(source_program.image) // 64, []
        for source in self._paths(_Path(source_program, self._inputs, bound + spare, self)):
            if source.status is not Status.RETURNED:
                self._note(source)
                continue
            fuel = 2 * bound + spare + 2
            for target in self._paths(_Path(target_program, self._inputs, fuel, self)):
                self._note(target)
                self.has_evidence |= target.status is Status.RETURNED
                if target.status is Status.GAVE_UP:
                    continue
                if (model := self._model(*_mismatch(source, target))) is not None:
                    yield self._suspect(model, target, bound)

    def _note(self, path: _Path) -> None:
        self._cut |= path.status is Status.OUT_OF_FUEL
        self._open |= path.status is Status.GAVE_UP

    def _paths(self, first: _Path) -> Iterator[_Path]:
        """While a finished path is yielded, its condition is assumed."""
        pending = [(first, list(self._assumed))]
        while pending:
            path, self._assumed = pending.pop()
            try:
                path.run()
            except _Fork as fork:
                ways = [
                    way
                    for way in (True, False)
                    if self._model(fork.condition == int(way)) is not None
                ]
                for way in ways:
                    onward = path.fork()
                    onward.facts[fork.condition.get_id()] = fork.condition, way
                    pending.append((onward, [*self._assumed, fork.condition == int(way)]))
            else:
                yield path

    def _suspect(self, model: Any, target: _Path, laps: int) -> Suspect:
        def value(word: Word) -> int:
            return int(model.eval(term_of(word), model_completion=True).as_long())

        values = [None if value(state) else value(word) for word, state in self._inputs]
        return Suspect(values, [value(choice) for choice in target.choices], laps)


def _mismatch(source: _Path, target: _Path) -> list[Any]:
    """What it takes, beyond the two paths' conditions, for the target to be in doubt."""
    expected, seen = ([o.lane for o in path.observations] for path in (source, target))
    shapes = [[lane.value.width for lane in lanes] for lanes in (expected, seen)]
    if target.status is not Status.RETURNED or shapes[0] != shapes[1]:
        return []
    differences = reduce(or_, map(compare, expected, seen))
    return [term_of(differences.ne(0) | target.get(Control.DOUBT).ne(0)) == 1]


def _variable(parameter: Parameter) -> Lane:
    value = Term.variable(parameter.name, parameter.width)
    if not parameter.may_be_poison:
        return Lane(value, Number(0, STATE_WIDTH))
    return Lane(value, Term.variable(f"poison {parameter.name}", 1).resize(STATE_WIDTH))
