"""The machine that runs lowered programs: registers that hold lanes, and planes of 64-bit cells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from llref.semantics.words import Width, Word

# The bits of a lane's state.
POISON = 1
CHOSEN = 2
"""Another choice (at a freeze, an undef, the address of an alloca) could give another value."""
MAYBE = 4
"""Another choice could give poison or undef. It implies CHOSEN."""
UNDEF = 8
"""Exactly undef. It implies MAYBE, and only copies keep it."""
UNSET = CHOSEN | MAYBE | UNDEF
STATE_WIDTH = 8


class Status(IntEnum):
    """How a run ended."""

    RETURNED = 0
    UB = 1
    OUT_OF_FUEL = 2
    GAVE_UP = 3
    """It did something whose meaning is unclear or not modelled, so it is no evidence."""


class Plane(IntEnum):
    CONTROL = 0
    BYTES = 1
    """Memory, a cell for each byte."""
    TYPES = 2
    """The TBAA tag that last touched each byte."""
    SCOPES = 3
    """The alias scopes under which each byte was accessed."""


class Control(IntEnum):
    """The cells of the control plane."""

    FUEL = 0
    NOISE = 1
    """The bits that the next choice takes."""
    TOP = 2
    """The first free cell of memory."""
    DOUBT = 3
    """CHOSEN if a choice steered a branch; MAYBE if another choice could have been UB."""
    FLAGS = 4
    EVENTS = 5
    TAGGED = 6
    """1 once the planes of types and scopes are in use, and so need clearing."""


class Lane(NamedTuple):
    """One scalar. A poison lane still has a value, which means nothing."""

    value: Word
    state: Word


class Machine(ABC):
    """What an operation sees of its step, and can do.

    A step has four register operands, two widths and an immediate. By custom operand 0 is the
    result. An operation decides where to go and whether to halt before it changes anything, because
    the solver runs a step again for each way that it can go.
    """

    width: Width
    other_width: Width

    @abstractmethod
    def constant(self, value: int, width: Width = 64) -> Word: ...

    @abstractmethod
    def immediate(self) -> Word:
        """64 bits."""

    @abstractmethod
    def read(self, operand: int, width: Width = None) -> Lane:
        """A register, by default of the step's width."""

    @abstractmethod
    def write(self, value: Word, state: Word, operand: int = 0) -> None: ...

    @abstractmethod
    def load(self, plane: Plane, index: Word) -> Word: ...

    @abstractmethod
    def store(self, plane: Plane, index: Word, cell: Word) -> None: ...

    @abstractmethod
    def observe(self, lane: Lane, offset: Word | None = None) -> None:
        """Adds to what the outside sees. `offset` only helps to describe it."""

    @abstractmethod
    def halt_if(self, condition: Word, status: Status, reason: str = "") -> None: ...

    @abstractmethod
    def goto_if(self, condition: Word, step: Word | None = None) -> None:
        """Ends this step and goes on at that one, or else at the next."""

    @abstractmethod
    def repeat(self) -> None:
        """Runs this step again."""

    @abstractmethod
    def save_registers(self) -> None: ...

    @abstractmethod
    def restore_registers(self) -> None:
        """Undoes all writes since the matching save, but those to operands 0 up to before 1."""

    @abstractmethod
    def get(self, cell: Control) -> Word: ...

    @abstractmethod
    def set(self, cell: Control, value: Word) -> None: ...

    def state(self, bits: int) -> Word:
        return self.constant(bits, STATE_WIDTH)

    def settle(self, index: Word) -> Word:
        """The same value. The solver goes on separately with each one that it can have."""
        return index

    def either(self, condition: Word, if_true: Lane, if_false: Lane) -> Lane:
        value = condition.pick(if_true.value, if_false.value)
        return Lane(value, condition.pick(if_true.state, if_false.state))

    def branch(self, condition: Lane) -> None:
        """Goes to the step in the immediate if the condition is true."""
        self.doubt(condition.state)
        self.goto_if(condition.value, self.immediate())

    def doubt(self, state: Word) -> None:
        self.set(Control.DOUBT, self.get(Control.DOUBT) | (state & CHOSEN + MAYBE).resize(64))

    def noise(self, width: Width, used: Word) -> Word:
        """Any bits, such as undef has. All zeros and all ones persist through a run."""
        bits = self.get(Control.NOISE)
        self.set(Control.NOISE, used.pick(bits << 13 | bits >> 51, bits))
        return bits.sign_extend(width)

    def choose(self, width: Width, used: Word) -> Lane:
        """One arbitrary value, such as a freeze gives."""
        return Lane(self.noise(width, used), self.state(CHOSEN))


Operation = Callable[[Machine], None]


def derived(state: Word) -> Word:
    """The state of something computed from lanes whose states, ORed, are `state`."""
    return state & ~UNDEF


def fragile(state: Word) -> Word:
    """The same, when the values decide whether the result is poison."""
    return derived(state) | (state & CHOSEN) << 1


def poison_if(condition: Word, state: Word) -> Word:
    return fragile(state) | condition.resize(STATE_WIDTH)


# The bits of `compare`.
WRONG = 1
UNSURE = 2
"""The lanes differ, but another choice in the source might make them agree."""
UNCOVERED = 4
"""Another choice in the target might make them differ."""


def compare(source: Lane, target: Lane) -> Word:
    """Whether the target's lane refines the source's: zero if it does, whatever is chosen."""
    bit = source.state.like
    poisoned = source.state.has(MAYBE).pick(bit(UNSURE), WRONG)
    unequal = source.state.has(CHOSEN).pick(bit(UNSURE), WRONG)
    valued = source.value.eq(target.value).pick(bit(0), unequal) | (target.state & CHOSEN) << 1
    valued = source.state.has(UNDEF).pick(target.state & MAYBE, valued)
    return source.state.has(POISON).pick(bit(0), target.state.has(POISON).pick(poisoned, valued))
