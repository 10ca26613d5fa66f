"""Takes cases to outcomes, with as few runs of opt as will tell whose fault a failure is."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from llref.upstream import Ending, OptRun
from llref.upstream.process import Meanwhile
from miniopt.context import Remark, UsageError
from miniopt.ir import print_module
from optdiff.compare.baseline import Baseline
from optdiff.compare.batching import Bundle, bundles
from optdiff.compare.deadline import Deadline
from optdiff.compare.module import Comparer, ModuleResult, Scope, compare_module
from optdiff.compare.regressions import without_shared_failures
from optdiff.model.case import Case
from optdiff.model.verdict import Judgement, Kind, Outcome, Verdict, outcome_of

if TYPE_CHECKING:
    from llref import Input


class Unreadable(UsageError):
    """The opt under test does not accept a case as its input."""


@dataclass(frozen=True)
class Judge(Comparer):
    """Judges cases. Use it in a main thread: elsewhere nothing can interrupt a twin that loops."""

    baseline: Baseline | None = None
    """A failure of opt's that this build has too is dropped, and leaves only its verdict."""
    deadline: Deadline | None = field(default=None, compare=False)
    """If there is one, judging raises CutOffError when opt does not end before it."""

    def batch(self, cases: Sequence[Case], hints: Sequence[Input] = ()) -> list[Outcome]:
        """Returns an outcome for each case, from as few runs of opt as possible."""
        if len(cases) == 1 or not self.target.shares_module:
            with _collector_paused():
                return self._one_by_one(cases, hints)
        outcomes: dict[int, Outcome] = {}
        for whole, bundle in bundles(cases):
            members = [cases[member] for member in bundle.members]
            with _collector_paused():
                judged = self._together(whole, bundle, members, hints)
            outcomes.update(zip(bundle.members, judged, strict=True))
        return [outcomes[index] for index in range(len(cases))]

    def alone(self, case: Case, hints: Sequence[Input] = ()) -> Outcome:
        """Returns an outcome with both outputs. Raises Unreadable if opt rejects the case."""
        run = self.run_opt(case)
        result = compare_module(self, case, run, hints, Scope.ALONE)
        if run.ending is Ending.UNREADABLE:
            raise Unreadable(result.unsupported)
        transforms, twin = self.target.transforms, result.twin
        outputs = {"opt": run.stdout if transforms and run.code == 0 else run.stderr}
        if twin is not None:
            outputs["twin"] = print_module(twin.module) if transforms else twin.printed
        return replace(self._regressions(case, result, hints)[0].outcome(), outputs=outputs)

    def run_opt(self, case: Case, meanwhile: Meanwhile = None) -> OptRun:
        if self.deadline is None:
            return super().run_opt(case, meanwhile)
        with self.stopwatch.stage("opt"):
            return self.deadline.run(self.opt, case, meanwhile)

    def _regressions(
        self, case: Case, result: ModuleResult, hints: Sequence[Input]
    ) -> tuple[ModuleResult, bool]:
        if self.baseline is None:
            return result, True
        return without_shared_failures(self, self.baseline, case, result, hints)

    def _one_by_one(self, cases: Sequence[Case], hints: Sequence[Input]) -> list[Outcome]:
        """Gives each case its own run of opt, during which the case before it is judged."""
        outcomes: list[Outcome] = []
        waiting: list[tuple[Case, OptRun]] = []

        def judge_waiting() -> None:
            if waiting:
                outcomes.append(self._single(*waiting.pop(), hints))

        for case in cases:
            waiting.append((case, self.run_opt(case, judge_waiting)))
        judge_waiting()
        return outcomes

    def _single(self, case: Case, run: OptRun, hints: Sequence[Input]) -> Outcome:
        result = compare_module(self, case, run, hints, Scope.CASE)
        result, _ = self._regressions(case, result, hints)
        result.release()
        return result.outcome()

    def _together(
        self, whole: Case, bundle: Bundle, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome]:
        """Judges the cases as the one module `whole`, which is split if it fails as a whole."""
        if len(cases) == 1:
            return self.batch(cases, hints)
        result = compare_module(self, whole, run := self.run_opt(whole), hints, Scope.BATCH)
        if result.failures or result.unsupported:
            pinned = self._by_name(whole, run, bundle, cases, hints)
            return pinned or self._by_halves(whole, result, cases, hints)
        result, baseline_could_tell = self._regressions(whole, result, hints)
        result.release()
        outcomes = []
        for case, outcome in zip(cases, _by_member(result, bundle), strict=True):
            if outcome.failures and not baseline_could_tell:  # it may have failed on another case
                [alone] = self.batch([case], hints)
                outcome = alone if alone.verdict is outcome.verdict else outcome
            outcomes.append(replace(outcome, whole=whole) if outcome.failures else outcome)
        return outcomes

    def _by_name(
        self, whole: Case, run: OptRun, bundle: Bundle, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome] | None:
        """Sets apart the case that opt says it broke down on, if that one fails alone too."""
        with whole.setup.staged() as arguments, self.stopwatch.stage("opt"):
            culprit = self.opt.culprit(run, arguments, whole.source)
        if culprit not in bundle.owners:
            return None
        index = bundle.members.index(bundle.owners[culprit])
        [outcome] = self.batch([cases[index]], hints)
        if not _broke_down(outcome):
            return None
        others = self.batch(cases[:index] + cases[index + 1 :], hints)
        return [*others[:index], outcome, *others[index:]]

    def _by_halves(
        self, whole: Case, result: ModuleResult, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome]:
        """Finds whose fault it is that a module failed as a whole, and judges the others."""
        if any(failure.kind is Kind.HANG for failure in result.failures):
            # Halving would wait out the limit at every level. If no case hangs, it was only slow.
            return self._one_by_one(cases, hints)
        middle = len(cases) // 2
        outcomes = self.batch(cases[:middle], hints) + self.batch(cases[middle:], hints)
        if result.failures and not any(map(_broke_down, outcomes)):
            result, _ = self._regressions(whole, result, hints)
            outcomes[0] = replace(result.outcome(), whole=whole)
        return outcomes


def _by_member(result: ModuleResult, bundle: Bundle) -> Iterator[Outcome]:
    """Deals the judgements and remarks of a shared module out to the cases that they concern."""
    parts: dict[int, tuple[list[Judgement], list[Remark]]] = {m: ([], []) for m in bundle.members}
    for judgement in result.judgements:
        parts[bundle.owners[judgement.function]][0].append(judgement)
    for remark in result.twin.remarks if result.twin else ():
        if remark.function in bundle.owners:
            parts[bundle.owners[remark.function]][1].append(remark)
    return (outcome_of(judgements, remarks=remarks) for judgements, remarks in parts.values())


def _broke_down(outcome: Outcome) -> bool:
    """Whether it failed as a whole. A failure that the baseline shares leaves only its verdict."""
    shared = outcome.verdict is Verdict.UPSTREAM_BUG and not outcome.failures
    return shared or any(not failure.function for failure in outcome.failures)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would walk the cycles of live modules again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
