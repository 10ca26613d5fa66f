"""The floats that inputs try, as bit patterns."""

import random
from collections.abc import Iterable
from fractions import Fraction
from functools import cache

from llref.semantics.floats.exact import nearest
from miniopt.ir.float_literals import Format

TABLE_SIZE = 512
TAME_SIZE = 64
"""The first entries of a table are small whole numbers, whose sums and products are exact."""
_INTEGER_WIDTHS = (1, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128)


@cache
def special(format: Format) -> list[int]:
    """Lists both zeros, ones and infinities, the extreme numbers, and NaNs of each kind."""
    normal, infinity = 1 << format.fraction_bits, format.infinity
    numbers = (0, 0, nearest(format, Fraction(1)), infinity, 1, normal - 1, normal, infinity - 1)
    nans = (format.nan, format.nan | 5, infinity | 1, infinity | format.quiet >> 1)
    return [bits | sign for bits in (*numbers, *nans) for sign in (0, format.sign)]


def around(format: Format, values: Iterable[Fraction]) -> list[int]:
    """Lists the floats that are nearest to the values, their neighbours and their negations."""
    found: list[int] = []
    for bits in dict.fromkeys(nearest(format, value) for value in values):
        found += (bits, bits, max(bits - 1, 0), bits + 1, bits ^ format.sign)
    return found or [0]


def _interesting(rng: random.Random, format: Format) -> int:
    kind, sign, precision = rng.random(), rng.choice((0, format.sign)), format.fraction_bits
    if kind < 0.3:
        return rng.choice(special(format))
    if kind < 0.45:
        return nearest(format, Fraction(rng.randrange(-8, 17), rng.choice((1, 1, 2, 4))))
    if kind < 0.58:  # the edges of conversions to integers, and of having a fraction
        edge = Fraction(1 << rng.choice((0, precision, precision + 1, *_INTEGER_WIDTHS)))
        edge += Fraction(rng.choice((0, 0, 0, -1, -2, 1, 2)), 2)
        return sign | nearest(format, edge) + rng.choice((0, 0, 1, -1))
    if kind < 0.68:  # ties in sums with small numbers, and in conversions to narrower types
        place = rng.choice((8, 11, 24, precision, precision + 1))
        tie = rng.choice((0, 1, 1)) + Fraction(rng.choice((1, 3)), 1 << place)
        return sign | nearest(format, tie) + rng.choice((0, 0, 1, -1))
    if kind < 0.73:
        return sign | rng.getrandbits(format.exponent_bits) << precision
    if kind < 0.9:
        return sign | nearest(format, Fraction(rng.getrandbits(64), 1 << rng.randrange(56, 68)))
    return rng.getrandbits(format.width)


def pool(format: Format, count: int) -> list[int]:
    """Gives so many floats for arguments. Exact rounding is slow, so a large pool has repeats."""
    return random.Random(count).choices(_distinct(format), k=count)


@cache
def _distinct(format: Format) -> list[int]:
    rng = random.Random(format.width)
    return [_interesting(rng, format) for _ in range(4 * TABLE_SIZE)]


def table(format: Format, constants: Iterable[Fraction]) -> list[int]:
    """Gives the floats that memory and unknown functions supply. An eighth are the program's."""
    near = around(format, constants)
    count = TABLE_SIZE // 8
    own = (near * (count // len(near) + 1))[:: max(len(near) // count, 1)][:count]
    return [*_common_table(format)[:-count], *own]


@cache
def _common_table(format: Format) -> list[int]:
    tame = [nearest(format, Fraction(index % 16 - 5)) for index in range(TAME_SIZE)]
    return [*tame, *special(format), *_distinct(format)][:TABLE_SIZE]
