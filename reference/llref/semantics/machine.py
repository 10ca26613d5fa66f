"""The machine that runs lowered programs: registers, tables, sparse maps and control cells.

The source runs first and *records*: it decides what the outside world holds and does, and logs
what the outside sees. The target then *replays* in that same world, and is compared with the log.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from typing import NamedTuple, Protocol

from llref.semantics.words import Width, Word

# The bits of a lane's state.
POISON = 1
CHOSEN = 2
"""Another choice (at a freeze, an undef, the address of an alloca) could give another value."""
MAYBE = 4
"""Another choice could give poison or undef. It implies CHOSEN."""
UNDEF = 8
"""The lane is exactly undef. It implies MAYBE, and only copies keep it."""
FROM_UNDEF = 16
"""The lane was computed from undef and not frozen since, so each use may see another value."""
UNSET = CHOSEN | MAYBE | UNDEF | FROM_UNDEF
ANY_SIGN = 32
"""The float's sign is a choice, as that of a NaN result is, or of a zero under `nsz`."""
OWN_PAYLOAD = 64
"""The float is a NaN that another choice could make quiet, with its payload or without any."""
ANY_PAYLOAD = 128
"""Different payloads have met in the NaN, so it may have any. This implies OWN_PAYLOAD."""
FLOAT_CHOICES = ANY_SIGN | OWN_PAYLOAD | ANY_PAYLOAD
"""These imply CHOSEN, and say that nothing else about a float is a choice. Copies keep them."""
STATE_WIDTH = 8

# The bits of `Control.DIFFERENCES`, which say how the target's run compares with the source's.
WRONG = 1
UNSURE = 2
"""The two differ, but another choice in the source might make them agree."""
UNCOVERED = 4
"""Another choice in the target might make them differ."""
UNCLEAR = 8
"""The target did something whose meaning is unclear, so its agreement is no evidence."""
LESS_DEFINED = 16
"""The target depends on undef where the source does not, which is wrong if the undef matters."""

TABLE_CELLS = 1 << 22
"""The most cells that one run may use in a table."""
MOST_FIELDS = 16
"""The most cells in one row of a table."""


class Status(IntEnum):
    """How a run ended."""

    RETURNED = 0
    """It ended without UB: by returning, unwinding or trapping, or in a call that stays away."""
    UB = 1
    OUT_OF_FUEL = 2
    GAVE_UP = 3
    """It did something whose meaning is unclear or not modelled, so it is no evidence."""


class Table(IntEnum):
    """Arrays of 64-bit cells. A cell holds anything until it is stored, and outlives the run."""

    LOG = 0
    """What the source showed to the outside, and what it decided that the outside does."""
    OBJECTS = auto()
    PROMISES = auto()
    WRITTEN = auto()
    """The bytes of visible memory that this run has written."""
    HANDLES = auto()
    """The pointers through which an unknown function can reach memory."""
    DRAWS = auto()
    """The values that the outside has supplied."""
    IMAGE = auto()
    """The program's description of its globals. It is read-only."""
    SETTINGS = auto()
    """The values that the input wants the outside to supply. It is read-only."""


class Map(IntEnum):
    """Sparse maps from a space and a key to a 64-bit cell, which is zero until it is stored."""

    RUN = 0
    """Emptied before each run."""
    WORLD = 1
    """Emptied before each run of the source, and kept for the target."""


class Space(IntEnum):
    """What a map's key stands for. `Space.at` adds an epoch or an owner to it."""

    BYTES = auto()
    """Bytes that the run has written, by address."""
    SHOWN = auto()
    """The source's bytes as the outside last read them."""
    TYPES = auto()
    SCOPES = auto()
    MARKS = auto()
    """How each byte has been accessed under one promise."""
    INITIAL = auto()
    """Bytes that the outside put in visible memory, before the run or in a call."""
    OUTPUT = auto()
    """Bytes that an unknown function wrote through a pointer that it was given."""
    RESULT = auto()
    BEHAVIOUR = auto()
    FACTS = auto()
    """What the source settled about a callee the first time that it called it."""
    ALLOCATIONS = auto()
    """How many allocations the run has tried, and the sizes of the source's."""
    GROUPED = auto()
    """What the last access with `!invariant.group` found in a byte, or left there."""

    def at(self, number: Word) -> Word:
        return number << SPACE_BITS | int(self)


SPACE_BITS = 8


class Control(IntEnum):
    """Single cells of a run. The engine sets the first three, and the rest start at zero."""

    FUEL = 0
    NOISE = auto()
    """The bits that the next choice takes."""
    REPLAYING = auto()
    """1 in the target's run."""
    DOUBT = auto()
    """CHOSEN if a choice steered a branch; MAYBE if another choice could have been UB."""
    DIFFERENCES = auto()
    FLAGS = auto()
    CURSOR = auto()
    """The next cell of the log."""
    EVENTS = auto()
    """How many unknown calls with effects and volatile accesses have ended."""
    ACTIONS = auto()
    """The `Effect`s of the unknown call in progress."""
    FORBIDDEN = auto()
    """The `Effect`s that the attributes of the calls in progress rule out."""
    UNWINDING = auto()
    INACCESSIBLE = auto()
    """A digest of the memory that only unknown functions can reach."""
    INACCESSIBLE_STATE = auto()
    CLOBBERS = auto()
    """How many unknown calls may have written visible memory."""
    SEED = auto()
    PROMISE = auto()
    """The innermost promise that is in force."""
    PROMISE_COUNT = auto()
    OBJECT_COUNT = auto()
    LAST_ALLOCA = auto()
    STACK_TOP = auto()
    WRITTEN_COUNT = auto()
    HANDLE_COUNT = auto()
    # From here on the cells belong to the world, and the target finds them as the source left them.
    WORLD_READY = auto()
    CALLER_OBJECTS = auto()
    FRESH_OBJECT = auto()
    DRAW_COUNT = auto()


FIRST_WORLD_CELL = Control.WORLD_READY


class Lane(NamedTuple):
    """One scalar. A poison lane still has a value, which means nothing."""

    value: Word
    state: Word


class Variable(Protocol):
    """Carries a word out of the body of a condition or a loop."""

    value: Word


class Machine(ABC):
    """What an operation sees of its step, and can do.

    A step has four register operands, two widths and an immediate. By custom operand 0 is the
    result. The JIT runs an operation once to generate its code, so an operation may not use
    Python's own `if` or `while` on a word. It uses `when`, `each` and `loop` instead, and leaves
    their bodies only by halting.
    """

    width: Width
    other_width: Width

    @abstractmethod
    def constant(self, value: int, width: Width = 64) -> Word: ...

    @abstractmethod
    def immediate(self) -> Word:
        """The step's immediate, in 64 bits."""

    @abstractmethod
    def read(self, operand: int, width: Width = None) -> Lane:
        """Reads a register, by default of the step's width."""

    @abstractmethod
    def write(self, value: Word, state: Word, operand: int = 0) -> None: ...

    @abstractmethod
    def get(self, cell: Control) -> Word: ...

    @abstractmethod
    def set(self, cell: Control, value: Word) -> None: ...

    @abstractmethod
    def load(self, table: Table, index: Word, offset: int = 0) -> Word:
        """Reads the cell at `index + offset`. A cell is always reached by the same offset."""

    @abstractmethod
    def store(self, table: Table, index: Word, cell: Word, offset: int = 0) -> None: ...

    @abstractmethod
    def fetch(self, map: Map, space: Word, key: Word) -> Word: ...

    @abstractmethod
    def put(self, map: Map, space: Word, key: Word, cell: Word) -> None: ...

    @abstractmethod
    def variable(self, initial: Word) -> Variable: ...

    @abstractmethod
    def when(self, condition: Word) -> Iterable[None]:
        """`for _ in m.when(condition):` runs its body once if the condition holds."""

    @abstractmethod
    def loop(self, condition: Callable[[], Word]) -> Iterable[None]:
        """`for _ in m.loop(condition):` runs its body for as long as the condition holds."""

    @abstractmethod
    def halt_if(self, condition: Word, status: Status, reason: str = "") -> None: ...

    @abstractmethod
    def goto_if(self, condition: Word, step: Word | None = None) -> None:
        """Ends this step and goes on at that one, or else at the next."""

    @abstractmethod
    def save_registers(self) -> None: ...

    @abstractmethod
    def restore_registers(self) -> None:
        """Undoes all writes since the matching save, but those to operands 0 up to before 1."""

    def each(self, count: Word | int) -> Iterable[Word]:
        """`for index in m.each(count):` counts from zero, in 64 bits."""
        index = self.variable(self.constant(0))
        for _ in self.loop(lambda: index.value.ult(count)):
            yield index.value
            index.value += 1

    def state(self, bits: int) -> Word:
        return self.constant(bits, STATE_WIDTH)

    def take(self, counter: Control, amount: int = 1) -> Word:
        """Adds to a counter, and gives the value that it had."""
        before = self.get(counter)
        self.set(counter, before + amount)
        return before

    @property
    def is_replaying(self) -> Word:
        return self.get(Control.REPLAYING).ne(0)

    def settle(self, index: Word) -> Word:
        """Gives the same value. The solver goes on separately with each one that it can have."""
        return index

    def supplied(self, value: Word, width: Word) -> Word:
        """Gives an integer of that many bits that the outside supplies. The solver varies it."""
        return value

    def either(self, condition: Word, if_true: Lane, if_false: Lane) -> Lane:
        value = condition.pick(if_true.value, if_false.value)
        return Lane(value, condition.pick(if_true.state, if_false.state))

    def branch(self, condition: Lane) -> None:
        """Goes to the step in the immediate if the condition is true."""
        self.doubt(condition.state)
        self.goto_if(condition.value, self.immediate())

    def doubt(self, state: Word) -> None:
        """Notes that the course of the run depends on a lane in this state."""
        bits = state & CHOSEN + MAYBE + FROM_UNDEF
        self.set(Control.DOUBT, self.get(Control.DOUBT) | bits.resize(64))

    def need_defined(self, lane: Lane, reason: str) -> None:
        """Makes it UB for the lane to be poison or undef."""
        self.halt_if(lane.state.has(POISON | UNDEF), Status.UB, reason)

    def unclear_if(self, condition: Word, reason: str) -> None:
        """Ends the source's run. The target goes on, since it may still prove to be wrong."""
        self.halt_if(condition & ~self.is_replaying, Status.GAVE_UP, reason)
        self.set(Control.DIFFERENCES, self.get(Control.DIFFERENCES) | condition.pick(UNCLEAR, 0))

    def compare(self, expected: Lane, seen: Lane, what: str = "", at: Word | None = None) -> None:
        """Holds a lane of the target's to the source's. `what` and `at` help to describe it."""
        found = _differences(expected, seen).resize(64)
        self.set(Control.DIFFERENCES, self.get(Control.DIFFERENCES) | found)

    def note_shown(self, state: Word) -> None:  # noqa: B027 (only the interpreter listens)
        """Is told of each lane and byte that the outside sees."""

    def noise(self, width: Width, used: Word) -> Word:
        """Gives any bits, such as undef has. All zeros and all ones persist through a run."""
        bits = self.get(Control.NOISE)
        self.set(Control.NOISE, used.pick(bits << 13 | bits >> 51, bits))
        return bits.sign_extend(width)

    def undef(self, width: Width) -> Lane:
        """Gives one use of the constant undef."""
        return Lane(self.noise(width, self.constant(1, 1)), self.state(UNSET))

    def choose(self, width: Width, used: Word) -> Lane:
        """Gives one arbitrary value, such as a freeze makes of poison."""
        return Lane(self.noise(width, used), self.state(CHOSEN))

    def spread(self, opcode: str, state: Word) -> Word:
        """Gives the state of an integer operation's result, which is poison as a whole or not."""
        return state

    def join_byte(self, state: Word, byte_state: Word, position: Word) -> Word:
        """Gives the state of a value that is being loaded, with one more of its bytes."""
        return state | byte_state

    def state_of_byte(self, state: Word, position: Word) -> Word:
        """Gives the state of one byte of a value that is being stored."""
        return state & ~FLOAT_CHOICES


Operation = Callable[[Machine], None]


def derived(state: Word) -> Word:
    """Gives the state of something computed from lanes whose states, ORed, are `state`."""
    return state & ~(UNDEF | FLOAT_CHOICES)


def fragile(state: Word) -> Word:
    """Is like `derived`, for when the values decide whether the result is poison."""
    return derived(state) | (state & CHOSEN) << 1


def poison_if(condition: Word, state: Word) -> Word:
    return fragile(state) | condition.resize(STATE_WIDTH)


def _differences(source: Lane, target: Lane) -> Word:
    """Gives zero if the target's lane refines the source's, whatever is chosen."""
    bit = source.state.like
    poisoned = source.state.has(MAYBE).pick(bit(UNSURE), WRONG)
    unequal = source.state.has(CHOSEN).pick(bit(UNSURE), WRONG)
    valued = source.value.eq(target.value).pick(bit(0), unequal) | (target.state & CHOSEN) << 1
    valued |= target.state & ~source.state & FROM_UNDEF
    valued = source.state.has(UNDEF).pick(target.state & MAYBE, valued)
    return source.state.has(POISON).pick(bit(0), target.state.has(POISON).pick(poisoned, valued))
