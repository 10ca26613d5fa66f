"""The comparison for a pass that changes the IR: execution first, then structure."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import llref
from miniopt.ir import Function, GlobalAlias, print_function
from miniopt.ir.structure import Matcher
from optdiff.model.verdict import Failure, Judgement, Kind, Verdict
from optdiff.targets.changes import Change, Changes
from optdiff.targets.target import Target
from optdiff.targets.trial import Trial

if TYPE_CHECKING:
    from llref import Counterexample, Refinement

DISCARDABLE = ("linkonce", "linkonce_odr", "available_externally", "internal", "private")
# It is the very job of these passes to take functions out of sight.
_HIDING = re.compile(r"internalize|metarenamer|extract-blocks|name-anon-globals")
_IDLE = re.compile(r"(?:require|invalidate)<[^>]*>,")
_IDLE_BITS = 7
_DIFF_LINES = 60


class TransformTarget(Target):
    transforms = True

    def compare(self, trial: Trial) -> Iterator[Judgement]:
        comparison = Comparison(trial)
        for function in trial.watch.select(observed(trial)):
            yield comparison.judge(function)


def observed(trial: Trial) -> list[Function]:
    """The functions whose meaning opt has to keep.

    A module pass may change an internal function to suit its callers, or drop a function that
    every user has a copy of. A function pass sees no caller, so all that it touches counts.
    """
    after, definitions = trial.upstream.module, trial.source.definitions
    locals_count = trial.alone and any(f.is_local for f in definitions) and _per_function(trial)
    hiding = _HIDING.search(trial.setup.passes)
    kept = {f.name for f in after.definitions if locals_count or not f.is_local}
    return [
        function
        for function in definitions
        if (locals_count or not function.is_local)
        and (function.name in kept or not (hiding or function.linkage in DISCARDABLE))
    ]


def _per_function(trial: Trial) -> bool:
    passes = _IDLE.sub("", trial.setup.passes)
    nested = trial.setup.with_flags(f"-passes=function({passes})")
    with nested.staged() as arguments:
        return bool(passes) and trial.opt.refusal(arguments) is None


class Comparison:
    """Judges the functions of one trial. Results that are the same are executed once."""

    def __init__(self, trial: Trial, blamed: Verdict = Verdict.UPSTREAM_BUG) -> None:
        self._trial, self._blamed = trial, blamed
        upstream, twin = trial.upstream.module, trial.twin and trial.twin.module
        self._changes = Changes(trial.source, upstream, trial.setup.passes)
        self._agreeing = Matcher(upstream, twin) if twin else None

    def judge(self, source: Function) -> Judgement:
        trial, name = self._trial, source.name
        if isinstance(trial.upstream.module.globals.get(name), GlobalAlias):
            return Judgement(name, Verdict.UNSUPPORTED, note="it became an alias", fired=True)
        theirs = trial.upstream.module.function(name)
        change = self._changes.of(name)
        fired = change in (Change.MERGED, Change.TRANSFORMED)
        is_same = change in (Change.NONE, Change.MERGED)
        baseline = trial.baseline.function(name) if trial.baseline else None
        is_idle = change is not Change.TRANSFORMED
        checks = [self._check(source, source if is_same else theirs, baseline, is_idle)]
        failures = _failures(self._blamed, name, checks[0])
        same = False
        if trial.twin and self._agreeing:
            ours = trial.twin.module.function(name)
            same = self._agreeing.same_named(name)
            if not same:
                trial.twin.verify()
                checks.append(self._check(source, ours))
            failures += _failures(Verdict.IMPL_BUG, name, checks[-1])
            if theirs and ours and not same and not failures and all(map(_passed, checks)):
                failures = [Failure(Verdict.DIVERGE, Kind.DIVERGENCE, name, _diff(theirs, ours))]
        judgement = _judgement(name, checks, failures)
        remarks = trial.twin.remarks_on(name) if trial.twin else ()
        return replace(judgement, fired=fired, matched=fired and same, remarks=remarks)

    def _check(
        self,
        source: Function,
        result: Function | None,
        baseline: Function | None = None,
        is_idle: bool = False,
    ) -> Refinement | str:
        """Executes both, or gives a string that says why there is nothing to execute.

        `is_idle` says that the pass did nothing. A batch then spends only enough inputs to tell
        whether the function is defined.
        """
        if result is None or result.is_declaration:
            return "the function is no longer defined"
        if result.function_type is not source.function_type:
            return f"its type changed from {source.function_type} to {result.function_type}"
        effort = self._trial.watch.effort(self._trial.effort)
        if result is source and self._trial.failures_only:
            return llref.Refinement(llref.Answer.INCONCLUSIVE, note="it was not executed")
        if is_idle and not (self._trial.alone or effort.rounds):
            effort = replace(effort, exhaustive_bits=_IDLE_BITS, samples=1 << _IDLE_BITS)
        if result is source:
            effort = replace(effort, solver_seconds=0)
        with self._trial.stopwatch.stage("oracle"):
            return llref.check_refinement(
                source,
                result,
                effort,
                self._trial.hints,
                baseline,
                self._trial.setup.reorders_floats,
            )


def _passed(check: Refinement | str) -> bool:
    return not isinstance(check, str) and check.has_passed


def _failures(verdict: Verdict, name: str, check: Refinement | str) -> list[Failure]:
    if isinstance(check, str):
        return [Failure(verdict, Kind.NEW_UB, name, f"@{name} cannot be called as before: {check}")]
    if check.is_suspect:
        return [Failure(verdict, Kind.WRONG_VALUE, name, check.note)]
    if (example := check.counterexample) is None:
        return []
    return [_failure(verdict, name, example, f"\n{check.coverage.describe()}.")]


def _failure(verdict: Verdict, name: str, example: Counterexample, closing: str = "") -> Failure:
    detail = example.describe() + closing
    return Failure(verdict, Kind(example.kind), name, detail, example.input.to_json())


def _judgement(name: str, checks: list[Refinement | str], failures: list[Failure]) -> Judgement:
    executed = [check for check in checks if not isinstance(check, str)]
    if not executed:
        return Judgement(name, failures[0].verdict, tuple(failures))
    telling = next((check for check in executed if not _passed(check)), executed[0])
    if failures:
        verdict = failures[0].verdict
    elif _passed(telling):
        verdict = Verdict.AGREE
    else:
        unsupported = telling.answer is llref.Answer.UNSUPPORTED
        verdict = Verdict.UNSUPPORTED if unsupported else Verdict.INCONCLUSIVE
    coverage, gap = executed[0].coverage, executed[0].accepted
    return Judgement(
        name,
        verdict,
        tuple(failures),
        inputs=executed[0].inputs,
        defined_inputs=executed[0].defined_inputs,
        note=telling.describe(),
        blocks=coverage.blocks,
        blocks_reached=coverage.reached,
        unreached=coverage.unreached,
        accepted=(_failure(Verdict.UPSTREAM_BUG, name, gap),) if gap else (),
    )


def _diff(theirs: Function, ours: Function) -> str:
    left, right = (print_function(function).splitlines() for function in (theirs, ours))
    lines = list(difflib.unified_diff(left, right, "opt", "twin", lineterm=""))
    return "\n".join(lines[:_DIFF_LINES]) or "They differ in attributes, metadata or a callee."
