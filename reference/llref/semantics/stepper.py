"""The machine in Python, which the interpreter runs on numbers and the solver on terms."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

from llref.semantics.machine import STATE_WIDTH, Control, Lane, Machine, Plane, Status
from llref.semantics.program import Place, Program, Step
from llref.semantics.words import Number, Word

MAX_OBSERVATIONS = 1 << 21
_ZERO = Number(0, 64)


class Observation(NamedTuple):
    lane: Lane
    place: Place
    offset: Word | None


class _Leave(Exception):
    """Ends a step early."""


class Stepper(Machine):
    def __init__(self, program: Program, inputs: Sequence[Lane], fuel: int, noise: int) -> None:
        self.program = program
        self.registers = [Lane(Number(0, w), Number(0, STATE_WIDTH)) for w in program.widths]
        for (width, value, state), register in program.constants.items():
            self.registers[register] = Lane(Number(value, width), Number(state, STATE_WIDTH))
        for register, lane in zip(program.inputs, inputs, strict=True):
            self.registers[register] = lane
        self.planes: list[dict[int, Word]] = [{} for _ in Plane]
        self.saved: list[list[Lane]] = []
        self.observations: list[Observation] = []
        self.index = self.next = program.start
        self.step: Step = program.steps[program.start]
        self.status: Status | None = None
        self.reason = ""
        initial = {Control.FUEL: fuel, Control.NOISE: noise, Control.TOP: len(program.image)}
        for cell, number in initial.items():
            self.set(cell, Number(number, 64))

    def is_true(self, condition: Word) -> bool:
        assert isinstance(condition, Number)
        return bool(condition.value)

    def number(self, word: Word) -> int:
        assert isinstance(word, Number)
        return word.value

    def arrive(self) -> None:
        """Called after a jump."""

    def begin(self) -> None:
        """Called before each step."""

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
        other.planes = [dict(plane) for plane in self.planes]
        other.observations = list(self.observations)
        return other

    def operand(self, position: int) -> int:
        return self.step[1:5][position]

    def constant(self, value: int, width: int = 64) -> Word:
        return Number(value, width)

    def immediate(self) -> Word:
        return Number(self.step[5], 64)

    def read(self, operand: int, width: int | None = None) -> Lane:
        return self.registers[self.operand(operand)]

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        self.registers[self.operand(operand)] = Lane(value, state)

    def load(self, plane: Plane, index: Word) -> Word:
        at, image = self.number(index), self.program.image
        cell = self.planes[plane].get(at)
        if cell is None:
            return Number(image[at], 64) if plane is Plane.BYTES and at < len(image) else _ZERO
        return cell

    def store(self, plane: Plane, index: Word, cell: Word) -> None:
        self.planes[plane][self.number(index)] = cell

    def get(self, cell: Control) -> Word:
        return self.planes[Plane.CONTROL].get(cell, _ZERO)

    def set(self, cell: Control, value: Word) -> None:
        self.planes[Plane.CONTROL][cell] = value

    def observe(self, lane: Lane, offset: Word | None = None) -> None:
        full = Number(len(self.observations) >= MAX_OBSERVATIONS, 1)
        self.halt_if(full, Status.GAVE_UP, "it shows too much to the outside")
        self.observations.append(Observation(lane, self.place, offset))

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

    def repeat(self) -> None:
        self.next = self.index

    def save_registers(self) -> None:
        self.saved.append(list(self.registers))

    def restore_registers(self) -> None:
        kept = slice(self.operand(0), self.operand(1))
        restored = list(self.saved.pop())
        restored[kept] = self.registers[kept]
        self.registers = restored
