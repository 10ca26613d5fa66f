"""Turns functions into programs for the machine.

An instruction that is not modelled only ends the runs that reach it. `Unsupported` is raised if no
run can start, as when an argument has a type that is not modelled.
"""

from fractions import Fraction

from llref.semantics.floats import samples
from llref.semantics.floats.formats import NAMES
from llref.semantics.lowering.arguments import needed_alignment, parameters_of
from llref.semantics.lowering.bodies import Body
from llref.semantics.lowering.calls import Calls, Frame
from llref.semantics.lowering.context import Context
from llref.semantics.lowering.contracts import UnknownCallees
from llref.semantics.lowering.environment import Environment
from llref.semantics.lowering.harness import write_harness
from llref.semantics.lowering.image import image_of
from llref.semantics.lowering.limits import MAX_STEPS, TooLarge
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.program import Lowered, Outside, Program, Role, Unsupported
from miniopt.ir import Function


def lower(*functions: Function, may_reorder: bool = False) -> Lowered:
    """Lowers functions of one type, of which the first is the source."""
    try:
        return _lower(functions, may_reorder)
    except TooLarge as error:
        raise Unsupported(str(error)) from None
    except RecursionError:
        raise Unsupported("calls, types or constants that nest this deeply") from None


def _lower(functions: tuple[Function, ...], may_reorder: bool) -> Lowered:
    environment, arguments = Environment(functions, may_reorder), parameters_of(functions)
    environment.parameters.update((parameter.name, parameter) for parameter in arguments)
    for parameter in arguments:
        if parameter.role is Role.POINTER:
            environment.owners[parameter.name] = len(environment.owners)
            environment.is_closed = False
    callees = UnknownCallees(environment)
    contexts = [Context(function, environment) for function in functions]
    frames = _lower_all_called(contexts, callees)
    has_pointers = any(POINTER_WIDTH in cx.widths or cx.needs_world for cx in contexts)
    has_world = has_pointers or environment.has_events
    shows_inaccessible = not environment.is_closed and callees.writes_inaccessible
    starts = [
        write_harness(cx, frame, arguments, has_world, shows_inaccessible)
        for cx, frame in zip(contexts, frames, strict=True)
    ]
    parameters = list(environment.parameters.values())
    constants = _constants(contexts)
    floats = _floats(environment, constants)
    constants += (int(v) + d for v in sorted(environment.floats) for d in (0, 0, -1, 1, 2))
    outside = _outside(environment, has_pointers)
    tables = [b for format in NAMES if floats and has_world for b in samples.table(format, floats)]
    programs = []
    for cx, frame, start in zip(contexts, frames, starts, strict=True):
        cx.resolve_labels()
        inputs = [cx.parameter(parameter) for parameter in parameters]
        image = image_of(cx.module, environment, outside, constants, tables) if has_world else []
        programs.append(
            Program(
                cx.steps, cx.places, start, cx.widths, cx.constants, inputs, image,
                frame.results, cx.root, cx.blocks, cx.block_ends, cx.values, cx.unsupported,
            )
        )  # fmt: skip
    return Lowered(parameters, programs, environment.is_closed, outside, constants, floats)


def _lower_all_called(contexts: list[Context], callees: UnknownCallees) -> list[Frame]:
    """Lowers the roots and their callees. A pointer may call what any of the programs mentions."""
    programs = [(cx, Calls(cx, callees)) for cx in contexts]
    frames = [calls.frame(cx.root) for cx, calls in programs]
    while any(calls.pending for _, calls in programs):
        for cx, calls in programs:
            while calls.pending:
                Body(cx, calls, calls.pending.popleft()).lower()
                if len(cx.steps) > MAX_STEPS:
                    raise Unsupported(
                        f"a function that, with its callees, takes over {MAX_STEPS} steps"
                    )
        for _, calls in programs:
            calls.extend_indirect_calls()
    for _, calls in programs:
        calls.close_indirect_calls()
    return frames


def _constants(contexts: list[Context]) -> list[int]:
    """Lists the programs' integer constants, with the numbers next to them and their negations."""
    has_addresses = bool(contexts[0].environment.globals)
    keys = {key for cx in contexts for key in cx.constants}
    keys = {key for key in keys if key[0] != POINTER_WIDTH} if has_addresses else keys
    near = [0]
    for v in sorted({value - (value >> bits - 1 << bits) for bits, value, _ in keys}):
        near += (v, v, v - 1, v + 1, -v)
    return near


def _floats(environment: Environment, integers: list[int]) -> list[Fraction]:
    """Lists the float constants, and the integer ones that a float may be converted to."""
    if not environment.floats and not any(p.float_type for p in environment.parameters.values()):
        return []
    whole = {Fraction(v) for v in integers[1::5] if abs(v) < 1 << 40}
    return sorted(environment.floats | whole, key=float)


def _outside(environment: Environment, has_pointers: bool) -> Outside:
    placed = list(environment.globals.values())
    is_pointed_into = has_pointers and not environment.is_closed
    return Outside(
        (environment.address_width if is_pointed_into else environment.layout.index_width) // 8,
        needed_alignment(environment) if is_pointed_into else 1,
        [(f"@{item.owner.name}", item.address) for item in placed],
        [item.number for item in placed if item.is_visible],
        list(environment.owners),
        list(environment.markers),
    )
