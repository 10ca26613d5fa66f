"""Finds the places where a function can be edited, and the values that may be used there."""

from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import (
    Argument,
    BinaryOp,
    Branch,
    Call,
    Cast,
    Freeze,
    Function,
    FunctionType,
    ICmp,
    Instruction,
    IntType,
    Phi,
    Return,
    Select,
    Store,
    Switch,
    Value,
)
from optdiff.strategies.statements.integers import SIBLINGS


def is_integer(value: Value) -> bool:
    """Tells whether it is an integer or a vector of them."""
    return isinstance(value.type.scalar, IntType)


def operation(call: Call) -> str:
    """Returns the name in `SIBLINGS` of a call to an intrinsic overloaded on its result, or ""."""
    name = call.intrinsic.rpartition(".")[0]
    return name if name in SIBLINGS else ""


def redirect(call: Call, name: str) -> None:
    """Makes it a call of the intrinsic `name`, for the types that it has now."""
    type = call.type
    suffix = f"v{getattr(type, 'count', 0)}{type.scalar}".removeprefix("v0")
    call.function_type = FunctionType(type, tuple(value.type for value in call.arguments), False)
    callee = call.function.module.declare(f"llvm.{name}.{suffix}", call.function_type)
    call.set_operand(len(call.operands) - 1, callee)


def free_operands(function: Function) -> list[tuple[Instruction, int]]:
    """Lists the integer operands that any value of their type may replace."""
    return [
        (instruction, index)
        for instruction in function.instructions()
        for index in _free_indices(instruction)
        if is_integer(instruction.operands[index])
    ]


def _free_indices(instruction: Instruction) -> range:
    match instruction:
        case BinaryOp() | ICmp() | Select() | Cast() | Freeze() | Phi() | Return():
            return range(len(instruction.operands))
        case Branch() | Switch() | Store():
            return range(1)
        case Call() if operation(instruction) in ("abs", "ctlz", "cttz"):
            return range(1)
        case Call() if operation(instruction) or not instruction.intrinsic:
            return range(len(instruction.arguments))
    return range(0)


def position_of(user: Instruction, index: int) -> Instruction:
    """Returns the instruction before which that operand has to be computed."""
    return user.blocks[index].terminator if isinstance(user, Phi) else user


def replace_use(user: Instruction, index: int, value: Value) -> None:
    """Sets an operand. In a phi it sets all entries for the same block, which must agree."""
    if isinstance(user, Phi):
        for other, block in enumerate(user.blocks):
            if block is user.blocks[index]:
                user.set_operand(other, value)
    else:
        user.set_operand(index, value)


def available(position: Instruction) -> list[Value]:
    """Lists the integers that can be used just before `position`, nearest first."""
    block = position.block
    tree = DominatorTree(block.function)
    earlier = block.instructions[: block.instructions.index(position)]
    above = [b for b in tree.ancestors(block) if b is not block] if tree.is_reachable(block) else []
    values: list[Instruction | Argument] = [
        *reversed(earlier),
        *(instruction for upper in above for instruction in reversed(upper.instructions[:-1])),
        *block.function.arguments,
    ]
    return [value for value in values if is_integer(value)]
