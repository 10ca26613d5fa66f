"""Lays programs out for the native driver, and runs them on a table of inputs."""

from array import array
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from llref.semantics.inputs import Table
from llref.semantics.jit.engine import Column, engine
from llref.semantics.jit.layout import SEATS
from llref.semantics.jit.words import container
from llref.semantics.operations.memory import BYTES_A_LAP
from llref.semantics.operations.pointers import MEMORY_SIZE
from llref.semantics.program import Program

_POOL = 8
"""How many runs may use all their fuel before the later groups get less."""
_LEAST_FUEL = 32
_ROWS_A_CALL = 1024  # Python answers Ctrl-C between calls
_SHRINKING = 8
"""By how much a group shrinks when its runs need more room."""
_CELL_MASK = (1 << 64) - 1


def _address(cells: "array[int]") -> int:
    return cells.buffer_info()[0]


class _Side:
    """A `%Side` of the driver, and the arrays that it points to."""

    def __init__(self, program: Program, trace: int) -> None:
        native = engine()
        sizes = [SEATS if w <= 64 else container(w) // 64 * SEATS for w in program.widths]
        offsets = list(accumulate(sizes, initial=0))
        handler = native.handler
        steps: list[int] = []
        for operation, result, a, b, c, immediate, width, other in program.steps:
            steps += (handler(operation, width, other), offsets[result], offsets[a], offsets[b])
            steps += (offsets[c], immediate, width, other)
        feeds: list[int] = []
        for index, register in enumerate(program.inputs):
            for part, offset in enumerate(range(offsets[register], offsets[register + 1], SEATS)):
                feeds += (index, 1 + part, offset)
        self._program, self._steps, self._feeds = program, array("Q", steps), array("Q", feeds)
        self._registers, cells, states = _registers(program, offsets)
        self._head = (_address(self._steps), program.start, cells, states, offsets[-1])
        first_feed = _address(self._feeds)
        self._tail = (first_feed, first_feed + 8 * len(feeds), native.traces[trace])

    def seat(self, group: int) -> int:
        """The struct's address, for groups of this size."""
        image = self._program.image
        self._image = np.repeat(np.array(image, np.uint64), group)
        self._fields = array("Q", (*self._head, self._image.ctypes.data, len(image), *self._tail))
        return _address(self._fields)


def _registers(program: Program, offsets: list[int]) -> tuple[NDArray[np.uint8], int, int]:
    """Memory with the constants in every seat, and the addresses of its cells and its states."""
    count = offsets[-1]
    cells, states = array("Q", bytes(8 * count // SEATS)), bytearray(count // SEATS)
    for (_, value, state), register in program.constants.items():
        row = offsets[register] // SEATS
        states[row] = state
        while value:
            cells[row], value, row = value & _CELL_MASK, value >> 64, row + 1
    memory = np.empty(9 * count + 64, np.uint8)
    address = memory.ctypes.data
    start = -address % 64  # a vector that straddles two cache lines is slow
    middle = start + 8 * count
    memory[start:middle].view(np.uint64).reshape(-1, SEATS).T[:] = cells
    memory[middle : middle + count].reshape(-1, SEATS).T[:] = states
    return memory, address + start, address + middle


class Native:
    """A source, and perhaps a target, ready to run."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self._sides = [_Side(program, trace) for trace, program in enumerate(programs)]
        self._harness_fuel = len(programs[0].image) // BYTES_A_LAP
        """What showing the memory costs."""
        self._group = SEATS
        while self._group > 1 and self._group * max(len(p.image) for p in programs) > MEMORY_SIZE:
            self._group //= _SHRINKING

    def sweep(self, table: Table, fuel: int, target_fuel: int = 64) -> NDArray[np.uint64]:
        """A row of `Column`s for each input. `target_fuel` is on top of what the source used."""
        native, cells = engine(), table.cells
        _, count, scalar = cells.shape
        results = np.zeros((len(Column), count + SEATS), np.uint64)  # a whole row is written
        most = fuel + self._harness_fuel
        least = min(max(fuel // 128, _LEAST_FUEL), fuel) + self._harness_fuel
        inputs = (cells.ctypes.data, scalar, count * scalar)
        outputs = (results.ctypes.data, count + SEATS)
        job = array("Q", (_POOL * most, *inputs, *outputs, least, most, target_fuel))
        group, row = self._group, 0
        while row < count:
            source, target, *_ = *(side.seat(group) for side in self._sides), 0
            while row < count:
                end = min(row + _ROWS_A_CALL, count)
                row = native.sweep(native.context, source, target, _address(job), group, row, end)
                if row < end:
                    results[:, row:] = 0
                    group //= _SHRINKING
                    break
        return results[:, :count].T
