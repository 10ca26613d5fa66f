"""The interpreter's arithmetic, which computes with fractions and rounds once.

It uses none of the processor's floating point, so it checks the JIT rather than echoing it. Which
NaN an operation gives is left to `operations.float_choices`.
"""

from collections.abc import Callable
from fractions import Fraction
from math import isqrt

from miniopt.ir.float_literals import Format


def value_of(format: Format, bits: int) -> Fraction:
    """Gives the value of a finite number."""
    return -format.magnitude(bits) if bits & format.sign else format.magnitude(bits)


def nearest(format: Format, value: Fraction) -> int:
    return format.sign | format.rounded(-value) if value.numerator < 0 else format.rounded(value)


def _fma(format: Format, a: int, b: int, c: int) -> int:
    sign, factors = (a ^ b) & format.sign, (a % format.sign, b % format.sign)
    if format.infinity in factors:
        infinity = sign | format.infinity
        return format.nan if 0 in factors or c == infinity ^ format.sign else infinity
    if c % format.sign == format.infinity:
        return c
    total = value_of(format, a) * value_of(format, b) + value_of(format, c)
    return nearest(format, total) if total else sign & c


def _fdiv(format: Format, a: int, b: int) -> int:
    sign, dividend, divisor = (a ^ b) & format.sign, a % format.sign, b % format.sign
    if dividend == divisor and divisor in (0, format.infinity):
        return format.nan
    if dividend == format.infinity or not divisor:
        return sign | format.infinity
    if divisor == format.infinity:
        return sign
    return sign | format.rounded(format.magnitude(a) / format.magnitude(b))


def _frem(format: Format, a: int, b: int) -> int:
    if a % format.sign == format.infinity or not b % format.sign:
        return format.nan
    if b % format.sign == format.infinity:
        return a
    return a & format.sign | format.rounded(format.magnitude(a) % format.magnitude(b))


def _sqrt(format: Format, a: int) -> int:
    if a in (0, format.sign, format.infinity):
        return a
    if a & format.sign:
        return format.nan
    # In these units the root has more bits than the format, and half a unit stands for the rest.
    scale = 1 << format.fraction_bits - format.least_exponent
    square = int(format.magnitude(a) * scale * scale)
    root = isqrt(square)
    return format.rounded(Fraction(2 * root + (root * root != square), 2 * scale))


_OPERATIONS: dict[str, Callable[..., int]] = {
    "fadd": lambda format, a, b: _fma(format, a, format.rounded(Fraction(1)), b),
    "fmul": lambda format, a, b: _fma(format, a, b, format.sign),
    "fdiv": _fdiv,
    "frem": _frem,
    "fma": _fma,
    "sqrt": _sqrt,
}


def compute(operation: str, format: Format, *operands: int) -> int:
    if any(bits % format.sign > format.infinity for bits in operands):
        return format.nan
    return _OPERATIONS[operation](format, *operands)
