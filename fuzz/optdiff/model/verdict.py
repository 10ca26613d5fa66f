"""Defines what a comparison concludes. The enums' values are part of the JSON format."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import llref
from miniopt.context import Remark
from optdiff.model.case import Case

if TYPE_CHECKING:
    from llref import Input


class Verdict(StrEnum):
    AGREE = "agree"
    DIVERGE = "diverge"
    IMPL_BUG = "impl-bug"
    UPSTREAM_BUG = "upstream-bug"
    INCONCLUSIVE = "inconclusive"
    UNSUPPORTED = "unsupported"
    UNAFFECTED = "unaffected"  # the baseline's output is the same, so nothing was executed


class Kind(StrEnum):
    WRONG_VALUE = "wrong-value"
    MORE_POISON = "more-poison"
    NEW_UB = "new-ub"
    NON_TERMINATION = "non-termination"
    WRONG_ANALYSIS = "wrong-analysis"
    INVALID_IR = "invalid-ir"
    CRASH = "crash"
    HANG = "hang"
    DIVERGENCE = "divergence"


# One faulty rewrite shows as any of these, depending on what the program does with the value.
WRONG_RESULTS = frozenset({Kind.WRONG_VALUE, Kind.MORE_POISON, Kind.NEW_UB, Kind.NON_TERMINATION})
ACCEPTED_GAP = "poison spreads between bytes of memory, a gap that LLVM accepts"
"""How messages and reports name the failures in `Judgement.accepted`."""


@dataclass(frozen=True)
class Failure:
    """A failure says that one side is wrong or, with `Verdict.DIVERGE`, that the two differ."""

    verdict: Verdict
    kind: Kind
    function: str
    """The function at fault. It is empty when the whole module is, as in a crash."""
    detail: str
    """A text for people: the input, both results and where they part, or the stack of a crash."""
    witness: Mapping[str, Any] | None = None
    """The failing input, as `llref.Input.to_json` gives it."""


def witnesses(failures: Iterable[Failure]) -> list[Input]:
    """Returns the distinct failing inputs of these failures."""
    distinct = {repr(failure.witness): failure.witness for failure in failures}
    return [llref.Input.from_json(witness) for witness in distinct.values() if witness is not None]


@dataclass(frozen=True)
class Judgement:
    """A judgement is the result of comparing one function."""

    function: str
    verdict: Verdict
    failures: tuple[Failure, ...] = ()
    fired: bool = False
    matched: bool = False
    inputs: int = 0
    defined_inputs: int = 0
    note: str = ""
    """How strong the evidence for agreement is, or what is unsupported."""
    remarks: tuple[Remark, ...] = ()
    blocks: int = 0
    """How many blocks the optimized function has, not counting those shown to be dead."""
    blocks_reached: int = 0
    """How many of those blocks ran on an input that gave evidence."""
    unreached: tuple[str, ...] = ()
    """The names of the first few blocks that did not run."""
    accepted: tuple[Failure, ...] = ()
    """Failures that only come from poison spreading between bytes of memory.

    LLVM accepts that gap in its semantics, so these are counted and named but are no finding.
    """


@dataclass(frozen=True)
class Outcome:
    """An outcome is the result of comparing one case. Its worst function decides the verdict."""

    verdict: Verdict
    failures: tuple[Failure, ...] = ()
    fired: bool = False
    matched: bool = False
    inputs: int = 0
    defined_inputs: int = 0
    functions: tuple[Judgement, ...] = ()
    outputs: Mapping[str, str] = field(default_factory=dict)
    """What "opt" and "twin" printed. Only a case that was judged alone has this."""
    remarks: tuple[Remark, ...] = ()
    """The twin's remarks on all of the case's functions. They are there even when opt crashed."""
    note: str = ""
    """Why the case is `inconclusive` or `unsupported`, or why a failure was dropped."""
    whole: Case | None = None
    """The batch's module in which the failure was seen, in case it does not show alone."""

    @property
    def blocks(self) -> int:
        return sum(judgement.blocks for judgement in self.functions)

    @property
    def blocks_reached(self) -> int:
        return sum(judgement.blocks_reached for judgement in self.functions)

    @property
    def accepted(self) -> tuple[Failure, ...]:
        return tuple(gap for judgement in self.functions for gap in judgement.accepted)

    def findings(self, strict: bool = False) -> tuple[Failure, ...]:
        """Returns the failures that count: a divergence does only when `strict`."""
        return tuple(f for f in self.failures if strict or f.verdict is not Verdict.DIVERGE)


_WORST_FIRST = (
    Verdict.UPSTREAM_BUG,
    Verdict.IMPL_BUG,
    Verdict.DIVERGE,
    Verdict.UNSUPPORTED,
    Verdict.INCONCLUSIVE,
    Verdict.AGREE,
)


def outcome_of(
    judgements: Sequence[Judgement],
    failures: Sequence[Failure] = (),
    remarks: Sequence[Remark] = (),
) -> Outcome:
    """Sums up a case's functions, and the `failures` of its module as a whole."""
    verdicts = [item.verdict for item in judgements] + [item.verdict for item in failures]
    verdict = min(verdicts, key=_WORST_FIRST.index, default=Verdict.INCONCLUSIVE)
    note = "" if verdicts else "no function can be observed"
    if verdicts and verdict not in (Verdict.AGREE, Verdict.DIVERGE):
        note = next((j.note for j in judgements if j.verdict is verdict and not j.failures), "")
    fired = [item for item in judgements if item.fired]
    diverged = any(f.kind is Kind.DIVERGENCE for item in judgements for f in item.failures)
    return Outcome(
        verdict,
        (*failures, *(failure for item in judgements for failure in item.failures)),
        fired=bool(fired),
        matched=bool(fired) and not diverged and all(item.matched for item in fired),
        inputs=sum(item.inputs for item in judgements),
        defined_inputs=sum(item.defined_inputs for item in judgements),
        functions=tuple(judgements),
        remarks=tuple(remarks),
        note=note,
    )
