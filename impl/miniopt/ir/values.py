"""Values and constants. Constants are interned like types, so `is` compares them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from miniopt.ir.float_literals import literal_of
from miniopt.ir.types import FloatType, Interned, IntType, Type, VectorType, int_type

if TYPE_CHECKING:
    from miniopt.ir.instructions import Instruction
    from miniopt.ir.module import Block


class Value:
    """Anything that can be an operand.

    `name` is spelled as printed, quotes included, without its sigil. A local value may have no
    name, or share one: the printer numbers the first kind and tells the second apart.
    """

    type: Type
    name: str = ""
    users: list[Instruction] | None = None
    """The instruction of each use, oldest first.

    It is None for a literal, which has no use list.
    """
    debug_users: Sequence[DebugRecord] = ()

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name
        self.users = []

    @property
    def uses(self) -> Sequence[Instruction]:
        """A copy of `users` in the order in which LLVM visits them, which is newest first."""
        return self.users[::-1] if self.users else ()

    @property
    def has_one_use(self) -> bool:
        return self.users is not None and len(self.users) == 1

    def replace_all_uses_with(self, new: Value) -> None:
        if new is self or self.users is None:
            return
        for user in reversed(self.users):
            user.operands[user.operands.index(self)] = new
            if new.users is not None:
                new.users.append(user)
        self.users.clear()
        self.replace_debug_uses_with(new)

    def replace_debug_uses_with(self, new: Value) -> None:
        for record in self.debug_users:
            record.values = [new if value is self else value for value in record.values]
            record.watch(new)
        self.debug_users = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.type} {self.name}>"


class DebugRecord:
    """A debug record, such as `#dbg_value`, is kept as `pieces` of text with `values` between.

    It follows its values when they are replaced, but is no user of them.
    """

    def __init__(self, pieces: Sequence[str], values: Sequence[Value]) -> None:
        self.pieces = pieces
        self.values = list(values)
        for value in values:
            self.watch(value)

    def watch(self, value: Value) -> None:
        if isinstance(value.debug_users, list):
            value.debug_users.append(self)
        elif value.users is not None:
            value.debug_users = [self]


class Constant(Value):
    """A literal or a global."""


class Literal(Constant, metaclass=Interned):
    """A constant that is not a global. It has no use list."""


@dataclass(eq=False)
class ConstantInt(Literal):
    type: IntType
    value: int
    """The value, read as unsigned. `constant_int` accepts any integer and wraps it."""

    @property
    def signed(self) -> int:
        width = self.type.width
        return self.value - (self.value >> (width - 1) << width)

    @property
    def is_all_ones(self) -> bool:
        return self.signed == -1


@dataclass(eq=False)
class Poison(Literal):
    type: Type


@dataclass(eq=False)
class Undef(Literal):
    type: Type


@dataclass(eq=False)
class Zero(Literal):
    """This is `null` or `zeroinitializer`. An integer zero is a `ConstantInt` instead."""

    type: Type


@dataclass(eq=False)
class ConstantAggregate(Literal):
    """A vector, array or struct. A scalable vector's one element stands for every lane."""

    type: Type
    elements: tuple[Constant, ...]


@dataclass(eq=False)
class ConstantString(Literal):
    type: Type
    text: str
    """The escaped text that is printed between `c"` and `"`."""

    @property
    def data(self) -> bytes:
        def unescape(match: re.Match[bytes]) -> bytes:
            return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())

        return re.sub(rb"\\(\\|[0-9A-Fa-f]{2})", unescape, self.text.encode())


@dataclass(eq=False)
class ConstantExpr(Literal):
    type: Type
    opcode: str
    flags: tuple[str, ...]
    source_type: Type | None
    """The type that a getelementptr indexes, or None for other opcodes."""
    operands: tuple[Constant, ...]


@dataclass(eq=False)
class ConstantText(Literal):
    """A float, metadata, inline assembly or another operand that nothing here looks into."""

    type: Type
    text: str


@dataclass(eq=False)
class LocalMetadata(Literal):
    """The operand in `metadata i32 %x`."""

    type: Type
    value: Value


@dataclass(eq=False)
class BlockAddress(Literal):
    type: Type
    block: Block


def constant_int(type: IntType | int, value: int) -> ConstantInt:
    """Makes an integer constant of a type or width, wrapping `value` to fit."""
    type = int_type(type) if isinstance(type, int) else type
    # Constants are shared, so an enum member kept here would stand for its number everywhere.
    return ConstantInt(type, int(value) & ((1 << type.width) - 1))


def splat(type: Type, value: int) -> Constant:
    """Makes an integer constant, or a vector with that integer in every lane."""
    assert isinstance(type.scalar, IntType)
    lane = constant_int(type.scalar, value)
    if not isinstance(type, VectorType):
        return lane
    if lane.value == 0:
        return Zero(type)
    return ConstantAggregate(type, (lane,) * (1 if type.scalable else type.count))


def zero(type: Type) -> Constant:
    """Makes the constant with no bit set, as the reader would."""
    if isinstance(type, FloatType):
        is_decimal = type.name in ("float", "double")
        return ConstantText(type, "0.000000e+00" if is_decimal else literal_of(0, type.name))
    return ConstantInt(type, 0) if isinstance(type, IntType) else Zero(type)


def lanes_of(vector: Value) -> tuple[Constant, ...] | None:
    """The lanes of a fixed constant vector, or None for anything else."""
    if not isinstance(vector.type, VectorType) or vector.type.scalable:
        return None
    count, element = vector.type.count, vector.type.element
    match vector:
        case ConstantAggregate(elements=elements):
            return elements
        case Zero():
            return (zero(element),) * count
        case Poison() | Undef():
            return (type(vector)(element),) * count
    return None
