"""Compares one module after opt has run on it.

    opt's run -> read its output -> read the source -> run the twin -> Target.compare

If one side breaks down, the other is still checked against the source.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

import llref
from llref.upstream import Opt, OptRun
from llref.upstream.process import Meanwhile
from miniopt.ir import InvalidIR, Module, normalize, parse_module
from miniopt.ir.structure import Matcher
from optdiff.compare.batching import excerpt
from optdiff.compare.outputs import Declined, opt_output, twin_output
from optdiff.model.case import Case
from optdiff.model.stopwatch import Stopwatch
from optdiff.model.verdict import Failure, Judgement, Kind, Outcome, Verdict, outcome_of
from optdiff.targets.target import Target
from optdiff.targets.trial import InvalidOutput, Output, Trial, Watch

if TYPE_CHECKING:
    from llref import Effort, Input

_TWIN_CHARACTERS_A_SECOND = 100_000  # ten times slower than any twin, on top of opt's own limit


class Scope(Enum):
    """The scope says what a module holds, which decides how much work it is worth."""

    BATCH = auto()
    """It holds many cases. If it fails as a whole it will be split, so nothing more is checked."""
    CASE = auto()
    ALONE = auto()
    """It is one case that a person will look at, so both outputs are kept."""


@dataclass(frozen=True)
class Comparer:
    """A comparer holds the configuration under which modules are compared."""

    target: Target
    opt: Opt
    effort: Effort | None = None
    """How hard the oracle tries. The default is `llref.FUZZ`."""
    twin: bool = True
    """Whether a transform's twin is run. An analysis's twin always is."""
    stopwatch: Stopwatch = field(default_factory=Stopwatch, compare=False)
    failures_only: bool = field(default=False, kw_only=True)
    """Whether only failures are of interest, so that an unchanged function need not be executed."""
    watch: Watch = field(default_factory=Watch, kw_only=True, compare=False)

    def run_opt(self, case: Case, meanwhile: Meanwhile = None) -> OptRun:
        with self.stopwatch.stage("opt"):
            return case.run_by(self.opt, meanwhile=meanwhile)


@dataclass(frozen=True)
class ModuleResult:
    """This is what the comparison of one module found."""

    judgements: Sequence[Judgement] = ()
    failures: Sequence[Failure] = ()
    """The failures that no judgement holds, such as a crash."""
    unsupported: str = ""
    """The reason why the module could not be judged in full."""
    trial: Trial | None = None
    """The modules that were compared, if the comparison got that far."""
    text: str = ""
    """The source as LLVM 22 prints it."""
    dropped: str = ""
    """The reason why a breakdown of opt was taken out of `failures`, if one was."""

    @property
    def twin(self) -> Output | None:
        return self.trial.twin if self.trial else None

    def outcome(self) -> Outcome:
        outcome = outcome_of(self.judgements, self.failures, self.twin.remarks if self.twin else ())
        if self.dropped:
            return replace(outcome, verdict=Verdict.UPSTREAM_BUG, note=self.dropped)
        if self.unsupported and not outcome.findings():
            return Outcome(Verdict.UNSUPPORTED, note=self.unsupported)
        return outcome

    def release(self) -> None:
        """Breaks the modules' reference cycles, so that they are freed without the collector."""
        if self.trial and not self.failures:  # a twin that failed may have mangled its module
            for output in filter(None, (Output(self.trial.source), self.trial.upstream, self.twin)):
                output.module.release()


def compare_module(
    comparer: Comparer, case: Case, run: OptRun, hints: Sequence[Input], scope: Scope
) -> ModuleResult:
    """Judges each function of `case`, given opt's run on it. `hints` are inputs to try first."""
    target = comparer.target
    with comparer.stopwatch.stage("read"):
        output = opt_output(target, comparer.opt, run)
        if isinstance(output, Declined):
            return ModuleResult(unsupported=output.reason)
        broken = [output] if isinstance(output, Failure) else []
        if broken and scope is Scope.BATCH:
            return ModuleResult(failures=broken)
        optimized = output if isinstance(output, Module) else None
        try:
            text = normalize(_with_layout(case.source, optimized))
        except InvalidIR as error:
            return ModuleResult((), broken, f"LLVM 22 rejects the input: {error}")
        source = parse_module(text)
    # Where opt gave no module, the source stands in for its output.
    upstream, effort = Output(optimized or source, run.stderr), comparer.effort or llref.FUZZ
    alone = scope is Scope.ALONE
    trial = Trial(
        case.setup, comparer.opt, source, upstream, None, effort, hints, alone, comparer.stopwatch
    )
    trial = replace(trial, failures_only=comparer.failures_only, watch=comparer.watch)
    result = ModuleResult(failures=broken, trial=trial, text=text)
    if not target.has_twin or (target.transforms and not comparer.twin):
        return result if broken else _judged(target, result, trial)
    if optimized and target.twin_mostly_matches and not alone:
        return _compare_differences(target, result, trial)
    with comparer.stopwatch.stage("read"):
        module = parse_module(text) if target.transforms else source
    result = _with_twin(target, result, trial, module)
    if not target.transforms and result.failures:
        return result
    if result.twin:
        result = _judged(target, result, replace(trial, twin=result.twin))
    if broken:  # only the twin was checked, so the module has no judgements
        found = (failure for judgement in result.judgements for failure in judgement.failures)
        wrong = [failure for failure in found if failure.verdict is Verdict.IMPL_BUG]
        return replace(result, judgements=(), failures=[*result.failures, *wrong])
    has_lost_twin = bool(result.failures or result.unsupported)
    return _judged(target, result, trial) if has_lost_twin and scope is not Scope.BATCH else result


def _compare_differences(target: Target, result: ModuleResult, trial: Trial) -> ModuleResult:
    """Judges opt first, so that the twin can change the source itself and not a second copy.

    Only the functions on which the two sides differ, or fail, are then read and judged again.
    """
    first = _judged(target, result, trial)
    defined = {function.name for function in trial.source.definitions}
    first = _with_twin(target, first, trial, trial.source)
    if (twin := first.twin) is None:
        return first
    with trial.stopwatch.stage("compare"):
        same = Matcher(trial.upstream.module, twin.module).same_named
        disputed = {j.function for j in first.judgements if j.failures or not same(j.function)}
    second = first
    if disputed:
        with trial.stopwatch.stage("read"):
            source = parse_module(excerpt(first.text, sorted(disputed)))
        twin = replace(twin, settled=defined.difference(source.globals))
        second = _judged(target, first, replace(trial, source=source, twin=twin))
        if second.failures:
            return second
    again = {judgement.function: judgement for judgement in second.judgements}
    judgements = [
        again[j.function]
        if j.function in disputed
        else replace(j, matched=j.fired, remarks=twin.remarks_on(j.function))
        for j in first.judgements
    ]
    return replace(first, judgements=judgements)


def _with_twin(target: Target, result: ModuleResult, trial: Trial, module: Module) -> ModuleResult:
    """Runs the twin on `module`, and adds its output or its failure to the result."""
    seconds = trial.opt.limits.seconds + len(result.text) / _TWIN_CHARACTERS_A_SECOND
    with trial.stopwatch.stage("twin"):
        output = twin_output(target, trial.setup, module, seconds)
    if isinstance(output, Failure):
        return replace(result, failures=[*result.failures, output])
    if isinstance(output, Declined):
        return replace(result, unsupported=output.reason)
    return replace(result, trial=replace(trial, twin=output))


def _judged(target: Target, result: ModuleResult, trial: Trial) -> ModuleResult:
    """Gives the result the target's judgements, or else a failure for the twin's invalid IR."""
    with trial.stopwatch.stage("compare"):
        try:
            return replace(result, judgements=list(map(trial.watch.judged, target.compare(trial))))
        except InvalidOutput as error:
            invalid = Failure(Verdict.IMPL_BUG, Kind.INVALID_IR, "", str(error))
            return replace(result, failures=[*result.failures, invalid])


def _with_layout(text: str, optimized: Module | None) -> str:
    """Gives the source the datalayout that opt inferred, which decides omitted alignments."""
    if optimized is None or not optimized.datalayout or "target datalayout" in text:
        return text
    return f'target datalayout = "{optimized.datalayout}"\n{text}'
