"""One copy of a function, and what may be changed in it without spoiling it as a test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.loops import LoopInfo
from miniopt.ir import (
    ArrayType,
    FloatType,
    Function,
    GetElementPtr,
    Instruction,
    IntType,
    StructType,
    Type,
    Value,
)
from miniopt.ir.dialect import Dialect
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.statements.integers import DIVISIONS

_T = TypeVar("_T")
_COUNTER_DEPTH = 5  # from an exit's condition back to the mask that bounds the iterations
_GUARD_DEPTH = 2  # from a divisor or an index back to what keeps it in range


@dataclass
class Copy:
    choices: Choices
    dialect: Dialect
    function: Function
    protected: set[Value]
    """These instructions keep loops short and operations defined, so no variation changes them."""

    def pick(self, options: Sequence[_T]) -> _T | None:
        return self.choices.pick(options) if options else None

    def changeable(self) -> list[Instruction]:
        return [i for i in self.function.instructions() if i not in self.protected]

    def available(self, position: Instruction, type: Type | None = None) -> list[Value]:
        """Lists the values, other than pointers, that may be used at `position`, oldest first."""
        block = position.block
        values: list[Value] = list(self.function.arguments)
        for earlier in reversed(list(DominatorTree(self.function).ancestors(block))):
            values += earlier.instructions
        values += block.instructions[: block.instructions.index(position)]
        return [v for v in values if is_data(v.type) and type in (None, v.type)]


def is_data(type: Type) -> bool:
    """Tells whether any value of the type can stand for another. A pointer must stay valid."""
    return isinstance(type.scalar, IntType | FloatType | StructType | ArrayType)


def protected_instructions(function: Function) -> set[Value]:
    protected: set[Value] = set()

    def mark(value: Value, depth: int) -> None:
        if depth and isinstance(value, Instruction):
            protected.add(value)
            for operand in value.operands:
                mark(operand, depth - 1)

    for loop in LoopInfo(function).preorder():
        for block in loop.exiting_blocks:
            mark(block.terminator, 1 + _COUNTER_DEPTH)
    for instruction in function.instructions():
        if instruction.opcode in DIVISIONS:
            mark(instruction.operands[1], _GUARD_DEPTH)
        elif isinstance(instruction, GetElementPtr) or instruction.opcode == "alloca":
            mark(instruction, 1 + _GUARD_DEPTH)
        elif instruction.opcode == "call" and instruction.operands[-1].name.startswith("llvm.mem"):
            protected.add(instruction)
    return protected
