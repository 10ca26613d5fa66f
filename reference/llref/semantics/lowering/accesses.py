"""Allocas, loads, stores and the intrinsics on memory."""

from llref.semantics.lowering.alias_metadata import note_access
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import leaves, placed_leaves, size_of, width_of
from llref.semantics.lowering.values import lanes, scalar
from llref.semantics.operations import control, memory, pointers
from llref.semantics.operations.pointers import MAX_ALIGNMENT, POINTER_WIDTH, Life, odd_width_tag
from llref.semantics.program import Register, Unsupported
from miniopt.ir import (
    PTR,
    Alloca,
    CallBase,
    Cast,
    ConstantInt,
    Instruction,
    Load,
    MemoryAccess,
    Store,
    Type,
    Value,
)

PEEKED_BYTES = 8
"""How much of an object a declared function or a volatile store shows to the outside."""
_UNDEF_CELL = 0


def allocate(cx: Context, alloca: Alloca) -> Lanes:
    leaves(alloca.type)
    if alloca.align > MAX_ALIGNMENT or alloca.flags:
        raise Unsupported(f"an alloca with inalloca, swifterror or align over {MAX_ALIGNMENT}")
    each = size_of(alloca.allocated, cx.layout)
    if isinstance(alloca.count, ConstantInt):
        size = cx.constant(64, min(each * alloca.count.value, pointers.MEMORY_SIZE))
    else:
        count = cx.resize(scalar(cx, alloca.count), 64)
        size = cx.binary("mul", count, cx.constant(64, each), frozenset({"nuw"}))
    life = Life.DORMANT if _has_start_marker(alloca) else Life.ALIVE
    return (cx.compute(pointers.allocate(alloca.align, life), POINTER_WIDTH, size),)


def copy_of(cx: Context, pointer: Register, size: int, alignment: int) -> Register:
    """A new object on the stack with the same contents."""
    count = cx.constant(64, size)
    copy = cx.compute(pointers.allocate(alignment, Life.ALIVE), POINTER_WIDTH, count)
    move(cx, copy, pointer, count, may_overlap=False)
    return copy


def _has_start_marker(pointer: Instruction) -> bool:
    return any(
        user.calls("lifetime.start") if isinstance(user, CallBase) else _has_start_marker(user)
        for user in pointer.users
        if isinstance(user, CallBase) or (isinstance(user, Cast) and user.type is PTR)
    )


def set_life(cx: Context, pointer: Register, life: Life) -> None:
    """An object that comes to life is undef again."""
    first, size = cx.register(64), cx.register(64)
    cx.emit(pointers.set_life, first, pointer, size, immediate=life)
    if life is Life.ALIVE:
        cx.emit(memory.fill, size, first, cx.constant(64, _UNDEF_CELL))


def load(cx: Context, access: Load) -> Lanes:
    results = []
    for pointer, leaf, alignment in _pieces(cx, access, access.type):
        results.append(cx.register(width_of(leaf)))
        operation = memory.load(cx.layout.store_size(leaf), cx.layout.big_endian, leaf is PTR)
        cx.emit(operation, results[-1], pointer, tag(cx, leaf), 0, alignment, width_of(leaf))
        note_access(cx, access, pointer, cx.layout.store_size(leaf))
    if access.flags:
        _volatile(cx, access, access.type)
    return results


def store(cx: Context, access: Store) -> None:
    type = access.value.type
    values, pieces = lanes(cx, access.value), _pieces(cx, access, type)
    size = cx.layout.store_size(type)
    if size > sum(cx.layout.store_size(leaf) for _, leaf, _ in pieces):
        pointer = scalar(cx, access.pointer)
        fill(cx, pointer, cx.constant(64, size), cx.constant(64, _UNDEF_CELL))
    for value, (pointer, leaf, alignment) in zip(values, pieces, strict=True):
        operation = memory.store(cx.layout.store_size(leaf), cx.layout.big_endian, leaf is PTR)
        cx.emit(operation, 0, pointer, tag(cx, leaf), value, alignment, width_of(leaf))
        note_access(cx, access, pointer, cx.layout.store_size(leaf))
    if access.flags:
        _volatile(cx, access, type)
        show_bytes(cx, scalar(cx, access.pointer), min(size, PEEKED_BYTES))


def tag(cx: Context, leaf: Type) -> Register:
    return cx.constant(64, odd_width_tag(width_of(leaf)))


def show_bytes(cx: Context, pointer: Register, count: int) -> None:
    for offset in range(count):
        cx.observe(cx.compute(memory.peek, 8, pointer, immediate=offset))


def fill(cx: Context, pointer: Register, size: Register, cell: Register) -> None:
    first = cx.compute(memory.span(True), 64, pointer, size, immediate=1)
    cx.emit(memory.fill, cx.compute(control.copy, 64, size), first, cell)


def move(cx: Context, to: Register, origin: Register, size: Register, may_overlap: bool) -> None:
    written = cx.compute(memory.span(True), 64, to, size, immediate=1)
    read = cx.compute(memory.span(False), 64, origin, size, immediate=1)
    cx.emit(memory.move(may_overlap), cx.compute(control.copy, 64, size), written, read, size)


def _pieces(cx: Context, access: MemoryAccess, type: Type) -> list[tuple[Register, Type, int]]:
    """The pointer, type and alignment of each scalar that is accessed."""
    if "atomic" in access.flags or access.ordering:
        raise Unsupported("an atomic access")
    pointer, bits = scalar(cx, access.pointer), cx.address_width
    if leaves(type) == (type,):
        return [(pointer, type, access.align)]
    return [
        (cx.advance(pointer, cx.constant(bits, offset)), leaf, 1)
        if offset
        else (pointer, leaf, access.align)
        for offset, leaf in placed_leaves(type, cx.layout)
    ]


def _volatile(cx: Context, access: MemoryAccess, type: Type) -> None:
    cx.event(f"a volatile {access.opcode} of {cx.layout.store_size(type)} bytes")
    cx.observe(cx.compute(pointers.observe(False), 64, scalar(cx, access.pointer)))


def is_on_stack(value: Value) -> bool:
    while isinstance(value, Cast):
        value = value.source
    return isinstance(value, Alloca)
