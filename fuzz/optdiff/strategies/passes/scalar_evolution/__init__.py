"""Programs for ScalarEvolution: loops whose counts are hard, among ordinary statements."""

from dataclasses import replace
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from optdiff.model.setup import Setup
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.drawing import from_choices
from optdiff.strategies.core.features import SCALAR, Feature, Guard
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.passes.other_types import TYPED_PROGRAMS, with_other_types
from optdiff.strategies.passes.scalar_evolution import config
from optdiff.strategies.passes.scalar_evolution.loops import counted_loop
from optdiff.strategies.program import write_program

_ONE_LOOP = Profile(
    weights=SCALAR,
    required=(counted_loop,),
    size=(10, 22),
    loop_chance=0.0,
    # In few bits every input is tried and every loop runs to its end, wrap and all.
    widths=(8, 8, 32, 32, 16, 64, 5, 6, 7, 4, 12, 33),
    narrow_chance=0.55,
    guards=(Guard.FULL, Guard.FULL, Guard.DIVISORS),
    function_attributes=("", "", "", "", "", "mustprogress", "mustprogress", "willreturn"),
)
_PROFILES = (
    *(_ONE_LOOP,) * 18,
    *(replace(_ONE_LOOP, required=(counted_loop, counted_loop)),) * 5,
    *(replace(_ONE_LOOP, required=(), loop_chance=1.0, size=(20, 40)),) * 3,
)

# A call or a store in a loop bears on whether the loop must end, and on what poison implies.
_WITH_EFFECTS = {**SCALAR, Feature.DECLARED_CALLS: 8, Feature.GLOBALS: 6}
_TYPED = tuple(with_other_types(replace(profile, weights=_WITH_EFFECTS)) for profile in _PROFILES)


def setups(base: Setup) -> SearchStrategy[Setup]:
    return from_choices(partial(_draw_setup, base=base))


def _draw_setup(choices: Choices, base: Setup) -> Setup:
    if choices.chance(config.CLASSIFY_EXPRESSIONS):
        base = base.without("scalar-evolution-classify-expressions")
    if choices.chance(config.MAX_ITERATIONS_FLAG):
        base = base.with_flags(f"-scalar-evolution-max-iterations={choices.pick((4, 9, 130))}")
    return base


def programs(dialect: Dialect) -> SearchStrategy[str]:
    return from_choices(partial(_write, dialect=dialect))


def _write(choices: Choices, dialect: Dialect) -> str:
    profiles = _TYPED if choices.chance(TYPED_PROGRAMS) else _PROFILES
    return write_program(choices, choices.pick(profiles), dialect)
