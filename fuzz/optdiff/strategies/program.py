"""Writes whole programs: it draws the style, and then orders the top-level statements."""

from collections.abc import Mapping
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import LATEST, Dialect
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.conversions import expose
from optdiff.strategies.core.drawing import from_choices
from optdiff.strategies.core.emitter import Emitter, Snippet
from optdiff.strategies.core.features import Feature
from optdiff.strategies.core.ir_text import Signature, Unit
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.core.style import Style
from optdiff.strategies.core.types import POINTER, Type, aggregate, integer, type_named, vector
from optdiff.strategies.families import nest_shapes
from optdiff.strategies.families.loop_nests import loop_nest
from optdiff.strategies.statements import (
    aggregates,
    branches,
    calls,
    conditions,
    echoes,
    expressions,
    floats,
    hints,
    idioms,
    integers,
    loops,
    memory,
    pointers,
    vectors,
)
from optdiff.strategies.statements.functions import close_function, open_function


def _bulk_memory(e: Emitter) -> None:
    if e.room >= _NEST_SIZE and not e.loops and e.choices.chance(0.15):
        loop_nest(e, nest_shapes.BULK)
    else:
        memory.transfer(e)


_NEST_SIZE = 12
_PLAIN: Mapping[Feature, Snippet] = {
    Feature.ARITHMETIC: integers.arithmetic,
    Feature.BITWISE: integers.bitwise,
    Feature.SHIFTS: integers.shift,
    Feature.DIVISION: integers.division,
    Feature.CASTS: integers.cast,
    Feature.SELECTS: conditions.select,
    Feature.LOGIC: conditions.logic,
    Feature.INTRINSICS: integers.intrinsic,
    Feature.OVERFLOW: integers.overflow,
    Feature.FREEZE: integers.freeze,
    Feature.ECHOES: echoes.repeated_operation,
    Feature.IDIOMS: idioms.idiom,
    Feature.ASSUMPTIONS: conditions.assumption,
    Feature.HINTS: hints.statement,
    Feature.MEMORY: memory.stack_access,
    Feature.GLOBALS: memory.global_access,
    Feature.TABLES: memory.table_lookup,
    Feature.POINTER_ARGUMENTS: memory.argument_access,
    Feature.EXPRESSIONS: expressions.expression,
    Feature.FLOATS: floats.statement,
    Feature.VECTORS: vectors.statement,
    Feature.POINTERS: pointers.statement,
    Feature.AGGREGATES: aggregates.statement,
    Feature.HELPERS: calls.helper_call,
    Feature.DECLARED_CALLS: calls.declared_call,
}
_NESTED: Mapping[Feature, Snippet] = {
    Feature.BRANCHES: branches.diamond,
    Feature.SWITCHES: branches.switch,
    Feature.EARLY_EXITS: branches.early_exit,
    Feature.DEAD_BLOCKS: branches.dead_block,
    Feature.LOOPS: loops.loop_statement,
    Feature.BULK_MEMORY: _bulk_memory,
}
_OBSERVERS = {
    None: None,
    Feature.GLOBALS: expose,
    Feature.DECLARED_CALLS: calls.observe_by_call,
}
_NARROW_WIDTHS = (4, 4, 8, 8, 3, 5, 6, 6, 2, 1)
DEFAULT = Profile()


def _draw_types(
    choices: Choices, profile: Profile, features: list[Feature], widths: list[int]
) -> tuple[Type, ...]:
    """Draws the types that a program has besides integers of `widths`."""
    types: list[Type] = []
    if Feature.FLOATS in features:
        main = type_named(choices.pick(profile.floats))
        types += [main, main, type_named(choices.pick((main, *profile.floats)))]
    scalars = [*types, *(integer(min(width, 64)) for width in widths)]
    if Feature.VECTORS in features:
        lanes = choices.pick(profile.lanes)
        lengths = (lanes, lanes, choices.pick((lanes, choices.pick(profile.lanes))))
        main = choices.pick(scalars)
        types += [vector(choices.pick((main, main, choices.pick(scalars))), n) for n in lengths]
    if Feature.AGGREGATES in features:
        fields = [choices.pick(scalars + types) for _ in range(choices.between(2, 3))]
        types.append(aggregate(fields))
    if Feature.POINTERS in features:
        types += [POINTER, POINTER]
    return tuple(types)


def _draw_fast_math(choices: Choices, profile: Profile) -> tuple[str, ...]:
    sets = [choices.pick(profile.fast_math) for _ in range(choices.pick((0, 1, 2, 2, 3)))]
    return (*[""] * choices.between(1, 4), *sets)


def _draw_style(choices: Choices, profile: Profile) -> Style[Emitter]:
    """Draws the decisions that hold for a whole program."""
    features = [
        feature
        for feature in profile.weights
        if feature in profile.always or choices.chance(profile.feature_chance)
    ]
    plain: tuple[Snippet, ...] = (integers.arithmetic,)
    nested: tuple[Snippet, ...] = ()
    for feature in features:
        if feature in _PLAIN:
            plain += (_PLAIN[feature],) * profile.weights[feature]
        else:
            nested += (_NESTED[feature],) * profile.weights[feature]
    for snippet, weight in profile.snippets:
        nested += (snippet,) * weight
    has_floats = Feature.FLOATS in features
    narrow = choices.chance(profile.narrow_chance) and not has_floats
    main = choices.pick(_NARROW_WIDTHS if narrow else profile.widths)
    others = [choices.pick(profile.widths) for _ in range(choices.below(3))]
    return Style(
        max_depth=profile.depth,
        features=frozenset(features),
        widths=(main, main, main, *others),
        other_types=_draw_types(choices, profile, features, [main, *others]),
        narrow=narrow,
        fast_math=_draw_fast_math(choices, profile) if has_floats else ("",),
        guard=choices.pick(profile.guards),
        flag_chance=choices.pick(profile.flag_chances),
        annotated=choices.chance(profile.annotation_chance),
        observe=_OBSERVERS[choices.pick(profile.observers)],
        plain=plain,
        nested=plain + nested,
    )


def write_function(choices: Choices, unit: Unit, profile: Profile, name: str) -> Signature:
    """Adds a visible function to `unit`. It is the last of its definitions, after any helpers."""
    e = open_function(choices, unit, _draw_style(choices, profile))
    size = choices.between(*profile.size)
    parts = list(profile.required)
    if Feature.LOOPS in profile.weights and choices.chance(profile.loop_chance):
        body = choices.between(size // 6, size * 2 // 3)
        parts.insert(choices.below(len(parts) + 1), partial(loops.any_loop, size=body))
    for index, part in enumerate(parts):
        e.statements(choices.below(max(size - e.count, 0) // (len(parts) - index + 2) + 1))
        e.room = max(size - e.count, 0)
        part(e)
    e.statements(size - e.count)
    return close_function(e, name, attributes=choices.pick(profile.function_attributes))


def write_program(choices: Choices, profile: Profile, dialect: Dialect) -> str:
    """Returns the text of a module whose one visible function is `@f`."""
    unit = Unit(dialect)
    write_function(choices, unit, profile, "f")
    return dialect.adapt(unit.render())


def programs(profile: Profile = DEFAULT, dialect: Dialect = LATEST) -> SearchStrategy[str]:
    """Returns a strategy for valid modules in `dialect`.

    Each is text without `target` lines, and has a function `@f`.
    """
    return from_choices(partial(write_program, profile=profile, dialect=dialect))
