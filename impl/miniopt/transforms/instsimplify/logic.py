"""Rules for and, or and xor. A constant operand is `b`."""

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.implication import decided_on_entry, implies
from miniopt.analysis.shapes import applied_to, complemented, equals, width_of
from miniopt.ir import BinaryOp, Flags, ICmp, Predicate, Value, splat
from miniopt.transforms.instsimplify.selects import substituted
from miniopt.transforms.instsimplify.simplifier import Simplifier


def and_or(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """Simplifies an `and` or an `or`. Each rule for one has a dual for the other.

    It follows `simplifyAndInst` and `simplifyOrInst`.
    """
    dual, neutral = ("or", -1) if opcode == "and" else ("and", 0)
    absorbing = splat(a.type, ~neutral)
    if a is b or equals(b, neutral):
        return a
    if b is absorbing:
        return b
    for x, y in ((a, b), (b, a)):
        if complemented(x) is y:
            return absorbing
        if applied_to(x, dual, y):
            return y
        match y:
            case BinaryOp("xor", p, q) if opcode == "or" and applied_to(x, "or", p) is q:
                return x
    if opcode == "and" and (mask := uniform_int(b)):
        match a:
            case BinaryOp("shl" | "lshr" as shift, _, by) if amount := uniform_int(by):
                every, count = (1 << width_of(a)) - 1, min(amount.value, width_of(a))
                possible = every << count & every if shift == "shl" else every >> count
                if not possible & ~mask.value:
                    return a
    if width_of(a) == 1 and (result := _of_conditions(s, opcode == "and", a, b)):
        return result
    return a if decided_on_entry(s.query.at, Predicate.EQ, a, b) else None


def _of_conditions(s: Simplifier, is_and: bool, a: Value, b: Value) -> Value | None:
    """Simplifies logic on conditions, where one matters only if the other has the neutral value.

    It follows `simplifyAndOrWithICmpEq`.
    """
    absorbing = splat(a.type, not is_and)
    for x, y in ((a, b), (b, a)):
        match x:
            case ICmp("eq" | "ne" as predicate, lhs, rhs):
                result = substituted(s, y, lhs, rhs, may_refine=True)
                if (predicate == "eq") == is_and and result and uniform_int(result):
                    return absorbing if result is absorbing else x
                if result is absorbing:
                    return y
    for x, y in ((a, b), (b, a)):
        implied = implies(x, is_and, y)
        if implied is not None:
            return x if implied == is_and else absorbing
    return None


def exclusive_or(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifyXorInst`."""
    if equals(b, 0):
        return a
    if a is b or decided_on_entry(s.query.at, Predicate.EQ, a, b):
        return splat(a.type, 0)
    return splat(a.type, -1) if complemented(a) is b or complemented(b) is a else None
