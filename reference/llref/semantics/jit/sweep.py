"""Lays programs out for the native driver, and runs them on a table of inputs."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from llref.semantics.inputs import Table
from llref.semantics.jit.engine import Column, engine
from llref.semantics.jit.handlers import ROW_BYTES
from llref.semantics.jit.words import container
from llref.semantics.operations.memory import BYTES_A_LAP
from llref.semantics.program import Program

_POOL = 8
"""How many runs may use all their fuel before the others get less."""
_LEAST_FUEL = 32
_ROWS_A_CALL = 1024  # Python answers Ctrl-C between calls


def _address(cells: "array[int]") -> int:
    return cells.buffer_info()[0]


class _Side:
    """A `%Side` of the driver, and the arrays that it points to."""

    def __init__(self, program: Program, trace: int) -> None:
        native, widths = engine(), program.widths
        handler, size = native.handler, 8 + container(max(widths)) // 8
        rows: list[int] = []
        for operation, result, a, b, c, immediate, width, other in program.steps:
            code = handler(operation, width, other)
            rows += (code, result * size, a * size, b * size, c * size, immediate, width, other)
        registers = bytearray(size * len(widths))
        for (_, value, state), register in program.constants.items():
            start = register * size
            registers[start : start + size] = (value << 64 | state).to_bytes(size, "little")
        offsets = [register * size for register in program.inputs]
        self._arrays = [array("Q", cells) for cells in (rows, registers, program.image, offsets)]
        first_row, first_register, image, inputs = map(_address, self._arrays)
        start = native.trace_starts[trace]
        self.fields = array(
            "Q",
            (
                *(first_row, first_row + program.start * ROW_BYTES, first_register, len(registers)),
                *(image, len(program.image), inputs, start, start + native.traces[trace].nbytes),
            ),
        )


class Native:
    """A source, and perhaps a target, ready to run."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self._sides = [_Side(program, trace) for trace, program in enumerate(programs)]
        self.harness_fuel = len(programs[0].image) // BYTES_A_LAP
        """What showing the memory costs."""

    def sweep(self, table: Table, fuel: int, target_fuel: int = 64) -> NDArray[np.uint64]:
        """A row of `Column`s for each input. `target_fuel` is on top of what the source used."""
        native, cells = engine(), table.cells
        parameters, count, scalar = cells.shape
        results = np.zeros((count, len(Column)), np.uint64)
        header = array("Q", (cells.ctypes.data, parameters, scalar, count * scalar))
        source, target, *_ = *(_address(side.fields) for side in self._sides), 0
        fixed = native.context_start, source, target, _address(header), results.ctypes.data
        most = fuel + self.harness_fuel
        least = min(max(fuel // 128, _LEAST_FUEL), fuel) + self.harness_fuel
        pool = _POOL * most
        for start in range(0, count, _ROWS_A_CALL):
            end = min(start + _ROWS_A_CALL, count)
            pool = native.sweep(*fixed, start, end, pool, least, most, target_fuel)
        return results
