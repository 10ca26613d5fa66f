"""Programs for ScalarEvolution: loops whose counts are hard, among ordinary statements."""

from dataclasses import replace
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from optdiff.strategies import SCALAR, Choices, Guard, Profile, from_choices
from optdiff.strategies.program import write_program
from optdiff.strategies.trip_counts.loops import counted_loop, pointer_loop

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
    *(replace(_ONE_LOOP, required=(counted_loop, counted_loop)),) * 3,
    replace(_ONE_LOOP, required=(pointer_loop,)),
    *(replace(_ONE_LOOP, required=(), loop_chance=1.0, size=(20, 40)),) * 3,
)


def programs(dialect: Dialect) -> SearchStrategy[str]:
    return from_choices(partial(_write, dialect=dialect))


def _write(choices: Choices, dialect: Dialect) -> str:
    return write_program(choices, choices.pick(_PROFILES), dialect)
