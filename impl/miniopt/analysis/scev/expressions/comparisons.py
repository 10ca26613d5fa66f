"""Comparisons between expressions: their normal form, and those that hold without any context."""

from __future__ import annotations

from typing import NamedTuple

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
    constant_difference,
)
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, Range, Sign, sign_of
from miniopt.analysis.shapes import is_same_operation
from miniopt.ir import Predicate

_REFLEXIVE = frozenset({Predicate.EQ, Predicate.ULE, Predicate.UGE, Predicate.SLE, Predicate.SGE})


class Comparison(NamedTuple):
    predicate: Predicate
    lhs: Expr
    rhs: Expr

    @property
    def sign(self) -> Sign:
        return sign_of(self.predicate)

    @property
    def is_strict(self) -> bool:
        """Tells whether it fails for equal operands."""
        return self.predicate not in _REFLEXIVE

    @property
    def swapped(self) -> Comparison:
        return Comparison(self.predicate.swapped, self.rhs, self.lhs)

    @property
    def ascending(self) -> Comparison:
        """Returns the comparison with the smaller side on the left."""
        return self.swapped if self.predicate[1] == "g" else self

    @property
    def truth(self) -> bool | None:
        """Returns the truth of a comparison in normal form, or None if it is not decided."""
        return not self.is_strict if self.lhs is self.rhs else None

    def asking(self, predicate: Predicate) -> Comparison:
        return Comparison(predicate, self.lhs, self.rhs)

    def resized(self, width: int) -> Comparison:
        predicate, lhs, rhs = self
        return Comparison(predicate, lhs.resized(width, self.sign), rhs.resized(width, self.sign))


def decided(truth: bool, sibling: Expr) -> Comparison:
    """Returns a comparison that is always true or always false, in the context of `sibling`."""
    false = sibling.context.constant(0, 1)
    return Comparison(Predicate.EQ if truth else Predicate.NE, false, false)


def within(value: Expr, region: Range) -> Comparison:
    """Returns one comparison that holds just in the region. It follows `getEquivalentICmp`."""
    start, end = value.constant(region.start), value.constant(region.last + 1)
    if region.is_full:
        return Comparison(Predicate.UGE, value, value.constant(0))
    for sign in (SIGNED, UNSIGNED):
        if start.equals(sign.lowest(value.width)):
            return Comparison(sign.less, value, end)
    for sign in (SIGNED, UNSIGNED):
        if end.equals(sign.lowest(value.width)):
            return Comparison(sign.at_least, value, start)
    return Comparison(Predicate.ULT, value - start, value.constant(region.size))


def normalize(comparison: Comparison) -> Comparison:
    """Moves constants right and recurrences left, and makes the test strict wherever it can.

    It follows `SimplifyICmpOperands`.
    """
    for _ in range(3):  # each rule may enable another; LLVM also stops after three rounds
        before, comparison = comparison, _normalize_once(comparison)
        if comparison == before or comparison.truth is not None:
            break
    return comparison


def _normalize_once(comparison: Comparison) -> Comparison:
    predicate, lhs, rhs = comparison
    if isinstance(lhs, Const) or (
        isinstance(rhs, Recurrence) and lhs.is_available_before(rhs.loop)
    ):
        predicate, lhs, rhs = comparison = comparison.swapped
    if isinstance(rhs, Const):
        return _against_constant(comparison, rhs.value)
    if same_value(lhs, rhs):
        return decided(not comparison.is_strict, lhs)
    if comparison.is_strict or predicate is Predicate.EQ:
        return comparison
    return _made_strict(comparison)


def _against_constant(comparison: Comparison, limit: int) -> Comparison:
    predicate, lhs, rhs = comparison
    region = Range.passing(predicate, limit, lhs.width)
    if isinstance(lhs, Const):
        return decided(region.has(lhs.value), lhs)
    if predicate.is_equality:
        sides = as_difference(lhs) if limit == 0 else None
        return Comparison(predicate, sides[1], sides[0]) if sides else comparison
    if region.is_full or not region.size:
        return decided(region.is_full, lhs)
    if region.size == 1:
        return Comparison(Predicate.EQ, lhs, lhs.constant(region.start))
    if region.size == (1 << lhs.width) - 1:
        return Comparison(Predicate.NE, lhs, lhs.constant(region.start - 1))
    sign = comparison.sign
    if predicate is sign.at_most:
        return Comparison(sign.less, lhs, rhs + 1)
    return Comparison(sign.greater, lhs, rhs - 1) if predicate is sign.at_least else comparison


def _made_strict(comparison: Comparison) -> Comparison:
    """Turns a <= b into a < b + 1 or a - 1 < b, if either has room.

    It tries the right side first.
    """
    sign, (_, low, high) = comparison.sign, comparison.ascending
    descending = comparison.predicate is sign.at_least
    lower_first = descending and (sign is SIGNED or _absorbs_constant(low))
    for lower in (lower_first, not lower_first):
        if lower and low.least(sign) > sign.lowest(low.width):
            strict = Comparison(sign.less, low.plus(-1, sign.flag & NSW), high)
        elif not lower and high.most(sign) < sign.highest(high.width):
            strict = Comparison(sign.less, low, high.plus(1, sign.flag))
        else:
            continue
        return strict.swapped if descending else strict
    return comparison


def _absorbs_constant(expr: Expr) -> bool:
    return isinstance(expr, Sum | Recurrence) and isinstance(expr.operands[0], Const)


def same_value(a: Expr, b: Expr) -> bool:
    """Tells whether they are one node, or two copies of one unknown operation.

    It follows `HasSameValue`.
    """
    if isinstance(a, Unknown) and isinstance(b, Unknown) and is_same_operation(a.value, b.value):
        return True
    return a is b


def is_evident(comparison: Comparison) -> bool:
    """Tells whether ranges or the operands' shapes prove it, without control flow.

    It follows `isKnownViaNonRecursiveReasoning`.
    """
    predicate, lhs, rhs = comparison
    if same_value(lhs, rhs):
        return not comparison.is_strict
    if predicate is Predicate.EQ:
        return False
    if predicate is Predicate.NE:
        apart = any(lhs.range(s).always(predicate, rhs.range(s)) for s in (SIGNED, UNSIGNED))
        return apart or (lhs - rhs).is_nonzero
    sign = comparison.sign
    return lhs.range(sign).always(predicate, rhs.range(sign)) or _by_shape(comparison.ascending)


def _by_shape(comparison: Comparison) -> bool:
    """This follows LLVM's `IsKnownPredicateViaMinOrMax`, `isKnownPredicateExtendIdiom`,
    `IsKnownPredicateViaAddRecStart` and `isKnownPredicateViaNoOverflow`.
    """
    sign, (predicate, low, high) = comparison.sign, comparison
    if not comparison.is_strict:
        if (
            isinstance(low, MinMax)
            and low.kind is MinMaxKind.of(sign, False)
            and high in low.operands
        ):
            return True
        if (
            isinstance(high, MinMax)
            and high.kind is MinMaxKind.of(sign, True)
            and low in high.operands
        ):
            return True
        if isinstance(low, Extension) and isinstance(high, Extension):
            return low.source is high.source and low.sign is sign
    if isinstance(low, Recurrence) and isinstance(high, Recurrence):
        parallel = low.loop is high.loop and low.operands[1:] == high.operands[1:]
        return bool(parallel and low.flags & high.flags & sign.flag) and (
            low.context.proves(predicate, low.start, high.start)
        )
    (x, a, low_flags), (y, b, high_flags) = _offset_from(low, sign), _offset_from(high, sign)
    # An unsigned sum that wraps only gets smaller, so the lower side needs no flag.
    exact = high_flags & (low_flags | NUW) & sign.flag
    return x is y and bool(exact) and a + comparison.is_strict <= b


def _offset_from(expr: Expr, sign: Sign) -> tuple[Expr, int, int]:
    match expr:
        case Sum((Const(offset), base)):
            return base, sign.read(offset, expr.width), expr.flags
    return expr, 0, sign.flag


def follows_by_ranges(fact: Comparison, goal: Comparison) -> bool:
    """This follows LLVM's `isImpliedCondOperandsViaRanges`."""
    if not isinstance(fact.rhs, Const) or not isinstance(goal.rhs, Const):
        return False
    offset, width = constant_difference(goal.lhs, fact.lhs), goal.rhs.width
    return offset is not None and Range.passing(goal.predicate, goal.rhs.value, width).includes(
        Range.passing(fact.predicate, fact.rhs.value, width).shifted(offset)
    )
