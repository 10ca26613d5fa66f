"""Edits of constants: boundary values, lanes that differ or are poison, and shuffle masks."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice, product

from miniopt.ir import (
    Constant,
    Function,
    IntType,
    PointerType,
    Poison,
    ShuffleVector,
    Switch,
    Value,
    VectorType,
    constant_int,
    lanes_of,
    zero,
)
from optdiff.strategies.core.constants import signed
from optdiff.strategies.mutation import literals, sites
from optdiff.strategies.mutation.literals import RELATIONS, bits_of, number, width_of
from optdiff.strategies.mutation.sites import Edit, Use, together

Uses = Sequence[Use]
"""These are uses of one constant, which change as one."""
_MOST_PAIRS = 15


def constants(function: Function) -> list[Uses]:
    """Lists the uses of each integer or float constant."""
    found: dict[object, list[Use]] = {}
    for use in sites.free_uses(function):
        if (bits := bits_of(use.value)) is not None:
            found.setdefault((use.value.type, bits), []).append(use)
    return list(found.values())


def choices_of_uses(function: Function) -> list[Uses]:
    """Lists all the uses of each constant, which keeps them equal, and then each use alone."""
    whole = constants(function)
    return [*whole, *([use] for uses in whole if len(uses) > 1 for use in uses)]


def value_of(uses: Uses) -> int:
    return bits_of(uses[0].value) or 0


def _with_lane(vector: Value, lane: int, new: Constant) -> Constant:
    lanes = list(lanes_of(vector) or ())
    lanes[lane] = new
    return literals.from_lanes(vector.type, lanes)


def assign(uses: Uses, bits: int, lane: int | None = None) -> None:
    """Sets one lane of a constant, or all of it if it has no such lane."""
    for use in uses:
        count = len(lanes_of(use.value) or ())
        if lane is None or not -count <= lane < count:
            use.set(number(use.value.type, bits))
        else:
            use.set(_with_lane(use.value, lane, number(use.value.type.scalar, bits)))


def with_followers(uses: Uses, bits: int, others: Sequence[Uses], lane: int | None = None) -> None:
    """Sets a constant, and keeps each relation that another has to it, such as being one more."""
    if sites.is_integer(uses[0].value):
        old, new = (signed(value, width_of(uses[0].value.type)) for value in (value_of(uses), bits))
        for other in others:
            if relation := _relation(old, uses, other):
                assign(other, relation(new, width_of(other[0].value.type)), lane)
    assign(uses, bits, lane)


def _relation(value: int, uses: Uses, other: Uses) -> literals.Relation | None:
    if uses[0] in other or not sites.is_integer(other[0].value):
        return None
    width, theirs = width_of(other[0].value.type), value_of(other)
    return next((f for f in RELATIONS if width > 1 and f(value, width) % 2**width == theirs), None)


def _useful(uses: Uses, values: Sequence[int]) -> list[int]:
    """Leaves out the present value, and those that would make every run poison or undefined."""
    width = width_of(uses[0].value.type)
    if any(use.is_shift_amount for use in uses):
        values = [v for v in (*values, width // 2, width - 2, width - 1) if 0 <= v < width]
    is_divisor = any(use.is_divisor for use in uses)
    return [v for v in dict.fromkeys(values) if v != value_of(uses) and (v or not is_divisor)]


def _boundaries(uses: Uses) -> list[int]:
    return _useful(uses, literals.boundaries(uses[0].value.type, value_of(uses)))


def _extremes(uses: Uses) -> list[int]:
    return _useful(uses, literals.extremes(uses[0].value.type))


def boundary_constants(function: Function) -> Iterator[Edit]:
    for uses in choices_of_uses(function):
        for bits in _boundaries(uses):
            yield partial(assign, uses, bits)
    whole = constants(function)
    for uses in whole[:_MOST_PAIRS]:
        value = signed(value_of(uses), width_of(uses[0].value.type))
        if sites.is_integer(uses[0].value) and any(_relation(value, uses, o) for o in whole):
            for bits in _boundaries(uses):
                yield partial(with_followers, uses, bits, whole)


def extreme_constants(function: Function) -> Iterator[Edit]:
    """Lists the few boundary values that are worth trying after every other edit."""
    for uses in choices_of_uses(function):
        for bits in _extremes(uses):
            yield partial(assign, uses, bits)


def constant_pairs(function: Function) -> Iterator[Edit]:
    """Puts two constants at their extremes, makes them equal or neighbours, and exchanges them."""
    pairs = combinations(choices_of_uses(function), 2)
    for one, other in islice((p for p in pairs if p[1][0] not in p[0]), _MOST_PAIRS):
        values = list(product(_extremes(one), _extremes(other)))
        if one[0].value.type is other[0].value.type:
            first, second = value_of(one), value_of(other)
            values += [(second, first), (second, second)]
            values += [(first, first + step) for step in (0, 1, -1)]
        for a, b in values:
            yield together(partial(assign, one, a), partial(assign, other, b))


def undefined_operands(function: Function) -> Iterator[Edit]:
    """Shifts too far and divides by zero, where any result will do but a crash."""
    for use in sites.free_uses(function):
        if use.is_shift_amount or use.is_divisor:
            for bits in (0,) if use.is_divisor else (width_of(use.value.type), -1):
                yield partial(assign, [use], bits)


def constant_arguments(function: Function) -> Iterator[Edit]:
    for argument in function.arguments:
        type = argument.type
        values: list[Constant] = [zero(type)] if isinstance(type.scalar, PointerType) else []
        if isinstance(type.scalar, IntType) or type.scalar in literals.FLOAT_TYPES:
            values = [number(type, bits) for bits in literals.extremes(type)]
        for value in (*values, Poison(type)) if values and argument.users else ():
            yield partial(argument.replace_all_uses_with, value)


def switch_cases(function: Function) -> Iterator[Edit]:
    for switch in function.instructions():
        for place, old in enumerate(switch.values) if isinstance(switch, Switch) else ():
            assert isinstance(switch, Switch)
            for bits in (*literals.extremes(old.type), old.value + 1, old.value - 1):
                if (new := constant_int(old.type, bits)) not in switch.values:
                    values = (*switch.values[:place], new, *switch.values[place + 1 :])
                    yield partial(setattr, switch, "values", values)


def _vectors(all_uses: Sequence[Uses]) -> list[Uses]:
    return [uses for uses in all_uses if len(lanes_of(uses[0].value) or ()) > 1]


def differing_lanes(function: Function) -> Iterator[Edit]:
    """Makes a vector constant no splat."""
    whole = constants(function)
    for uses in _vectors(choices_of_uses(function)):
        near = _useful(uses, [value_of(uses) + 1, 2 * value_of(uses)])
        for bits in (*near, *_extremes(uses)):
            yield partial(assign, uses, bits, -1)
        for bits in near:
            yield partial(assign, uses, bits, 0)
        for bits in (*near, *_extremes(uses)) if len(whole) > 1 and uses in whole else ():
            yield partial(with_followers, uses, bits, whole, -1)


def _poison_lane(uses: Uses, lane: int) -> None:
    for use in uses:
        use.set(_with_lane(use.value, lane, Poison(use.value.type.scalar)))


def poison_lanes(function: Function) -> Iterator[Edit]:
    options = _vectors(choices_of_uses(function))
    if len(whole := _vectors(constants(function))) > 1:
        options.append([use for uses in whole for use in uses])
    for uses, lane in product(options, (-1, 0)):
        yield partial(_poison_lane, uses, lane)


def _set_mask(shuffles: Sequence[ShuffleVector], mask: Constant) -> None:
    for shuffle in shuffles:
        shuffle.mask = mask


def shuffle_masks(function: Function) -> Iterator[Edit]:
    """Makes a lane of a mask poison, a repeat of another, or one of the other operand."""
    alike: dict[object, list[ShuffleVector]] = {}
    for item in function.instructions():
        if isinstance(item, ShuffleVector) and lanes_of(item.mask):
            alike.setdefault((item.mask, item.operands[0].type), []).append(item)
    alone = [[shuffle] for group in alike.values() if len(group) > 1 for shuffle in group]
    for shuffles in (*alike.values(), *alone):
        mask, source = shuffles[0].mask, shuffles[0].operands[0].type
        assert isinstance(source, VectorType)
        lanes, count = lanes_of(mask) or (), source.count
        for place in dict.fromkeys((len(lanes) - 1, 0, len(lanes) // 2)):
            old = bits_of(lanes[place]) or 0
            picks = dict.fromkeys((0, count - 1, old + 1, old + count))
            options = [constant_int(32, pick % (2 * count)) for pick in picks]
            for new in (Poison(mask.type.scalar), *options):
                if new is not lanes[place]:
                    yield partial(_set_mask, shuffles, _with_lane(mask, place, new))
        yield partial(_set_mask, shuffles, literals.from_lanes(mask.type, lanes[::-1]))
