"""The contents of memory at the start of a run."""

import struct

from llref.semantics.lowering.environment import Environment, Object
from llref.semantics.lowering.shapes import members, size_of
from llref.semantics.machine import POISON
from llref.semantics.operations.memory import cell_of
from llref.semantics.operations.pointers import Life, odd_width_tag
from llref.semantics.program import Unsupported
from miniopt.ir import (
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    ConstantText,
    Global,
    GlobalVariable,
    IntType,
    Module,
    Poison,
    StructType,
    Type,
    Undef,
    Zero,
    member_type,
)

_ZERO = cell_of(0)


def variable_in(module: Module, placed: Object) -> GlobalVariable | None:
    """What gives the object its contents. A module may have dropped a global that it leaves be."""
    owner = placed.owner
    if owner and placed.is_visible:
        owner = module.globals.get(owner.name, owner)
    return owner if isinstance(owner, GlobalVariable) else None


def image_of(module: Module, environment: Environment) -> list[int]:
    cells = [0] * environment.top
    writer = _Writer(cells, environment)
    for placed in environment.objects.values():
        cells[placed.start - 1] = Life.ALIVE
        variable = variable_in(module, placed)
        if variable is None or (variable.initializer is None and not placed.size):
            cells[placed.start : placed.start + placed.size] = [_ZERO] * placed.size
        elif placed.is_visible or variable.module is module:
            writer.write(placed.start, variable.initializer or Zero(variable.value_type))
    return cells


class _Writer:
    """Padding stays undef, except within `zeroinitializer`."""

    def __init__(self, cells: list[int], environment: Environment) -> None:
        self._cells, self._environment = cells, environment
        self._layout = environment.layout

    def write(self, start: int, constant: Constant) -> None:
        type = constant.type
        match constant:
            case ConstantInt(value=value, type=IntType(width=width)):
                self._scalar(start, type, value, odd_width_tag(width))
            case Zero():
                self._zero(start, type)
            case Undef():
                pass
            case Poison():
                self._fill(start, type, cell_of(0, POISON))
            case ConstantString(data=data):
                self._cells[start : start + len(data)] = map(cell_of, data)
            case ConstantAggregate(elements=elements):
                for (offset, _), element in zip(members(type, self._layout), elements, strict=True):
                    self.write(start + offset, element)
            case ConstantText(text=text) if str(type) in ("float", "double"):
                self._scalar(start, type, _float_bits(text, self._layout.store_size(type)), 0)
            case _:
                pointer = self._pointer(constant)
                self._scalar(start, type, pointer, pointer >> 64)

    def _pointer(self, constant: Constant) -> int:
        match constant:
            case Global():
                return self._environment.pointer(constant)
            case ConstantExpr(opcode="getelementptr", source_type=Type() as type):
                base, *indices = constant.operands
                numbers = [index.signed for index in indices if isinstance(index, ConstantInt)]
                if len(numbers) == len(indices) and (offset := self._offset(type, numbers)) >= 0:
                    return self._pointer(base) + offset
        raise Unsupported(f"a constant expression of {constant.type} in an initializer")

    def _offset(self, type: Type, indices: list[int]) -> int:
        offset = indices[0] * size_of(type, self._layout) if indices else 0
        for index in indices[1:]:
            if isinstance(type, StructType):
                offset += self._layout.field_offsets(type)[index]
            else:
                offset += index * size_of(member_type(type, index), self._layout)
            type = member_type(type, index)
        return offset

    def _scalar(self, start: int, type: Type, value: int, tag: int) -> None:
        size = self._layout.store_size(type)
        data = (value & (1 << 8 * size) - 1).to_bytes(size, "little")
        ordered = data[::-1] if self._layout.big_endian else data
        self._cells[start : start + size] = [cell_of(byte, 0, tag) for byte in ordered]

    def _zero(self, start: int, type: Type) -> None:
        self._fill(start, type, cell_of(0, 0, odd_width_tag(getattr(type, "width", 8))))
        if isinstance(type, StructType | ArrayType) and _has_odd_width(type):
            for offset, member in members(type, self._layout):
                self._zero(start + offset, member)

    def _fill(self, start: int, type: Type, cell: int) -> None:
        size = self._layout.store_size(type)
        self._cells[start : start + size] = [cell] * size


def _has_odd_width(type: Type) -> bool:
    match type:
        case StructType(fields=fields):
            return any(map(_has_odd_width, fields))
        case ArrayType(element=element):
            return _has_odd_width(element)
    return isinstance(type, IntType) and bool(type.width % 8)


def _float_bits(text: str, size: int) -> int:
    """LLVM prints a float as the double that equals it."""
    bits = (
        int(text, 16) if text.startswith("0x") else int.from_bytes(struct.pack(">d", float(text)))
    )
    if size == 8:
        return bits
    return int.from_bytes(struct.pack(">f", *struct.unpack(">d", bits.to_bytes(8))))
