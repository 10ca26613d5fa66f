"""Finds whether a value cannot be zero, in cases where no one bit is known to be set."""

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import uniform_int
from miniopt.analysis.intervals import Interval
from miniopt.analysis.known_bits.phis import incoming_values
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.known_bits.ranges import declared_ranges
from miniopt.analysis.shapes import equals, recurrence
from miniopt.ir import BinaryOp, Call, Cast, Constant, Freeze, ICmp, Phi, Predicate, Select, Value
from miniopt.ir.opcodes import EXTENSION_OPCODES, SHIFT_OPCODES


def is_nonzero(query: Query, value: Value) -> bool:
    """This follows LLVM's `isKnownNonZero`."""
    if isinstance(value, Constant):
        return query.known(value).ones != 0
    if any(not any(part.has(0) for part in parts) for parts in declared_ranges(value)):
        return True
    if any(_rules_out_zero(condition, True, value) for condition in query.conditions(value)):
        return True
    if query.budget <= 0:
        return False
    structural = _by_structure(query.deeper, value)
    return query.known(value).ones != 0 if structural is None else structural


def _rules_out_zero(condition: Value, holds: bool, value: Value) -> bool:
    """This follows LLVM's `cmpExcludesZero`."""
    match condition:
        case ICmp(predicate, lhs, rhs) if value in (lhs, rhs):
            predicate = predicate if holds else predicate.inverse
            predicate, other = (predicate, rhs) if lhs is value else (predicate.swapped, lhs)
            bound = uniform_int(other)
            if bound is None:
                return predicate is Predicate.UGT
            return not Interval.satisfying(predicate, bound).has(0)
    return False


def _by_structure(query: Query, value: Value) -> bool | None:
    """Decides by the instruction, or returns None to leave the answer to known bits.

    It follows `isKnownNonZeroFromOperator`.
    """
    match value:
        case Cast(opcode, source) if opcode in EXTENSION_OPCODES or (
            opcode == "trunc" and value.flags
        ):
            return query.is_nonzero(source)
        case BinaryOp():
            return _binary(query, value)
        case Select(condition, if_true, if_false):
            arms = (if_true, True), (if_false, False)
            nonzero = (query.is_nonzero(v) or _rules_out_zero(condition, c, v) for v, c in arms)
            return all(nonzero) or None
        case Phi():
            return _never_reaches_zero(value) or all(
                (edge.region is not None and not edge.region.has(0))
                or query.moved(edge.source.terminator, min(query.budget, 1)).is_nonzero(edge.value)
                for edge in incoming_values(value)
            )
        case Freeze(source):
            return query.is_nonzero(source) and query.is_never_poison(source)
        case Call():
            return _call(query, value)
    return None


def _binary(query: Query, operation: BinaryOp) -> bool | None:
    """This follows LLVM's `isNonZeroAdd`, `isNonZeroSub`, `isNonZeroMul` and `isNonZeroShift`."""
    opcode, lhs, rhs, flags = operation.opcode, operation.lhs, operation.rhs, operation.flags
    match opcode:
        case "or":
            return query.is_nonzero(rhs) or query.is_nonzero(lhs)
        case "add" if "nuw" in flags:
            return query.is_nonzero(rhs) or query.is_nonzero(lhs)
        case "add" if query.known(lhs).is_non_negative and query.known(rhs).is_non_negative:
            return query.is_nonzero(rhs) or query.is_nonzero(lhs) or None
        case "sub" if equals(lhs, 0):
            return query.is_nonzero(rhs)
        case "mul" if flags:
            return query.is_nonzero(lhs) and query.is_nonzero(rhs)
        case "mul" if query.known(lhs).ones & 1 or query.known(rhs).ones & 1:
            return query.is_nonzero(lhs) and query.is_nonzero(rhs)
        case "shl" | "lshr" | "ashr" | "udiv" | "sdiv" if flags:
            return query.is_nonzero(lhs)
        case "shl":
            return bool(query.known(lhs).ones & 1) or None
        case "lshr" | "ashr":
            return query.known(lhs).is_negative or None
        case "udiv":
            return query.known(lhs).umin >= query.known(rhs).umax > 0
    return None


def _call(query: Query, call: Call) -> bool | None:
    match intrinsic_name(call):
        case "abs" | "bswap" | "bitreverse" | "ctpop" | "ushl.sat" | "sshl.sat":
            return query.is_nonzero(call.operands[0])
        case "fshl" | "fshr" if call.operands[0] is call.operands[1]:
            return query.is_nonzero(call.operands[0])
        case "umax" | "uadd.sat":
            return any(map(query.is_nonzero, call.arguments))
        case "smax" if any(query.known(argument).smin > 0 for argument in call.arguments):
            return True
        case "umin" | "smin" | "smax":
            return all(map(query.is_nonzero, call.arguments)) or None
    return None


def _never_reaches_zero(phi: Phi) -> bool:
    """Matches a recurrence from a nonzero constant, whose steps cannot clear every bit.

    It follows `isNonZeroRecurrence`.
    """
    found = recurrence(phi)
    start = uniform_int(phi.operands[found[0]]) if found else None
    if not found or not start or not start.value:
        return False
    update = found[1]
    step = uniform_int(update.rhs if update.lhs is phi else update.lhs)
    match update.opcode:
        case "add" if "nsw" in update.flags and step and (step.signed < 0) == (start.signed < 0):
            return True
        case "add":
            return "nuw" in update.flags
        case "mul":
            return bool(update.flags and step and step.value)
    return update.opcode in SHIFT_OPCODES and update.lhs is phi and bool(update.flags)
