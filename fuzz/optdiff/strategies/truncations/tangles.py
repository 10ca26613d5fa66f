"""A few operations on a few values, so that operands repeat and many operations simplify."""

from optdiff.strategies import scalars
from optdiff.strategies.draft import Val
from optdiff.strategies.emitter import Emitter

_FAMILIES = (
    *(scalars.ARITHMETIC, scalars.BITWISE, scalars.BITWISE, scalars.SHIFTS, scalars.DIVISIONS),
    *(scalars.EXTREMES, scalars.SATURATING, scalars.UNARY, scalars.CHECKED, scalars.THREE_WAY),
)


def tangle(e: Emitter) -> Val:
    """Each step takes the last one's result. A compare, or a select on it, may end the chain."""
    choices = e.choices
    first = e.value(sure=True)
    width, pool = first.width, [first]
    sign = 1 << width - 1

    def operand() -> Val:
        if choices.chance(0.6):
            return choices.pick(pool)
        if choices.chance(0.3):
            pool.insert(0, e.value(width, sure=True))
            return pool[0]
        return e.constant(width, choices.pick((0, 1, -1, -1, 2, sign, sign - 1, None, None)))

    def apply(name: str) -> Val:
        if name in scalars.UNARY:
            return scalars.operate(e, name, pool[-1])
        pair = (pool[-1], operand())[:: choices.pick((1, 1, -1))]
        return scalars.operate(e, name, *pair, flag_chance=0.3)

    family = choices.pick(_FAMILIES)
    for _ in range(choices.between(1, 3)):
        family = family if choices.chance(0.5) else choices.pick(_FAMILIES)
        pool.append(e.resize(apply(choices.pick(family)), width))
    if choices.chance(0.4):
        return pool[-1]
    test = apply(choices.pick(scalars.PREDICATES))
    return e.select(test, operand(), operand()) if choices.chance(0.3) else test
