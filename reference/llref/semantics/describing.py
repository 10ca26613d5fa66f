"""Inputs, values and places in words."""

from collections.abc import Iterator, Sequence

from llref.semantics.interpreter import Interpreter
from llref.semantics.machine import CHOSEN, POISON, UNDEF, Lane, Status
from llref.semantics.operations.pointers import HIDDEN
from llref.semantics.program import POINTER_CHOICES, Parameter, Place, Role
from llref.semantics.words import Number
from miniopt.ir import (
    PTR,
    VOID,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
    local_names,
    print_instruction,
)

_SETTINGS_SHOWN = 12


def number(value: int, width: int) -> str:
    """As LLVM prints it, and unsigned too if that differs."""
    if width == 1:
        return "true" if value else "false"
    signed = Number(value, width).signed
    return str(value) if signed == value else f"{signed} ({value})"


def lane(run: Interpreter, shown: Lane, is_pointer: bool = False) -> str:
    value, state = run.number(shown.value), run.number(shown.state)
    if state & (POISON | UNDEF):
        return "poison" if state & POISON else "undef"
    if is_pointer:
        text = "a local address" if value >> 64 & HIDDEN else hex(value & (1 << 64) - 1)
        return text if value else "null"
    text = number(value, shown.value.width)
    return f"{text}, by a choice" if state & CHOSEN else text


def place(where: Place) -> str:
    if isinstance(where, str):
        return where
    text = " ".join(print_instruction(where).split())
    block = local_names(where.function)[where.block].removeprefix("%")
    return f"`{text}` in block %{block} of @{where.function.name}"


def given(parameters: Sequence[Parameter], values: Sequence[int | None]) -> str:
    arguments, settings = [], []
    for parameter, value in zip(parameters, values, strict=True):
        name, width = parameter.name, parameter.width
        if parameter.role is Role.ENVIRONMENT:
            settings += [] if value is None else [f"{name} = i{width} {number(value, width)}"]
        elif value is None:
            arguments.append(f"%{name} = poison")
        elif parameter.role is Role.POINTER:
            arguments.append(f"%{name} = {POINTER_CHOICES[value]}")
        else:
            arguments.append(f"%{name} = i{width} {number(value, width)}")
    if len(settings) > _SETTINGS_SHOWN:
        settings[_SETTINGS_SHOWN:] = [f"and {len(settings) - _SETTINGS_SHOWN} more"]
    return ", ".join(arguments + settings) or "none"


def ending(run: Interpreter) -> str:
    """What a run did, to follow "the source" or "the target"."""
    if run.status is Status.RETURNED:
        return run.reason or f"returns {result(run)}"
    if run.status is Status.OUT_OF_FUEL:
        return f"does not end within {run.laps:,} iterations"
    if run.status is Status.GAVE_UP:
        return f"cannot be followed at {place(run.place)}: {run.reason}"
    origin = run.poison_origin()
    cause = f"; the poison comes from {place(origin)}" if origin and origin != run.place else ""
    return f"has undefined behaviour (UB) at {place(run.place)}: {run.reason}{cause}"


def result(run: Interpreter) -> str:
    type = run.program.function.return_type
    if type is VOID:
        return "void"
    text = _value(run, type, (run.registers[register] for register in run.program.results))
    return text if text == "poison" else f"{type} {text}"


def _value(run: Interpreter, type: Type, lanes: Iterator[Lane]) -> str:
    if isinstance(type, IntType) or type is PTR:
        return lane(run, next(lanes), type is PTR)
    assert isinstance(type, StructType | ArrayType | VectorType)
    members = type.fields if isinstance(type, StructType) else (type.element,) * type.count
    brackets = {StructType: "{}", ArrayType: "[]", VectorType: "<>"}[type.__class__]
    return brackets[0] + ", ".join(_value(run, member, lanes) for member in members) + brackets[1]
