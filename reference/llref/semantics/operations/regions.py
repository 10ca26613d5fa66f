"""Operations on whole regions of memory: the stack, invariant objects and the page at null."""

from llref.semantics.machine import CHOSEN, MAYBE, Control, Machine, Status, derived
from llref.semantics.operations import cells
from llref.semantics.operations.objects import (
    CALLERS,
    CONSTANT,
    GLOBALS_START,
    HIDDEN,
    WRITABLE,
    ZEROED,
    Life,
    Object,
    first_alloca,
)
from llref.semantics.operations.pointers import Pointer, release_allocas


def save_stack(m: Machine) -> None:
    """Gives a pointer to nothing, whose address is the number of the next alloca."""
    Pointer(m.get(Control.OBJECT_COUNT), m.constant(0), m.state(CHOSEN)).write(m)


def restore_stack(m: Machine) -> None:
    """Ends the allocas made since `save_stack` gave the address in operand 1."""
    number, state = m.read(1, 64)
    is_saved = first_alloca(m).ule(number) & number.ule(m.get(Control.OBJECT_COUNT))
    reason = "the pointer does not come from llvm.stacksave"
    m.halt_if(~is_saved | state.ne(CHOSEN), Status.GAVE_UP, reason)
    release_allocas(m)


def bytes_left(m: Machine) -> None:
    """Gives how many bytes of operand 1's object follow it."""
    pointer = Pointer.read(m, 1)
    target = pointer.object(m)
    left = target.contains(pointer.address, 0).pick(target.high - pointer.address, 0)
    m.write(left, derived(pointer.state))


def hold_invariant(m: Machine) -> None:
    """Requires that operand 2 bytes at operand 1, which have been read, never change.

    The source's whole object becomes read-only, and with that its callees leave it alone.
    """
    pointer = Pointer.read(m, 1)
    target, address = pointer.object(m), m.settle(pointer.address)
    has_changed = m.variable(target.epoch.ne(0))
    for offset in m.each(m.read(2, 64).value):
        has_changed.value |= cells.written_cell(m, target, address + offset).has(cells.PRESENT)
    m.unclear_if(has_changed.value, "it loads as invariant what has been written")
    for _ in m.when(~m.is_replaying):
        is_written = (target.traits & CALLERS + WRITABLE).eq(CALLERS + WRITABLE)
        is_written |= target.traits.has(WRITABLE) & m.get(Control.WRITTEN_COUNT).ne(0)
        m.halt_if(is_written, Status.GAVE_UP, "it loads as invariant from an object that it writes")
        target.traits = target.traits & ~WRITABLE | CONSTANT


_TOKEN = CHOSEN | MAYBE
"""The state of the result of `llvm.invariant.start`, which LLVM may replace by poison."""


def start_invariant(m: Machine) -> None:
    """Keeps all of operand 1's object from changing, and gives a token that names the object."""
    pointer = Pointer.read(m, 1)
    m.doubt(pointer.state & CHOSEN)
    target = pointer.object(m)
    life = target.life
    target.life = target.is_intact.pick(life.umax(Life.INVARIANT - 1) + 1, life)
    Pointer(target.number, m.constant(0), m.state(_TOKEN)).write(m)


def end_invariant(m: Machine) -> None:
    """Undoes the `start_invariant` that gave the address in operand 1, if one did."""
    number, state = m.read(1, 64)
    m.goto_if(state.ne(_TOKEN) | ~number.ult(m.get(Control.OBJECT_COUNT)))
    life = (target := Object(m, number)).life
    target.life = life.ult(Life.INVARIANT).pick(
        life, life.eq(Life.INVARIANT).pick(Life.ALIVE, life - 1)
    )


def make_constant(m: Machine) -> None:
    """Makes operand 1's object read-only."""
    target = Pointer.read(m, 1).object(m)
    target.traits = target.traits & ~WRITABLE | CONSTANT


def map_null_page(m: Machine) -> None:
    """Lets pointers without an object reach the lowest addresses, which the outside never reads."""
    page = Object(m, 0)
    page.low = page.floor = 0
    page.high = page.ceiling = GLOBALS_START // 2
    page.traits = HIDDEN | WRITABLE | ZEROED
    page.restart()
