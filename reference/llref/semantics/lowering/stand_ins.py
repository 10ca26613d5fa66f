"""A declared function is a deterministic stand-in that obeys what the source says about it.

One that may write inaccessible memory is an event: the outside sees the call, its arguments, the
first bytes behind its pointers and the visible globals. It may write those, and may not return.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from llref.semantics.lowering import accesses
from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import Access, Region, allowed, allowed_through
from llref.semantics.lowering.environment import Environment
from llref.semantics.lowering.shapes import leaves, width_of
from llref.semantics.machine import Status
from llref.semantics.operations import control, memory, pointers
from llref.semantics.program import Label, Parameter, Register, Role, Unsupported
from miniopt.ir import PTR, Attributes, CallBase, Function, attribute_value

SHOW_GLOBALS, TOUCH_GLOBALS = "show globals", "touch globals"
LAST_CALL = Parameter("the call that does not return", 3, Role.ENVIRONMENT)
_SPREAD = 0x9E3779B97F4A7C15  # odd, so that multiplying by it loses nothing

# LLVM knows what these do, and may fold, drop or exchange the calls.
_LIBRARY = re.compile(
    r"""(?x) _Z[nd][wal].* | __(?:\w+_chk|cxa_atexit|(?:cxa_guard|atomic|kmpc|isoc|str|small)\w*)
    | _?[eE]xit | abort
    | (?:re|c|m|v|pv|aligned_|vec_\w+)alloc[f]? | reallocarray | free | (?:posix_)?memalign
    | (?:str|stp|wcs|w?mem)[a-z_0-9]+ | b(?:cmp|copy|zero) | ato[ifl]+ | l{0,2}abs | f[fl]sl{0,2}
    | is(?:ascii|digit) | toascii | [hn]to[hn][ls] | qsort | getenv | perror
    | v?(?:f|s|sn|i|si|fi)?(?:printf|scanf) | f?(?:put|get)(?:c|s|char)(?:_unlocked)?
    | f(?:open|dopen|close|flush|read|write|seek|tell|eof|error|ileno|stat)\w* | ungetc | rewind
    | p?(?:read|write|open|close) | l?stat | access | remove | rename | unlink | system | fork
    """
)


@dataclass(frozen=True)
class StandIn:
    """The promises of the declaration and of all the source's calls together."""

    name: str
    attributes: Attributes
    result_attributes: Attributes
    argument_attributes: dict[int, Attributes]

    @staticmethod
    def of(callee: Function, environment: Environment) -> "StandIn":
        declared = environment.source.module.function(callee.name)
        if _LIBRARY.fullmatch(callee.name) and not (declared and "noreturn" in declared.attributes):
            raise Unsupported(f"the library function @{callee.name}")
        if (
            declared is None
            or declared.blocks
            or declared.function_type is not callee.function_type
        ):
            raise Unsupported(f"@{callee.name}, which the source does not declare in this way")
        reached = environment.source_functions
        calls = [
            user
            for user in declared.users
            if isinstance(user, CallBase) and user.callee is declared
            if user.is_placed and user.function in reached
        ]
        arguments = {i: argument.attributes for i, argument in enumerate(declared.arguments)}
        for call in calls:
            for index, attributes in enumerate(call.argument_attributes):
                arguments[index] = arguments.get(index, ()) + attributes
        return StandIn(
            callee.name,
            sum((call.attributes for call in calls), declared.attributes),
            sum((call.result_attributes for call in calls), declared.result_attributes),
            arguments,
        )

    def may(self, region: Region) -> Access:
        return allowed(self.attributes, region)

    def may_through(self, index: int) -> Access:
        return self.may(Region.ARGUMENTS) & allowed_through(self.argument_attributes.get(index, ()))


def call_stand_in(
    cx: Context, call: CallBase, callee: Function, arguments: Sequence[Lanes]
) -> Lanes:
    stand_in = StandIn.of(callee, cx.environment)
    for name in ("initializes", "byval"):
        if any(attribute_value(listed, name) for listed in stand_in.argument_attributes.values()):
            raise Unsupported(f"the attribute {name}, on the declaration of @{callee.name}")
    cx.environment.is_closed = False
    scalars = [
        (index, leaf is PTR, register)
        for index, (argument, registers) in enumerate(zip(call.arguments, arguments, strict=True))
        for leaf, register in zip(leaves(argument.type), registers, strict=True)
    ]
    if Access.WRITE in stand_in.may(Region.INACCESSIBLE):
        seed = cx.event(f"a call to @{callee.name} with {len(scalars)} scalars")
        _show(cx, stand_in, scalars)
        _perhaps_stay(cx, stand_in, call.attributes + callee.attributes)
        if Access.WRITE in stand_in.may(Region.OTHER):
            cx.call_routine(TOUCH_GLOBALS)
    elif "noreturn" in stand_in.attributes:
        cx.halt(Status.GAVE_UP, f"@{callee.name} neither returns nor has an effect")
        seed = cx.constant(64, 0)
    else:
        seed = _digest(cx, stand_in, [r for _, is_pointer, r in scalars if not is_pointer])
    seed = cx.binary("mul", seed, cx.constant(64, _SPREAD))
    for index, is_pointer, register in scalars:
        if is_pointer and Access.WRITE in stand_in.may_through(index):
            cx.emit(memory.poke, 0, register, cx.resize(cx.binary("or", seed, cx.like(seed, 1)), 8))
    for index, attributes in stand_in.argument_attributes.items():
        if "returned" in attributes:
            return arguments[index]
    shape = leaves(call.type)
    names = [f"@{callee.name}()" + f"[{i}]" * (len(shape) > 1) for i in range(len(shape))]
    return [
        _null(cx, stand_in) if leaf is PTR else _result(cx, stand_in, name, width_of(leaf), seed)
        for name, leaf in zip(names, shape, strict=True)
    ]


def _show(cx: Context, stand_in: StandIn, scalars: list[tuple[int, bool, Register]]) -> None:
    for index, is_pointer, register in scalars:
        if not is_pointer:
            cx.observe(register)
            continue
        attributes = stand_in.argument_attributes.get(index, ())
        if not any(text.startswith("captures(") for text in attributes):
            cx.observe(cx.compute(pointers.observe(True), 64, register))
        if Access.READ in stand_in.may_through(index):
            accesses.show_bytes(cx, register, accesses.PEEKED_BYTES)
    if Access.READ in stand_in.may(Region.OTHER):
        cx.call_routine(SHOW_GLOBALS)


def _perhaps_stay(cx: Context, stand_in: StandIn, attributes: Attributes) -> None:
    """Ends the run, as `exit` would, if this is the call that does not return."""
    ending = f"stays in @{stand_in.name}"
    if "noreturn" in stand_in.attributes:
        if _promises_to_return(cx.environment):
            cx.halt(Status.GAVE_UP, f"it {ending}, which may break willreturn")
        cx.halt(Status.RETURNED, ending)
    elif "willreturn" not in stand_in.attributes and not _promises_to_return(cx.environment):
        calls = cx.compute(control.count_events, 64)
        last = cx.resize(cx.parameter(LAST_CALL), 64)
        returns, onward = cx.test("ne", calls, last), Label()
        returns = cx.compute(control.unless_poison, 1, returns, cx.constant(1, 1))
        cx.emit_to(control.branch, onward, returns)
        if "willreturn" in attributes + cx.root.attributes:
            cx.halt(Status.UB, f"it {ending}, against willreturn")
        cx.halt(Status.RETURNED, ending)
        cx.bind(onward)


def _promises_to_return(environment: Environment) -> bool:
    return any(
        "willreturn" in holder.attributes
        for function in environment.source_functions
        for holder in (function, *function.users)
        if isinstance(holder, Function | CallBase)
    )


def _digest(cx: Context, stand_in: StandIn, integers: list[Register]) -> Register:
    reads = Access.READ in stand_in.may(Region.INACCESSIBLE)
    digest = cx.compute(control.count_events, 64) if reads else cx.constant(64, 0)
    for register in integers:
        scaled = cx.binary("mul", digest, cx.constant(64, 31))
        digest = cx.binary("add", scaled, cx.resize(register, 64))
    if "noundef" in stand_in.result_attributes:
        defined = cx.compute(control.is_defined, 1, digest)
        cx.require(defined, Status.GAVE_UP, f"@{stand_in.name} gets poison but may not return it")
    return digest


def _null(cx: Context, stand_in: StandIn) -> Register:
    if any(text.startswith(("nonnull", "dereferenceable(")) for text in stand_in.result_attributes):
        raise Unsupported(f"the pointer that @{stand_in.name} returns")
    return cx.constant(pointers.POINTER_WIDTH, 0)


def _result(cx: Context, stand_in: StandIn, name: str, width: int, seed: Register) -> Register:
    given = cx.parameter(Parameter(name, width, Role.ENVIRONMENT))
    first = cx.compute(control.unless_poison, width, given, cx.like(given, 0))
    result = cx.binary("add", first, cx.resize(seed, width, signed=True))
    if bounds := attribute_value(stand_in.result_attributes, "range"):
        low, high = numbers_in(bounds)
        if (high - low) % (1 << width):
            offset = cx.binary("urem", result, cx.like(result, high - low))
            result = cx.binary("add", offset, cx.like(result, low))
    return result
