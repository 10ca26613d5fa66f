"""Steers the generator toward aggressive-instcombine."""

from collections.abc import Sequence
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from miniopt.ir.layout import parse_layout
from optdiff.model.setup import Setup
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.drawing import from_choices
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import SCALAR, Feature
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.passes.aggressive_instcombine import config
from optdiff.strategies.passes.aggressive_instcombine.graphs import Graph, Need
from optdiff.strategies.passes.aggressive_instcombine.idioms import idiom
from optdiff.strategies.passes.aggressive_instcombine.simplifiable import simplifiable_chain
from optdiff.strategies.passes.other_types import TYPED_PROGRAMS, with_other_types
from optdiff.strategies.program import write_program

_NARROW_WIDTHS = (8, 8, 8, 8, 16, 16, 4, 32, 1, 7, 12, 3, 64)
_WIDE_WIDTHS = (32, 32, 16, 64, 64, 24, 33, 128)


def _truncation(e: Emitter, legal: Sequence[int]) -> None:
    choices = e.choices
    narrow = choices.pick(_NARROW_WIDTHS)
    wide = choices.pick([width for width in _WIDE_WIDTHS if width > narrow])
    if wide in legal and narrow not in legal and choices.chance(config.AVOID_ILLEGAL_RESULT):
        wide += 1  # the pass does not go from a legal width to an illegal one
    # A graph that needs a legal width between the two is narrowed to that, and keeps its trunc.
    between = [width for width in legal if narrow < width < wide]
    needed = (
        choices.pick(between)
        if between and choices.chance(config.INTERMEDIATE_LEGAL_WIDTH)
        else narrow
    )
    graph = Graph(e, wide, needed, narrow)
    root = None
    if len(e.loops) < 2 and choices.chance(config.LOOP_CARRIED_GRAPH):
        root = graph.cycle(choices.between(1, 3))
    root = graph.expression(choices.below(3) if root else choices.between(1, 4), inner=root)
    if choices.chance(config.VECTOR_TRUNC):
        vector = graph.vector(root, Need.NOTHING)
        truncated = e.opaque(f"trunc {vector} to <2 x i{narrow}>")
        e.emit(
            narrow, f"extractelement <2 x i{narrow}> {truncated}, i32 {choices.below(2)}", vector
        )
    else:
        graph.finish(root)


def _maybe_idiom(e: Emitter, has_target: bool) -> None:
    if e.choices.chance(config.IDIOM):
        idiom(e, 0, has_target)
        for _ in range(e.choices.between(2, 8)):
            simplifiable_chain(e)
    elif e.choices.chance(config.NEAR_MISS):
        idiom(e, config.SLIP, has_target)


def truncation_profile(legal: Sequence[int], has_target: bool = False) -> Profile:
    """Returns the profile for a datalayout whose native integers have the `legal` widths."""
    truncation = partial(_truncation, legal=legal)
    return Profile(
        weights={**SCALAR, Feature.MEMORY: 1},
        snippets=((truncation, 2),),
        required=(truncation, partial(_maybe_idiom, has_target=has_target)),
        size=(18, 34),
        loop_chance=0.7,
        function_attributes=("",) * 299 + ("noinline optnone",),
    )


def programs(setup: Setup, dialect: Dialect) -> SearchStrategy[str]:
    plain = truncation_profile(parse_layout(setup.datalayout).legal_widths, bool(setup.triple))
    typed = with_other_types(plain)

    def write(choices: Choices) -> str:
        return write_program(choices, typed if choices.chance(TYPED_PROGRAMS) else plain, dialect)

    return from_choices(write)
