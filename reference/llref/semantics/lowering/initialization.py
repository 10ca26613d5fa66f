"""The attribute `initializes`: bytes that a function writes before it reads them or returns."""

from collections.abc import Iterator

from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.effects import origins
from llref.semantics.operations.pointers import MEMORY_SIZE
from miniopt.analysis.cfg import reverse_postorder
from miniopt.ir import (
    PTR,
    Argument,
    Attributes,
    Block,
    CallBase,
    ConstantInt,
    DataLayout,
    Function,
    GetElementPtr,
    Instruction,
    Load,
    Return,
    Store,
    StructType,
    Value,
    attribute_value,
    member_type,
)

# A set of bytes is a bit mask, in which the argument points at this bit.
_ORIGIN = 4096
_ALL = -1


def early_uses(argument: Argument) -> Iterator[Instruction]:
    """The reads and returns that may come before the promised bytes are written."""
    promised = _promised(argument.attributes, 0)
    written_after: dict[Block, int] = {}
    for block in reverse_postorder(argument.function) if promised else ():
        written = _ALL if block.users else 0
        for predecessor in block.predecessors:
            written &= written_after.get(predecessor, _ALL)
        for instruction in block.instructions:
            reads, writes = _accesses(instruction, argument)
            if reads & promised & ~written:
                yield instruction
            written |= writes
        written_after[block] = written


def _bytes(start: int | None, size: int, unknown: int) -> int:
    if start is None or not -_ORIGIN <= start <= start + size <= MEMORY_SIZE:
        return unknown
    return (1 << size) - 1 << start + _ORIGIN


def _promised(attributes: Attributes, offset: int) -> int:
    bounds = numbers_in(attribute_value(attributes, "initializes") or "")
    pairs = zip(bounds[::2], bounds[1::2], strict=True)
    return sum(_bytes(offset + low, high - low, 0) for low, high in pairs)


def _accesses(instruction: Instruction, argument: Argument) -> tuple[int, int]:
    """The bytes that it may read, and those that it must write."""
    layout = argument.function.module.layout
    match instruction:
        case Return():
            return _ALL, 0
        case Load(pointer=pointer) if argument in origins(pointer):
            size = layout.store_size(instruction.type)
            return _bytes(_offset(pointer, argument, layout), size, _ALL), 0
        case Store(value=value, pointer=pointer):
            return 0, _bytes(_offset(pointer, argument, layout), layout.store_size(value.type), 0)
        case CallBase():
            reads = writes = 0
            for index, value in enumerate(instruction.arguments):
                if value.type is PTR and argument in origins(value):
                    read, written = _passed(instruction, index, _offset(value, argument, layout))
                    reads, writes = reads | read, writes | written
            return reads, writes
    return 0, 0


def _passed(call: CallBase, index: int, offset: int | None) -> tuple[int, int]:
    if call.calls("memset", "memcpy", "memmove"):
        size = call.operands[2]
        start, length = (offset, size.value) if isinstance(size, ConstantInt) else (None, 0)
        return (_bytes(start, length, _ALL), 0) if index else (0, _bytes(start, length, 0))
    attributes = call.argument_attributes[index]
    if isinstance(call.callee, Function) and index < len(call.callee.arguments):
        attributes += call.callee.arguments[index].attributes
    written = 0 if offset is None else _promised(attributes, offset)
    return 0 if {"writeonly", "readnone"} & set(attributes) else ~written, written


def _offset(pointer: Value, argument: Argument, layout: DataLayout) -> int | None:
    offset = 0
    while isinstance(pointer, GetElementPtr):
        type = pointer.source_type
        for position, index in enumerate(pointer.indices):
            if not isinstance(index, ConstantInt):
                return None
            member = member_type(type, index.value) if position else type
            if position and isinstance(type, StructType):
                offset += layout.field_offsets(type)[index.value]
            else:
                offset += index.signed * layout.size_of(member)
            type = member
        pointer = pointer.pointer
    return offset if pointer is argument else None
