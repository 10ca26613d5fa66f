"""Defines what triage tells while it is at work, so that the user need not wait for its end."""

from collections.abc import Callable
from dataclasses import dataclass

from optdiff.model.verdict import Failure
from optdiff.triage.store.summary import FindingSummary


@dataclass(frozen=True)
class Confirmed:
    """A failure that is no known bug has been repeated, and is about to be reduced."""

    target: str
    failure: Failure

    def __str__(self) -> str:
        failure = self.failure
        lines = "".join(f"\n    {line}" for line in failure.detail.splitlines()[:_DETAIL_LINES])
        return f"new failure in {self.target}: {failure.verdict} ({failure.kind}); reducing{lines}"


@dataclass(frozen=True)
class Reducing:
    """A reduction has come this far. The sizes are numbers of instructions."""

    target: str
    before: int
    now: int

    def __str__(self) -> str:
        return f"reducing a case of {self.target}: {self.now} of {self.before} instructions left"


Event = Confirmed | Reducing | FindingSummary
"""A summary stands for a finding that has just been saved."""
Listener = Callable[[Event], object]
_DETAIL_LINES = 8


def ignore(event: Event) -> None:
    """This is the listener of a triage that nobody watches."""
