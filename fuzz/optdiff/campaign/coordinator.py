"""Runs the main loop of a campaign: it hands out work, records the results, and stops on time.

Only this loop's thread touches the run's record. Workers and signal handlers reach it through
one queue, so an interruption always finds the record between two steps.
"""

import math
import queue
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from optdiff.campaign.jobs.filing import Filed, Filing
from optdiff.campaign.jobs.judging import Judged, Judging
from optdiff.campaign.jobs.replaying import Replaying
from optdiff.campaign.plan import Plan
from optdiff.campaign.pool import LocalPool, Lost, Notice, WorkerPool
from optdiff.campaign.record import Replayed, Run
from optdiff.campaign.schedule import Batch, Schedule, Timetable
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.events import Confirmed, Reducing
from optdiff.triage.store.output_folder import Store
from optdiff.triage.store.summary import FindingSummary, merged

_TICK_SECONDS = 0.05
# The run's file has the counts at once; each finding's own file gets them this often.
_COUNT_SECONDS = 5
_REPORTING_SECONDS = 0.3  # for the result of a batch to reach this process
# A batch that has taken this many times the usual is stuck, and not just slow.
_STALLED_SLOWDOWN = 10


class Coordinator:
    """A coordinator is a context manager. When it ends, no worker is left and the run is saved."""

    def __init__(
        self,
        run: Run,
        plan: Plan,
        triage: Triage,
        batch_sizes: Mapping[str, int],
        *,
        jobs: int,
        scheduler: str | None,
        started: float,
        say: Callable[[str], object],
    ) -> None:
        """Counts elapsed time from `started`, which is a value of `time.monotonic`."""
        self._run, self._corpus, self._say = run, triage.corpus, say
        self._origin = started - run.seconds
        self._schedule = Schedule(run, batch_sizes)
        self._events: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._cleanup = ExitStack()
        self._local = LocalPool(jobs, plan, self._events.put)
        self._cleanup.callback(self._local.close)
        self._judges: WorkerPool = self._local
        if scheduler is not None:
            from optdiff.campaign.cluster import DaskPool

            self._judges = DaskPool(scheduler, plan, self._events.put)
            self._cleanup.callback(self._judges.close)
        self._timetable = Timetable.of(run.settings.time, run.seconds)
        self._running: dict[Batch, float] = {}
        self._waiting: dict[tuple[str, int], Judged] = {}
        self._triage = dict.fromkeys(run.targets, triage)  # each target learns on its own copy
        self._filing: dict[str, list[int]] = {}
        self._slowest_opt: dict[str, float] = {}
        self._uncounted = {found.id for found in run.findings}
        self._counted_at = 0.0
        self._said: set[str] = set()
        self._announced = {found.id for found in run.findings}
        self._reducing = ""
        self._has_found_new = False
        self.was_interrupted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._cleanup.close()
        self._run.seconds = self._now()
        if error is None:
            self._run.save()
            self._count_hits()

    def interrupt(self) -> None:
        """Stops the run at its next step. A signal handler may call this."""
        self.was_interrupted = True
        self._events.put(None)

    def replay(self) -> None:
        """Replays the corpus. That time does not count toward `--time`."""
        started = time.monotonic()
        done = {entry.name for entry in self._run.replayed}
        entries = [entry for entry in self._corpus.entries if entry.name not in done]
        expected = len(done) + len(entries)
        while len(self._run.replayed) < expected and not self.was_interrupted:
            while entries and self._local.has_room:
                self._local.start(Replaying(entries.pop()))
            self._take_events()
        self._run.replayed.sort(key=lambda entry: entry.name)
        self._origin += time.monotonic() - started

    def fuzz(self, *, fail_fast: bool, on_step: Callable[[str], object]) -> None:
        """Runs to the end. `on_step` is given a line on the reduction that is going on, if any."""
        self._run.failed_fast = False
        while not self.was_interrupted:
            if fail_fast and self._has_found_new:
                self._run.failed_fast = True
                self._run.finished = self._schedule.is_done and not self._run.untriaged
                return
            self._hand_out(fail_fast)
            if self._is_over():
                self._run.finished = not self._run.untriaged
                self._record_stalled()
                return
            self._take_events()
            if self._now() > self._counted_at + _COUNT_SECONDS:
                self._count_hits()
            on_step(self._reducing)

    def _now(self) -> float:
        return time.monotonic() - self._origin

    def _hand_out(self, fail_fast: bool) -> None:
        """Starts jobs on the idle workers.

        Triage goes first, as its backlog could outlast the budget.
        """
        while self._local.has_room and (filing := self._schedule.take_filing()):
            target, places = filing
            hits = [hit for place in places for hit in self._waiting.pop((target, place)).hits]
            self._filing[target] = places
            earlier = {found.id for found in self._run.findings}
            job = Filing(target, hits, self._triage[target], *self._deadlines(target))
            self._local.start(
                replace(job, listener=self._events.put, fail_fast=fail_fast, earlier=earlier)
            )
        is_late = self._now() > self._timetable.last_batch
        while self._judges.has_room and (batch := self._schedule.take_batch(is_late=is_late)):
            self._running[batch] = self._now()
            # Half, since filing the hits takes time too.
            seconds_left = (self._timetable.last_batch - self._now()) / 2
            has_results = self._run.targets[batch.target].totals.cases
            end = self._timetable.judging if has_results else self._timetable.first_batch
            limits = end - _REPORTING_SECONDS - self._now(), self._slowest_opt.get(batch.target, 0)
            self._judges.start(Judging(batch, self._run.settings.timeout, seconds_left, *limits))

    def _deadlines(self, target: str) -> tuple[float | None, float | None]:
        """Returns when reduction must stop, and when it must hurry with a hit whose cause is known.

        One target's findings may not eat the others' time, and polishing the cases of bugs that
        have a name already may not take over a fifth of its own.
        """
        budget, targets = self._run.settings.time, self._run.targets
        if budget is None or self._timetable.reducing == math.inf:
            return None, None
        share, end = budget * self._local.size / len(targets), self._timetable.reducing
        if len(targets) > 1:
            end = min(end, self._now() + max(share - self._schedule.spent(target), share / 2))
        named_end = min(end, self._now() + share / 5 - targets[target].triage_seconds)
        return self._origin + end, self._origin + named_end

    def _is_over(self) -> bool:
        now, timetable, run = self._now(), self._timetable, self._run
        if self._schedule.is_done:
            return True
        if any(not progress.totals.cases for progress in run.targets.values()):
            return now > timetable.first_batch and (now > timetable.filing or not run.untriaged)
        if run.untriaged:
            return now > timetable.filing
        return now > (timetable.judging if self._running else timetable.last_batch)

    def _take_events(self) -> None:
        """Waits a moment for an event, takes all that are there, and saves the run once."""
        try:
            self._take(self._events.get(timeout=_TICK_SECONDS))
        except queue.Empty:
            self._run.seconds = self._now()
            return
        while not self._events.empty():
            self._take(self._events.get())
        self._run.seconds = self._now()
        self._run.save()

    def _take(self, event: object) -> None:
        match event:
            case Judged():
                self._take_judged(event)
            case Filed():
                self._take_filed(event)
            case Confirmed():
                self._notify(str(event))
            case Reducing():
                self._reducing = str(event)
            case FindingSummary() if not event.known:
                self._announce(event)
            case Replayed():
                self._run.replayed.append(event)
            case Lost(job=Judging(batch=batch)):
                del self._running[batch]
                self._schedule.give_back(batch)
            case Notice(text=text):
                self._notify(text)
            case Exception() if not self.was_interrupted:
                raise event

    def _take_judged(self, judged: Judged) -> None:
        batch, progress = judged.batch, self._run.targets[judged.batch.target]
        del self._running[batch]
        self._notify(*judged.notices)
        self._slowest_opt[batch.target] = max(
            self._slowest_opt.get(batch.target, 0), judged.slowest_opt
        )
        is_awaited = not progress.totals.cases or progress.is_judged(batch.place)
        if self._now() > self._timetable.judging and not is_awaited and not judged.is_cut_off:
            self._schedule.give_back(batch)  # its hits could not be triaged any more
            return
        progress.add_batch(batch.place, judged.totals, judged.seconds, len(judged.hits))
        self._schedule.judged(batch)
        if judged.hits:
            self._waiting[batch.target, batch.place] = judged
            self._timetable = self._timetable.leaving_room_after(self._now())

    def _take_filed(self, filed: Filed) -> None:
        run, progress = self._run, self._run.targets[filed.target]
        self._notify(*filed.notices)
        earlier, self._reducing = {found.id for found in run.findings}, ""
        self._has_found_new |= any(not f.known and f.id not in earlier for f in filed.found)
        self._uncounted.update(found.id for found in filed.found)
        # If the batch stays untriaged, its hits are counted when the run is resumed.
        summaries = [replace(found, hits=found.hits * filed.is_complete) for found in filed.found]
        # A bug that several targets hit is listed under the first, whichever was quicker.
        order = list(run.targets)
        run.findings = merged([*run.findings, *summaries], lambda one: order.index(one.target))
        for place in self._filing.pop(filed.target):
            if filed.is_complete:
                progress.mark_triaged(place)
        progress.triage_seconds += filed.seconds
        self._triage[filed.target] = filed.triage
        self._schedule.filed(filed.target)

    def _announce(self, found: FindingSummary) -> None:
        if found.id not in self._announced:
            self._announced.add(found.id)
            self._say(f"new finding {found.id} in {found.target}: {found.title}")

    def _count_hits(self) -> None:
        store = Store(self._run.out, self._notify)
        for found in self._run.findings:
            if found.id in self._uncounted:
                store.count(found.id, self._run.id, max(found.hits, 1))
        self._uncounted.clear()
        self._counted_at = self._now()

    def _record_stalled(self) -> None:
        """Records the batches that are stuck for another reason than opt, such as a twin that
        hangs.
        """
        for batch, since in self._running.items():
            progress, waited = self._run.targets[batch.target], self._now() - since
            usual = progress.seconds / max(progress.totals.cases, 1) * (batch.stop - batch.start)
            if waited > max(self._run.settings.timeout, _STALLED_SLOWDOWN * usual):
                self._run.stalled.append(
                    f"time ran out on batch {batch.index} of {batch.target} after {waited:.0f} s; "
                    "if something hangs there, a longer --time or a shorter --timeout will show it"
                )

    def _notify(self, *texts: str) -> None:
        """Tells the user each line that has not been said before."""
        for text in texts:
            if text not in self._said:
                self._said.add(text)
                self._say(text)
