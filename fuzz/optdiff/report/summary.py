"""Adds up one or several runs, which may be shards, releases or nights."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from optdiff.campaign.record import Replayed, Run, load_runs
from optdiff.campaign.totals import Totals
from optdiff.model.formats import to_json
from optdiff.triage.store.impact import rank_of
from optdiff.triage.store.summary import FindingSummary, merged


class Row(NamedTuple):
    opt: str
    target: str
    totals: Totals
    seconds: float


@dataclass(frozen=True)
class Summary:
    runs: Sequence[Run]
    unreadable: Sequence[str] = ()
    """What is wrong with each run or finding that could not be loaded."""
    unrecorded: Sequence[FindingSummary] = ()
    """The findings that `check` or `reduce` saved, or a run that was killed too soon."""

    @cached_property
    def rows(self) -> list[Row]:
        """Returns a row for each release and target, so that no release hides another."""
        rows: dict[tuple[str, str], Row] = {}
        for run in self.runs:
            for target, progress in run.targets.items():
                key = run.opt, target
                row = rows.get(key, Row(*key, Totals(), 0.0))
                rows[key] = Row(*key, row.totals + progress.totals, row.seconds + progress.seconds)
        return list(rows.values())

    @cached_property
    def targets(self) -> dict[str, Totals]:
        sums: defaultdict[str, Totals] = defaultdict(Totals)
        for row in self.rows:
            sums[row.target] += row.totals
        return dict(sums)

    @cached_property
    def findings(self) -> list[FindingSummary]:
        """Lists the findings, new ones first and by impact. What any run took for new is new."""
        findings = merged(found for run in self.runs for found in run.findings)
        findings = [replace(found, hits=max(found.hits, 1)) for found in findings]
        findings.sort(key=lambda found: (found.target, found.id))
        return sorted([*findings, *self.unrecorded], key=lambda f: (f.known, rank_of(f.impact)))

    @property
    def new_findings(self) -> list[FindingSummary]:
        return [found for found in self.findings if not found.known]

    @cached_property
    def replayed(self) -> list[tuple[str, Replayed]]:
        """Returns the latest replay of each corpus entry on each release."""
        latest = {(run.opt, entry.name): entry for run in self.runs for entry in run.replayed}
        return [(opt, entry) for (opt, _), entry in latest.items()]

    @property
    def releases(self) -> list[str]:
        return list(dict.fromkeys(run.opt for run in self.runs))

    @property
    def seeds(self) -> list[int]:
        return list(dict.fromkeys(run.settings.seed for run in self.runs))

    @property
    def seconds(self) -> float:
        return sum(run.seconds for run in self.runs)

    @property
    def cases(self) -> int:
        return sum(run.cases for run in self.runs)

    @property
    def left_out(self) -> list[str]:
        lines = (
            f"{target} is left out on LLVM {run.opt}: {reason}"
            for run in self.runs
            for target, reason in run.left_out.items()
        )
        return list(dict.fromkeys(lines))

    @cached_property
    def gaps(self) -> list[str]:
        """Returns what was asked for and has not been checked."""
        hangs = (
            f"{found.target} may hang on the case of {found.id}; `optdiff replay {found.id}` tells"
            for found in self.findings
            if found.is_possible_hang
        )
        return [*self.unreadable, *hangs, *self._unfinished(), *self._missing_shards()]

    @property
    def exit_code(self) -> int:
        is_new = any(not found.is_possible_hang for found in self.new_findings)
        if is_new or any(entry.failed for _, entry in self.replayed):
            return 1
        return 3 if self.gaps or not all(row.totals.healthy for row in self.rows) else 0

    def to_json(self) -> dict[str, Any]:
        """Returns the JSON document.

        Its `seed` and `opt` are the first run's, and `runs` has them all.
        """
        first = self.runs[0] if self.runs else None
        out = first.out if first and all(run.out == first.out for run in self.runs) else None
        ill = {row.target for row in self.rows if not row.totals.healthy}
        return {
            "seed": first and first.settings.seed,
            "opt": first and first.opt,
            "seconds": round(self.seconds, 2),
            "targets": {
                name: to_json(totals) | {"healthy": name not in ill}
                for name, totals in self.targets.items()
            },
            "findings": to_json([found.relative_to(out) for found in self.findings]),
            "left_out": sorted({name for run in self.runs for name in run.left_out}),
            "gaps": self.gaps,
            "replayed": [
                {"opt": opt, "name": entry.name, "status": entry.status, "failed": entry.failed}
                for opt, entry in self.replayed
            ],
            "runs": [
                {
                    "id": run.id,
                    "seed": run.settings.seed,
                    "opt": run.opt,
                    "shard": str(run.settings.shard),
                    "finished": run.finished,
                    "failed_fast": run.failed_fast,
                }
                for run in self.runs
            ],
        }

    def _unfinished(self) -> Iterator[str]:
        for run in self.runs:
            yield from run.stalled
            yield from run.unchecked
            if run.failed_fast:
                continue
            if run.untriaged:
                yield f"run {run.id} left hits untriaged ({run.untriaged}); --resume goes on"
            elif not run.finished:
                yield f"run {run.id} did not finish; --resume goes on"

    def _missing_shards(self) -> Iterator[str]:
        """Names the shards that are missing. A single run is not expected to have the others."""
        present: defaultdict[tuple[str, int, int], set[int]] = defaultdict(set)
        for run in self.runs if len(self.runs) > 1 else ():
            number, parts = run.settings.shard.number, run.settings.shard.parts
            present[run.opt, run.settings.seed, parts].add(number)
        for (opt, seed, parts), numbers in present.items():
            if missing := [f"{n}/{parts}" for n in range(1, parts + 1) if n not in numbers]:
                yield f"seed {seed} on LLVM {opt} lacks shard {', '.join(missing)}"


def load(folders: Iterable[Path], warn: Callable[[str], object]) -> Summary:
    """Merges output folders. Of several runs of the very same `--cases`, the longest counts."""
    unreadable: list[str] = []
    runs = load_runs(folders, unreadable.append)
    for message in unreadable:
        warn(f"skipped {message}")
    longest = {
        (run.settings, *run.fingerprints.items()) if run.settings.cases else run.id: run
        for run in sorted(runs, key=lambda run: (run.cases, run.finished))
    }
    return Summary(sorted(longest.values(), key=lambda run: run.id), unreadable)
