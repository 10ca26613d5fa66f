"""From cases to outcomes: opt and the twin each run, and the target compares what they did."""

from __future__ import annotations

import gc
import signal
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import llref
from llref.upstream import Ending, Opt, OptRun
from miniopt.context import PassContext, Remark, UsageError
from miniopt.ir import InvalidIR, Module, normalize, parse_module, print_module
from miniopt.pipeline import Pipeline
from optdiff.batching import Bundle, bundles
from optdiff.case import Case, flag_values
from optdiff.stopwatch import Stopwatch
from optdiff.targets.target import InvalidOutput, Output, Target, Trial
from optdiff.verdict import Failure, Judgement, Kind, Outcome, Verdict, outcome_of

if TYPE_CHECKING:
    from llref import Effort, Input

_KINDS = {Ending.CRASH: Kind.CRASH, Ending.HANG: Kind.HANG, Ending.INVALID_OUTPUT: Kind.INVALID_IR}
_STDERR_CHARACTERS = 20_000
_TWIN_CHARACTERS_A_SECOND = 100_000  # ten times slower than any twin, on top of opt's own limit


class Unreadable(UsageError):
    """The opt under test does not accept a case as its input."""


@dataclass
class _Hearing:
    """What came of one module."""

    judgements: list[Judgement] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    """Of the module as a whole."""
    unsupported: str = ""
    """Why nothing in the module could be judged."""
    twin: Output | None = None


@dataclass(frozen=True)
class Judge:
    """Use it in a main thread: elsewhere nothing can interrupt a twin that loops."""

    target: Target
    opt: Opt
    effort: Effort | None = None
    """By default `llref.FUZZ`."""
    baseline: Opt | None = None
    """A failure of opt's that this build has too is dropped, and leaves only its verdict."""
    twin: bool = True
    """False leaves a transform's twin out."""
    stopwatch: Stopwatch = field(default_factory=Stopwatch, compare=False)

    def batch(self, cases: Sequence[Case], hints: Sequence[Input] = ()) -> list[Outcome]:
        """An outcome for each case, from as few runs of opt as possible."""
        if len(cases) == 1 or not self.target.shares_module:
            # opt flushes the processor's caches, so all its runs come first.
            runs = [(case, self._run_opt(case)) for case in cases]
            with _collector_paused():
                return [self._outcome(c, self._hear(c, run, hints), hints) for c, run in runs]
        outcomes: dict[int, Outcome] = {}
        for whole, bundle in bundles(cases):
            members = [cases[member] for member in bundle.members]
            with _collector_paused():
                judged = self._shared(whole, bundle, members, hints)
            outcomes.update(zip(bundle.members, judged, strict=True))
        return [outcomes[index] for index in range(len(cases))]

    def alone(self, case: Case, hints: Sequence[Input] = ()) -> Outcome:
        """The outcome with both outputs. Raises Unreadable if opt does not accept the case."""
        hearing = self._hear(case, run := self._run_opt(case), hints, alone=True)
        if run.ending is Ending.UNREADABLE:
            raise Unreadable(hearing.unsupported)
        transforms, twin = self.target.transforms, hearing.twin
        outputs = {"opt": run.stdout if transforms and run.code == 0 else run.stderr}
        if twin is not None:
            outputs["twin"] = print_module(twin.module) if transforms else twin.printed
        return replace(self._outcome(case, hearing, hints), outputs=outputs)

    def _single(self, case: Case, hints: Sequence[Input]) -> Outcome:
        return self._outcome(case, self._hear(case, self._run_opt(case), hints), hints)

    def _run_opt(self, case: Case) -> OptRun:
        with case.setup.staged() as arguments, self.stopwatch.stage("opt"):
            return self.opt.run(arguments, case.source)

    def _shared(
        self, whole: Case, bundle: Bundle, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome]:
        if len(cases) == 1:
            return [self._single(cases[0], hints)]
        hearing = self._hear(whole, run := self._run_opt(whole), hints, hasty=True)
        if hearing.failures or hearing.unsupported:
            pinned = self._by_name(whole, run, bundle, cases, hints)
            return pinned or self._by_halves(whole, hearing, cases, hints)
        parts = {member: _Hearing() for member in bundle.members}
        for judgement in hearing.judgements:
            parts[bundle.owners[judgement.function]].judgements.append(judgement)
        outcomes = []
        for case, part in zip(cases, parts.values(), strict=True):
            outcome = self._outcome(case, part, hints)
            outcomes.append(replace(outcome, whole=whole) if outcome.failures else outcome)
        if hearing.twin and hearing.twin.remarks:
            remarks: dict[int, tuple[Remark, ...]] = dict.fromkeys(bundle.members, ())
            for remark in hearing.twin.remarks:
                if (owner := bundle.owners.get(remark.function)) is not None:
                    remarks[owner] += (remark,)
            outcomes = [
                replace(o, remarks=r) for o, r in zip(outcomes, remarks.values(), strict=True)
            ]
        return outcomes

    def _by_name(
        self, whole: Case, run: OptRun, bundle: Bundle, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome] | None:
        """Sets apart the case that opt says it broke down on, if that one fails alone too."""
        with whole.setup.staged() as arguments, self.stopwatch.stage("opt"):
            culprit = self.opt.culprit(run, arguments, whole.source)
        if culprit not in bundle.owners:
            return None
        index = bundle.members.index(bundle.owners[culprit])
        if not _broke_down(outcome := self._single(cases[index], hints)):
            return None
        others = self.batch(cases[:index] + cases[index + 1 :], hints)
        return [*others[:index], outcome, *others[index:]]

    def _by_halves(
        self, whole: Case, hearing: _Hearing, cases: list[Case], hints: Sequence[Input]
    ) -> list[Outcome]:
        """Finds whose fault it is that a module failed as a whole, and judges the others."""
        if any(failure.kind is Kind.HANG for failure in hearing.failures):
            # Halving would wait out the limit at every level. If no case hangs, it was only slow.
            return [self._single(case, hints) for case in cases]
        middle = len(cases) // 2
        outcomes = self.batch(cases[:middle], hints) + self.batch(cases[middle:], hints)
        if hearing.failures and not any(map(_broke_down, outcomes)):
            outcomes[0] = replace(self._outcome(whole, hearing, hints), whole=whole)
        return outcomes

    def _outcome(self, case: Case, hearing: _Hearing, hints: Sequence[Input]) -> Outcome:
        outcome = outcome_of(hearing.judgements, hearing.failures)
        if hearing.unsupported and not hearing.failures:
            outcome = Outcome(Verdict.UNSUPPORTED, note=hearing.unsupported)
        if hearing.twin and hearing.twin.remarks:
            outcome = replace(outcome, remarks=tuple(hearing.twin.remarks))
        if self.baseline and outcome.verdict is Verdict.UPSTREAM_BUG:
            return self._regressions(case, outcome, self.baseline, hints)
        return outcome

    def _regressions(
        self, case: Case, outcome: Outcome, baseline: Opt, hints: Sequence[Input]
    ) -> Outcome:
        """Drops the failures that the baseline shares. One that it cannot judge stays."""
        witnesses = [llref.Input.from_json(f.witness) for f in outcome.failures if f.witness]
        other = replace(self, opt=baseline, baseline=None, twin=False)
        ported = self.target.port(case, baseline)
        try:
            before = other.alone(ported, [*witnesses, *hints])
        except Unreadable:
            return outcome
        if any(failure.kind is Kind.CRASH for failure in before.failures):
            with ported.setup.staged() as arguments:
                if baseline.refusal(arguments, ported.setup.triple):  # it only lacks a flag
                    return outcome
        wrong = {f.function for f in before.failures if f.verdict is Verdict.UPSTREAM_BUG}
        note = f"the baseline, LLVM {baseline.version}, gets it wrong too"

        def new(failures: Sequence[Failure]) -> tuple[Failure, ...]:
            return tuple(
                f
                for f in failures
                if f.verdict is not Verdict.UPSTREAM_BUG or f.function not in wrong
            )

        functions = tuple(
            replace(j, failures=new(j.failures), note=note) if new(j.failures) != j.failures else j
            for j in outcome.functions
        )
        kept = new(outcome.failures)
        return replace(
            outcome, failures=kept, functions=functions, note=note * (kept != outcome.failures)
        )

    def _hear(
        self,
        case: Case,
        run: OptRun,
        hints: Sequence[Input],
        alone: bool = False,
        hasty: bool = False,
    ) -> _Hearing:
        """With `hasty`, it stops at the first failure of the module as a whole."""
        stage, hearing = self.stopwatch.stage, _Hearing()
        with stage("read"):
            result = self._result(run, hearing)
            if hearing.unsupported or (hasty and hearing.failures):
                return hearing
            try:
                text = normalize(_with_layout(case.source, result))
            except InvalidIR as error:
                return replace(hearing, unsupported=f"LLVM 22 rejects the input: {error}")
            source = parse_module(text)
        if self.target.has_twin and (self.twin or not self.target.transforms):
            with case.setup.staged() as arguments:
                self._run_twin(text, source, flag_values(arguments), hearing)
        twin_failed = any(failure.verdict is Verdict.IMPL_BUG for failure in hearing.failures)
        opt_failed = len(hearing.failures) > twin_failed
        if opt_failed and not (hearing.twin and self.target.transforms):
            return hearing
        if twin_failed and (hasty or result is None):
            return hearing
        upstream = Output(result or source, run.stderr)
        effort = self.effort or llref.FUZZ
        trial = Trial(
            case.setup,
            self.opt,
            source,
            upstream,
            hearing.twin,
            effort,
            hints,
            alone,
            self.stopwatch,
        )
        with stage("compare"):
            try:
                hearing.judgements = list(self.target.compare(trial))
            except InvalidOutput as error:
                hearing.failures.append(Failure(Verdict.IMPL_BUG, Kind.INVALID_IR, "", str(error)))
                if not hasty:
                    hearing.judgements = list(self.target.compare(replace(trial, twin=None)))
        if opt_failed:  # the source has stood in for its output, so only the twin was on trial
            found = (failure for judgement in hearing.judgements for failure in judgement.failures)
            hearing.failures += [f for f in found if f.verdict is Verdict.IMPL_BUG]
            hearing.judgements = []
        if not alone and not hearing.failures:
            for output in filter(None, (Output(source), upstream, hearing.twin)):
                output.module.release()
        return hearing

    def _result(self, run: OptRun, hearing: _Hearing) -> Module | None:
        """opt's output, if it is a transform and there is one; otherwise notes what went wrong."""
        if run.ending is Ending.UNREADABLE:
            hearing.unsupported = f"LLVM {self.opt.version} rejects the input: {run.complaint}"
        elif run.ending is not Ending.OK:
            detail = f"opt: {run.exit}\n{run.stderr[-_STDERR_CHARACTERS:]}".strip()
            hearing.failures.append(Failure(Verdict.UPSTREAM_BUG, _KINDS[run.ending], "", detail))
        elif self.target.transforms:
            try:
                return parse_module(normalize(run.stdout))
            except InvalidIR as error:
                if detail := self.opt.rejection(run.stdout, self.opt.dialect.flags) or "":
                    hearing.failures.append(
                        Failure(Verdict.UPSTREAM_BUG, Kind.INVALID_IR, "", detail)
                    )
                else:
                    reason = str(error).partition("\n")[0].removeprefix("<string>:")
                    hearing.unsupported = f"opt's output is not IR that LLVM 22 reads: {reason}"
        return None

    def _run_twin(
        self, text: str, source: Module, flags: dict[str, str], hearing: _Hearing
    ) -> None:
        with self.stopwatch.stage("read"):
            module = parse_module(text) if self.target.transforms else source
        context = PassContext(flags)
        seconds = self.opt.limits.seconds + len(text) / _TWIN_CHARACTERS_A_SECOND
        try:
            with self.stopwatch.stage("twin"), _cpu_limit(seconds):
                Pipeline((), flags).retarget(module)
                self.target.twin(module, context)
        except _OutOfTime:
            detail = f"the twin did not end within {seconds:.0f} s\n{traceback.format_exc()}"
            hearing.failures.append(Failure(Verdict.IMPL_BUG, Kind.HANG, "", detail))
        except UsageError as error:
            hearing.unsupported = f"the twin declines: {error}"
        except (Exception, SystemExit):
            hearing.failures.append(
                Failure(Verdict.IMPL_BUG, Kind.CRASH, "", traceback.format_exc())
            )
        else:
            printed = "".join(f"{line}\n" for line in context.printed)
            hearing.twin = Output(module, printed, context.remarks)


def _broke_down(outcome: Outcome) -> bool:
    """Whether it failed as a whole. A failure that the baseline shares leaves only its verdict."""
    shared = outcome.verdict is Verdict.UPSTREAM_BUG and not outcome.failures
    return shared or any(not failure.function for failure in outcome.failures)


def _with_layout(text: str, result: Module | None) -> str:
    """opt infers a datalayout from the triple, and with it the alignments that are left out."""
    if result is None or not result.datalayout or "target datalayout" in text:
        return text
    return f'target datalayout = "{result.datalayout}"\n{text}'


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A module is cycles throughout. Python would walk them again and again while they live."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _OutOfTime(BaseException):
    """Not an Exception, so that a twin cannot catch it by accident."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    def expire(number: int, frame: object) -> None:
        raise _OutOfTime

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
