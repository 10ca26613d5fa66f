"""Completes a plan before its run: it loads the seeds, and asks the builds what they can run."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from optdiff.campaign.plan import Plan
from optdiff.compare.baseline import Baseline
from optdiff.compare.deadline import Deadline
from optdiff.strategies.mutation.seeds import load_seeds
from optdiff.targets import TWINS
from optdiff.targets.roles.running import MissingPass
from optdiff.targets.target import Target

if TYPE_CHECKING:
    from optdiff.campaign.seeded import Selection


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    targets: dict[str, Target]
    left_out: dict[str, str]
    """The reason for each target that is not run."""
    unchecked: list[str]
    """The parts of a patch's tests that cannot be used."""


def prepare(plan: Plan, say: Callable[[str], object]) -> Prepared:
    settings = plan.settings
    unchecked: list[str] = []
    own_corpus = Path(settings.corpus) if settings.corpus else None
    seeds = load_seeds([*map(Path, settings.seeds)], not settings.no_corpus, own_corpus, say)
    if settings.tests:
        from optdiff.campaign.lit_seeds import seeds_of_all  # other runs start sooner without lit

        plugins = [*map(Path, settings.plugins)]
        given, unchecked = seeds_of_all(settings.tests, plan.opt, settings.opt_flag, plugins, say)
        seeds = replace(seeds, given=given)
        names = tuple(dict.fromkeys(seed.target for seed in given))
        plan = replace(plan, settings=replace(settings, targets=names), seeds=seeds)
        plan = replace(plan, baseline=_baseline_for_tests(plan, say))
        # The RUN lines have been tried on the opt under test, each with the flags that it needs.
        targets, left_out = {name: plan.target(name) for name in names}, dict[str, str]()
    else:
        plan = replace(plan, seeds=seeds)
        targets, left_out = _runnable_targets(plan, say)
    if seeds.given:
        plan = replace(plan, selections={name: _select(plan, name, say) for name in targets})
    # A test often has RUN lines for passes that its patch has nothing to do with.
    if settings.tests and any(chosen.differing for chosen in plan.selections.values()):
        idle = [name for name, chosen in plan.selections.items() if not chosen.differing]
        left_out = dict.fromkeys(idle, "the patch acts on none of its tests")
        targets = {name: target for name, target in targets.items() if name not in idle}
        for name in idle:
            say(f"{name} is left out: {left_out[name]}")
    return Prepared(plan, targets, left_out, unchecked)


def _select(plan: Plan, name: str, say: Callable[[str], object]) -> Selection:
    from optdiff.campaign.seeded import select  # other runs start sooner without Hypothesis

    assert plan.seeds is not None
    budget = plan.settings.time
    differ = plan.differ(name, Deadline(time.monotonic() + budget / 2) if budget else None)
    chosen = select(differ, plan.cases(name), plan.seeds.given)
    what = "the two builds differ on" if plan.baseline else "the pass acts on"
    say(f"{name}: {what} {chosen.differing:,} of {chosen.offered:,} seeds")
    return chosen


def _baseline_for_tests(plan: Plan, say: Callable[[str], object]) -> Baseline | None:
    """Finds the flags in the RUN lines that the baseline lacks, since a patch may add one."""
    if plan.baseline is None or plan.seeds is None:
        return None
    setups = {seed.setup: seed.target for seed in plan.seeds.given if seed.setup}
    flags = dict.fromkeys(flag for s in setups for flag in s.without("S", "passes").arguments)
    baseline = Baseline.of(plan.baseline.opt, [*flags], plan.baseline.flags)
    for name in baseline.unknown_flags:
        if name not in plan.baseline.unknown_flags:
            say(f"the baseline does not know -{name}, and runs without it")
    for setup, name in setups.items():
        own = plan.target(name).respell(baseline.setup_for(setup), baseline.opt.dialect)
        if reason := own.refusal_by(baseline.opt):
            raise MissingPass(f"the baseline cannot run {name}: {reason}")
    return baseline


def _runnable_targets(
    plan: Plan, say: Callable[[str], object]
) -> tuple[dict[str, Target], dict[str, str]]:
    """Returns the targets that opt can run, and why it cannot run the others.

    Only a twin's pass may be missing. Any other refusal is a mistake in a pipeline or a flag.
    """
    targets, left_out, lines = {}, {}, []
    builds = [plan.opt, *([plan.baseline.opt] if plan.baseline else [])]
    for target in map(plan.target, plan.settings.targets):
        for build in builds:
            if target.name in TWINS and (reason := target.with_flags(()).missing_from(build)):
                left_out[target.name] = reason if build is plan.opt else f"baseline: {reason}"
                lines.append(f"LLVM {build.version} cannot run {target.name}: {reason}")
                break
        else:
            target.require(plan.opt)
            if plan.baseline:
                plan.baseline.require(target, say, bool(plan.settings.seeds))
            targets[target.name] = target
    if not targets:
        raise MissingPass("\n".join(lines))
    for line in lines:
        say(f"{line}; it is left out")
    return targets, left_out
