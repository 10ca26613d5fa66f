"""Lists what a reviewer would try on a test: each edit alone, and then the useful pairs of edits.

An item of the list names its edits by their kind and number, so it takes almost no room, and a
mutant is only made when its turn comes. The list depends on the seed program alone.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple, TypeVar

from miniopt.ir import Module
from optdiff.strategies.mutation.edits import (
    annotations,
    constants,
    control,
    flags,
    operations,
    types,
    uses,
)
from optdiff.strategies.mutation.seeds import Seed
from optdiff.strategies.mutation.sites import Edit, Kind

_T = TypeVar("_T")

SINGLES: tuple[Kind, ...] = (
    *(types.widths, types.shapes, types.float_types),
    *(constants.differing_lanes, constants.poison_lanes, constants.shuffle_masks),
    *(flags.single_flags, flags.flags_everywhere),
    *(constants.boundary_constants, constants.constant_arguments, constants.switch_cases),
    *(operations.commuted, operations.predicates, operations.opcodes),
    *(operations.logical_forms, operations.scalar_conditions),
    *(uses.extra_uses, uses.fewer_uses, uses.other_operands, uses.interruptions),
    *(annotations.accesses, annotations.metadata, annotations.attributes),
    *(control.edges, control.early_exits),
    constants.undefined_operands,
)
# The first edit of each of these makes room for the second, so they count as one question.
_TWO_STEP_SINGLES: tuple[tuple[Kind, ...], ...] = (
    (types.to_vectors, constants.poison_lanes),
    (types.to_vectors, constants.differing_lanes),
    (types.to_vectors, operations.scalar_conditions),
    (types.to_boolean, operations.logical_forms),
)
_PAIRS: tuple[tuple[Kind, ...], ...] = (
    (constants.constant_pairs,),
    (flags.single_flags, constants.extreme_constants),
    (flags.flags_everywhere, constants.boundary_constants),
    (flags.flags_everywhere, constants.constant_pairs),
    (flags.flags_everywhere, flags.single_flags),
    (flags.single_flags, flags.single_flags),
    (flags.flags_everywhere, types.widths),
    (flags.flags_everywhere, operations.opcodes),
    (types.to_tiny, constants.constant_pairs),
    (types.to_unusual_widths, constants.boundary_constants),
    (types.float_types, constants.boundary_constants),
    (operations.opcodes, constants.extreme_constants),
    (operations.opcodes, flags.single_flags),
    (operations.predicates, constants.extreme_constants),
    (operations.predicates, operations.predicates),
    (operations.predicates, flags.single_flags),
    (operations.commuted, operations.predicates),
    (operations.commuted, operations.opcodes),
    (operations.logical_forms, flags.single_flags),
    (operations.logical_forms, operations.commuted),
    (uses.extra_uses, flags.single_flags),
    (uses.extra_uses, annotations.attributes),
    (annotations.metadata, annotations.metadata),
    (annotations.accesses, annotations.accesses),
)
# These bound the list of a long function. A test of a few lines seldom reaches them.
_MOST_SINGLES = 400
_MOST_FIRST_STEPS = 24
_MOST_PAIRS = 200


class Step(NamedTuple):
    kind: Kind
    number: int


Item = tuple[Step, ...]


def edits_of(kind: Kind, module: Module) -> Iterator[Edit]:
    """Lists the edits of one kind in a seed's function and in those that it calls."""
    return chain.from_iterable(map(kind, module.definitions))


def _applied(seed: Seed, item: Item) -> Module:
    module = seed.open()
    for kind, number in item:
        next(islice(edits_of(kind, module), number, None))()
    return module


def mutant_for(seed: Seed, item: Item) -> Seed | None:
    """Returns the mutant that an item stands for, or None if it is no valid IR."""
    return seed.edited(_applied(seed, item))


def items(seed: Seed, start: int, stop: int) -> Sequence[Item]:
    """Returns a part of the seed's checklist, which is shorter than asked for at its end."""
    first = _singles(seed)
    return first[start:stop] if stop <= len(first) else (*first, *_pairs(seed))[start:stop]


@lru_cache(maxsize=256)
def _singles(seed: Seed) -> Sequence[Item]:
    rows = [*((kind,) for kind in SINGLES), *_TWO_STEP_SINGLES]
    rows += [(types.layouts,), (types.scalable,)] * seed.is_portable
    return _interleaved([_listed(seed, kinds, _MOST_SINGLES) for kinds in rows])


@lru_cache(maxsize=64)
def _pairs(seed: Seed) -> Sequence[Item]:
    return _interleaved([_listed(seed, kinds, _MOST_PAIRS) for kinds in _PAIRS])


def _listed(seed: Seed, kinds: Sequence[Kind], most: int) -> list[Item]:
    """Lists the ways to make one edit of each kind in turn."""
    *earlier, kind = kinds
    found: list[Item] = []
    for first in _listed(seed, earlier, _MOST_FIRST_STEPS) if earlier else [()]:
        if first and mutant_for(seed, first) is None:
            continue
        edits = edits_of(kind, _applied(seed, first) if first else _unedited(seed))
        # Two edits of one kind give the same mutant in either order.
        skipped = first[-1].number + 1 if earlier[-1:] == [kind] else 0
        found += [(*first, Step(kind, n)) for n, _ in enumerate(edits) if n >= skipped]
    return _spread(found, most)


@lru_cache(maxsize=1)
def _unedited(seed: Seed) -> Module:
    return seed.open()


def _spread(options: Sequence[_T], most: int) -> list[_T]:
    """Puts options in a fixed order, of which any beginning is spread over the whole function."""
    return Random(0).sample(options, min(most, len(options)))


def _interleaved(rows: Sequence[Sequence[Item]]) -> tuple[Item, ...]:
    """Takes from the rows in turn, so that a run which ends early has asked every question."""
    return tuple(item for turn in zip_longest(*rows) for item in turn if item)
