"""The table of objects: globals, then the caller's objects, then allocas.

A caller's object has no size of its own. It grows to hold whatever the source needs of it, and the
target gets exactly that much: the tightest world in which the source is still defined.
"""

from enum import IntEnum

from llref.semantics.machine import Control, Machine, Table
from llref.semantics.operations.records import Field, Record, header
from llref.semantics.words import Word

OBJECT_BITS = 18
MAX_CALLER_OBJECTS = 255
GLOBALS_START = 1 << 16
STACK_START = 1 << 28
STACK_BYTES = 1 << 28
_CALLERS_START = 1 << 29

# The bits of an object's traits.
HIDDEN = 1
"""The compiler places the object, so its address is a choice and the outside does not know it."""
WRITABLE = 2
CONSTANT = 4
MERGEABLE = 8
"""It may share its address with an equal object."""
SUPPLIED = 16
"""The outside supplies its contents."""
CALLERS = 32
PINNED = 64
"""An attribute made it dereferenceable, which LLVM takes to hold until the function ends."""
CLAIMED = 128
"""The input already has a pointer to this object of the caller's."""
ON_HEAP = 256
ZEROED = 512
"""Its bytes start as zeros rather than undef."""


class Life(IntEnum):
    GONE = 0
    DORMANT = 1
    """An alloca outside its lifetime markers."""
    ALIVE = 2
    DISCARDED = 3
    """It is alive, but `dead_on_return` or `dead_on_unwind` has made its contents meaningless."""
    UNSTABLE = 4
    """It is alive, but a volatile load has found something else in it than was stored."""
    INVARIANT = 5
    """It is alive but may not change. Each further `llvm.invariant.start` adds one to this."""


class Object(Record):
    table = Table.OBJECTS
    low = Field()
    high = Field()
    """The object is the addresses from `low` up to before `high`."""
    floor = Field()
    ceiling = Field()
    """How far `low` and `high` may move while the source runs."""
    traits = Field()
    alignment = Field()
    """All that its placement assures. Zero means that the address itself decides."""
    contents = Field()
    """Where in the image its initializer is, or zero."""
    identity = Field()
    """A number that is the same for a hidden function in both modules, or zero."""
    epoch = Field()
    """Changing it replaces all the object's bytes at once."""
    life = Field()
    freed_at = Field()
    """The first call that may free it after the source's last use of it, or zero."""
    shown_at = Field()
    """The last event that could read all of it."""
    previous = Field()
    """The alloca that was made before this one and is not yet released."""

    @property
    def is_intact(self) -> Word:
        """Whether it is alive, and holds what was stored in it."""
        return (life := self.life).eq(Life.ALIVE) | life.ugt(Life.UNSTABLE)

    def contains(self, start: Word, size: Word | int) -> Word:
        return _between(self.low, start, start + size, self.high)

    def reach(self, start: Word, end: Word) -> Word:
        """Says whether these addresses are within the object, which the source grows to fit."""
        m = self.machine
        inside = m.variable(_between(self.low, start, end, self.high))
        for _ in m.when(~inside.value & ~m.is_replaying):
            for _ in m.when(_between(self.floor, start, end, self.ceiling)):
                self.low, self.high = self.low.umin(start), self.high.umax(end)
                inside.value = m.constant(1, 1)
        return inside.value

    def use(self) -> Word:
        """Says whether a call has freed the object. None has if it is the source that asks."""
        m = self.machine
        for _ in m.when(self.freed_at.ne(0) & ~m.is_replaying):
            self.freed_at = 0
        return (self.freed_at - 1).ult(m.get(Control.EVENTS))

    def grant(self, traits: Word | int) -> None:
        """Gives a caller's object a trait that the source relies on."""
        for _ in self.machine.when(self.traits.has(CALLERS) & ~self.machine.is_replaying):
            self.traits |= self.traits.has(CONSTANT).pick(~WRITABLE, -1) & traits

    def restart(self, life: Life = Life.ALIVE) -> None:
        self.epoch, self.life, self.shown_at = 0, life, 0


GLOBAL_FIELDS = ("low", "high", "ceiling", "traits", "alignment", "contents", "identity")
"""What the image says of each global."""


def _between(low: Word, start: Word, end: Word, high: Word) -> Word:
    return low.ule(start) & start.ule(end) & end.ule(high)


def caller_object(m: Machine, index: Word) -> Object:
    """Gives the caller's object of that index, from zero, and creates any that are missing."""
    first, size = header(m).global_count + 1, header(m).address_bytes
    for _ in m.loop(lambda: m.get(Control.CALLER_OBJECTS).ule(index)):
        added = m.take(Control.CALLER_OBJECTS)
        new, middle = Object(m, first + added), anchor(size, added)
        new.low, new.high, new.traits = -1, 0, CALLERS | SUPPLIED
        new.floor, new.ceiling = middle - room(size), middle + room(size) - 1
        new.alignment = new.contents = new.identity = new.freed_at = 0
        new.restart()
    return Object(m, first + index)


def room(address_bytes: Word) -> Word:
    """Gives how far a caller's object may reach to either side of its anchor."""
    return address_bytes.eq(8).pick(1 << 39, 1 << 21)


def anchor(address_bytes: Word, index: Word) -> Word:
    """Gives the address from which offsets in a caller's object count.

    Every other object lies in the upper half of the address space, where addresses are negative.
    """
    upper, half = (index & 1) << address_bytes * 8 - 1, room(address_bytes)
    return (index * 2 + 1) * half + half.umax(_CALLERS_START) | upper


def visible_count(m: Machine) -> Word:
    """Gives how many objects, from number 1 on, are globals or the caller's."""
    return header(m).global_count + m.get(Control.CALLER_OBJECTS)


def first_alloca(m: Machine) -> Word:
    return header(m).global_count + MAX_CALLER_OBJECTS + 1


def object_at(m: Machine, address: Word) -> Word:
    """Gives the number of the object that may hold the address, or zero."""
    found = m.variable(m.constant(0))
    on_stack = (address - STACK_START).ult(STACK_BYTES)
    first = on_stack.pick(first_alloca(m), 1)
    for index in m.each(on_stack.pick(m.get(Control.OBJECT_COUNT) - first, visible_count(m))):
        candidate = Object(m, first + index)
        holds = _between(candidate.floor, address, address, candidate.ceiling)
        found.value = holds.pick(candidate.number, found.value)
    return found.value


def start_objects(m: Machine) -> None:
    """Fills the table from the image. What the source's run found out about the world is kept."""
    nothing, is_new = Object(m, 0), m.get(Control.WORLD_READY).eq(0)
    nothing.low = nothing.floor = 1
    nothing.high = nothing.ceiling = nothing.traits = nothing.alignment = 0
    nothing.contents = nothing.identity = nothing.freed_at = 0
    nothing.restart(Life.GONE)
    for index in m.each(header(m).global_count):
        placed, at = Object(m, index + 1), header(m).globals + index * len(GLOBAL_FIELDS)
        grown = placed.high
        for offset, name in enumerate(GLOBAL_FIELDS):
            setattr(placed, name, m.load(Table.IMAGE, at + offset))
        placed.floor, placed.high, placed.freed_at = placed.low, is_new.pick(placed.high, grown), 0
    for index in m.each(visible_count(m)):
        Object(m, index + 1).restart()
    m.set(Control.OBJECT_COUNT, first_alloca(m))
    m.set(Control.STACK_TOP, m.constant(STACK_START))
