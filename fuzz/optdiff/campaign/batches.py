"""Makes the cases of one batch on a worker, and picks those that need judging."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from optdiff.campaign.plan import Plan
from optdiff.campaign.schedule import Batch
from optdiff.campaign.totals import Totals
from optdiff.compare.deadline import Deadline
from optdiff.compare.differences import Differ, Effect
from optdiff.model.case import Case
from optdiff.model.verdict import Verdict

if TYPE_CHECKING:
    from optdiff.campaign.seeded import SeededBatch

# The parts of a batch may be judged one after another, and making a part takes making the whole.
_latest: dict[tuple[str, int], tuple[Plan, SeededBatch, Differ]] = {}


@dataclass(frozen=True)
class Work:
    """These are the cases of a batch that need judging, and the counts that are known before."""

    cases: list[Case]
    counts: Totals = field(default_factory=Totals)
    numbers: dict[Case, int] = field(default_factory=dict)
    """The number of each case that Hypothesis can draw again, in order to shrink it."""


def cases_in(plan: Plan, batch: Batch) -> list[Case]:
    if batch.target in plan.selections:
        return _seeded(plan, batch, None)[0].cases[batch.start : batch.stop]
    stream = plan.cases(batch.target)
    first = batch.index * stream.target.batch_size
    if batch.start:
        return [stream.case(n) for n in range(first + batch.start, first + batch.stop)]
    return stream.batch(batch.index, batch.stop)


def work_in(plan: Plan, batch: Batch, deadline: Deadline) -> Work:
    """With seeds and a baseline, leaves out the cases on which the two builds agree."""
    if batch.target not in plan.selections:
        first = batch.index * plan.target(batch.target).batch_size + batch.start
        cases = cases_in(plan, batch)
        return Work(cases, numbers={case: first + n for n, case in enumerate(cases)})
    made, differ = _seeded(plan, batch, deadline)
    cases, is_first = made.cases[batch.start : batch.stop], batch.index == batch.start == 0
    counts = Totals(
        checklists=len(plan.selections[batch.target].leading) * is_first,
        checklists_done=int(made.checklist_end in range(batch.start, batch.stop)),
    )
    if plan.baseline is None:
        return Work(cases, counts)
    effects = differ.effects(cases)
    unaffected = {Verdict.UNAFFECTED: effects.count(Effect.NONE)}
    counts += Totals(verdicts=unaffected, acted=effects.count(Effect.ACTED))
    return Work([c for c, e in zip(cases, effects, strict=True) if e is not Effect.NONE], counts)


def _seeded(plan: Plan, batch: Batch, deadline: Deadline | None) -> tuple[SeededBatch, Differ]:
    key = batch.target, batch.index
    if key not in _latest or _latest[key][0] is not plan:
        _latest.clear()
        differ = plan.differ(batch.target, deadline)
        _latest[key] = plan, plan.seeded(batch.target).batch(batch.index, differ), differ
    _, made, differ = _latest[key]
    differ.deadline = deadline
    return made, differ
