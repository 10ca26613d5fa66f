"""Finds the places where a function can be edited, and the values that may be used there."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import (
    Alloca,
    Argument,
    BinaryOp,
    CallBase,
    FloatType,
    Function,
    GetElementPtr,
    Instruction,
    IntType,
    Other,
    Phi,
    PointerType,
    StructType,
    Type,
    Value,
    member_type,
)
from miniopt.ir.opcodes import DIVISION_OPCODES, SHIFT_OPCODES

Edit = Callable[[], object]
"""An edit changes the function for which it was listed, after which the other edits are stale."""
Kind = Callable[[Function], Iterator[Edit]]
"""A kind of edit lists all the ways to make it in a function, always in the same order."""


class Use(NamedTuple):
    """A use is one operand of one instruction."""

    user: Instruction
    place: int

    @property
    def value(self) -> Value:
        return self.user.operands[self.place]

    @property
    def position(self) -> Instruction:
        """The instruction before which the operand has to be computed."""
        return self.user.blocks[self.place].terminator if isinstance(self.user, Phi) else self.user

    @property
    def is_shift_amount(self) -> bool:
        return self.place == 1 and self.user.opcode in SHIFT_OPCODES

    @property
    def is_divisor(self) -> bool:
        return self.place == 1 and self.user.opcode in DIVISION_OPCODES

    @property
    def is_repeat(self) -> bool:
        """Whether it is a phi's second entry for one block, which changes with the first."""
        user = self.user
        return isinstance(user, Phi) and user.blocks[self.place] in user.blocks[: self.place]

    def set(self, value: Value) -> None:
        """Sets the operand. In a phi it sets all entries for the same block, which must agree."""
        user, places = self.user, [self.place]
        if isinstance(user, Phi):
            places = [n for n, block in enumerate(user.blocks) if block is user.blocks[self.place]]
        for place in places:
            user.set_operand(place, value)


def together(*edits: Edit) -> Edit:
    return lambda: [edit() for edit in edits]


def is_integer(value: Value) -> bool:
    """Tells whether it is an integer or a vector of them."""
    return isinstance(value.type.scalar, IntType)


def is_float(value: Value) -> bool:
    return isinstance(value.type.scalar, FloatType)


def is_data(value: Value) -> bool:
    """Tells whether it is an integer, a float, a pointer or a vector of those."""
    return isinstance(value.type.scalar, IntType | FloatType | PointerType)


def operation(instruction: Instruction) -> str:
    """Returns the opcode, or the name of the intrinsic without its type suffixes."""
    if not isinstance(instruction, CallBase) or not instruction.intrinsic:
        return instruction.opcode
    words = instruction.intrinsic.split(".")
    while len(words) > 1 and any(map(str.isdigit, words[-1])):
        words.pop()
    return ".".join(words)


def uses_in(instruction: Instruction) -> list[Use]:
    """Lists the operands that any value of their type may replace."""
    places: list[int] | range = range(len(instruction.operands))
    match instruction:
        case BinaryOp():
            pass
        case CallBase(callee=Function(arguments=parameters)) if instruction.intrinsic:
            places = [n for n, one in enumerate(parameters) if "immarg" not in one.attributes]
            places = [] if instruction.calls("lifetime") else places
        case CallBase():
            places = range(len(instruction.arguments))
        case GetElementPtr():
            places = [n for n in places if n not in _field_numbers(instruction)]
        case Alloca() | Other(opcode="landingpad"):
            places = []
    return [Use(instruction, place) for place in places]


def _field_numbers(address: GetElementPtr) -> list[int]:
    """Returns the places of the indices into structs, which must stay as they are."""
    places, type = [], address.source_type
    for place, index in enumerate(address.operands[2:], 2):
        if isinstance(type, StructType):
            places.append(place)
        type = member_type(type, getattr(index, "value", 0))
    return places


def free_uses(function: Function) -> list[Use]:
    """Lists the integer, float and pointer operands that any value of their type may replace."""
    uses = (use for instruction in function.instructions() for use in uses_in(instruction))
    return [use for use in uses if is_data(use.value) and not use.is_repeat]


def available(position: Instruction, tree: DominatorTree | None = None) -> list[Value]:
    """Lists the values that can be used just before `position`, nearest first."""
    block = position.block
    tree = tree or DominatorTree(block.function)
    earlier = block.instructions[: block.instructions.index(position)]
    above = [b for b in tree.ancestors(block) if b is not block] if tree.is_reachable(block) else []
    values: list[Instruction | Argument] = [
        *reversed(earlier),
        *(instruction for upper in above for instruction in reversed(upper.instructions[:-1])),
        *block.function.arguments,
    ]
    return [value for value in values if is_data(value)]


def after(value: Instruction | Argument) -> Instruction:
    """Returns the first instruction before which a use of the value can be put."""
    if isinstance(value, Argument):
        return value.function.entry.instructions[0]
    if value.is_terminator:
        return value.successors[0].first_non_phi
    if isinstance(value, Phi):
        return value.block.first_non_phi
    return value.block.instructions[value.block.instructions.index(value) + 1]


def new_argument(function: Function, type: Type) -> Argument:
    """Adds a parameter to a function that has no callers."""
    argument, variadic = Argument(type, "other"), function.function_type.variadic
    function.set_arguments([*function.arguments, argument], function.return_type, variadic)
    return argument
