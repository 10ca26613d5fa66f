"""The starts, strides and bounds of loops, and the guards that say something of them."""

from collections.abc import Sequence

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.passes.near_misses import Slips
from optdiff.strategies.passes.scalar_evolution import config
from optdiff.strategies.statements import conditions, integers
from optdiff.strategies.statements.loops import small


def symbol(e: Emitter, width: int) -> Val:
    """Picks an argument, an outer loop's counter, or any value computed so far."""
    kind = e.choices.below(10)
    if kind >= 8:
        return e.value(width, sure=True)
    if kind >= 5 and e.loops:
        return e.resize(e.choices.pick(e.loops).counter, width)
    arguments = [value for _, value in e.parameters if value.width and not value.type.lanes]
    fitting = [argument for argument in arguments if argument.width == width]
    return e.resize(e.choices.pick(fitting or arguments), width)


def expression(e: Emitter, width: int, depth: int = 2) -> Val:
    """Emits a value that ScalarEvolution can express as more than an unknown."""
    choices = e.choices
    if not depth or width < 3 or choices.chance(0.5):
        return symbol(e, width)
    kind = choices.below(23)
    if kind >= 19:
        return derived(e, expression(e, width, depth - 1), choices.pick((5, 13, 13, 14, 14, 15)))
    if kind >= 16:
        return _foldable(e, symbol(e, width), expression(e, width, depth - 1))
    if kind >= 14:
        return small(e, width)
    if kind == 13:
        other = choices.pick((width - 1, width // 2, width + 3))
        return e.resize(expression(e, other, depth - 1), width)
    return derived(e, expression(e, width, depth - 1), kind)


def derived(e: Emitter, x: Val, kind: int) -> Val:
    """Applies one operation to x, chosen by a `kind` below 16."""
    choices, width = e.choices, x.width
    few = e.constant(width, choices.pick((2, 3, 4, 2, 1, 6, 8)))
    match kind:
        case 0 | 1 | 2:
            return integers.operate(e, "add", x, e.constant(width, choices.between(-3, 4)))
        case 3:
            return integers.operate(e, choices.pick(("add", "sub", "mul")), x, symbol(e, width))
        case 4:
            return integers.operate(e, choices.pick(("mul", "shl")), x, few)
        case 5:
            by = few if choices.chance(config.CONSTANT_DIVISOR) else symbol(e, width)
            return integers.operate(
                e, choices.pick(("udiv", "urem", "lshr", "sdiv", "srem")), x, by
            )
        case 6:
            other = e.constant(width) if choices.chance(0.5) else symbol(e, width)
            names = (*integers.EXTREMES, *integers.EXTREMES, "usub.sat", "uadd.sat", "abs")
            name = choices.pick(names)
            return e.intrinsic(name, x) if name == "abs" else e.intrinsic(name, x, other)
        case 7:
            return _choice(e, x)
        case 8:
            high, low = choices.between(2, width), choices.pick((0, 0, 1, 2))
            mask = e.constant(width, (1 << high) - (1 << low))
            field = e.binary("and", x, mask)
            return (
                Slips(e, 0.3).operate("xor", field, mask)
                if choices.chance(config.INVERTED_BIT_FIELD)
                else field
            )
        case 9:
            return e.binary("xor", x, e.constant(width, choices.pick((-1, 1 << width - 1, 3))))
        case 10:
            up = choices.between(1, width - 1)
            x = e.binary("shl", x, e.constant(width, up))
            if choices.chance(config.ADD_BETWEEN_SHIFTS):
                x = e.binary("add", x, e.constant(width))
            return Slips(e, 0.2).operate("ashr", x, e.constant(width, up - choices.below(2)))
        case 11:
            even = e.binary("shl", x, e.constant(width, 1))
            return integers.operate(e, "or", even, e.constant(width, 1), flag_chance=0.7)
        case 13:
            name = choices.pick((*integers.BITWISE, *integers.SHIFTS, "and"))
            number = choices.pick((None, width - 1, width)) if name in integers.SHIFTS else None
            return e.binary(name, x, e.constant(width, number), e.flags(name, 0.3))
        case 14:
            return _merged(e, x)
        case 15:
            callee = e.declare(f"same.{x.type}", x.type, f"{x.type} returned")
            return e.emit(width, f"call {callee}({x})", x)
    return integers.operate(e, "sub", e.constant(width), x)


def _merged(e: Emitter, x: Val) -> Val:
    """Emits a phi of x and another value, on a condition that has nothing to do with either."""
    then, join = e.label("then"), e.label("join")
    default = x if e.choices.chance(0.6) else e.constant(x.width)
    e.branch(conditions.compare(e, sure=True), then, join)
    e.enter(then)
    other = invariant(e, x.width, 0.3, (1, 2, 5, 8))
    last = e.block
    e.jump(join)
    e.enter(join)
    phi = e.phi(default)
    phi.set(last, other)
    return phi


def _foldable(e: Emitter, x: Val, y: Val) -> Val:
    """Emits two or three operations that ScalarEvolution folds together."""
    choices, width = e.choices, x.width
    op = Slips(e, config.SLIP * 2).operate
    zero, ones = e.constant(width, 0), e.constant(width, -1)
    match choices.below(9):
        case 0:
            a, b = op("xor", x, ones), op("xor", y, ones)
            return op("xor", e.intrinsic(choices.pick(integers.EXTREMES), a, b), ones)
        case 1:
            return e.select(e.icmp("eq", x, zero), zero, e.intrinsic("umin", x, y))
        case 2:
            wide = e.cast("zext", x, width + 4)
            least = e.intrinsic("umin", wide, e.resize(y, width + 4))
            capped = e.select(e.icmp("eq", x, zero), e.constant(width + 4, 0), least)
            return e.resize(capped, width)
        case 3:
            factor = e.intrinsic("umax", y, e.constant(width, 1))
            return op("udiv", op("mul", x, factor, "nuw"), factor)
        case 4:
            difference = e.cast("sext", op("sub", x, y, "nsw"), width + 1)
            return e.resize(op("udiv", difference, e.constant(width + 1, 3)), width)
        case 5:
            scaled = op("shl", x, e.constant(width, 2))
            half = op("lshr", scaled, e.constant(width, choices.between(1, 2)))
            return op("mul", half, e.constant(width, choices.pick((2, 4, -2))))
        case 6:
            low = op("and", x, e.constant(width, choices.pick((1, 3))))
            return op("sub", x, low)
        case 7:
            return op("mul", x, op("add", x, y))
    return op("sub", op("add", x, y), choices.pick((x, op("add", y, y))))


def _choice(e: Emitter, x: Val) -> Val:
    """Emits a minimum or a maximum spelled as a select or as a diamond, or a near miss."""
    choices, width = e.choices, x.width
    y = e.constant(width, choices.pick((0, 0, 1, 5))) if choices.chance(0.5) else symbol(e, width)
    test = e.icmp(choices.pick(integers.PREDICATES), x, y)
    arms = [
        x,
        y if choices.chance(config.ARM_IS_COMPARED_VALUE) else e.constant(width, choices.below(3)),
    ]
    if choices.chance(config.OFFSET_ARMS):
        arms = [e.binary("add", arm, e.constant(width, 1)) for arm in arms]
    first, second = arms[:: choices.pick((1, -1))]
    if choices.chance(config.MIN_MAX_AS_SELECT):
        return e.select(test, first, second)
    then, join = e.label("then"), e.label("join")
    e.branch(test, then, join)
    e.enter(then)
    if second.origin and second.origin[0] == "add" and choices.chance(0.5):
        first = e.binary("add", second.origin[1][0], second.origin[1][1])
    e.jump(join)
    e.enter(join)
    phi = e.phi(second)
    phi.set(then, first)
    return phi


def invariant(e: Emitter, width: int, symbolic: float, plain: Sequence[int] = ()) -> Val:
    """Draws an expression with probability `symbolic`, or else a constant, often one of `plain`."""
    if e.choices.chance(symbolic):
        return expression(e, width)
    return e.constant(
        width, e.choices.pick(plain) if plain and e.choices.chance(config.PLAIN_CONSTANT) else None
    )


def guard(e: Emitter, values: Sequence[Val]) -> Val:
    """Emits a test of one of the values, which most inputs or a useful few pass."""
    choices = e.choices
    x = choices.pick(values)
    while x.origin and choices.chance(
        config.GUARD_ON_OPERAND
    ):  # a derived value often has too few values to pass
        x = next(
            (v for v in x.origin[1] if v.width > 1 and not v.type.lanes and v.literal is None), None
        ) or symbol(e, x.width)
    width = x.width
    match choices.below(8):
        case 0 | 1:
            return e.icmp(choices.pick(("ne", "sgt", "sgt", "sge", "ugt")), x, e.constant(width, 0))
        case 2 if width > 3:
            rest = e.binary("urem", x, e.constant(width, choices.pick((2, 4, 3, 4, 6))))
            return e.icmp("eq", rest, e.constant(width, 0))
        case 3:
            moved = e.binary("add", x, e.constant(width, -choices.between(1, 4)))
            return e.icmp("ult", moved, e.constant(width, choices.between(3, 12)))
        case 4:
            if (other := symbol(e, width)) is not x:
                return e.icmp(choices.pick(integers.PREDICATES), x, other)
        case 5:
            if choices.chance(config.GUARD_ON_TWO_SUMS):
                one, other = e.constant(width, 1), symbol(e, width)
                return e.icmp("ne", e.binary("add", x, one), e.binary("add", other, one))
            return e.icmp(choices.pick(integers.PREDICATES), x, e.constant(width))
    limit = e.constant(width, min(choices.between(2, 20), (1 << width - 1) - 1) or 1)
    return e.icmp(choices.pick(("ult", "slt", "ule", "sle", "ugt")), x, limit)
