"""Defines how a run or a report lists a finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from optdiff.model.verdict import Kind, Verdict
from optdiff.triage.store.impact import Impact


@dataclass(frozen=True)
class FindingSummary:
    """A summary is a finding without its cases, with the number of times that it was hit."""

    id: str
    target: str
    verdict: Verdict
    kind: Kind
    known: bool
    title: str
    path: Path
    hits: int
    confirmed: bool = True
    """It is false if the failure was seen once, and did not repeat or left no time to be repeated.
    """
    impact: Impact | None = None

    @property
    def is_possible_hang(self) -> bool:
        """Whether opt may only have been slow. That is a gap, not a failure of the run."""
        return self.kind is Kind.HANG and not self.confirmed and not self.known

    def relative_to(self, out: Path | None) -> Self:
        """Returns it with its path taken from the output folder, if it lies there."""
        if out is None or not self.path.is_relative_to(out):
            return self
        return replace(self, path=self.path.relative_to(out))


def merged(
    findings: Iterable[FindingSummary], rank: Callable[[FindingSummary], Any] = lambda found: 0
) -> list[FindingSummary]:
    """Adds up the hits of each id. Among its summaries a new one is shown, of the lowest rank."""
    by_id: dict[str, FindingSummary] = {}
    for found in findings:
        if earlier := by_id.get(found.id):
            shown = min(earlier, found, key=lambda one: (one.known, rank(one)))
            found = replace(shown, hits=earlier.hits + found.hits)
        by_id[found.id] = found
    return list(by_id.values())
