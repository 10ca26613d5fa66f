"""Holds all that is known of one run, and keeps it in the file `runs/ID.json`.

The file is replaced whole after each step, and a step changes the totals and the list of
finished batches together. So whenever a run is killed, its file counts each batch once or not
at all.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from miniopt.context import UsageError
from optdiff.campaign.settings import Settings
from optdiff.campaign.totals import Totals
from optdiff.model.formats import DamagedError, json_text, read_json, to_json
from optdiff.triage.store.summary import FindingSummary

RUNS = "runs"


@dataclass(frozen=True)
class Replayed:
    """This is the result of replaying one corpus entry in a nightly run."""

    name: str
    status: str
    failed: bool
    description: str


@dataclass
class Progress:
    """This is how far one target has come. A batch is named by its place in the run's shard."""

    totals: Totals = field(default_factory=Totals)
    seconds: float = 0.0
    """The time that workers spent on the cases, without triage."""
    triage_seconds: float = 0.0
    judged_below: int = 0
    judged_above: set[int] = field(default_factory=set)
    """Batches that finished ahead of an earlier one."""
    untriaged: list[tuple[int, int]] = field(default_factory=list)
    """The place and number of hits of each batch that is counted, but not yet triaged."""

    def is_judged(self, place: int) -> bool:
        return place < self.judged_below or place in self.judged_above

    def add_batch(self, place: int, totals: Totals, seconds: float, hits: int) -> None:
        """Counts a batch, unless it was only judged again to get its hits back."""
        if not self.is_judged(place):
            self.totals += totals
            self.seconds += seconds
            self.judged_above.add(place)
            while self.judged_below in self.judged_above:
                self.judged_above.remove(self.judged_below)
                self.judged_below += 1
        self.mark_triaged(place)
        if hits:
            self.untriaged.append((place, hits))

    def mark_triaged(self, place: int) -> None:
        self.untriaged = [batch for batch in self.untriaged if batch[0] != place]


@dataclass
class Run:
    out: Path
    id: str
    """The id begins with the time of the start, so that later runs sort later."""
    settings: Settings
    opt: str
    """The version of opt."""
    fingerprints: dict[str, str]
    """Digests of whatever else decides the results: the binaries, the seeds and the plugins."""
    targets: dict[str, Progress]
    left_out: dict[str, str]
    """The reason for each target that this opt could not run."""
    findings: list[FindingSummary]
    replayed: list[Replayed]
    seconds: float = 0.0
    finished: bool = False
    stalled: list[str] = field(default_factory=list)
    """A line for each batch that had long been stuck when the time ran out."""
    unchecked: list[str] = field(default_factory=list)
    """A line for each function or RUN line of a patch's tests that could not be used."""
    failed_fast: bool = False
    """Whether `--fail-fast` has ended it. It can be resumed, but has done what was asked."""

    @property
    def path(self) -> Path:
        return self.out / RUNS / f"{self.id}.json"

    @property
    def cases(self) -> int:
        return sum(progress.totals.cases for progress in self.targets.values())

    @property
    def untriaged(self) -> int:
        return sum(hits for progress in self.targets.values() for _, hits in progress.untriaged)

    def save(self) -> None:
        """Replaces the run's file. Only the process that holds the run's lock may call this."""
        data = to_json(replace(self, findings=[f.relative_to(self.out) for f in self.findings]))
        del data["out"], data["id"]
        partial = self.path.with_suffix(".part")
        try:
            partial.write_text(json_text(data), encoding="utf-8")
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        run = read_json(path, cls, out=path.parent.parent, id=path.stem)
        if (run.settings.time is None) == (run.settings.cases is None):
            raise DamagedError(f"{path}: is damaged: it must have one of `time` and `cases`")
        run.findings = [replace(found, path=run.out / found.path) for found in run.findings]
        return run


def load_runs(folders: Iterable[Path], warn: Callable[[str], object]) -> list[Run]:
    """Returns the runs in output folders, oldest first.

    One that cannot be read is named and skipped.
    """
    runs: dict[str, Run] = {}
    for folder in folders:
        for path in sorted(folder.glob(f"{RUNS}/*.json")):
            try:
                runs.setdefault(path.stem, Run.load(path))
            except UsageError as error:
                warn(str(error))
    return sorted(runs.values(), key=lambda run: run.id)
