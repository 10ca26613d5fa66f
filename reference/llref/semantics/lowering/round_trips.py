"""Recognizes an integer that is a pointer's address plus an offset.

The address of an alloca is a choice, and so is any number made from it. But a pointer that is made
from such a sum reaches the same bytes wherever the alloca lies.
"""

from collections.abc import Sequence
from typing import NamedTuple

from miniopt.ir import I8, PTR, BinaryOp, Cast, ConstantExpr, ConstantInt, Type, Value, int_type

_MOST_TERMS = 8


class Offset(NamedTuple):
    base: Value
    terms: list[tuple[bool, Value]]
    """Each integer that makes up the offset, and whether it is added rather than subtracted."""


def offset_from_pointer(summands: Sequence[Value], bits: int) -> Offset | None:
    """Splits a sum into one `ptrtoint` and the other terms, if it has one."""
    if any(value.type is not int_type(bits) for value in summands):
        return None
    pending, base, terms = [(True, value) for value in summands], None, []
    for _ in range(2 * _MOST_TERMS):
        if not pending:
            return None if base is None else Offset(base, terms)
        is_added, value = pending.pop()
        match value:
            case BinaryOp(opcode="add" | "sub", operands=[left, right]) if not value.flags:
                pending += (is_added, left), (is_added == (value.opcode == "add"), right)
            case Cast(opcode="ptrtoint", source=pointer) if is_added and base is None:
                base = pointer
            case _:
                terms.append((is_added, value))
    return None


def terms_of_address(element: Type, operands: Sequence[Value], bits: int) -> Sequence[Value]:
    """Gives the two summands of a getelementptr that adds an address to a constant `inttoptr`."""
    match operands:
        case [ConstantExpr(opcode="inttoptr", operands=[ConstantInt() as start]) as base, index]:
            is_plain = element is I8 and base.type is PTR
            return (start, index) if is_plain and offset_from_pointer((start, index), bits) else ()
    return ()
