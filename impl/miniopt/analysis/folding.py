"""Constant folding of numbers, vectors and aggregates. None means that there is no fold.

As in LLVM, an operation with undefined behaviour folds to poison, and only `fold_binary` looks at
flags, if it is given any.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial

from miniopt.analysis.float_folding import (
    FLOAT_INTRINSICS,
    FLOAT_OPCODES,
    bits_of,
    fold_float,
    fold_float_call,
    from_bits,
)
from miniopt.ir import (
    I1,
    I8,
    NO_FLAGS,
    ArrayType,
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantString,
    ExtractElement,
    ExtractValue,
    Flags,
    Freeze,
    ICmp,
    InsertElement,
    InsertValue,
    Instruction,
    IntType,
    Poison,
    Predicate,
    Select,
    ShuffleVector,
    StructType,
    Type,
    Undef,
    Value,
    VectorType,
    Zero,
    constant_int,
    lanes_of,
    member_type,
    zero,
)
from miniopt.ir.opcodes import DIVISION_OPCODES, INTEGER_CAST_OPCODES, SHIFT_OPCODES


def truncated_quotient(dividend: int, divisor: int) -> int:
    """Divides and rounds toward zero."""
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
    "ashr": operator.rshift,
    "udiv": operator.floordiv,
    "urem": operator.mod,
    "sdiv": truncated_quotient,
    "srem": lambda a, b: a - truncated_quotient(a, b) * b,
}
_ORDERS = {name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")}


def uniform_int(value: Value) -> ConstantInt | None:
    """Returns a constant integer, or the one that fills a vector. It follows `m_APInt`."""
    match value:
        case ConstantInt():
            return value
        case Zero(type=VectorType(element=IntType() as element)):
            return ConstantInt(element, 0)
        case ConstantAggregate(type=VectorType(), elements=(ConstantInt() as first, *rest)):
            return first if all(lane is first for lane in rest) else None
    return None


def mask_of(shuffle: ShuffleVector) -> list[int | None]:
    """Lists the lanes that a shuffle of fixed vectors takes. None stands for poison."""
    lanes = lanes_of(shuffle.mask) or ()
    return [lane.value if isinstance(lane, ConstantInt) else None for lane in lanes]


def fold(instruction: Instruction, operands: Sequence[Value] | None = None) -> Constant | None:
    """Returns the instruction's result on constant `operands`, by default its own.

    It follows `ConstantFoldInstOperands`.
    """
    given = instruction.operands if operands is None else operands
    constants = [operand for operand in given if isinstance(operand, Constant)]
    if len(constants) < len(given):
        return None
    match instruction, constants:
        case BinaryOp(opcode), [lhs, rhs] if opcode in _ARITHMETIC:
            return fold_binary(opcode, lhs, rhs)
        case _ if instruction.opcode in FLOAT_OPCODES:
            return _by_lane(instruction.type, partial(fold_float, instruction), *constants)
        case Cast(opcode), [source]:
            return fold_cast(opcode, source, instruction.type)
        case ICmp(predicate), [lhs, rhs]:
            return fold_compare(predicate, lhs, rhs)
        case Select(), _:
            return _by_lane(instruction.type, _select, *constants)
        case Freeze(), [source]:
            lanes = lanes_of(source) or [source]
            return source if all(isinstance(lane, ConstantInt) for lane in lanes) else None
        case ExtractElement(), [vector, index]:
            return _element(vector, index)
        case InsertElement(), [vector, element, index]:
            return _with_element(vector, element, index)
        case ExtractValue(path=[index]), [ConstantAggregate(elements=fields)]:
            return fields[index]
        case InsertValue(path=[index]), [whole, field]:
            return _with_field(whole, field, index)
        case ShuffleVector(), [first, second] if lanes_of(first) and lanes_of(second):
            both = (*(lanes_of(first) or ()), *(lanes_of(second) or ()))
            poison = Poison(first.type.scalar)
            picked = [poison if lane is None else both[lane] for lane in mask_of(instruction)]
            return _vector(instruction.type, picked)
        case ExtractValue(), [Zero() | Poison() as whole]:
            return zero(instruction.type) if isinstance(whole, Zero) else Poison(instruction.type)
        case Call(intrinsic=name), [*arguments, _] if name and arguments:
            return _call(name.rpartition(".")[0], instruction.type, arguments)
    return None


def fold_binary(
    opcode: str, lhs: Constant, rhs: Constant, flags: Flags = NO_FLAGS
) -> Constant | None:
    """This follows LLVM's `ConstantFoldBinaryInstruction`."""
    return _by_lane(lhs.type, lambda a, b: _binary(opcode, a, b, flags), lhs, rhs)


def fold_cast(opcode: str, source: Constant, type: Type) -> Constant | None:
    """This follows LLVM's `ConstantFoldCastInstruction`."""
    target = type.scalar
    if isinstance(source, Poison):
        return Poison(type)
    if opcode == "bitcast" and isinstance(source, Zero):
        return zero(type)
    if opcode == "bitcast" and (bits := bits_of(source)) is not None:
        return from_bits(type, bits)
    if opcode not in INTEGER_CAST_OPCODES or not isinstance(target, IntType):
        return None

    def convert(lane: Constant) -> Constant | None:
        match lane:
            case ConstantInt():
                return constant_int(target, lane.signed if opcode == "sext" else lane.value)
            case Poison():
                return Poison(target)
            case Undef():
                return Undef(target) if opcode == "trunc" else zero(target)
        return None

    return _by_lane(type, convert, source)


def fold_compare(predicate: Predicate, lhs: Constant, rhs: Constant) -> Constant | None:
    """This follows LLVM's `ConstantFoldCompareInstruction`."""

    def compare(a: Constant, b: Constant) -> Constant | None:
        if isinstance(a, ConstantInt) and isinstance(b, ConstantInt):
            pair = (a.signed, b.signed) if predicate.is_signed else (a.value, b.value)
            return constant_int(1, _ORDERS[predicate[-2:]](*pair))
        return Poison(I1) if isinstance(a, Poison) or isinstance(b, Poison) else None

    return _by_lane(lhs.type.with_scalar(I1), compare, lhs, rhs)


def _by_lane(
    type: Type, scalar: Callable[..., Constant | None], *operands: Constant
) -> Constant | None:
    if not isinstance(type, VectorType):
        return scalar(*operands)
    columns = [_lanes(operand, 1 if type.scalable else type.count) for operand in operands]
    results = [scalar(*row) for row in zip(*columns, strict=True)]
    return None if None in results else _vector(type, [lane for lane in results if lane])


def _lanes(constant: Constant, count: int) -> Sequence[Constant]:
    """Returns the lanes. A scalar stands for every lane, as does a vector that cannot be split."""
    match constant:
        case ConstantAggregate(type=VectorType(), elements=elements):
            return elements
        case Zero():
            constant = zero(constant.type.scalar)
        case Poison() | Undef():
            constant = type(constant)(constant.type.scalar)
    return [constant] * count


def _vector(vector_type: Type, lanes: Sequence[Constant]) -> Constant:
    """Builds a vector constant in LLVM's canonical spelling."""
    if len(set(lanes)) == 1:
        if isinstance(lanes[0], Poison | Undef):
            return type(lanes[0])(vector_type)
        if lanes[0] is zero(lanes[0].type):
            return Zero(vector_type)
    return ConstantAggregate(vector_type, tuple(lanes))


def _binary(opcode: str, lhs: Constant, rhs: Constant, flags: Flags) -> Constant | None:
    poison = Poison(lhs.type)
    if poison in (lhs, rhs):
        return poison
    if not isinstance(lhs, ConstantInt) or not isinstance(rhs, ConstantInt):
        return None
    if opcode in SHIFT_OPCODES and rhs.value >= lhs.type.width:
        return poison
    if opcode in DIVISION_OPCODES and rhs.value == 0:
        return poison
    overflows = rhs.is_all_ones and lhs.value == 1 << (lhs.type.width - 1)
    if opcode in ("sdiv", "srem") and overflows and rhs.value != 1:  # in i1, LLVM sees a 1
        return poison
    compute = _ARITHMETIC[opcode]
    signed_pair = lhs.signed, rhs.value if opcode in SHIFT_OPCODES else rhs.signed
    pair = signed_pair if opcode in ("sdiv", "srem", "ashr") else (lhs.value, rhs.value)
    result = constant_int(lhs.type, compute(*pair))
    broken = (
        ("nuw" in flags and result.value != compute(*pair))
        or ("nsw" in flags and result.signed != compute(*signed_pair))
        or ("disjoint" in flags and lhs.value & rhs.value)
        or ("exact" in flags and pair[0] % (1 << rhs.value if opcode in SHIFT_OPCODES else pair[1]))
    )
    return poison if broken else result


def _select(condition: Constant, if_true: Constant, if_false: Constant) -> Constant | None:
    if isinstance(condition, ConstantInt):
        return if_true if condition.value else if_false
    return Poison(if_true.type) if isinstance(condition, Poison) else None


def _element(vector: Constant, index: Constant) -> Constant | None:
    lanes = lanes_of(vector)
    if isinstance(index, ConstantInt) and lanes:
        return lanes[index.value] if index.value < len(lanes) else Poison(vector.type.scalar)
    return Poison(vector.type.scalar) if isinstance(index, Poison) else None


def _with_element(vector: Constant, element: Constant, index: Constant) -> Constant | None:
    lanes = lanes_of(vector)
    if isinstance(index, ConstantInt) and lanes:
        if index.value >= len(lanes):
            return Poison(vector.type)
        return _vector(vector.type, [*lanes[: index.value], element, *lanes[index.value + 1 :]])
    return Poison(vector.type) if isinstance(index, Poison) else None


def _with_field(whole: Constant, field: Constant, index: int) -> Constant | None:
    """This follows LLVM's `ConstantFoldInsertValueInstruction`."""
    type = whole.type
    count = type.count if isinstance(type, ArrayType) else len(getattr(type, "fields", ()))
    members: list[Constant]
    match whole:
        case ConstantAggregate(elements=elements):
            members = list(elements)
        case Zero() | Poison() if count <= _MAX_MEMBERS:
            make = zero if isinstance(whole, Zero) else Poison
            members = [make(member_type(type, place)) for place in range(count)]
        case _:
            return None
    members[index] = field
    if all(member is zero(member.type) for member in members):
        return Zero(type)
    if all(isinstance(member, Poison) for member in members):
        return Poison(type)
    codes = [m.value for m in members if isinstance(m, ConstantInt) and m.type is I8]
    if isinstance(type, ArrayType) and len(codes) == count:
        plain = (chr(c) if 32 <= c < 127 and c != ord('"') else f"\\{c:02X}" for c in codes)
        return ConstantString(type, "".join("\\\\" if c == "\\" else c for c in plain))
    return ConstantAggregate(type, tuple(members))


_MAX_MEMBERS = 1024  # a longer array of zeros is not spelled out
MIN_MAX_INTRINSICS = frozenset({"umin", "umax", "smin", "smax"})
INTEGER_INTRINSICS = frozenset(
    {*MIN_MAX_INTRINSICS, "abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse"}
    | {"fshl", "fshr", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat", "sshl.sat"}
)
"""These intrinsics work lane by lane, have no effect, and give poison for poison."""


def _call(name: str, type: Type, arguments: Sequence[Constant]) -> Constant | None:
    """This follows LLVM's `ConstantFoldCall`."""

    if name.startswith("vector.reduce."):
        return _reduced(name.removeprefix("vector.reduce."), lanes_of(arguments[-1]))
    if (plain := name.partition(".")[0]) in FLOAT_INTRINSICS:
        return _by_lane(type, partial(fold_float_call, plain, type.scalar), *arguments)

    def scalar(*lanes: Constant) -> Constant | None:
        if any(isinstance(lane, Poison) for lane in lanes):
            return Poison(type.scalar)
        integers = [lane for lane in lanes if isinstance(lane, ConstantInt)]
        if len(integers) < len(lanes):
            return None
        if isinstance(type, StructType):
            return _with_overflow(name, type, *integers)
        if isinstance(type.scalar, IntType) and name[1:4] == "cmp":
            a, b = (n.signed if name[0] == "s" else n.value for n in integers)
            return constant_int(type.scalar, (a > b) - (a < b))
        result = _intrinsic(name, *integers)
        return Poison(type.scalar) if result is None else constant_int(integers[0].type, result)

    if name.endswith("shl.sat"):
        return None  # LLVM has no fold for these
    known = name in INTEGER_INTRINSICS or name.endswith(".with.overflow") or name[1:4] == "cmp"
    return _by_lane(type, scalar, *arguments) if known else None


def _reduced(name: str, lanes: Sequence[Constant] | None) -> Constant | None:
    """This follows LLVM's `constantFoldVectorReduce`."""
    if not lanes or not all(isinstance(lane, ConstantInt) for lane in lanes):
        return None
    result: Constant | None = lanes[0]
    for lane in lanes[1:]:
        if result and name in _ARITHMETIC:
            result = fold_binary(name, result, lane)
        elif result:
            result = _call(name, lane.type, [result, lane])
    return result


def _with_overflow(name: str, type: Type, lhs: ConstantInt, rhs: ConstantInt) -> Constant:
    flags = frozenset({"nsw" if name[0] == "s" else "nuw"})
    wrapped = constant_int(lhs.type, _ARITHMETIC[name[1:4]](lhs.value, rhs.value))
    overflows = _binary(name[1:4], lhs, rhs, flags) is not wrapped
    if not wrapped.value and not overflows:
        return Zero(type)
    return ConstantAggregate(type, (wrapped, constant_int(1, overflows)))


def _intrinsic(name: str, first: ConstantInt, *rest: ConstantInt) -> int | None:
    """Computes an intrinsic on integers, and returns None for poison."""
    width, signed = first.type.width, name[0] == "s"
    a, *others = (n.signed if signed else n.value for n in (first, *rest))
    digits = f"{first.value:0{width}b}"
    match name:
        case "umin" | "smin":
            return min(a, *others)
        case "umax" | "smax":
            return max(a, *others)
        case "abs":
            return None if others[0] and a == 1 << (width - 1) else abs(first.signed)
        case "ctpop":
            return digits.count("1")
        case "ctlz" | "cttz":
            stripped = digits.lstrip("0") if name == "ctlz" else digits.rstrip("0")
            return None if others[0] and not a else width - len(stripped)
        case "bswap":
            return int.from_bytes(a.to_bytes(width // 8, "little"), "big")
        case "bitreverse":
            return int(digits[::-1], 2)
        case "fshl" | "fshr":
            amount = others[1] % width
            return (a << width | others[0]) >> (width - amount if name == "fshl" else amount)
    exact = _ARITHMETIC[name[1:4]](a, others[0])
    least = -(1 << (width - 1)) if signed else 0
    return min(max(exact, least), least + (1 << width) - 1)
