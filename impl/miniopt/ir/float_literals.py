"""Converts between the floating-point literals of LLVM 22 and those of LLVM 23 and later.

LLVM 22 writes a value that has no exact short decimal in hexadecimal, with a prefix for each type,
and writes a `float` as the equal `double`. Later releases write the type's own bits after `f0x`,
name infinities and NaNs, and round a decimal to the type.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    """The layout of a binary floating-point type."""

    exponent_bits: int
    fraction_bits: int

    @property
    def infinity(self) -> int:
        return ((1 << self.exponent_bits) - 1) << self.fraction_bits

    @property
    def quiet(self) -> int:
        """The bit that makes a NaN quiet."""
        return 1 << (self.fraction_bits - 1)

    @property
    def nan(self) -> int:
        """The positive quiet NaN without a payload."""
        return self.infinity | self.quiet

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def least_exponent(self) -> int:
        """The weight of the lowest bit of a subnormal number, as a power of two."""
        return 2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits

    def rounded(self, magnitude: Fraction) -> int:
        """The bits of the nearest value, with ties to even."""
        above, below = magnitude.numerator, magnitude.denominator
        if not above:
            return 0
        top = above.bit_length() - below.bit_length()
        top -= above << max(-top, 0) < below << max(top, 0)
        lowest = max(top - self.fraction_bits, self.least_exponent)
        step = below << max(lowest, 0)
        steps, rest = divmod(above << max(-lowest, 0), step)
        steps += 2 * rest + steps % 2 > step
        return min(((lowest - self.least_exponent) << self.fraction_bits) + steps, self.infinity)

    def magnitude(self, bits: int) -> Fraction:
        exponent, fraction = divmod(bits % self.sign, 1 << self.fraction_bits)
        significand = fraction + (bool(exponent) << self.fraction_bits)
        return significand * Fraction(2) ** (max(exponent - 1, 0) + self.least_exponent)

    def converted(self, bits: int, source: "Format") -> int:
        """The same value in this format. A NaN keeps the high bits of its payload."""
        sign, rest = divmod(bits, source.sign)
        if rest < source.infinity:
            return sign * self.sign | self.rounded(source.magnitude(rest))
        payload = (rest - source.infinity) << self.fraction_bits >> source.fraction_bits
        return sign * self.sign | self.infinity | payload


_DOUBLE = Format(11, 52)
# For each type: its format, the prefix in LLVM 22, and the number of digits after `f0x`.
_TYPES = {
    "half": (Format(5, 10), "0xH", 4),
    "bfloat": (Format(8, 7), "0xR", 4),
    "float": (Format(8, 23), "0x", 8),
    "double": (_DOUBLE, "0x", 16),
    "x86_fp80": (Format(15, 63), "0xK", 20),  # its explicit integer bit is added apart
    "fp128": (Format(15, 112), "0xL", 32),
    "ppc_fp128": (_DOUBLE, "0xM", 32),  # the sum of two doubles, the larger in the low bits
}
_NEWER = (
    r"f0x[0-9A-Fa-f]+|[-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))"
    r"|[-+]?0x[0-9A-Fa-f]{1,99}\.[0-9A-Fa-f]{0,99}[pP][-+]?\d{1,5}"
    r"|[-+]?\d{1,999}\.\d{0,999}(?:[eE][-+]?\d{1,4})?"
)
_OLDER = r"0x[HRKLM]?[0-9A-Fa-f]+"
_HALF_WORD = (1 << 64) - 1


def format_named(type: str) -> Format:
    return _TYPES[type][0]


def literal_bits(literal: str, type: str) -> int:
    """Gives the bits of a literal that LLVM 22 prints, or of a decimal, an infinity or a NaN."""
    if not re.fullmatch(_OLDER, literal):
        return _bits(literal, type)
    format, prefix, digits = _TYPES[type]
    if literal[2] not in "HRKLM":
        return format.converted(int(literal, 16), _DOUBLE)
    bits = int(literal.removeprefix(prefix), 16)
    return _halves_swapped(bits) if digits == 32 else bits


def literal_of(bits: int, type: str) -> str:
    """Gives the hexadecimal literal that LLVM 22 reads as these bits."""
    format, prefix, digits = _TYPES[type]
    if type == "float":
        bits, digits = _DOUBLE.converted(bits, format), 16
    return f"{prefix}{_halves_swapped(bits) if digits == 32 else bits:0{digits}X}"


def with_older_floats(text: str) -> str:
    """The module with every floating-point literal as LLVM 22 reads it."""
    return _respelled(text, _NEWER, _older)


def with_newer_floats(text: str) -> str:
    """The module without the hexadecimal literals that LLVM 23 deprecates."""
    return _respelled(text, _OLDER, _newer)


def _respelled(text: str, literal: str, spell: Callable[[str, str], str]) -> str:
    """A literal has the floating-point type that was named last before it."""
    type = ""

    def replacement(found: re.Match[str]) -> str:
        nonlocal type
        type = found[1] or type
        return spell(found[2], type) if found[2] and type else found[0]

    words = rf"(?<![-+\w.$%@!#])(?:({'|'.join(_TYPES)})|({literal}))(?![-\w.$:])"
    return re.sub(rf'"[^"]*"|;.*|{words}', replacement, text)


def _older(literal: str, type: str) -> str:
    if literal.startswith("f0x") and len(literal) != 3 + _TYPES[type][2]:
        return literal  # LLVM will say what is wrong with it
    bits = int(literal[3:], 16) if literal.startswith("f0x") else _bits(literal, type)
    return literal_of(bits, type)


def _newer(literal: str, type: str) -> str:
    return f"f0x{literal_bits(literal, type):0{_TYPES[type][2]}X}"


def _halves_swapped(bits: int) -> int:
    return (bits & _HALF_WORD) << 64 | bits >> 64


def _bits(literal: str, type: str) -> int:
    format, body, is_negative = _TYPES[type][0], literal.lstrip("+-"), literal[0] == "-"
    if body[0].isdigit():
        exact = _magnitude(body)
        bits = format.rounded(exact)
        if type == "ppc_fp128" and (rest := exact - format.magnitude(bits)):
            bits |= (format.rounded(abs(rest)) | format.sign * (is_negative != (rest < 0))) << 64
    else:
        name, _, payload = body.rstrip(")").partition("(")
        quiet = (name in ("qnan", "nan")) << (format.fraction_bits - 1)
        bits = format.infinity | quiet | int(payload or "0", 16)
    bits |= format.sign * is_negative
    if type == "x86_fp80":
        high, fraction = divmod(bits, 1 << 63)
        return high << 64 | bool(high & 0x7FFF) << 63 | fraction
    return bits


def _magnitude(number: str) -> Fraction:
    if not number.startswith("0x"):
        return Fraction(number)
    whole, fraction, exponent = re.split("[.pP]", number[2:])
    return int(whole + fraction, 16) * Fraction(2) ** (int(exponent) - 4 * len(fraction))
