"""Searches with Z3 for the inputs that sampling misses, path by path, with a growing loop bound.

The nth freeze of one width takes the same value on both sides. That is one way for the source to
answer the target's choices, so it is enough for a proof; a suspect still has to be confirmed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from llref.semantics.inputs import Assignment, Setting
from llref.semantics.machine import POISON, Control, Status
from llref.semantics.operations.draws import Draw
from llref.semantics.paths import OutOfTime, Path, Paths, variable_for
from llref.semantics.program import Lowered
from llref.semantics.terms import term_of
from llref.semantics.words import Word

_BOUNDS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256)
_OPEN_BOUNDS = (1, 4, 16)
"""The bounds for functions that reach outside, about which no search can be complete."""
_MOST_SUSPECTS = 8


class Suspect(NamedTuple):
    """An input on which the target may be wrong, or that reaches a block which no other has."""

    assignment: Assignment
    choices: list[int]
    """What the target's freezes took."""
    iterations: int


class Exploration:
    def __init__(self, lowered: Lowered, seconds: float, reached: set[int]) -> None:
        """`reached` has the first steps of the target's blocks that inputs have reached already."""
        self._reached = set(reached)
        self._lowered, self._paths = lowered, Paths(lowered, seconds, lowered.is_closed)
        self._inputs = [variable_for(parameter) for parameter in lowered.parameters]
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
            for bound in _BOUNDS if self._lowered.is_closed else _OPEN_BOUNDS:
                self._cut = False
                for suspect, may_be_wrong in self._within(bound):
                    self._open, found = self._open or may_be_wrong, found + may_be_wrong
                    yield suspect
                    if found == _MOST_SUSPECTS:
                        return
                if not self._open:
                    self.cleared_bound, self.is_complete = bound, not self._cut
                if not self._cut:
                    return
        except OutOfTime:
            return

    def _within(self, bound: int) -> Iterator[tuple[Suspect, bool]]:
        """Yields each input that is worth running, and whether the target may be wrong on it."""
        source_program, target_program = self._lowered.programs
        for source in self._paths.follow(Path(source_program, self._inputs, bound, self._paths)):
            if source.status is not Status.RETURNED:
                self._note(source)
                continue
            first = Path(target_program, self._inputs, 2 * bound + 2, self._paths).enter_world(
                source
            )
            for target in self._paths.follow(first):
                self._note(target)
                self.has_evidence |= target.status is Status.RETURNED
                if target.status is Status.GAVE_UP:
                    continue
                if (model := self._paths.model(*_mismatch(target))) is not None:
                    yield self._suspect(model, target, bound), True
                elif not target.reached <= self._reached:
                    yield self._suspect(self._paths.model(), target, bound), False
                self._reached |= target.reached

    def _note(self, path: Path) -> None:
        self._cut |= path.status is Status.OUT_OF_FUEL
        self._open |= path.status is Status.GAVE_UP

    def _suspect(self, model: Any, target: Path, iterations: int) -> Suspect:
        def value(word: Word) -> int:
            return int(model.eval(term_of(word), model_completion=True).as_long())

        values = [None if value(state) else value(word) for word, state in self._inputs]
        draws = (Draw(target, index) for index in range(value(target.get(Control.DRAW_COUNT))))
        settings = [Setting(*map(value, (d.space, d.key, d.value, d.form & POISON))) for d in draws]
        return Suspect(Assignment(values, settings), list(map(value, target.choices)), iterations)


def _mismatch(target: Path) -> list[Any]:
    """Gives what it takes, beyond the two paths' conditions, for the target to be in doubt."""
    if target.status is not Status.RETURNED:
        return []
    return [term_of((target.get(Control.DIFFERENCES) | target.get(Control.DOUBT)).ne(0)) == 1]
