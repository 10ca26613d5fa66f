"""Reads and makes integer and float constants by their bits, and knows the roles that they play."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache

from miniopt.ir import (
    FLOAT_WIDTHS,
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantText,
    FloatType,
    IntType,
    Type,
    Value,
    VectorType,
    Zero,
    constant_int,
    lanes_of,
)
from miniopt.ir.float_literals import Format, format_named, literal_bits, literal_of
from optdiff.strategies.core.constants import signed

FLOAT_TYPES = tuple(map(FloatType, ("half", "bfloat", "float", "double")))
"""The float types that the oracle computes with."""

Relation = Callable[[int, int], int]
RELATIONS: tuple[Relation, ...] = (
    lambda c, width: c,
    lambda c, width: c + 1,
    lambda c, width: c - 1,
    lambda c, width: -c,
    lambda c, width: ~c,
    lambda c, width: width - c,
    lambda c, width: 1 << c % width,
    lambda c, width: (1 << c % width) - 1,
    lambda c, width: -1 << c % width,
    lambda c, width: (1 << width) - 1 >> c % width,
    lambda c, width: 2 * c,
    lambda c, width: c ^ 1 << width - 1,
)
"""These are the ways in which a fold may need one constant, of some width, to follow another."""


def width_of(type: Type) -> int:
    """Returns the bits of one lane, or 0 if that is neither an integer nor a float."""
    scalar = type.scalar
    return scalar.width if isinstance(scalar, IntType) else FLOAT_WIDTHS.get(str(scalar), 0)


def lanes(value: Value) -> Sequence[Value]:
    """Returns the lanes of a constant. A scalar, or a scalable splat, has one."""
    if isinstance(value, ConstantAggregate) and isinstance(value.type, VectorType):
        return value.elements
    return lanes_of(value) or (Zero(value.type.scalar) if isinstance(value, Zero) else value,)


def bits_of(value: Value) -> int | None:
    """Returns the bits of the first lane that is a number, or None if there is none."""
    for lane in lanes(value):
        if isinstance(lane, ConstantInt):
            return lane.value
        if isinstance(lane, ConstantText) and lane.type in FLOAT_TYPES:
            return literal_bits(lane.text, str(lane.type))
        if isinstance(lane, Zero) and (isinstance(lane.type, IntType) or lane.type in FLOAT_TYPES):
            return 0
    return None


def number(type: Type, bits: int) -> Constant:
    """Makes an integer or a float, or a vector with it in every lane."""
    if isinstance(scalar := type.scalar, IntType):
        return from_lanes(type, [constant_int(scalar, bits)])
    bits %= 1 << width_of(scalar)
    return from_lanes(type, [ConstantText(scalar, literal_of(bits, str(scalar)))])


def from_lanes(type: Type, given: Sequence[Constant]) -> Constant:
    """Makes a constant whose lanes repeat those given."""
    if not isinstance(type, VectorType):
        return given[0]
    count = 1 if type.scalable else type.count
    return ConstantAggregate(type, tuple(given[n % len(given)] for n in range(count)))


def extremes(type: Type) -> list[int]:
    """Returns the few values at which folds go wrong most often, or all of a tiny type."""
    width = width_of(type)
    if isinstance(type.scalar, FloatType):
        format = format_named(str(type.scalar))
        magnitudes = (0, format.rounded(Fraction(1)), format.infinity)
        return [*_with_negatives(format, *magnitudes), format.nan, format.infinity - 1]
    top = 1 << width - 1
    return list(range(2 * top)) if width <= 3 else [0, 1, 2, top - 1, top, top + 1, 2 * top - 1]


def boundaries(type: Type, bits: int) -> list[int]:
    """Returns the extremes, the other special values, and the neighbours of `bits`."""
    width = width_of(type)
    if isinstance(type.scalar, FloatType):
        format = format_named(str(type.scalar))
        exact = (Fraction(1, 2), Fraction(1, 10), 2, 3, 1 << 31, 2 << format.fraction_bits)
        normal = 1 << format.fraction_bits
        values = [format.rounded(Fraction(value)) for value in exact]
        values += [*_with_negatives(format, 1, normal, format.infinity - 1, format.nan)]
        values += [format.infinity - normal, format.infinity + 1, bits ^ format.sign, bits + 1]
    else:
        values = [3, -2, width - 1, width, (1 << width // 2) - 1, 1 << width // 2, 1 << width >> 2]
        values += [bits + 1, bits - 1, -bits, ~bits, 2 * bits, bits ^ 1 << width - 1]
        # C++ code that holds a constant in a machine word loses these bits.
        values += [(1 << word) + low for word in (32, 64) if word < width for low in (0, bits)]
    return list(dict.fromkeys(value % (1 << width) for value in (*extremes(type), *values)))


def _with_negatives(format: Format, *magnitudes: int) -> list[int]:
    return [sign | magnitude for magnitude in magnitudes for sign in (0, format.sign)]


def converted_float(bits: int, old: Type, new: Type) -> int:
    """Rounds a float to another type. The largest and the smallest values stay that."""
    source, target = format_named(str(old)), format_named(str(new))
    sign, magnitude = divmod(bits, source.sign)
    ends = [(1, 1 << format.fraction_bits, format.infinity - 1) for format in (source, target)]
    if magnitude in ends[0]:
        return sign * target.sign | ends[1][ends[0].index(magnitude)]
    return target.converted(bits, source) | target.quiet * (magnitude > source.infinity)


def moved_amount(amount: int, old: int, new: int) -> int:
    """Moves a shift amount to another width. A large one keeps its distance from the width."""
    if 2 * amount == old:
        return new // 2
    moved = new - (old - amount) if 2 * amount > old else amount
    return moved if amount >= old or 0 <= moved < new else min(max(moved, 1), new - 1)


def roles(widths: Mapping[int, int], own: int) -> Mapping[int, int]:
    """Maps each constant of width `own` that depends on a width to its value after a change.

    `widths` gives the new width for each of the function's old ones. Such constants are the width
    itself, the sign bit, a narrower type's mask, and their neighbours.
    """
    return _roles(tuple(widths.items()), own)


@cache
def _roles(widths: tuple[tuple[int, int], ...], own: int) -> Mapping[int, int]:
    def depending_on(width: int, whole: int) -> list[int]:
        top = 1 << width - 1
        around = [top, top - 1, top + 1, top - 2, -top, -top - 1, 2 * top - 1, 2 * top, -2 * top]
        return [width - 1, width, *around, whole - width, (1 << width // 2) - 1]

    found: dict[int, int] = {}
    new_own = dict(widths)[own]
    for old, new in sorted(widths, key=lambda pair: pair[0] != own):
        for before, later in zip(depending_on(old, own), depending_on(new, new_own), strict=True):
            if old >= 4 and abs(signed(before, own)) > 2:
                found.setdefault(before % (1 << own), later)
    return found
