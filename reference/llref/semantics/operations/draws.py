"""Values that the outside supplies: bytes of memory, results of calls, and what callees do.

Each is drawn when a run first needs it, so it has the type that the run expects. A draw is named by
a space and a key. Its value is the input's setting for that name if there is one, and otherwise a
function of the input's seed and the name. The seed zero gives zeros, nulls and harmless calls.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

from llref.semantics.floats import samples
from llref.semantics.floats.formats import number_of
from llref.semantics.machine import (
    POISON,
    SPACE_BITS,
    STATE_WIDTH,
    Control,
    Lane,
    Machine,
    Map,
    Table,
)
from llref.semantics.operations.objects import (
    CLAIMED,
    MAX_CALLER_OBJECTS,
    Object,
    anchor,
    caller_object,
    start_objects,
)
from llref.semantics.operations.pointers import Pointer
from llref.semantics.operations.records import Field, Record, header
from llref.semantics.words import Word
from miniopt.ir.float_literals import Format

DRAWN = 1 << SPACE_BITS - 1
"""In the world's map, this bit of a space leads to the number of a draw."""
AS_POINTER = DRAWN >> 1
"""This bit of a space says that the value is a pointer's code."""
NO_WIDTH = 0xFF
"""The width of a draw that is no integer."""
WIDTH_SHIFT = 8
FORMAT_SHIFT = 1
"""A float's form has here one more than the number of its format."""


class Draw(Record):
    table = Table.DRAWS
    space = Field()
    key = Field()
    value = Field()
    form = Field()
    """Its state, and above that its width, which is zero for a setting that no run has used."""


# A pointer's code is one of these four, or else `pointer_code` of a base, an index and an offset.
OWN_OBJECT, INSIDE_OWN_OBJECT, NULL, FIRST_OBJECT = range(4)
INSIDE_OFFSET = 16
_INDEX_BITS, _OFFSET_BITS = 8, 20
_BASE_SHIFT, _OFFSET_SHIFT = _INDEX_BITS, _INDEX_BITS + 3
CODE_WIDTH = _OFFSET_SHIFT + _OFFSET_BITS


class Base(IntEnum):
    """What the index in a pointer's code counts."""

    CALLERS = 1
    GLOBAL = 2
    BELOW = 3
    """The pointer is one past the end of its own object, where that other one begins."""
    ESCAPED = 4
    """It is one of the pointers that unknown functions have kept. Only a result can be."""


def pointer_code(base: Base, index: Any, offset: Any = 0) -> Any:
    """Gives the code of a pointer, or an array of codes for arrays of indices and offsets."""
    return index | base.value << _BASE_SHIFT | offset % (1 << _OFFSET_BITS) << _OFFSET_SHIFT


def base_of(code: Word) -> Word:
    return code.field(_BASE_SHIFT, _OFFSET_SHIFT - _BASE_SHIFT)


def index_of(code: Word) -> Word:
    return code.field(0, _INDEX_BITS).umin(MAX_CALLER_OBJECTS - 1)


class Mood(IntEnum):
    """Where in the seed two bits say how a whole run's draws lean.

    Real code gets far only if most of its draws are tame together, and a bug shows only if a few
    are hostile, so each kind of hostility is confined to some of the inputs.
    """

    POISON = 0
    NULLS = 2
    INTEGERS = 4
    CALLS = 6
    ALIASING = 8
    VOLATILES = 10


def mood(m: Machine, which: Mood) -> Word:
    return m.get(Control.SEED).field(which, 2)


def mixed(bits: Word) -> Word:
    """Spreads every bit of a word over all of it, by xorshifts and odd multipliers."""
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93
    return bits ^ bits >> 32


def dice(m: Machine, space: Word, key: Word) -> Word:
    return mixed(m.get(Control.SEED) + space * 0x9E3779B97F4A7C15 ^ key * 0xC2B2AE3D27D4EB4F)


def start_world(m: Machine) -> None:
    """Prepares a run. Operand 1 is the seed, and operand 2 says where the settings are.

    It has the index of the first in its high half, and their number in its low half.
    """
    m.set(Control.SEED, m.read(1, 64).value)
    start_objects(m)
    span = m.read(2, 64).value
    for index in m.each(m.get(Control.WORLD_READY).eq(0).pick(span.field(0, 32), 0)):
        at = ((span >> 32) + index) * Draw.size
        space, key, value, form = (m.load(Table.SETTINGS, at + cell) for cell in range(Draw.size))
        _remember(m, space, key, value, form & POISON)
        for _ in m.when(space.has(AS_POINTER) & base_of(value).eq(Base.CALLERS)):
            caller_object(m, index_of(value)).traits |= CLAIMED
    m.set(Control.WORLD_READY, m.constant(1))


def _remember(m: Machine, space: Word, key: Word, value: Word, form: Word) -> Word:
    new = Draw(m, m.take(Control.DRAW_COUNT))
    new.space, new.key, new.value, new.form = space, key, value, form
    m.put(Map.WORLD, space | DRAWN, key, new.number + 1)
    return new.number + 1


def is_set(m: Machine, space: Word, key: Word) -> Word:
    return m.fetch(Map.WORLD, space | DRAWN, key).ne(0)


def draw(
    m: Machine,
    space: Word,
    key: Word,
    width: Word,
    propose: Callable[[Word], Word],
    format: Format | None = None,
) -> Lane:
    """Gives the value of that name. `propose` makes a new one from random bits."""
    number = m.variable(m.fetch(Map.WORLD, space | DRAWN, key))
    for _ in m.when(number.value.eq(0)):
        bits = dice(m, space, key)
        may_be_poison = mood(m, Mood.POISON).eq(3) & (width.ne(NO_WIDTH) | space.has(AS_POINTER))
        state = (may_be_poison & (bits >> 62).eq(0)).pick(POISON, 0)
        number.value = _remember(m, space, key, propose(bits), state)
    found = Draw(m, number.value - 1)
    form = found.form & POISON | width << WIDTH_SHIFT
    found.form = form | number_of(format) + 1 << FORMAT_SHIFT if format else form
    return Lane(found.value, (found.form & POISON).resize(STATE_WIDTH))


def draw_integer(
    m: Machine, space: Word, key: Word, width: Word, is_untyped: Word, format: Format | None = None
) -> Lane:
    """Draws up to 64 bits, which are those of a float if there is a `format`.

    Bytes that are only copied or compared lean towards random ones.
    """
    if format:
        value, state = draw(m, space, key, width, partial(_propose_float, m, format), format)
        return Lane(value & _mask(m, width), state)

    def propose(bits: Word) -> Word:
        noise, image = mixed(bits), header(m)
        # In the tamest mood three values in four are tiny, and in the wildest one in four is.
        style = bits.field(0, 4) + mood(m, Mood.INTEGERS) * 3
        pick = noise.field(0, 16) * image.constant_count >> 16
        constant = m.load(Table.IMAGE, image.constants + pick)
        edge = (m.constant(1) << width - 1) - bits.field(4, 1)
        value = style.ult(22).pick(bits.has(32).pick(edge, -bits.field(6, 2)), noise)
        value = style.ult(19).pick(constant, value)
        value = style.ult(14).pick(noise.field(0, 6), value)
        value = style.ult(12).pick(bits.has(16).pick(noise.field(0, 2), noise & 1), value)
        value = (is_untyped & bits.has(3 << 8)).pick(noise, value)
        return m.supplied(m.get(Control.SEED).eq(0).pick(0, value) & _mask(m, width), width)

    value, state = draw(m, space, key, width, propose)
    return Lane(value & _mask(m, width), state)


def _propose_float(m: Machine, format: Format, bits: Word) -> Word:
    """In the tamest mood all floats are small whole numbers, and in the wildest few are."""
    is_tame = bits.field(0, 2).ule(m.constant(3) >> mood(m, Mood.INTEGERS))
    is_tame &= mood(m, Mood.INTEGERS).ne(3)
    entry = bits >> 8 & is_tame.pick(samples.TAME_SIZE - 1, samples.TABLE_SIZE - 1)
    value = m.load(Table.IMAGE, header(m).floats + entry + number_of(format) * samples.TABLE_SIZE)
    return m.supplied(m.get(Control.SEED).eq(0).pick(0, value), m.constant(format.width))


def _mask(m: Machine, width: Word) -> Word:
    return (m.constant(1) << width) - 1


def draw_code(m: Machine, space: Word, key: Word, may_have_escaped: bool = False) -> Lane:
    """Draws a pointer's code: mostly a fresh object, else null, an earlier object or a global."""

    def propose(bits: Word) -> Word:
        image, aliasing = header(m), mood(m, Mood.ALIASING)
        is_null = bits.field(0, 5).ult(m.constant(1) << mood(m, Mood.NULLS) + 1 >> 1)
        is_null |= m.get(Control.SEED).eq(0)
        is_old = bits.field(5, 4).ult(aliasing * aliasing + 1)
        earlier = bits.field(16, 16) * m.get(Control.CALLER_OBJECTS) >> 16
        base = (aliasing.ugt(1) & bits.field(9, 2).eq(0)).pick(Base.GLOBAL, Base.CALLERS)
        if may_have_escaped:
            base = bits.has(1 << 11).pick(Base.ESCAPED, base)
        index = base.eq(Base.CALLERS).pick(earlier, bits.field(16, _INDEX_BITS))
        # Most pointers are as aligned as the source can want, and no more.
        step = (aliasing.eq(3) & bits.field(12, 2).eq(0)).pick(
            image.alignment >> bits.field(14, 2), image.alignment
        )
        nearby = bits.has(1 << 32).pick(0, step * bits.field(33, 3))
        offset = base.eq(Base.CALLERS).pick(nearby, 0)
        code = m.variable(index | base << _BASE_SHIFT | offset << _OFFSET_SHIFT)
        for _ in m.when(~is_null & ~is_old):
            code.value = _fresh_index(m) | Base.CALLERS << _BASE_SHIFT
            code.value |= aliasing.ugt(1).pick(step, 0) << _OFFSET_SHIFT
        return is_null.pick(NULL, code.value)

    return draw(m, space | AS_POINTER, key, m.constant(NO_WIDTH), propose)


def _fresh_index(m: Machine) -> Word:
    """Gives an object that nothing points to yet, or the last if there is none."""
    index = m.variable(m.get(Control.FRESH_OBJECT).umax(header(m).owned_objects))
    last = MAX_CALLER_OBJECTS - 1
    for _ in m.loop(
        lambda: caller_object(m, index.value).traits.has(CLAIMED) & index.value.ult(last)
    ):
        index.value += 1
    m.set(Control.FRESH_OBJECT, index.value)
    return index.value


def decode(m: Machine, code: Lane, own: Word | None = None) -> Pointer:
    """Gives the pointer that a code stands for. Only a parameter has an object of its `own`."""
    bits, image = m.settle(code.value), header(m)
    base, index = base_of(bits), index_of(bits)
    offset = (bits >> _OFFSET_SHIFT).resize(_OFFSET_BITS).sign_extend(64)
    is_callers = base.eq(Base.CALLERS) | bits.eq(FIRST_OBJECT)
    index = bits.eq(FIRST_OBJECT).pick(0, index)
    if own is not None:
        is_own = bits.ule(INSIDE_OWN_OBJECT)
        is_callers |= is_own | base.eq(Base.BELOW)
        index = is_own.pick(own, index)
        offset = bits.eq(INSIDE_OWN_OBJECT).pick(INSIDE_OFFSET, offset)
    address, provenance = m.variable(m.constant(0)), m.variable(m.constant(0))
    for _ in m.when(is_callers):
        target = caller_object(m, index)
        target.traits |= CLAIMED
        address.value = anchor(image.address_bytes, index) + base.eq(Base.BELOW).pick(0, offset)
        provenance.value = target.number
        if own is not None:
            for _ in m.when(base.eq(Base.BELOW) & index.ne(own)):
                provenance.value = _place_below(m, caller_object(m, own), target, address.value)
    for _ in m.when(base.eq(Base.GLOBAL) & image.visible_count.ne(0)):
        at = image.visibles + index.apply("urem", image.visible_count)
        target = Object(m, m.load(Table.IMAGE, at))
        address.value, provenance.value = target.low + offset, target.number
    return Pointer(address.value, provenance.value, code.state)


def _place_below(m: Machine, lower: Object, upper: Object, boundary: Word) -> Word:
    """Gives the lower half of one object's room to another, unless either is in use already."""
    is_unused = lower.high.eq(0) & upper.high.eq(0) & ~lower.traits.has(CLAIMED)
    for _ in m.when(is_unused & upper.floor.ult(boundary) & boundary.ult(upper.ceiling)):
        lower.floor, lower.ceiling, upper.floor = upper.floor, boundary, boundary
        lower.traits |= CLAIMED
    return lower.ceiling.eq(boundary).pick(lower.number, upper.number)


def parameter_pointer(m: Machine) -> None:
    """Gives the pointer whose code is operand 1. The immediate is the index of its own object."""
    value, state = m.read(1, CODE_WIDTH)
    decode(m, Lane(value.resize(64), state), m.immediate()).write(m)
