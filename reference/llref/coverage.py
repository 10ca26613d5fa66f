"""How much of the target a check has run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

from llref.semantics.program import Program
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    Argument,
    Block,
    Branch,
    ConstantInt,
    Function,
    Global,
    Instruction,
    Unreachable,
    Value,
    local_names,
)

_NAMES_SHOWN = 3
_DETAILS = ("predicate", "align", "source_type", "path", "mask", "values", "argument_attributes")


@dataclass(frozen=True)
class Coverage:
    blocks: int = 0
    """How many blocks the target function has, not counting those shown to be dead."""
    reached: int = 0
    unreached: tuple[str, ...] = ()
    """The names of the first few blocks that no input reached."""
    ran: Set[Block] = field(default=frozenset(), compare=False, repr=False)
    """The blocks that were reached, those of callees included."""

    @staticmethod
    def of(blocks: Sequence[Block], reached: set[Block]) -> Coverage:
        missed = [block for block in blocks if block not in reached]
        names = local_names(blocks[0].function) if missed else {}
        first = tuple(f"%{names[block].removeprefix('%')}" for block in missed[:_NAMES_SHOWN])
        return Coverage(len(blocks), len(blocks) - len(missed), first, reached)

    def describe(self) -> str:
        text = f"{self.reached} of {self.blocks} block{'s' * (self.blocks != 1)} reached"
        more = self.blocks - self.reached - len(self.unreached)
        names = ", ".join(self.unreached) + f" and {more} more" * bool(more)
        return f"{text}, not {names}" if self.unreached else text


def live_blocks(function: Function) -> list[Block]:
    """Lists the blocks that are not dead on their face, in the order of the function.

    A block is dead if only a constant branch's untaken edge leads to it, or if it does nothing
    but reach `unreachable`.
    """
    found = set(depth_first(function.entry, _feasible_successors)[0])
    return [
        block
        for block in function.blocks
        if block in found
        and (block is function.entry or not isinstance(block.instructions[0], Unreachable))
    ]


def _feasible_successors(block: Block) -> list[Block]:
    last = block.terminator
    if isinstance(last, Branch) and isinstance(last.condition, ConstantInt):
        return [last.if_true if last.condition.value else last.if_false]
    return block.successors


def changed_blocks(source: Program, target: Program) -> set[Block]:
    """Gives the live blocks of either program that the other has nothing like."""
    sides = [
        {
            block: fingerprint(block)
            for function in _functions(program)
            for block in live_blocks(function)
        }
        for program in (source, target)
    ]
    prints = [set(side.values()) for side in sides]
    return {
        block
        for side, others in zip(sides, prints[::-1], strict=True)
        for block, own in side.items()
        if own not in others
    }


def _functions(program: Program) -> Iterable[Function]:
    return dict.fromkeys([program.function, *(block.function for block in program.blocks.values())])


def fingerprint(block: Block) -> object:
    """Sums up a block's instructions, apart from the names of values."""
    own = {item: index for index, item in enumerate(block.instructions)}

    def operand(value: Value) -> object:
        if isinstance(value, Instruction):
            return own.get(value, value.opcode)
        if isinstance(value, Argument):
            return "argument", value.function.arguments.index(value)
        if isinstance(value, Block):
            return "block"
        return value.name if isinstance(value, Global) else value

    return tuple(
        (
            item.opcode,
            item.type,
            item.flags,
            frozenset(item.metadata),
            *map(operand, item.operands),
            *(getattr(item, name, None) for name in _DETAILS),
        )
        for item in block.instructions
    )
