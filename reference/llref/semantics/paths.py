"""Runs a program on Z3's terms, and follows each path that it can take.

The nth freeze of one width takes the same variable in every program.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any, Self

import z3

from llref.semantics.machine import STATE_WIDTH, Control, Lane
from llref.semantics.operations import floats
from llref.semantics.program import Lowered, Parameter, Program, Role
from llref.semantics.stepper import Stepper
from llref.semantics.terms import Term, term_of
from llref.semantics.words import Number, Word

_MOST_ADDRESSES = 2
"""How many values of one address or size are followed, unless the search is thorough."""
_TAME_SEED = 1 << 16
"""Under this seed the outside supplies fresh objects, and its functions return quietly."""


class _Fork(Exception):
    """The step can go on only once it is known whether the term is 1."""

    def __init__(self, condition: Any) -> None:
        self.condition, self.is_guess = condition, False


class OutOfTime(Exception):
    pass


class Path(Stepper):
    """One run on terms, with what it has assumed of them."""

    def __init__(
        self, program: Program, inputs: list[Lane], fuel: int, owner: Paths, noise: int = 0
    ) -> None:
        super().__init__(program, inputs, fuel, noise)
        self._owner = owner
        self.facts: dict[int, tuple[Any, bool]] = {}
        """Z3 gives equal terms one id, as long as they are kept alive."""
        self.choices: tuple[Term, ...] = ()
        self.refusals = 0
        """How many values of an address this path has ruled out in a row."""
        self._undo: list[tuple[Any, Any, Any]] = []
        self._choices_before: tuple[Term, ...] = ()

    def fork(self) -> Self:
        other = super().fork()
        other.facts, other._undo = dict(self.facts), []
        return other

    def begin(self) -> None:
        self._owner.keep_time()
        self._undo.clear()
        self._choices_before = self.choices

    def assign(self, holder: Any, key: Any, value: object) -> None:
        self._undo.append(
            (holder, key, holder.get(key) if isinstance(holder, dict) else holder[key])
        )
        holder[key] = value

    def take_back_step(self) -> None:
        """Undoes what the current step has done, so that it can be run again."""
        for holder, key, before in reversed(self._undo):
            if before is None:
                del holder[key]
            else:
                holder[key] = before
        self._undo.clear()
        self.choices = self._choices_before

    def supplied(self, value: Word, width: Word) -> Word:
        name = f"draw {self.number(self.get(Control.DRAW_COUNT))}"
        return Term.variable(name, self.number(width)).resize(64)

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
        try:
            if self.is_true(index.eq(value)):
                return value
        except _Fork as fork:
            fork.is_guess = True
            raise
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


class Paths:
    """A search through paths, which raises `OutOfTime` once it has used its CPU seconds."""

    def __init__(self, lowered: Lowered, seconds: float, is_thorough: bool = True) -> None:
        self._deadline, self._is_thorough = time.process_time() + seconds, is_thorough
        self._has_floats = any(
            step[0].__module__ == floats.__name__ for p in lowered.programs for step in p.steps
        )
        self._assumed: list[Any] = []

    def keep_time(self) -> float:
        if (left := self._deadline - time.process_time()) <= 0:
            raise OutOfTime
        return left

    def example(self, term: Any) -> int:
        """Gives a value that the term can have on this path."""
        return int(self.model().eval(term, model_completion=True).as_long())

    def model(self, *conditions: Any) -> Any:
        """Gives values that meet the path's condition and these, or None if there are none."""
        solver = z3.Solver() if self._has_floats else z3.SolverFor("QF_BV")
        solver.add(*self._assumed, *conditions)
        # Z3's limit is on the wall clock, so on a busy machine it ends with CPU time to spare.
        for slowdown in (1, 4, 16):
            solver.set(timeout=int(1000 * slowdown * self.keep_time()) + 1)
            if (answer := solver.check()) != z3.unknown:
                return solver.model() if answer == z3.sat else None
        raise OutOfTime

    def follow(self, first: Path) -> Iterator[Path]:
        """Yields each finished path of a run. While one is yielded, its condition is assumed."""
        before = self._assumed
        pending = [(first, before)]
        while pending:
            path, self._assumed = pending.pop()
            try:
                path.run()
            except _Fork as fork:
                path.take_back_step()
                is_last = fork.is_guess and path.refusals + 1 >= _MOST_ADDRESSES
                ways = (True,) if is_last and not self._is_thorough else (False, True)
                for way in ways:
                    if self.model(fork.condition == int(way)) is None:
                        continue
                    onward = path.fork()
                    onward.refusals = path.refusals + 1 if fork.is_guess and not way else 0
                    onward.facts[fork.condition.get_id()] = fork.condition, way
                    pending.append((onward, [*self._assumed, fork.condition == int(way)]))
            else:
                yield path
        self._assumed = before


def variable_for(parameter: Parameter) -> Lane:
    """Gives a parameter's value. The solver varies integers, and keeps the outside tame."""
    value: Word = Term.variable(parameter.name, parameter.width)
    if parameter.role not in (Role.ARGUMENT, Role.RESULT):
        seed = _TAME_SEED * (parameter.role is Role.SEED)
        return Lane(Number(seed, parameter.width), Number(0, STATE_WIDTH))
    if not parameter.may_be_poison:
        return Lane(value, Number(0, STATE_WIDTH))
    return Lane(value, Term.variable(f"poison {parameter.name}", 1).resize(STATE_WIDTH))
