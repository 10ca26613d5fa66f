"""Known bits, sign bits and related facts about integers, after LLVM's ValueTracking."""

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.known_bits.assumptions import Assumptions
from miniopt.analysis.known_bits.bits import KnownBits
from miniopt.analysis.known_bits.dispatch import RuleQuery
from miniopt.analysis.known_bits.query import Query
from miniopt.ir import Function, Instruction, Value

__all__ = ["BitAnalysis", "KnownBits", "Query", "RuleQuery"]


class BitAnalysis:
    """Answers questions on integers and their vectors, at `at` or else where they are defined."""

    def __init__(self, function: Function, dominators: DominatorTree | None = None) -> None:
        self.assumptions = Assumptions(function, dominators)

    def known(self, value: Value, at: Instruction | None = None) -> KnownBits:
        return self._query(value, at).known(value)

    def sign_bits(self, value: Value, at: Instruction | None = None) -> int:
        """Counts the leading bits that are sure to equal the sign bit, which is one of them."""
        return self._query(value, at).sign_bits(value)

    def _query(self, value: Value, at: Instruction | None) -> Query:
        at = at or (value if isinstance(value, Instruction) else None)
        return RuleQuery(self.assumptions, at)
