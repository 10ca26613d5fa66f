"""Floating-point instructions, fast-math flags and `nofpclass`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from llref.semantics.floats.exact import value_of
from llref.semantics.floats.formats import Class, format_of
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import leaves, width_of
from llref.semantics.machine import Operation
from llref.semantics.operations import float_choices, floats
from llref.semantics.operations.float_choices import NO_SIGNED_ZEROS, REWRITABLE
from llref.semantics.program import Register, Unsupported
from miniopt.ir import (
    Attributes,
    CallBase,
    ConstantText,
    FCmp,
    FloatType,
    Instruction,
    Type,
    Value,
)
from miniopt.ir.float_literals import Format, literal_bits
from miniopt.ir.opcodes import FLOAT_BINARY_OPCODES, FLOAT_CAST_OPCODES

OPCODES = FLOAT_BINARY_OPCODES | FLOAT_CAST_OPCODES | {"fneg", "fcmp"}
_TERMS = {
    "nnan": Class.NAN,
    "ninf": Class.INF,
    "nsz": NO_SIGNED_ZEROS,
    **dict.fromkeys(("reassoc", "arcp", "contract", "afn"), REWRITABLE),
    "fast": Class.NAN | Class.INF | NO_SIGNED_ZEROS | REWRITABLE,
}
FLAGS = frozenset(_TERMS)
_FUNCTION_TERMS = {
    '"no-nans-fp-math"="true"': Class.NAN,
    '"no-infs-fp-math"="true"': Class.INF,
    '"no-signed-zeros-fp-math"="true"': NO_SIGNED_ZEROS,
    '"approx-func-fp-math"="true"': REWRITABLE,
    '"unsafe-fp-math"="true"': _TERMS["fast"],
}
_REORDERED = frozenset({"fadd", "fsub", "fmul", "fmuladd", "phi", "load"})
_PICKING = re.compile(r"(?:llvm\.(?:vector\.reduce\.)?)?(?:f?min|f?max|fabs|copysign)")
_FLUSHING = re.compile(r'"denormal-fp-math(?:-f32)?"="(?!ieee(?:,ieee)?")')


def literal(cx: Context, constant: ConstantText) -> Register:
    """Gives the register of a float constant, and has the inputs try its value."""
    bits, format = literal_bits(constant.text, str(constant.type)), format_of(constant.type)
    if format and bits % format.sign < format.infinity:
        cx.environment.floats.add(value_of(format, bits))
    return cx.constant(width_of(constant.type), bits)


def required_format(type: Type) -> Format:
    if (format := format_of(type.scalar)) is None:
        raise Unsupported(f"arithmetic on {type.scalar}")
    return format


@lru_cache(maxsize=1024)
def function_terms(attributes: Attributes) -> int:
    """Gives what a function's attributes let passes assume of every float in it."""
    terms = 0
    for text in attributes:
        terms |= _FUNCTION_TERMS.get(text, 0)
    return terms


def _terms(cx: Context, instruction: Instruction) -> int:
    """The function's attributes only excuse the target, as they do not say what is poison."""
    terms = function_terms(instruction.function.attributes) if cx.is_source else 0
    for flag in instruction.flags:
        terms |= _TERMS.get(flag, 0)
    return terms


def _constrained(cx: Context, type: Type, registers: Lanes, terms: int) -> Lanes:
    if not terms:
        return registers
    results = []
    for leaf, register in zip(leaves(type), registers, strict=True):
        if format := format_of(leaf):
            operation = float_choices.constrain(format)
            register = cx.compute(operation, format.width, register, immediate=int(terms))
        elif isinstance(leaf, FloatType) and cx.is_source:
            register = cx.compute(float_choices.obscure, width_of(leaf), register)
        results.append(register)
    return results


def with_either_zero(cx: Context, type: Type, registers: Lanes) -> Lanes:
    return _constrained(cx, type, registers, NO_SIGNED_ZEROS)


def as_inexact(cx: Context, type: Type, registers: Lanes) -> Lanes:
    return _constrained(cx, type, registers, REWRITABLE)


def without_classes(cx: Context, type: Type, registers: Lanes, names: str) -> Lanes:
    """Applies `nofpclass`, given what is between its parentheses."""
    mask = 0
    for name in names.split():
        mask |= int(name) if name.isdigit() else Class[name.upper()]
    return _constrained(cx, type, registers, mask)


def as_reordered(cx: Context, name: str, type: Type, registers: Lanes) -> Lanes:
    """Makes a choice of a sum or a product in a source whose vectorization is forced.

    The same goes for a phi or a local variable, as its first value becomes a sum of one term.
    """
    is_sum = name in _REORDERED and isinstance(type.scalar, FloatType)
    if is_sum and cx.is_source and cx.environment.may_reorder:
        return as_inexact(cx, type, registers)
    return registers


def flagged_result(cx: Context, instruction: Instruction, registers: Lanes) -> Lanes:
    """Applies an instruction's fast-math flags to its result."""
    terms = _terms(cx, instruction)
    # There is nothing to round differently in what only picks among its operands.
    if instruction.opcode in ("select", "phi", "load") or (
        isinstance(instruction, CallBase) and _PICKING.match(instruction.callee.name)
    ):
        terms &= ~REWRITABLE
    if not (cx.is_source or _only_passes_on(instruction)):
        terms &= ~NO_SIGNED_ZEROS  # see `flagged_operands`
    return _constrained(cx, instruction.type, registers, terms) if registers else registers


def _only_passes_on(instruction: Instruction) -> bool:
    """Whether the flags of an instruction bear on its result alone."""
    if isinstance(instruction, CallBase):
        return not instruction.callee.name.startswith("llvm.")
    return instruction.opcode in ("select", "phi", "load")


def flagged_operands(
    cx: Context,
    instruction: Instruction,
    name: str,
    values: Sequence[Value],
    given: Sequence[Lanes],
) -> list[Lanes]:
    """Applies fast-math flags to operands.

    By the LangRef of LLVM 22, `nsz` frees the sign of a zero operand and of a zero result. Later
    releases free only an operand's, as 22 already assumes. The source gets the wider meaning and
    the target the narrower. With the result free, only two operations can tell an operand's sign.
    """
    terms = _terms(cx, instruction)
    either = Class.ALL | NO_SIGNED_ZEROS
    masks = [Class.ALL, either if name in ("fdiv", "copysign") else Class.ALL, Class.ALL]
    masks = masks if cx.is_source else [either] * len(masks)
    return [
        _constrained(cx, value.type, registers, terms & mask)
        for value, registers, mask in zip(values, given, masks, strict=False)
    ]


def require_default_environment(
    cx: Context, instruction: Instruction, type: Type, registers: Lanes
) -> None:
    """Gives up on an operand or a result of arithmetic that the function may treat otherwise."""
    attributes = instruction.function.attributes
    is_constrained = isinstance(instruction, CallBase) and words_in_metadata(instruction)
    if "strictfp" in attributes and not is_constrained:
        raise Unsupported("floating-point arithmetic in a strictfp function")
    if any(map(_FLUSHING.match, attributes)):
        for leaf, register in zip(leaves(type), registers, strict=True):
            if format := format_of(leaf):
                reason = 'a subnormal number may be flushed to zero, by "denormal-fp-math"'
                cx.emit(floats.avoid(format, reason), 0, register, immediate=Class.SUB)


def words_in_metadata(call: CallBase) -> list[str]:
    """Gives the predicate, rounding and exception behaviour that a constrained intrinsic names."""
    texts = (a.text for a in call.arguments if isinstance(a, ConstantText))
    return [text.strip('!"') for text in texts if text.startswith("!")]


def _operation(opcode: str, source: Type, type: Type, is_nneg: bool) -> Operation:
    match opcode:
        case "fcmp":
            return floats.compare(required_format(source))
        case "fneg":
            return floats.fneg(required_format(type))
        case "fpext" | "fptrunc":
            return floats.convert(required_format(source), required_format(type))
        case "fptosi" | "fptoui":
            return floats.to_integer(required_format(source), opcode == "fptosi", "poison")
        case "sitofp" | "uitofp":
            return floats.from_integer(required_format(type), opcode == "sitofp", is_nneg)
    return floats.arithmetic(opcode, required_format(type))


def compute(cx: Context, instruction: Instruction, opcode: str, given: Sequence[Lanes]) -> Lanes:
    """Lowers one of `OPCODES`, or its constrained intrinsic, given its operands' registers."""
    type, source = instruction.type, instruction.operands[0].type
    immediate = 0
    match instruction:
        case FCmp(predicate=predicate):
            immediate = floats.PREDICATES.index(predicate)
        case CallBase() if opcode == "fcmp":
            immediate = floats.PREDICATES.index(words_in_metadata(instruction)[0])
    operation = _operation(opcode, source, type, "nneg" in instruction.flags)
    operands = flagged_operands(cx, instruction, opcode, instruction.operands, given)
    width = width_of(type.scalar)
    results = [
        cx.compute(operation, width, a, b, immediate=immediate)
        for a, b in zip(operands[0], operands[-1], strict=True)
    ]
    if opcode != "fneg":
        for registers in operands:
            require_default_environment(cx, instruction, source, registers)
        require_default_environment(cx, instruction, type, results)
    return as_reordered(cx, opcode, type, results)


def as_bits(cx: Context, type: Type, registers: Lanes) -> Lanes:
    """Gives the lanes that a bitcast takes from a value."""
    if (format := format_of(type.scalar)) is None:
        return registers
    results = [cx.register(format.width) for _ in registers]
    for result, register in zip(results, registers, strict=True):
        operation = float_choices.reveal(format)
        cx.emit(operation, result, register, other_width=float_choices.REVEAL_WIDTH)
    return results
