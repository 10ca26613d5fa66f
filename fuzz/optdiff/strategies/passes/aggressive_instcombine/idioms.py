"""The idioms that aggressive-instcombine folds whole. `Slips` turns some into near misses."""

from dataclasses import replace

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import DOUBLE, FLOAT, Kind, integer
from optdiff.strategies.passes.aggressive_instcombine import config
from optdiff.strategies.passes.near_misses import Slips
from optdiff.strategies.statements import floats, memory


def bit_test(e: Emitter, s: Slips) -> None:
    x, opcode = e.integers(), e.choices.pick(("or", "and"))
    one = e.constant(x.type, 1)

    def bit() -> Val:
        amount = e.choices.below(x.width)
        shifted = s.operate("lshr", x, e.constant(x.type, amount)) if amount else s.value(x)
        return s.operate("and", shifted, one) if e.choices.chance(config.MASKED_BIT) else shifted

    chain = bit()
    for _ in range(e.choices.between(1, 3)):
        lhs, rhs = (chain, bit())[:: e.choices.pick((1, 1, -1))]
        chain = s.operate(opcode, lhs, rhs, e.flags(opcode))
    s.operate("and", chain, one)


def shifted_zero_test(e: Emitter, s: Slips) -> None:
    x = e.integers()
    amount = e.constant(x.type, e.choices.below(x.width))
    chain = s.operate("shl", x, amount, e.flags("shl", 0.7))
    for _ in range(e.choices.between(1, 2)):
        lhs, rhs = (chain, e.value(x.type))[:: e.choices.pick((1, -1))]
        chain = s.operate("or", lhs, rhs, e.flags("or"))
    s.operate(e.choices.pick(("eq", "ne")), chain, e.constant(x.type, 0))


def guarded_funnel_shift(e: Emitter, s: Slips) -> None:
    choices, width = e.choices, e.choices.pick((8, 4, 32, 8, 12))
    high, low = e.value(width), e.operand(width)
    amount = e.binary("and", e.value(width, sure=True), e.constant(width, width - 1))
    shift, join, left = e.label("shift"), e.label("join"), choices.chance(0.5)
    targets = (shift, join) if s.happens() else (join, shift)
    e.branch(s.operate("eq", amount, e.constant(width, 0)), *targets)
    e.enter(shift)
    kept = high if left != s.happens() else low
    if s.happens():  # a half that is not there yet at the branch
        low = e.binary("xor", low, amount)
    rest = s.operate("sub", e.constant(width, width), amount)
    halves = (
        s.operate("shl", high, amount if left else rest),
        s.operate("lshr", low, rest if left else amount),
    )
    first, second = halves[:: choices.pick((1, -1))]
    whole = s.operate("or", first, second)
    e.jump(join)
    e.enter(join)
    e.phi(kept).set(shift, whole)
    e.merge()


def population_count(e: Emitter, s: Slips) -> None:
    width, s = e.choices.pick((16, 32, 24, 64, 8)), replace(s, chance=s.chance / 2)  # it is long
    x, ones = e.value(width), (1 << width) // 255

    def masked(value: Val, shift: int, byte: int) -> Val:
        value = s.operate("lshr", value, e.constant(width, shift)) if shift else value
        return s.operate("and", value, e.constant(width, ones * byte))

    pairs = s.operate("sub", x, masked(x, 1, 0x55))
    nibbles = s.operate("add", masked(pairs, 0, 0x33), masked(pairs, 2, 0x33))
    sums = s.operate("add", nibbles, s.operate("lshr", nibbles, e.constant(width, 4)))
    total = s.operate("mul", masked(sums, 0, 0x0F), e.constant(width, ones))
    s.operate("lshr", total, e.constant(width, width - 8))


def patterned_table(e: Emitter, s: Slips) -> None:
    """Emits a load from a constant table whose entries repeat, at a stride that may not match."""
    choices, type = e.choices, memory.stored_type(e, 8).element
    pattern = [e.constant(type) for _ in range(choices.pick((1, 2)))]
    entries = [pattern[index % len(pattern)] for index in range(8)]
    if s.happens():
        entries[choices.pick((7, 0, 6, 3))] = e.constant(type)
    name, align = f"@table{len(e.unit.variables)}", type.bits // 8
    kind = choices.pick(("global", "weak constant")) if s.happens() else "private constant"
    contents = f"[8 x {type}] [{', '.join(map(str, entries))}]"
    e.unit.variables.append(f"{name} = {kind} {contents}, align {align}")
    index = e.binary("and", e.value(8, sure=True), e.constant(8, 3))
    flags = choices.pick(("inbounds ", ""))
    if choices.chance(config.BYTE_OFFSET):  # then only the alignment shows the stride
        offset = e.binary("mul", index, e.constant(8, align))
        pointer = e.opaque(f"getelementptr {flags}i8, ptr {name}, {offset}", offset)
    else:
        row, column = choices.pick((("1", 0), ("2", 0), ("2", 1)))
        indexed = f"[{row} x {type}], ptr {name}, {index}, i8 {column}"
        pointer = e.opaque(f"getelementptr {flags}{indexed}", index)
    e.load(type, pointer, choices.pick((align, align, 1)))


def clamped_conversion(e: Emitter, s: Slips) -> None:
    x = e.such_that(lambda type: type.kind is Kind.FLOAT, FLOAT)
    type = integer(e.choices.pick((16, 32, 64)), x.type.lanes)
    limit = 1 << e.choices.pick((7, 7, 11, 15))
    value = floats.cast(e, x, type, "fptoui" if s.happens() else "fptosi")
    for name, bound in (("smin", limit - 1), ("smax", -limit))[:: e.choices.pick((1, -1))]:
        value = s.operate(name, value, e.constant(type, bound))


def square_root(e: Emitter, s: Slips) -> None:
    """Calls the C function on a value that is often known not to be negative."""
    name, type = e.choices.pick((("sqrtf", FLOAT), ("sqrt", DOUBLE)))
    x = e.value(type)
    match e.choices.below(4):
        case 1:
            x = floats.operate(e, "fabs", x)
        case 2:
            x = e.binary("fmul", x, s.value(x))
        case 3:
            x = e.cast("uitofp", e.value(), type)
    flags, hint = e.choices.pick(("", "nnan ")), " nobuiltin" * s.happens()
    e.emit(type, f"call {flags}{e.declare(name, type, type)}({x}){hint}", x, risky=bool(flags))


def idiom(e: Emitter, slip_chance: float, has_target: bool) -> None:
    """Emits one idiom. Of the two on floats, one needs a target and the other its absence."""
    kinds = (bit_test, shifted_zero_test, guarded_funnel_shift, population_count, patterned_table)
    on_floats = [square_root if has_target else clamped_conversion] * 3
    e.choices.pick((*kinds, *on_floats) if e.style.other_types else kinds)(e, Slips(e, slip_chance))
