"""The interface through which a rule simplifies expressions that are not in the IR."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from miniopt.analysis.known_bits import KnownBits, Query
from miniopt.analysis.shapes import equals
from miniopt.ir import NO_FLAGS, Flags, Instruction, Predicate, Value, splat

# LLVM nests this many calls on expressions that are not in the IR.
_RECURSION_LIMIT = 3


@dataclass(slots=True)
class Simplifier(ABC):
    """`dispatch` implements it. None from a method means that nothing simpler is known."""

    query: Query
    budget: int = _RECURSION_LIMIT

    @property
    def deeper(self) -> Simplifier:
        return type(self)(self.query, self.budget - 1)

    def at(self, place: Instruction) -> Simplifier:
        return type(self)(self.query.moved(place), self.budget)

    def known(self, value: Value) -> KnownBits:
        return self.query.known(value)

    @abstractmethod
    def instruction(self, item: Instruction, operands: Sequence[Value] = ()) -> Value | None: ...

    @abstractmethod
    def binary(
        self, opcode: str, lhs: Value, rhs: Value, flags: Flags = NO_FLAGS
    ) -> Value | None: ...

    @abstractmethod
    def compare(self, predicate: Predicate, lhs: Value, rhs: Value) -> Value | None: ...

    def holds(self, predicate: str, lhs: Value, rhs: Value | int) -> bool:
        """Tells whether the comparison simplifies to true. It follows `isICmpTrue`."""
        rhs = splat(lhs.type, rhs) if isinstance(rhs, int) else rhs
        result = self.compare(Predicate(predicate), lhs, rhs)
        return result is not None and equals(result, 1)
