"""The memory that the handlers and the driver share.

Inputs run in groups, each in a seat of its own. Whatever a run has one of, such as a register or
its fuel, is a row with an entry for each seat.
"""

from enum import IntEnum

from llref.semantics.machine import Plane
from llref.semantics.operations.pointers import MEMORY_SIZE

SEATS = 64
"""A set of seats is then one machine word."""
STEP_BYTES = 64
HALTED = 1 << 30
"""Added to a status, it is the next step of a run that has ended."""


class Field(IntEnum):
    """The cells of a step."""

    HANDLER = 0
    OPERANDS = 1
    """Four offsets into the registers' states, and into their values."""
    IMMEDIATE = 5
    WIDTH = 6
    OTHER_WIDTH = 7


class Slot(IntEnum):
    """The rows of the context that follow those of the control plane."""

    NEXT = 8
    """The step that a run waits for, in 32 bits."""
    TRACE = 9
    TRACE_END = 10
    STACK = 11
    STACK_END = 12
    SOURCE_END = 13
    FOUND = 14
    # The whole group shares the first cell of each of these.
    GROUP = 15
    """How many seats share the memory, whose cells are interleaved."""
    REGISTERS_END = 16
    CRAMPED = 17
    """Set when a run has outgrown its share of the memory, the trace or the stack."""


_ROWS = max(Slot) + 1
PLANE_STARTS = {plane: _ROWS * SEATS + (plane - 1) * MEMORY_SIZE for plane in Plane if plane}
CONTEXT_CELLS = _ROWS * SEATS + len(PLANE_STARTS) * MEMORY_SIZE
