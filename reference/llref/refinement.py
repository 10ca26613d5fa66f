"""Does this function refine that one? The JIT and the solver search; the interpreter decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from llref import obstacles, variants
from llref.counterexample import Counterexample
from llref.coverage import Coverage, changed_blocks, live_blocks
from llref.effort import FUZZ, THOROUGH, Effort
from llref.guidance import Guide
from llref.semantics.inputs import Table, inputs_for
from llref.semantics.jit.engine import Column
from llref.semantics.lowering import lower
from llref.semantics.machine import (
    LESS_DEFINED,
    SPACE_BITS,
    UNCLEAR,
    UNCOVERED,
    UNSURE,
    WRONG,
    Space,
    Status,
)
from llref.semantics.naming import Input
from llref.semantics.operations import events
from llref.semantics.operations.draws import Draw
from llref.semantics.program import Lowered, Program, Unsupported
from llref.suspects import Examiner, Results, interpreter_fuel
from miniopt.ir import Block, Function

_RETRIED = 8
"""How many inputs are run again with more fuel."""
_MEMORY_FUEL = 2048
_MEMORY_SAMPLES = 4096
"""A function that uses memory or calls starts with no more than these, as its runs are slow."""
_PATIENCE = 8
"""After how many rounds that reach nothing new the search for blocks ends."""
_CHOICES = 3
_STOPPED = 64
_NEVER_RAN = "no input gave evidence: the source has UB in each variant that was tried"
_NO_UNDEF = "leaving out `undef` arguments"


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
    """The number of inputs on which the source ended without UB."""
    counterexample: Counterexample | None = None
    note: str = ""
    coverage: Coverage = field(default_factory=Coverage)
    accepted: Counterexample | None = None
    """A failure that only comes from poison spreading between bytes of memory."""
    shared: Counterexample | None = None
    """A failure that does not count, because the baseline is wrong on that input too."""
    is_vacuous: bool = False
    """Whether it is proved only because the source has UB on every input."""
    is_suspect: bool = False
    """Whether the JIT has found a mismatch that the effort did not ask to have confirmed."""

    @property
    def has_passed(self) -> bool:
        """Whether the target ran and was right. A proof that the source never runs is no pass."""
        return self.answer in (Answer.PROVED, Answer.TESTED) and not self.is_vacuous

    def describe(self) -> str:
        """Says how strong the answer is or why there is none, and how much of the target ran."""
        parts = [self.counterexample.kind if self.counterexample else self.note]
        parts += [self.coverage.describe()] * bool(self.coverage.blocks)
        if self.accepted and not self.counterexample:
            parts.append("poison spreads between bytes of memory, a gap that LLVM accepts")
        return "; ".join(parts)


def check_refinement(
    source: Function,
    target: Function,
    effort: Effort = FUZZ,
    hints: Sequence[Input] = (),
    baseline: Function | None = None,
    may_reorder: bool = False,
) -> Refinement:
    """Compares two functions of one type. The first of the hints that fails is the counterexample.

    A `baseline` is another version of the target. Inputs that it gets wrong too do not count.
    With `may_reorder` the target may add and multiply floats in another order, as opt does when a
    flag forces it to vectorize.
    """
    functions = [source] if source is target else [source, target]
    if (
        baseline
        and baseline.blocks
        and baseline.function_type is source.function_type
        and source is not target
    ):
        functions.append(baseline)
    lowered = _lower(functions, may_reorder)
    if variants.may_help(_reasons(lowered)):
        results = {}
        for vscale, copies in variants.variants(functions):
            results[vscale] = result = _check(_lower(copies, may_reorder), target, effort, hints)
            if result.counterexample or result.is_suspect:
                return result
        if results:
            return _merged(results)
    return _check(lowered, target, effort, hints)


def _lower(functions: Sequence[Function], may_reorder: bool) -> Lowered | Unsupported:
    try:
        return lower(*functions, may_reorder=may_reorder)
    except Unsupported as error:
        # Without the baseline, every failure counts.
        return _lower(functions[:2], may_reorder) if len(functions) > 2 else error


def _reasons(lowered: Lowered | Unsupported) -> list[str]:
    if isinstance(lowered, Unsupported):
        return [str(lowered)]
    return [reason for program in lowered.programs for reason in program.unsupported.values()]


def _check(
    lowered: Lowered | Unsupported, target: Function, effort: Effort, hints: Sequence[Input]
) -> Refinement:
    if isinstance(lowered, Unsupported):
        coverage = Coverage.of(live_blocks(target), set())
        return Refinement(Answer.UNSUPPORTED, note=str(lowered), coverage=coverage)
    try:
        return _Search(lowered, effort).run(hints)
    except _Suspect:
        return Refinement(Answer.INCONCLUSIVE, note="a mismatch was not confirmed", is_suspect=True)


def _merged(results: dict[int | None, Refinement]) -> Refinement:
    """Sums up the checks of some variants, which are too few to prove anything."""
    passed = {k: r for k, r in results.items() if r.has_passed}
    best = max((passed or results).values(), key=lambda result: result.coverage.reached)
    if best.is_vacuous and not passed:
        return replace(best, answer=Answer.INCONCLUSIVE, is_vacuous=False, note=_NEVER_RAN)
    if not passed:
        return best
    values = ", ".join(str(vscale) for vscale in passed if vscale)
    where = f"with vscale at {values}" if values else "with all address spaces as one"
    return replace(best, answer=Answer.TESTED, note=f"{where}: {best.note}")


class _Suspect(Exception):
    """Ends a check that does not confirm its mismatches."""


class _Search:
    """One check. It sweeps a table of inputs, varies the best of them, and then asks the solver."""

    def __init__(self, lowered: Lowered, effort: Effort) -> None:
        baseline: Program | None = lowered.programs[2] if len(lowered.programs) > 2 else None
        self._lowered = lowered = replace(lowered, programs=lowered.programs[:2])
        self._effort, self._is_changed = effort, len(lowered.programs) > 1
        self._examiner = Examiner(lowered, effort, baseline)
        self._native = self._examiner.native
        self._fuel = effort.fuel if lowered.is_closed else min(effort.fuel, _MEMORY_FUEL)
        self._blocks = live_blocks(lowered.programs[-1].function)
        self._reached: set[Block] = set()
        """The blocks of both programs that ran on an input that gave evidence."""
        self._inputs = self._defined = self._agreed = self._unclear = self._iterations = 0
        self._found: Counterexample | None = None
        self._proof = self._solver_note = ""
        self._guide: Guide | None = None
        self._failed_runs = obstacles.FailedRuns(lowered, 5 if effort.rounds else 1)

    def run(self, hints: Sequence[Input]) -> Refinement:
        lowered, effort = self._lowered, self._effort
        for hint in hints if self._is_changed else ():
            table = Table.of(lowered.parameters, [hint.assignment(lowered)])
            results = self._native.sweep(table, effort.hint_fuel)
            self._stop_at_suspect(table, results)
            if found := self._examiner.refute(table, results, effort.hint_fuel, simplify=False):
                self._found, self._inputs, self._defined = found, 1, 1
                return self._conclusion()
        samples = effort.samples if lowered.is_closed else min(effort.samples, _MEMORY_SAMPLES)
        table = inputs_for(lowered, effort.exhaustive_bits, samples)
        if effort.rounds and self._is_changed and len(table):
            self._guide = Guide(lowered, self._native, table, self._fuel)
        results = self._sweep(table)
        if table.is_exhaustive and lowered.is_closed and self._agreed and _covers_all(results):
            self._proof = f"proved for every input, {_NO_UNDEF}"
        if self._is_changed and not (self._found or lowered.is_closed):
            self._stop_before(Status.UB, table, results, self._fuel)
        if self._guide:
            self._vary(self._guide)
        if not (lowered.is_closed or self._found) and self._shortfall():
            self._follow_long_runs(table, results)
        if effort.solver_seconds and self._is_changed and not (self._found or self._proof):
            self._solve()
        return self._conclusion()

    def _sweep(self, table: Table, is_first: bool = True, fuel: int | None = None) -> Results:
        """Runs a table, counts its evidence, and examines its suspects."""
        results = self._native.sweep(table, fuel or self._fuel)
        self._note_visits(table, results)
        status, iterations, _, _, ending, _, differences, _ = results.T
        slow = ending == Status.OUT_OF_FUEL.value
        if len(rows := slow.nonzero()[0][:_RETRIED]):
            again = table.take(rows)
            results[rows] = self._native.sweep(again, self._effort.fuel, THOROUGH.fuel)
            self._note_visits(again, results[rows])
        # Zero stands for a run that returned.
        agreed = (status | ending | differences & WRONG + UNSURE + UNCLEAR) == 0
        agreed_count, defined_count = (
            int(np.count_nonzero(agreed)),
            len(table) - int(np.count_nonzero(status)),
        )
        self._inputs += len(table)
        self._defined += defined_count
        self._agreed += agreed_count
        if agreed_count < defined_count:
            is_unclear = (ending == Status.GAVE_UP.value) | (differences & UNCLEAR != 0)
            self._unclear += int(np.count_nonzero(is_unclear & (status == 0)))
        self._iterations = int(iterations.max(where=agreed, initial=self._iterations))
        if is_first:
            self._failed_runs.add_sample(table, results)
        doubtful = LESS_DEFINED | UNCOVERED * (is_first and bool(self._effort.rounds))
        if self._is_changed and (agreed_count < defined_count or (differences & doubtful).any()):
            self._stop_at_suspect(table, results)
            self._found = self._examiner.refute(table, results, self._effort.fuel)
        return results

    def _stop_at_suspect(self, table: Table, results: Results) -> None:
        if not self._effort.confirms and self._examiner.has_plain_suspect(table, results):
            raise _Suspect

    def _follow_long_runs(self, table: Table, results: Results) -> None:
        """Gives all the fuel to a few inputs that ran out, and cuts short those that still do."""
        rows = np.flatnonzero(results[:, Column.STATUS] == Status.OUT_OF_FUEL.value)[:_RETRIED]
        table, results, fuel = table.take(rows), results[rows], self._effort.fuel
        if self._fuel < fuel:
            results = self._sweep(table, is_first=False, fuel=fuel)
        if not self._found and self._shortfall():
            self._stop_before(Status.OUT_OF_FUEL, table, results, fuel)

    def _stop_before(self, ending: Status, table: Table, results: Results, fuel: int) -> None:
        """Tries inputs on which the source ends so again, with a last event that does not return.

        The source then gives evidence up to that event. If it had UB later, a target that has
        moved the UB above the event is wrong.
        """
        last = results[:, Column.EVENTS]
        rows = np.flatnonzero((results[:, Column.STATUS] == ending.value) & (last != 0))
        if len(rows := rows[:: len(rows) // _STOPPED + 1]):
            settings = np.zeros((len(rows), Draw.size), np.uint64)
            settings[:, Draw.space.index] = last[rows] << SPACE_BITS | Space.BEHAVIOUR.value
            settings[:, Draw.value.index] = events.STAYS
            cells, ones = table.take(rows).cells, np.ones(len(rows))
            stopped = Table.with_settings(self._lowered.parameters, cells, settings, ones)
            self._sweep(stopped, is_first=False, fuel=fuel)

    def _note_visits(self, table: Table, results: Results) -> None:
        sides = list(enumerate(self._lowered.programs))
        for side, program in sides if self._effort.rounds else sides[-1:]:
            for step, row, evidence_row in self._native.visits(side):
                if evidence_row >= 0 and step in program.block_ends:
                    self._reached.add(program.block_ends[step])
                elif self._effort.rounds and evidence_row != row and step in program.blocks:
                    self._failed_runs.add_visit(program.blocks[step], table, results, row)
        if self._guide:
            self._guide.learn(table, results[:, Column.ITERATIONS])

    def _is_covered(self) -> bool:
        return self._reached.issuperset(self._blocks)

    def _vary(self, guide: Guide) -> None:
        idle_rounds = 0
        for _ in range(self._effort.rounds):
            is_done = self._found or self._proof or (self._is_covered() and self._has_change_run())
            if is_done or idle_rounds == _PATIENCE or (table := guide.next_inputs()) is None:
                return
            before = guide.progress
            self._sweep(table, is_first=False, fuel=guide.fuel)
            idle_rounds = 0 if guide.progress > before else idle_rounds + 1

    def _solve(self) -> None:
        from llref.semantics.solver import Exploration

        lowered = self._lowered
        reached = {
            step for step, block in lowered.programs[1].blocks.items() if block in self._reached
        }
        exploration = Exploration(lowered, self._effort.solver_seconds, reached)
        for assignment, choices, iterations in exploration.suspects():
            self._sweep(Table.of(lowered.parameters, [assignment]), is_first=False)
            for noise in () if self._found else dict.fromkeys(choices[:_CHOICES]):
                found = self._examiner.confirm(assignment, interpreter_fuel(iterations), noise)
                if found and found.kind != "non-termination" and self._examiner.counts(found):
                    self._found = found
            if self._found:
                return
        # With the outside in play the solver varies only some of it, so it claims nothing.
        if lowered.is_closed and exploration.has_evidence:
            if exploration.is_complete:
                self._proof = f"proved by the solver on every path, {_NO_UNDEF}"
            elif (bound := exploration.cleared_bound) is not None:
                self._solver_note = f"the solver searched up to {bound} loop iterations"

    def _has_change_run(self) -> bool:
        changed = self._changed
        return not changed or not changed.isdisjoint(self._reached)

    @cached_property
    def _changed(self) -> set[Block]:
        return changed_blocks(*self._lowered.programs)

    def _conclusion(self) -> Refinement:
        blocks, reached, is_vacuous = self._blocks, self._reached, False
        if self._found:
            answer, note = Answer.REFUTED, ""
            target = self._found.target
            reached = reached | {target.program.blocks[step] for step in target.reached}
        elif self._proof:
            answer, note = Answer.PROVED, self._proof
            blocks = [block for block in blocks if block in reached] or blocks[:1]
            reached = set(blocks)
        elif shortfall := self._shortfall():
            obstacle = self._failed_runs.commonest_obstacle(blocks, reached)
            answer = Answer.UNSUPPORTED if obstacle.unsupported else Answer.INCONCLUSIVE
            note = obstacle.unsupported or f"{shortfall}: {obstacle.words}"
            if is_vacuous := self._is_never_defined():
                answer = Answer.PROVED
                note = f"nothing was tested, as no input is free of UB: {obstacle.words}"
        else:
            answer, note = Answer.TESTED, self._tested_note()
        coverage, examiner = Coverage.of(blocks, reached), self._examiner
        counts = self._inputs, self._defined
        return Refinement(
            answer,
            *counts,
            self._found,
            note,
            coverage,
            examiner.accepted,
            examiner.shared,
            is_vacuous,
        )

    def _is_never_defined(self) -> bool:
        if self._defined or not (self._is_changed and self._effort.solver_seconds):
            return False
        from llref.semantics.source_proofs import is_never_defined

        return is_never_defined(self._lowered, self._effort.solver_seconds)

    def _shortfall(self) -> str:
        """Says why the runs that agreed are too little evidence, if they are."""
        if not self._agreed:
            return "no input gave evidence"
        if not self._reached:
            return "no block ran to its end"
        if self._effort.rounds and self._is_changed:
            if 2 * len(self._reached.intersection(self._blocks)) < len(self._blocks):
                return "fewer than half of the blocks ran"
            if not self._has_change_run():
                return "nothing that changed ran"
        return ""

    def _tested_note(self) -> str:
        note = f"tested on {self._agreed:,} of {self._inputs:,} inputs"
        note += f", with up to {self._iterations:,} loop iterations and calls" * bool(
            self._iterations
        )
        note += f"; on {self._unclear:,} only the target could not be followed" * bool(
            self._unclear
        )
        skipped = sorted({what for p in self._lowered.programs for what in p.unsupported.values()})
        parts = [note, self._solver_note, *(f"no run went past {what}" for what in skipped[:2])]
        return "; ".join(filter(None, parts))


def _covers_all(results: Results) -> bool:
    """Says whether every input either is UB in the source, or agrees whatever is chosen."""
    status, _, _, _, ending, _, differences, _ = results.T
    return bool((((status | ending | differences) == 0) | (status == Status.UB.value)).all())
