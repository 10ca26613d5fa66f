"""Repeats an earlier operation with a small change."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.statements import floats
from optdiff.strategies.statements.conditions import condition
from optdiff.strategies.statements.integers import DIVISIONS, SIBLINGS, arithmetic, operate

_INVERSES = {
    "add": ("sub",),
    "sub": ("add",),
    "mul": DIVISIONS,
    "udiv": ("mul",),
    "sdiv": ("mul",),
    "shl": ("lshr", "ashr"),
    "lshr": ("shl",),
    "ashr": ("shl",),
}


def repeated_operation(e: Emitter) -> Val:
    """Repeats an earlier operation with a small change, such as other flags.

    Value numbering and SCEV expansion must tell the two apart.
    """
    choices = e.choices
    earlier = [
        (v, v.origin)
        for v in e.scope
        if v.origin and (v.origin[0] in SIBLINGS or v.origin[0] in floats.SIBLINGS)
    ]
    if not earlier:
        return arithmetic(e)
    original, (name, operands) = earlier[-1 - choices.below(min(len(earlier), 5))]
    kind = choices.below(8)
    if name in floats.SIBLINGS:
        name = choices.pick(floats.SIBLINGS[name]) if kind > 5 else name
        return floats.operate(e, name, *(operands[::-1] if kind == 3 else operands))
    if name in DIVISIONS and kind % 2:  # its divisor is safe already
        name = choices.pick(DIVISIONS)
        return e.binary(name, operands[0], operands[1], e.flags(name))
    if kind < 4:
        if kind == 3:
            operands = operands[::-1]
        chance = 0.0 if original.risky or not e.style.flag_chance else 0.9
        again = operate(e, name, *operands, flag_chance=chance)
        if kind == 2 and again.type is original.type:
            return e.select(condition(e), original, again)
        if kind == 1 and name in _INVERSES:
            return operate(e, choices.pick(_INVERSES[name]), again, operands[-1])
        return again
    if kind == 4 and name in _INVERSES:
        return operate(e, choices.pick(_INVERSES[name]), original, operands[-1])
    if kind == 5 and len(operands) == 2:
        return operate(e, name, operands[0], e.partner(operands[0]))
    return operate(e, choices.pick(SIBLINGS[name]), *operands)
