"""Pointers as values: they are taken from regions, followed, and compared with null."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import POINTEE_BYTES, POINTER
from optdiff.strategies.statements import memory
from optdiff.strategies.statements.conditions import condition


def statement(e: Emitter) -> None:
    choices = e.choices
    kind = choices.below(10)
    if kind < 3:
        _address_in_region(e)
        return
    pointer = e.value(POINTER, sure=True)
    if kind == 3:
        _nullable(e, pointer)
        return
    pointer.used = True
    type = memory.stored_type(e, POINTEE_BYTES)
    offset = choices.below(POINTEE_BYTES - type.total_bits // 8 + 1) * choices.chance(0.3)
    address = memory.at_offset(e, pointer.name, offset)
    if kind < 7:
        e.load(type, address)
    else:
        e.store(e.operand(type), address)


def _address_in_region(e: Emitter) -> None:
    """Brings into scope a pointer into the first half of a region."""
    region = memory.any_region(e, 2 * POINTEE_BYTES)
    index = memory.index_below(e, region.count // 2)
    flags = memory.address_flags(e)
    e.emit(POINTER, f"getelementptr {flags}{region.element}, ptr {region.pointer}, {index}", index)


def _nullable(e: Emitter, pointer: Val) -> None:
    """Makes a pointer that may be null, and replaces it by another where it is."""
    test = condition(e, sure=True)
    maybe = e.opaque(f"select {test}, {pointer}, ptr null", test, pointer)
    is_null, other = e.emit(1, f"icmp eq ptr {maybe}, null"), e.operand(POINTER)
    e.emit(POINTER, f"select {is_null}, {other}, ptr {maybe}", is_null, other)
