"""Drops the failures of opt that a baseline build has too, so that only regressions remain.

A failure that the baseline cannot judge stays. One that is dropped leaves its verdict behind.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from miniopt.ir import Module, parse_module
from miniopt.ir.structure import Matcher
from optdiff.compare.baseline import Baseline
from optdiff.compare.batching import excerpt
from optdiff.compare.module import Comparer, ModuleResult, Scope, compare_module
from optdiff.compare.outputs import opt_output
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import Failure, Judgement, Kind, Verdict, witnesses
from optdiff.targets.trial import Watch

if TYPE_CHECKING:
    from llref import Input

_ADDRESS = re.compile(r"0x[0-9a-f]+")


def without_shared_failures(
    comparer: Comparer, baseline: Baseline, case: Case, result: ModuleResult, hints: Sequence[Input]
) -> tuple[ModuleResult, bool]:
    """Returns the result without the baseline's failures, and whether the baseline could tell."""
    failing = [f for j in result.judgements for f in j.failures if _blames_opt(f)]
    breakdowns = list(filter(_blames_opt, result.failures))
    if not failing and not breakdowns:
        return result, True
    other = Comparer(comparer.target, baseline.opt, comparer.effort, False, comparer.stopwatch)
    ported = baseline.case_for(comparer.target, case, comparer.opt)
    run = other.run_opt(ported)
    if failing and comparer.target.transforms:
        output = opt_output(comparer.target, baseline.opt, run)
        if not isinstance(output, Module):
            return result, False
        return _narrowed(result, _beyond_output(comparer, result, failing, output), baseline), True
    before = compare_module(other, ported, run, [*witnesses(failing), *hints], Scope.CASE).outcome()
    has_crashed = any(failure.kind is Kind.CRASH for failure in before.failures)
    if has_crashed and ported.setup.refusal_by(baseline.opt):  # it only lacks a flag
        return result, True

    def is_shared(failure: Failure) -> bool:
        return _blames_opt(failure) and any(_is_same(failure, f) for f in before.failures)

    if any(map(is_shared, breakdowns)):
        kept = [failure for failure in result.failures if not is_shared(failure)]
        return replace(result, failures=kept, dropped=baseline.note), True
    # The reported input of a wrong analysis is shared, but another input may not be.
    shared = [failure.function for failure in failing if is_shared(failure)]
    again = _judge_again(comparer, result, shared, (), baseline_printed=run.stderr)
    remaining = {
        name: [f for f in again[name].failures if not is_shared(f)] if name in again else []
        for name in shared
    }
    return _narrowed(result, remaining, baseline), bool(before.functions)


def _beyond_output(
    comparer: Comparer, result: ModuleResult, failing: Sequence[Failure], theirs: Module
) -> dict[str, Sequence[Failure]]:
    """Finds each miscompiled function's failures on inputs that the baseline gets right."""
    assert result.trial is not None
    ours = result.trial.upstream.module
    same = Matcher(ours, theirs).same_named
    remaining: dict[str, Sequence[Failure]] = {failure.function: () for failure in failing}
    differing = [n for n in remaining if (ours.function(n) or theirs.function(n)) and not same(n)]
    again = _judge_again(comparer, result, differing, failing, baseline=theirs)
    for name in differing:
        if name in again and again[name].verdict is not Verdict.UNSUPPORTED:
            remaining[name] = again[name].failures
        else:
            del remaining[name]
    return remaining


def _judge_again(
    comparer: Comparer,
    result: ModuleResult,
    functions: Sequence[str],
    like: Sequence[Failure],
    baseline: Module | None = None,
    baseline_printed: str | None = None,
) -> dict[str, Judgement]:
    """Has the target compare some functions once more, now knowing the baseline's output."""
    if not functions or (first := result.trial) is None:
        return {}
    is_transform = comparer.target.transforms  # an analysis's output speaks of all functions
    source = parse_module(excerpt(result.text, functions)) if is_transform else first.source
    hints = [*witnesses(f for f in like if f.function in functions), *first.hints]
    trial = replace(first, source=source, twin=None, hints=hints, watch=Watch())
    trial = replace(trial, baseline=baseline, baseline_printed=baseline_printed)
    with comparer.stopwatch.stage("compare"):
        return {judgement.function: judgement for judgement in comparer.target.compare(trial)}


def _narrowed(
    result: ModuleResult, remaining: Mapping[str, Sequence[Failure]], baseline: Baseline
) -> ModuleResult:
    """Replaces opt's failures in each function of `remaining` by those that are listed there."""

    def narrowed(judgement: Judgement) -> Judgement:
        if (kept := remaining.get(judgement.function)) is None:
            return judgement
        others = (failure for failure in judgement.failures if not _blames_opt(failure))
        note = judgement.note if kept else baseline.note
        return replace(judgement, failures=(*kept, *others), note=note)

    return replace(result, judgements=list(map(narrowed, result.judgements)))


def _blames_opt(failure: Failure) -> bool:
    return failure.verdict is Verdict.UPSTREAM_BUG


def _is_same(one: Failure, other: Failure) -> bool:
    """Whether two builds break down at the same place, or make the same false claim."""
    if (one.verdict, one.kind, one.function) != (other.verdict, other.kind, other.function):
        return False
    if one.kind is Kind.CRASH:
        return len({_ADDRESS.sub("", stack_of(failure)) for failure in (one, other)}) == 1
    if one.kind is Kind.INVALID_IR:
        return _complaint(one) == _complaint(other)
    return one.kind is Kind.HANG or _claim(one) == _claim(other)


def _complaint(failure: Failure) -> str:
    """Returns the verifier's first message, without the binary's path and the place in the text."""
    lines = (line for line in failure.detail.splitlines() if not line.startswith("opt: signal"))
    return next(lines, "").rpartition("error: ")[2]


def _claim(failure: Failure) -> list[str]:
    """Returns the input and both values of a wrong analysis.

    Each release spells the claim its own way.
    """
    return [line for line in failure.detail.splitlines() if not line.startswith("claim:")]
