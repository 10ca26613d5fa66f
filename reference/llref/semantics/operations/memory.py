"""Loads, stores and the loops over bytes.

A cell holds one byte: its state, its bits, and a tag, which is the provenance of a pointer or marks
an integer of odd width. The state is stored so that a cell of zero is undef.
"""

from functools import cache, reduce
from operator import and_, or_

from llref.semantics.machine import (
    CHOSEN,
    POISON,
    STATE_WIDTH,
    UNDEF,
    UNSET,
    Control,
    Lane,
    Machine,
    Operation,
    Plane,
    Status,
    derived,
    fragile,
)
from llref.semantics.operations.pointers import CONSTANT, HIDDEN, Life, Pointer
from llref.semantics.words import Word

BYTES_A_LAP = 128
"""A loop over this many bytes costs one unit of fuel."""
_DATA_SHIFT = 4
_TAG_SHIFT = 12


def cell_of(data: int, state: int = 0, tag: int = 0) -> int:
    return state ^ UNSET | data << _DATA_SHIFT | tag << _TAG_SHIFT


def _state_of(cell: Word) -> Word:
    return (cell.field(0, _DATA_SHIFT) ^ UNSET).resize(STATE_WIDTH)


def _check(m: Machine, pointer: Pointer, size: Word | int, writes: bool) -> Word:
    """Halts unless the access is allowed. The immediate is its alignment. Gives the first cell."""
    m.halt_if(pointer.state.has(POISON | UNDEF), Status.UB, "the pointer is poison or undef")
    m.doubt(fragile(pointer.state))
    m.halt_if(~pointer.covers(size), Status.UB, "the access is out of bounds")
    m.halt_if(~pointer.is_aligned(m.immediate()), Status.UB, "the access is misaligned")
    life = pointer.life(m)
    dead = life.ne(Life.ALIVE) if writes else life.eq(Life.GONE)
    m.halt_if(dead, Status.UB, "the object is not alive")
    if writes:
        m.halt_if(pointer.provenance.has(CONSTANT), Status.UB, "the object is constant")
    return m.settle(pointer.cell)


def _shifts(size: int, big_endian: bool) -> range:
    return range(8 * size - 8, -8, -8) if big_endian else range(0, 8 * size, 8)


@cache
def load(size: int, big_endian: bool, is_pointer: bool) -> Operation:
    """From operand 1. For an integer, operand 2 is the tag that its bytes must have."""

    def run(m: Machine) -> None:
        pointer = Pointer.read(m, 1)
        first = _check(m, pointer, size, writes=False)
        cells = [m.load(Plane.BYTES, first + i) for i in range(size)]
        # The stored bits of UNSET are inverted, so there AND finds what any byte has.
        some, every = reduce(or_, cells), reduce(and_, cells)
        state = _state_of(some & POISON + UNDEF | every & UNSET - UNDEF)
        state |= pointer.life(m).ne(Life.ALIVE).resize(STATE_WIDTH)
        partly_undef = ~every.has(UNDEF)
        tag = some >> _TAG_SHIFT
        shifts = _shifts(size, big_endian)
        bytes_ = [cell.field(_DATA_SHIFT, 8).resize(8 * size) for cell in cells]
        value = reduce(or_, (byte << shift for byte, shift in zip(bytes_, shifts, strict=True)))
        punned = tag.ne(every >> _TAG_SHIFT)
        if is_pointer:
            punned |= ~Pointer(first, tag, state).header.ne(0) & (tag.ne(0) | value.ne(0))
        else:
            punned |= tag.ne(m.read(2, 64).value)
        reason = "it reads bytes that were stored as another kind of value"
        m.halt_if(punned & ~state.has(POISON | UNDEF), Status.GAVE_UP, reason)
        value |= state.has(UNDEF).pick(m.noise(8 * size, partly_undef), 0)
        if is_pointer:
            Pointer(value.resize(64), punned.pick(tag.like(0), tag), state).write(m)
        else:
            m.write(value.resize(m.width), state)

    return run


@cache
def store(size: int, big_endian: bool, is_pointer: bool) -> Operation:
    """Operand 3 to operand 1. For an integer, operand 2 is the tag of its bytes."""

    def run(m: Machine) -> None:
        first = _check(m, Pointer.read(m, 1), size, writes=True)
        if is_pointer:
            value, tag, state = Pointer.read(m, 3)
        else:
            (value, state), tag = m.read(3), m.read(2, 64).value
        value = value.resize(8 * size)
        shared = (state ^ UNSET).resize(64) | tag << _TAG_SHIFT
        for i, shift in enumerate(_shifts(size, big_endian)):
            byte = value.field(shift, 8).resize(64)
            m.store(Plane.BYTES, first + i, shared | byte << _DATA_SHIFT)

    return run


@cache
def preset(size: int, big_endian: bool) -> Operation:
    """A store of an integer, left out if that is poison."""

    def run(m: Machine) -> None:
        m.goto_if(m.read(3).state.has(POISON))
        store(size, big_endian, False)(m)

    return run


@cache
def span(writes: bool) -> Operation:
    """Checks an access to operand 2 bytes at operand 1, and gives the first cell."""

    def run(m: Machine) -> None:
        pointer, (size, state) = Pointer.read(m, 1), m.read(2, 64)
        m.halt_if(state.has(POISON | UNDEF), Status.UB, "the length is poison or undef")
        m.doubt(fragile(state))
        m.goto_if(size.eq(0))
        first = _check(m, pointer, size, writes)
        m.halt_if(pointer.life(m).ne(Life.ALIVE), Status.GAVE_UP, "it copies a dead object")
        m.write(first, m.state(0))

    return run


def byte_cell(m: Machine) -> None:
    value, state = m.read(1, 8)
    m.write((state ^ UNSET).resize(64) | value.resize(64) << _DATA_SHIFT, m.state(0))


def _count_down(m: Machine) -> Word:
    """Ends the step if operand 0 is zero. Otherwise gives it less one, for `_again`."""
    left = m.settle(m.read(0, 64).value)
    m.goto_if(left.eq(0))
    m.halt_if(_toll(left - 1).ugt(m.get(Control.FUEL)), Status.OUT_OF_FUEL)
    return left - 1


def _toll(left: Word) -> Word:
    return (left & BYTES_A_LAP - 1).eq(BYTES_A_LAP - 1).resize(64)


def _again(m: Machine, left: Word) -> None:
    m.set(Control.FUEL, m.get(Control.FUEL) - _toll(left))
    m.write(left, m.state(0))
    m.repeat()


def fill(m: Machine) -> None:
    """Sets operand 0 cells, from operand 1 on, to operand 2."""
    left = _count_down(m)
    m.store(Plane.BYTES, m.read(1, 64).value + left, m.read(2, 64).value)
    _again(m, left)


@cache
def move(may_overlap: bool) -> Operation:
    """Copies operand 0 cells to operand 1 from operand 2. Operand 3 is their whole number."""

    def run(m: Machine) -> None:
        left = _count_down(m)
        to, origin, size = (m.read(operand, 64).value for operand in (1, 2, 3))
        size = m.settle(size)
        if not may_overlap:
            overlap = to.ne(origin) & ((to - origin).ult(size) | (origin - to).ult(size))
            m.halt_if(overlap, Status.UB, "the two ranges overlap")
        offset = to.ult(origin).pick(size - 1 - left, left)
        m.store(Plane.BYTES, to + offset, m.load(Plane.BYTES, origin + offset))
        _again(m, left)

    return run


def _seen(m: Machine, cell: Word) -> Lane:
    """A byte as the outside sees it. That of a hidden address is a choice."""
    state, data = _state_of(cell), cell.field(_DATA_SHIFT, 8).resize(8)
    hidden = (cell >> _TAG_SHIFT).has(HIDDEN)
    data |= state.has(UNDEF).pick(m.noise(8, state.has(UNDEF)), 0)
    return m.either(hidden, Lane(data.like(0), state | CHOSEN), Lane(data, state))


def observe_cells(m: Machine) -> None:
    """Shows operand 0 cells, from operand 1 on. Operand 2 is their whole number."""
    left = _count_down(m)
    offset = m.read(2, 64).value - 1 - left
    m.observe(_seen(m, m.load(Plane.BYTES, m.read(1, 64).value + offset)), offset)
    _again(m, left)


def _reach(m: Machine, pointer: Pointer, offset: Word) -> tuple[Word, Word]:
    """Whether a byte can be accessed, and its cell if so."""
    m.doubt(fragile(pointer.state))
    valid = pointer.covers(offset + 1) & pointer.life(m).eq(Life.ALIVE) & ~pointer.state.has(POISON)
    return valid, m.settle(valid.pick(pointer.cell + offset, 0))


def peek(m: Machine) -> None:
    """The byte at operand 1 plus the immediate, or poison if there is none."""
    valid, index = _reach(m, Pointer.read(m, 1), m.immediate())
    byte = _seen(m, m.load(Plane.BYTES, index))
    m.write(byte.value, valid.pick(byte.state, POISON))


def poke(m: Machine) -> None:
    """Puts operand 2 in the byte at operand 1, if that is a plain byte that may be written."""
    pointer, (value, state) = Pointer.read(m, 1), m.read(2, 8)
    valid, index = _reach(m, pointer, m.constant(0))
    old = m.load(Plane.BYTES, index)
    new = (derived(state) ^ UNSET).resize(64) | value.resize(64) << _DATA_SHIFT
    allowed = valid & ~pointer.provenance.has(CONSTANT) & (old >> _TAG_SHIFT).eq(0)
    m.store(Plane.BYTES, index, allowed.pick(new, old))
