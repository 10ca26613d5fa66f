"""Steers the generator toward aggressive-instcombine."""

from collections.abc import Sequence
from functools import partial

from optdiff.strategies.emitter import Emitter
from optdiff.strategies.profile import SCALAR, Feature, Profile
from optdiff.strategies.truncations.graphs import Graph, Need
from optdiff.strategies.truncations.idioms import idiom
from optdiff.strategies.truncations.tangles import tangle

_NARROW_WIDTHS = (8, 8, 8, 8, 16, 16, 4, 32, 1, 7, 12, 3, 64)
_WIDE_WIDTHS = (32, 32, 16, 64, 64, 24, 33, 128)
# An idiom makes the pass simplify the whole function, which hides what narrowing did.
_IDIOM_CHANCE = 0.05


def _truncation(e: Emitter, legal: Sequence[int]) -> None:
    choices = e.choices
    narrow = choices.pick(_NARROW_WIDTHS)
    wide = choices.pick([width for width in _WIDE_WIDTHS if width > narrow])
    if wide in legal and narrow not in legal and choices.chance(0.8):
        wide += 1  # the pass does not go from a legal width to an illegal one
    # A graph that needs a legal width between the two is narrowed to that, and keeps its trunc.
    between = [width for width in legal if narrow < width < wide]
    needed = choices.pick(between) if between and choices.chance(0.2) else narrow
    graph = Graph(e, wide, needed, narrow)
    root = None
    if len(e.loops) < 2 and choices.chance(0.3):
        root = graph.cycle(choices.between(1, 3))
    root = graph.expression(choices.below(3) if root else choices.between(1, 4), inner=root)
    if choices.chance(0.03):
        vector = graph.vector(root, Need.NOTHING)
        truncated = e.opaque(f"trunc {vector} to <2 x i{narrow}>")
        e.emit(
            narrow, f"extractelement <2 x i{narrow}> {truncated}, i32 {choices.below(2)}", vector
        )
    else:
        graph.finish(root)


def _maybe_idiom(e: Emitter) -> None:
    if e.choices.chance(_IDIOM_CHANCE):
        idiom(e)
        for _ in range(e.choices.between(2, 8)):
            tangle(e)


def truncation_profile(legal: Sequence[int]) -> Profile:
    """For a datalayout whose native integers have these widths."""
    truncation = partial(_truncation, legal=legal)
    return Profile(
        weights={**SCALAR, Feature.MEMORY: 1},
        snippets=((truncation, 2),),
        required=(truncation, _maybe_idiom),
        size=(18, 34),
        loop_chance=0.7,
        function_attributes=("",) * 299 + ("noinline optnone",),
    )
