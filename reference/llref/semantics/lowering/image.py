"""A program's image: what it knows of the globals and of the layout before it runs."""

from llref.semantics.lowering.environment import (
    Environment,
    PlacedGlobal,
    has_image,
    has_known_contents,
)
from llref.semantics.lowering.shapes import members, size_of, stride, width_of
from llref.semantics.machine import CHOSEN, POISON
from llref.semantics.operations.cells import OF_POINTER, UNDEF_CELL, cell_of, odd_width_tag
from llref.semantics.operations.objects import (
    CONSTANT,
    GLOBAL_FIELDS,
    MERGEABLE,
    SUPPLIED,
    WRITABLE,
)
from llref.semantics.operations.pointers import TO_HIDDEN
from llref.semantics.operations.records import Field, Header
from llref.semantics.program import Outside, Unsupported
from miniopt.ir import (
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    ConstantText,
    FloatType,
    Function,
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
from miniopt.ir.float_literals import literal_bits

_WORD = (1 << 64) - 1


def variable_in(module: Module, placed: PlacedGlobal) -> GlobalVariable | None:
    """Gives what defines a global there. A module may have dropped a global that it leaves be."""
    owner = placed.owner
    if placed.is_visible:
        owner = module.globals.get(owner.name, owner)
    return owner if isinstance(owner, GlobalVariable) else None


def is_supplied(environment: Environment, placed: PlacedGlobal) -> bool:
    """Says whether the outside may have set the global's contents."""
    variable = variable_in(environment.source.module, placed)
    return bool(variable and placed.is_visible and not has_known_contents(variable))


def image_of(
    module: Module,
    environment: Environment,
    outside: Outside,
    constants: list[int],
    float_tables: list[int],
) -> list[int]:
    """Gives the cells of `Table.IMAGE`: a `Header`, and the parts that it points to."""
    placed_globals = list(environment.globals.values())
    visibles = Header.size + len(placed_globals) * len(GLOBAL_FIELDS)
    header = {
        "global_count": len(placed_globals),
        "globals": Header.size,
        "visible_count": len(outside.visible),
        "visibles": visibles,
        "constant_count": len(constants),
        "constants": visibles + len(outside.visible),
        "floats": visibles + len(outside.visible) + len(constants),
        "pointer_bytes": environment.layout.pointer_width // 8,
        "address_bytes": outside.address_bytes,
        "big_endian": int(environment.layout.big_endian),
        "alignment": outside.alignment,
        "owned_objects": len(outside.owners),
    }
    cells = [header[name] for name, field in vars(Header).items() if isinstance(field, Field)]
    cells += [0] * (visibles - Header.size) + [*outside.visible, *(c & _WORD for c in constants)]
    cells += float_tables
    writer = _Writer(cells, environment)
    for index, placed in enumerate(placed_globals):
        fields, variable = _fields(module, environment, placed), variable_in(module, placed)
        if variable and has_image(variable) and (placed.is_visible or variable.module is module):
            assert variable.initializer is not None
            fields["contents"] = len(cells)
            cells += [UNDEF_CELL] * placed.size
            writer.write(fields["contents"], variable.initializer)
        at = Header.size + index * len(GLOBAL_FIELDS)
        cells[at : at + len(GLOBAL_FIELDS)] = (fields[name] for name in GLOBAL_FIELDS)
    return cells


def _fields(module: Module, environment: Environment, placed: PlacedGlobal) -> dict[str, int]:
    variable, owner = variable_in(module, placed), placed.owner
    traits = placed.traits | (WRITABLE if variable and not variable.is_constant else CONSTANT)
    # Code that looks at an address can rely on more alignment than the placement assures.
    is_exact = placed.is_visible and environment.inspects_addresses
    namesakes = environment.namesakes(owner)
    is_named = isinstance(owner, Function) and len(namesakes) == len(environment.modules)
    has_identity = is_named and not placed.is_visible and not _may_be_merged(environment, owner)
    return {
        "low": placed.address,
        "high": placed.address + placed.size,
        "ceiling": placed.address + placed.room,
        "traits": traits | SUPPLIED * is_supplied(environment, placed),
        "alignment": 0 if is_exact else placed.alignment,
        "contents": 0,
        "identity": environment.marker(f"@{owner.name}") + 1 if has_identity else 0,
    }


def _may_be_merged(environment: Environment, function: Global) -> bool:
    placed = (environment.globals.get(namesake) for namesake in environment.namesakes(function))
    return any(item.traits & MERGEABLE for item in placed if item)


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
            case ConstantText(text=text, type=FloatType(name=name)):
                self._scalar(start, type, literal_bits(text, name), 0)
            case ConstantExpr(opcode="inttoptr", operands=[ConstantInt(value=address)]):
                self._scalar(start, type, address, 0)
            case ConstantExpr(type=IntType(width=width)):
                value, state = self._integer(constant)
                self._scalar(start, type, value, odd_width_tag(width), state)
            case _:
                pointer = self._pointer(constant)
                self._scalar(start, type, pointer, pointer >> 64 | OF_POINTER)

    def _integer(self, constant: Constant) -> tuple[int, int]:
        """Gives the value and the state of a number that is made of addresses."""
        match constant:
            case ConstantInt(value=value):
                state = 0
            case ConstantExpr(opcode="ptrtoint", operands=[operand]):
                pointer = self._pointer(operand)
                value, state = pointer & _WORD, CHOSEN * bool(pointer >> 64 & TO_HIDDEN)
            case ConstantExpr(opcode="trunc", operands=[operand]):
                value, state = self._integer(operand)
            case ConstantExpr(opcode="add" | "sub", operands=operands) if not constant.flags:
                (a, a_state), (b, b_state) = map(self._integer, operands)
                value, state = a + b if constant.opcode == "add" else a - b, a_state | b_state
            case _:
                raise Unsupported(f"a constant expression of {constant.type} in an initializer")
        return value % (1 << width_of(constant.type)), state

    def _pointer(self, constant: Constant) -> int:
        match constant:
            case Global():
                return self._environment.pointer(constant)
            case ConstantExpr(opcode="bitcast") if constant.type is constant.operands[0].type:
                return self._pointer(constant.operands[0])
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
                offset += index * stride(type, self._layout)
            type = member_type(type, index)
        return offset

    def _scalar(self, start: int, type: Type, value: int, tag: int, state: int = 0) -> None:
        size = self._layout.store_size(type)
        data = (value & (1 << 8 * size) - 1).to_bytes(size, "little")
        ordered = data[::-1] if self._layout.big_endian else data
        self._cells[start : start + size] = [
            cell_of(byte, state, tag, offset if tag & OF_POINTER else 0)
            for offset, byte in enumerate(ordered)
        ]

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
