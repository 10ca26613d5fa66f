"""Generates a campaign's cases. Case k depends only on k and on the fields of a `CaseStream`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from optdiff.model.case import Case
from optdiff.model.setup import Setup
from optdiff.model.symbols import with_suffixed_definitions
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.drawing import example, from_choices, shrink
from optdiff.strategies.mutation.mutants import mutant, with_near_copy
from optdiff.strategies.mutation.seeds import Seed, Seeds

if TYPE_CHECKING:
    from optdiff.targets.roles.generating import Generating

_SHIPPED_EVERY = 16
_DECLARED_GROUP = re.compile(r"^(declare (?!.*@llvm\.).* )(#\d+)", re.MULTILINE)
# An attribute such as `alignstack=8` has another spelling outside a group.
_PLAIN_GROUP = re.compile(r'^attributes (#\d+) = \{ ((?:[^="\n]|"[^"]*"=?)*) \}$', re.MULTILINE)


@dataclass(frozen=True)
class CaseStream:
    """A stream numbers a target's generated programs, and its mutants of the shipped seeds.

    Case k is in batch `k // target.batch_size`, whose cases share a setup.
    """

    target: Generating
    dialect: Dialect
    seed: int
    seeds: Seeds = field(default_factory=Seeds)

    def batch(self, index: int, count: int | None = None) -> list[Case]:
        """Returns the cases of one batch, or the first `count` of them."""
        setup, size = self.setup(index), self.target.batch_size
        programs = self._programs(setup)
        numbers = range(index * size, (index + 1) * size)[:count]
        return [self._case(number, setup, programs) for number in numbers]

    def case(self, number: int) -> Case:
        setup = self.setup(number // self.target.batch_size)
        return self._case(number, setup, self._programs(setup))

    def setup(self, batch: int) -> Setup:
        return example(self.target.setups(self.dialect), self._key(f"setup {batch}"))

    def program(self, number: int, setup: Setup) -> str:
        return example(self._programs(setup), self._key(number))

    def shrink(self, number: int, still_fails: Callable[[Case], bool], steps: int) -> Case:
        """Has Hypothesis shrink case `number` to a simpler failing one, in `steps` tries."""
        setup = self.setup(number // self.target.batch_size)
        if self._seed_for(number):
            return self.case(number)

        def numbered(text: str) -> Case:
            return Case(setup, _numbered(text, number))

        programs, key = self._programs(setup), self._key(number)
        return numbered(shrink(programs, key, lambda text: still_fails(numbered(text)), steps))

    def _key(self, what: object) -> str:
        return f"{self.seed}/{self.target.name}/{what}"

    def _programs(self, setup: Setup) -> SearchStrategy[str]:
        return self.target.programs(setup, setup.spelling(self.dialect))

    def _seed_for(self, number: int) -> Seed | None:
        """Returns the shipped seed whose turn it is, if any."""
        if number % _SHIPPED_EVERY != _SHIPPED_EVERY - 1:
            return None
        shipped = self.seeds.shipped
        if self.target.has_twin:
            shipped = tuple(seed for seed in shipped if seed.topic == self.target.name)
        return shipped[(self.seed + number // _SHIPPED_EVERY) % len(shipped)] if shipped else None

    def _mutant(self, seed: Seed, choices: Choices) -> Seed:
        edited = mutant(choices, seed, self.seeds.shipped)
        return edited if self.target.shares_module else with_near_copy(choices, edited)

    def _case(self, number: int, setup: Setup, programs: SearchStrategy[str]) -> Case:
        if (seed := self._seed_for(number)) is None:
            return Case(setup, _numbered(example(programs, self._key(number)), number))
        # A twin may know only the machines that its target draws.
        if (seed.datalayout or seed.triple) and not self.target.has_twin:
            setup = setup.without("mcpu", "mattr").with_flags(*self.target.flags)
            setup = replace(setup, datalayout=seed.datalayout, triple=seed.triple)
        seed = replace(seed, setup=setup, datalayout=setup.datalayout)
        edited = example(from_choices(partial(self._mutant, seed)), self._key(number))
        return case_of(edited, number, self.dialect)


def case_of(seed: Seed, number: int, dialect: Dialect) -> Case:
    """Makes case `number` of a seed that has its setup.

    Declared functions keep their names, since a pass may know them as the C library's.
    """
    assert seed.setup is not None
    setup = replace(seed.setup, datalayout=seed.datalayout)
    text = seed.written(setup.spelling(dialect))
    groups: dict[str, str] = dict(_PLAIN_GROUP.findall(text))
    text = _DECLARED_GROUP.sub(lambda found: found[1] + (groups.get(found[2]) or found[2]), text)
    return Case(setup, _numbered(text, number))


def _numbered(text: str, number: int) -> str:
    """Appends the number to each name that the case defines, so that a batch can be one module."""
    return with_suffixed_definitions(text, f"_{number}", declarations=True)
