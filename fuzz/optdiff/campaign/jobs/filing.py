"""Triages hits of one target on a worker. That writes findings, so it runs on this machine."""

import time
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from optdiff.campaign.plan import Plan
from optdiff.campaign.worker import TaskFailedError, Worker, tell
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.events import Listener, ignore
from optdiff.triage.hit import Hit
from optdiff.triage.store.summary import FindingSummary

_TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Filed:
    target: str
    found: Sequence[FindingSummary]
    """A summary for each hit of a finding."""
    triage: Triage
    """The triage with what it has learnt, to be given the target's next hits."""
    seconds: float
    notices: Sequence[str]
    is_complete: bool = True
    """It is false if `--fail-fast` has left some of the hits unfiled."""


@dataclass(frozen=True)
class Filing:
    target: str
    hits: Sequence[Hit]
    triage: Triage
    deadline: float | None = None
    hurry: float | None = None
    """From then on, a hit is reduced only roughly if its cause, and so its id, is known."""
    listener: Listener = ignore
    fail_fast: bool = False
    """Whether to stop at the first new finding that is not among `earlier`."""
    earlier: Collection[str] = ()

    def __call__(self, worker: Worker) -> Filed:
        started, triage = time.monotonic(), copy(self.triage)
        triage.hurry = self.hurry
        found: list[FindingSummary] = []
        notices: list[str] = []

        def file(hits: Sequence[Hit], deadline: float | None) -> bool:
            nonlocal triage
            try:
                triage, summaries, said = worker.call(
                    _TIMEOUT_SECONDS,
                    _file,
                    *(self.target, triage, hits, deadline),
                    listener=self.listener,
                )
            except TaskFailedError as error:
                if all(hit.is_fatal for hit in hits):
                    raise
                notices.append(self._log(error))
                return False
            found.extend(summaries)
            notices.extend(said)
            return True

        is_complete = True
        for group in self._groups():
            if self.fail_fast and any(not f.known and f.id not in self.earlier for f in found):
                is_complete = False
                break
            for hit in () if file(group, self.deadline) else group:
                # A step of the reduction may be what kills; then the hit is saved unreduced.
                if not file([hit], self.deadline) and not file([hit], 0):
                    file([replace(hit, is_fatal=True)], 0)
        return Filed(self.target, found, triage, time.monotonic() - started, notices, is_complete)

    def _groups(self) -> Iterator[Sequence[Hit]]:
        """Yields the hits that are filed together. The smallest are the quickest to reduce."""
        by_size = sorted(self.hits, key=lambda hit: len(hit.case.text))
        for is_named in (True, False):
            group = [hit for hit in by_size if bool(hit.cause) is is_named]
            if self.fail_fast:
                yield from ([hit] for hit in group)
            elif group:
                yield group

    def _log(self, error: TaskFailedError) -> str:
        """Writes a failure of triage itself to the output folder, and returns a notice of it."""
        notice = f"{self.target}: triage failed, so a case may stay unreduced"
        if self.triage.store is None:
            return f"{notice}:\n{error}"
        self.triage.store.out.mkdir(parents=True, exist_ok=True)
        with (log := self.triage.store.out / "errors.log").open("a", encoding="utf-8") as errors:
            print(f"In the triage of {self.target}:\n{error}\n", file=errors)
        return f"{notice}; see {log}"


def _file(
    plan: Plan, name: str, triage: Triage, hits: Sequence[Hit], deadline: float | None
) -> tuple[Triage, list[FindingSummary], list[str]]:
    notices: list[str] = []
    triage.store = triage.store and replace(triage.store, warn=notices.append)
    triage.listener, target = tell, plan.target(name)
    repeatable = [
        hit
        if hit.number is None
        else replace(hit, shrinker=partial(plan.cases(name).shrink, hit.number))
        for hit in hits
        if not hit.is_fatal
    ]
    summaries = [triage.keep(target, hit) for hit in hits if hit.is_fatal]
    return triage, summaries + triage.file(target, repeatable, deadline), notices
