"""Compares a reduced case with what a pass made of it, and says in words what the pass did.

All values of the source must have names. A pass keeps those, which pairs the instructions.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from miniopt.analysis.loops import LoopInfo
from miniopt.ir import (
    CallBase,
    Constant,
    Instruction,
    Literal,
    Module,
    Return,
    Value,
    print_instruction,
)
from optdiff.triage.signatures.focus import instructions, rewritten
from optdiff.triage.signatures.shape import operation

BRANCH = "into a branch"
_NAMED = 3
# A pass adds and removes these on the way to what it is after.
_PLUMBING = ("br", "ret", "phi", "unreachable", "bitcast", "lifetime.start", "lifetime.end")


@dataclass(frozen=True)
class Change:
    source: Module
    result: Module

    @cached_property
    def before(self) -> list[Instruction]:
        """The instructions of the source that were changed, moved or deleted."""
        code = instructions(self.source)
        return [code[place] for place in rewritten(self.source, self.result)]

    @cached_property
    def originals(self) -> dict[Instruction, Instruction]:
        """Maps each instruction of the result that the source has too to that one."""
        earlier = dict(_identities(self.source))
        return {item: earlier[key] for key, item in _identities(self.result) if key in earlier}

    @cached_property
    def lost(self) -> list[Instruction]:
        """The changed instructions of the source whose operation the result has less often."""
        fewer = _counts(self.source) - _counts(self.result)
        return [item for item in self.before if _name(item) in fewer]

    @property
    def gained(self) -> list[str]:
        """The operations that the result has more often than the source."""
        return _telling(_counts(self.result) - _counts(self.source))

    def has_kept(self, item: Instruction) -> bool:
        """Whether an instruction of the result computes from what it did in the source."""
        if (original := self.originals.get(item)) is None:
            return False
        old, new = ([v.name or v for v in one.operands] for one in (original, item))
        return old == new and operation(item) == operation(original)

    def describe(self) -> str:
        """Returns a phrase that has the pass as its subject, or "" if no instruction differs."""
        old, new = _counts(self.source), _counts(self.result)
        lost, gained = _telling(old - new), self.gained
        moved = _telling(map(_name, self._moved()))
        loops, loops_after = _loops(self.source), _loops(self.result)
        if outlined := [f for f in self.result.definitions if not self.source.function(f.name)]:
            code = (item for function in outlined for item in function.instructions())
            own = _telling(name for name in map(_name, code) if name in old)
            return f"moves {_listed(own)} to a new function"
        if loops and not loops_after:
            return f"removes a loop with {_listed(lost)}" if lost else "removes a loop"
        if loops and _has_vectors(self.result) and not _has_vectors(self.source):
            return f"vectorizes a loop with {_listed(_telling(old))}"
        if loops_after > loops > 0:
            return "splits a loop in two" if loops_after == loops + 1 else "makes copies of a loop"
        if (new - old)["br i1"] and lost and gained in ([], ["freeze"]):
            return f"moves {_listed(moved)} and " * bool(moved) + f"turns {_listed(lost)} {BRANCH}"
        if lost and gained:
            return f"replaces {_listed(lost)} with {_listed(gained)}"
        if lost:
            return self._folding() or f"drops {_listed(lost)}"
        if moved and len(gained) < _NAMED:
            return f"moves {_listed(moved)}"
        changed = _telling(map(_name, self.before))
        if gained:
            verb = f"rewrites {_listed(changed)} with" if changed else "adds"
            return f"{verb} {_listed(gained)}"
        if rewiring := self._folding() or self._rewiring():
            return rewiring
        if changed:
            return f"rearranges {_listed(changed)}"
        return "changes the control flow" if old != new or self.before else ""

    def _folding(self) -> str:
        """Describes a returned value that has become a constant."""
        for item, original in self.originals.items():
            match item, original:
                case Return(value=Literal()), Return(value=Instruction() as folded):
                    value = print_instruction(item).split()[-1]
                    to = f"`{value}`" if re.fullmatch(r"[-+.\w]+", value) else "a constant"
                    return f"folds `{_name(folded)}` to {to}"
        return ""

    def _moved(self) -> Iterator[Instruction]:
        """Yields the instructions that are in another block, or ahead of one that they followed."""
        place = {item: index for index, item in enumerate(instructions(self.source))}
        pairs = list(self.originals.items())
        for index, (item, original) in enumerate(pairs):
            later = (o for i, o in pairs[index + 1 :] if i.block is item.block)
            is_ahead = any(o.block is original.block and place[o] < place[original] for o in later)
            has_left = original.block.name in {b.name for b in item.function.blocks} - {
                item.block.name
            }
            if is_ahead or has_left:
                yield item

    def _rewiring(self) -> str:
        for item, original in self.originals.items():
            old, new = (list(map(_spelling, one.operands)) for one in (original, item))
            if old != new and Counter(old) == Counter(new):
                return f"swaps the operands of `{_name(item)}`"
            for was, now in zip(original.operands, item.operands, strict=False):
                if _spelling(was) == _spelling(now) or item.successors:
                    continue
                if not isinstance(was, Instruction):
                    what = "a constant" if isinstance(was, Constant) else "an operand"
                    return f"changes {what} of `{_name(item)}`"
                if _spelling(now) in map(_spelling, was.operands):
                    return f"bypasses `{_name(was)}`"
                if isinstance(now, Constant):
                    return f"folds `{_name(was)}` to a constant"
                if now in self.originals or not isinstance(now, Instruction):
                    return f"uses another value in place of `{_name(was)}`"
        return ""


def _counts(module: Module) -> Counter[str]:
    return Counter(map(_name, instructions(module)))


def _identities(module: Module) -> Iterator[tuple[tuple[str, str, str, int], Instruction]]:
    """Identifies an instruction by its name and operation, or if it has none by its order."""
    for function in module.definitions:
        seen = Counter[tuple[str, str]]()
        for item in function.instructions():
            seen[look := (item.name, operation(item).partition(" ")[0])] += 1
            yield (function.name, *look, seen[look]), item


def _spelling(value: Value) -> object:
    return value if isinstance(value, Literal) else value.name


def _name(item: Instruction) -> str:
    if item.opcode == "br" and len(item.successors) > 1:
        return "br i1"
    if isinstance(item, CallBase) and not item.intrinsic:
        return item.opcode
    return operation(item) + " volatile" * ("volatile" in item.flags)


def _telling(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name.partition(" ")[0] not in _PLUMBING]


def _loops(module: Module) -> int:
    pending = [loop for function in module.definitions for loop in LoopInfo(function).top_level]
    for loop in pending:
        pending += loop.children
    return len(pending)


def _has_vectors(module: Module) -> bool:
    return any(item.type is not item.type.scalar for item in instructions(module))


def _listed(names: Sequence[str]) -> str:
    """Names the last few operations, which are nearest to the result."""
    if len(names) > _NAMED + 1:
        return f"{', '.join(f'`{name}`' for name in names[-_NAMED:])} and more"
    *others, last = [f"`{name}`" for name in names] or ["no operation"]
    return f"{', '.join(others)} and {last}" if others else last
