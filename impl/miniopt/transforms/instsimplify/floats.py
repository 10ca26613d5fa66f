"""Rules for floating-point arithmetic, compares and intrinsics."""

import math
from collections.abc import Sequence

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.float_folding import number_of
from miniopt.ir import Call, Constant, FCmp, Instruction, Poison, Value, lanes_of, splat, zero

_ROUNDINGS = frozenset({"floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"})
_EXTREMES = frozenset({"minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"})
# The right operand with which each operation changes nothing.
_NEUTRAL = {"fadd": -0.0, "fsub": 0.0, "fmul": 1.0, "fdiv": 1.0}
ARITHMETIC = frozenset({*_NEUTRAL, "frem"})


def _uniform(value: Value) -> float | None:
    """Returns a constant's number, or the one that fills a vector."""
    first, *rest = lanes_of(value) or [value]
    return number_of(first) if all(lane is first for lane in rest) else None


def _has(instruction: Instruction, flag: str) -> bool:
    return not instruction.flags.isdisjoint((flag, "fast"))


def negated(value: Value) -> Value | None:
    """Returns x, if the value is `fneg x`."""
    return value.operands[0] if isinstance(value, Instruction) and value.opcode == "fneg" else None


def _settled_by_operand(operation: Instruction, operands: Sequence[Value]) -> Value | None:
    """This follows LLVM's `simplifyFPOp`."""
    for operand in operands:
        number = _uniform(operand) or 0.0
        is_excluded = _has(operation, "nnan" if math.isnan(number) else "ninf")
        if isinstance(operand, Poison) or (is_excluded and not math.isfinite(number)):
            return Poison(operation.type)
        if math.isnan(number):
            return operand
    return None


def arithmetic(operation: Instruction, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `simplifyFAddInst` and the like."""
    opcode = operation.opcode
    if isinstance(a, Constant) and opcode in ("fadd", "fmul"):
        a, b = b, a
    if settled := _settled_by_operand(operation, (a, b)):
        return settled
    right, neutral = _uniform(b), _NEUTRAL.get(opcode, math.nan)
    if right == neutral:
        keeps_zeros = math.copysign(1, right) == math.copysign(1, neutral)
        is_converted = isinstance(a, Instruction) and a.opcode in ("sitofp", "uitofp")
        if keeps_zeros or _has(operation, "nsz") or is_converted or intrinsic_name(a) == "fabs":
            return a
    if not _has(operation, "nnan"):
        return None
    cancels = (
        a is b if opcode == "fsub" else opcode == "fadd" and (negated(a) is b or negated(b) is a)
    )
    vanishes = _uniform(b if opcode == "fmul" else a) == 0 and opcode in ("fmul", "fdiv")
    return zero(a.type) if cancels or (vanishes and _has(operation, "nsz")) else None


def compare(test: FCmp, a: Value, b: Value) -> Value | None:
    """This has the rules of LLVM's `simplifyFCmpInst` that need no analysis of the operands."""
    predicate = test.predicate
    is_unordered = predicate[0] == "u"
    if any(math.isnan(_uniform(operand) or 0.0) for operand in (a, b)):
        return splat(test.type, is_unordered)
    if predicate in ("ord", "uno") and _has(test, "nnan"):
        return splat(test.type, not is_unordered)
    if a is b and predicate in ("ueq", "ule", "uge", "one", "olt", "ogt"):
        return splat(test.type, is_unordered)
    beyond = {math.inf: ("ogt", "ule"), -math.inf: ("olt", "uge")}.get(_uniform(b) or 0.0, ())
    return splat(test.type, is_unordered) if predicate in beyond else None


def intrinsic(call: Call, arguments: Sequence[Value]) -> Value | None:
    """This follows LLVM's `simplifyUnaryIntrinsic` and `simplifyBinaryIntrinsic`."""
    name = intrinsic_name(call)
    match arguments:
        case [Instruction() as inner] if name in _ROUNDINGS:
            is_whole = inner.opcode in ("sitofp", "uitofp") or intrinsic_name(inner) in _ROUNDINGS
            return inner if is_whole else None
        case [Instruction() as inner] if name in ("fabs", "canonicalize"):
            is_unsigned = name == "fabs" and inner.opcode == "uitofp"
            return inner if is_unsigned or intrinsic_name(inner) == name else None
        case [_, _, _] if name in ("fma", "fmuladd"):
            return _settled_by_operand(call, arguments)
        case [a, b] if a is b and name in (*_EXTREMES, "copysign"):
            return a
        case [a, b] if name in _EXTREMES:
            for x, y in ((a, b), (b, a)):
                if math.isnan(_uniform(y) or 0.0):
                    return x if name.endswith("num") else y
                if isinstance(x, Call) and intrinsic_name(x) == name and y in x.arguments:
                    return x
    return None
