"""Folds a clamped conversion from floating point, and a square root that cannot set `errno`."""

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.effects import call_attributes, intrinsic_name
from miniopt.analysis.float_folding import number_of
from miniopt.analysis.known_bits.intrinsics import signed_clamp
from miniopt.analysis.processors import Architecture, processor_of
from miniopt.context import UsageError
from miniopt.ir import BinaryOp, Builder, Call, Cast, Function, Instruction, Type, Value, int_type
from miniopt.transforms.emitting import emit, mangled

# The C function for each type whose square root the targets compute in one instruction.
_SQUARE_ROOTS = {("sqrtf", "float"), ("sqrt", "double"), ("sqrtl", "x86_fp80")}


def fold_saturating_conversion(clamp: Instruction, _: DominatorTree) -> Value | None:
    """Turns `smax(smin(fptosi x, 2**n - 1), -2**n)` into a conversion that saturates.

    It follows `tryToFPToSat`. With a target, that rests on throughput costs, which the twin lacks.
    """
    bounds, inner = signed_clamp(clamp), clamp.operands[0]
    if bounds is None or not isinstance(inner, Call) or not inner.has_one_use:
        return None
    low, high = bounds
    match inner.operands[0]:
        case Cast("fptosi", source, has_one_use=True) if low == ~high and (-low).bit_count() == 1:
            if triple := clamp.function.module.triple:
                raise UsageError(f"no cost table for saturating conversions on '{triple}'")
            narrow: Type = clamp.type.with_scalar(int_type(high.bit_length() + 1))
            name = f"llvm.fptosi.sat.{mangled(narrow)}.{mangled(source.type)}"
            result = Builder(clamp).call_named(name, narrow, [source])
            return result if narrow is clamp.type else emit(Cast("sext", result, clamp.type), clamp)
    return None


def fold_square_root(call: Instruction, _: DominatorTree) -> Value | None:
    """Replaces the C function by the intrinsic, and erases the call. It follows `foldSqrt`."""
    assert isinstance(call, Call)
    callee = call.callee
    if not isinstance(callee, Function) or (callee.name, str(call.type)) not in _SQUARE_ROOTS:
        return None
    if callee.is_local or [argument.type for argument in callee.arguments] != [call.type]:
        return None
    if "nobuiltin" in call_attributes(call) or "strictfp" in call.attributes:
        return None
    if processor_of(call.function).architecture is Architecture.NONE:
        return None
    (argument,) = call.arguments
    if call.flags.isdisjoint(("nnan", "fast")) and not _is_never_negative(argument):
        return None
    root = Builder(call).call_named(
        f"llvm.sqrt.{mangled(call.type)}", call.type, [argument], "sqrt"
    )
    root.flags = call.flags
    call.replace_all_uses_with(root)
    call.erase()
    return root


def _is_never_negative(value: Value) -> bool:
    """This has the common rules of LLVM's `cannotBeOrderedLessThanZero`."""
    match value:
        case Cast("uitofp"):
            return True
        case BinaryOp("fmul", a, b):
            return a is b
    number = number_of(value)
    return intrinsic_name(value) in ("fabs", "sqrt") if number is None else not number < 0
