"""Finds the values that an instruction can take, from its opcode and constant operands alone."""

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import truncated_quotient, uniform_int
from miniopt.analysis.intervals import Interval
from miniopt.analysis.known_bits.ranges import declared_ranges
from miniopt.analysis.shapes import equals, width_of
from miniopt.ir import BinaryOp, Call, ConstantInt, Select, Value

_Bounds = tuple[int, int] | None


def possible_values(value: Value, signed: bool, budget: int = 6) -> list[Interval]:
    """Returns intervals that each hold the value. `signed` says which ones are the more useful.

    It follows `computeConstantRange`.
    """
    width = width_of(value)
    bounds: _Bounds = None
    match value:
        case _ if constant := uniform_int(value):
            bounds = constant.value, constant.value
        case BinaryOp(_, lhs, rhs) if constant := uniform_int(rhs):
            bounds = _with_constant_last(value, constant, signed)
        case BinaryOp(_, lhs, rhs) if constant := uniform_int(lhs):
            bounds = _with_constant_first(value, constant)
        case Call():
            bounds = _of_intrinsic(value)
        case Select(_, if_true, if_false) if budget > 1:
            arms = (possible_values(arm, signed, budget - 1)[0] for arm in (if_true, if_false))
            return [Interval.hull(*arms)]
    declared = [parts[0] for parts in declared_ranges(value) if len(parts) == 1]
    own = [Interval.between(width, *bounds)] if bounds else []
    return own + declared or [Interval.everything(width)]


def _with_constant_last(operation: BinaryOp, constant: ConstantInt, signed: bool) -> _Bounds:
    """This follows LLVM's `setLimitsForBinOp`."""
    width, c, flags = constant.type.width, constant.value, operation.flags
    top, least, most = (1 << width) - 1, -1 << width - 1, (1 << width - 1) - 1
    match operation.opcode:
        case "add" if "nuw" in flags and not (signed and "nsw" in flags):
            return c, top
        case "add" if "nsw" in flags:
            return least + max(constant.signed, 0), most + min(constant.signed, 0)
        case "and":
            return 0, c
        case "or":
            return c, top
        case "ashr" if c < width:
            return least >> c, most >> c
        case "lshr" if c < width:
            return 0, top >> c
        case "shl" if c < width:
            return 0, top << c & top
        case "sdiv" if constant.signed == -1:
            return least + 1, most
        case "sdiv" if c:
            ends = [truncated_quotient(end, constant.signed) for end in (least, most)]
            return min(ends), max(ends)
        case "udiv" if c:
            return 0, top // c
        case "srem" if c:
            return 1 - abs(constant.signed), abs(constant.signed) - 1
        case "urem" if c:
            return 0, c - 1
    return None


def _with_constant_first(operation: BinaryOp, constant: ConstantInt) -> _Bounds:
    """This follows LLVM's `setLimitsForBinOp`."""
    width, c, signed, flags = constant.type.width, constant.value, constant.signed, operation.flags
    least, most = -1 << width - 1, (1 << width - 1) - 1
    farthest = (c & -c).bit_length() - 1 if c and "exact" in flags else width - 1
    match operation.opcode:
        case "sub" if "nuw" in flags:
            return 0, c
        case "sub" if "nsw" in flags:
            return (least, signed - least) if signed < 0 else (signed - most, most)
        case "ashr":
            return min(signed, signed >> farthest), max(signed, signed >> farthest)
        case "lshr":
            return c >> farthest, c
        case "shl" if "nuw" in flags:
            return c, c << width - c.bit_length()
        case "shl" if "nsw" in flags:
            room = width - max(signed, ~signed).bit_length() - 1
            return min(signed, signed << room), max(signed, signed << room)
        case "shl" if not flags:
            return c & 1, (1 << width) - (1 << width - c.bit_count())
        case "sdiv":
            return (least, -least // 2) if signed == least else (-abs(signed), abs(signed))
        case "udiv" | "urem":
            return 0, c
        case "srem":
            return min(signed, 0), max(signed, 0)
    return None


def _of_intrinsic(call: Call) -> _Bounds:
    """This follows LLVM's `getRangeForIntrinsic`."""
    name, width = intrinsic_name(call), width_of(call)
    top, least, most = (1 << width) - 1, -1 << width - 1, (1 << width - 1) - 1
    constants = [*map(uniform_int, call.arguments), None, None]
    first, second = constants[:2]
    either = first or second
    match name:
        case "ctpop" | "ctlz" | "cttz" if width > 1:
            return 0, width - (name != "ctpop" and equals(call.operands[1], 1))
        case "abs":
            return 0, most + equals(call.operands[1], 0)
        case "umin" if either:
            return 0, either.value
        case "umax" | "uadd.sat" if either:
            return either.value, top
        case "smin" if either:
            return least, either.signed
        case "smax" if either:
            return either.signed, most
        case "sadd.sat" if either:
            return least + max(either.signed, 0), most + min(either.signed, 0)
        case "usub.sat" if either:
            return 0, either.value if first else top - either.value
        case "ssub.sat" if first:
            signed = first.signed
            return (least, signed - least) if signed < 0 else (signed - most, most)
        case "ssub.sat" if second:
            return least - min(second.signed, 0), most - max(second.signed, 0)
    return None
