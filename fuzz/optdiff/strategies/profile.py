"""How a target steers the generator."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from optdiff.strategies.emitter import Emitter

Snippet = Callable[["Emitter"], object]
"""Emits one shape at the emitter's position, and leaves it in a block that is still open."""


class Feature(Enum):
    """A kind of statement. Each program enables a random subset of its profile's."""

    ARITHMETIC = auto()
    BITWISE = auto()
    SHIFTS = auto()
    DIVISION = auto()
    CASTS = auto()
    SELECTS = auto()
    LOGIC = auto()
    """Compares and their combinations, used as values."""
    INTRINSICS = auto()
    OVERFLOW = auto()
    FREEZE = auto()
    ECHOES = auto()
    """An earlier operation again: with other flags, as a sibling opcode, or undone."""
    IDIOMS = auto()
    """Bit tricks, clamps, overflow checks and the like, exact or slightly off."""
    ASSUMPTIONS = auto()
    BRANCHES = auto()
    SWITCHES = auto()
    LOOPS = auto()
    EARLY_EXITS = auto()
    """Break, continue, return, and branches to `unreachable`."""
    DEAD_BLOCKS = auto()
    MEMORY = auto()
    """Loads and stores of allocas."""
    GLOBALS = auto()
    TABLES = auto()
    POINTER_ARGUMENTS = auto()
    BULK_MEMORY = auto()
    """memcpy, memmove, memset, and loops over arrays."""
    VECTORS = auto()
    AGGREGATES = auto()
    HELPERS = auto()
    """Calls to internal functions."""
    DECLARED_CALLS = auto()


class Guard(IntEnum):
    """How far one program keeps clear of undefined behaviour."""

    FULL = 0
    """Divisors and shift amounts are made safe, and no branch tests what a flag may poison."""
    DIVISORS = 1
    """Only divisors are made safe: poison flows freely."""
    NONE = 2


SCALAR: Mapping[Feature, int] = {
    Feature.ARITHMETIC: 8,
    Feature.BITWISE: 6,
    Feature.SHIFTS: 4,
    Feature.DIVISION: 2,
    Feature.CASTS: 4,
    Feature.SELECTS: 4,
    Feature.LOGIC: 3,
    Feature.INTRINSICS: 3,
    Feature.OVERFLOW: 1,
    Feature.FREEZE: 1,
    Feature.ECHOES: 4,
    Feature.IDIOMS: 3,
    Feature.ASSUMPTIONS: 1,
    Feature.BRANCHES: 4,
    Feature.SWITCHES: 1,
    Feature.LOOPS: 2,
    Feature.EARLY_EXITS: 3,
    Feature.DEAD_BLOCKS: 1,
}
"""Weights for one function of scalar integers, without memory or calls but for intrinsics."""


@dataclass(frozen=True, eq=False)
class Profile:
    """All the generator's knobs. In a tuple to pick from, repeat an entry to give it weight."""

    weights: Mapping[Feature, int] = field(default_factory=lambda: {**SCALAR, Feature.MEMORY: 2})
    """How often each feature's statement is picked when enabled. One that is absent never is."""
    always: frozenset[Feature] = frozenset()
    """Features that no program disables."""
    feature_chance: float = 0.55
    """Each other feature's chance to be enabled. Few features at a time collide more often."""
    snippets: tuple[tuple[Snippet, int], ...] = ()
    """The target's own statements with their weights, picked at any depth in every program."""
    required: tuple[Snippet, ...] = ()
    """Each runs once in every program, at the top level, among the other statements."""
    size: tuple[int, int] = (24, 48)
    """The range of the budget of instructions. Closing loops and returning adds about a third."""
    loop_chance: float = 0.75
    """The share of programs with a loop for certain, if `weights` has loops."""
    depth: int = 3
    """How deep loops and branches nest."""
    widths: tuple[int, ...] = (8, 8, 8, 16, 16, 32, 32, 32, 64, 64, 1, 4, 7, 12, 24, 33, 65, 128)
    """A program picks up to three of these."""
    narrow_chance: float = 0.35
    """The share of programs whose arguments have 12 bits or fewer, so every input is tried."""
    guards: tuple[Guard, ...] = (Guard.FULL,) * 6 + (Guard.DIVISORS,) * 3 + (Guard.NONE,)
    flag_chances: tuple[float, ...] = (0.0, 0.05, 0.1, 0.2, 0.4)
    """A program picks one: the chance that an instruction which can carry a flag does."""
    function_attributes: tuple[str, ...] = ("",)
    """A program picks one. The text follows the parameters, so it may end in `!prof !{...}`."""
    annotation_chance: float = 0.3
    """The share of programs with `range` attributes and metadata."""
    observers: tuple[Feature | None, ...] = (None,)
    """A program picks how values that nothing uses reach the result: folded into the returned
    value (None), stored (`GLOBALS`) or passed on (`DECLARED_CALLS`). The last two show each value
    apart, so that one poison value hides no other."""
