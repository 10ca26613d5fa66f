"""Values, places and the ends of runs, in words."""

from collections.abc import Callable, Iterator

from llref.semantics.floats.spelling import spelled
from llref.semantics.interpreter import Interpreter
from llref.semantics.machine import CHOSEN, POISON, UNDEF, Lane, Status
from llref.semantics.operations.observations import STOPPED
from llref.semantics.program import Place
from llref.semantics.words import Number
from miniopt.ir import (
    PTR,
    VOID,
    ArrayType,
    CallBase,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    local_names,
    print_instruction,
)


def number(value: int, width: int) -> str:
    """Spells an integer as LLVM prints it, and unsigned too if that differs."""
    if width == 1:
        return "true" if value else "false"
    signed = Number(value, width).signed
    return str(value) if signed == value else f"{signed} ({value})"


def lane(run: Interpreter, shown: Lane, float_type: str = "") -> str:
    value, state = run.number(shown.value), run.number(shown.state)
    if state & (POISON | UNDEF):
        return "poison" if state & POISON else "undef"
    text = spelled(float_type, value) if float_type else number(value, shown.value.width)
    return f"{text}, by a choice" if state & CHOSEN else text


def place(where: Place) -> str:
    if isinstance(where, str):
        return where
    if isinstance(where, CallBase) and where.callee.name.startswith("llref.model."):
        return f"a check in the model of @{where.function.name}"
    text = " ".join(print_instruction(where).split())
    block = local_names(where.function)[where.block].removeprefix("%")
    return f"`{text}` in block %{block} of @{where.function.name}"


def ending(run: Interpreter, pointer: Callable[[Lane], str]) -> str:
    """Says what a run did, to follow "the source" or "the target". `pointer` names a pointer."""
    if run.status is Status.RETURNED:
        is_inside = not isinstance(run.place, str)
        if not run.reason or (run.reason == STOPPED and not is_inside and not run.is_unwinding):
            return f"returns {result(run, pointer)}"
        if run.reason == STOPPED:
            return f"gets as far as {place(run.place)}" if is_inside else "throws an exception"
        return f"{run.reason} at {place(run.place)}" if is_inside else run.reason
    if run.status is Status.OUT_OF_FUEL:
        return f"does not end within {run.iterations:,} iterations"
    if run.status is Status.GAVE_UP:
        unsupported = run.program.unsupported.get(run.index)
        reason = f"{unsupported} is not modelled" if unsupported else run.reason
        return f"cannot be followed at {place(run.place)}: {reason}"
    origin = run.poison_origin()
    cause = f"; the poison comes from {place(origin)}" if origin and origin != run.place else ""
    return f"has undefined behaviour (UB) at {place(run.place)}: {run.reason}{cause}"


def result(run: Interpreter, pointer: Callable[[Lane], str]) -> str:
    type = run.program.function.return_type
    if type is VOID:
        return "void"
    text = _value(run, type, (run.registers[register] for register in run.program.results), pointer)
    return text if text == "poison" else f"{type} {text}"


def _value(
    run: Interpreter, type: Type, lanes: Iterator[Lane], pointer: Callable[[Lane], str]
) -> str:
    if isinstance(type, FloatType):
        return lane(run, next(lanes), type.name)
    if isinstance(type, IntType) or type is PTR:
        return pointer(next(lanes)) if type is PTR else lane(run, next(lanes))
    assert isinstance(type, StructType | ArrayType | VectorType)
    members = type.fields if isinstance(type, StructType) else (type.element,) * type.count
    brackets = {StructType: "{}", ArrayType: "[]", VectorType: "<>"}[type.__class__]
    return (
        brackets[0]
        + ", ".join(_value(run, member, lanes, pointer) for member in members)
        + brackets[1]
    )
