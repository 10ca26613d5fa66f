"""Rules for sums, products and quotients. A constant operand of a commutative one is `b`."""

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.implication import decided_on_entry
from miniopt.analysis.shapes import complemented, equals, negated, operand_pairs, width_of
from miniopt.ir import BinaryOp, Cast, Flags, Poison, Predicate, Value, splat
from miniopt.transforms.instsimplify.simplifier import Simplifier


def add(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifyAddInst`."""
    if equals(b, 0):
        return a
    for x, y in ((a, b), (b, a)):
        match y:
            case BinaryOp("sub", whole, part) if part is x:
                return whole
        if complemented(y) is x:
            return splat(a.type, -1)
    if "nuw" in flags and equals(b, -1):
        return b
    return s.deeper.binary("xor", a, b) if width_of(a) == 1 else None


def subtract(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifySubInst`."""
    if equals(b, 0):
        return a
    if a is b:
        return splat(a.type, 0)
    if equals(a, 0):
        known = s.known(b)
        if "nuw" in flags or known.zeros == known.sign - 1:  # b is 0 or the least number
            return a if flags else b
    inner = s.deeper
    # Each of these is (x - y) op z.
    regroupings = [(y, b, "add", x) for x, y in operand_pairs(a, "add")]
    regroupings += [(a, x, "sub", y) for x, y in operand_pairs(b, "add")]
    if isinstance(b, BinaryOp) and b.opcode == "sub":
        regroupings.append((a, b.lhs, "add", b.rhs))
    for x, y, outer, z in regroupings:
        difference = inner.binary("sub", x, y)
        if result := difference and inner.binary(outer, difference, z):
            return result
    match a, b:
        case Cast("trunc", x), Cast("trunc", y) if x is y:
            return splat(a.type, 0)
    if width_of(a) == 1:
        return inner.binary("xor", a, b)
    return splat(a.type, 0) if decided_on_entry(s.query.at, Predicate.EQ, a, b) else None


def multiply(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifyMulInst`."""
    if equals(b, 0):
        return b
    if equals(b, 1):
        return a
    for x, y in ((a, b), (b, a)):
        match x:
            case BinaryOp("udiv" | "sdiv", dividend, divisor) if divisor is y and x.flags:
                return dividend
    if width_of(a) == 1:
        return splat(a.type, 0) if "nsw" in flags else s.deeper.binary("and", a, b)
    return None


def divide(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """Simplifies a division or a remainder.

    It follows `simplifyDivRem`, `simplifyDiv` and `simplifyRem`.
    """
    signed, is_quotient = opcode[0] == "s", opcode.endswith("div")
    nought, divisor = splat(a.type, 0), s.known(b)

    def exactly(quotient: Value) -> Value:
        return quotient if is_quotient else nought

    if equals(b, 0):
        return Poison(a.type)
    if equals(a, 0):
        return nought
    if a is b:
        return exactly(splat(a.type, 1))
    if divisor.umax <= 1:
        return exactly(a) if divisor.umax else Poison(a.type)
    for x, y in operand_pairs(a, "mul"):
        assert isinstance(a, BinaryOp)
        is_part = isinstance(x, BinaryOp) and (x.opcode, x.rhs) == (f"{opcode[0]}div", b)
        if y is b and (is_part or ("nsw" if signed else "nuw") in a.flags):
            return exactly(x)
    if _is_smaller(s.deeper, a, b, signed):
        return nought if is_quotient else a
    if decided_on_entry(s.query.at, Predicate.EQ, a, b):
        return exactly(splat(a.type, 1))
    if "exact" in flags and uniform_int(b):
        return Poison(a.type) if s.known(a).most_trailing_zeros < divisor.trailing_zeros else None
    match a:
        case BinaryOp() if not is_quotient and (a.opcode, a.rhs) == (opcode, b):
            return a
    match opcode, b:
        case "srem", Cast("sext", source) if width_of(source) == 1:
            return nought
    return nought if opcode == "srem" and (negated(a) is b or negated(b) is a) else None


def _is_smaller(s: Simplifier, a: Value, b: Value, signed: bool) -> bool:
    """Tells whether a is nearer to zero than b is. It follows `isDivZero`."""

    dividend, divisor, least = uniform_int(a), uniform_int(b), -1 << width_of(a) - 1
    if s.budget < 0:
        return False
    if not signed:
        return bool(divisor and s.known(a).umax < divisor.value) or s.holds(Predicate.ULT, a, b)
    if isinstance(a, BinaryOp) and (a.opcode, a.rhs) == ("srem", b):
        return True
    if dividend and dividend.signed != least:
        size = abs(dividend.signed)
        return s.holds(Predicate.SLT, b, -size) or s.holds(Predicate.SGT, b, size)
    if divisor and divisor.signed == least:
        return s.holds(Predicate.NE, a, b)
    size = abs(divisor.signed) if divisor else 0
    return size > 0 and s.holds(Predicate.SGT, a, -size) and s.holds(Predicate.SLT, a, size)
