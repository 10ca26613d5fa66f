"""A query to the analysis, through which the rules make further queries one level deeper."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from miniopt.analysis.known_bits.assumptions import Assumptions
from miniopt.analysis.known_bits.bits import KnownBits
from miniopt.ir import Instruction, Poison, Undef, Value

# How many operations deep LLVM looks.
DEPTH_LIMIT = 6
ALL_LANES = -1


@dataclass(slots=True)
class Query(ABC):
    """The rules ask through a query, and `dispatch` answers it. It follows `SimplifyQuery`."""

    assumptions: Assumptions | None
    """If this is None, neither assumptions nor dominance are used."""
    at: Instruction | None
    """The answer need only hold when control is here."""
    budget: int = DEPTH_LIMIT
    """This many more levels may be looked into."""
    lanes: int = ALL_LANES
    """A mask of the vector lanes that matter."""

    @property
    def deeper(self) -> Query:
        return type(self)(self.assumptions, self.at, self.budget - 1, self.lanes)

    @property
    def whole(self) -> Query:
        return self.of_lanes(ALL_LANES)

    def of_lanes(self, lanes: int) -> Query:
        return type(self)(self.assumptions, self.at, self.budget, lanes)

    def moved(self, at: Instruction, budget: int | None = None) -> Query:
        budget = self.budget if budget is None else budget
        return type(self)(self.assumptions, at, budget, self.lanes)

    def conditions(self, value: Value) -> list[Value]:
        return self.assumptions.conditions(value, self.at) if self.assumptions else []

    @abstractmethod
    def known(self, value: Value) -> KnownBits: ...

    @abstractmethod
    def sign_bits(self, value: Value) -> int: ...

    @abstractmethod
    def is_nonzero(self, value: Value) -> bool: ...

    @abstractmethod
    def is_never(self, value: Value, kinds: tuple[type[Poison | Undef], ...]) -> bool: ...

    def is_never_poison(self, value: Value) -> bool:
        return self.is_never(value, (Poison,))

    def is_never_undef(self, value: Value) -> bool:
        return self.is_never(value, (Undef,))

    def is_well_defined(self, value: Value) -> bool:
        """Tells whether the value is neither poison nor undef."""
        return self.is_never(value, (Poison, Undef))
