"""The idioms that aggressive-instcombine folds whole, each exact or slightly off."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.passes.aggressive_instcombine import config
from optdiff.strategies.statements import integers, memory


def _near(e: Emitter, width: int, number: int) -> Val:
    return e.constant(width, number + e.choices.chance(config.CONSTANT_OFF_BY_ONE))


def bit_test(e: Emitter) -> None:
    x, opcode = e.value(), e.choices.pick(("or", "and"))

    def bit() -> Val:
        source = e.value(x.width) if e.choices.chance(config.BIT_OF_OTHER_VALUE) else x
        amount = e.choices.below(x.width)
        return e.binary("lshr", source, e.constant(x.width, amount)) if amount else source

    chain = bit()
    for _ in range(e.choices.between(1, 3)):
        chain = e.binary(opcode, chain, bit(), e.flags(opcode))
    e.binary("and", chain, e.constant(x.width, 3 if e.choices.chance(config.TWO_BIT_MASK) else 1))


def shifted_zero_test(e: Emitter) -> None:
    x = e.value()
    chain = integers.operate(e, "shl", x, e.operand(x.width), flag_chance=0.7)
    for _ in range(e.choices.between(1, 2)):
        lhs, rhs = (chain, e.value(x.width))[:: e.choices.pick((1, -1))]
        chain = e.binary("or", lhs, rhs, e.flags("or"))
    e.icmp(e.choices.pick(("eq", "ne", "eq", "sgt")), chain, _near(e, x.width, 0))


def guarded_funnel_shift(e: Emitter) -> None:
    choices, width = e.choices, e.choices.pick((8, 4, 32, 8, 12))
    high, low = e.value(width), e.value(width)
    amount = e.binary("and", e.value(width, sure=True), e.constant(width, width - 1))
    shift, join, left = e.label("shift"), e.label("join"), choices.chance(0.5)
    e.branch(e.icmp("eq", amount, _near(e, width, 0)), join, shift)
    e.enter(shift)
    rest = e.binary("sub", _near(e, width, width), amount)
    halves = (
        e.binary("shl", high, amount if left else rest),
        e.binary("lshr", low, rest if left else amount),
    )
    first, second = halves[:: choices.pick((1, -1))]
    whole = e.binary("or", first, second)
    e.jump(join)
    e.enter(join)
    e.phi(high if left != choices.chance(config.WRONG_FUNNEL_DEFAULT) else low).set(shift, whole)


def population_count(e: Emitter) -> None:
    width = e.choices.pick((16, 32, 24, 64))
    x = e.value(width)

    def masked(value: Val, shift: int, byte: int) -> Val:
        value = e.binary("lshr", value, _near(e, width, shift)) if shift else value
        return e.binary("and", value, _near(e, width, (1 << width) // 255 * byte))

    pairs = e.binary("sub", x, masked(x, 1, 0x55))
    nibbles = e.binary("add", masked(pairs, 0, 0x33), masked(pairs, 2, 0x33))
    sums = e.binary("add", nibbles, e.binary("lshr", nibbles, _near(e, width, 4)))
    total = e.binary("mul", masked(sums, 0, 0x0F), _near(e, width, (1 << width) // 255))
    e.binary("lshr", total, _near(e, width, width - 8))


def patterned_table(e: Emitter) -> None:
    """Emits a load from a constant table whose entries repeat, at a stride that may not match."""
    choices, width = e.choices, memory.byte_width(e)
    pattern = [e.constant(width) for _ in range(choices.pick((1, 2)))]
    entries = [pattern[index % len(pattern)] for index in range(8)]
    if choices.chance(config.IRREGULAR_TABLE_ENTRY):
        entries[choices.pick((7, 0, 6, 3))] = e.constant(width)
    name, align = f"@table{len(e.unit.variables)}", width // 8
    contents = f"[8 x i{width}] [{', '.join(map(str, entries))}]"
    e.unit.variables.append(f"{name} = private constant {contents}, align {align}")
    index = e.binary("and", e.value(8, sure=True), e.constant(8, 3))
    row, column = choices.pick((("1", 0), ("2", 0), ("2", 1)))
    indexed = f"[{row} x i{width}], ptr {name}, {index}, i8 {column}"
    pointer = e.opaque(f"getelementptr {choices.pick(('inbounds ', ''))}{indexed}", index)
    e.emit(width, f"load i{width}, ptr {pointer}, align {choices.pick((align, 1))}")


def idiom(e: Emitter) -> None:
    kinds = (bit_test, shifted_zero_test, guarded_funnel_shift, population_count, patterned_table)
    e.choices.pick(kinds)(e)
