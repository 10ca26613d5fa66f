"""Describes a reduced case without the names and numbers that vary within one bug."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from miniopt.ir import (
    COMMUTATIVE_OPCODES,
    VOID,
    CallBase,
    ConstantInt,
    ICmp,
    Instruction,
    IntType,
    Literal,
    Load,
    Phi,
    Value,
)
from optdiff.triage.signatures.focus import Focus

_PASSING_ALONG = frozenset({"ret", "br", "phi", "unreachable", "alloca"})
_MOVING = frozenset({"load", "store", "getelementptr", "insertelement", "extractelement"})
_WRAP_FLAGS = frozenset({"nuw", "nsw"})
# Deeper operands belong to the surroundings of a rewrite more often than to the rewrite.
_PATTERN_DEPTH = 4


def operation(instruction: Instruction) -> str:
    """Returns the opcode, with a comparison's predicate or an intrinsic's name."""
    match instruction:
        case ICmp(predicate=predicate):
            return f"icmp {predicate}"
        case CallBase() if instruction.intrinsic:
            return re.sub(r"(\.((nx)?v\d+)?(b?f|[ip])\d+\w*)+$", "", instruction.intrinsic)
    return instruction.opcode


def label(instruction: Instruction) -> str:
    return " ".join([operation(instruction), *sorted(instruction.flags)])


def operations(code: Iterable[Instruction]) -> list[Instruction]:
    """Returns the instructions that compute something, as opposed to passing values along."""
    return [item for item in code if item.opcode not in _PASSING_ALONG]


def shape_of(focus: Focus) -> frozenset[str]:
    """Returns a set of features that should be equal for cases of one bug, and differ for two bugs.

    Without a loop, the focus of a reduced case is little more than the faulty rewrite's own
    pattern, so what feeds what counts too. A loop bug can be reached through many computations,
    and only the kinds of operation count, with which of them the pass changes.
    """
    code = operations(focus.code)
    if focus.loops:
        changes = (f"changes {_rough_label(item)}" for item in operations(focus.changed))
        return frozenset({"loop", *map(_rough_label, code), *changes})
    marks = {label(item) for item in code}
    for item in code:
        feeders = operations(value for value in item.operands if isinstance(value, Instruction))
        marks.update(f"{operation(item)} of {operation(value)}" for value in feeders)
    constants = [v for item in code for v in item.operands if isinstance(v, ConstantInt)]
    if all(abs(constant.signed) <= 1 for constant in constants):  # no constant pins the width
        computed = (item.type for item in code if not isinstance(item, Load))
        widths = {type.width for type in computed if isinstance(type, IntType)} - {1, 8}
        marks.update("over i8" if width in (16, 32, 64) else "odd width" for width in widths)
    if any(isinstance(item, Phi) or len(item.successors) > 1 for item in focus.code):
        marks.add("branches")
    return frozenset(marks)


def shape_of_lanes(focus: Focus) -> frozenset[str]:
    """Returns the features of a case for the SLP vectorizer: what its lanes compute.

    Loads, stores and insertions only make the pass start, and any of them shows the same bug.
    """
    computing = (item for item in operations(focus.code) if item.opcode not in _MOVING)
    return frozenset(map(kind_of, computing)) or shape_of(focus)


def kind_of(instruction: Instruction) -> str:
    """Returns the operation without what varies within one bug: predicates, flags and direction."""
    return _rough_label(instruction).partition(" ")[0]


def _rough_label(instruction: Instruction) -> str:
    if isinstance(instruction, ICmp):
        return " ".join(["icmp", *instruction.flags])
    name = "add" if instruction.opcode == "sub" else operation(instruction)
    flags = {"no-wrap" if flag in _WRAP_FLAGS else flag for flag in instruction.flags}
    return " ".join([name, *sorted(flags)])


@dataclass(frozen=True)
class Pattern:
    """A pattern is an expression to look for. With no operation it matches any value."""

    operation: str = ""
    flags: frozenset[str] = frozenset()
    operands: tuple[Pattern, ...] = ()
    opcode: str = ""
    """If there is one, it matches any such instruction that has the flags."""

    @staticmethod
    def of(value: Value, depth: int = _PATTERN_DEPTH) -> Pattern:
        match value:
            case Literal():
                return Pattern("constant")
            case Phi():
                return Pattern("phi")
            case Instruction() if depth:
                operands = tuple(Pattern.of(operand, depth - 1) for operand in value.operands)
                return Pattern(operation(value), value.flags, operands)
        return Pattern()

    @property
    def detail(self) -> int:
        """Returns how much it asks of a match."""
        own = bool(self.operation) + len(self.flags)
        return own + sum(operand.detail for operand in self.operands)

    def matches(self, value: Value) -> bool:
        if self.opcode:
            is_such = isinstance(value, Instruction) and value.opcode == self.opcode
            return is_such and self.flags <= value.flags  # type: ignore[attr-defined]
        if self.operation in ("", "constant"):
            return not self.operation or isinstance(value, Literal)
        if not isinstance(value, Instruction) or operation(value) != self.operation:
            return False
        orders = [value.operands]
        if value.opcode in COMMUTATIVE_OPCODES:
            orders.append(value.operands[::-1])
        return self.flags <= value.flags and any(
            all(map(Pattern.matches, self.operands, order)) for order in orders
        )


def pattern_of(focus: Focus) -> Pattern | None:
    """Returns the most particular expression in a reduced case."""
    patterns = (Pattern.of(item) for item in operations(focus.code) if item.type is not VOID)
    return max(patterns, key=lambda pattern: pattern.detail, default=None)
