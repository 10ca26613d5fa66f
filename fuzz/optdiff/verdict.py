"""What a comparison concludes. The enums' values are part of the JSON format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from miniopt.context import Remark


class Verdict(StrEnum):
    AGREE = "agree"
    DIVERGE = "diverge"
    IMPL_BUG = "impl-bug"
    UPSTREAM_BUG = "upstream-bug"
    INCONCLUSIVE = "inconclusive"
    UNSUPPORTED = "unsupported"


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


@dataclass(frozen=True)
class Failure:
    """One side being wrong, or with `Verdict.DIVERGE` the two sides differing."""

    verdict: Verdict
    kind: Kind
    function: str
    """Empty when the whole module is at fault, as in a crash."""
    detail: str
    """For a person: the input, both results and where they part, or the stack of a crash."""
    witness: Mapping[str, Any] | None = None
    """The failing input, as `llref.Input.to_json` gives it."""


@dataclass(frozen=True)
class Judgement:
    """The comparison of one function."""

    function: str
    verdict: Verdict
    failures: tuple[Failure, ...] = ()
    fired: bool = False
    matched: bool = False
    inputs: int = 0
    defined_inputs: int = 0
    note: str = ""
    """How strong a pass is, or what is unsupported."""
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """The comparison of one case: its gravest function decides."""

    verdict: Verdict
    failures: tuple[Failure, ...] = ()
    fired: bool = False
    matched: bool = False
    inputs: int = 0
    defined_inputs: int = 0
    functions: tuple[Judgement, ...] = ()
    outputs: Mapping[str, str] = field(default_factory=dict)
    """What "opt" and "twin" printed. Filled only for a case that was judged alone."""
