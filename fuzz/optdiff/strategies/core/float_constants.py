"""Draws floating-point constants: the special values, and the limits of each type."""

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache

from miniopt.ir.float_literals import format_named, literal_of
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.types import Type

_SPECIAL = (0.0,) * 4 + (1.0,) * 3 + (math.inf,) * 2 + (math.nan, 2.0, 0.5)
_ORDINARY = (3.0, 4.0, 5.0, 7.0, 10.0, 0.25, 1.5, 2.5, 0.1, 42.0)
_INTEGER_WIDTHS = (1, 7, 8, 15, 16, 31, 32, 63, 64)


@cache
def _extremes(type: Type) -> tuple[float, ...]:
    """Returns the ends of the subnormal and the normal numbers, and of the exact integers."""
    format = format_named(type)
    normal = 1 << format.fraction_bits
    ends = (1, normal - 1, normal, format.infinity - 1)
    return (*(float(format.magnitude(bits)) for bits in ends), 2.0 * normal)


def interesting_float(choices: Choices, type: Type, earlier: Sequence[float] = ()) -> float:
    """Draws a special or small value, the limit of a type, or a relative of an `earlier` one."""
    kind = choices.below(20)
    if kind < 10:
        value = choices.pick(_SPECIAL)
    elif kind < 14 and earlier:
        value = earlier[-1 - choices.below(min(len(earlier), 3))]
        value = choices.pick((value, value, value, value + 1, value * 2, 1 / (value or 1)))
    elif kind < 17:
        value = choices.pick(_ORDINARY)
    elif kind < 19:
        value = choices.pick(_extremes(type))
    else:
        value = 2.0 ** choices.pick(_INTEGER_WIDTHS) - choices.pick((0, 1, 0.5))
    return -value if choices.chance(0.35) else value


def float_literal(value: float, type: Type) -> str:
    """Spells the value of `type` that is nearest to `value`."""
    return _literal(struct.pack("<d", value), type)  # as keys, 0.0 and -0.0 would be equal


@lru_cache(maxsize=4096)
def _literal(double: bytes, type: Type) -> str:
    bits = format_named(type).converted(int.from_bytes(double, "little"), format_named("double"))
    return literal_of(bits, type)
