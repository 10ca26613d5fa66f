"""Pointers: an address, and a provenance that says which object it may reach.

A pointer is one lane of 128 bits, the address below and the provenance above. The provenance holds
the number of an object and of the latest promise (see `promises`) that was made about the pointer.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from llref.semantics.machine import (
    CHOSEN,
    MAYBE,
    POISON,
    Control,
    Machine,
    Operation,
    Status,
    derived,
    poison_if,
)
from llref.semantics.operations.arithmetic import holds
from llref.semantics.operations.objects import (
    CALLERS,
    HIDDEN,
    MERGEABLE,
    OBJECT_BITS,
    ON_HEAP,
    STACK_BYTES,
    STACK_START,
    WRITABLE,
    Life,
    Object,
    object_at,
)
from llref.semantics.operations.records import header
from llref.semantics.words import Word

POINTER_WIDTH = 128
PROMISE_BITS = 18
TO_HIDDEN = 1 << OBJECT_BITS + PROMISE_BITS
"""The provenance repeats this trait of its object, since every comparison asks for it."""
GUESSED = TO_HIDDEN << 1
"""The pointer was made from an integer, so its object is a guess and its promises are lost."""
PROVENANCE_BITS = GUESSED.bit_length()
GUESSED_REASON = "the pointer was made from an integer, so its object is not known"


class Pointer(NamedTuple):
    address: Word
    provenance: Word
    state: Word

    @classmethod
    def read(cls, m: Machine, operand: int) -> Pointer:
        value, state = m.read(operand, POINTER_WIDTH)
        return cls(value.resize(64), (value >> 64).resize(64), state)

    @classmethod
    def to(cls, target: Object, address: Word) -> Pointer:
        provenance = target.number | target.traits.has(HIDDEN).pick(TO_HIDDEN, 0)
        return cls(address, provenance, target.machine.state(0))

    @classmethod
    def from_integer(cls, m: Machine, address: Word, state: Word) -> Pointer:
        provenance = m.variable(m.constant(0))
        for _ in m.when(address.ne(0) & ~state.has(POISON)):
            has_more = header(m).address_bytes.ult(8) & (address >> 32).ne(0)
            m.halt_if(has_more, Status.GAVE_UP, "the pointer has bits set beyond its index")
            provenance.value = cls.to(Object(m, object_at(m, address)), address).provenance
            provenance.value |= GUESSED
        return cls(address, provenance.value, state)

    def write(self, m: Machine) -> None:
        high, low = self.provenance.resize(POINTER_WIDTH), self.address.resize(POINTER_WIDTH)
        m.write(high << 64 | low, self.state)

    def moved(self, offset: Word) -> Pointer:
        return self._replace(address=self.address + offset)

    @property
    def number(self) -> Word:
        """The number of its object, which is zero if it has none."""
        return self.provenance.field(0, OBJECT_BITS)

    @property
    def promise(self) -> Word:
        return self.provenance.field(OBJECT_BITS, PROMISE_BITS)

    @property
    def is_hidden(self) -> Word:
        return self.provenance.has(TO_HIDDEN)

    @property
    def is_guessed(self) -> Word:
        return self.provenance.has(GUESSED)

    def object(self, m: Machine) -> Object:
        return Object(m, self.number)

    def is_aligned(self, m: Machine, alignment: Word) -> Word:
        """Says whether it is aligned wherever its object may be placed.

        A pointer that was computed from the placement, as by `ptrmask`, is taken as it is.
        """
        assured = self.state.has(CHOSEN).pick(0, self.object(m).alignment)
        return ((self.address | assured) & alignment - 1).eq(0)


def _chosen_if(m: Machine, condition: Word) -> Word:
    return condition.pick(m.state(CHOSEN), 0)


@cache
def allocate(life: Life, on_heap: bool = False) -> Operation:
    """Makes an object of operand 1 bytes, aligned to the immediate, at addresses of its own."""

    def run(m: Machine) -> None:
        (size, state), alignment = m.read(1, 64), m.immediate()
        start = m.get(Control.STACK_TOP) + alignment & -alignment
        too_large = size.ugt(STACK_BYTES) | (start + size).ugt(STACK_START + STACK_BYTES)
        too_many = m.get(Control.OBJECT_COUNT).eq((1 << OBJECT_BITS) - 1)
        m.halt_if(too_large | too_many | state.ne(0), Status.GAVE_UP, "it needs too much stack")
        end = start + m.settle(size)
        m.set(Control.STACK_TOP, end)
        new = Object(m, m.take(Control.OBJECT_COUNT))
        new.low = new.floor = start
        new.high = new.ceiling = end
        new.traits, new.alignment = HIDDEN | WRITABLE | ON_HEAP * on_heap, alignment
        new.contents = new.identity = new.freed_at = 0
        new.restart(life)
        if not on_heap:
            new.previous = m.get(Control.LAST_ALLOCA)
            m.set(Control.LAST_ALLOCA, new.number)
        Pointer.to(new, start).write(m)

    return run


def release_allocas(m: Machine) -> None:
    """Ends the allocas whose numbers are operand 1 or higher."""
    for _ in m.loop(lambda: m.read(1, 64).value.ule(m.get(Control.LAST_ALLOCA))):
        last = Object(m, m.get(Control.LAST_ALLOCA))
        last.life = Life.GONE
        m.set(Control.LAST_ALLOCA, last.previous)


@cache
def has_trait(trait: int) -> Operation:
    """Says whether operand 1 points to an object with this trait."""

    def run(m: Machine) -> None:
        pointer = Pointer.read(m, 1)
        m.write(pointer.object(m).traits.has(trait), derived(pointer.state))

    return run


def set_life(m: Machine) -> None:
    """Sets the `Life` of operand 1's object to the immediate, and makes its bytes undef."""
    target = Pointer.read(m, 1).object(m)
    target.life, target.epoch = m.immediate(), target.epoch + 1


@cache
def advance(bits: int, flags: frozenset[str]) -> Operation:
    """Applies one index of a getelementptr: it moves operand 1 by operand 2 bytes."""

    def run(m: Machine) -> None:
        old, (offset, offset_state) = Pointer.read(m, 1), m.read(2, bits)
        before = old.address.resize(bits)
        after = before + offset
        state = derived(old.state | offset_state)
        new = Pointer(after.resize(64), old.provenance, state)
        if "nuw" in flags:
            state = poison_if(after.ult(before), state)
        if flags - {"nuw"}:
            state = poison_if(after.ult(before) ^ offset.slt(0), state)
        ends = old.address.umin(new.address), old.address.umax(new.address)
        if "inbounds" in flags:
            # An empty range of addresses stands in where no bounds are needed, so nothing grows.
            needed = offset.ne(0) & ~state.has(POISON)
            outside = needed & ~old.object(m).reach(needed.pick(ends[0], -1), ends[1])
            m.halt_if(outside & old.is_guessed, Status.GAVE_UP, GUESSED_REASON)
            state = poison_if(outside, state)
        elif flags:
            # Whether an address outside its object wraps depends on where the object is.
            outside = offset.ne(0) & ~old.object(m).contains(ends[0], ends[1] - ends[0])
            state |= (outside & old.is_hidden).pick(m.state(CHOSEN | MAYBE), 0)
        new._replace(state=state).write(m)

    return run


@cache
def icmp(bits: int, predicate: str, samesign: bool) -> Operation:
    """Compares addresses. The result is a choice if it depends on where a hidden object lies."""

    def run(m: Machine) -> None:
        a, b = Pointer.read(m, 1), Pointer.read(m, 2)
        is_settled = m.variable(m.constant(1, 1))
        for _ in m.when(a.is_hidden | b.is_hidden):
            same_object = a.number.eq(b.number)
            a_inside, b_inside = (p.object(m).contains(p.address, 0) for p in (a, b))
            if predicate in ("eq", "ne"):
                against_null = a.address.eq(0) & b_inside | b.address.eq(0) & a_inside
                is_settled.value = same_object | against_null | _are_apart(m, a, b)
            else:
                is_settled.value = same_object & a_inside & b_inside & int(predicate[0] == "u")
        state = derived(a.state | b.state) | _chosen_if(m, ~is_settled.value)
        left, right = a.address.resize(bits), b.address.resize(bits)
        if samesign:
            state = poison_if((left ^ right).slt(0), state)
        m.write(holds(predicate, left, right), state)

    return run


def _are_apart(m: Machine, a: Pointer, b: Pointer) -> Word:
    """Says whether pointers to two objects differ wherever the compiler places its own."""
    first, second = a.object(m), b.object(m)
    both_inside = first.contains(a.address, 1) & second.contains(b.address, 1)
    both_alive = first.life.ugt(Life.DORMANT) & second.life.ugt(Life.DORMANT)
    traits = first.traits | second.traits
    return traits.has(CALLERS) | both_inside & both_alive & ~traits.has(MERGEABLE)


def address_of(m: Machine) -> None:
    pointer = Pointer.read(m, 1)
    state = derived(pointer.state) | _chosen_if(m, pointer.is_hidden)
    m.write(pointer.address.resize(m.other_width), state)


def from_address(m: Machine) -> None:
    address, state = m.read(1)
    Pointer.from_integer(m, address.resize(64), derived(state)).write(m)


def settle_guess(m: Machine) -> None:
    """Gives operand 1, which was made from an integer that is the address of operand 2.

    If the guess is that pointer's object, it does not depend on where the object lies.
    """
    guess, moved = Pointer.read(m, 1), Pointer.read(m, 2)
    is_same = guess.number.eq(moved.number) & ~guess.state.has(POISON | MAYBE)
    guess._replace(state=is_same.pick(moved.state, guess.state)).write(m)


def is_aligned(m: Machine) -> None:
    pointer = Pointer.read(m, 1)
    m.write(pointer.is_aligned(m, m.immediate()), derived(pointer.state))


def is_dereferenceable(m: Machine) -> None:
    """Says whether operand 2 bytes at operand 1 can be read. The immediate has traits to grant."""
    pointer, size = Pointer.read(m, 1), m.read(2, 64).value
    target = pointer.object(m)
    reaches = target.reach(pointer.address, pointer.address + size)
    m.halt_if(~reaches & pointer.is_guessed, Status.GAVE_UP, GUESSED_REASON)
    target.grant(m.immediate())
    reaches &= (m.immediate() & WRITABLE & ~target.traits).eq(0)
    m.write(reaches & target.life.ne(Life.GONE) & ~target.use(), derived(pointer.state))
