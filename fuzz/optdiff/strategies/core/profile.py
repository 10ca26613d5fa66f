"""The settings through which a target steers the generator."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from optdiff.strategies.core.emitter import Snippet
from optdiff.strategies.core.features import SCALAR, Feature, Guard


@dataclass(frozen=True, eq=False)
class Profile:
    """The general generator's settings.

    In a tuple to pick from, repeat an entry to give it weight.
    """

    weights: Mapping[Feature, int] = field(default_factory=lambda: {**SCALAR, Feature.MEMORY: 2})
    """These say how often each enabled feature's statement is picked. An absent one never is."""
    always: frozenset[Feature] = frozenset()
    """Features that no program disables."""
    feature_chance: float = 0.55
    """Each other feature's chance to be enabled. Few features at a time collide more often."""
    snippets: tuple[tuple[Snippet, int], ...] = ()
    """The target's own statements with their weights, picked at any depth in every program."""
    required: tuple[Snippet, ...] = ()
    """Each runs once in every program, at the top level, among the other statements."""
    size: tuple[int, int] = (24, 48)
    """The range of the budget of instructions. Closing loops and returning adds about a third."""
    loop_chance: float = 0.75
    """The share of programs with a loop for certain, if `weights` has loops."""
    depth: int = 3
    """Loops and branches nest at most this deep."""
    widths: tuple[int, ...] = (8, 8, 8, 16, 16, 32, 32, 32, 64, 64, 1, 4, 7, 12, 24, 33, 65, 128)
    """A program picks up to three of these."""
    floats: tuple[str, ...] = ("float",) * 4 + ("double",) * 3 + ("half",) * 2 + ("bfloat",)
    """A program with `FLOATS` picks one or two of these."""
    lanes: tuple[int, ...] = (4, 4, 4, 2, 2, 2, 3, 8, 1)
    """A program with `VECTORS` picks one or two of these lengths."""
    narrow_chance: float = 0.35
    """The share of programs whose arguments have 12 bits or fewer, so every input is tried."""
    guards: tuple[Guard, ...] = (Guard.FULL,) * 6 + (Guard.DIVISORS,) * 3 + (Guard.NONE,)
    flag_chances: tuple[float, ...] = (0.0, 0.05, 0.1, 0.2, 0.4)
    """A program picks one: the chance that an instruction which can carry a flag does."""
    fast_math: tuple[str, ...] = (
        *("nnan", "ninf", "nsz", "nnan nsz") * 3,
        *("nnan ninf", "ninf nsz", "nnan ninf nsz") * 2,
        *("reassoc nsz", "fast", "arcp", "reassoc", "contract", "afn"),
    )
    """A program picks a few of these. The last ones leave results open, which costs evidence."""
    function_attributes: tuple[str, ...] = ("",)
    """A program picks one. The text follows the parameters, so it may end in `!prof !{...}`."""
    annotation_chance: float = 0.3
    """The share of programs with `range` attributes and metadata."""
    observers: tuple[Feature | None, ...] = (None,)
    """A program picks how values that nothing uses reach the result: folded into the returned
    value (None), stored (`GLOBALS`) or passed on (`DECLARED_CALLS`). The last two show each value
    apart, so that one poison value hides no other."""
