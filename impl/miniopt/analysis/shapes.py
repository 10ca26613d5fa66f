"""Matches the small patterns of IR that several analyses and folds look for."""

from miniopt.analysis.folding import uniform_int
from miniopt.ir import COMMUTATIVE_OPCODES, I1, BinaryOp, FCmp, ICmp, IntType, Phi, Select, Value


def width_of(value: Value) -> int:
    """Returns the width of an integer, or of each lane of an integer vector."""
    scalar = value.type.scalar
    assert isinstance(scalar, IntType)
    return scalar.width


def is_integer(value: Value) -> bool:
    """Tells whether the value is an integer or a vector of integers."""
    return isinstance(value.type.scalar, IntType)


def equals(value: Value, number: int) -> bool:
    """Tells whether the value is that constant, which may be given signed, in every lane."""
    constant = uniform_int(value)
    return constant is not None and number in (constant.value, constant.signed)


def is_same_operation(a: Value, b: Value) -> bool:
    """Tells whether both are binary operations with the same opcode, operands and flags."""
    if not isinstance(a, BinaryOp) or not isinstance(b, BinaryOp):
        return False
    return (a.opcode, a.operands, a.flags) == (b.opcode, b.operands, b.flags)


def other_operand(operation: BinaryOp, first: Value) -> Value | None:
    """Returns y, if the operation can be written `first op y`."""
    if operation.lhs is first:
        return operation.rhs
    commutes = operation.opcode in COMMUTATIVE_OPCODES
    return operation.lhs if commutes and operation.rhs is first else None


def applied_to(value: Value, opcode: str, first: Value) -> Value | None:
    """Returns y, if the value can be written `first opcode y`."""
    if isinstance(value, BinaryOp) and value.opcode == opcode:
        return other_operand(value, first)
    return None


def operand_pairs(value: Value | None, opcode: str) -> list[tuple[Value, Value]]:
    """Returns the operands of that commutative operation in both orders, or else nothing."""
    if isinstance(value, BinaryOp) and value.opcode == opcode:
        return [(value.lhs, value.rhs), (value.rhs, value.lhs)]
    return []


def complemented(value: Value) -> Value | None:
    """Returns x, if the value is `xor x, -1`. It follows `m_Not`."""
    match value:
        case BinaryOp("xor", x, mask) if equals(mask, -1):
            return x
        case BinaryOp("xor", mask, x) if equals(mask, -1):
            return x
    return None


def negated(value: Value) -> Value | None:
    """Returns x, if the value is `sub 0, x`. It follows `m_Neg`."""
    match value:
        case BinaryOp("sub", lhs, x) if equals(lhs, 0):
            return x
    return None


def logical_operands(value: Value) -> tuple[str, Value, Value] | None:
    """Returns the opcode and operands of a Boolean `and` or `or`, which may be written as
    a select.

    It follows `m_LogicalAnd` and `m_LogicalOr`.
    """
    match value:
        case _ if value.type.scalar is not I1:
            return None
        case BinaryOp("and" | "or" as opcode, a, b):
            return opcode, a, b
        case Select(a, b, otherwise) if a.type is value.type and equals(otherwise, 0):
            return "and", a, b
        case Select(a, then, b) if a.type is value.type and equals(then, 1):
            return "or", a, b
    return None


def recurrence(phi: Phi) -> tuple[int, BinaryOp] | None:
    """Matches `phi [start], [phi op step]`, and returns the start's index and the operation.

    It follows `matchSimpleRecurrence`.
    """
    for index, update in enumerate(phi.operands if len(phi.operands) == 2 else ()):
        if isinstance(update, BinaryOp) and phi in update.operands:
            return 1 - index, update
    return None


def mirror(compare: ICmp | FCmp) -> None:
    """Rewrites `a > b` as `b < a`, and likewise for any predicate."""
    if isinstance(compare, ICmp):
        compare.predicate = compare.predicate.swapped
    elif compare.predicate[1:] in ("lt", "le", "gt", "ge"):
        compare.predicate = compare.predicate.translate(str.maketrans("lg", "gl"))
    compare.operands.reverse()
