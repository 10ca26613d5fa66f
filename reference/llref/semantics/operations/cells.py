"""The bytes of memory. Each is a cell of 64 bits, kept in a sparse map by its address.

A byte that the run has not written comes from the image, from the outside, or is undef. The outside
supplies bytes when they are first read, and both runs then see the same ones.
"""

from llref.semantics.machine import (
    CHOSEN,
    POISON,
    STATE_WIDTH,
    UNDEF,
    UNSET,
    Control,
    Lane,
    Machine,
    Map,
    Space,
    Table,
)
from llref.semantics.operations import control
from llref.semantics.operations.draws import (
    AS_POINTER,
    decode,
    dice,
    draw_code,
    draw_integer,
    is_set,
)
from llref.semantics.operations.objects import HIDDEN, SUPPLIED, ZEROED, Object
from llref.semantics.operations.pointers import PROVENANCE_BITS, TO_HIDDEN, Pointer
from llref.semantics.operations.records import Field, Record, header
from llref.semantics.words import Word
from miniopt.ir.float_literals import Format

BYTES_A_UNIT = 128
"""A loop over this many bytes costs one unit of fuel."""

# The low bits of a cell are its state, and these follow.
_STATE_BITS = 5
PRESENT = 1 << 5
UNSHOWN = 1 << 6
"""The run has written the byte since the outside last read it."""
UNTYPED = 1 << 7
"""The outside supplied the byte, and may have stored it as an integer of any width."""
DATA_SHIFT = 8
DATA = 0xFF << DATA_SHIFT
POSITION_SHIFT = 16
"""The byte of a pointer has here its position in memory."""
ANY_TOP_BIT = 1 << 19
"""The byte holds a float's sign, and only that bit of it is a choice."""
TAG_SHIFT = 20
"""The tag is zero, or the width of an integer that does not fill its bytes, or a provenance."""
OF_POINTER = 1 << PROVENANCE_BITS
UNDEF_CELL = PRESENT | UNSET
_AS_INITIALIZED = UNTYPED
"""In the world's map, this leaves a byte of a global as each module's own initializer has it."""
_MOST_BYTES_WITH_POINTERS = 64


class Written(Record):
    table = Table.WRITTEN
    object = Field()
    address = Field()
    epoch = Field()


def cell_of(data: int, state: int = 0, tag: int = 0, position: int = 0) -> int:
    return PRESENT | state | data << DATA_SHIFT | position << POSITION_SHIFT | tag << TAG_SHIFT


def odd_width_tag(width: int) -> int:
    return width if width % 8 else 0


def state_of(cell: Word) -> Word:
    return cell.field(0, _STATE_BITS).resize(STATE_WIDTH)


def is_of_pointer(cell: Word) -> Word:
    return cell.has(OF_POINTER << TAG_SHIFT)


def is_of_hidden_pointer(cell: Word) -> Word:
    return cell.has(TO_HIDDEN << TAG_SHIFT)


def lane_of(m: Machine, cell: Word) -> Lane:
    """Gives a byte as an integer, in 64 bits. One of a hidden address is a choice."""
    state = state_of(cell)
    is_undef = state.has(UNDEF)
    data = is_undef.pick(m.noise(64, is_undef), cell >> DATA_SHIFT) & 0xFF
    return Lane(data, state | is_of_hidden_pointer(cell).pick(m.state(CHOSEN), 0))


def spend_on_bytes(m: Machine, count: Word) -> None:
    control.spend(m, count.apply("udiv", count.like(BYTES_A_UNIT)))


def significance(m: Machine, offset: Word, size: Word) -> Word:
    """Gives which byte of a value, from the least significant, lies at an offset in memory."""
    return header(m).big_endian.ne(0).pick(size - 1 - offset, offset)


def pointer_cell(m: Machine, pointer: Pointer, offset: Word) -> Word:
    data = (pointer.address >> significance(m, offset, header(m).pointer_bytes) * 8) & 0xFF
    tag = pointer.provenance.eq(0).pick(0, pointer.provenance | OF_POINTER)
    cell = pointer.state.resize(64) | PRESENT | data << DATA_SHIFT
    return cell | offset << POSITION_SHIFT | tag << TAG_SHIFT


def initial_cell(m: Machine, target: Object, address: Word) -> Word:
    """Gives what a byte held before the run wrote it, or zero if that is yet to be supplied."""
    cell = m.variable(m.constant(_AS_INITIALIZED))
    for _ in m.when(target.traits.has(SUPPLIED)):
        cell.value = m.fetch(Map.WORLD, Space.INITIAL.at(target.epoch), address)
    for _ in m.when(~cell.value.has(PRESENT) & cell.value.has(_AS_INITIALIZED)):
        cell.value = target.traits.has(ZEROED).pick(PRESENT | UNTYPED, UNDEF_CELL)
        for _ in m.when(target.contents.ne(0)):
            cell.value = m.load(Table.IMAGE, target.contents + address - target.low)
    return cell.value


def written_cell(m: Machine, target: Object, address: Word) -> Word:
    return m.fetch(Map.RUN, Space.BYTES.at(target.epoch), address)


def read_cell(m: Machine, target: Object, address: Word) -> Word:
    """Gives a byte, which `supply` must have made sure of."""
    cell = m.variable(written_cell(m, target, address))
    for _ in m.when(~cell.value.has(PRESENT)):
        cell.value = initial_cell(m, target, address)
    return cell.value


def write_cell(m: Machine, target: Object, address: Word, cell: Word) -> None:
    for _ in m.when(~target.traits.has(HIDDEN)):
        for _ in m.when(~written_cell(m, target, address).has(PRESENT)):
            entry = Written(m, m.take(Control.WRITTEN_COUNT))
            entry.object, entry.address, entry.epoch = target.number, address, target.epoch
    m.put(Map.RUN, Space.BYTES.at(target.epoch), address, cell | UNSHOWN)


def _lacks_any(m: Machine, space: Word, address: Word, size: Word) -> Word:
    lacks = m.variable(m.constant(0, 1))
    for offset in m.each(size):
        lacks.value |= ~m.fetch(Map.WORLD, space, address + offset).has(PRESENT | _AS_INITIALIZED)
    return lacks.value


def supply_scalar(
    m: Machine,
    space: Word,
    address: Word,
    width: Word,
    is_pointer: Word,
    has_initializer: Word,
    format: Format | None = None,
) -> None:
    """Has the outside supply what it has not yet of a pointer, or an integer of up to 64 bits.

    A width of zero stands for the bytes up to the next multiple of a pointer's size.
    """
    word = header(m).pointer_bytes
    size = width.eq(0).pick(word - (address & word - 1), width + 7 >> 3)
    for _ in m.when(_lacks_any(m, space, address, size)):
        has_setting = is_set(m, space | is_pointer.pick(AS_POINTER, 0), address)
        is_plain = m.get(Control.SEED).eq(0) | dice(m, space, address).field(40, 3).eq(0)
        keeps = has_initializer & is_plain & ~has_setting
        value, provenance = m.variable(m.constant(0)), m.variable(m.constant(0))
        state = m.variable(m.state(0))
        for _ in m.when(~keeps & is_pointer):
            value.value, provenance.value, state.value = decode(m, draw_code(m, space, address))
        for _ in m.when(~keeps & ~is_pointer):
            bits = width.eq(0).pick(size * 8, width)
            value.value, state.value = draw_integer(m, space, address, bits, width.eq(0), format)
        for offset in m.each(size):
            data = (value.value >> significance(m, offset, size) * 8) & 0xFF
            cell = state.value.resize(64) | PRESENT | UNTYPED | data << DATA_SHIFT
            tag = offset << POSITION_SHIFT | (provenance.value | OF_POINTER) << TAG_SHIFT
            cell = keeps.pick(_AS_INITIALIZED, cell | provenance.value.eq(0).pick(0, tag))
            old = m.fetch(Map.WORLD, space, address + offset)
            for _ in m.when(~old.has(PRESENT | _AS_INITIALIZED)):
                m.put(Map.WORLD, space, address + offset, cell)


def supply_bytes(m: Machine, space: Word, address: Word, size: Word, has_initializer: Word) -> None:
    """Has the outside supply bytes whose type is not known. A small range may get pointers."""
    at, word = m.variable(address), header(m).pointer_bytes
    for _ in m.loop(lambda: (at.value - address).ult(size)):
        here = at.value
        fits = (here & word - 1).eq(0) & word.ule(size - (here - address))
        by_chance = dice(m, space, here).has(1 << 44) & m.get(Control.SEED).ne(0)
        by_chance &= size.ule(_MOST_BYTES_WITH_POINTERS) & ~is_set(m, space, here)
        is_pointer = fits & (by_chance | is_set(m, space | AS_POINTER, here))
        supply_scalar(m, space, here, m.constant(0), is_pointer, has_initializer)
        at.value = (here | word - 1) + 1


def has_initializer(target: Object) -> Word:
    return target.contents.ne(0) & target.epoch.eq(0)


def supply(m: Machine, target: Object, address: Word, size: Word) -> None:
    """Makes sure of a range of an object's bytes."""
    for _ in m.when(target.traits.has(SUPPLIED)):
        supply_bytes(m, Space.INITIAL.at(target.epoch), address, size, has_initializer(target))


def read_pointer(m: Machine, target: Object, address: Word) -> Pointer:
    """Reads a pointer. Bytes that are not those of one whole pointer are taken as an integer."""
    size = header(m).pointer_bytes
    first = read_cell(m, target, address)
    value, is_whole = m.variable(m.constant(0)), m.variable(is_of_pointer(first))
    state, shared = m.variable(m.state(0)), m.variable(m.state(UNDEF))
    for offset in m.each(size):
        cell = read_cell(m, target, address + offset)
        value.value |= lane_of(m, cell).value << significance(m, offset, size) * 8
        state.value |= state_of(cell)
        shared.value &= state_of(cell)
        in_place = cell.field(POSITION_SHIFT, TAG_SHIFT - POSITION_SHIFT).eq(offset)
        is_whole.value &= (cell >> TAG_SHIFT).eq(first >> TAG_SHIFT) & in_place
    whole_state = state.value & ~UNDEF | shared.value
    provenance = m.variable((first >> TAG_SHIFT) & OF_POINTER - 1)
    for _ in m.when(~is_whole.value):
        guess = Pointer.from_integer(m, value.value, whole_state)
        provenance.value = whole_state.has(POISON | UNDEF).pick(0, guess.provenance)
    return Pointer(value.value, provenance.value, whole_state)
