"""Constant folding of scalar `half`, `float` and `double`. None means that there is no fold.

Python's own doubles do the arithmetic. A double has over twice the precision of the narrower types,
so rounding its result once more gives the correctly rounded value.
"""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from miniopt.ir import (
    Constant,
    ConstantInt,
    ConstantText,
    FCmp,
    FloatType,
    Instruction,
    IntType,
    Poison,
    Type,
    Zero,
    constant_int,
)
from miniopt.ir.float_literals import format_named, literal_bits, literal_of

_STRUCT_CODES = {"half": "<e", "float": "<f", "double": "<d"}


def _with_signed_zeros(x: float) -> tuple[float, float]:
    return x, math.copysign(1, x)


def _quotient(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


_ARITHMETIC: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _quotient,
    "frem": _remainder,
    "fpext": operator.pos,
    "fptrunc": operator.pos,
}
FLOAT_OPCODES = frozenset({*_ARITHMETIC, "fneg", "fcmp", "sitofp", "uitofp", "fptosi", "fptoui"})


_CALLS: dict[str, Callable[..., float]] = {
    "fabs": abs,
    "copysign": math.copysign,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "floor": lambda x: math.copysign(math.floor(x), x),
    "ceil": lambda x: math.copysign(math.ceil(x), x),
    "trunc": lambda x: math.copysign(math.trunc(x), x),
    "round": lambda x: math.copysign(math.floor(abs(Fraction(x)) + Fraction(1, 2)), x),
    **dict.fromkeys(("rint", "roundeven"), lambda x: math.copysign(round(x), x)),
    **dict.fromkeys(("minnum", "minimum", "minimumnum"), partial(min, key=_with_signed_zeros)),
    **dict.fromkeys(("maxnum", "maximum", "maximumnum"), partial(max, key=_with_signed_zeros)),
}
FLOAT_INTRINSICS = frozenset({*_CALLS, "fptosi", "fptoui"})
"""These are the first words of the intrinsics that `fold_float_call` knows."""


def bits_of(value: object) -> int | None:
    """Returns the bits of a scalar constant, if it is an integer or a floating-point number."""
    match value:
        case ConstantInt():
            return value.value
        case ConstantText(type=FloatType(name=name)) if name in _STRUCT_CODES:
            return literal_bits(value.text, name)
        case Zero(type=FloatType(name=name)) if name in _STRUCT_CODES:
            return 0
    return None


def from_bits(type: Type, bits: int) -> Constant | None:
    """Makes the integer or floating-point constant with these bits, spelled as LLVM prints it."""
    if isinstance(type, IntType):
        return constant_int(type, bits)
    if not isinstance(type, FloatType) or type.name not in _STRUCT_CODES:
        return None
    number = _unpacked(bits, type.name)
    decimal = f"{number:.5e}".replace("e", "0e")
    is_exact = type.name != "half" and math.isfinite(number) and float(decimal) == number
    return ConstantText(type, decimal if is_exact else literal_of(bits, type.name))


def number_of(value: object) -> float | None:
    """Returns the value of a scalar floating-point constant."""
    if isinstance(value, Constant) and isinstance(value.type, FloatType):
        bits = bits_of(value)
        return None if bits is None else _unpacked(bits, value.type.name)
    return None


def _unpacked(bits: int, name: str) -> float:
    code = _STRUCT_CODES[name]
    return float(struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0])


def rounded(type: Type, number: float | int) -> Constant | None:
    """Makes the nearest constant of the type. A NaN becomes the preferred one."""
    if not isinstance(type, FloatType) or type.name not in _STRUCT_CODES:
        return None
    format = format_named(type.name)
    if isinstance(number, int):
        return from_bits(type, format.rounded(Fraction(abs(number))) | format.sign * (number < 0))
    if math.isnan(number):
        return from_bits(type, format.nan)
    size = format.infinity if math.isinf(number) else format.rounded(Fraction(abs(number)))
    return from_bits(type, size | format.sign * (math.copysign(1, number) < 0))


def fold_float(instruction: Instruction, *operands: Constant) -> Constant | None:
    """Folds one lane of an instruction in `FLOAT_OPCODES`, whatever its fast-math flags.

    It follows `ConstantFoldBinaryInstruction` and `ConstantFoldCastInstruction`.
    """
    opcode, type, first = instruction.opcode, instruction.type.scalar, operands[0]
    if any(isinstance(operand, Poison) for operand in operands):
        return Poison(type)
    if isinstance(first, ConstantInt):
        return rounded(type, first.signed if opcode == "sitofp" else first.value)
    numbers = [number for number in map(number_of, operands) if number is not None]
    if len(numbers) < len(operands):
        return None
    if isinstance(instruction, FCmp):
        return constant_int(1, _holds(instruction.predicate, *numbers))
    if isinstance(type, IntType):
        return _truncated(numbers[0], type, opcode == "fptosi")
    format = format_named(str(type))
    if opcode == "fneg":
        return from_bits(type, (bits_of(first) or 0) ^ format.sign)
    for operand, number in zip(operands, numbers, strict=True):
        if math.isnan(number):
            payload = format.converted(bits_of(operand) or 0, format_named(str(operand.type)))
            return from_bits(type, payload | format.quiet)
    return rounded(type, _ARITHMETIC[opcode](*numbers))


def fold_float_call(name: str, type: Type, *operands: Constant) -> Constant | None:
    """Folds one lane of an intrinsic on finite numbers. It follows `ConstantFoldCall`."""
    numbers = [n for n in map(number_of, operands) if n is not None and math.isfinite(n)]
    if len(numbers) < len(operands):
        return None
    if isinstance(type, IntType):  # a conversion that saturates
        least = -(1 << type.width - 1) if name == "fptosi" else 0
        return constant_int(type, min(max(int(numbers[0]), least), least + (1 << type.width) - 1))
    result = _CALLS[name](*numbers)
    return None if math.isnan(result) else rounded(type, float(result))


def _holds(predicate: str, a: float, b: float) -> bool:
    if predicate in ("true", "false"):
        return predicate == "true"
    if math.isnan(a) or math.isnan(b):
        return predicate[0] == "u"
    if predicate in ("ord", "uno"):
        return predicate == "ord"
    return bool(getattr(operator, predicate[1:])(a, b))


def _truncated(number: float, type: IntType, is_signed: bool) -> Constant:
    least = -(1 << type.width - 1) if is_signed else 0
    fits = math.isfinite(number) and least <= int(number) < least + (1 << type.width)
    return constant_int(type, int(number)) if fits else Poison(type)
