"""Rules for the integer intrinsics."""

from collections.abc import Sequence

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import INTEGER_INTRINSICS, uniform_int
from miniopt.analysis.shapes import equals, width_of
from miniopt.ir import Call, Constant, Poison, Value, splat, zero
from miniopt.transforms.instsimplify.simplifier import Simplifier


def intrinsic(s: Simplifier, call: Call, operands: Sequence[Value]) -> Value | None:
    """This follows LLVM's `simplifyIntrinsic` and `simplifyBinaryIntrinsic`."""
    name, arguments = intrinsic_name(call), operands[:-1]
    spreads_poison = name in INTEGER_INTRINSICS or name.endswith(".with.overflow")
    if spreads_poison and any(isinstance(item, Poison) for item in arguments):
        return Poison(call.type)
    match name, arguments:
        case "umin" | "umax" | "smin" | "smax", [a, b]:
            return _extremum(s, name, *((b, a) if isinstance(a, Constant) else (a, b)))
        case "bswap" | "bitreverse", [Call() as inner] if intrinsic_name(inner) == name:
            return inner.operands[0]
        case "abs", [Call() as inner, _] if intrinsic_name(inner) == name:
            return inner
        case "ctpop", [a] if s.known(a).umax <= 1:
            return a
        case "fshl" | "fshr", [high, low, by]:
            amount = uniform_int(by)
            if amount and amount.value % width_of(by) == 0:
                return high if name == "fshl" else low
            return high if high is low and (equals(high, 0) or equals(high, -1)) else None
        case "uadd.sat" | "sadd.sat", [a, b]:
            if name[0] == "u" and (equals(a, -1) or equals(b, -1)):
                return splat(a.type, -1)
            return a if equals(b, 0) else b if equals(a, 0) else None
        case "usub.sat" | "ssub.sat", [a, b]:
            if a is b or (name[0] == "u" and (equals(a, 0) or equals(b, -1))):
                return zero(a.type)
            return a if equals(b, 0) else None
        case "usub.with.overflow" | "ssub.with.overflow", [a, b] if a is b:
            return zero(call.type)
        case "umul.with.overflow" | "smul.with.overflow", [a, b] if equals(a, 0) or equals(b, 0):
            return zero(call.type)
        case "ucmp" | "scmp", [a, b]:
            for relation, result in (("eq", 0), (f"{name[0]}gt", 1), (f"{name[0]}lt", -1)):
                if s.holds(relation, a, b):
                    return splat(call.type, result)
    return None


def _extremum(s: Simplifier, name: str, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `simplifyBinaryIntrinsic` and `foldMinMaxSharedOp`."""
    for x, y in ((a, b), (b, a)):
        if isinstance(x, Call) and y in x.arguments:
            if intrinsic_name(x) == name:
                return x
            if intrinsic_name(x) in (f"{name[0]}min", f"{name[0]}max"):
                return y
    relation = name[0] + ("le" if name.endswith("min") else "ge")
    return a if s.holds(relation, a, b) else b if s.holds(relation, b, a) else None
