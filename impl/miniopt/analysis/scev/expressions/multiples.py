"""Finds the constants that an expression is known to be a multiple of."""

from math import gcd, prod

from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    MinMax,
    Product,
    Recurrence,
    Sum,
    Truncation,
    Unknown,
)
from miniopt.analysis.scev.ranges import NUW, UNSIGNED, trailing_zeros


def constant_multiple(expr: Expr) -> int:
    """Returns a divisor of the unsigned value, or 0 if the value is zero.

    It follows `getConstantMultipleImpl`.
    """
    match expr:
        case Const(value):
            return value
        case Unknown(value):
            zeros = expr.context.trailing_zeros(value)
        case Extension(source, sign) if sign is UNSIGNED:
            return constant_multiple(source)
        case Extension(source) | Truncation(source):
            zeros = min_trailing_zeros(source)
        case Product(factors) if expr.flags & NUW:
            return prod(map(constant_multiple, factors)) % (1 << expr.width)
        case Product(factors):
            zeros = sum(map(min_trailing_zeros, factors))
        case Sum() | Recurrence() if not expr.flags & NUW:
            zeros = min(map(min_trailing_zeros, expr.operands))
        case Sum() | Recurrence() | MinMax():
            return gcd(*map(constant_multiple, expr.operands))
        case _:
            zeros = 0
    return (1 << zeros) % (1 << expr.width)


def min_trailing_zeros(expr: Expr) -> int:
    """This follows LLVM's `getMinTrailingZeros`."""
    return trailing_zeros(constant_multiple(expr), expr.width)
