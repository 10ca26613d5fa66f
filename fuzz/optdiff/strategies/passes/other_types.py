"""The share of each twin's programs that has values besides scalar integers."""

from dataclasses import replace

from optdiff.strategies.core.features import Feature
from optdiff.strategies.core.profile import Profile

TYPED_PROGRAMS = 0.3
"""The others keep to integers, whose inputs can often all be tried."""
_WEIGHTS = {Feature.FLOATS: 4, Feature.VECTORS: 3, Feature.POINTERS: 2, Feature.AGGREGATES: 2}


def with_other_types(profile: Profile) -> Profile:
    """Lets the profile's programs have floats, vectors, pointers and aggregates."""
    return replace(profile, weights={**_WEIGHTS, **profile.weights})
