"""Generates the cases of a run that has the user's seeds, such as the tests of a patch.

    the seeds as they stand | a batch for the 1st seed, the 2nd, ..., the last, the 1st again, ...

A seed's batches go through its checklist, and after that through random mutants. A random batch is
made in four generations, each of which mutates the earlier mutants on which the builds still
differ. No batch learns from another, so its cases follow from the run's seed, its number and the
two builds, whichever worker makes it and whenever.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from llref.upstream import Opt
from miniopt.ir import load_module, print_module
from optdiff.campaign.cases import CaseStream, case_of
from optdiff.compare.deadline import CutOffError
from optdiff.compare.differences import Differ, Effect
from optdiff.model.case import Case
from optdiff.model.setup import Setup
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.mutation import checklist
from optdiff.strategies.mutation.mutants import mutant, with_near_copy
from optdiff.strategies.mutation.seeds import Seed
from optdiff.targets.roles.generating import Generating

_GENERATIONS = 4
# Generated programs and the remaining seeds each start this share of the random batches. They find
# what no test is near, and the places where a negative test is one edit from being folded.
_EXPLORING = 1 / 8
# A run may not get to all of so many seeds, so its own seed decides which come first.
_MOST_IN_ORDER = 100
_REDRAWS = 3
_MACHINE_FLAGS = ("mtriple", "march", "data-layout")


@dataclass(frozen=True)
class Selection:
    """A selection sorts one target's seeds by what the builds make of them. Each has its setup."""

    tried: tuple[Seed, ...]
    """The seeds that are tried as they stand."""
    leading: tuple[Seed, ...]
    """The seeds that get a checklist, and most of the random mutants."""
    remaining: tuple[Seed, ...]
    differing: int
    """The number of seeds on which the builds differ."""
    offered: int


def select(differ: Differ, stream: CaseStream, given: Sequence[Seed]) -> Selection:
    """Runs both builds on the seeds, and prefers those on which they differ.

    Among those it prefers the functions that a patch touched. If the builds differ on no seed,
    they still may on a mutant, so then all the touched ones serve.
    """
    target = stream.target
    seeds = [_with_setup(s, stream, differ.opt) for s in given if s.target in ("", target.name)]
    cases = [case_of(seed, number, stream.dialect) for number, seed in enumerate(seeds)]
    effects: list[Effect] = []
    for start in range(0, len(cases), target.batch_size):
        part = cases[start : start + target.batch_size]
        try:
            effects += differ.effects(part)
        except CutOffError:  # the first batch will meet the same hang, and report it
            effects += [Effect.UNKNOWN] * (len(cases) - start)
            break
    acted = [seed for seed, effect in zip(seeds, effects, strict=True) if effect is Effect.ACTED]
    unknown = [
        seed for seed, effect in zip(seeds, effects, strict=True) if effect is Effect.UNKNOWN
    ]
    touched = [seed for seed in seeds if seed.is_touched]
    leading = [seed for seed in acted if seed.is_touched] or acted or touched or seeds
    if len(leading) > _MOST_IN_ORDER:
        leading = Random(stream.seed).sample(leading, len(leading))
    tried = dict.fromkeys([*acted, *unknown, *(leading if differ.baseline else seeds)])
    led = set(leading)
    remaining = (seed for seed in dict.fromkeys([*acted, *touched]) if seed not in led)
    return Selection(tuple(tried), tuple(leading), tuple(remaining), len(acted), len(seeds))


def _with_setup(seed: Seed, stream: CaseStream, opt: Opt) -> Seed:
    """Settles how opt runs on a seed: as its RUN line says, or else in the plainest way."""
    target, setup = stream.target, seed.setup
    if setup is None:
        if target.has_twin:  # a twin may know only the machines that its target draws
            seed = replace(seed, datalayout="", triple="")
        plain = replace(target.setup(stream.dialect), triple=seed.triple)
        setup = target.fit(plain, seed.open())
        if not target.has_twin and setup.refusal_by(opt):  # the pass needs a machine
            setup = stream.setup(0)
            seed = replace(seed, datalayout=seed.datalayout or setup.datalayout)
    has_machine = setup.triple or not setup.options.keys().isdisjoint(_MACHINE_FLAGS)
    return replace(seed, setup=setup, is_portable=not has_machine and not target.has_twin)


@dataclass(frozen=True)
class SeededBatch:
    cases: list[Case]
    checklist_end: int | None = None
    """The place of the last item of a checklist, if it is in this batch."""


@dataclass(frozen=True)
class SeededStream:
    generated: CaseStream
    """The stream that the target would have without the user's seeds."""
    selection: Selection
    donors: Sequence[Seed] = ()

    @property
    def target(self) -> Generating:
        return self.generated.target

    def batch(self, index: int, differ: Differ) -> SeededBatch:
        """Makes a batch. The differ steers it, and keeps the effects that it has seen."""
        size, tried, leading = self.target.batch_size, self.selection.tried, self.selection.leading
        opening, spare = -(-len(tried) // size), -len(tried) % size
        standing = tried[index * size : (index + 1) * size]
        # The first seed's checklist begins in the room that the seeds themselves leave.
        turn, place = divmod(max(index - opening, 0), len(leading))
        start = 0 if standing else turn * size + spare * (place == 0)
        seed, room = leading[place], size - len(standing)
        items = checklist.items(seed, start, start + room + 1) if room else ()
        mutants = [checklist.mutant_for(seed, item) or seed for item in items[:room]]
        if not self.selection.differing:  # the pass may need one of the target's own flags
            setup = self.generated.setup(index)
            mutants = [_under(setup, one) for one in mutants]
        seeds = [*standing, *mutants]
        cases = [
            self._case(one, index * size + n, n >= len(standing)) for n, one in enumerate(seeds)
        ]
        if len(cases) < size:
            cases += self.random_cases(seed, index * size + len(cases), size - len(cases), differ)
        return SeededBatch(cases, len(seeds) - 1 if 0 < len(items) <= room else None)

    def random_cases(self, seed: Seed, first: int, count: int, differ: Differ) -> list[Case]:
        """Makes `count` cases, numbered from `first`, in generations that descend from a seed."""
        choices = Choices(Random(f"{self.generated.seed}/{self.target.name}/mutants {first}"))
        generation_size = -(-count // _GENERATIONS)
        founders = self._founders(choices, seed, first, generation_size, count)
        parents: list[Seed] = []
        cases: list[Case] = []
        seen = {seed.text}

        def child() -> Seed:
            for _ in range(_REDRAWS):
                made = mutant(choices, choices.pick(parents or founders), self.donors)
                if made.text not in seen:
                    break
            seen.add(made.text)
            return made

        while len(cases) < count:
            size = min(generation_size, count - len(cases))
            is_generated = not cases and len(founders) > 1
            seeds = founders if is_generated else [child() for _ in range(size)]
            cases += [self._case(one, first + len(cases) + n) for n, one in enumerate(seeds)]
            if len(cases) < count:
                effects = differ.effects(cases[-size:])
                parents += [s for s, e in zip(seeds, effects, strict=True) if e is Effect.ACTED]
        return cases

    def _founders(
        self, choices: Choices, seed: Seed, first: int, size: int, count: int
    ) -> list[Seed]:
        """Returns what a random batch starts from: one seed, or a generation of new programs."""
        stream, remaining = self.generated, self.selection.remaining
        setup = stream.setup(first // self.target.batch_size)
        if count == self.target.batch_size and choices.chance(_EXPLORING):
            return [_as_seed(stream.program(first + n, setup), setup) for n in range(size)]
        if remaining and choices.chance(_EXPLORING):
            seed = choices.pick(remaining)
        return [_under(setup, seed) if choices.chance(0.5) else seed]

    def _case(self, seed: Seed, number: int, is_mutant: bool = True) -> Case:
        if is_mutant and not self.target.shares_module:
            seed = with_near_copy(Choices(Random(number)), seed)
        return case_of(seed, number, self.generated.dialect)


def _under(setup: Setup, seed: Seed) -> Seed:
    """Gives a seed a setup that its target drew, unless it needs its own flags or machine."""
    if seed.target or seed.datalayout or seed.triple or "<vscale" in seed.text:
        return seed
    return replace(seed, setup=setup, datalayout=setup.datalayout)


def _as_seed(text: str, setup: Setup) -> Seed:
    module = load_module(setup.header + text)
    module.datalayout, module.triple, module.directives = "", "", []
    name = module.definitions[-1].name
    return Seed(print_module(module), name, "", setup.datalayout, setup.triple, setup)
