"""Runs one input in Python, and keeps track of where each poison value came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from llref.semantics.machine import CHOSEN, MAYBE, POISON, STATE_WIDTH, Control, Lane, Plane
from llref.semantics.program import Place, Program
from llref.semantics.stepper import Stepper
from llref.semantics.words import Number, Word
from miniopt.ir import Block, Value

Reader: TypeAlias = Callable[[Value], int | None]
"""The current value of an integer or pointer; None if it is poison or depends on a choice."""
OnBlock: TypeAlias = Callable[[Block, Reader], None]


def lanes_for(program: Program, values: Sequence[int | None]) -> list[Lane]:
    return [
        Lane(Number(value or 0, program.widths[register]), Number(value is None, STATE_WIDTH))
        for register, value in zip(program.inputs, values, strict=True)
    ]


class Interpreter(Stepper):
    def __init__(
        self,
        program: Program,
        values: Sequence[int | None],
        fuel: int,
        noise: int = 0,
        on_block: OnBlock | None = None,
    ) -> None:
        super().__init__(program, lanes_for(program, values), fuel, noise)
        self._fuel, self._on_block = fuel, on_block
        self._origins: dict[object, Place] = dict.fromkeys(program.inputs, "the input")
        self._poisoned: list[tuple[Word, Place]] = []
        self.observed_origins: list[Place] = []

    @property
    def laps(self) -> int:
        return self._fuel - self.number(self.get(Control.FUEL))

    @property
    def doubts(self) -> int:
        return self.number(self.get(Control.DOUBT))

    def poison_origin(self, value: Word | None = None) -> Place | None:
        """Of what this step has read: of that very value, if it is among them."""
        same = (origin for word, origin in self._poisoned if word is value)
        return next(same, self._poisoned[0][1] if self._poisoned else None)

    def value_of(self, value: Value) -> int | None:
        lane = self.registers[self.program.values[value][0]]
        return None if self.number(lane.state) else self.number(lane.value)

    def begin(self) -> None:
        self._poisoned.clear()

    def arrive(self) -> None:
        if self._on_block and (block := self.program.blocks.get(self.next)):
            self._on_block(block, self.value_of)

    def read(self, operand: int, width: int | None = None) -> Lane:
        register = self.operand(operand)
        lane = self.registers[register]
        if self.number(lane.state) & POISON:
            self._poisoned.append((lane.value, self._origins.get(register, self.place)))
        return lane

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        super().write(value, state, operand)
        if self.number(state) & POISON:
            self._origins[self.operand(operand)] = self.poison_origin(value) or self.place

    def load(self, plane: Plane, index: Word) -> Word:
        cell = super().load(plane, index)
        if origin := self._origins.get((plane, self.number(index))):
            self._poisoned.append((cell, origin))
        return cell

    def store(self, plane: Plane, index: Word, cell: Word) -> None:
        super().store(plane, index, cell)
        if self._poisoned and self.number(cell) & POISON:
            self._origins[plane, self.number(index)] = self._poisoned[0][1]
        else:
            self._origins.pop((plane, self.number(index)), None)

    def observe(self, lane: Lane, offset: Word | None = None) -> None:
        super().observe(lane, offset)
        self.observed_origins.append(self.poison_origin() or self.place)


class _Scripted(Interpreter):
    """Takes its choices from a script, and then the first way of each."""

    script: list[int]
    arities: list[int]
    widest: int

    def _decide(self, arity: int) -> int:
        self.arities.append(arity)
        if len(self.script) < len(self.arities):
            self.script.append(0)
        return self.script[len(self.arities) - 1]

    def branch(self, condition: Lane) -> None:
        if self.number(condition.state) & CHOSEN:
            condition = Lane(Number(self._decide(2), 1), condition.state & MAYBE)
        super().branch(condition)

    def choose(self, width: int, used: Word) -> Lane:
        if width <= self.widest and self.is_true(used):
            return Lane(Number(self._decide(1 << width), width), self.state(0))
        return super().choose(width, used)


def every_way(
    program: Program, values: Sequence[int | None], fuel: int, widest: int
) -> Iterator[Interpreter]:
    """A finished run for each way through the branches that depend on a choice.

    Also for each value of each freeze of up to `widest` bits, which is then no longer a choice.
    """
    script: list[int] = []
    while True:
        run = _Scripted(program, values, fuel)
        run.script, run.arities, run.widest = script, [], widest
        run.run()
        yield run
        while script and script[-1] + 1 == run.arities[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1
