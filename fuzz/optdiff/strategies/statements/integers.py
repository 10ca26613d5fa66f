"""Operations on integers and on vectors of integers, and the statements that apply them."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Guard
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import integer

# These are sequences to pick from, not sets: their order decides the program that a seed gives.
PREDICATES = ("eq", "ne", "ult", "slt", "ugt", "sgt", "ule", "sle", "uge", "sge")
ARITHMETIC = ("add", "sub", "mul")
BITWISE = ("and", "or", "xor")
SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = ("udiv", "urem", "sdiv", "srem")
EXTREMES = ("umin", "umax", "smin", "smax")
SATURATING = ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat", "sshl.sat")
UNARY = ("abs", "ctpop", "ctlz", "cttz", "bitreverse", "bswap")
FUNNELS = ("fshl", "fshr")
CHECKED = ("uadd", "sadd", "usub", "ssub", "umul", "smul")
THREE_WAY = ("ucmp", "scmp")
_FAMILIES = (PREDICATES, ARITHMETIC, BITWISE, SHIFTS, DIVISIONS, EXTREMES, SATURATING, UNARY)
SIBLINGS = {name: family for family in (*_FAMILIES, FUNNELS, CHECKED, THREE_WAY) for name in family}
"""This maps each operation that `operate` knows to those that can stand in its place."""

_BINARY = frozenset(ARITHMETIC + BITWISE)


def arity(name: str) -> int:
    return 1 if name in UNARY else 3 if name in FUNNELS else 2


def operate(e: Emitter, name: str, *operands: Val, flag_chance: float | None = None) -> Val:
    """Applies an operation in `SIBLINGS`, with the program's flags and guards.

    One in `CHECKED` gives its overflow bit, and leaves its other half in scope.
    """
    first, last = operands[0], operands[-1]
    if name in _BINARY:
        return e.binary(name, first, last, e.flags(name, flag_chance))
    family = SIBLINGS[name]
    if family is PREDICATES:
        return e.icmp(name, first, last, e.flags("icmp", flag_chance))
    if family is SHIFTS:
        amount = _amount(e, last)
        result = e.binary(name, first, amount, e.flags(name, flag_chance))
        result.risky |= amount is last and not last.is_constant
        return result
    if family is DIVISIONS:
        return e.binary(name, first, _divisor(e, last, name), e.flags(name, flag_chance))
    if family is CHECKED:
        return _checked(e, name, first, last)
    if family is THREE_WAY:
        return _three_way(e, name, first, last)
    if name in ("ushl.sat", "sshl.sat"):
        operands = (first, _amount(e, last))
    elif name == "bswap" and first.width % 16:
        name = "bitreverse"
    chance = e.style.flag_chance if flag_chance is None else flag_chance
    poison = name in ("abs", "ctlz", "cttz") and e.choices.chance(min(2 * chance, 0.9))
    claimed = e.style.annotated and e.choices.chance(0.3)
    claim = range_attribute(e, first.width) if claimed else ""
    return e.intrinsic(name, *operands, poison=poison, claim=claim)


def value_range(e: Emitter, width: int) -> tuple[str, str]:
    """Draws the two ends of a range that is neither empty nor full. Most hold the small values."""
    low = e.choices.pick((0, 0, 1, -1, -(1 << width >> 2), 1 - (1 << width >> 1)))
    high = e.choices.pick((width + 1, width, 1 << width >> 1, 1 << width >> 2, -1))
    if (high - low) % (1 << width) == 0:
        high += 1
    mask = (1 << width) - 1
    return str(low & mask), str(high & mask)


def range_attribute(e: Emitter, width: int) -> str:
    """Draws a `range` attribute, or returns "" for a release that has no such attribute."""
    if not e.unit.dialect.range_attribute:
        return ""
    low, high = value_range(e, width)
    return f"range(i{width} {low}, {high})"


def _amount(e: Emitter, amount: Val) -> Val:
    type, width = amount.type, amount.width
    if amount.literal is not None:
        return amount if 0 <= amount.literal < width else e.constant(type, amount.literal % width)
    if amount.is_constant and type.lanes:
        return e.vector_of([e.constant(width, e.choices.below(width)) for _ in range(type.lanes)])
    if e.style.guard is not Guard.FULL and e.choices.chance(0.6):
        return amount
    if width & (width - 1) and e.choices.chance(0.5):
        return e.binary("urem", amount, e.constant(type, width))
    return e.binary("and", amount, e.constant(type, (1 << width.bit_length() - 1) - 1))


def _divisor(e: Emitter, divisor: Val, opcode: str) -> Val:
    type, width = divisor.type, divisor.width
    if divisor.literal is not None:
        return divisor if divisor.literal else e.constant(type, e.choices.between(1, 7) | 1)
    if divisor.is_constant and type.lanes:
        return e.vector_of([_divisor(e, e.constant(width), opcode) for _ in range(type.lanes)])
    if e.style.guard is Guard.NONE:
        return divisor
    if divisor.risky:
        divisor = e.value(type, sure=True)
    one = e.constant(type, 1)
    match e.choices.below(4):
        case 1:
            return e.intrinsic("umax" if opcode[0] == "u" or width < 2 else "smax", divisor, one)
        case 2:
            return e.select(e.icmp("eq", divisor, e.constant(type, 0)), one, divisor)
    return e.binary("or", divisor, one)


def _checked(e: Emitter, name: str, lhs: Val, rhs: Val) -> Val:
    flag = integer(1, lhs.type.lanes)
    result = f"{{ {lhs.type}, {flag} }}"
    intrinsic = f"llvm.{name}.with.overflow.{lhs.type.suffix}"
    pair = e.opaque(f"call {e.declare(intrinsic, result, lhs.type, lhs.type)}({lhs}, {rhs})")
    if e.choices.chance(0.6):
        e.emit(lhs.type, f"extractvalue {result} {pair}, 0", lhs, rhs, opcode=name[1:])
    return e.emit(flag, f"extractvalue {result} {pair}, 1", lhs, rhs, opcode=name)


def _three_way(e: Emitter, name: str, lhs: Val, rhs: Val) -> Val:
    width = max(lhs.width, 2)
    if not e.unit.dialect.three_way_compare:
        above, below = e.icmp(f"{name[0]}gt", lhs, rhs), e.icmp(f"{name[0]}lt", lhs, rhs)
        return e.binary("sub", e.cast("zext", above, width), e.cast("zext", below, width))
    type = integer(width, lhs.type.lanes)
    return e.call(f"llvm.{name}.{type.suffix}.{lhs.type.suffix}", type, lhs, rhs, opcode=name)


def _binary(e: Emitter, names: tuple[str, ...]) -> Val:
    lhs = e.integers()
    rhs = e.partner(lhs)
    if e.choices.chance(0.15):
        lhs, rhs = rhs, lhs
    return operate(e, e.choices.pick(names), lhs, rhs)


def arithmetic(e: Emitter) -> Val:
    return _binary(e, ("add", "add", "sub", "mul"))


def bitwise(e: Emitter) -> Val:
    return _binary(e, BITWISE)


def shift(e: Emitter) -> Val:
    return _binary(e, SHIFTS)


def division(e: Emitter) -> Val:
    return _binary(e, DIVISIONS)


def overflow(e: Emitter) -> Val:
    return _binary(e, CHECKED)


def intrinsic(e: Emitter) -> Val:
    family = e.choices.pick((EXTREMES, EXTREMES, UNARY, UNARY, SATURATING, FUNNELS, THREE_WAY))
    if family is UNARY:
        return operate(e, e.choices.pick(UNARY), e.integers())
    if family is FUNNELS:
        high = e.integers()
        low = e.operand(high.type) if e.choices.chance(0.5) else high
        return operate(e, e.choices.pick(FUNNELS), high, low, e.operand(high.type))
    return _binary(e, family)


def cast(e: Emitter) -> Val:
    source = e.integers()
    width = e.width()
    if width == source.width:
        width = width * 2 if width <= 32 and e.choices.chance(0.6) else width // 2 or 8
    opcode = "trunc" if width < source.width else e.choices.pick(("zext", "sext"))
    return e.cast(opcode, source, width, e.flags(opcode))


def freeze(e: Emitter) -> Val:
    return e.freeze(e.anything())
