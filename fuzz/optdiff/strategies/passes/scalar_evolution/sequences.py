"""Recurrences from constants that have no closed form, so that only simulation counts them."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import DOUBLE, FLOAT, HALF, integer
from optdiff.strategies.passes.near_misses import Slips
from optdiff.strategies.passes.scalar_evolution import config
from optdiff.strategies.passes.scalar_evolution.recurrences import Recurrence


def scrambled(e: Emitter, width: int) -> Recurrence:
    """Draws a sequence of products, with a bound that it meets after a chosen number of steps."""
    choices, mask, slips = e.choices, (1 << width) - 1, Slips(e, config.SLIP)
    first, a, b = choices.bits(8) & mask, choices.pick((3, 5, 2, 7)), choices.between(1, 9)
    mixer = choices.pick(("add", "xor"))
    value = first
    for _ in range(choices.pick((3, 1, 2, 5, 8, 13, 98, 100))):
        value = (value * a + b if mixer == "add" else value * a ^ b) & mask

    def advance(x: Val) -> Val:
        product = slips.operate("mul", x, e.constant(width, a))
        return slips.operate(mixer, product, e.constant(width, b))

    predicate = choices.pick(("ne", "ne", "ne", "ult", "slt"))
    return Recurrence(e.constant(width, first), advance, predicate, e.constant(width, value))


def through_table(e: Emitter, width: int) -> Recurrence:
    """Draws an index into a constant table, which runs until it finds one of the entries."""
    choices, type = e.choices, integer(e.choices.pick((8, 16, 32)))
    entries = [e.constant(type) for _ in range(choices.between(2, 6))]
    name, array = f"@table{len(e.unit.variables)}", f"[{len(entries)} x {type}]"
    kind = choices.pick(("constant",) * 5 + ("global",))
    e.unit.variables.append(f"{name} = {kind} {array} [{', '.join(map(str, entries))}]")
    width = max(width, 4)

    def entry(index: Val) -> Val:
        address = e.opaque(f"getelementptr {array}, ptr {name}, i64 0, {index}", index)
        return e.load(type, address)

    def advance(index: Val) -> Val:
        return e.binary("add", index, e.constant(width, 1))

    return Recurrence(e.constant(width, 0), advance, "ne", choices.pick(entries[1:]), entry)


def floating(e: Emitter, _: int) -> Recurrence:
    """Draws a floating-point counter, whose rounding may decide how often the loop runs."""
    choices, type = e.choices, e.choices.pick((FLOAT, DOUBLE, HALF))
    name = choices.pick(("fadd", "fadd", "fadd", "fsub", "fmul", "fdiv"))
    start, step, bound = (
        e.constant(type, None if choices.chance(0.15) else choices.pick(usual))
        for usual in ((1.0, 0.5, 3.0), (0.1, 0.25, 1.5, 2.0, 3.0), (2.0, 4.0, 10.0, -3.0, 0.125))
    )
    flags = choices.pick(("",) * 6 + ("nnan", "ninf", "nsz", "reassoc"))
    predicate = choices.pick(("olt", "ole", "ult", "ogt", "uge", "une", "one"))

    def advance(value: Val) -> Val:
        return Val.of(e.opaque(f"{name} {flags} {value}, {step.name}"), type)

    return Recurrence(start, advance, predicate, bound)
