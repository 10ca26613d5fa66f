"""Builds unsigned quotients and remainders."""

from math import gcd

from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.multiples import min_trailing_zeros
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    Product,
    Quotient,
    Recurrence,
    Sum,
    Truncation,
    split_scale,
)
from miniopt.analysis.scev.ranges import NUW, NW, UNSIGNED


def is_power_of_two(value: int) -> bool:
    return value.bit_count() == 1


def divide_up(dividend: Expr, divisor: Expr) -> Expr:
    """Divides and rounds up, without the overflow of adding `divisor - 1` first.

    It follows `getUDivCeilSCEV`.
    """
    any_left = dividend.minimum(1)
    return any_left + (dividend - any_left) // divisor


def as_remainder(expr: Expr) -> tuple[Expr, Expr] | None:
    """Returns (a, b) if the node is what `a % b` builds. It follows `m_scev_URem`."""
    match expr:
        case Extension(Truncation(whole) as low, sign) if (
            sign is UNSIGNED and whole.width <= expr.width
        ):
            return whole.resized(expr.width), expr.constant(1 << low.width)
        case Sum((Product(factors), whole)):
            for factor in factors:
                if isinstance(factor, Quotient) and factor.dividend is whole:
                    return (whole, factor.divisor) if whole % factor.divisor is expr else None
    return None


def divide_exactly(dividend: Expr, divisor: int) -> Expr:
    """Divides a value that is known to be a multiple of the divisor.

    It follows `getUDivExactExpr`.
    """
    scale, factors = split_scale(dividend)
    common = gcd(scale, divisor)
    if isinstance(dividend, Product) and dividend.flags & NUW and common > 1:
        dividend = dividend.rebuilt((dividend.constant(scale // common), *factors))
        divisor //= common
    return dividend // divisor


def scaled_quotient(quotient: Quotient, scale: Const) -> Expr | None:
    """Multiplies a quotient by cancelling powers of two, if the division loses no bits.

    It follows `getMulExpr`.
    """
    divisor, size = quotient.divisor, abs(scale.signed)
    if not isinstance(divisor, Const) or size == 1:
        return None
    if not (is_power_of_two(size) and is_power_of_two(divisor.value)):
        return None
    if 1 << min_trailing_zeros(quotient.dividend) < divisor.value:
        return None
    if size >= divisor.value:
        return quotient.dividend * (scale.signed // divisor.value)
    return quotient.dividend // (divisor.value // size) * (scale.signed // size)


class Division(Context):
    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        """This follows LLVM's `getUDivExpr`."""
        if divisor.equals(1) or dividend.equals(0):
            return dividend
        if node := self.existing(Quotient, dividend, divisor):
            return node
        by = divisor.value if isinstance(divisor, Const) else 0
        simpler = self._by_constant(dividend, by) if by else None
        return simpler or self.intern(Quotient, dividend, divisor)

    def _by_constant(self, dividend: Expr, divisor: int) -> Expr | None:
        match dividend:
            case Const(value):
                return dividend.constant(value // divisor)
            case Quotient(inner, Const(first)) if first:
                both = first * divisor
                return dividend.constant(0) if both >> dividend.width else inner // both
            case Recurrence((start, Const(step))) if step % divisor == 0:
                if self.callbacks.never_wraps(dividend, UNSIGNED):
                    return dividend.rebuilt((start // divisor, start.constant(step // divisor)), NW)
            case Recurrence((Const(first) as start, Const(step))) if (
                divisor % step == 0 and first % step
            ):
                if self.callbacks.never_wraps(dividend, UNSIGNED):
                    aligned = start - first % step, start.constant(step)
                    return dividend.rebuilt(aligned, NW) // divisor
            case Product(factors) if dividend.flags & NUW:
                for index, factor in enumerate(factors):
                    if part := _exact_part(factor, divisor):
                        return dividend.rebuilt((*factors[:index], part, *factors[index + 1 :]))
            case Sum(terms) if dividend.flags & NUW:
                parts = [part for term in terms if (part := _exact_part(term, divisor))]
                if len(parts) == len(terms):
                    return dividend.rebuilt(parts)
        return None

    def remainder(self, dividend: Expr, divisor: Expr) -> Expr:
        """This follows LLVM's `getURemExpr`."""
        if divisor.equals(1):
            return dividend.constant(0)
        if isinstance(divisor, Const) and is_power_of_two(divisor.value):
            return dividend.resized(divisor.value.bit_length() - 1).resized(dividend.width)
        return dividend - (dividend // divisor).times(divisor, NUW)


def _exact_part(expr: Expr, divisor: int) -> Expr | None:
    """Returns expr / divisor, if that simplifies and leaves no remainder."""
    part = expr // divisor
    return part if not isinstance(part, Quotient) and part * divisor is expr else None
