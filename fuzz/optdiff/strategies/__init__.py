"""Hypothesis strategies for LLVM IR: one generator, which a `Profile` steers."""

from optdiff.strategies.choices import Choices, from_choices
from optdiff.strategies.draft import Val
from optdiff.strategies.emitter import Emitter
from optdiff.strategies.profile import SCALAR, Feature, Guard, Profile, Snippet
from optdiff.strategies.program import programs

__all__ = [
    "SCALAR",
    "Choices",
    "Emitter",
    "Feature",
    "Guard",
    "Profile",
    "Snippet",
    "Val",
    "from_choices",
    "programs",
]
