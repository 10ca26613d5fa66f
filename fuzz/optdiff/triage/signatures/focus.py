"""Finds the part of a reduced case that says which bug it is.

A reduced case holds the faulty rewrite, and also whatever it takes to see the damage. That second
part differs from hit to hit, so only what the pass changed counts, with all that it depends on.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from miniopt.analysis.loops import LoopInfo
from miniopt.ir import (
    CallBase,
    Function,
    Instruction,
    MemoryAccess,
    Module,
    print_instruction,
)

_LOCAL = re.compile(r"(%[-\w$.]+)")
_READS_MEMORY = re.compile(r"llvm\.(?:mem|lifetime|masked)")


def instructions(module: Module) -> list[Instruction]:
    return [item for function in module.definitions for item in function.instructions()]


def rewritten(source: Module, result: Module) -> tuple[int, ...]:
    """Returns the places in `instructions(source)` of those that were changed, moved or deleted.

    All values of the source must have names. One that only reads a replacement is unchanged.
    """
    kept = {
        item
        for function in source.definitions
        if (after := result.function(function.name))
        for item in _survivors(function, after)
    }
    return tuple(place for place, item in enumerate(instructions(source)) if item not in kept)


def _survivors(before: Function, after: Function) -> Iterator[Instruction]:
    names = {item.name for item in after.instructions()}
    gone = {f"%{item.name}" for item in before.instructions() if item.name not in names}
    lines = {block.name: list(map(_line, block.instructions)) for block in after.blocks}
    for item in before.instructions():
        parts = _LOCAL.split(_line(item))
        pattern = "".join(".+" if part in gone else re.escape(part) for part in parts)
        is_there = any(re.fullmatch(pattern, line) for line in lines.get(item.block.name, ()))
        if is_there and f"%{item.name}" not in gone:
            yield item


def _line(instruction: Instruction) -> str:
    return " ".join(print_instruction(instruction).split())


def has_loop(module: Module) -> bool:
    return any(LoopInfo(function).top_level for function in module.definitions)


@dataclass(frozen=True)
class Focus:
    changed: list[Instruction]
    code: list[Instruction]
    """The changed instructions and all that a pass can know of them, or everything if none changed.
    """
    loops: bool

    @staticmethod
    def of(module: Module, places: Iterable[int]) -> "Focus":
        code = instructions(module)
        changed = [code[place] for place in places]
        pending = [*(changed or code), *filter(_tells_a_fact, code)]
        reached: set[Instruction] = set()
        while pending:
            if (item := pending.pop()) not in reached:
                reached.add(item)
                pending += (value for value in item.operands if isinstance(value, Instruction))
                pending += filter(uses_memory, code) if uses_memory(item) else ()
        return Focus(changed, [item for item in code if item in reached], has_loop(module))


def _tells_a_fact(item: Instruction) -> bool:
    is_assumption = isinstance(item, CallBase) and item.intrinsic == "llvm.assume"
    is_computed = any(isinstance(value, Instruction) for value in item.operands)
    return is_assumption or (len(item.successors) > 1 and is_computed)


def uses_memory(item: Instruction) -> bool:
    if isinstance(item, CallBase):
        return not item.intrinsic or bool(_READS_MEMORY.match(item.intrinsic))
    return isinstance(item, MemoryAccess)
