"""Allocas, loads, stores and the intrinsics on memory."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction

from llref.semantics.floats.formats import format_of
from llref.semantics.lowering.alias_metadata import note_access, note_contents
from llref.semantics.lowering.annotations import assured_alignment, pointee
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import base_of
from llref.semantics.lowering.environment import MAX_ALIGNMENT
from llref.semantics.lowering.shapes import leaves, packed_type, placed_leaves, size_of, width_of
from llref.semantics.lowering.values import lanes, regroup, scalar
from llref.semantics.machine import UNSET, Operation
from llref.semantics.operations import (
    control,
    events,
    float_choices,
    float_memory,
    memory,
    pointers,
    promises,
)
from llref.semantics.operations.objects import STACK_BYTES, Life
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.operations.promises import Effect, Right
from llref.semantics.program import Register, Unsupported
from miniopt.ir import (
    PTR,
    Alloca,
    Attributes,
    CallBase,
    Cast,
    ConstantInt,
    GlobalVariable,
    Instruction,
    Load,
    MemoryAccess,
    Store,
    Type,
    Value,
    attribute_value,
)

_ORDERED = frozenset({"acquire", "release", "acq_rel", "seq_cst"})


def allocate(cx: Context, alloca: Alloca) -> Lanes:
    leaves(alloca.type)
    if alloca.align > MAX_ALIGNMENT or alloca.flags:
        raise Unsupported(f"an alloca with inalloca, swifterror or align over {MAX_ALIGNMENT}")
    each = min(size_of(alloca.allocated, cx.layout), 2 * STACK_BYTES)
    if isinstance(alloca.count, ConstantInt):
        size = cx.constant(64, min(each * alloca.count.value, 2 * STACK_BYTES))
    else:
        count = cx.resize(scalar(cx, alloca.count), 64)
        size = cx.binary("mul", count, cx.constant(64, each), frozenset({"nuw"}))
    life = Life.DORMANT if _has_start_marker(alloca) else Life.ALIVE
    return (cx.compute(pointers.allocate(life), POINTER_WIDTH, size, immediate=alloca.align),)


def byval_size(cx: Context, attributes: Attributes) -> int | None:
    type = attribute_value(attributes, "byval") and pointee(cx.module, attributes)
    return size_of(type, cx.layout) if type else None


def pass_by_value(cx: Context, registers: Lanes, attributes: Attributes) -> Lanes:
    """Gives the copy that a callee gets of a `byval` argument, and any other argument as it is."""
    if not attributes or (size := byval_size(cx, attributes)) is None:
        return registers
    count, alignment = cx.constant(64, size), assured_alignment(cx.module, attributes)
    copy = cx.compute(pointers.allocate(Life.ALIVE), POINTER_WIDTH, count, immediate=alignment)
    move(cx, copy, registers[0], count, may_overlap=False)
    return (copy,)


def _has_start_marker(pointer: Instruction) -> bool:
    return any(
        user.calls("lifetime.start") if isinstance(user, CallBase) else _has_start_marker(user)
        for user in pointer.users
        if isinstance(user, CallBase) or (isinstance(user, Cast) and user.type is PTR)
    )


def check(
    cx: Context, pointer: Register, size: Register, writes: bool, access: MemoryAccess | None = None
) -> Register:
    terms = memory.access_terms(
        access.align if access else 1, writes, bool(access and "volatile" in access.flags)
    )
    return cx.compute(memory.check, 1, pointer, size, immediate=terms)


def load(cx: Context, access: Load) -> Lanes:
    pointer, results = scalar(cx, access.pointer), cx.registers(access.type)
    size = cx.constant(64, cx.layout.store_size(access.type))
    is_device = _begin(cx, access, access.type)
    with _unless(cx, is_device):
        checked = check(cx, pointer, size, False, access)
        note_access(cx, access, pointer, size, writes=False)
        may_be_supplied = not _is_self_contained(base_of(access.pointer))
        load_pieces(cx, pointer, access.type, checked, results, may_be_supplied)
        note_contents(cx, access, pointer, size)
    if is_device is not None:
        with cx.unless(
            cx.negate(cx.binary("or", is_device, cx.compute(events.gives_new_value, 1)))
        ):
            cx.copy(results, event_result(cx, access.type))
            cx.emit(memory.destabilize, 0, pointer)
        cx.emit(events.end_event(False))
    return results


def load_pieces(
    cx: Context,
    pointer: Register,
    type: Type,
    checked: Register,
    results: Lanes,
    may_be_supplied: bool = True,
) -> None:
    """Loads each scalar of a value into `results`. `checked` is what `check` gave."""
    if packed := packed_type(type):
        whole = cx.registers(packed)
        load_pieces(cx, pointer, packed, checked, whole, may_be_supplied)
        cx.copy(results, regroup(cx, whole, len(results), cx.widths[results[0]]))
        return
    for result, (at, leaf) in zip(results, _pieces(cx, pointer, type), strict=True):
        width = 0 if leaf is PTR else width_of(leaf)
        if may_be_supplied:
            cx.emit(_supply(cx, leaf), 0, at, immediate=width)
        operation = memory.load_integer(*_shape(cx, width)) if width else memory.load_pointer
        cx.emit(operation, result, at, checked, 0, width, width_of(leaf))
        if format := format_of(leaf):
            cx.emit(float_memory.after_load(format), result, at, result, width=width)


def store(cx: Context, access: Store) -> None:
    type, pointer = access.value.type, scalar(cx, access.pointer)
    values, size = lanes(cx, access.value), cx.layout.store_size(type)
    is_device = _begin(cx, access, type)
    with _unless(cx, is_device):
        check(cx, pointer, cx.constant(64, size), True, access)
        note_access(cx, access, pointer, cx.constant(64, size), writes=True)
        store_pieces(cx, pointer, type, values)
        note_contents(cx, access, pointer, cx.constant(64, size))
    if is_device is not None:
        show(cx, type, values, Right(0))
        cx.emit(events.end_event(False))


def store_pieces(cx: Context, pointer: Register, type: Type, values: Lanes) -> None:
    """Stores each scalar of a value, and undef in its padding."""
    if packed := packed_type(type):
        [whole] = regroup(cx, values, 1, packed.width)
        for lane in values:
            cx.emit(control.keep_lane_apart, 0, lane, whole, 0, cx.widths[lane], packed.width)
        type, values = packed, [whole]
    size = cx.layout.store_size(type)
    pieces = _pieces(cx, pointer, type)
    if size > sum(cx.layout.store_size(leaf) for _, leaf in pieces):
        cx.emit(memory.fill, 0, pointer, cx.constant(64, size), cx.constant(8, 0, UNSET))
    for value, (at, leaf) in zip(values, pieces, strict=True):
        operation = (
            memory.store_pointer
            if leaf is PTR
            else memory.store_integer(*_shape(cx, width_of(leaf)))
        )
        cx.emit(operation, 0, at, value, 0, width_of(leaf), width_of(leaf))
        if format := format_of(leaf):
            cx.emit(float_memory.after_store(format), 0, at, value, width=format.width)


def fill(cx: Context, pointer: Register, size: Register, byte: Register) -> None:
    check(cx, pointer, size, writes=True)
    cx.emit(memory.fill, 0, pointer, size, byte)


def move(cx: Context, to: Register, origin: Register, size: Register, may_overlap: bool) -> None:
    checked = check(cx, origin, size, writes=False)
    check(cx, to, size, writes=True)
    cx.emit(memory.move(may_overlap), checked, to, origin, size)


def show(cx: Context, type: Type, registers: Lanes, rights: Right, byval: int = 0) -> None:
    """Hands a value to the outside, which gets these rights to the pointers in it."""
    for leaf, register in zip(leaves(type), registers, strict=True):
        if leaf is PTR:
            cx.emit(events.pass_pointer, 0, register, cx.constant(64, byval), immediate=rights)
        elif format := format_of(leaf):
            cx.emit(float_choices.observe(format), 0, register)
        else:
            cx.observe(register)


def event_result(cx: Context, type: Type) -> list[Register]:
    """Gives a value that the outside supplies as the result of the current event."""
    results, number = [], 0
    for leaf in leaves(type):
        if leaf is PTR:
            results.append(
                cx.compute(events.pointer_result, POINTER_WIDTH, cx.constant(64, number))
            )
            number += 1
            continue
        width = width_of(leaf)
        words: list[Register] = []
        operation: Operation = events.integer_result
        if format := format_of(leaf):
            operation = float_memory.event_result(format)
            cx.environment.floats.add(Fraction(0))
        for shift in range(0, width, 64):
            key, bits = cx.constant(64, number), min(64, width - shift)
            word = cx.compute(operation, width, key, immediate=bits)
            words.append(
                cx.binary("or", words[-1], cx.binary("shl", word, cx.like(word, shift)))
                if shift
                else word
            )
            number += 1
        results.append(words[-1])
    return results


def _shape(cx: Context, width: int) -> tuple[int, bool]:
    """Gives the size for which an access has a handler of its own, or zero, and the byte order."""
    return (width // 8 if width in (8, 16, 32, 64) else 0), cx.layout.big_endian


def _supply(cx: Context, leaf: Type) -> Operation:
    if (format := format_of(leaf)) is None:
        return memory.supply
    cx.environment.floats.add(Fraction(0))
    return float_memory.supply(format)


def _pieces(cx: Context, pointer: Register, type: Type) -> list[tuple[Register, Type]]:
    """Gives the pointer and the type of each scalar that is accessed."""
    bits = cx.address_width
    return [
        (cx.advance(pointer, cx.constant(bits, offset)) if offset else pointer, leaf)
        for offset, leaf in placed_leaves(type, cx.layout)
    ]


def _begin(cx: Context, access: MemoryAccess, type: Type) -> Register | None:
    """Starts the event of a volatile access, and gives whether it is to a device."""
    if access.ordering:
        synchronize(cx, access.ordering.split(), access.pointer)
    if "volatile" not in access.flags:
        return None
    return begin_volatile(cx, access, scalar(cx, access.pointer), type)


def begin_volatile(cx: Context, access: Instruction, pointer: Register, type: Type) -> Register:
    cx.environment.has_events, cx.environment.is_closed = True, False
    marker = cx.environment.marker(
        f"a volatile {access.opcode} of {cx.layout.store_size(type)} bytes"
    )
    # Only after a store may the run fail to go on.
    allowed = (
        Effect.INACCESSIBLE | Effect.SYNCHRONIZES | Effect.NEVER_RETURNS * isinstance(access, Store)
    )
    terms = marker << events.MARKER_SHIFT | allowed
    return cx.compute(events.begin_volatile, 1, pointer, immediate=terms)


def synchronize(cx: Context, words: Sequence[str], pointer: Value | None) -> None:
    """Holds an atomic access or a fence to `nosync`, given the words of its ordering and scope."""
    if not _ORDERED.isdisjoint(words) and not any("singlethread" in word for word in words):
        address = scalar(cx, pointer) if pointer else cx.constant(POINTER_WIDTH, 0)
        cx.emit(promises.synchronize, 0, address)


def _is_self_contained(base: Value) -> bool:
    """Says whether the outside never supplies an object's bytes."""
    return isinstance(base, Alloca) or (isinstance(base, GlobalVariable) and base.is_local)


def _unless(cx: Context, condition: Register | None) -> AbstractContextManager[None]:
    return nullcontext() if condition is None else cx.unless(condition)


def is_on_stack(value: Value) -> bool:
    while isinstance(value, Cast):
        value = value.source
    return isinstance(value, Alloca)
