"""Builds minima and maxima."""

from collections.abc import Sequence

from miniopt.analysis.scev.expressions.comparisons import Comparison, is_evident
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    MinMax,
    MinMaxKind,
    Product,
    Quotient,
    Sum,
    Unknown,
    in_order,
)
from miniopt.ir import Predicate


def smallest(counts: Sequence[Expr], sequential: bool) -> Expr:
    """Builds the unsigned minimum of values of any widths.

    It follows `getUMinFromMismatchedTypes`.
    """
    width = max(count.width for count in counts)
    kind = MinMaxKind.UMIN_SEQ if sequential else MinMaxKind.UMIN
    return counts[0].context.extremum(kind, [count.resized(width) for count in counts])


class MinMaxBuilder(Context):
    def extremum(self, kind: MinMaxKind, operands: Sequence[Expr]) -> Expr:
        """This follows LLVM's `getMinMaxExpr` and `getSequentialMinMaxExpr`."""
        flat: list[Expr] = []
        for operand in operands:
            nested = isinstance(operand, MinMax) and operand.kind is kind
            flat += operand.operands if nested else (operand,)
        flat = list(dict.fromkeys(flat))
        kept = self._prune_sequence(flat) if kind is MinMaxKind.UMIN_SEQ else _prune(kind, flat)
        return kept[0] if len(kept) == 1 else self.intern(MinMax, kind, tuple(kept))

    def complement(self, expr: Expr) -> Expr:
        """Builds ~expr, and turns ~min(~a, ~b) into max(a, b). It follows `getNotSCEV`."""
        if isinstance(expr, MinMax) and expr.kind is not MinMaxKind.UMIN_SEQ:
            plain = [inner for operand in expr.operands if (inner := _complemented(operand))]
            if len(plain) == len(expr.operands):
                return self.extremum(MinMaxKind.of(expr.kind.sign, not expr.kind.greatest), plain)
        return expr.constant(-1) - expr

    def _prune_sequence(self, operands: list[Expr]) -> list[Expr]:
        """Merges neighbours in a `umin_seq` where the first hides no poison of the second."""
        kept = operands[:1]
        for operand in operands[1:]:
            before = kept[-1]
            if _may_divide_by_zero(operand):
                kept.append(operand)
            elif before.is_nonzero or self._poisons(operand) <= self._poisons(before, surely=True):
                kept[-1] = before.minimum(operand)
            elif not is_evident(Comparison(Predicate.ULE, before, operand)):
                kept.append(operand)
        return kept if len(kept) in (1, len(operands)) else self._prune_sequence(kept)

    def _poisons(self, expr: Expr, surely: bool = False) -> set[Expr]:
        """Returns the unknowns whose poison may reach the node, or surely does.

        It follows `impliesPoison`.
        """
        if isinstance(expr, Unknown):
            return set() if self.flow.is_never_poison(expr.value) else {expr}
        if surely and isinstance(expr, MinMax) and expr.kind is MinMaxKind.UMIN_SEQ:
            return set()
        return set().union(*(self._poisons(operand, surely) for operand in expr.operands))


def _prune(kind: MinMaxKind, operands: list[Expr]) -> list[Expr]:
    """Folds the constants, and drops an operand that evidently loses to its neighbour."""
    sign, width = kind.sign, operands[0].width
    ordered = list(in_order([o for o in operands if not isinstance(o, Const)]))
    if constants := [sign.read(o.value, width) for o in operands if isinstance(o, Const)]:
        best = operands[0].constant(max(constants) if kind.greatest else min(constants))
        ordered.insert(0, best)
    wins = sign.at_least if kind.greatest else sign.at_most
    kept = ordered[:1]
    for operand in ordered[1:]:
        if is_evident(Comparison(wins, kept[-1], operand)):
            continue
        if is_evident(Comparison(wins, operand, kept[-1])):
            kept.pop()
        kept.append(operand)
    return kept


def _complemented(expr: Expr) -> Expr | None:
    match expr:
        case Sum((Const(signed=-1), Product((Const(signed=-1), inner)))):
            return inner
    return None


def _may_divide_by_zero(expr: Expr) -> bool:
    """This follows LLVM's `isGuaranteedNotToCauseUB`."""
    if isinstance(expr, Quotient) and not expr.divisor.is_nonzero:
        return True
    return any(map(_may_divide_by_zero, expr.operands))
