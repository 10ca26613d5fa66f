"""Adds up a target's cases, and decides whether they are enough to trust a green result."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from optdiff.model.verdict import Judgement, Outcome, Verdict

# With fewer cases, a healthy target could look ill by chance.
_CASES_TO_JUDGE_HEALTH = 200
_SUMS = ("fired", "matched", "inputs", "defined_inputs", "blocks", "blocks_reached")
_COUNTS = (*_SUMS, "accepted", "checklists", "checklists_done")


@dataclass
class Totals:
    """Totals are plain sums, so batches, shards and runs may be added in any order."""

    fired: int = 0
    matched: int = 0
    inputs: int = 0
    defined_inputs: int = 0
    verdicts: dict[Verdict, int] = field(default_factory=dict)
    blocks: int = 0
    blocks_reached: int = 0
    accepted: int = 0
    """The number of cases that show a gap which LLVM accepts."""
    acted: int | None = None
    """The number of cases on which the two builds differ, in a run with seeds and a baseline."""
    checklists: int = 0
    """The number of seeds that get a checklist."""
    checklists_done: int = 0
    cases: int = field(default=0, init=False)
    healthy: bool = field(default=False, init=False)
    """This and `cases` follow from the rest. They are fields because the JSON has them."""

    def __post_init__(self) -> None:
        self.verdicts = {verdict: self.verdicts.get(verdict, 0) for verdict in Verdict}
        self.cases = sum(self.verdicts.values())
        self.healthy = self.health_problem is None

    @classmethod
    def of(cls, outcomes: Iterable[Outcome | Judgement]) -> Self:
        outcomes = list(outcomes)
        return cls(
            verdicts=Counter(outcome.verdict for outcome in outcomes),
            accepted=sum(bool(outcome.accepted) for outcome in outcomes),
            **{name: sum(getattr(outcome, name) for outcome in outcomes) for name in _SUMS},
        )

    def __add__(self, other: "Totals") -> "Totals":
        acted = [count for count in (self.acted, other.acted) if count is not None]
        return Totals(
            acted=sum(acted) if acted else None,
            verdicts=Counter(self.verdicts) + Counter(other.verdicts),
            **{name: getattr(self, name) + getattr(other, name) for name in _COUNTS},
        )

    @property
    def health_problem(self) -> str | None:
        """Returns why a lack of findings would mean little here, or None for a healthy target."""
        if not self.cases:
            return "no case was judged"
        if self.acted == 0:
            return "the patch acted on no case, so it was not tested"
        executed = self.cases - self.verdicts[Verdict.UNAFFECTED]
        undecided = self.verdicts[Verdict.INCONCLUSIVE] + self.verdicts[Verdict.UNSUPPORTED]
        if executed < _CASES_TO_JUDGE_HEALTH and not (self.acted and undecided == executed):
            return None
        if 2 * undecided > executed:
            return f"{undecided} of {executed} cases were inconclusive or unsupported"
        if not self.fired and not self.acted:  # a patch may act by keeping a pass from firing
            return f"opt never fired in {self.cases} cases"
        return None
