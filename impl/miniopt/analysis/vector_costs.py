"""The latency of vector instructions, for AArch64's NEON and x86-64's baseline SSE2.

A vector is padded to a power of two lanes and split over registers, and most instructions cost so
much for each register. One that the processor lacks is done lane by lane. These rules cover the
common instructions; for any other the answer is None, and the caller takes the cost of one lane.
"""

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import MIN_MAX_INTRINSICS, uniform_int
from miniopt.analysis.processors import Architecture
from miniopt.ir import (
    I1,
    ConstantInt,
    ExtractElement,
    FCmp,
    FloatType,
    ICmp,
    InsertElement,
    Instruction,
    IntType,
    Select,
    ShuffleVector,
    Value,
    VectorType,
)

_REGISTER_BITS = 128
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_SATURATING = ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat")
_SIMPLE_FLOAT_CALLS = frozenset(
    {"minnum", "maxnum", "minimum", "maximum", "fabs", "sqrt", "canonicalize"}
    | {"floor", "ceil", "trunc", "rint", "round", "roundeven"}
)
# The latency for one SSE2 register, with lanes of 8, 16, 32 and 64 bits. `.splat` means that the
# second operand is one constant in every lane.
_SSE2 = {
    name: latencies
    for names, latencies in {
        "add sub": (1, 1, 1, 2),
        "and or xor": (1, 1, 1, 1),
        "mul": (7, 5, 8, 10),
        "shl": (21, 27, 19, 6),
        "lshr": (28, 19, 12, 6),
        "ashr": (30, 19, 12, 11),
        "shl.splat lshr.splat": (7, 1, 1, 1),
        "ashr.splat": (9, 1, 1, 5),
        "icmp": (1, 1, 1, 4),
        "select": (2, 2, 2, 2),
        "umin umax": (1, 3, 5, 8),
        "smin smax": (4, 1, 4, 8),
        "abs": (2, 2, 4, 6),
        "ctpop": (21, 25, 29, 26),
        "bitreverse": (12, 20, 20, 20),
        "ctlz": (39, 38, 45, 45),
        "fadd fsub": (3, 3, 3, 3),
        "fmul fcmp": (3, 3, 5, 5),
        "fdiv": (4, 4, 39, 69),
        "fneg": (3, 3, 1, 1),
        "fabs copysign minimum maximum minimumnum maximumnum canonicalize": (2, 2, 2, 2),
        "minnum maxnum": (6, 6, 6, 6),
        "sqrt": (22, 22, 56, 32),
        "fmuladd": (6, 6, 8, 8),
    }.items()
    for name in names.split()
}
# SSE2 has only `eq` and `sgt`. The other predicates take this many more steps.
_SSE2_PREDICATES = {"ne": 1, "sge": 1, "sle": 1, "ult": 2, "ugt": 2, "ule": 3, "uge": 3}


def vector_latency(instruction: Instruction, architecture: Architecture) -> int | None:
    """This follows the vector rules of `AArch64TTIImpl`, `X86TTIImpl` and `BasicTTIImplBase`."""
    types = (value.type for value in (*instruction.operands[instruction.opcode == "select" :],))
    type = next((type for type in types if isinstance(type, VectorType)), None)
    if type is None or type.scalable or architecture is Architecture.NONE:
        return None
    shape = _Shape(type)
    return (_neon if architecture is Architecture.AARCH64 else _sse2)(instruction, shape)


class _Shape:
    """Says how a vector type lies in registers. It follows `getTypeLegalizationCost`."""

    def __init__(self, type: VectorType) -> None:
        element = type.element
        self.count, self.is_float = type.count, isinstance(element, FloatType)
        self.bits = (
            element.width if isinstance(element, IntType) else _FLOAT_BITS.get(str(element), 64)
        )
        self.padded = 1 << (type.count - 1).bit_length()
        self.lane_bits = max(1 << (self.bits - 1).bit_length(), 8)
        self.registers = max(self.padded * self.lane_bits // _REGISTER_BITS, 1)

    def is_first_in_register(self, index: int) -> bool:
        return index % max(self.padded // self.registers, 1) == 0


def _neon(instruction: Instruction, shape: _Shape) -> int | None:
    name, registers = intrinsic_name(instruction), shape.registers
    match instruction:
        case ExtractElement() | InsertElement():
            index = instruction.operands[-1]
            if not isinstance(index, ConstantInt):
                return 2
            if shape.count == 1 and shape.bits not in (8, 16, 32, 64):
                return 0  # such a vector is kept as a scalar
            return _neon_lane_move(shape, index.value) + (shape.bits == 1)
        case ICmp():
            return registers
        case FCmp(predicate=predicate):
            return 2 + 4 * (predicate in ("one", "ueq", "ord", "uno"))
        case Select(condition):
            return _neon_select(condition, shape)
        case ShuffleVector():
            return None if shape.count > 1 else 0
    if name in MIN_MAX_INTRINSICS:
        return registers * (2 if shape.bits > 32 else 1)
    if name in _SATURATING:
        fills_lanes = shape.bits == shape.lane_bits and shape.bits * shape.padded >= 64
        return registers * (1 if fills_lanes or shape.count == 1 else 4)
    if name in ("ushl.sat", "sshl.sat"):
        return 7 * shape.count if shape.count > 1 else 1
    if name == "abs":
        return registers
    if name == "copysign" or (name in _SIMPLE_FLOAT_CALLS and registers > 1):
        return 2 * registers
    if name.removeprefix("vector.reduce.") in ("add", *MIN_MAX_INTRINSICS):
        return 1 + registers
    return None


def _neon_lane_move(shape: _Shape, index: int) -> int:
    """A float's register is the first lane of a vector's, so that lane moves for free."""
    return 0 if shape.is_float and shape.is_first_in_register(index) else 2


def _neon_select(condition: Value, shape: _Shape) -> int:
    """A select that is not one instruction on a compare's mask is done lane by lane."""
    if isinstance(condition, ICmp | FCmp) and (not shape.is_float or condition.type is I1):
        return shape.registers
    fills_a_register = shape.registers == 1 and shape.bits * shape.count in (64, 128)
    if isinstance(condition.type, VectorType) and shape.is_float and fills_a_register:
        return 2
    return sum(1 + _neon_lane_move(shape, index) for index in range(shape.count))


def _sse2(instruction: Instruction, shape: _Shape) -> int | None:
    name = intrinsic_name(instruction) or instruction.opcode
    match instruction:
        case ExtractElement() | InsertElement():
            return _sse2_lane_move(instruction, shape)
        case _ if shape.count == 1:
            return None
    if f"{name}.splat" in _SSE2 and uniform_int(instruction.operands[1]):
        name += ".splat"
    if name not in _SSE2:
        return None
    # Lanes of an odd width are widened until the vector fills a register.
    bits = shape.bits if shape.bits == shape.lane_bits else _REGISTER_BITS // shape.padded
    latency = _SSE2[name][min(max(bits, shape.lane_bits).bit_length() - 4, 3)]
    if isinstance(instruction, ICmp):
        latency += _SSE2_PREDICATES.get(instruction.predicate, 0)
    elif isinstance(instruction, FCmp) and instruction.predicate in ("one", "ueq"):
        return 2 * latency * shape.registers + 1
    return latency * shape.registers


def _sse2_lane_move(instruction: Instruction, shape: _Shape) -> int:
    index, inserts = instruction.operands[-1], isinstance(instruction, InsertElement)
    if not isinstance(index, ConstantInt):
        return 2 + inserts  # it goes through memory
    if shape.count == 1 or (shape.is_float and not inserts):
        return int(not shape.is_first_in_register(index.value))
    if shape.bits == 16 or (shape.is_first_in_register(index.value) and inserts == shape.is_float):
        return 1
    return (
        2
        + (inserts and shape.bits <= 32 and not shape.is_float)
        - (shape.is_float and shape.bits == 64)
    )
