"""Turns functions into programs for the machine. Raises Unsupported for what is not modelled."""

from llref.semantics.lowering.bodies import Body
from llref.semantics.lowering.buffers import buffers_for, parameters_of
from llref.semantics.lowering.calls import Calls
from llref.semantics.lowering.context import Context
from llref.semantics.lowering.environment import Environment
from llref.semantics.lowering.harness import Harness
from llref.semantics.lowering.image import image_of
from llref.semantics.program import Lowered, Program, Unsupported
from miniopt.ir import Function

MAX_STEPS = 50_000
"""For a function and all that it calls. Without a limit, a module could take quadratic time."""


def lower(*functions: Function) -> Lowered:
    """The functions must have one type. The first is the source."""
    try:
        return _lower(functions)
    except RecursionError:
        raise Unsupported("calls, types or constants that nest this deeply") from None


def _lower(functions: tuple[Function, ...]) -> Lowered:
    environment = Environment(functions)
    arguments = parameters_of(functions)
    environment.parameters.update((parameter.name, parameter) for _, parameter in arguments)
    contexts = [Context(function, environment) for function in functions]
    frames = [_lower_all_called(cx).frame(cx.root) for cx in contexts]
    buffers = buffers_for(arguments, environment)
    starts = [
        Harness(cx, buffers).write(frame, (parameter for _, parameter in arguments))
        for cx, frame in zip(contexts, frames, strict=True)
    ]
    parameters = list(environment.parameters.values())
    programs = []
    for cx, frame, start in zip(contexts, frames, starts, strict=True):
        cx.resolve_labels()
        inputs = [cx.parameter(parameter) for parameter in parameters]
        image = image_of(cx.module, environment)
        programs.append(
            Program(
                cx.steps, cx.places, start, cx.widths, cx.constants, inputs, image,
                frame.results, cx.root, cx.blocks, cx.values,
            )
        )  # fmt: skip
    return Lowered(parameters, programs, environment.is_closed)


def _lower_all_called(cx: Context) -> Calls:
    calls = Calls(cx)
    calls.frame(cx.root)
    while calls.pending:
        Body(cx, calls, calls.pending.pop()).lower()
        if len(cx.steps) > MAX_STEPS:
            raise Unsupported(f"a function that, with its callees, takes over {MAX_STEPS} steps")
        if not calls.pending:
            calls.extend_indirect_calls()
    calls.close_indirect_calls()
    return calls
