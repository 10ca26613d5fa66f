"""Does this function refine that one? The JIT and the solver search; the interpreter decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from llref.counterexample import Counterexample, confirm, enumerable_width
from llref.effort import FUZZ, THOROUGH, Effort
from llref.semantics import describing
from llref.semantics.inputs import Input, Table, inputs_for
from llref.semantics.interpreter import Interpreter
from llref.semantics.jit.engine import TARGET_SLOWDOWN, Column
from llref.semantics.jit.sweep import Native
from llref.semantics.lowering import lower
from llref.semantics.machine import CHOSEN, MAYBE, UNCOVERED, UNSURE, WRONG, Status
from llref.semantics.program import Lowered, Unsupported
from miniopt.ir import Function

ENDLESS_FUEL = 1 << 22
"""A target that outlasts this where the source ended is taken not to end."""
_INTERPRETED_FUEL = 500
_RETRIED = 8
"""How many inputs are run again because the target was much slower than the source."""
_SUSPECTS = 3
"""How many mismatches of each sort go to the interpreter."""


class Answer(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Refinement:
    answer: Answer
    inputs: int = 0
    defined_inputs: int = 0
    """On how many the source ended without UB."""
    counterexample: Counterexample | None = None
    note: str = ""

    def describe(self) -> str:
        """How strong the answer is, or why there is none."""
        return self.counterexample.kind if self.counterexample else self.note


def check_refinement(
    source: Function, target: Function, effort: Effort = FUZZ, hints: Sequence[Input] = ()
) -> Refinement:
    """The two must have one type. The first of the hints that fails is the counterexample."""
    try:
        lowered = lower(source) if source is target else lower(source, target)
    except Unsupported as error:
        return Refinement(Answer.UNSUPPORTED, note=str(error))
    search = _Search(lowered, effort)
    for hint in hints if source is not target else ():
        table = Table.of(lowered.parameters, [hint.for_parameters(lowered.parameters)])
        if found := search.refute(table, search.native.sweep(table, THOROUGH.fuel)):
            return Refinement(Answer.REFUTED, 1, 1, found)
    result = search.sweep()
    if effort.solver_seconds and source is not target:
        return result if result.answer in (Answer.PROVED, Answer.REFUTED) else search.solve(result)
    return result


class _Search:
    def __init__(self, lowered: Lowered, effort: Effort) -> None:
        self._lowered, self._effort = lowered, effort
        self._patient = effort.fuel > FUZZ.fuel
        self.native = Native(lowered.programs)

    def sweep(self) -> Refinement:
        effort = self._effort
        table = inputs_for(self._lowered, effort.exhaustive_bits, effort.samples)
        results = self.native.sweep(table, effort.fuel)
        status, laps, _, _, ending, _, differences = results.T
        if len(slow := (ending == Status.OUT_OF_FUEL.value).nonzero()[0][:_RETRIED]):
            again = Table(table.cells.take(slow, axis=2))
            results[slow] = self.native.sweep(again, effort.fuel, THOROUGH.fuel)
        # Zero stands for a run that returned.
        agreed = (status | ending | differences & WRONG + UNSURE) == 0
        count, agreed_count = len(table), int(np.count_nonzero(agreed))
        defined_count = count - int(np.count_nonzero(status))
        if agreed_count < defined_count and (found := self.refute(table, results)):
            return Refinement(Answer.REFUTED, count, defined_count, found)
        if not agreed_count:
            note = self._why_no_evidence(table, results)
            return Refinement(Answer.INCONCLUSIVE, count, defined_count, note=note)
        if table.is_exhaustive and self._lowered.is_closed:
            covered = agreed & (differences & UNCOVERED == 0) | (status == Status.UB.value)
            if covered.all():
                return Refinement(
                    Answer.PROVED, count, defined_count, note="proved for every input"
                )
        most = int(laps[agreed].max())
        note = f"tested on {agreed_count:,} of {count:,} inputs"
        note += f", with up to {most:,} loop iterations and calls" if most else ""
        return Refinement(Answer.TESTED, count, defined_count, note=note)

    def refute(self, table: Table, results: NDArray[np.uint64]) -> Counterexample | None:
        ending, differences = results[:, Column.TARGET_STATUS], results[:, Column.DIFFERENCES]
        wrong = (ending == Status.UB) | (differences & WRONG != 0)
        doubt = results[:, Column.DOUBT]
        unsure = (doubt != 0) & wrong | (differences & UNSURE != 0) & ~wrong
        if not enumerable_width(self._lowered.programs[0], self._patient):
            unsure &= doubt == CHOSEN  # only the other ways through branches are left to try
        sorts = (
            (wrong & (doubt == 0), _SUSPECTS),
            ((ending == Status.OUT_OF_FUEL) & (doubt & MAYBE == 0), _SUSPECTS),
            (unsure, _SUSPECTS * self._patient + 1),
        )
        for suspects, tries in sorts:
            rows = np.flatnonzero(suspects)
            # The plainest inputs come first: those without poison, and then the shortest runs.
            order = np.lexsort((results[rows, Column.LAPS], table.has_poison(rows)))
            rows = rows[order]
            for row in rows[:: len(rows) // tries + 1]:
                if found := self._examine(table.values(row), results[row]):
                    return found
        return None

    def _examine(
        self, values: list[int | None], result: NDArray[np.uint64]
    ) -> Counterexample | None:
        laps = int(result[Column.LAPS])
        fuel = TARGET_SLOWDOWN * laps + _INTERPRETED_FUEL
        if result[Column.TARGET_STATUS] == Status.OUT_OF_FUEL:
            table = Table.of(self._lowered.parameters, [values])
            [result] = self.native.sweep(table, laps, ENDLESS_FUEL)
            ending = result[Column.TARGET_STATUS]
            if ending == Status.GAVE_UP or not (ending or result[Column.DIFFERENCES] & WRONG):
                return None
            fuel = fuel if ending == Status.OUT_OF_FUEL else max(fuel, THOROUGH.fuel)
        found = confirm(self._lowered, values, fuel, int(result[Column.NOISE]), self._patient)
        is_endless = result[Column.TARGET_STATUS] == Status.OUT_OF_FUEL
        return found if found and (found.kind == "non-termination") == is_endless else None

    def _why_no_evidence(self, table: Table, results: NDArray[np.uint64]) -> str:
        status = results[:, Column.STATUS]
        if not len(table):
            return "no input was tried"
        ended = status == Status.RETURNED
        if ended.any():
            rows = np.flatnonzero(ended & (results[:, Column.TARGET_STATUS] == Status.GAVE_UP))
            side, name = 1, "target"
        else:
            rows, side, name = np.flatnonzero(status == Status.GAVE_UP), 0, "source"
        if len(rows):
            fuel = TARGET_SLOWDOWN * int(results[rows[0], Column.LAPS]) + _INTERPRETED_FUEL
            run = Interpreter(self._lowered.programs[side], table.values(rows[0]), fuel)
            if run.run() is Status.GAVE_UP:
                return f"the {name} {describing.ending(run)}"
        if ended.any():
            return "the target is too slow to compare, or a choice may explain each difference"
        return f"on all {len(table):,} inputs the source has UB or does not end"

    def solve(self, tested: Refinement) -> Refinement:
        from llref.semantics.solver import Exploration

        exploration = Exploration(self._lowered, self._effort.solver_seconds)
        for values, choices, laps in exploration.suspects():
            fuel = TARGET_SLOWDOWN * laps + _INTERPRETED_FUEL
            table = Table.of(self._lowered.parameters, [values])
            found = self.refute(table, self.native.sweep(table, THOROUGH.fuel))
            for noise in dict.fromkeys(choices[:_SUSPECTS]):
                chosen = found or confirm(self._lowered, values, fuel, noise, patient=True)
                found = chosen if chosen and chosen.kind != "non-termination" else found
            if found:
                return replace(tested, answer=Answer.REFUTED, counterexample=found)
        if not exploration.has_evidence:
            return tested
        if exploration.is_complete and self._lowered.is_closed:
            return replace(tested, answer=Answer.PROVED, note="proved by the solver")
        if (bound := exploration.cleared_bound) is None:
            return tested
        searched = "every path" if exploration.is_complete else f"up to {bound} loop iterations"
        note = f"{tested.note}; " * (tested.answer is Answer.TESTED)
        return replace(tested, answer=Answer.TESTED, note=f"{note}the solver searched {searched}")
