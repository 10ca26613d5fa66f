"""Lays programs out for the native driver, and runs them on a table of inputs."""

import ctypes
from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llref.semantics.inputs import Table
from llref.semantics.jit.engine import Column, engine
from llref.semantics.jit.layout import SEATS
from llref.semantics.jit.words import container
from llref.semantics.operations.memory import BYTES_A_LAP
from llref.semantics.operations.pointers import MEMORY_SIZE
from llref.semantics.program import MAX_WIDTH, Program

_POOL = 8
"""How many runs may use all their fuel before the later groups get less."""
_LEAST_FUEL = 32
_ROWS_A_CALL = 1024  # Python answers Ctrl-C between calls
_SHRINKING = 8
"""By how much a group shrinks when its runs need more room."""
_CELL_MASK = (1 << 64) - 1
_LINE_BYTES = 64  # a vector that straddles two cache lines is slow
_REGISTER_SIZES = [container(width) // 64 * SEATS for width in range(MAX_WIDTH + 1)]
_NO_BYTES = ctypes.c_char * 0


def _address(buffer: Any) -> int:
    return ctypes.addressof(_NO_BYTES.from_buffer(buffer))


class _Side:
    """A `%Side` of the driver, and the arrays that it points to."""

    def __init__(self, program: Program, trace: int) -> None:
        self._program, self._trace = program, engine().traces[trace]
        sizes = map(_REGISTER_SIZES.__getitem__, program.widths)
        at = self._offsets = list(accumulate(sizes, initial=0))
        handler = engine().handler
        steps: list[int] = []
        for operation, result, a, b, c, immediate, width, other in program.steps:
            code = handler(operation, width, other)
            steps += (code, at[result], at[a], at[b], at[c], immediate, width, other)
        self._steps = array("Q", steps)
        self._constants: list[int] = []
        for (width, value, state), register in program.constants.items():
            self._constants += (at[register], state, value & _CELL_MASK)
            if width > 64:
                for offset in range(at[register] + SEATS, at[register + 1], SEATS):
                    value >>= 64
                    self._constants += (offset, state, value & _CELL_MASK)
        self._registers = bytearray(9 * at[-1] + _LINE_BYTES)

    def prepare(self, table: Table, group: int) -> int:
        """Gives the struct's address, for groups of this size."""
        program, at, (_, parts, count) = self._program, self._offsets, table.cells.shape
        triples = self._constants.copy()
        for index, register in enumerate(program.inputs):
            state = index * parts * count
            for part, offset in enumerate(range(at[register], at[register + 1], SEATS), 1):
                triples += (state, state + part * count, offset)
        self._triples = array("Q", triples)
        self._image = np.array(program.image, np.uint64).repeat(group)
        cells = _address(self._registers)
        cells += -cells % _LINE_BYTES
        constants = _address(self._triples)
        self._fields = array(
            "Q",
            (
                *(_address(self._steps), program.start, cells, cells + 8 * at[-1], at[-1]),
                *(_address(self._image), len(program.image), constants),
                *(constants + 8 * len(self._constants), constants + 8 * len(triples), self._trace),
            ),
        )
        return _address(self._fields)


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
        native, count = engine(), len(table)
        results = np.zeros((len(Column), count + SEATS), np.uint64)  # a whole row is written
        most = fuel + self._harness_fuel
        least = min(max(fuel // 128, _LEAST_FUEL), fuel) + self._harness_fuel
        arrays = (_address(table.cells), _address(results), count + SEATS)
        job = array("Q", (_POOL * most, *arrays, least, most, target_fuel))
        group, row = self._group, 0
        while row < count:
            source, target, *_ = *(side.prepare(table, group) for side in self._sides), 0
            while row < count:
                end = min(row + _ROWS_A_CALL, count)
                row = native.sweep(native.context, source, target, _address(job), group, row, end)
                if row < end:
                    results[:, row:] = 0
                    group //= _SHRINKING
                    break
        return results[:, :count].T
