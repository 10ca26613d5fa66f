"""Turns the rows that a sweep finds suspect into a counterexample with a plain input."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llref.counterexample import Counterexample, confirm, confirm_by_solver
from llref.effort import FUZZ, THOROUGH, Effort
from llref.semantics.choices import enumerable_width, has_undef
from llref.semantics.inputs import Assignment, Table
from llref.semantics.jit.engine import TARGET_SLOWDOWN, Column
from llref.semantics.jit.sweep import Native
from llref.semantics.machine import CHOSEN, LESS_DEFINED, MAYBE, UNCOVERED, UNSURE, WRONG, Status
from llref.semantics.operations.draws import Mood
from llref.semantics.program import MAX_WIDTH, Lowered, Program, Role

Results = NDArray[np.uint64]
_MEMORY_SLOWDOWN = 32
"""A function with pointers or events gets this many times less fuel, as its iterations are slow."""
_INTERPRETED_FUEL = 500
_SUSPECTS = 3
"""How many mismatches of each sort go to the interpreter."""
_SIMPLIFYING_ROUNDS = 24
_MOST_CANDIDATES = 64
_UNDEF_VALUES = 8
_UNSURE_ITERATIONS = 4096
"""How many iterations one check interprets of runs that a choice in the source may excuse."""
_SOLVER_TRIES = 12
"""How often one check asks the solver in vain whether a wide choice excuses the target."""


def interpreter_fuel(iterations: int) -> int:
    return TARGET_SLOWDOWN * iterations + _INTERPRETED_FUEL


def is_wrong(results: Results) -> NDArray[np.bool_]:
    ending, differences = results[:, Column.TARGET_STATUS], results[:, Column.DIFFERENCES]
    return np.asarray((ending == Status.UB) | (differences & WRONG != 0))


class Examiner:
    """Examines the suspects of one source and target."""

    def __init__(self, lowered: Lowered, effort: Effort, baseline: Program | None = None) -> None:
        """A failure does not count on an input that the `baseline` gets wrong too."""
        self._lowered, self._is_patient = lowered, effort.fuel > FUZZ.fuel
        self._endless_fuel = effort.endless_fuel
        self.native = Native(lowered.programs)
        self._solver_tries, self._unsure_iterations = _SOLVER_TRIES, _UNSURE_ITERATIONS
        self._baseline = baseline and Examiner(
            replace(lowered, programs=(lowered.programs[0], baseline)), effort
        )
        self.accepted: Counterexample | None = None
        """The first failure that only came from a gap which LLVM accepts."""
        self.shared: Counterexample | None = None
        """The first failure that the baseline has too."""

    @cached_property
    def widest(self) -> int:
        """Up to what width each value of a choice in the source is tried."""
        return enumerable_width(self._lowered.programs[0], 8 if self._is_patient else 3)

    @cached_property
    def _has_wide_choices(self) -> bool:
        """Whether the source has choices that only the solver can cover."""
        source = self._lowered.programs[0]
        is_within_reach = self._is_patient and not source.image
        return is_within_reach and enumerable_width(source, MAX_WIDTH) > self.widest

    def confirm(self, assignment: Assignment, fuel: int, noise: int) -> Counterexample | None:
        found = confirm(self._lowered, assignment, fuel, noise, self.widest)
        if not found and self._has_wide_choices and self._solver_tries:
            found = confirm_by_solver(self._lowered, assignment, fuel, noise)
            self._solver_tries -= not found
        return found

    def has_plain_suspect(self, table: Table, results: Results) -> bool:
        """Whether the JIT finds a run wrong that no choice steers, and the baseline's run right."""
        rows = np.flatnonzero(is_wrong(results) & (results[:, Column.DOUBT] == 0))
        if not (len(rows) and self._baseline):
            return bool(len(rows))
        return not is_wrong(self._baseline.native.sweep(table.take(rows), THOROUGH.fuel)).all()

    def refute(
        self, table: Table, results: Results, fuel: int, simplify: bool = True
    ) -> Counterexample | None:
        ending, differences = results[:, Column.TARGET_STATUS], results[:, Column.DIFFERENCES]
        wrong, doubt = is_wrong(results), results[:, Column.DOUBT]
        unsure = (doubt != 0) & wrong | (differences & UNSURE != 0) & ~wrong
        if not (self.widest or self._has_wide_choices):
            unsure &= doubt == CHOSEN  # only the other ways through branches are left to try
        sorts = (
            (wrong & (doubt == 0), _SUSPECTS, False),
            ((ending == Status.OUT_OF_FUEL) & (doubt & MAYBE == 0), _SUSPECTS, False),
            (unsure, _SUSPECTS * self._is_patient + 1, False),
            (
                (differences & LESS_DEFINED != 0) & (doubt & MAYBE == 0) & ~wrong,
                1 + self._is_patient,
                True,
            ),
        )
        for suspects, tries, varies_undef in sorts:
            for row in self._plainest(table, results, suspects, tries, fuel):
                if suspects is unsure and not self._affords(int(results[row, Column.ITERATIONS])):
                    continue
                assignment = table.assignment(self._lowered.parameters, row)
                if found := self._examine(assignment, results[row], varies_undef):
                    if simplify and not varies_undef:
                        found = self._simplified(found, results[row])
                    if self.counts(found):
                        return found
        return self._refute_by_undef(table, results)

    def _affords(self, iterations: int) -> bool:
        """Says whether a run this long may be interpreted, and if so counts it."""
        if is_within := iterations <= self._unsure_iterations:
            self._unsure_iterations -= iterations
        return is_within

    def _refute_by_undef(self, table: Table, results: Results) -> Counterexample | None:
        """Where both depend on undef, looks for a value that only the target can give."""
        lowered = self._lowered
        can_cover = self._is_patient and (self.widest or self._has_wide_choices)
        if not (can_cover and has_undef(lowered.programs[-1])):
            return None
        rows = np.flatnonzero(
            (results[:, Column.DIFFERENCES] & UNCOVERED != 0)
            & (results[:, Column.DOUBT] & MAYBE == 0)
        )
        for row in rows[:: len(rows) // _UNDEF_VALUES + 1].tolist():
            fuel = interpreter_fuel(int(results[row, Column.ITERATIONS]))
            found = self.confirm(table.assignment(lowered.parameters, row), fuel, -1)
            if found and found.kind != "non-termination" and self.counts(found):
                return found
        return None

    def counts(self, found: Counterexample) -> bool:
        """Says whether a failure is to be reported, and remembers it if it is not."""
        if found.is_accepted:
            self.accepted = self.accepted or found
            return False
        if self._baseline and self._baseline._fails(found.source.assignment):
            self.shared = self.shared or found
            return False
        return True

    def _fails(self, assignment: Assignment) -> bool:
        table = Table.of(self._lowered.parameters, [assignment])
        self._unsure_iterations = _UNSURE_ITERATIONS  # the baseline gets as much as the target did
        return bool(
            self.refute(
                table, self.native.sweep(table, THOROUGH.fuel), THOROUGH.fuel, simplify=False
            )
        )

    def _plainest(
        self, table: Table, results: Results, suspects: NDArray[np.bool_], tries: int, fuel: int
    ) -> Iterator[int]:
        """Yields a few suspects of each sort: those without poison first, and short runs first.

        Failures with poison in memory are often the accepted gap, and must not hide the others.
        """
        if not len(rows := np.flatnonzero(suspects)):
            return
        degree = table.has_poison(rows).astype(np.intp)
        for index, parameter in enumerate(self._lowered.parameters):
            if parameter.role is Role.SEED:
                degree += 2 * (table.cells[index, 1, rows] >> Mood.POISON.value & 3 == 3)
        if self._baseline:
            theirs = self._baseline.native.sweep(table.take(rows), fuel)
            degree[is_wrong(theirs) | (theirs[:, Column.TARGET_STATUS] == Status.OUT_OF_FUEL)] = 4
        order = np.lexsort((results[rows, Column.ITERATIONS], degree))
        if not self._lowered.programs[0].image and not self._baseline:
            degree[:] = 0
        for level in np.unique(degree):
            alike = rows[order][degree[order] == level]
            yield from alike[:: len(alike) // tries + 1].tolist()

    def _examine(
        self, assignment: Assignment, result: Results, varies_undef: bool
    ) -> Counterexample | None:
        iterations, lowered = int(result[Column.ITERATIONS]), self._lowered
        fuel = interpreter_fuel(iterations)
        if varies_undef:
            values = [-1, *(value or 0 for value in assignment.values), *lowered.constants[1::5]]
            for bits in list(dict.fromkeys(filter(None, values)))[
                : _UNDEF_VALUES if self._is_patient else 1
            ]:
                if found := confirm(lowered, assignment, fuel, bits, 0, varies_undef=True):
                    return found if found.kind != "non-termination" else None
            return None
        if result[Column.TARGET_STATUS] == Status.OUT_OF_FUEL:
            table = Table.of(lowered.parameters, [assignment])
            endless = self._endless_fuel // (_MEMORY_SLOWDOWN if lowered.programs[0].image else 1)
            [result] = self.native.sweep(table, iterations, endless, group=1)
            ending = result[Column.TARGET_STATUS]
            if ending == Status.GAVE_UP or not (ending or result[Column.DIFFERENCES] & WRONG):
                return None
            fuel = fuel if ending == Status.OUT_OF_FUEL else max(fuel, THOROUGH.fuel)
        found = self.confirm(assignment, fuel, int(result[Column.NOISE]))
        is_endless = result[Column.TARGET_STATUS] == Status.OUT_OF_FUEL
        return (
            found if found and (found.target.status is Status.OUT_OF_FUEL) == is_endless else None
        )

    def _simplified(self, found: Counterexample, result: Results) -> Counterexample:
        """Lists what the outside supplied instead of a seed, and drops what does not matter."""
        parameters = self._lowered.parameters
        if all(parameter.role is Role.ARGUMENT for parameter in parameters) or (
            found.is_accepted and (self.accepted or not self._is_patient)
        ):
            return found
        pairs = zip(parameters, found.source.assignment.values, strict=True)
        values = [0 if parameter.role is Role.SEED else value for parameter, value in pairs]
        best = listed = Assignment(values, [drawn.setting for drawn in found.target.draws()])
        fuel, best_result = interpreter_fuel(int(result[Column.ITERATIONS])), result
        for _ in range(_SIMPLIFYING_ROUNDS):
            if not (candidates := list(self._simpler(best))):
                break
            table = Table.of(parameters, candidates)
            results = self.native.sweep(table, fuel)
            same = (Column.STATUS, Column.DOUBT, Column.TARGET_STATUS, Column.DIFFERENCES)
            fails = (results[:, same] == result[list(same)]).all(axis=1)
            if self._baseline:
                fails &= ~is_wrong(self._baseline.native.sweep(table, fuel))
            if not fails.any():
                break
            best, best_result = candidates[fails.argmax()], results[fails.argmax()]
        for assignment, its_result in [(best, best_result), (listed, result)][
            : 1 + (best is not listed)
        ]:
            simpler = self._examine(assignment, its_result, varies_undef=False)
            if simpler and (simpler.kind, simpler.is_accepted) == (found.kind, found.is_accepted):
                return simpler
        return found

    def _simpler(self, assignment: Assignment) -> Iterator[Assignment]:
        """Yields the assignment without some of its settings, or with one parameter at zero."""
        values, settings = assignment
        size, budget = len(settings), _MOST_CANDIDATES
        while size and budget > 0:
            for start in range(0, len(settings), size):
                budget -= 1
                yield Assignment(values, [*settings[:start], *settings[start + size :]])
            size //= 2
        for index, parameter in enumerate(self._lowered.parameters):
            if parameter.role is not Role.ARGUMENT and values[index] != 0:
                yield Assignment([*values[:index], 0, *values[index + 1 :]], settings)
