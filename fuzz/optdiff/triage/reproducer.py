"""A program that shows a miscompilation under `lli`, for a reader who has only LLVM's tools."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from llref.upstream import Ending, Opt
from llref.upstream.process import Finished, run_limited
from miniopt.ir import (
    VOID,
    ArrayType,
    Function,
    IntType,
    InvalidIR,
    Module,
    StructType,
    Type,
    VectorType,
    load_module,
    member_type,
    print_module,
)
from optdiff.case import Case
from optdiff.triage.lab import witnesses
from optdiff.triage.signature import WRONG_RESULTS
from optdiff.verdict import Failure, Verdict

# The interpreter lacks most intrinsics, but unlike the JIT it runs a module for any processor.
_ENGINES = ((), ("-force-interpreter",))
_SECONDS = 2.0  # the source is known to end after a few thousand instructions
_BUFFER_BYTES = 256


def reproducer(opt: Opt, case: Case, failure: Failure) -> str:
    """The case with a `main` that prints its results, or "" unless `lli` prints two answers.

    It is kept only after both commands have been run. Poison is seldom visible in this way.
    """
    lli, module = opt.tool("lli"), load_module(case.source)
    function, inputs = module.function(failure.function), witnesses([failure])
    is_opts = failure.verdict is Verdict.UPSTREAM_BUG and failure.kind in WRONG_RESULTS
    if not (lli and function and inputs and is_opts and _is_closed(module)):
        return ""
    values = [inputs[0].values.get(argument.name) for argument in function.arguments]
    try:
        whole = load_module(f"{print_module(module)}\n{_driver(function, values)}")
    except InvalidIR:  # an argument of a type that the driver does not spell, or a name in use
        return ""
    whole.directives = [line for line in whole.directives if not line.startswith("source_")]
    text = opt.dialect.print(whole)
    with case.setup.staged() as arguments:
        optimized = opt.run(arguments, text)
    limits = replace(opt.limits, seconds=_SECONDS)
    for engine in _ENGINES if optimized.ending is Ending.OK else ():
        flags = (*opt.dialect.flags, *engine)
        if (before := run_limited([str(lli), *flags], text.encode(), limits)).code == 0:
            after = run_limited([str(lli), *flags], optimized.stdout.encode(), limits)
            if after.code == 1 or (after.code, after.stdout) == (0, before.stdout):
                return ""
            return _commands(case.setup.arguments, flags, before, after) + text
    return ""


def _is_closed(module: Module) -> bool:
    """`lli` runs native code, so the module may call nothing outside itself."""
    outside = any(f.is_declaration and not f.name.startswith("llvm.") for f in module.functions)
    return not outside and " asm " not in print_module(module)


def _commands(
    arguments: Sequence[str], flags: Sequence[str], before: Finished, after: Finished
) -> str:
    lli = shlex.join(["lli", *flags])
    opt = shlex.join(["opt", *(argument.replace("%S/", "") for argument in arguments)])
    ending = "does not end" if after.code is None else "crashes"
    return (
        f"; {lli} reproducer.ll\n;   prints {' '.join(before.stdout.split())}\n"
        f"; {opt} reproducer.ll | {lli}\n"
        f";   {'prints ' + ' '.join(after.stdout.split()) if after.code == 0 else ending}\n\n"
    )


def _driver(function: Function, values: Sequence[object]) -> str:
    """Calls through a volatile pointer, so that no pass can specialise the function."""
    arguments, heading = [], []
    for number, (argument, value) in enumerate(zip(function.arguments, values, strict=True)):
        if str(argument.type) == "ptr":
            heading.append(
                f"@buffer{number} = internal global [{_BUFFER_BYTES} x i8] zeroinitializer"
            )
            arguments.append(f"ptr @buffer{number}")
        else:
            arguments.append(f"{argument.type} {_constant(argument.type, value)}")
    result = function.return_type
    call = f"call {function.convention} {result} %callee({', '.join(arguments)})"
    body = ["%callee = load volatile ptr, ptr @callee"]
    body += [call] if result is VOID else [f"%result = {call}", *_printing(result, "%result")]
    for number, variable in enumerate(function.module.variables):
        if not variable.is_local and not variable.is_constant:
            body.append(f"%global{number} = load {variable.value_type}, ptr @{variable.name}")
            body += _printing(variable.value_type, f"%global{number}")
    lines = [
        *heading,
        f"@callee = global ptr @{function.name}",
        '@format = private constant [6 x i8] c"%lld\\0A\\00"',
        "declare i32 @printf(ptr, ...)",
        "define i32 @main() noinline optnone {",
        *body,
        "ret i32 0",
        "}",
    ]
    return "\n".join(lines)


def _constant(type: Type, value: object) -> str:
    """Zero stands in for poison: a source that is defined on poison is defined on any value."""
    if isinstance(type, VectorType) and isinstance(value, tuple | list):
        return f"<{', '.join(f'{type.element} {lane or 0}' for lane in value)}>"
    return str(value or 0) if isinstance(type, IntType) else "zeroinitializer"


def _printing(type: Type, name: str) -> Iterator[str]:
    """Prints each lane, member and 64-bit word of a value."""
    match type:
        case IntType(width=width):
            for shift in range(0, width, 64):
                word = f"{name}.word{shift // 64}"
                if shift:
                    yield f"{word}.high = lshr {type} {name}, {shift}"
                source = f"{word}.high" if shift else name
                cast = "trunc" if width > 64 else "zext" if width == 1 else "sext"
                if width != 64:
                    yield f"{word} = {cast} {type} {source} to i64"
                yield f"call i32 (ptr, ...) @printf(ptr @format, i64 {name if width == 64 else word})"
        case VectorType(count=count, element=element):
            for index in range(count):
                yield f"{name}.{index} = extractelement {type} {name}, i32 {index}"
                yield from _printing(element, f"{name}.{index}")
        case ArrayType() | StructType():
            for index in range(type.count if isinstance(type, ArrayType) else len(type.fields)):
                yield f"{name}.{index} = extractvalue {type} {name}, {index}"
                yield from _printing(member_type(type, index), f"{name}.{index}")
