"""Evaluates addresses in global variables, and loads from those that are constant."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from miniopt.analysis.float_folding import bits_of, from_bits
from miniopt.analysis.folding import fold, fold_compare
from miniopt.ir import (
    I8,
    PTR,
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    DataLayout,
    FloatType,
    GetElementPtr,
    GlobalVariable,
    ICmp,
    Instruction,
    IntType,
    Load,
    OpaqueStructType,
    PointerType,
    StructType,
    Type,
    Value,
    Zero,
    constant_int,
    member_type,
    zero,
)

# LLVM looks for the table through this many getelementptrs.
_MAX_STEPS = 10


@dataclass(frozen=True)
class Address:
    """An address that is `offset` bytes into a table, plus any multiple of each stride."""

    table: GlobalVariable
    size: int
    offset: int
    strides: tuple[int, ...]


def has_fixed_size(type: Type) -> bool:
    is_sized = not isinstance(type, OpaqueStructType)
    return is_sized and "vscale" not in str(type) and "target(" not in str(type)


def address_of(load: Load) -> Address | None:
    """Returns the address, if the load reads from a table whose contents are final."""
    address = _address(load.pointer, load.function.module.layout)
    is_readable = address and _is_final(address.table) and "volatile" not in load.flags
    return address if is_readable else None


def fold_with_memory(instruction: Instruction, operands: Sequence[Constant]) -> Constant | None:
    """Folds like `fold`, and also computes, compares and reads addresses in global variables.

    It follows `ConstantFoldInstOperands` and `SymbolicallyEvaluateGEP`.
    """
    layout = instruction.function.module.layout
    match instruction, operands:
        case GetElementPtr(source_type=source), _ if instruction.type is PTR:
            step = ConstantExpr(PTR, "getelementptr", (), source, tuple(operands))
            if (address := _address(step, layout)) and not address.strides:
                return _constant_address(address, layout)
        case Load(), [pointer] if "volatile" not in instruction.flags:
            address = _address(pointer, layout)
            if address and not address.strides and _is_final(address.table):
                return read_table(address.table, address.offset, instruction.type)
        case ICmp(predicate), [lhs, rhs] if lhs.type is PTR:
            if positions := _comparable(lhs, rhs, layout, predicate.is_equality):
                a, b = (constant_int(layout.index_width, position) for position in positions)
                return None if predicate.is_signed else fold_compare(predicate, a, b)
    return fold(instruction, operands)


def _constant_address(address: Address, layout: DataLayout) -> Constant:
    if not address.offset:
        return address.table
    flags = ("inbounds", "nuw") if 0 <= address.offset <= address.size else ()
    operands = address.table, constant_int(layout.index_width, address.offset)
    return ConstantExpr(PTR, "getelementptr", flags, I8, operands)


def _comparable(
    lhs: Constant, rhs: Constant, layout: DataLayout, is_equality: bool
) -> tuple[int, int] | None:
    """Returns two numbers that compare as the pointers do. It follows `evaluateICmpRelation`."""
    a, b = _address(lhs, layout), _address(rhs, layout)
    for pointer, address in ((lhs, a), (rhs, b)):
        exists = address and address.table.linkage != "extern_weak" and not address.strides
        if not (isinstance(pointer, Zero) or (address and exists)):
            return None
    if a and b and a.table is b.table and is_equality:
        return a.offset, b.offset
    if any(isinstance(p, ConstantExpr) and "inbounds" not in p.flags for p in (lhs, rhs)):
        return None
    if a and b:
        return (a.offset, b.offset) if a.table is b.table else None
    return int(bool(a)), int(bool(b))


def _address(pointer: Value, layout: DataLayout) -> Address | None:
    steps: list[tuple[Type, list[Value], bool]] = []
    while len(steps) < _MAX_STEPS:
        match pointer:
            case GetElementPtr() | ConstantExpr(opcode="getelementptr") if pointer.source_type:
                may_wrap = {"inbounds", "nusw"}.isdisjoint(pointer.flags)
                steps.append((pointer.source_type, list(pointer.operands[1:]), may_wrap))
                pointer = pointer.operands[0]
            case _:
                break
    if not isinstance(pointer, GlobalVariable) or not has_fixed_size(pointer.value_type):
        return None
    if not all(has_fixed_size(source_type) for source_type, _, _ in steps):
        return None
    offset, strides = 0, []
    for source_type, indices, may_wrap in steps:
        type: Type = ArrayType(0, source_type)
        for index in indices:
            position = index.signed if isinstance(index, ConstantInt) else 0
            outer, type = type, member_type(type, position)
            size = layout.size_of(type)
            if isinstance(outer, StructType):
                offset += layout.field_offsets(outer)[position]
            elif isinstance(index, ConstantInt):
                offset += position * size
            else:
                strides.append(size & -size if may_wrap else size)
    return Address(pointer, layout.size_of(pointer.value_type), offset, tuple(strides))


def _is_final(table: GlobalVariable) -> bool:
    """This follows LLVM's `hasDefinitiveInitializer`."""
    return (
        table.is_constant
        and table.initializer is not None
        and not table.is_interposable
        and "externally_initialized" not in table.keywords
    )


def read_table(table: GlobalVariable, offset: int, type: Type) -> Constant | None:
    """Returns the member of that type at the offset, or else the number that its bytes spell.

    It follows `ConstantFoldLoadFromConst`.
    """
    assert table.initializer
    layout = table.module.layout
    for member, rest in _members_at(table.initializer, offset, layout):
        if member.type is type and not rest:
            return member
    if not isinstance(type, IntType | FloatType | PointerType) or layout.width_of(type) % 8:
        return None
    parts = [_byte(table.initializer, offset + n, layout) for n in range(layout.store_size(type))]
    if None in parts:
        return None
    data = bytes(part or 0 for part in parts)
    if isinstance(type, PointerType):
        return None if any(data) else zero(type)
    return from_bits(type, int.from_bytes(data, "big" if layout.big_endian else "little"))


def _members_at(
    constant: Constant, offset: int, layout: DataLayout
) -> Iterator[tuple[Constant, int]]:
    """Yields the ever smaller members that hold a byte, each with the byte's offset in it."""
    while 0 <= offset < layout.store_size(constant.type):
        yield constant, offset
        match constant:
            case ConstantAggregate(type=ArrayType(element=element)):
                index, offset = divmod(offset, layout.size_of(element))
            case ConstantAggregate(type=StructType() as struct):
                starts = layout.field_offsets(struct)
                index = bisect_right(starts, offset) - 1
                offset -= starts[index]
            case _:
                return
        constant = constant.elements[index]


def _byte(whole: Constant, offset: int, layout: DataLayout) -> int | None:
    """Returns one byte, or None for padding, an address or anything else that is no number."""
    for member, rest in _members_at(whole, offset, layout):
        if isinstance(member, Zero):
            return 0
        if isinstance(member, ConstantString):
            return member.data[rest]
        if (bits := bits_of(member)) is not None and layout.width_of(member.type) % 8 == 0:
            size = layout.store_size(member.type)
            return bits.to_bytes(size, "big" if layout.big_endian else "little")[rest]
    return None
