"""Calls to floating-point intrinsics, and to the C library's mathematical functions.

LLVM folds, rewrites and introduces calls to the library's functions, so none of them can stand as
an unknown function. Those with exact results are computed. The rest end the runs that reach them.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce

from llref.semantics.floats.formats import Class
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.floats import (
    OPCODES,
    as_reordered,
    compute,
    flagged_operands,
    require_default_environment,
    required_format,
    with_either_zero,
    words_in_metadata,
)
from llref.semantics.lowering.shapes import leaves, width_of
from llref.semantics.lowering.values import lanes
from llref.semantics.machine import Operation, Status
from llref.semantics.operations import float_choices, floats
from llref.semantics.program import Register, Unsupported
from miniopt.ir import I32, CallBase, ConstantInt, FloatType, Function
from miniopt.ir.float_literals import Format

CONSTRAINED = "experimental.constrained."
_ROUNDING = {name: name for name in ("floor", "ceil", "trunc", "round", "roundeven")}
_ROUNDING |= {"rint": "roundeven", "nearbyint": "roundeven"}
_TO_INTEGER = {"lround": "round", "llround": "round", "lrint": "roundeven", "llrint": "roundeven"}
_EXTREMA = {end + kind for end in ("min", "max") for kind in ("num", "imum", "imumnum")}
_REDUCTIONS = {
    f"vector.reduce.{name}": {"fmin": "minnum", "fmax": "maxnum"}.get(name, name)
    for name in ("fadd", "fmul", "fmin", "fmax")
} | {"vector.reduce.fminimum": "minimum", "vector.reduce.fmaximum": "maximum"}
_BITWISE = {"fabs", "copysign", "is.fpclass", "arithmetic.fence"}
_INTRINSICS = frozenset(
    {*_ROUNDING, *_TO_INTEGER, *_EXTREMA, *_REDUCTIONS, *_BITWISE, "fptosi.sat", "fptoui.sat"}
    | {"sqrt", "fma", "fmuladd", "ldexp", "frexp", "modf", "canonicalize"}
)
# The operation that each exact function of the library is, and how many floats it takes.
_EXACT = {name: (name, 1) for name in (*_ROUNDING, "fabs", "sqrt", "ldexp")} | {
    "copysign": ("copysign", 2),
    "fmod": ("frem", 2),
    "fmin": ("minnum", 2),
    "fmax": ("maxnum", 2),
    "fminimum_num": ("minimumnum", 2),
    "fmaximum_num": ("maximumnum", 2),
}
_LIBRARY = re.compile(
    rf"""(?x) (?:__)? ( {"|".join(_EXACT)} | a?(?:sin|cos|tan)h? | atan2 | (?:sin|cos|sincos)(?:pi)?
    | exp(?:2|10|m1)? | log(?:2|10|1p|b)? | ilogb | pow | cbrt | hypot | erfc? | [lt]gamma | cabs
    | fdim | fma | frexp | modf | nan | next(?:after|toward) | rem(?:ainder|quo) | scalbl?n
    | ll?r(?:int|ound) ) ([fl]?) (?:_finite|_stret)?
    """
)
_SUFFIXES = {"": "double", "f": "float"}


def is_in_library(function: Function) -> bool:
    """LLVM goes by the name, even if the module defines the function."""
    types = (function.return_type, *function.function_type.parameters)
    has_floats = any(isinstance(type, FloatType) for type in types)
    return has_floats and not function.is_local and bool(_LIBRARY.fullmatch(function.name))


def is_modelled_here(call: CallBase, intrinsic: str) -> bool:
    """Says whether `lower` is to take the call. `intrinsic` is the base name, if there is one."""
    if intrinsic or not isinstance(call.callee, Function):
        return intrinsic in _INTRINSICS
    return is_in_library(call.callee)


def lower(cx: Context, call: CallBase, intrinsic: str, given: Sequence[Lanes]) -> Lanes:
    name = intrinsic or _library_operation(call)
    format = required_format(call.arguments[0].type)
    arguments = flagged_operands(cx, call, name, call.arguments, given)
    results = _results(cx, call, name, format, arguments)
    if name not in _BITWISE:
        for value, registers in zip((call, *call.arguments), (results, *arguments), strict=False):
            require_default_environment(cx, call, value.type, registers)
    if not intrinsic and name in ("sqrt", "frem", "ldexp"):
        _require_no_error(cx, name, format, [registers[0] for registers in given], results[0])
    if not intrinsic and name in ("minnum", "maxnum"):  # C lets fmin and fmax ignore a zero's sign
        return with_either_zero(cx, call.type, results)
    return as_reordered(cx, name, call.type, results)


def lower_constrained(cx: Context, call: CallBase, intrinsic: str) -> Lanes:
    """Lowers a constrained intrinsic that asks for the default environment, as the plain one."""
    name, words = (
        intrinsic.removeprefix(CONSTRAINED).replace("fcmps", "fcmp"),
        words_in_metadata(call),
    )
    if name not in OPCODES | _INTRINSICS or any(call.argument_attributes):
        raise Unsupported(f"the intrinsic llvm.{intrinsic}")
    for word in words:
        if "." in word and word not in ("round.tonearest", "fpexcept.ignore"):
            raise Unsupported(f"floating-point arithmetic under {word}")
    given = [lanes(cx, value) for value in call.arguments[: -len(words)]]
    return compute(cx, call, name, given) if name in OPCODES else lower(cx, call, name, given)


def _library_operation(call: CallBase) -> str:
    """Gives what a function of the library computes, if that is exact and it is called rightly."""
    callee = call.callee
    found = _LIBRARY.fullmatch(callee.name)
    assert found and isinstance(callee, Function)
    operation, count = _EXACT.get(found[1], ("", 0))
    type = FloatType(_SUFFIXES.get(found[2], ""))
    expected = [type] * (1 + count) + [I32] * (operation == "ldexp")
    if (
        not operation
        or [value.type for value in (call, *call.arguments)] != expected
        or callee.blocks
        or callee.function_type is not call.function_type
        or "strictfp" in call.attributes
    ):
        raise Unsupported(f"the library function @{callee.name}")
    return operation


def _require_no_error(
    cx: Context, name: str, format: Format, arguments: Lanes, result: Register
) -> None:
    """Gives up where the function may set errno: its result is of a kind that no argument is."""
    kinds = (Class.INF, Class.ZERO | Class.SUB) if name == "ldexp" else (Class.NAN,)
    for kind in kinds:
        test = partial(cx.compute, floats.is_class(format), 1)
        is_fine = test(result, immediate=Class.ALL & ~kind)
        for argument in arguments[:1] if name == "ldexp" else arguments:
            is_fine = cx.binary("or", is_fine, test(argument, immediate=kind & ~Class.SUB))
        cx.require(is_fine, Status.GAVE_UP, "it may set errno")


def _results(
    cx: Context, call: CallBase, name: str, format: Format, arguments: Sequence[Lanes]
) -> Lanes:
    def each(operation: Operation, width: int = format.width, immediate: int = 0) -> list[Register]:
        return [cx.compute(operation, width, a, immediate=immediate) for a in arguments[0]]

    last_width = width_of(leaves(call.type)[-1])
    match name:
        case "arithmetic.fence":
            return arguments[0]
        case "is.fpclass":
            mask = call.arguments[1]
            assert isinstance(mask, ConstantInt)
            return each(floats.is_class(format), 1, mask.value)
        case "fptosi.sat" | "fptoui.sat":
            return each(floats.to_integer(format, name == "fptosi.sat", "limit"), last_width)
        case "frexp":
            exponents = each(floats.frexp_exponent(format), last_width)
            return each(floats.unary(name, format)) + exponents
        case "modf":
            return each(floats.unary(name, format)) + each(floats.unary("trunc", format))
        case _ if name in _TO_INTEGER:
            wholes = each(floats.unary(_TO_INTEGER[name], format))
            return [
                cx.compute(floats.to_integer(format, True, "any"), last_width, a) for a in wholes
            ]
        case _ if name in _REDUCTIONS:
            scalars = [register for registers in arguments for register in registers]
            return (reduce(_scalar_operation(cx, _REDUCTIONS[name], format), scalars),)
    return list(map(_scalar_operation(cx, name, format), *arguments))


def _scalar_operation(cx: Context, name: str, format: Format) -> Callable[..., Register]:
    """Gives a function that emits the operation on one lane of each argument."""

    def emit(
        operation: Operation, a: Register, b: Register = 0, c: Register = 0, other_width: int = 0
    ) -> Register:
        result = cx.register(format.width)
        cx.emit(operation, result, a, b, c, other_width=other_width)
        return result

    def fmuladd(a: Register, b: Register, c: Register) -> Register:
        product = emit(floats.arithmetic("fmul", format), a, b)
        apart = emit(floats.arithmetic("fadd", format), product, c)
        fused = emit(floats.arithmetic("fma", format), a, b, c)
        return emit(float_choices.either, apart, fused, other_width=1)

    match name:
        case "fmuladd":
            return fmuladd
        case "ldexp":
            return lambda a, n: emit(floats.ldexp(format), a, n, other_width=cx.widths[n])
        case "fabs":
            return lambda a: emit(floats.copysign(format), a, cx.like(a, 0))
        case "copysign":
            return partial(emit, floats.copysign(format))
        case _ if name in _EXTREMA:
            return partial(emit, floats.extremum(name, format))
        case _ if name in _ROUNDING or name == "canonicalize":
            return partial(emit, floats.unary(_ROUNDING.get(name, name), format))
    return partial(emit, floats.arithmetic(name, format))
