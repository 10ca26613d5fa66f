"""Programs for IR2Vec: every feature of the generator, and what no other target can use."""

from dataclasses import replace
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from optdiff.strategies import SCALAR, Choices, Emitter, Feature, Profile, Snippet, debug_info
from optdiff.strategies.choices import from_choices
from optdiff.strategies.ir2vec import rarities
from optdiff.strategies.program import write_program

# A module with debug information cannot share a start of opt, and the comparison adds records to
# every case anyway.
_DEBUG_CHANCE = 0.01


def _outside_helpers(snippet: Snippet) -> Snippet:
    """Only @f has a personality and a subprogram."""

    def guarded(e: Emitter) -> None:
        if not e.is_helper:
            snippet(e)

    return guarded


_PLAIN = Profile(
    weights={**dict.fromkeys(Feature, 2), **SCALAR, Feature.DEAD_BLOCKS: 3},
    snippets=(
        (rarities.floats, 4),
        (rarities.pointers, 4),
        (_outside_helpers(rarities.exceptions), 1),
        (_outside_helpers(rarities.computed_jumps), 1),
        (debug_info.probe, 1),
    ),
    function_attributes=(rarities.PERSONALITY,),
)
_DEBUG = replace(
    _PLAIN,
    required=(debug_info.record,) * 3,
    function_attributes=(f"{rarities.PERSONALITY} {debug_info.SUBPROGRAM}",),
)


def programs(dialect: Dialect) -> SearchStrategy[str]:
    return from_choices(partial(_write, dialect=dialect))


def _write(choices: Choices, dialect: Dialect) -> str:
    if choices.chance(_DEBUG_CHANCE):
        return f"{write_program(choices, _DEBUG, dialect)}\n{debug_info.NODES}"
    return write_program(choices, _PLAIN, dialect)
