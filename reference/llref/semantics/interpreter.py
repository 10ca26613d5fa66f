"""Runs one input in Python, and keeps what is needed to explain the run to a person."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from llref.semantics.floats.formats import FORMATS
from llref.semantics.inputs import Assignment, Setting
from llref.semantics.machine import (
    CHOSEN,
    POISON,
    STATE_WIDTH,
    UNSURE,
    WRONG,
    Control,
    Lane,
    Map,
    Space,
)
from llref.semantics.operations import events
from llref.semantics.operations.draws import FORMAT_SHIFT, NO_WIDTH, WIDTH_SHIFT, Draw
from llref.semantics.program import Lowered, Place, Role
from llref.semantics.stepper import Stepper
from llref.semantics.words import Number, Word
from miniopt.ir import Block, Branch, Jump, Switch, Value

Reader: TypeAlias = Callable[[Value], int | None]
"""Gives the current value of an integer or pointer; None if it is poison or depends on a choice."""
OnBlock: TypeAlias = Callable[[Block, Reader], None]
SOURCE, TARGET = 0, 1


class Difference(NamedTuple):
    """The first thing that the target shows which the source did not."""

    expected: Lane
    seen: Lane
    what: str
    address: int | None
    place: Place
    origin: Place | None
    """Where the poison comes from, if the target shows poison."""


class Drawn(NamedTuple):
    setting: Setting
    width: int | None
    """The width of an integer or a float."""
    float_type: str


def lanes_of(lowered: Lowered, assignment: Assignment) -> list[Lane]:
    """Gives what each parameter's register holds on an input."""
    values, settings = assignment
    return [
        Lane(
            Number(len(settings) if p.role is Role.SETTINGS else value or 0, p.width),
            Number(value is None, STATE_WIDTH),
        )
        for p, value in zip(lowered.parameters, values, strict=True)
    ]


class Interpreter(Stepper):
    def __init__(
        self, lowered: Lowered, side: int, assignment: Assignment, fuel: int, noise: int = 0
    ) -> None:
        settings = [cell for setting in assignment.settings for cell in setting]
        super().__init__(
            lowered.programs[side], lanes_of(lowered, assignment), fuel, noise, settings
        )
        self.lowered, self.assignment, self._fuel = lowered, assignment, fuel
        self.on_block: OnBlock | None = None
        self.difference: Difference | None = None
        self.unsure_at: Place | None = None
        self.unclear: tuple[Place, str] | None = None
        """Where and why a target's run first became unclear."""
        self.has_poison_in_memory = self.shows_choice = False
        self.events: dict[int, int] = {}
        """The marker of each event, by its number."""
        self._origins: dict[object, Place] = dict.fromkeys(self.program.inputs, "the input")
        self._poisoned: list[tuple[Word, Place]] = []

    @property
    def iterations(self) -> int:
        return self._fuel - self.number(self.get(Control.FUEL))

    @property
    def doubts(self) -> int:
        return self.number(self.get(Control.DOUBT))

    @property
    def is_unwinding(self) -> bool:
        return bool(self.number(self.get(Control.UNWINDING)))

    def draws(self) -> Sequence[Drawn]:
        """Lists the values that the outside has supplied, in this run or in the source's."""
        found = []
        for index in range(self.number(self.get(Control.DRAW_COUNT))):
            draw = Draw(self, index)
            space, key, value, form = map(
                self.number, (draw.space, draw.key, draw.value, draw.form)
            )
            if width := form >> WIDTH_SHIFT:
                value &= (1 << width) - 1
                setting = Setting(space, key, value, form & POISON)
                type = ("", *FORMATS)[form % (1 << WIDTH_SHIFT) >> FORMAT_SHIFT]
                found.append(Drawn(setting, None if width == NO_WIDTH else width, type))
        return found

    def poison_origin(self, value: Word | None = None) -> Place | None:
        """Gives the origin of the poison that this step has read, or of that very value."""
        same = (origin for word, origin in self._poisoned if word is value)
        return next(same, self._poisoned[0][1] if self._poisoned else None)

    def origin_of(self, register: int) -> Place:
        return self._origins.get(register, "a constant")

    def value_of(self, value: Value) -> int | None:
        if value not in self.program.values:  # it is computed from a float that is not modelled
            return None
        lane = self.registers[self.program.values[value][0]]
        return None if self.number(lane.state) else self.number(lane.value)

    def begin(self) -> None:
        self._poisoned.clear()
        if self.step[0] in (events.begin_call, events.begin_volatile):
            number = self.number(self.get(Control.EVENTS)) + 1
            self.events[number] = self.step[5] >> events.MARKER_SHIFT

    def arrive(self) -> None:
        super().arrive()
        if self.on_block and (block := self.program.blocks.get(self.next)):
            self.on_block(block, self.value_of)

    def read(self, operand: int, width: int | None = None) -> Lane:
        register = self.operand(operand)
        lane = self.registers[register]
        if self.number(lane.state) & POISON:
            self._poisoned.append((lane.value, self._origins.get(register) or self._constant()))
        return lane

    def _constant(self) -> Place:
        """Names a poison constant by its user. A branch is none, as it only hands it to a phi."""
        return "a constant" if isinstance(self.place, Jump | Branch | Switch) else self.place

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        super().write(value, state, operand)
        if self.number(state) & POISON:
            self._origins[self.operand(operand)] = self.poison_origin(value) or self.place

    def fetch(self, map: Map, space: Word, key: Word) -> Word:
        cell = super().fetch(map, space, key)
        if self._holds_poison(space, cell):
            name = self.number(space), self.number(key)
            self._poisoned.append((cell, self._origins.get(name, "the caller's memory")))
            self.has_poison_in_memory = True
        return cell

    def put(self, map: Map, space: Word, key: Word, cell: Word) -> None:
        super().put(map, space, key, cell)
        if self._holds_poison(space, cell) and map is Map.RUN:
            self._origins[self.number(space), self.number(key)] = self.poison_origin() or self.place
            self.has_poison_in_memory = True

    def _holds_poison(self, space: Word, cell: Word) -> bool:
        is_byte = self.number(space) & 0xFF in (Space.BYTES, Space.INITIAL, Space.OUTPUT)
        return is_byte and bool(self.number(cell) & POISON)

    def compare(self, expected: Lane, seen: Lane, what: str = "", at: Word | None = None) -> None:
        super().compare(expected, seen)
        if self.unsure_at is None and self.number(self.get(Control.DIFFERENCES)) & UNSURE:
            self.unsure_at = self.place
        if self.difference is None and self.number(self.get(Control.DIFFERENCES)) & WRONG:
            origin = self._poisoned[-1][1] if self._poisoned else self.place
            origin_or_none = origin if self.number(seen.state) & POISON else None
            address = None if at is None else self.number(at)
            self.difference = Difference(expected, seen, what, address, self.place, origin_or_none)

    def note_shown(self, state: Word) -> None:
        self.shows_choice |= self.number(state) & CHOSEN + POISON == CHOSEN

    def unclear_if(self, condition: Word, reason: str) -> None:
        super().unclear_if(condition, reason)
        if self.unclear is None and self.is_true(condition):
            self.unclear = self.place, reason
