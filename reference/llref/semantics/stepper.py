"""The machine in Python, which the interpreter runs on numbers and the solver on terms."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from llref.semantics.machine import (
    FIRST_WORLD_CELL,
    MOST_FIELDS,
    STATE_WIDTH,
    TABLE_CELLS,
    Control,
    Lane,
    Machine,
    Map,
    Status,
    Table,
    Variable,
)
from llref.semantics.program import Place, Program, Step
from llref.semantics.words import Number, Word

_ZERO = Number(0, 64)
_ONCE = (None,)


class _Leave(Exception):
    """Ends a step early."""


@dataclass(slots=True)
class _Variable:
    value: Word


class Stepper(Machine):
    """One run of a program. It is a source's, in a new world, until `enter_world` is called."""

    def __init__(
        self,
        program: Program,
        inputs: Sequence[Lane],
        fuel: int,
        noise: int = 0,
        settings: Sequence[int] = (),
    ) -> None:
        self.program = program
        self.registers = [Lane(Number(0, w), Number(0, STATE_WIDTH)) for w in program.widths]
        for (width, value, state), register in program.constants.items():
            self.registers[register] = Lane(Number(value, width), Number(state, STATE_WIDTH))
        for register, lane in zip(program.inputs, inputs, strict=True):
            self.registers[register] = lane
        self.controls: list[Word] = [_ZERO] * len(Control)
        self.tables: list[dict[int, Word]] = [{} for _ in Table]
        self.maps: list[dict[tuple[int, int], Word]] = [{} for _ in Map]
        self._shared = {Table.IMAGE: program.image, Table.SETTINGS: settings}
        self.saved: list[list[Lane]] = []
        self.reached: set[int] = set()
        """The first step of each block that the run has entered."""
        self.index = self.next = program.start
        self.step: Step = program.steps[program.start]
        self.status: Status | None = None
        self.reason = ""
        self.controls[Control.FUEL] = Number(fuel, 64)
        self.controls[Control.NOISE] = Number(noise, 64)

    def enter_world(self, earlier: Stepper, is_replaying: bool = True) -> Self:
        """Starts in the world that a run of the source has left, by default as its target."""
        self.tables = [dict(table) for table in earlier.tables]
        self.maps[Map.WORLD] = dict(earlier.maps[Map.WORLD])
        self.controls[FIRST_WORLD_CELL:] = earlier.controls[FIRST_WORLD_CELL:]
        self.controls[Control.REPLAYING] = Number(is_replaying, 64)
        return self

    def is_true(self, condition: Word) -> bool:
        assert isinstance(condition, Number)
        return bool(condition.value)

    def number(self, word: Word) -> int:
        assert isinstance(word, Number)
        return word.value

    def assign(self, holder: Any, key: Any, value: object) -> None:
        """Makes every change to the machine's state, so that the solver can take it back."""
        holder[key] = value

    def arrive(self) -> None:
        """Is called after a jump."""
        if self.next in self.program.blocks:
            self.reached.add(self.next)

    def begin(self) -> None:
        """Is called before each step."""

    @property
    def place(self) -> Place:
        return self.program.places[self.index]

    def run(self) -> Status:
        steps = self.program.steps
        while self.status is None:
            step = self.step = steps[self.index]
            self.width, self.other_width = step[6:]
            self.next = self.index + 1
            self.begin()
            try:
                step[0](self)
            except _Leave:
                if self.status is not None:
                    break
            self.index = self.next
        return self.status

    def fork(self) -> Self:
        other = copy.copy(self)
        other.registers, other.saved = list(self.registers), list(self.saved)
        other.controls, other.reached = list(self.controls), set(self.reached)
        other.tables = [dict(table) for table in self.tables]
        other.maps = [dict(map) for map in self.maps]
        return other

    def operand(self, position: int) -> int:
        return cast(int, self.step[position + 1])

    def constant(self, value: int, width: int = 64) -> Word:
        return Number(value, width)

    def immediate(self) -> Word:
        return Number(self.step[5], 64)

    def read(self, operand: int, width: int | None = None) -> Lane:
        return self.registers[self.operand(operand)]

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        self.assign(self.registers, self.operand(operand), Lane(value, state))

    def get(self, cell: Control) -> Word:
        return self.controls[cell]

    def set(self, cell: Control, value: Word) -> None:
        self.assign(self.controls, cell, value)

    def load(self, table: Table, index: Word, offset: int = 0) -> Word:
        at = self.number(index) + offset
        if table < Table.IMAGE:
            return self.tables[table].get(at, _ZERO)
        cells = self._shared[table]
        return Number(cells[at], 64) if at < len(cells) else _ZERO

    def store(self, table: Table, index: Word, cell: Word, offset: int = 0) -> None:
        if (at := self.number(index) + offset) + MOST_FIELDS >= TABLE_CELLS:
            self.halt_if(Number(1, 1), Status.GAVE_UP, "it uses too much memory")
        self.assign(self.tables[table], at, cell)

    def fetch(self, map: Map, space: Word, key: Word) -> Word:
        return self.maps[map].get((self.number(space), self.number(key)), _ZERO)

    def put(self, map: Map, space: Word, key: Word, cell: Word) -> None:
        self.assign(self.maps[map], (self.number(space), self.number(key)), cell)

    def variable(self, initial: Word) -> Variable:
        return _Variable(initial)

    def when(self, condition: Word) -> Iterable[None]:
        return _ONCE if self.is_true(condition) else ()

    def loop(self, condition: Callable[[], Word]) -> Iterator[None]:
        while self.is_true(condition()):
            yield

    def each(self, count: Word | int) -> Iterator[Word]:
        return (
            Number(i, 64) for i in range(count if isinstance(count, int) else self.number(count))
        )

    def halt_if(self, condition: Word, status: Status, reason: str = "") -> None:
        if self.is_true(condition):
            self.status, self.reason = status, reason
            raise _Leave

    def goto_if(self, condition: Word, step: Word | None = None) -> None:
        if self.is_true(condition):
            if step is not None:
                self.next = self.number(step)
                self.arrive()
            raise _Leave

    def save_registers(self) -> None:
        self.saved.append(list(self.registers))

    def restore_registers(self) -> None:
        kept = slice(self.operand(0), self.operand(1))
        restored = list(self.saved.pop())
        restored[kept] = self.registers[kept]
        self.registers = restored
