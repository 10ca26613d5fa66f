"""Counts how many of a value's leading bits equal its sign bit."""

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.known_bits import vectors
from miniopt.analysis.known_bits.bits import KnownBits
from miniopt.analysis.known_bits.intrinsics import signed_clamp
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.shapes import equals, width_of
from miniopt.ir import BinaryOp, Call, Cast, ConstantInt, ExtractElement, Phi, Select, Value

# LLVM does not look into a phi with more edges than this.
_WIDEST_PHI = 4


def count(query: Query, value: Value) -> int:
    """This follows LLVM's `ComputeNumSignBitsImpl`."""
    if query.budget == 0:
        return 1
    operands = query.deeper
    if (structural := _by_structure(operands, value)) is not None:
        return structural
    least = query.known(value).sign_bits
    match value:
        case BinaryOp("and" | "or" | "xor", lhs, rhs):
            return max(least, min(operands.sign_bits(lhs), operands.sign_bits(rhs)))
    lanes = vectors.wanted_lanes(query, value)
    if lanes and all(isinstance(lane, ConstantInt) for lane in lanes):
        return min(query.known(lane).sign_bits for lane in lanes)
    return least


def _by_structure(query: Query, value: Value) -> int | None:
    """Decides by the instruction. As in LLVM, that is final even if known bits would do better."""
    width = width_of(value)
    match value:
        case Cast("sext" | "trunc", source):
            return max(1, query.sign_bits(source) + width - width_of(source))
        case BinaryOp("add" | "sub" | "mul"):
            return _arithmetic(query, value)
        case BinaryOp("sdiv" | "srem" | "ashr" | "shl"):
            return _scaled(query, value)
        case Select(_, if_true, if_false):
            first = query.sign_bits(if_true)
            return min(first, query.sign_bits(if_false)) if first > 1 else None
        case Phi() if 0 < len(value.operands) <= _WIDEST_PHI:
            least = width
            for incoming, block in value.incoming:
                if least > 1:
                    least = min(least, query.moved(block.terminator).sign_bits(incoming))
            return least
        case ExtractElement(vector):
            return query.whole.sign_bits(vector)
        case Call() if value.calls("abs"):
            return query.sign_bits(value.operands[0]) - 1 or None
        case Call() if bounds := signed_clamp(value):
            return min(KnownBits.constant(width, bound).sign_bits for bound in bounds)
    return None


def _arithmetic(query: Query, operation: BinaryOp) -> int | None:
    opcode, lhs, rhs, width = operation.opcode, operation.lhs, operation.rhs, width_of(operation)
    decrements, negates = opcode == "add" and equals(rhs, -1), opcode == "sub" and equals(lhs, 0)
    if decrements or negates:
        varying = lhs if decrements else rhs
        own, known = query.sign_bits(varying), query.known(varying)
        if own > 1 and known.is_non_negative:
            return width if known.umax <= 1 else own
    left = query.sign_bits(lhs)
    right = query.sign_bits(rhs) if left > 1 else 1
    if right == 1:
        return None
    return max(1, left + right - width - 1) if opcode == "mul" else min(left, right) - 1


def _scaled(query: Query, operation: BinaryOp) -> int | None:
    lhs, width, constant = operation.lhs, width_of(operation), uniform_int(operation.rhs)
    match operation.opcode, constant:
        case "sdiv", ConstantInt(signed=divisor) if divisor > 0:
            return min(width, query.sign_bits(lhs) + divisor.bit_length() - 1)
        case "srem", ConstantInt(signed=divisor) if divisor > 0:
            return max(query.sign_bits(lhs), width - (divisor - 1).bit_length())
        case ("srem", _) | ("ashr", None):
            return query.sign_bits(lhs)
        case "ashr", ConstantInt(value=amount) if amount < width:
            return min(width, query.sign_bits(lhs) + amount)
        case "shl", ConstantInt(value=amount) if amount < width:
            match lhs:
                case Cast("zext", source) if amount >= width - width_of(source):
                    lhs, amount = source, amount - width + width_of(source)  # no zero is left
            left = query.sign_bits(lhs) - amount
            return left if left > 0 else None
    return None
