"""Measures how odd a constant of any type is, and proposes plainer ones to take its place."""

from collections.abc import Iterator

from miniopt.ir import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    ConstantText,
    FloatType,
    IntType,
    Poison,
    Type,
    Undef,
    Value,
    VectorType,
    Zero,
    constant_int,
    splat,
    zero,
)
from miniopt.ir.float_literals import literal_bits, literal_of

PLAIN_NUMBERS = (0, 1, -1, 2)
"""The plainest comes first."""
_MOST_MEMBERS = 16  # a longer table is only tried as a whole
_ODDEST = 1 << 256


def number(type: Type, value: int) -> Constant:
    """Returns a small number in every lane of a numeric type, and zero in any other type."""
    if isinstance(type.scalar, IntType):
        return splat(type, value)
    if isinstance(type, FloatType):
        return ConstantText(type, literal_of(literal_bits(f"{value}.0", type.name), type.name))
    if isinstance(type, VectorType) and isinstance(type.element, FloatType) and value:
        lane = number(type.element, value)
        return ConstantAggregate(type, (lane,) * (1 if type.scalable else type.count))
    return zero(type)


def oddness(value: Value | None) -> int | None:
    """Returns 0 for a zero, and more for an odder constant. What is no data gives None."""
    match value:
        case ConstantInt():
            return abs(value.signed)
        case Zero():
            return 0
        case Poison() | Undef():
            return _ODDEST
        case ConstantText(type=FloatType(name=name)):
            plain = [literal_bits(f"{n}.0", name) for n in PLAIN_NUMBERS]
            bits = literal_bits(value.text, name)
            return plain.index(bits) if bits in plain else len(plain)
        case ConstantAggregate(elements=members) | ConstantExpr(operands=members):
            each = [1 if (odd := oddness(member)) is None else odd for member in members]
            return len(members) * max(each, default=0) * len({*members}) + sum(each)
        case ConstantString():
            return len(value.text)
    return None


def plainer(value: Value | None) -> list[Constant]:
    """Returns the constants to try in place of this one, boldest first."""
    if value is None or not (limit := oddness(value)):
        return []
    return [new for new in dict.fromkeys(_proposals(value)) if (oddness(new) or 0) < limit]


def _proposals(value: Value) -> Iterator[Constant]:
    yield from (number(value.type, n) for n in PLAIN_NUMBERS)
    match value:
        case ConstantInt():
            yield constant_int(value.type, value.signed // 2)
        case ConstantExpr():
            yield from (operand for operand in value.operands if operand.type is value.type)
        case ConstantAggregate(elements=members) if len(members) <= _MOST_MEMBERS:
            if len({member.type for member in members}) == 1:
                yield from (ConstantAggregate(value.type, (one,) * len(members)) for one in members)
            for old in dict.fromkeys(members):
                for new in plainer(old):
                    changed = tuple(new if member is old else member for member in members)
                    yield ConstantAggregate(value.type, changed)
