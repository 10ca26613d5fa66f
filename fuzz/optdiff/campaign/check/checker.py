"""Judges users' files on a campaign's workers, and has its triage name the bug behind a failure."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue

from llref import Effort
from miniopt.context import UsageError
from optdiff.campaign.check.inputs import Check
from optdiff.campaign.check.pacing import Pace
from optdiff.campaign.jobs.filing import Filing
from optdiff.campaign.plan import Plan
from optdiff.campaign.pool import LocalPool
from optdiff.campaign.worker import TaskFailedError, Worker, tell
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.model.verdict import Failure, Judgement, Kind, Outcome, Verdict, outcome_of
from optdiff.triage.causes import hit_of
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.hit import Hit
from optdiff.triage.store.summary import FindingSummary

# These are many times what the slowest function and the largest module need.
_FUNCTION_SECONDS = 60
_BYTES_A_CHARACTER = 200
# Each worker runs opt on the whole file and reads it, which costs as much as several functions.
_FUNCTIONS_A_PART = 24
_TICK_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    """The result for one function, or for the whole module if its judgement names none."""

    check: Check
    judgement: Judgement
    findings: tuple[tuple[Failure, FindingSummary], ...]

    @property
    def is_undecided(self) -> bool:
        return self.judgement.verdict in (Verdict.INCONCLUSIVE, Verdict.UNSUPPORTED)


@dataclass(frozen=True)
class _Judged:
    outcome: Outcome
    hits: list[Hit]
    """A hit for each of the outcome's failures that count, in their order."""
    printed: str = ""
    """What a plugin has printed."""


@dataclass(frozen=True)
class Early:
    """A function has been judged. A failure is not yet named, and a baseline may still drop it."""

    check: Check
    judgement: Judgement


@dataclass(frozen=True)
class Finished:
    check: Check
    results: list[Result] | UsageError
    """The results of all its functions, or the reason why it could not be judged."""


@dataclass(frozen=True)
class _Part:
    """A part is some functions of one check, which one worker judges."""

    check: Check
    functions: tuple[str, ...]
    is_last: bool
    judgements: SimpleQueue[Judgement | None] = field(default_factory=SimpleQueue)
    """The results as they come, and None at the end."""


class Checker:
    """Judges checks in parallel, but triages them in order, so timing changes no result."""

    def __init__(
        self,
        plan: Plan,
        effort: Effort,
        solver_budget: float,
        jobs: int,
        new_triage: Callable[[], Triage],
        say: Callable[[str], object],
    ) -> None:
        """Starts no worker yet. `new_triage` may install a release, so only a failure calls it."""
        self._plan, self._effort, self._say = plan, effort, say
        self._solver_budget = solver_budget
        self._pool = LocalPool(jobs, plan)
        self._new_triage = cache(new_triage)
        self._triage: dict[str, Triage] = {}

    def close(self) -> None:
        self._pool.close()

    def events(self, checks: Iterable[Check], workers_each: int) -> Iterator[Early | Finished]:
        """Yields the results in the order of the checks, each as soon as that order allows."""
        upcoming = (part for check in checks for part in _parts(check, workers_each))
        running: deque[tuple[_Part, Future[_Judged]]] = deque()
        done: list[Future[_Judged]] = []
        while True:
            while (self._pool.has_room or not running) and (part := next(upcoming, None)):
                running.append((part, future := self._pool.submit(partial(self._judge_on, part))))
                future.add_done_callback(partial(_close, part))
                if not running[0][0].judgements.empty():  # reading the next file takes time too
                    break
            if not running:
                return
            part, future = running[0]
            try:
                judgement = part.judgements.get(timeout=_TICK_SECONDS)
            except Empty:
                continue
            if judgement is not None:
                yield Early(part.check, judgement)
                continue
            running.popleft()
            done.append(future)
            if part.is_last:
                yield Finished(part.check, self._finish(part.check, done))
                done = []

    def _judge_on(self, part: _Part, worker: Worker) -> _Judged:
        """Judges a part on a worker. If the worker dies, that is a finding, as in a campaign."""
        check, each = part.check, _FUNCTION_SECONDS + 4 * self._effort.solver_seconds
        budget = self._solver_budget * len(part.functions) / len(check.functions)
        judge = partial(
            worker.call,
            each * len(check.functions) + 4 * self._plan.opt.limits.seconds,
            _judge,
            *(check.target.name, check.case, self._effort, Pace(part.functions, budget, tell)),
            extra_bytes=_BYTES_A_CHARACTER * len(check.case.text),
            listener=part.judgements.put,
        )
        try:
            return judge()
        except TaskFailedError as error:
            first = error
        hit = Hit(check.case, first.failure, is_fatal=True)
        if first.kind is Kind.CRASH:
            with suppress(TaskFailedError):
                again = judge()
                if first.was_killed:
                    return again
                outcome = replace(again.outcome, failures=(hit.failure, *again.outcome.failures))
                return _Judged(outcome, [replace(hit, is_confirmed=False), *again.hits])
        return _Judged(outcome_of((), [hit.failure]), [hit])

    def _finish(self, check: Check, parts: list[Future[_Judged]]) -> list[Result] | UsageError:
        judgements: list[Judgement] = []
        names: list[tuple[Failure, FindingSummary]] = []
        try:
            for judged in (part.result() for part in parts):
                if judged.printed:
                    self._say(judged.printed.removesuffix("\n"))
                # Every part sees a failure of the whole module, and the first reports it.
                seen = {_identity(failure) for j in judgements for failure in j.failures}
                counted = judged.outcome.findings(self._plan.settings.strict)
                for failure, hit in zip(counted, judged.hits, strict=True):
                    if _identity(failure) not in seen:
                        names.append((failure, self._name(check, hit)))
                fresh = _judgements(judged.outcome)
                judgements += [j for j in fresh if seen.isdisjoint(map(_identity, j.failures))]
        except UsageError as error:
            return UsageError(f"{check.file}: {error}")
        outcome = parts[0].result().outcome
        return [
            Result(check, j, tuple(pair for pair in names if pair[0] in j.failures))
            for j in judgements or [Judgement("", outcome.verdict, note=outcome.note)]
        ]

    def _name(self, check: Check, hit: Hit) -> FindingSummary:
        target = check.target.name
        triage = self._triage.get(target) or self._new_triage()
        filed = self._pool.submit(Filing(target, [hit], triage)).result()
        self._triage[target] = filed.triage
        for notice in filed.notices:
            self._say(notice)
        # One function may hold several bugs, and a new one must not hide behind a known one.
        found = min(filed.found, key=lambda one: one.known)
        return found if triage.store else replace(found, path=Path(check.file))


def _parts(check: Check, workers: int) -> Iterator[_Part]:
    """Splits a large file among workers. An analysis is compared for the whole module at once."""
    names = check.functions
    count = max(min(workers, len(names) // _FUNCTIONS_A_PART), 1) if check.target.transforms else 1
    for n in range(count):
        share = names[len(names) * n // count : len(names) * (n + 1) // count]
        yield _Part(check, share, is_last=n == count - 1)


def _close(part: _Part, future: object) -> None:
    part.judgements.put(None)


def _identity(failure: Failure) -> tuple[str, Verdict, Kind]:
    return failure.function, failure.verdict, failure.kind


def _judge(plan: Plan, name: str, case: Case, effort: Effort, pace: Pace) -> _Judged:
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        target = plan.target(name)
        outcome = Judge(target, plan.opt, effort, baseline=plan.baseline, watch=pace).alone(case)
    wanted = {"", *pace.functions}  # an analysis has judged them all
    failures = tuple(failure for failure in outcome.failures if failure.function in wanted)
    functions = tuple(j for j in outcome.functions if j.function in wanted)
    outcome = replace(outcome, failures=failures, functions=functions, outputs={})
    hits = [hit_of(target, plan.opt, case, f) for f in outcome.findings(plan.settings.strict)]
    return _Judged(outcome, hits, printed.getvalue())


def _judgements(outcome: Outcome) -> list[Judgement]:
    """Returns a judgement for each failure of the whole module, and then each function's."""
    own = [failure for judgement in outcome.functions for failure in judgement.failures]
    whole = [Judgement("", f.verdict, (f,)) for f in outcome.failures if f not in own]
    return [*whole, *outcome.functions]
