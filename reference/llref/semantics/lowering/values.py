"""Constants, and the instructions that only compute."""

from collections.abc import Sequence
from functools import reduce

from llref.semantics.lowering import floats, round_trips, uncomputed
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import leaves, member_span, size_of, stride, width_of
from llref.semantics.machine import Operation
from llref.semantics.operations import arithmetic, control, pointers
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.program import IS_ABSENT, Parameter, Register, Role, Unsupported
from miniopt.ir import (
    BINARY_OPCODES,
    PTR,
    BinaryOp,
    Cast,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantString,
    ConstantText,
    ExtractElement,
    ExtractValue,
    Flags,
    FloatType,
    Freeze,
    GetElementPtr,
    Global,
    ICmp,
    InsertElement,
    InsertValue,
    Instruction,
    Poison,
    Select,
    ShuffleVector,
    StructType,
    Type,
    Undef,
    Value,
    Zero,
    int_type,
    lanes_of,
    member_type,
)

_ARITHMETIC = dict.fromkeys(BINARY_OPCODES, arithmetic.binary)
_ARITHMETIC |= dict.fromkeys(("trunc", "zext", "sext"), arithmetic.cast)
_WIDTHS: dict[Type, int] = {int_type(width): width for width in range(1, 129)}
_ADDRESS_FLAGS = frozenset({"inbounds", "nusw", "nuw"})


def lanes(cx: Context, value: Value) -> Lanes:
    """Gives the registers that hold an operand. Each use of undef is a choice of its own."""
    known = cx.values.get(value)
    if known is not None:
        return known
    if value in cx.uncomputed:
        raise Unsupported(cx.uncomputed[value])
    shape = leaves(value.type)
    match value:
        case ConstantInt():
            known = cx.values[value] = (cx.constant(value.type.width, value.value),)
            return known
        case ConstantText(type=FloatType()):
            known = cx.values[value] = (floats.literal(cx, value),)
            return known
        case Global() if value.linkage == "extern_weak":
            return (_weak_symbol(cx, value),)
        case Global():
            return (cx.constant(POINTER_WIDTH, cx.environment.pointer(value)),)
        case Zero():
            return [cx.constant(width_of(leaf), 0) for leaf in shape]
        case Poison():
            return [cx.poison(width_of(leaf)) for leaf in shape]
        case Undef():
            cx.has_undef = True
            return [_choice(cx, control.undef, leaf) for leaf in shape]
        case ConstantAggregate(elements=elements):
            return [lane for element in elements for lane in lanes(cx, element)]
        case ConstantString(data=data):
            return [cx.constant(8, byte) for byte in data]
        case ConstantExpr():
            return _expression(cx, value)
    raise Unsupported("inline assembly, blockaddress or another special constant")


def _weak_symbol(cx: Context, symbol: Global) -> Register:
    """Gives the address of a symbol that the linker may leave null."""
    present = cx.constant(POINTER_WIDTH, cx.environment.pointer(symbol))
    is_absent = cx.parameter(Parameter(f"@{symbol.name}{IS_ABSENT}", 1, Role.RESULT, False))
    return cx.select(is_absent, cx.like(present, 0), present)


def scalar(cx: Context, value: Value) -> Register:
    return lanes(cx, value)[0]


def compute(cx: Context, instruction: Instruction) -> Lanes:
    opcode, operands, flags = instruction.opcode, instruction.operands, instruction.flags
    if opcode in _ARITHMETIC and (width := _WIDTHS.get(instruction.type)):
        # Most instructions come this way, which knows nothing of lanes and takes half the time.
        first, last, known = operands[0], operands[-1], cx.values.get
        [a], [b] = known(first) or lanes(cx, first), known(last) or lanes(cx, last)
        return (cx.compute(_ARITHMETIC[opcode](opcode, flags), width, a, b),)
    if opcode in floats.OPCODES:
        return floats.compute(cx, instruction, opcode, [lanes(cx, operand) for operand in operands])
    match instruction:
        case BinaryOp():
            return _binary(cx, instruction.opcode, operands, flags)
        case Cast():
            return _cast(cx, instruction.opcode, operands[0], instruction.type, flags)
        case ICmp(predicate=predicate):
            pairs = zip(lanes(cx, operands[0]), lanes(cx, operands[1]), strict=True)
            if operands[0].type.scalar is PTR:
                is_signed = predicate[0] == "s" or "samesign" in flags
                if is_signed and cx.address_width < cx.layout.pointer_width:
                    raise Unsupported("the sign of a pointer that is wider than its index")
                compare = pointers.icmp(cx.address_width, predicate, "samesign" in flags)
            else:
                compare = arithmetic.icmp(predicate, "samesign" in flags, cx.has_undef)
            return [cx.compute(compare, 1, a, b) for a, b in pairs]
        case Select() if cx.uncomputed and (arms := cx.uncomputed.keys() & operands[1:]):
            missing = operands[1] in arms
            condition, other = lanes(cx, operands[0]), lanes(cx, operands[1 + missing])
            uncomputed.require_other_arm(cx, condition, missing, cx.uncomputed[arms.pop()])
            return other
        case Select():
            condition, if_true, if_false = [lanes(cx, operand) for operand in operands]
            return list(map(cx.select, _spread(condition, len(if_true)), if_true, if_false))
        case Freeze():
            typed = zip(leaves(instruction.type), lanes(cx, operands[0]), strict=True)
            return [_choice(cx, control.freeze, leaf, lane) for leaf, lane in typed]
        case GetElementPtr():
            return _address(cx, instruction.source_type, operands, instruction.type, flags)
        case ExtractValue(path=path):
            return lanes(cx, operands[0])[member_span(operands[0].type, path)]
        case InsertValue(path=path):
            whole = list(lanes(cx, operands[0]))
            whole[member_span(instruction.type, path)] = lanes(cx, operands[1])
            return whole
        case ExtractElement():
            return (_extract(cx, lanes(cx, operands[0]), operands[1]),)
        case InsertElement():
            return _insert(cx, lanes(cx, operands[0]), scalar(cx, operands[1]), operands[2])
        case ShuffleVector():
            both = [*lanes(cx, operands[0]), *lanes(cx, operands[1])]
            return [_extract(cx, both, index) for index in lanes_of(instruction.mask) or ()]
    for value in (instruction, *operands[:1]):
        leaves(value.type)  # an unsupported type is the better reason
    raise Unsupported(f"the instruction {instruction.opcode}")


def _spread(registers: Lanes, count: int) -> Lanes:
    return registers if len(registers) == count else [registers[0]] * count


def _choice(cx: Context, operation: Operation, leaf: Type, a: Register = 0) -> Register:
    width = width_of(leaf)
    result = cx.register(width)
    chosen_width = cx.address_width if leaf is PTR else width
    cx.emit(operation, result, a, width=width, other_width=chosen_width)
    return result


def _expression(cx: Context, expression: ConstantExpr) -> Lanes:
    opcode, operands, flags = expression.opcode, expression.operands, frozenset(expression.flags)
    if expression.source_type is not None:
        return _address(cx, expression.source_type, operands, expression.type, flags)
    if opcode in BINARY_OPCODES:
        return _binary(cx, opcode, operands, flags)
    if len(operands) == 1:
        return _cast(cx, opcode, operands[0], expression.type, flags)
    if opcode == "insertelement":
        return _insert(cx, lanes(cx, operands[0]), scalar(cx, operands[1]), operands[2])
    if opcode == "shufflevector" and (mask := lanes_of(operands[2])):
        both = [*lanes(cx, operands[0]), *lanes(cx, operands[1])]
        return [_extract(cx, both, index) for index in mask]
    raise Unsupported(f"the constant expression {opcode}")


def _binary(cx: Context, opcode: str, operands: Sequence[Value], flags: Flags) -> Lanes:
    left, right = lanes(cx, operands[0]), lanes(cx, operands[1])
    operation, width = arithmetic.binary(opcode, flags), cx.widths[left[0]]
    return [cx.compute(operation, width, a, b) for a, b in zip(left, right, strict=True)]


def _cast(cx: Context, opcode: str, source: Value, type: Type, flags: Flags) -> Lanes:
    registers, shape = floats.as_bits(cx, source.type, lanes(cx, source)), leaves(type)
    width = width_of(shape[0])
    match opcode:
        case "trunc" | "zext" | "sext":
            return [cx.compute(arithmetic.cast(opcode, flags), width, a) for a in registers]
        case "ptrtoint" | "ptrtoaddr":
            addresses = [cx.compute(pointers.address_of, cx.address_width, a) for a in registers]
            return [cx.resize(address, width) for address in addresses]
        case "inttoptr":
            return [from_integer(cx, register, source) for register in registers]
        case "bitcast" if len(registers) == len(shape):
            return registers
        case "bitcast":
            return regroup(cx, registers, len(shape), width)
    raise Unsupported(f"the instruction {opcode}")


def from_integer(cx: Context, address: Register, *terms: Value) -> Register:
    """Makes a pointer of an address, which is the sum of the terms."""
    cx.environment.is_closed = False  # an address may name memory that no input has
    address = cx.resize(address, cx.layout.pointer_width)
    pointer = cx.compute(pointers.from_address, POINTER_WIDTH, address)
    if offset := round_trips.offset_from_pointer(terms, cx.address_width):
        moved = scalar(cx, offset.base)
        for is_added, term in offset.terms:
            amount = scalar(cx, term)
            moved = cx.advance(
                moved, amount if is_added else cx.binary("sub", cx.like(amount, 0), amount)
            )
        return cx.compute(pointers.settle_guess, POINTER_WIDTH, pointer, moved)
    return pointer


def regroup(cx: Context, registers: Lanes, count: int, width: int) -> Lanes:
    """Gives the same bits as `count` lanes of that width."""
    order = -1 if cx.layout.big_endian else 1
    low_first = registers[::order]
    return [_bits(cx, low_first, i * width, width) for i in range(count)][::order]


def _bits(cx: Context, registers: Lanes, start: int, width: int) -> Register:
    """Gives a field of the lanes laid end to end. Only the lanes that it overlaps can poison it."""
    size = cx.widths[registers[0]]
    pieces = []
    for index in range(start // size, (start + width - 1) // size + 1):
        piece, shift = registers[index], index * size - start
        if shift < 0:
            piece = cx.binary("lshr", piece, cx.like(piece, -shift))
        piece = cx.resize(piece, width)
        pieces.append(cx.binary("shl", piece, cx.like(piece, shift)) if shift > 0 else piece)
    return reduce(lambda a, b: cx.binary("or", a, b), pieces)


def _index_tests(cx: Context, index: Value, count: int) -> list[Register]:
    """Tests whether the index names each lane that its type can reach."""
    at = scalar(cx, index)
    return [cx.test("eq", at, cx.like(at, i)) for i in range(min(count, 1 << cx.widths[at]))]


def _extract(cx: Context, vector: Lanes, index: Value) -> Register:
    result = cx.poison(cx.widths[vector[0]])
    if isinstance(index, ConstantInt):
        return vector[index.value] if index.value < len(vector) else result
    if not isinstance(index, Poison):
        for named, lane in zip(_index_tests(cx, index, len(vector)), vector, strict=False):
            result = cx.select(named, lane, result)
    return result


def _insert(cx: Context, vector: Lanes, value: Register, index: Value) -> Lanes:
    if isinstance(index, ConstantInt) and index.value < len(vector):
        return [*vector[: index.value], value, *vector[index.value + 1 :]]
    tests = _index_tests(cx, index, len(vector))
    within = reduce(lambda a, b: cx.binary("or", a, b), tests)
    changed = [cx.select(named, value, lane) for named, lane in zip(tests, vector, strict=False)]
    width = cx.widths[value]
    return [
        cx.compute(control.restrict, width, lane, within)
        for lane in (*changed, *vector[len(tests) :])
    ]


def _address(
    cx: Context, type: Type, operands: Sequence[Value], result: Type, flags: Flags
) -> Lanes:
    if not flags <= _ADDRESS_FLAGS:
        raise Unsupported("getelementptr inrange")
    count, bits = len(leaves(result)), cx.address_width
    if not flags and (terms := round_trips.terms_of_address(type, operands, bits)):
        return (from_integer(cx, _binary(cx, "add", terms, flags)[0], *terms),)
    exactness = frozenset({"nsw"} if flags - {"nuw"} else ()) | flags & {"nuw"}
    current = _spread(lanes(cx, operands[0]), count)
    for position, index in enumerate(operands[1:]):
        if position and isinstance(type, StructType):
            field = (lanes_of(index) or (index,))[0]
            assert isinstance(field, ConstantInt)
            offsets = [cx.constant(bits, cx.layout.field_offsets(type)[field.value])] * count
            type = type.fields[field.value]
        else:
            size = stride(type, cx.layout) if position else size_of(type, cx.layout)
            type = member_type(type, 0) if position else type
            offsets = [
                _scaled(cx, lane, size, exactness) for lane in _spread(lanes(cx, index), count)
            ]
        if not (isinstance(index, ConstantInt) and index.value == 0):
            current = [cx.advance(p, n, flags) for p, n in zip(current, offsets, strict=True)]
    return current


def _scaled(cx: Context, index: Register, size: int, exactness: Flags) -> Register:
    bits = cx.address_width
    if cx.widths[index] > bits:
        index = cx.compute(arithmetic.cast("trunc", exactness), bits, index)
    index = cx.resize(index, bits, signed=True)
    if size == 1:
        return index
    return cx.binary("mul", index, cx.constant(bits, size), exactness)
