"""Pointers: an address, and a provenance that says which object it may reach.

A pointer is one lane of 128 bits, the address below and the provenance above. The provenance holds
the object's place, size, alignment and traits, so no table of objects is needed. The cell before an
object says whether it is alive, and keeps the end of one object from being the start of the next.
"""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from llref.semantics.machine import (
    CHOSEN,
    MAYBE,
    Control,
    Machine,
    Operation,
    Plane,
    Status,
    derived,
    fragile,
    poison_if,
)
from llref.semantics.operations.arithmetic import holds
from llref.semantics.words import Word

POINTER_WIDTH = 128
_INDEX_BITS = 20
MEMORY_SIZE = 1 << _INDEX_BITS
"""Bytes that one run may allocate, globals included."""
ORIGIN = 1 << 28
"""The address of cell 0."""
MAX_ALIGNMENT = 1 << 15

# A provenance is the header's cell, the size, the logarithm of the alignment, and these traits.
_ALIGNMENT_SHIFT = 2 * _INDEX_BITS
HIDDEN = 1 << 44
"""The compiler places the object, so its address is a choice."""
CONSTANT = 1 << 45
MERGEABLE = 1 << 46
"""It may share its address with an equal object."""


class Life(IntEnum):
    """An object's header."""

    GONE = 0
    DORMANT = 1
    """An alloca outside its lifetime markers."""
    ALIVE = 2


def pointer_to(start: int, size: int, alignment: int, traits: int) -> int:
    """The lane of a pointer to the first cell of an object."""
    logarithm = alignment.bit_length() - 1
    provenance = start - 1 | size << _INDEX_BITS | logarithm << _ALIGNMENT_SHIFT | traits
    return ORIGIN + start | provenance << 64


def odd_width_tag(width: int) -> int:
    """What marks the bytes of an integer that does not fill them. It is no object's provenance."""
    return width << _INDEX_BITS if width % 8 else 0


class Pointer(NamedTuple):
    address: Word
    provenance: Word
    state: Word

    @classmethod
    def read(cls, m: Machine, operand: int) -> Pointer:
        value, state = m.read(operand, POINTER_WIDTH)
        return cls(value.resize(64), (value >> 64).resize(64), state)

    def write(self, m: Machine) -> None:
        high, low = self.provenance.resize(POINTER_WIDTH), self.address.resize(POINTER_WIDTH)
        m.write(high << 64 | low, self.state)

    @property
    def header(self) -> Word:
        return self.provenance.field(0, _INDEX_BITS)

    @property
    def size(self) -> Word:
        return self.provenance.field(_INDEX_BITS, _INDEX_BITS)

    @property
    def cell(self) -> Word:
        return self.address - ORIGIN

    @property
    def offset(self) -> Word:
        return self.cell - self.header - 1

    @property
    def is_hidden(self) -> Word:
        return self.provenance.has(HIDDEN)

    @property
    def is_null(self) -> Word:
        return self.address.eq(0) & self.provenance.eq(0)

    @property
    def in_bounds(self) -> Word:
        """The end of the object counts."""
        return ~self.offset.ugt(self.size)

    def covers(self, size: Word | int) -> Word:
        return self.in_bounds & ~(self.size - self.offset).ult(size)

    def is_aligned(self, alignment: Word) -> Word:
        """Whether it is, wherever the object may be placed."""
        assured = alignment.like(1) << self.provenance.field(_ALIGNMENT_SHIFT, 4)
        return ((self.address | assured) & alignment - 1).eq(0)

    def life(self, m: Machine) -> Word:
        return m.load(Plane.BYTES, m.settle(self.header))


def _chosen_if(m: Machine, condition: Word) -> Word:
    return condition.pick(m.state(CHOSEN), 0)


@cache
def allocate(alignment: int, life: Life) -> Operation:
    """An alloca of operand 1 bytes. Cells are never used twice, so they are still undef."""

    def run(m: Machine) -> None:
        size, state = m.read(1, 64)
        start = m.get(Control.TOP) + alignment & -alignment
        too_large = size.ugt(MEMORY_SIZE) | ~(start + size).ult(MEMORY_SIZE) | state.ne(0)
        m.halt_if(too_large, Status.GAVE_UP, f"it may need over {MEMORY_SIZE} bytes of memory")
        size = m.settle(size)
        m.set(Control.TOP, start + size)
        m.store(Plane.BYTES, start - 1, m.constant(life))
        traits = HIDDEN | alignment.bit_length() - 1 << _ALIGNMENT_SHIFT
        Pointer(start + ORIGIN, start - 1 | size << _INDEX_BITS | traits, m.state(0)).write(m)

    return run


def set_life(m: Machine) -> None:
    """Sets the header of operand 1's object. Gives its first cell, and its size in operand 2."""
    pointer = Pointer.read(m, 1)
    m.store(Plane.BYTES, pointer.header, m.immediate())
    m.write(pointer.cell, m.state(0))
    m.write(pointer.size, m.state(0), 2)


@cache
def advance(bits: int, flags: frozenset[str]) -> Operation:
    """One index of a getelementptr: operand 1 moved by operand 2 bytes."""

    def run(m: Machine) -> None:
        old, (offset, offset_state) = Pointer.read(m, 1), m.read(2, bits)
        before = old.address.resize(bits)
        after = before + offset
        new = Pointer(after.resize(64), old.provenance, derived(old.state | offset_state))
        state = new.state
        outside = offset.ne(0) & ~(old.in_bounds & new.in_bounds)
        if "nuw" in flags:
            state = poison_if(after.ult(before), state)
        if "inbounds" in flags:
            state = poison_if(outside, state)
        elif flags:
            # Whether an address outside its object wraps depends on where the object is.
            state = fragile(state) | outside.pick(m.state(CHOSEN | MAYBE), 0)
        new._replace(state=state).write(m)

    return run


@cache
def icmp(bits: int, predicate: str, samesign: bool) -> Operation:
    def run(m: Machine) -> None:
        a, b = Pointer.read(m, 1), Pointer.read(m, 2)
        same_object = a.provenance.eq(b.provenance)
        if predicate in ("eq", "ne"):
            apart = _is_distinct(m, a) & _is_distinct(m, b)
            against_null = a.is_null & b.in_bounds | b.is_null & a.in_bounds
            settled = same_object | apart | against_null
        else:
            settled = same_object & a.in_bounds & b.in_bounds & int(predicate[0] == "u")
        state = derived(a.state | b.state) | _chosen_if(m, (a.is_hidden | b.is_hidden) & ~settled)
        left, right = a.address.resize(bits), b.address.resize(bits)
        if samesign:
            state = poison_if((left ^ right).slt(0), state)
        m.write(holds(predicate, left, right), state)

    return run


def _is_distinct(m: Machine, pointer: Pointer) -> Word:
    """Whether no other object can have this address."""
    return pointer.covers(1) & pointer.life(m).eq(Life.ALIVE) & ~pointer.provenance.has(MERGEABLE)


def address_of(m: Machine) -> None:
    pointer = Pointer.read(m, 1)
    state = derived(pointer.state) | _chosen_if(m, pointer.is_hidden)
    m.write(pointer.address.resize(m.other_width), state)


def is_aligned(m: Machine) -> None:
    pointer = Pointer.read(m, 1)
    m.write(pointer.provenance.eq(0).pick(
        (pointer.address & m.immediate() - 1).eq(0), pointer.is_aligned(m.immediate())
    ), derived(pointer.state))  # fmt: skip


def is_dereferenceable(m: Machine) -> None:
    pointer = Pointer.read(m, 1)
    alive = pointer.life(m).ne(Life.GONE)
    m.write(pointer.covers(m.read(2, 64).value) & alive, derived(pointer.state))


@cache
def observe(with_offset: bool) -> Operation:
    """The address of a hidden object means nothing outside: at most its offset is compared."""

    def run(m: Machine) -> None:
        pointer = Pointer.read(m, 1)
        hidden = pointer.is_hidden
        if with_offset:
            value = hidden.pick(pointer.offset, pointer.address)
            m.write(value, pointer.state | _chosen_if(m, hidden))
        else:
            m.write(hidden.pick(m.constant(0), pointer.address), pointer.state)

    return run
