"""The intrinsics that ask what the compiler knows, or that only speak to it."""

from collections.abc import Sequence

from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import width_of
from llref.semantics.machine import CHOSEN
from llref.semantics.operations import control, observations, regions
from llref.semantics.operations.objects import CALLERS
from llref.semantics.operations.pointers import POINTER_WIDTH, has_trait
from llref.semantics.program import Register
from miniopt.ir import (
    Alloca,
    CallBase,
    ConstantExpr,
    ConstantInt,
    GetElementPtr,
    GlobalVariable,
    Value,
    Zero,
)


def lower(cx: Context, call: CallBase, name: str, arguments: Sequence[Lanes]) -> Lanes | None:
    """Gives the results, or None if the intrinsic is none of these."""
    match name:
        case "annotation" | "ptr.annotation" | "launder.invariant.group" | "strip.invariant.group":
            return arguments[0]
        case "is.constant" if isinstance(call.arguments[0], ConstantInt | Zero):
            return (cx.constant(1, 1),)
        case "is.constant" | "allow.ubsan.check" | "experimental.widenable.condition":
            return (_either_way(cx),)
        case "objectsize":
            return (_object_size(cx, call, arguments[0][0]),)
        case "invariant.start":
            return (cx.compute(regions.start_invariant, POINTER_WIDTH, arguments[1][0]),)
        case "invariant.end":
            cx.emit(regions.end_invariant, 0, cx.resize(arguments[0][0], 64))
            return ()
        case "experimental.guard":
            with cx.unless(arguments[0][0]):
                _deoptimize(cx)
            return ()
        case "experimental.deoptimize":
            _deoptimize(cx)
            return cx.registers(call.type)
        case "stacksave":
            cx.needs_world = True
            return (cx.compute(regions.save_stack, POINTER_WIDTH),)
        case "stackrestore":
            cx.emit(regions.restore_stack, 0, cx.resize(arguments[0][0], 64))
            return ()
    return None


def _deoptimize(cx: Context) -> None:
    cx.environment.has_events, cx.environment.is_closed = True, False
    cx.emit(observations.deoptimize, immediate=cx.environment.marker("a deoptimization"))


def _either_way(cx: Context) -> Register:
    return cx.compute(control.freeze, 1, cx.poison(1))


def _object_size(cx: Context, call: CallBase, pointer: Register) -> Register:
    """Chooses between the exact size and the answer for an unknown one.

    LLVM may also give a bound in between, unless the object and the offset are plain to see.
    """
    width, is_least = width_of(call.type), _is_true(call.arguments[1])
    unknown = cx.constant(width, 0 if is_least else -1)
    if isinstance(call.arguments[0], Zero) and _is_true(call.arguments[2]):
        return unknown
    # Even a pointer that is poison has some size.
    pointer = cx.compute(
        control.unless_poison, POINTER_WIDTH, pointer, cx.constant(POINTER_WIDTH, 0, CHOSEN)
    )
    exact = cx.resize(cx.compute(regions.bytes_left, 64, pointer), width)
    # The source's first choice is false, so that stands for the likelier answer.
    is_foreign = cx.binary("or", cx.is_null(pointer), cx.compute(has_trait(CALLERS), 1, pointer))
    size = cx.select(cx.binary("xor", _either_way(cx), is_foreign), unknown, exact)
    if _is_plain(call.arguments[0]):
        return size
    return cx.binary("or", size, cx.constant(width, 0, CHOSEN))


def _is_true(flag: Value) -> bool:
    return isinstance(flag, ConstantInt) and bool(flag.value)


def _is_plain(pointer: Value) -> bool:
    match pointer:
        case GetElementPtr() | ConstantExpr(opcode="getelementptr"):
            base, *indices = pointer.operands
            return all(isinstance(index, ConstantInt) for index in indices) and _is_plain(base)
        case GlobalVariable():
            return pointer.initializer is not None and not pointer.is_interposable
    return isinstance(pointer, Alloca) and isinstance(pointer.count, ConstantInt)
