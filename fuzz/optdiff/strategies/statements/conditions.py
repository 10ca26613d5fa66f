"""Compares of every type, logic on their results, selects and assumptions."""

from optdiff.strategies.core.constants import relative
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Feature, Guard
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import Kind, integer
from optdiff.strategies.statements import floats
from optdiff.strategies.statements.integers import BITWISE, PREDICATES, operate


def compare(e: Emitter, sure: bool = False, lanes: int = 0) -> Val:
    """Emits a compare, which often tests the loop's counter or nearly repeats an earlier one."""
    choices = e.choices
    flag_chance = 0.0 if sure else None
    kind = choices.below(10)
    if kind >= 7 and e.loops and not lanes:
        lhs = choices.pick(e.loops).counter
        near = choices.chance(0.7)
        rhs = e.constant(lhs.width, choices.below(10)) if near else e.value(lhs.width, sure)
        return operate(e, choices.pick(PREDICATES), lhs, rhs, flag_chance=flag_chance)
    if 4 <= kind < 7:
        earlier = [
            v.origin[1]
            for v in e.scope
            if v.origin and v.origin[0] in PREDICATES and v.type.lanes == lanes
        ]
        if earlier:
            lhs, rhs = earlier[-1 - choices.below(min(len(earlier), 3))]
            if lhs.width and not (sure and (lhs.risky or rhs.risky)):
                if choices.chance(0.4):
                    lhs = _neighbour(e, lhs, sure)
                if rhs.literal is not None:
                    rhs = e.constant(rhs.type, relative(choices, rhs.literal, rhs.width))
                return operate(e, choices.pick(PREDICATES), lhs, rhs, flag_chance=flag_chance)
    lhs = _comparable(e, sure, lanes)
    if lhs.type.kind is Kind.POINTER:
        rhs = e.partner(lhs, sure)  # the order of two objects in memory would be no evidence
        return e.emit(1, f"icmp {choices.pick(('eq', 'ne'))} {lhs}, {rhs.name}", lhs, rhs)
    rhs = e.constant(lhs.type, 0) if choices.chance(0.2) else e.partner(lhs, sure)
    return compare_values(e, lhs, rhs, sure)


def _comparable(e: Emitter, sure: bool, lanes: int) -> Val:
    if not (lanes or e.style.other_types):
        return e.value(0, sure)
    default = integer(e.width(), lanes)
    return e.such_that(lambda type: type.lanes == lanes and type.bits > 1, default, sure)


def compare_values(e: Emitter, lhs: Val, rhs: Val, sure: bool = False) -> Val:
    """Emits a compare of two numbers, or vectors of numbers, with any predicate."""
    if lhs.type.kind is Kind.FLOAT:
        return floats.compare(e, lhs, rhs, sure)
    return operate(e, e.choices.pick(PREDICATES), lhs, rhs, flag_chance=0.0 if sure else None)


def _neighbour(e: Emitter, value: Val, sure: bool) -> Val:
    """Returns a value one operation from `value`, so that a fact about one bears on the other."""
    inputs = value.origin[1] if value.origin else ()
    options = [v for v in e.scope if v in inputs or (v.origin and value in v.origin[1])]
    options = [v for v in options if v.type is value.type and not (sure and v.risky)]
    if options and e.choices.chance(0.6):
        return e.choices.pick(options)
    if value.type.kind is Kind.FLOAT:
        return floats.operate(e, e.choices.pick(floats.SIGNS), value)
    return e.binary("add", value, e.constant(value.type), "" if sure else e.flags("add", 0.6))


def condition(e: Emitter, sure: bool = False, lanes: int = 0) -> Val:
    """Draws an i1, or `lanes` of them: a compare, an earlier condition, or logic on two.

    With `sure`, it is not poison.
    """
    choices, type = e.choices, integer(1, lanes)
    kind = choices.below(20)
    if kind < 11:
        return compare(e, sure, lanes)
    if kind < 16:
        earlier = [v for v in e.scope if v.type is type and not (sure and v.risky)]
        if not earlier:
            return compare(e, sure, lanes)
        unused = [value for value in earlier if not value.used]
        return unused[-1] if unused else choices.pick(earlier)
    if kind == 16 and Feature.FREEZE in e.style.features:
        return e.freeze(condition(e, False, lanes))
    if kind == 17:
        if choices.chance(0.3) and not lanes:
            return e.resize(e.value(0, sure), 1)
        return e.binary("xor", condition(e, sure, lanes), e.constant(type, 1))
    return connect(e, condition(e, sure, lanes), compare(e, sure, lanes))


CONNECTIVES = (*BITWISE, "and then", "or else")


def connect(e: Emitter, first: Val, second: Val, name: str = "") -> Val:
    """Joins two conditions by one of `CONNECTIVES`. The last two are selects, which stop poison."""
    match name or e.choices.pick(CONNECTIVES):
        case "and then":
            return e.select(first, second, e.constant(first.type, 0))
        case "or else":
            return e.select(first, e.constant(first.type, 1), second)
        case opcode:
            return e.binary(opcode, first, second)


def _any_lanes(e: Emitter) -> int:
    return e.any_type().lanes if e.style.other_types else 0


def logic(e: Emitter) -> Val:
    result = condition(e, False, _any_lanes(e))
    return e.resize(result, e.width()) if e.choices.chance(0.5) else result


def select(e: Emitter) -> Val:
    """Emits a select whose arms are often what the condition compares, or close to that."""
    choices, lanes = e.choices, _any_lanes(e)
    test = condition(e, False, lanes)
    if test.origin and test.origin[0] in (*PREDICATES, "fcmp") and choices.chance(0.5):
        lhs, rhs = test.origin[1]
        first = _neighbour(e, lhs, False) if choices.chance(0.5) else lhs
        second = e.partner(first) if choices.chance(0.6) else rhs
    else:
        if lanes:
            first = e.such_that(lambda type: type.lanes == lanes, integer(e.width(), lanes))
        else:
            first = e.constant(e.any_type()) if choices.chance(0.2) else e.anything()
        if first.type.kind is Kind.POINTER and test.risky:
            test = condition(e, sure=True)
        second = e.partner(first)
    if choices.chance(0.5):
        first, second = second, first
    return e.select(test, first, second, flags=e.fast_math(first.type))


def assumption(e: Emitter) -> None:
    """Emits an `llvm.assume`.

    It excludes few inputs, unless the program has no guards against UB.
    """
    choices = e.choices
    if e.style.guard is Guard.NONE:
        e.assume(condition(e))
        return
    value = e.value(0, sure=True)
    width = value.width
    if width < 4:
        return
    top = 1 << width - 1
    slack = choices.pick((1, 2, top >> 2))
    mild = (("ne", -slack), ("ult", -slack), ("slt", top - slack), ("sgt", top + slack - 1))
    predicate, bound = choices.pick((*mild, ("ne", 0)))
    e.assume(e.icmp(predicate, value, e.constant(width, bound)))
