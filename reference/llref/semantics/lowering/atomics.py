"""`atomicrmw`, `cmpxchg` and `fence`. Only one thread runs, so each is a plain load and store."""

from collections.abc import Sequence

from llref.semantics.floats.formats import format_of
from llref.semantics.lowering import accesses, floats
from llref.semantics.lowering.alias_metadata import note_access
from llref.semantics.lowering.annotations import is_aligned
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import alignment_of_atomic, words_of
from llref.semantics.lowering.values import lanes, scalar
from llref.semantics.machine import Status
from llref.semantics.operations import control, events, pointers
from llref.semantics.operations import floats as float_operations
from llref.semantics.program import Register, Unsupported
from miniopt.ir import PTR, Function, Other

OPCODES = ("atomicrmw", "cmpxchg", "fence")
_BINARY = {"max": "smax", "min": "smin", "usub_sat": "usub.sat"}
_BINARY |= {name: name for name in ("add", "sub", "and", "or", "xor", "umax", "umin")}
_EXTREMA = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}


def lower(cx: Context, instruction: Other) -> Lanes:
    words = words_of(instruction)
    accesses.synchronize(cx, words, next(iter(instruction.operands), None))
    if instruction.opcode == "fence":
        return ()
    if "volatile" not in words:
        return _update(cx, instruction, words)
    if not cx.is_source and not _has_volatile(cx.environment.source_functions, instruction.opcode):
        raise Unsupported(f"a volatile {instruction.opcode} that stands for another access")
    pointer, given = scalar(cx, instruction.operands[0]), instruction.operands[-1]
    is_device = accesses.begin_volatile(cx, instruction, pointer, given.type)
    cx.require(cx.negate(is_device), Status.GAVE_UP, "it updates a device")
    results = _update(cx, instruction, [word for word in words if word != "volatile"])
    cx.emit(events.end_event(False))
    return results


def _has_volatile(functions: Sequence[Function], opcode: str) -> bool:
    return any(
        isinstance(item, Other) and item.opcode == opcode and "volatile" in words_of(item)
        for function in functions
        for item in function.instructions()
    )


def _update(cx: Context, instruction: Other, words: list[str]) -> Lanes:
    pointer, given = scalar(cx, instruction.operands[0]), instruction.operands[-1]
    old, size = cx.registers(given.type), cx.constant(64, cx.layout.store_size(given.type))
    aligned = is_aligned(cx, pointer, alignment_of_atomic(instruction))
    cx.require(aligned, Status.UB, "the access is misaligned")
    checked = accesses.check(cx, pointer, size, writes=False)
    accesses.check(cx, pointer, size, writes=True)
    note_access(cx, instruction, pointer, size, writes=True)
    accesses.load_pieces(cx, pointer, given.type, checked, old)
    if instruction.opcode == "atomicrmw":
        pairs = zip(old, lanes(cx, given), strict=True)
        new = [_combine(cx, instruction, words[1], *pair) for pair in pairs]
        accesses.store_pieces(cx, pointer, given.type, new)
        return old
    expected = scalar(cx, instruction.operands[1])
    if given.type is PTR:
        is_equal = cx.compute(pointers.icmp(cx.address_width, "eq", False), 1, old[0], expected)
    else:
        is_equal = cx.test("eq", old[0], expected)
    if "weak" in words and not cx.is_source and not cx.environment.has_weak_exchange:
        is_equal = cx.binary("and", is_equal, cx.compute(control.freeze, 1, cx.poison(1)))
    cx.environment.has_weak_exchange |= "weak" in words and cx.is_source
    accesses.store_pieces(cx, pointer, given.type, [cx.select(is_equal, scalar(cx, given), old[0])])
    return old[0], is_equal


def _combine(cx: Context, instruction: Other, name: str, old: Register, by: Register) -> Register:
    if name == "xchg":
        return by
    if name in _BINARY:
        return cx.binary(_BINARY[name], old, by)
    if (format := format_of(instruction.type.scalar)) and name in ("fadd", "fsub", *_EXTREMA):
        if name in _EXTREMA:
            operation = float_operations.extremum(_EXTREMA[name], format)
        else:
            operation = float_operations.arithmetic(name, format)
        result = cx.compute(operation, format.width, old, by)
        floats.require_default_environment(cx, instruction, instruction.type, (old, by, result))
        return result
    zero, one = cx.like(old, 0), cx.like(old, 1)
    match name:
        case "nand":
            return cx.binary("xor", cx.binary("and", old, by), cx.like(old, -1))
        case "uinc_wrap":
            return cx.select(cx.test("uge", old, by), zero, cx.binary("add", old, one))
        case "udec_wrap":
            wraps = cx.binary("or", cx.test("eq", old, zero), cx.test("ugt", old, by))
            return cx.select(wraps, by, cx.binary("sub", old, one))
        case "usub_cond":
            return cx.select(cx.test("uge", old, by), cx.binary("sub", old, by), old)
    raise Unsupported(f"atomicrmw {name} on {instruction.type}")
