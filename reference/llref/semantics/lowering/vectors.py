"""The intrinsics that rearrange the lanes of vectors, and those that access memory under a mask."""

from collections.abc import Sequence

from llref.semantics.lowering import accesses
from llref.semantics.lowering.alias_metadata import note_access
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import leaves, stride, width_of
from llref.semantics.operations import control
from llref.semantics.program import Register, Unsupported
from miniopt.ir import CallBase, ConstantInt, Value

_MASKED = ("load", "store", "gather", "scatter", "expandload", "compressstore")


def lower(cx: Context, call: CallBase, name: str, arguments: Sequence[Lanes]) -> Lanes | None:
    """Gives the results, or None if the intrinsic is none of these."""
    count = len(leaves(call.type))
    match name.removeprefix("experimental.").split("."):
        case ["masked", kind] if kind in _MASKED:
            return _masked(cx, call, kind, arguments)
        case ["vector", "extract"]:
            start = _number(call.arguments[1])
            return _or_poison(cx, arguments[0][start : start + count], arguments[0], count)
        case ["vector", "insert"]:
            (whole, part, _), start = arguments, _number(call.arguments[2])
            return _or_poison(
                cx, [*whole[:start], *part, *whole[start + len(part) :]], whole, count
            )
        case ["vector", "splice", "left" | "right" as side]:
            shift = _number(call.arguments[2])
            start = shift if side == "left" else count - shift
            both = [*arguments[0], *arguments[1]] if shift <= count else []
            return _or_poison(cx, both[start : start + count], arguments[0], count)
        case ["vector", kind] if kind.startswith("interleave"):
            return [lane for group in zip(*arguments, strict=True) for lane in group]
        case ["vector", kind] if kind.startswith("deinterleave"):
            ways = int(kind.removeprefix("deinterleave"))
            return [lane for way in range(ways) for lane in arguments[0][way::ways]]
        case ["get", "active", "lane", "mask"]:
            [base], [limit] = arguments
            left = cx.binary("usub.sat", limit, base)
            most = (1 << cx.widths[left]) - 1
            return [cx.test("ugt", left, cx.like(left, min(i, most))) for i in range(count)]
        case ["cttz", "elts"]:
            return (_first_set(cx, arguments[0], width_of(call.type), _number(call.arguments[1])),)
    return None


def _number(value: Value) -> int:
    if not isinstance(value, ConstantInt):
        raise Unsupported("an offset into a vector that is no constant")
    return value.value


def _or_poison(cx: Context, found: Lanes, like: Lanes, count: int) -> Lanes:
    """A part that reaches past the end of its vector makes the whole result poison."""
    return found if len(found) == count else [cx.poison(cx.widths[like[0]])] * count


def _first_set(cx: Context, vector: Lanes, width: int, none_is_poison: int) -> Register:
    if len(vector) >> width:
        raise Unsupported("llvm.experimental.cttz.elts with too narrow a result")
    found = cx.poison(width) if none_is_poison else cx.constant(width, len(vector))
    for index, lane in reversed(list(enumerate(vector))):
        found = cx.select(cx.test("ne", lane, cx.like(lane, 0)), cx.constant(width, index), found)
    return found


def _masked(cx: Context, call: CallBase, kind: str, arguments: Sequence[Lanes]) -> Lanes:
    """Accesses the lanes one by one. `align` has already made a misaligned pointer poison."""
    writes = kind in ("store", "scatter", "compressstore")
    if writes:
        type, (values, pointers, mask) = call.arguments[0].type, arguments
    else:
        type, (pointers, mask, unread) = call.type, arguments
        values = [cx.compute(control.copy, cx.widths[lane], lane) for lane in unread]
    step = cx.constant(cx.address_width, stride(type, cx.layout))
    size, pointer = cx.resize(step, 64), pointers[0]
    if kind in ("load", "store") and cx.is_source:
        # LLVM counts on the alignment even if no lane is on.
        cx.emit(control.avoid_undefined, 0, pointer)
    for index, (value, is_on) in enumerate(zip(values, mask, strict=True)):
        pointer = pointers[index] if kind in ("gather", "scatter") else pointer
        with cx.unless(cx.negate(is_on)):
            checked = accesses.check(cx, pointer, size, writes)
            note_access(cx, call, pointer, size, writes)
            if writes:
                accesses.store_pieces(cx, pointer, type.scalar, [value])
            else:
                accesses.load_pieces(cx, pointer, type.scalar, checked, [value])
        following = cx.advance(pointer, step)
        pointer = following if kind in ("load", "store") else cx.select(is_on, following, pointer)
    return () if writes else values
