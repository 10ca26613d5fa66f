"""Calls to `llvm.*`, and to the hooks of instrumented code, `llref.defined.*` and `llref.flag`."""

import re
from collections.abc import Sequence
from functools import lru_cache, reduce

from llref.semantics.lowering import accesses, annotations, hints, library_calls, variadics, vectors
from llref.semantics.lowering.alias_metadata import note_access
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import TRAP_EFFECTS
from llref.semantics.lowering.environment import mentioned_globals
from llref.semantics.lowering.limits import reachable
from llref.semantics.lowering.shapes import leaves, size_of, width_of
from llref.semantics.lowering.values import from_integer, lanes, scalar
from llref.semantics.machine import Status
from llref.semantics.operations import arithmetic, control, pointers, promises
from llref.semantics.operations.objects import Life
from llref.semantics.program import Label, Register, Unsupported
from miniopt.ir import I32, CallBase, ConstantInt, Function, Global, Poison, Value

_TYPE_SUFFIX = re.compile(r"(?:\.(?:[ipf]\d|bf16|ppcf128|v\d|nxv\d|sl_|a\d)\w*)*$")
_IDLE = frozenset(
    {"donothing", "sideeffect", "pseudoprobe", "experimental.noalias.scope.decl", "prefetch"}
    | {"var.annotation", "codeview.annotation", "fake.use"}
)
_REDUCIBLE = frozenset({"add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"})


@lru_cache(maxsize=1024)
def base_name(callee: str) -> str:
    """Gives an intrinsic's name without `llvm.` and its types; empty for any other function."""
    if not callee.startswith(("llvm.", "llref.")):
        return ""
    return _TYPE_SUFFIX.sub("", callee.removeprefix("llvm."))


def is_idle(name: str) -> bool:
    return name in _IDLE or name.startswith("dbg.")


def lower(cx: Context, call: CallBase, name: str, arguments: Sequence[Lanes]) -> Lanes:
    if name in arithmetic.BINARY_INTRINSICS:
        return [cx.binary(name, a, b) for a, b in zip(*arguments, strict=True)]
    match name.split("."):
        case ["abs" | "ctlz" | "cttz" | "ctpop" | "bitreverse"]:
            operation = arithmetic.unary(name, any(map(_is_set, call.arguments[1:])))
        case ["bswap"]:
            operation = arithmetic.bswap(cx.widths[arguments[0][0]] // 8)
        case ["fshl" | "fshr"]:
            operation = arithmetic.funnel_shift(name == "fshl")
        case [operator, "with", "overflow"]:
            pairs = list(zip(*arguments, strict=True))
            overflows = arithmetic.overflows(operator[1:], f"n{operator[0]}w")
            values = [cx.binary(operator[1:], a, b) for a, b in pairs]
            return values + [cx.compute(overflows, 1, a, b) for a, b in pairs]
        case ["scmp" | "ucmp"]:
            width = width_of(leaves(call.type)[0])
            return [_order(cx, name[0], a, b, width) for a, b in zip(*arguments, strict=True)]
        case ["vector", "reduce", opcode] if opcode in _REDUCIBLE:
            return (reduce(lambda a, b: cx.binary(opcode, a, b), arguments[0]),)
        case ["vector", "reverse"]:
            return arguments[0][::-1]
        case ["stepvector"]:
            return [cx.constant(width_of(leaf), i) for i, leaf in enumerate(leaves(call.type))]
        case ["expect", *_] | ["ssa", "copy"] | ["threadlocal", "address"]:
            return arguments[0]
        case ["ptrmask"]:
            return [_mask(cx, pointer, mask) for pointer, mask in zip(*arguments, strict=True)]
        case ["load", "relative"]:
            return (_load_relative(cx, arguments[0][0], arguments[1][0]),)
        case ["llref", "model", hook]:
            library_calls.lower_hook(cx, hook, [argument[0] for argument in arguments])
            return ()
        case ["llref", "defined"]:
            return (cx.compute(control.is_defined, 1, arguments[0][0]),)
        case _:
            for family in (vectors, hints):
                if (results := family.lower(cx, call, name, arguments)) is not None:
                    return list(results)
            _effect(cx, call, name, [argument[0] for argument in arguments if argument])
            return ()
    return [
        cx.compute(operation, cx.widths[operands[0]], *operands)
        for operands in zip(*arguments[: 3 if name.startswith("fsh") else 1], strict=True)
    ]


def _effect(cx: Context, call: CallBase, name: str, arguments: list[Register]) -> None:
    name, is_plain = name.removesuffix(".element.unordered.atomic"), "atomic" not in name
    name = name.removesuffix(".inline")
    if name in ("memset", "memcpy", "memmove") and is_plain and _is_set(call.arguments[3]):
        _announce_volatile(cx, name, arguments[2])
    match name:
        case "assume":
            cx.require(arguments[0], Status.UB, "the assumption does not hold")
            for tag, values in call.bundle_values:
                _assume(cx, tag.strip('"'), values)
        case "lifetime.start" | "lifetime.end":
            if accesses.is_on_stack(call.arguments[-1]):
                life = Life.ALIVE if name == "lifetime.start" else Life.DORMANT
                cx.emit(pointers.set_life, 0, arguments[-1], immediate=life)
            elif not isinstance(call.arguments[-1], Poison):
                raise Unsupported(f"llvm.{name} on something other than an alloca")
        case "va_start" | "va_copy" | "va_end":
            variadics.lower_intrinsic(cx, call, name, arguments)
        case "experimental.memset.pattern" if not _is_set(call.arguments[3]):
            _fill_with_pattern(cx, call, arguments[0], cx.resize(arguments[2], 64))
        case "memset":
            size = cx.resize(arguments[2], 64)
            accesses.fill(cx, arguments[0], size, arguments[1])
            note_access(cx, call, arguments[0], size, writes=True)
        case "memcpy" | "memmove":
            size = cx.resize(arguments[2], 64)
            accesses.move(cx, arguments[0], arguments[1], size, may_overlap=name == "memmove")
            note_access(cx, call, arguments[1], size, writes=False)
            note_access(cx, call, arguments[0], size, writes=True)
        case "trap" | "ubsantrap":
            reason = "it traps, against `memory` or `willreturn`"
            cx.emit(promises.have_effects(reason), immediate=TRAP_EFFECTS)
            cx.environment.has_events = True
            cx.event(
                "a trap"
                + "".join(
                    f" with the code {code.value}"
                    for code in call.arguments
                    if isinstance(code, ConstantInt)
                )
            )
            cx.halt(Status.RETURNED, "traps")
        case "llref.flag":
            cx.emit(control.raise_flags, 0, arguments[0])
        case _:
            raise Unsupported(f"the intrinsic llvm.{name}")


def _announce_volatile(cx: Context, name: str, size: Register) -> None:
    """Makes an event of a volatile copy or fill.

    LLVM may turn one into volatile loads and stores, which cannot be compared with that event.
    """
    first, *others = map(_volatile_sites, cx.environment.functions)
    if any(sites != first for sites in others):
        raise Unsupported(f"a volatile llvm.{name} that is split, dropped or added")
    cx.environment.has_events, cx.environment.is_closed = True, False
    cx.event("a volatile copy or fill")
    cx.observe(cx.resize(size, 64))


def _volatile_sites(root: Global) -> int:
    return sum(
        isinstance(item, CallBase)
        and item.calls("memset", "memcpy", "memmove")
        and _is_set(item.arguments[3])
        for function in reachable(root, mentioned_globals)
        if isinstance(function, Function)
        for item in function.instructions()
    )


def _fill_with_pattern(cx: Context, call: CallBase, pointer: Register, count: Register) -> None:
    pattern, again = call.arguments[1], Label()
    values, step = lanes(cx, pattern), cx.constant(64, size_of(pattern.type, cx.layout))
    size = cx.binary("mul", count, step, frozenset({"nuw"}))
    accesses.check(cx, pointer, size, writes=True)
    note_access(cx, call, pointer, size, writes=True)
    done = cx.compute(control.copy, 64, cx.constant(64, 0))
    cx.bind(again)
    with cx.unless(cx.test("eq", done, size)):
        at = cx.advance(pointer, cx.resize(done, cx.address_width))
        accesses.store_pieces(cx, at, pattern.type, values)
        cx.copy([done], [cx.binary("add", done, step)])
        cx.emit_to(control.iterate, again)


def _assume(cx: Context, tag: str, values: list[Value]) -> None:
    match tag, values:
        case "ignore" | "cold", _:
            return
        case "noundef", [value]:
            annotations.constrain(cx, lanes(cx, value), ("noundef",))
            return
        case "nonnull", [pointer]:
            holds = annotations.is_nonnull(cx, scalar(cx, pointer))
        case "align", [pointer, ConstantInt(value=alignment)] if alignment.bit_count() == 1:
            holds = annotations.is_aligned(cx, scalar(cx, pointer), alignment)
        case "align", [pointer, ConstantInt(value=alignment), offset] if alignment.bit_count() == 1:
            back = cx.resize(scalar(cx, offset), cx.address_width, signed=True)
            start = cx.advance(scalar(cx, pointer), cx.binary("sub", cx.like(back, 0), back))
            holds = annotations.is_aligned(cx, start, alignment)
        case "dereferenceable", [pointer, size]:
            bytes_ = cx.resize(scalar(cx, size), 64)
            holds = cx.compute(pointers.is_dereferenceable, 1, scalar(cx, pointer), bytes_)
            holds = cx.select(cx.test("eq", bytes_, cx.like(bytes_, 0)), cx.constant(1, 1), holds)
        case _:
            raise Unsupported(f'this form of the operand bundle "{tag}"')
    cx.require(holds, Status.UB, f'the assumption "{tag}" does not hold')


def _is_set(flag: Value) -> bool:
    return isinstance(flag, ConstantInt) and flag.value != 0


def _order(cx: Context, sign: str, a: Register, b: Register, width: int) -> Register:
    above, below = (cx.resize(cx.test(sign + side, a, b), width) for side in ("gt", "lt"))
    return cx.binary("sub", above, below)


def _load_relative(cx: Context, table: Register, offset: Register) -> Register:
    """Adds to a table's address the i32 that it has at an offset."""
    bits, [distance] = cx.address_width, cx.registers(I32)
    entry = cx.advance(table, cx.resize(offset, bits, signed=True))
    checked = accesses.check(cx, entry, cx.constant(64, 4), writes=False)
    accesses.load_pieces(cx, entry, I32, checked, [distance])
    start = cx.compute(pointers.address_of, bits, table)
    return from_integer(cx, cx.binary("add", start, cx.resize(distance, bits, signed=True)))


def _mask(cx: Context, pointer: Register, mask: Register) -> Register:
    address = cx.compute(pointers.address_of, cx.address_width, pointer)
    return cx.advance(pointer, cx.binary("sub", cx.binary("and", address, mask), address))
