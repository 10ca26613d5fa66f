"""Rules for shifts."""

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.known_bits import arithmetic
from miniopt.analysis.shapes import equals, width_of
from miniopt.ir import NO_FLAGS, BinaryOp, Cast, Flags, Poison, Value, splat
from miniopt.transforms.instsimplify.simplifier import Simplifier

_UNDONE_BY = {"lshr": "nuw", "ashr": "nsw"}


def shift(s: Simplifier, opcode: str, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifyShift`, `simplifyRightShift`, `simplifyLShrInst` and
    `simplifyAShrInst`.
    """
    width, amount = width_of(a), s.known(b)
    if equals(a, 0) or (isinstance(b, Cast) and b.opcode == "sext" and width_of(b.source) == 1):
        return a
    if amount.umin >= width:
        return Poison(a.type)
    if amount.trailing_zeros >= (width - 1).bit_length():
        return a  # any amount but 0 would be too large
    if opcode == "shl":
        return _left(s, a, b, flags)
    if a is b:
        return splat(a.type, 0)
    if "exact" in flags and s.known(a).ones & 1:
        return a
    match a:
        case BinaryOp("shl", x, by) if by is b and _UNDONE_BY[opcode] in a.flags:
            return x
    return a if opcode == "ashr" and s.query.sign_bits(a) == width else None


def _left(s: Simplifier, a: Value, b: Value, flags: Flags) -> Value | None:
    """This follows LLVM's `simplifyShlInst`."""
    if "nsw" in flags:
        before = s.known(a)
        after = arithmetic.shift("shl", before, s.known(b), NO_FLAGS, nonzero=False)
        if (before.zeros & after.ones | before.ones & after.zeros) & before.sign:
            return Poison(a.type)
    match a:
        case BinaryOp("lshr" | "ashr", x, by) if by is b and a.flags:
            return x
    constant = uniform_int(a)
    if "nuw" in flags and constant and constant.signed < 0:
        return a
    return splat(a.type, 0) if len(flags) == 2 and equals(b, width_of(a) - 1) else None
