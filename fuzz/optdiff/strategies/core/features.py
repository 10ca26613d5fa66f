"""The kinds of statement that a program may have, and how far it avoids undefined behaviour."""

from collections.abc import Mapping
from enum import Enum, IntEnum, auto


class Feature(Enum):
    """A kind of statement. Each program enables a random subset of its profile's.

    `FLOATS`, `VECTORS`, `POINTERS` and `AGGREGATES` also add those types to the program, whose
    selects, phis, loops, calls and accesses then take them like integers.
    """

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
    """An earlier operation is repeated with other flags or a related opcode, or is undone."""
    IDIOMS = auto()
    """Bit tricks, clamps, overflow checks and the like, exact or slightly off."""
    EXPRESSIONS = auto()
    """Small trees of a few operations, in which the same operands and constants recur."""
    ASSUMPTIONS = auto()
    HINTS = auto()
    """`llvm.expect`, `llvm.is.constant`, and assumptions about pointers."""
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
    FLOATS = auto()
    VECTORS = auto()
    POINTERS = auto()
    AGGREGATES = auto()
    HELPERS = auto()
    """Calls to internal functions."""
    DECLARED_CALLS = auto()


class Guard(IntEnum):
    """Says how far one program keeps clear of undefined behaviour."""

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
"""These weights give one function of scalar integers, with no memory and only intrinsic calls."""
