"""Computes the known bits of a value from its operands, its ranges and the assumptions about it."""

from miniopt.analysis.effects import argument_attributes, intrinsic_name
from miniopt.analysis.implication import decided_on_entry
from miniopt.analysis.known_bits import arithmetic, vectors
from miniopt.analysis.known_bits.bits import KnownBits, low_mask
from miniopt.analysis.known_bits.conditions import implied_bits
from miniopt.analysis.known_bits.intrinsics import intrinsic_bits
from miniopt.analysis.known_bits.phis import phi_bits
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.known_bits.ranges import declared_ranges
from miniopt.analysis.shapes import applied_to, complemented, equals, negated, width_of
from miniopt.ir import (
    NO_FLAGS,
    Argument,
    BinaryOp,
    Call,
    CallBase,
    Cast,
    Constant,
    ConstantInt,
    ExtractElement,
    ExtractValue,
    Flags,
    Freeze,
    InsertElement,
    Instruction,
    Load,
    Phi,
    Predicate,
    Select,
    ShuffleVector,
    Value,
)


def known_bits(query: Query, value: Value) -> KnownBits:
    """This follows LLVM's `computeKnownBits` and `computeKnownBitsFromContext`."""
    if isinstance(value, ConstantInt):
        return KnownBits.constant(value.type.width, value.value)
    if isinstance(value, Constant):
        return vectors.constant_bits(query, value)
    known = _declared(value) if isinstance(value, Argument) else KnownBits(width_of(value))
    if query.budget == 0:
        return known
    if isinstance(value, Instruction):
        known = _computed(query.deeper, value) or known
    for condition in query.conditions(value):
        if value in (condition, complemented(condition)):
            return KnownBits.constant(1, value is condition)
        known = known.both(implied_bits(value, condition, holds=True, budget=0))
    return KnownBits(known.width) if known.has_conflict else known


def _declared(value: Value) -> KnownBits:
    """This follows LLVM's `computeKnownBitsFromRangeMetadata`."""
    known = KnownBits(width_of(value))
    for alternatives in declared_ranges(value):
        known = known.both(KnownBits.common(map(KnownBits.within, alternatives)))
    return known


def _computed(query: Query, instruction: Instruction) -> KnownBits | None:
    """Computes an instruction's bits. `query` is already at the depth of the operands.

    It follows `computeKnownBitsFromOperator`.
    """
    match instruction:
        case BinaryOp(opcode, lhs, rhs):
            return _binary(query, opcode, lhs, rhs, instruction.flags)
        case Cast("zext" | "sext" | "trunc" as opcode, source):
            known = query.known(source)
            if "nneg" in instruction.flags and not known.is_negative:
                known = known.adding(zeros=known.sign)
            return known.resized(width_of(instruction), signed=opcode == "sext")
        case Select(condition, if_true, if_false):
            first = _arm(query, if_true, condition, True)
            if first.is_unknown:
                return first
            return first.either(_arm(query, if_false, condition, False))
        case Phi():
            return phi_bits(query, instruction)
        case Freeze(source) if query.is_never_poison(source):
            return query.whole.known(source)
        case Load():
            return _declared(instruction)
        case CallBase():
            known = _declared(instruction)
            for argument, attributes in argument_attributes(instruction):
                if "returned" in attributes and argument.type is instruction.type:
                    known = known.both(query.whole.known(argument))
            return intrinsic_bits(query, instruction, known)
        case ExtractValue(path=(0,), aggregate=Call() as call):
            name = intrinsic_name(call)
            if name.endswith("with.overflow"):
                return _binary(query, name[1:4], call.operands[0], call.operands[1], NO_FLAGS)
        case ExtractElement() | InsertElement() | ShuffleVector():
            return vectors.moved_bits(query, instruction)
    return None


def _arm(query: Query, arm: Value, condition: Value, holds: bool) -> KnownBits:
    """Computes the bits of a select's arm, which matters only when the condition chooses it.

    It follows `adjustKnownBitsForSelectArm`.
    """
    known = query.known(arm)
    sharper = known.both(implied_bits(arm, condition, holds, query.budget))
    usable = sharper != known and not sharper.has_conflict and query.is_never_undef(arm)
    return sharper if usable else known


def _binary(query: Query, opcode: str, lhs: Value, rhs: Value, flags: Flags) -> KnownBits:
    """This follows LLVM's `computeKnownBitsAddSub` and `computeKnownBitsFromShiftOperator`."""
    b = query.known(rhs)
    if b.is_unknown and opcode in ("add", "sub") and not flags:
        return b
    a = query.known(lhs)
    match opcode:
        case "add" | "sub":
            known = arithmetic.add_or_sub(opcode, a, b, flags)
            is_ordered = opcode == "sub" and "nsw" in flags
            if is_ordered and decided_on_entry(query.at, Predicate.SGE, lhs, rhs):
                return known.adding(zeros=known.sign)
            return known
        case "mul":
            return _product(query, lhs, rhs, a, b, flags)
        case "udiv" | "sdiv":
            return arithmetic.quotient(opcode, a, b, "exact" in flags)
        case "urem" | "srem":
            return arithmetic.remainder(opcode, a, b)
        case "shl" | "lshr" | "ashr":
            nonzero = b.umin > 0 or (b.umax < b.width and query.is_nonzero(rhs))
            return arithmetic.shift(opcode, a, b, flags, nonzero)
    known = arithmetic.logic(opcode, a, b)
    for x, other, of_x, of_other in ((lhs, rhs, a, b), (rhs, lhs, b, a)):
        if isinstance(other, BinaryOp) and x in other.operands:
            known = _with_own_sum(query, opcode, x, other, of_x, of_other) or known
    return known


def _product(
    query: Query, lhs: Value, rhs: Value, a: KnownBits, b: KnownBits, flags: Flags
) -> KnownBits:
    """This follows LLVM's `computeKnownBitsMul`."""
    if lhs is rhs and query.is_never_undef(lhs):
        known = arithmetic.square(a)
        significant = 2 * (a.width - query.sign_bits(lhs) + 1)
        if significant < a.width:
            known = known.adding(zeros=~low_mask(significant - 1))
    else:
        known = arithmetic.multiply(a, b)
    if "nsw" not in flags or known.is_negative or known.is_non_negative:
        return known
    same_sign = (a.zeros & b.zeros | a.ones & b.ones) & a.sign
    if lhs is rhs or same_sign or ("nuw" in flags and max(a.smin, b.smin) > 1):
        return known.adding(zeros=a.sign)
    if (a.is_negative and b.smin > 0) or (b.is_negative and a.smin > 0):
        return known.adding(ones=a.sign)
    return known


def _with_own_sum(
    query: Query, opcode: str, x: Value, other: BinaryOp, of_x: KnownBits, of_other: KnownBits
) -> KnownBits | None:
    """Handles an and, or or xor of x with a sum or difference that involves x.

    It follows `getKnownBitsFromAndXorOr`.
    """
    if other.opcode not in ("add", "sub"):
        return None
    known = arithmetic.logic(opcode, of_x, of_other)
    if of_x.ones or of_other.ones:
        if opcode == "and" and negated(other) is x:  # only the lowest one is left
            best = min(of_x, of_other, key=lambda k: k.most_trailing_zeros)
            lowest = 1 << best.most_trailing_zeros
            is_sure = best.trailing_zeros == best.most_trailing_zeros
            known = KnownBits(best.width).adding(best.zeros | -2 * lowest, lowest * is_sure)
        elif opcode == "xor" and equals(applied_to(other, "add", x) or x, -1):  # a mask up to it
            above = -2 << of_x.most_trailing_zeros
            known = KnownBits(of_x.width).adding(above, low_mask(of_x.trailing_zeros + 1))
    step = other.rhs if other.lhs is x else other.lhs
    if not (known.zeros | known.ones) & 1 and query.known(step).ones & 1:
        return known.adding(zeros=1) if opcode == "and" else known.adding(ones=1)
    return known
