"""Values that fit in a few bits, for each of the reasons that a known-bits analysis can give.

The bound is often tight and sometimes missed by one, since only an analysis that is wrong at the
edge makes a narrowing go wrong.
"""

from collections.abc import Callable, Sequence

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.passes.aggressive_instcombine import config
from optdiff.strategies.statements import conditions, integers, loops

_Maker = Callable[[Emitter, Val, int], Val]
"""A maker takes any value and fewer bits than its width, and emits a value of that width."""


def _limit(e: Emitter, width: int, bits: int) -> Val:
    """Draws 2**bits, or a neighbour of it."""
    return e.constant(width, (1 << bits) + e.choices.pick((0, 0, 0, -1, 1)))


def _masked(e: Emitter, x: Val, bits: int) -> Val:
    mask = (1 << bits) - 1
    return e.binary("and", x, e.constant(x.width, mask - e.choices.pick((0, 0, 1, 3)) & mask))


def _shifted(e: Emitter, x: Val, bits: int) -> Val:
    amount = e.constant(x.width, min(x.width - bits, x.width - 1))
    if e.choices.chance(config.VARIABLE_BOUNDING_SHIFT):
        amount = e.binary("or", _masked(e, e.value(x.width, sure=True), 1), amount)
    return integers.operate(e, e.choices.pick(("lshr", "lshr", "ashr")), x, amount)


def _divided(e: Emitter, x: Val, bits: int) -> Val:
    opcode = e.choices.pick(("urem", "udiv", "srem", "sdiv"))
    divisor = _limit(e, x.width, bits if opcode.endswith("rem") else x.width - bits)
    return integers.operate(e, opcode, x, divisor)


def _clamped(e: Emitter, x: Val, bits: int) -> Val:
    high = e.constant(x.width, (1 << bits) - e.choices.pick((1, 1, 0)))
    if e.choices.chance(0.5):
        return e.intrinsic("umin", x, high)
    low = e.constant(x.width, e.choices.pick((0, -1 << bits, 1)))
    steps = [("smin", high), ("smax", low)][:: e.choices.pick((1, -1))]
    for name, bound in steps:
        x = e.intrinsic(name, x, bound)
    return x


def _counted(e: Emitter, x: Val, bits: int) -> Val:
    if e.choices.chance(config.MASKED_BIT_COUNT):
        x = e.binary(e.choices.pick(("or", "and")), x, e.constant(x.width))
    return integers.operate(e, e.choices.pick(("ctpop", "ctlz", "cttz")), x)


def _combined(e: Emitter, x: Val, bits: int) -> Val:
    """Applies any operation to partly known values, to try each rule of the analysis."""
    choices, width = e.choices, x.width

    def partly_known(value: Val) -> Val:
        known = choices.pick((_masked, _shifted))(e, value, max(bits - choices.below(3), 1))
        if choices.chance(config.KNOWN_ONES):
            ones = choices.pick((1, 2, 1 << bits >> 1, -1 << bits))
            return e.binary("or", known, e.constant(width, ones))
        return known

    first = partly_known(x)
    name = choices.pick(choices.pick(_FAMILIES))
    if name in integers.UNARY:
        return integers.operate(e, name, first, flag_chance=0.3)
    match choices.below(8):
        case 0:
            second = first
        case 1:
            second = e.binary("sub", e.constant(width, 0), first)
        case 2:
            second = e.binary("add", first, e.constant(width, -1))
        case 3 | 4:
            second = e.constant(width, choices.pick((1, 2, 3, 4, -1, -2, -4, 1 << bits >> 1)))
        case _:
            second = partly_known(e.value(width, sure=True))
    if name in integers.FUNNELS:
        return integers.operate(e, name, first, second, e.constant(width, choices.below(4)))
    if name in integers.CHECKED:
        integers.operate(e, name, first, second)
        return e.scope[-2] if e.scope[-2].width == width else first
    return integers.operate(e, name, first, second, flag_chance=0.4)


_FAMILIES = (
    *(
        integers.ARITHMETIC,
        integers.ARITHMETIC,
        integers.BITWISE,
        integers.SHIFTS,
        integers.DIVISIONS,
    ),
    *(integers.EXTREMES, integers.SATURATING, integers.UNARY, integers.FUNNELS + integers.CHECKED),
)


def fits(e: Emitter, x: Val, bits: int) -> Val:
    """Emits a condition that holds for most x below 2**bits, and for few others."""
    choices, width = e.choices, x.width
    limit, zero, high = _limit(e, width, bits), e.constant(width, 0), e.constant(width, -1 << bits)
    match choices.below(10):
        case 1:
            return e.icmp("eq", e.binary("and", x, high), zero)
        case 2:
            shift = choices.pick(("lshr", "ashr"))
            return e.icmp("eq", e.binary(shift, x, e.constant(width, bits)), zero)
        case 3:
            low = e.constant(width, (1 << bits) - 1)
            return e.icmp("eq", e.binary("or", x, low), low)
        case 4:
            opcode, flags = choices.pick((("or", ""), ("add", "nuw"), ("add", "")))
            other = e.constant(width, choices.pick((1, 2, 1 << bits >> 1)) if not flags else 1)
            return e.icmp("ult", e.binary(opcode, x, other, flags), limit)
        case 5 if bits + 1 < width:
            low = e.cast("trunc", x, width - 1, e.flags("trunc", 0.5))
            return e.icmp("ult", low, _limit(e, low.width, bits))
        case 6:
            return e.icmp("ule", x, e.constant(width, (1 << bits) - 1))
    return e.icmp("ult", x, limit)


def _test(e: Emitter, x: Val, bits: int) -> tuple[Val, bool]:
    """Returns a condition, and the truth value that it has when x fits."""
    test = fits(e, x, bits)
    match e.choices.below(6):
        case 1:
            return e.binary("xor", test, e.constant(1, 1)), False
        case 2:
            return e.binary(
                e.choices.pick(("and", "and", "or")), test, conditions.compare(e, True)
            ), True
        case 3:
            return e.select(test, conditions.compare(e, True), e.constant(1, 0)), True
    return test, True


def _selected(e: Emitter, x: Val, bits: int) -> Val:
    """Bounds x by a select's condition, which LLVM uses only if the arm cannot be undef."""
    x = e.freeze(x) if e.choices.chance(config.FROZEN_SELECT_ARM) else x
    test, sense = _test(e, x, bits)
    other = e.constant(x.width, e.choices.bits(bits))
    return e.select(
        test, *((x, other) if sense != e.choices.chance(config.SWAPPED_SELECT_ARMS) else (other, x))
    )


def _frozen(e: Emitter, x: Val, bits: int) -> Val:
    """Freezes a bounded value, which keeps its known bits only if it cannot be poison."""
    return e.freeze(e.choices.pick((_masked, _shifted, _counted))(e, x, bits))


def _opaquely_masked(e: Emitter, x: Val, bits: int) -> Val:
    """Makes x fit in a way that a known-bits analysis cannot see."""
    high = e.binary("and", x, e.constant(x.width, -1 << bits))
    return e.binary(e.choices.pick(("sub", "xor")), x, high)


def _assumed(e: Emitter, x: Val, bits: int) -> Val:
    x = _opaquely_masked(e, x, bits)
    e.assume(fits(e, x, bits))
    return x


def _declared(e: Emitter, x: Val, bits: int) -> Val:
    """Bounds x by a range attribute on a call's result, or by a load's metadata."""
    x, choices = _opaquely_masked(e, x, bits), e.choices
    end = (1 << bits) + choices.pick((0, 0, 1))
    if e.unit.dialect.range_attribute and choices.chance(0.5):
        return e.intrinsic("abs", x, claim=f"range({x.type} 0, {end})")
    slot = f"%t{e.count}"
    e.prologue.insert(0, f"{slot} = alloca {x.type}")
    e.effect(f"store {x}, ptr {slot}", x)
    return e.emit(x.width, f"load {x.type}, ptr {slot}, !range !{{{x.type} 0, {x.type} {end}}}", x)


def _joined(e: Emitter, x: Val, bits: int) -> Val:
    """Bounds x by a phi, along an edge that tests the value."""
    choices, before = e.choices, e.block
    other, join = e.label("else"), e.label("join")
    limit = _limit(e, x.width, bits)
    predicate, lhs, rhs = choices.pick((("ult", x, limit), ("uge", x, limit), ("ugt", limit, x)))
    targets = (
        (other, join)
        if (predicate == "uge") != choices.chance(config.SWAPPED_EDGES)
        else (join, other)
    )
    e.branch(e.icmp(predicate, lhs, rhs), *targets)
    e.enter(other)
    fallback = _masked(e, x, bits)
    e.jump(join)
    e.enter(join)
    phi = e.phi(fallback)
    phi.set(before, x)
    return phi


def _recurrent(e: Emitter, x: Val, bits: int) -> Val:
    """Bounds x by a loop that only makes it smaller, or that only seems to."""
    choices, width = e.choices, x.width
    opcode = choices.pick(("lshr", "ashr", "udiv", "urem", "shl", "and", "or", "add", "sub", "mul"))
    step = e.constant(width, choices.between(1, 3) % width or 1)

    def body(phis: Sequence[Val]) -> list[Val]:
        if choices.chance(config.SELECT_RECURRENCE):
            return [e.select(conditions.condition(e, True), phis[0], _masked(e, x, bits))]
        operands = (
            (step, phis[0]) if choices.chance(config.COMMUTED_RECURRENCE) else (phis[0], step)
        )
        return [integers.operate(e, opcode, *operands, flag_chance=0.3)]

    if len(e.loops) > 1:
        return _masked(e, x, bits)
    (result,) = loops.loop(e, [_masked(e, x, bits)], body)
    return result


_STRAIGHT: tuple[_Maker, ...] = (
    *(_masked, _masked, _masked, _shifted, _divided, _clamped, _counted, _combined, _combined),
    *(_combined, _selected, _selected, _frozen, _assumed, _assumed, _declared),
)


def bounded(e: Emitter, width: int, bits: int) -> Val:
    """Emits a value of `width` that LLVM probably knows to fit in the smaller number of `bits`."""
    maker = e.choices.pick((*_STRAIGHT, _joined, _recurrent))
    return maker(e, e.value(width, sure=True), bits)
