"""Judges one batch of generated cases on a worker."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import llref
from miniopt.context import UsageError
from optdiff.campaign.batches import Work, cases_in, work_in
from optdiff.campaign.plan import Plan
from optdiff.campaign.schedule import Batch
from optdiff.campaign.totals import Totals
from optdiff.campaign.worker import TaskFailedError, Worker
from optdiff.compare.batching import bundles
from optdiff.compare.deadline import CutOffError, Deadline
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.model.verdict import Failure, Kind, Verdict
from optdiff.triage.causes import find_hits
from optdiff.triage.hit import Hit

_T = TypeVar("_T")
_Judge = Callable[[Plan, Batch], "Judged"]

# The solver settles most generated functions well within this, and more time adds few.
_SOLVER_SECONDS = 0.5
# These are many times what the slowest target needs; each is added to a multiple of --timeout.
_START_SECONDS = 10
_CASE_SECONDS = 0.3


@dataclass(frozen=True)
class Judged:
    batch: Batch
    totals: Totals
    hits: Sequence[Hit]
    notices: Sequence[str] = ()
    seconds: float = 0.0
    slowest_opt: float = 0.0
    """The most CPU seconds that a run of opt has taken on this target."""
    is_cut_off: bool = False
    """Whether it ends in a hit that is saved at once, however little time is left."""


@dataclass(frozen=True)
class Judging:
    batch: Batch
    timeout: float
    seconds_left: float
    """A batch with many cases that kill workers is cut short to report them in time."""
    seconds_to_report: float
    """A result that comes later is not counted, so an opt that hangs is stopped before then."""
    slowest_opt: float

    def __call__(self, worker: Worker) -> Judged:
        started = time.monotonic()
        judge = partial(_judge, Deadline(started + self.seconds_to_report, self.slowest_opt))
        try:
            judged = self._call(worker, judge, self.batch)
        except TaskFailedError as error:
            judged = self._case_by_case(worker, judge, started + self.seconds_left)
            # A batch that hangs where none of its cases does was only slow.
            if error.kind is Kind.CRASH and not any(hit.is_fatal for hit in judged.hits):
                judged = self._together_again(worker, judge, judged, error)
        return replace(judged, seconds=time.monotonic() - started)

    def _call(self, worker: Worker, function: Callable[[Plan, Batch], _T], batch: Batch) -> _T:
        timeout = _START_SECONDS + 2 * self.timeout + (batch.stop - batch.start) * _CASE_SECONDS
        return worker.call(timeout, function, batch)

    def _case_by_case(self, worker: Worker, judge: _Judge, deadline: float) -> Judged:
        batch, totals = self.batch, Totals()
        hits: list[Hit] = []
        for n in range(batch.start, batch.stop):
            if hits and time.monotonic() > deadline:
                notice = f"{self._name}: time ran out with {batch.stop - n} cases left"
                return Judged(batch, totals, hits, [notice])
            single = replace(batch, start=n, stop=n + 1)
            try:
                judged = self._call(worker, judge, single)
                totals, hits = totals + judged.totals, [*hits, *judged.hits]
            except TaskFailedError as error:
                totals += Totals(verdicts={Verdict.IMPL_BUG: 1})
                hits.append(self._fatal_hit(worker, single, error))
        return Judged(batch, totals, hits)

    def _together_again(
        self, worker: Worker, judge: _Judge, apart: Judged, first: TaskFailedError
    ) -> Judged:
        """Judges a batch again whose cases passed one by one, to tell what killed the worker."""
        try:
            self._call(worker, judge, self.batch)
        except TaskFailedError as error:
            return replace(apart, hits=[*apart.hits, self._fatal_hit(worker, self.batch, error)])
        if not first.was_killed:
            once = replace(self._fatal_hit(worker, self.batch, first), is_confirmed=False)
            return replace(apart, hits=[*apart.hits, once])
        how = str(first).partition("\n")[0]
        return replace(apart, notices=[f"{self._name}: {how} Judged again, it did no harm."])

    def _fatal_hit(self, worker: Worker, batch: Batch, error: TaskFailedError) -> Hit:
        try:
            cases = self._call(worker, cases_in, batch)
        except TaskFailedError as again:
            raise UsageError(f"{self._name}: its cases cannot be generated: {again}") from None
        whole, _ = next(bundles(cases))
        return Hit(whole, error.failure, is_fatal=True)

    @property
    def _name(self) -> str:
        return f"batch {self.batch.index} of {self.batch.target}"


def _judge(deadline: Deadline, plan: Plan, batch: Batch) -> Judged:
    settings = plan.settings
    target, work = plan.target(batch.target), Work([])
    effort = replace(llref.FUZZ, solver_seconds=_SOLVER_SECONDS * settings.prove)
    judge = Judge(target, plan.opt, effort, baseline=plan.baseline, deadline=deadline)
    try:
        work = work_in(plan, batch, deadline)
        outcomes = judge.batch(work.cases)
    except CutOffError as error:
        return _cut_off(judge, batch, work.cases, error)
    hits = find_hits(target, plan.opt, work.cases, outcomes, strict=settings.strict)
    hits = [replace(hit, number=work.numbers.get(hit.case)) for hit in hits]
    return Judged(batch, work.counts + Totals.of(outcomes), hits, slowest_opt=deadline.slowest)


def _cut_off(judge: Judge, batch: Batch, cases: Sequence[Case], error: CutOffError) -> Judged:
    """Reports the case on which opt does not end, or its whole module if time is too short."""
    assert judge.deadline is not None
    prompt = replace(judge.deadline, end=0)
    for case in cases if error.case not in cases else ():
        if not judge.deadline.has_room:
            break
        try:
            prompt.run(judge.opt, case)
        except CutOffError as alone:
            error = alone
            break
    failure = Failure(Verdict.UPSTREAM_BUG, Kind.HANG, "", str(error))
    hit = Hit(error.case, failure, is_confirmed=False, is_fatal=True)
    return Judged(batch, Totals(verdicts={Verdict.UPSTREAM_BUG: 1}), [hit], is_cut_off=True)
