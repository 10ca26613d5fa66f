"""A few operations on a few values, so that operands repeat and many operations simplify."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.passes.aggressive_instcombine import config
from optdiff.strategies.statements import integers

_FAMILIES = (
    *(integers.ARITHMETIC, integers.BITWISE, integers.BITWISE, integers.SHIFTS, integers.DIVISIONS),
    *(integers.EXTREMES, integers.SATURATING, integers.UNARY, integers.CHECKED, integers.THREE_WAY),
)


def simplifiable_chain(e: Emitter) -> Val:
    """Emits a chain in which each step uses the last. A compare, or a select on it, may end it."""
    choices = e.choices
    first = e.value(sure=True)
    width, pool = first.width, [first]
    sign = 1 << width - 1

    def operand() -> Val:
        if choices.chance(config.REPEATED_OPERAND):
            return choices.pick(pool)
        if choices.chance(config.NEW_OPERAND):
            pool.insert(0, e.value(width, sure=True))
            return pool[0]
        return e.constant(width, choices.pick((0, 1, -1, -1, 2, sign, sign - 1, None, None)))

    def apply(name: str) -> Val:
        if name in integers.UNARY:
            return integers.operate(e, name, pool[-1])
        pair = (pool[-1], operand())[:: choices.pick((1, 1, -1))]
        return integers.operate(e, name, *pair, flag_chance=0.3)

    family = choices.pick(_FAMILIES)
    for _ in range(choices.between(1, 3)):
        family = family if choices.chance(0.5) else choices.pick(_FAMILIES)
        pool.append(e.resize(apply(choices.pick(family)), width))
    if choices.chance(config.CHAIN_WITHOUT_COMPARE):
        return pool[-1]
    test = apply(choices.pick(integers.PREDICATES))
    return (
        e.select(test, operand(), operand())
        if choices.chance(config.CHAIN_ENDS_IN_SELECT)
        else test
    )
