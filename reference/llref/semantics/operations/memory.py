"""Loads, stores and the intrinsics on memory. Each has a step that checks and one that acts."""

from functools import cache, reduce
from operator import or_

from llref.semantics.machine import (
    POISON,
    STATE_WIDTH,
    UNDEF,
    Control,
    Lane,
    Machine,
    Operation,
    Space,
    Status,
    fragile,
)
from llref.semantics.operations import cells, promises
from llref.semantics.operations.cells import DATA_SHIFT, PRESENT, TAG_SHIFT
from llref.semantics.operations.objects import SUPPLIED, WRITABLE, Life
from llref.semantics.operations.pointers import GUESSED_REASON, Pointer
from llref.semantics.operations.promises import Term
from llref.semantics.operations.records import header
from llref.semantics.words import Word
from miniopt.ir.float_literals import Format


def check_access(m: Machine, pointer: Pointer, size: Word, writes: Word) -> Word:
    """Halts unless the bytes may be accessed. Says whether reading them gives poison."""
    m.need_defined(Lane(pointer.address, pointer.state), "the pointer is poison or undef")
    m.doubt(fragile(pointer.state))
    target = pointer.object(m)
    inside = target.reach(pointer.address, pointer.address + size)
    m.halt_if(~inside & pointer.is_guessed, Status.GAVE_UP, GUESSED_REASON)
    m.halt_if(~inside & pointer.number.eq(0), Status.UB, "the pointer points to no object")
    m.halt_if(~inside, Status.UB, "the access is out of bounds")
    life = target.life
    m.halt_if(life.ule(writes.resize(64)), Status.UB, "the object is not alive")
    m.halt_if(target.use(), Status.UB, "an earlier call has freed the object")
    for _ in m.when(writes & ~target.traits.has(WRITABLE)):
        target.grant(WRITABLE)
        m.halt_if(~target.traits.has(WRITABLE), Status.UB, "the object is read-only")
    for _ in m.when(life.ugt(Life.ALIVE)):
        is_dead, is_invariant = life.eq(Life.DISCARDED), life.ugt(Life.UNSTABLE)
        m.unclear_if(is_dead & ~writes, "it reads an argument that a call has left dead")
        m.unclear_if(is_invariant & writes, "it writes to an object that is said to be invariant")
    is_poison = m.variable(life.eq(Life.DORMANT))
    for _ in m.when((m.get(Control.PROMISE) | pointer.promise).ne(0)):
        is_poison.value |= promises.hold_access(m, pointer, size, writes)
    return is_poison.value


def _read_byte(m: Machine, pointer: Pointer, is_any_poison: Word) -> Word:
    """Gives a cell of a range that `check` has passed. If that gave poison, this byte may be it."""
    cell = m.variable(cells.read_cell(m, pointer.object(m), pointer.address))
    for _ in m.when(is_any_poison):
        is_dormant = pointer.object(m).life.eq(Life.DORMANT)
        is_early = promises.hold_access(m, pointer, m.constant(1), m.constant(0, 1))
        cell.value |= (is_dormant | is_early).pick(POISON, 0)
    return cell.value


def access_terms(alignment: int, writes: bool, is_volatile: bool) -> int:
    """Packs the immediate of `check`."""
    return alignment << 2 | is_volatile << 1 | writes


def check(m: Machine) -> None:
    """Checks an access to operand 2 bytes at operand 1. Gives poison if a byte reads so."""
    pointer, size, terms = Pointer.read(m, 1), m.read(2, 64), m.immediate()
    m.need_defined(size, "the length is poison or undef")
    m.doubt(fragile(size.state))
    is_poison = m.variable(m.constant(0, 1))
    for _ in m.when(size.value.ne(0)):
        for _ in m.when(~size.value.ult(cells.BYTES_A_UNIT)):
            cells.spend_on_bytes(m, size.value)
        is_poison.value = check_access(m, pointer, size.value, terms.has(1))
        m.halt_if(~pointer.is_aligned(m, terms >> 2), Status.UB, "the access is misaligned")
        is_unstable = pointer.object(m).life.eq(Life.UNSTABLE) & ~terms.has(2)
        m.halt_if(is_unstable, Status.GAVE_UP, "it mixes volatile and plain accesses")
    m.write(m.constant(0, 1), is_poison.value.resize(STATE_WIDTH))


def supply(m: Machine, format: Format | None = None) -> None:
    """Prepares a load from operand 1 of the immediate's bits, or of a pointer if that is zero."""
    pointer, width = Pointer.read(m, 1), m.immediate()
    target = pointer.object(m)
    m.goto_if(~target.traits.has(SUPPLIED))
    address, is_pointer = m.settle(pointer.address), width.eq(0)
    width = is_pointer.pick(header(m).pointer_bytes * 8, width)
    is_written = m.variable(m.constant(1, 1))
    for offset in m.each(width + 7 >> 3):
        is_written.value &= cells.written_cell(m, target, address + offset).has(PRESENT)
    m.goto_if(is_written.value)
    space, has_initializer = Space.INITIAL.at(target.epoch), cells.has_initializer(target)
    for word in m.each(width + 63 >> 6):
        bits = (width - word * 64).umin(64)
        cells.supply_scalar(m, space, address + word * 8, bits, is_pointer, has_initializer, format)


@cache
def load_integer(size: int, big_endian: bool) -> Operation:
    """Loads the immediate's bits from operand 1. Operand 2 is the result of `check`.

    A `size` of up to eight bytes gives a quick way for plain bytes, and zero gives none.
    """

    def run(m: Machine) -> None:
        pointer = Pointer.read(m, 1)
        target, address = pointer.object(m), m.settle(pointer.address)
        if size:
            found = [cells.read_cell(m, target, address + offset) for offset in range(size)]
            oddities = reduce(or_, found) & ~(PRESENT | cells.UNSHOWN | cells.UNTYPED | cells.DATA)
            for _ in m.when(oddities.eq(0) & m.read(2, 1).state.eq(0)):
                ordered = enumerate(found[::-1] if big_endian else found)
                value = reduce(or_, (c.field(DATA_SHIFT, 8) << 8 * i for i, c in ordered))
                m.write(value.resize(m.width), m.state(0))
                m.goto_if(m.constant(1, 1))
        _load_any_bytes(m, pointer._replace(address=address))

    return run


def _load_any_bytes(m: Machine, pointer: Pointer) -> None:
    zero = m.constant(0, m.width)
    width = m.immediate()
    size, tag = width + 7 >> 3, width.has(7).pick(width, 0)
    value, is_punned = m.variable(zero), m.variable(m.constant(0, 1))
    state, shared = m.variable(m.state(0)), m.variable(m.state(UNDEF))
    for offset in m.each(size):
        cell = _read_byte(m, pointer.moved(offset), m.read(2, 1).state.ne(0))
        byte, position = cells.lane_of(m, cell), cells.significance(m, offset, size)
        value.value |= byte.value.resize(m.width) << (position * 8).resize(m.width)
        state.value = m.join_byte(state.value, byte.state & ~UNDEF, position)
        shared.value &= byte.state
        fits = cell.has(cells.UNTYPED) & (byte.value >> width - position * 8).eq(0)
        stored_tag = cells.is_of_pointer(cell).pick(0, cell >> TAG_SHIFT)
        is_punned.value |= stored_tag.ne(tag) & ~fits & ~byte.state.has(POISON | UNDEF)
    reason = "it reads bytes that were stored as an integer of another width"
    m.halt_if(is_punned.value & ~state.value.has(POISON), Status.GAVE_UP, reason)
    m.write(value.value, shared.value.eq(0).pick(state.value, state.value | UNDEF))


def load_pointer(m: Machine) -> None:
    """Loads from operand 1. Operand 2 is the result of `check`."""
    pointer = Pointer.read(m, 1)
    loaded = cells.read_pointer(m, pointer.object(m), m.settle(pointer.address))
    state = m.variable(loaded.state)
    for offset in m.each(m.read(2, 1).state.ne(0).pick(header(m).pointer_bytes, 0)):
        state.value |= (
            cells.state_of(_read_byte(m, pointer.moved(offset), m.constant(1, 1))) & POISON
        )
    loaded._replace(state=state.value).write(m)


@cache
def store_integer(size: int, big_endian: bool) -> Operation:
    """Stores operand 2, whose width is the immediate, at operand 1. `size` is as for a load."""

    def run(m: Machine) -> None:
        pointer, (value, state), width = Pointer.read(m, 1), m.read(2), m.immediate()
        target, address = pointer.object(m), m.settle(pointer.address)
        count = m.constant(size) if size else width + 7 >> 3
        shared = width.has(7).pick(width, 0) << TAG_SHIFT | PRESENT
        for offset in map(m.constant, range(size)) if size else m.each(count):
            position = count - 1 - offset if big_endian else offset
            data = (value >> (position * 8).resize(m.width)).resize(64) & 0xFF
            cell = shared | data << DATA_SHIFT | m.state_of_byte(state, position).resize(64)
            cells.write_cell(m, target, address + offset, cell)

    return run


def store_pointer(m: Machine) -> None:
    """Stores operand 2 at operand 1."""
    pointer, stored = Pointer.read(m, 1), Pointer.read(m, 2)
    target, address = pointer.object(m), m.settle(pointer.address)
    for offset in m.each(header(m).pointer_bytes):
        cells.write_cell(m, target, address + offset, cells.pointer_cell(m, stored, offset))


def fill(m: Machine) -> None:
    """Sets operand 2 bytes at operand 1 to operand 3."""
    pointer, size, (value, state) = Pointer.read(m, 1), m.read(2, 64).value, m.read(3, 8)
    m.goto_if(size.eq(0))
    target, address = pointer.object(m), m.settle(pointer.address)
    cell = state.resize(64) | PRESENT | value.resize(64) << DATA_SHIFT
    for offset in m.each(m.settle(size)):
        cells.write_cell(m, target, address + offset, cell)


def destabilize(m: Machine) -> None:
    """Notes that a volatile load from operand 1 has given a value from the outside.

    LLVM takes such a load both to leave memory as it is and to tell what it holds. The two then
    disagree, so a source that goes on to access the object in the plain way is no evidence.
    """
    target = Pointer.read(m, 1).object(m)
    for _ in m.when(~m.is_replaying & target.is_intact):
        target.life = Life.UNSTABLE


@cache
def move(may_overlap: bool) -> Operation:
    """Copies operand 3 bytes from operand 2 to operand 1. Operand 0 is the result of `check`."""

    def run(m: Machine) -> None:
        to, origin, size = Pointer.read(m, 1), Pointer.read(m, 2), m.settle(m.read(3, 64).value)
        m.goto_if(size.eq(0))
        written, read = m.settle(to.address), m.settle(origin.address)
        if not may_overlap:
            overlap = written.ne(read) & ((written - read).ult(size) | (read - written).ult(size))
            m.halt_if(overlap, Status.UB, "the two ranges overlap")
        cells.supply(m, origin.object(m), read, size)
        for count in m.each(size):
            offset = written.ult(read).pick(count, size - 1 - count)
            cell = _read_byte(m, origin._replace(address=read + offset), m.read(0, 1).state.ne(0))
            cells.write_cell(m, to.object(m), written + offset, cell)

    return run


@cache
def close_promises(is_unwinding: bool) -> Operation:
    """Ends the promises made under operand 1. A return makes uninitialized bytes undef."""

    def run(m: Machine) -> None:
        for promise in promises.closing(m, m.read(1, 64).value, is_unwinding):
            if is_unwinding:
                continue
            size = promise.terms.has(Term.INITIALIZES).pick(promise.end - promise.start, 0)
            cells.spend_on_bytes(m, size)
            for offset in m.each(size):
                address = promise.start + offset
                for _ in m.when(~promises.is_initialized(m, promise, address)):
                    target = Pointer(address, promise.object, m.state(0)).object(m)
                    target.grant(WRITABLE)
                    can_write = target.reach(address, address + 1) & target.traits.has(WRITABLE)
                    reason = "`initializes` covers bytes that cannot be written"
                    m.halt_if(~can_write, Status.UB, reason)
                    cells.write_cell(m, target, address, m.constant(cells.UNDEF_CELL))

    return run
