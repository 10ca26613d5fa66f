"""What only vectors can do: shuffles, single lanes, reductions, and masked accesses."""

from miniopt.ir.dialect import Pointers
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import Kind, Type, integer, vector
from optdiff.strategies.statements import memory
from optdiff.strategies.statements.conditions import condition
from optdiff.strategies.statements.integers import EXTREMES

_REDUCTIONS = ("add", "add", "xor", "or", "and", "mul", *EXTREMES)
_FLOAT_REDUCTIONS = ("fadd", "fadd", "fmul", "fmin", "fmax")
_MAX_LANES = 16
_ALIGN_ATTRIBUTE_SINCE = 22  # before it, a masked access takes its alignment as an argument


def any_vector(e: Emitter, sure: bool = False) -> Val:
    return e.such_that(lambda type: type.lanes, integer(e.width(), 4), sure)


def lane_order(choices: Choices, given: int, wanted: int, sources: int = 1) -> list[int | None]:
    """Draws a mask that takes `wanted` lanes from one or two vectors of `given` lanes."""
    total, start, lanes = given * sources, choices.below(given), range(wanted)
    order: list[int | None]
    match choices.below(9):
        case 0:
            order = [(given - 1 - lane) % total for lane in lanes]
        case 1:  # a splat
            order = [choices.pick((0, 0, start))] * wanted
        case 2:  # each lane stays in place, and comes from either source
            order = [lane % given + given * choices.below(sources) for lane in lanes]
        case 3:  # a part, or both sources one after the other
            start = choices.pick((0, 0, given // 2, start))
            order = [(start + lane) % total for lane in lanes]
        case 4:  # interleaved
            order = [(lane // 2 + lane % 2 * (total // 2)) % total for lane in lanes]
        case 5:  # every second lane
            order = [(2 * lane + start % 2) % total for lane in lanes]
        case 6:  # the upper half moves down, as in a reduction; or the vector is padded
            start = given // 2 if wanted <= given else 0
            return [start + lane if start + lane < given else None for lane in lanes]
        case _:
            order = [choices.below(total) for _ in lanes]
    if choices.chance(0.15):
        order[choices.below(wanted)] = None
    return order


def other_length(choices: Choices, lanes: int) -> int:
    """Draws a vector's length before or after a shuffle, which is mostly `lanes` itself."""
    return min(choices.pick((lanes,) * 6 + (2 * lanes, lanes // 2 or 2, lanes + 1)), _MAX_LANES)


def lane_index(e: Emitter, lanes: int) -> Val | int:
    """Draws the number of a lane. A variable one is in range unless the program lets poison in."""
    if e.choices.chance(0.75):
        return e.choices.below(lanes)
    index = e.value(e.choices.pick((8, 32, 64)))
    if e.choices.chance(e.style.flag_chance):
        index.risky = True
        return index
    if lanes & lanes - 1:
        return e.binary("urem", index, e.constant(index.width, lanes))
    return e.binary("and", index, e.constant(index.width, lanes - 1))


def reduce(e: Emitter, value: Val) -> Val:
    """Emits a reduction of all lanes to one scalar."""
    type = value.type
    name = e.choices.pick(_FLOAT_REDUCTIONS if type.kind is Kind.FLOAT else _REDUCTIONS)
    start = [e.constant(type.element)] if name in ("fadd", "fmul") else []
    callee = f"llvm.vector.reduce.{name}.{type.suffix}"
    return e.call(callee, type.element, *start, value, claim=e.fast_math(type))


def same_size(choices: Choices, type: Type) -> Type:
    """Draws an integer type, or a vector of them, to which `type` can be bitcast."""
    bits = type.total_bits
    widths = [w for w in (8, 16, 32, 64, 1) if bits % w == 0 and 1 < bits // w <= _MAX_LANES]
    options = [integer(width, bits // width) for width in widths] + [integer(bits)] * (bits <= 128)
    return choices.pick([option for option in options if option is not type] or [type])


def statement(e: Emitter) -> None:
    choices, first = e.choices, any_vector(e)
    type, lanes = first.type, first.type.lanes
    match choices.below(12):
        case 0 | 1:
            e.insert(
                choices.pick((first, first, e.constant(type))),
                e.value(type.element),
                lane_index(e, lanes),
            )
        case 2 | 3:
            e.extract(first, lane_index(e, lanes))
        case 4:
            reduce(e, first)
        case 5:
            e.cast("bitcast", first, same_size(choices, type))
        case 6:
            e.convert(e.value(), type)
        case 7 if e.unit.dialect.pointers is Pointers.OPAQUE:
            _masked_access(e, choices.pick((2, 4)))
        case kind:
            second = e.partner(first) if kind > 9 else None
            wanted = other_length(choices, lanes)
            e.shuffle(first, second, lane_order(choices, lanes, wanted, 2 if second else 1))


def _masked_access(e: Emitter, lanes: int) -> None:
    choices, region = e.choices, memory.any_region(e, lanes)
    type, align = vector(region.element, lanes), region.width // 8
    mask = condition(e, True, lanes)
    if choices.chance(0.5):
        mask = e.vector_of([e.constant(1, choices.below(2)) for _ in range(lanes)])
    types, address = ["ptr"], f"ptr align {align} {region.pointer}"
    if e.unit.dialect.major < _ALIGN_ATTRIBUTE_SINCE:
        types, address = ["ptr", "i32"], f"ptr {region.pointer}, i32 {align}"
    value = e.operand(type)
    if choices.chance(0.5):
        callee = e.declare(f"llvm.masked.load.{type.suffix}.p0", type, *types, mask.type, type)
        e.emit(type, f"call {callee}({address}, {mask}, {value})", mask, value)
    else:
        callee = e.declare(f"llvm.masked.store.{type.suffix}.p0", "void", type, *types, mask.type)
        e.effect(f"call {callee}({value}, {address}, {mask})", mask, value)
