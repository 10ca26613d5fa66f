"""Proves a comparison from a fact by looking into the sums, quotients and phis on its sides."""

from miniopt.analysis.scev.expressions.comparisons import (
    Comparison,
    follows_by_ranges,
    is_evident,
    same_value,
)
from miniopt.analysis.scev.expressions.nodes import Expr, Extension, Sum, Unknown
from miniopt.analysis.scev.ranges import NSW, SIGNED
from miniopt.analysis.scev.translation.translator import Translator
from miniopt.ir import BinaryOp, ConstantInt, Phi, Predicate

# LLVM looks this many operations deep.
_MAX_DEPTH = 2


class Operations:
    """Draws conclusions from one fact. Each goal has the fact's predicate."""

    def __init__(self, translator: Translator, fact: Comparison) -> None:
        self._translator, self._fact = translator, fact.ascending.swapped

    def imply(self, goal: Comparison, depth: int = 0) -> bool:
        """This follows LLVM's `isImpliedViaOperations`."""
        goal, fact = goal.ascending.swapped, self._fact
        if depth > _MAX_DEPTH:
            return False
        if goal.predicate is Predicate.UGT and all(
            s.is_non_negative for s in (*goal[1:], *fact[1:])
        ):
            goal = goal.asking(Predicate.SGT)
        if goal.predicate is not Predicate.SGT:
            return False
        match _unextended(goal.lhs):
            case Sum((a, b)) as total:
                is_exact = total.flags & NSW and total.width == goal.rhs.width
                if not is_exact:
                    return False
                for extra, main in ((a, b), (b, a)):
                    if self._exceeds(extra, -1, depth) and self._exceeds(main, goal.rhs, depth):
                        return True
            case Unknown(BinaryOp("sdiv", dividend, ConstantInt(signed=divisor))):
                known = same_value(self._translator.of(dividend), _unextended(fact.lhs))
                most = goal.rhs.most(SIGNED)
                if known and divisor > 0 and most <= 0:
                    # The quotient is positive from `divisor` on, and not negative above `-divisor`.
                    least = -1 - divisor if most < 0 else divisor - 2
                    return self._exceeds(fact.rhs, least, depth)
        return self._for_each_incoming(goal, depth + 1)

    def _exceeds(self, value: Expr, limit: Expr | int, depth: int) -> bool:
        goal = Comparison(Predicate.SGT, value, value.constant(limit))
        return is_evident(goal) or self.imply(goal, depth + 1)

    def _for_each_incoming(self, goal: Comparison, depth: int) -> bool:
        """Proves a goal about a phi for each of its values. It follows `isImpliedViaMerge`."""
        if not _phi_of(goal.lhs):
            goal = goal.swapped
        if not (phi := _phi_of(goal.lhs)):
            return False
        of, other = self._translator.of, _phi_of(goal.rhs)
        for value, source in phi.incoming:
            paired = other and other.block is phi.block
            bound = of(other.value_from(source)) if other and paired else goal.rhs
            # A value that is not defined before the phi may be one of an earlier iteration.
            if not all(side.is_available_at(phi.block) for side in (of(value), bound)):
                return False
            part = Comparison(goal.predicate, of(value), bound)
            fact = self._fact if goal.predicate[1] == "g" else self._fact.swapped
            if not (is_evident(part) or follows_by_ranges(fact, part) or self.imply(part, depth)):
                return False
        return True


def _unextended(expr: Expr) -> Expr:
    return expr.source if isinstance(expr, Extension) and expr.sign is SIGNED else expr


def _phi_of(expr: Expr) -> Phi | None:
    return expr.value if isinstance(expr, Unknown) and isinstance(expr.value, Phi) else None
