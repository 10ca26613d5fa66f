"""Builds the tests before a loop into expressions: under `n < 9`, n becomes min(n, 8).

The result equals the original inside the loop, and has a tighter range.
"""

from collections.abc import Iterable

from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.division import as_remainder
from miniopt.analysis.scev.expressions.multiples import constant_multiple
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    MinMax,
    MinMaxKind,
    Recurrence,
    Sum,
    Unknown,
    as_difference,
    split_offset,
)
from miniopt.analysis.scev.ranges import SIGNED, UNSIGNED, Range
from miniopt.ir import Predicate


class Guards:
    """This follows LLVM's `LoopGuards`."""

    def __init__(self, facts: Iterable[Comparison]) -> None:
        """Takes the facts in the order in which they were established.

        It follows `LoopGuards::collect`.
        """
        self._replacements: dict[Expr, Expr] = {}
        self._distinct: set[frozenset[Expr]] = set()
        self._divisors: dict[Expr, int] = {}
        facts = [fact.swapped if isinstance(fact.lhs, Const) else fact for fact in facts]
        for predicate, lhs, rhs in facts:
            match predicate is Predicate.EQ and rhs.equals(0) and as_remainder(lhs):
                case (Unknown() as dividend, Const(divisor)) if divisor:
                    self._divisors[dividend] = divisor
        for fact in facts:
            self._learn(fact)
        for multiple, divisor in self._divisors.items():
            self._replacements[multiple] = self.apply(multiple) // divisor * divisor
        if len(self._replacements) > 1:
            for expr in list(self._replacements):
                replacement = self._replacements.pop(expr)
                self._replacements[expr] = self.apply(replacement)

    def _current(self, expr: Expr) -> Expr:
        return self._replacements.get(expr, expr)

    def _learn(self, fact: Comparison) -> None:
        """This follows LLVM's `LoopGuards::collectFromBlock`."""
        match fact:
            case (predicate, Sum((Const(offset), Unknown() as value)), Const(bound)):
                # Two bounds folded into one test: x - low u< high - low.
                region = Range(*Range.passing(predicate, bound, value.width).shifted(-offset))
                if not region.size:
                    return
                if not region.is_full and not region.wraps(UNSIGNED):
                    clamped = self._current(value).minimum(region.last).maximum(region.start)
                    self._replacements[value] = clamped
                    return
        if isinstance(fact.lhs, Const) or fact.rhs.has_recurrence:
            return
        if isinstance(fact.rhs, Unknown) and not isinstance(fact.lhs, Unknown):
            fact = fact.swapped
        predicate, lhs, rhs = fact
        if predicate is Predicate.EQ:
            if isinstance(rhs, Const):
                self._replacements[lhs] = rhs
        elif predicate is not Predicate.NE:
            self._bound(fact)
        elif rhs.equals(0):
            self._replacements[lhs] = self._current(lhs).maximum(self._aligned(lhs, 1, up=True))
        else:
            self._distinct.add(_without_common_offset(lhs, rhs))

    def _bound(self, fact: Comparison) -> None:
        (predicate, lhs, limit), sign = fact, fact.sign
        from_below = predicate[1] == "g"
        if fact.is_strict:
            limit = limit.maximum(1) if predicate is Predicate.ULT else limit
            limit += 1 if from_below else -1
        if isinstance(limit, Const):
            limit = limit.constant(self._aligned(lhs, limit.signed, up=from_below))
        pending, seen = [lhs], set()
        while pending:
            expr = pending.pop()
            if isinstance(expr, Const) or expr in seen:
                continue
            seen.add(expr)
            old = self._current(expr)
            new = old.maximum(limit, sign) if from_below else old.minimum(limit, sign)
            self._replacements[expr] = new
            # A lower bound of a minimum is one of each of its operands too.
            if isinstance(old, MinMax) and old.kind is MinMaxKind.of(sign, not from_below):
                pending += old.operands

    def _aligned(self, expr: Expr, bound: int, up: bool) -> int:
        """Moves a bound on a known multiple inwards to the nearest multiple.

        It follows `getNextSCEVDivisibleByDivisor` and `getPreviousSCEVDivisibleByDivisor`.
        """
        divisor = self._divisors.get(expr) or constant_multiple(self._current(expr))
        highest = SIGNED.highest(expr.width)
        if bound < 0 or not 0 < divisor <= highest:
            return bound
        aligned = bound + -bound % divisor if up else bound - bound % divisor
        return aligned if aligned <= highest else bound

    def apply(self, expr: Expr) -> Expr:
        """This follows LLVM's `LoopGuards::rewrite`."""
        if not self._replacements and not self._distinct:
            return expr
        if isinstance(expr, Recurrence):
            return expr  # a replacement need not be defined before that loop
        if expr in self._replacements and _is_looked_up(expr):
            return self._replacements[expr]
        if isinstance(expr, Sum) and (found := self._apply_to_sum(expr)):
            return found
        if isinstance(expr, Extension) and expr.sign is UNSIGNED:
            for known, replacement in self._replacements.items():
                is_narrower = isinstance(known, Extension) and known.width < expr.width
                if is_narrower and known.resized(expr.width) is expr:
                    return replacement.resized(expr.width)
        return expr.mapped(self.apply)

    def _apply_to_sum(self, total: Sum) -> Expr | None:
        """Rewrites a guarded value plus a constant, which is what a count often is."""
        offset, terms = split_offset(total)
        if len(terms) == 1:
            successor = self._replacements.get(total + 1)
            return successor and successor - 1
        rest = total - offset
        if (sides := as_difference(rest)) and frozenset(sides) in self._distinct:
            return rest.maximum(self._aligned(rest, 1, up=True)) + offset
        return self._replacements[rest] + offset if rest in self._replacements else None


def _is_looked_up(expr: Expr) -> bool:
    """Tells whether LLVM replaces a node of this kind as a whole, rather than its operands."""
    if isinstance(expr, MinMax):
        return expr.kind in (MinMaxKind.UMIN, MinMaxKind.SMIN)
    return isinstance(expr, Unknown | Extension)


def _without_common_offset(a: Expr, b: Expr) -> frozenset[Expr]:
    match a, b:
        case Sum((Const() as first, x)), Sum((second, y)) if first is second:
            return frozenset((x, y))
    return frozenset((a, b))
