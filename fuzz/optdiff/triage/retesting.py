"""Judges variants of a failing case, and reads the outcomes the way that triage needs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import llref
from llref.upstream import Opt
from miniopt.context import RemarkKind
from miniopt.ir import Function, InvalidIR, Module, load_module, with_suffix
from optdiff.compare.baseline import Baseline
from optdiff.compare.batching import bundles
from optdiff.compare.judge import Judge
from optdiff.compare.outputs import Declined, opt_output, twin_output
from optdiff.model.case import Case
from optdiff.model.setup import Setup
from optdiff.model.symbols import with_suffixed_definitions
from optdiff.model.verdict import Failure, Kind, Outcome, Verdict, witnesses
from optdiff.targets.target import Target
from optdiff.targets.trial import Output
from optdiff.triage.hit import Hit

if TYPE_CHECKING:
    from llref import Effort, Run

_SUFFIX = re.compile(r"\.variant\d+")
_GROUP = re.compile(r"^attributes (#\d+) = \{(.*)\}$", re.MULTILINE)
_DECLARED_GROUP = re.compile(r"^(declare .*\)[\w ]* )(#\d+)$", re.MULTILINE)
_ENDLESS_FUEL = 1 << 17  # a 16-bit counter goes round
_LONG_RUN_SAMPLES = 32
_HINTS_A_RUN = 16  # every function of a run is tried on every hint


@dataclass(frozen=True)
class Retester:
    """A retester judges variants of failing cases, and tries their failing inputs first."""

    target: Target
    opt: Opt
    baseline: Baseline | None = None
    effort: Effort | None = None
    twin: bool = True
    is_beyond_stock: bool = False
    """Whether the baseline is the stock release, so that no failure seen here is that release's."""
    failures_only: bool = False
    """Whether a case that does not fail may be left undecided, which is quicker."""

    @property
    def _judge(self) -> Judge:
        judge = Judge(self.target, self.opt, self.effort, self.twin, baseline=self.baseline)
        return replace(judge, failures_only=self.failures_only)

    def suited_to(self, hits: Iterable[Hit]) -> Retester:
        """Returns a retester with more fuel and fewer inputs, if a failing input runs unusually
        long.
        """
        if all(length_of_run(one) < llref.FUZZ.fuel for one in hits):
            return self
        return replace(self, effort=llref.Effort(0, _LONG_RUN_SAMPLES, llref.THOROUGH.fuel))

    @property
    def thorough(self) -> Retester:
        return replace(self, effort=llref.THOROUGH)

    @property
    def hints_only(self) -> Retester:
        """Returns a retester that tries the inputs that it is given, and searches for no others."""
        effort = self.effort or llref.FUZZ
        return replace(self, effort=replace(effort, exhaustive_bits=0, samples=0, solver_seconds=0))

    @property
    def unconfirming(self) -> Retester:
        """Returns a retester that takes the JIT's word, and calls each mismatch a wrong value.

        Its failures only propose cases, which the interpreter then has to confirm.
        """
        return replace(self, effort=replace(self.effort or llref.FUZZ, confirms=False))

    @property
    def impatient(self) -> Retester:
        """Returns a retester that soon takes a target for endless. Such a failure is a guess."""
        effort = self.effort or llref.FUZZ
        is_usual = effort.fuel <= llref.FUZZ.fuel
        return (
            replace(self, effort=replace(effort, endless_fuel=_ENDLESS_FUEL)) if is_usual else self
        )

    def within(self, fuel: int) -> Retester:
        """Returns a retester that follows no run of the source for longer than this."""
        effort = self.effort or llref.FUZZ
        usual = min(effort.fuel, fuel) if effort.fuel <= llref.FUZZ.fuel else effort.fuel
        return replace(self, effort=replace(effort, fuel=usual, hint_fuel=fuel))

    def seeing(self, one: Hit) -> Retester:
        """Returns a retester that reproduces the hit.

        One that `check` found may need the thorough effort.
        """
        quick = self.suited_to([one])
        [outcome] = quick.outcomes([one.case], [one.failure])
        is_seen = failure_in(outcome, one.failure.verdict, one.failure.function)
        return quick if is_seen else self.thorough

    def outcomes(self, cases: Sequence[Case], like: Iterable[Failure] = ()) -> list[Outcome]:
        """Judges cases together, whatever their names. The inputs of `like` are tried first."""
        if len(cases) == 1 or not self.target.shares_module:
            return self._judge.batch(cases, witnesses(like))
        suffixes = [f".variant{n}" for n in range(len(cases))]
        hints = [hint.renamed(lambda name: _variants(name, suffixes)) for hint in witnesses(like)]
        renamed = list(map(_shareable, cases, suffixes))
        return [
            replace(outcome, failures=tuple(map(_unsuffixed, outcome.failures)))
            for outcome in self._judge.batch(renamed, hints)
        ]

    def breaks_down(self, cases: Sequence[Case]) -> bool:
        """Whether opt fails to give valid output for the cases together. Nothing is executed."""
        variants = [_shareable(case, f".variant{n}") for n, case in enumerate(cases)]
        outputs = (
            opt_output(self.target, self.opt, whole.run_by(self.opt))
            for whole, _ in bundles(variants)
        )
        return any(isinstance(output, Failure | Declined) for output in outputs)

    def departures_in(self, case: Case) -> frozenset[str]:
        """Runs the twin alone, and returns the departures that it remarks on."""
        output = twin_output(
            self.target, case.setup, load_module(case.source), self.opt.limits.seconds
        )
        return departures(output) if isinstance(output, Output) else frozenset()

    def retried(self, cases: Sequence[Case], failures: Sequence[Failure]) -> list[Outcome]:
        """Judges variants of different cases, each on the input that its own failure had."""
        size = _HINTS_A_RUN if self.target.shares_module else 1
        return [
            outcome
            for start in range(0, len(cases), size)
            for outcome in self.outcomes(
                cases[start : start + size], failures[start : start + size]
            )
        ]

    def alone(self, case: Case, like: Iterable[Failure] = ()) -> Outcome:
        """Judges one case, and keeps both outputs. Raises `Unreadable` if opt rejects the case."""
        return self._judge.alone(case, witnesses(like))

    def case_of(self, setup: Setup, module: Module) -> Case:
        text = setup.spelling(self.opt.dialect).print(module)
        return Case.of(replace(setup, datalayout="", triple=""), text)


def run_on_witness(case: Case, failure: Failure, fuel: int) -> Run | None:
    """Returns the source on the failing input, if the failure has one."""
    inputs = witnesses([failure])
    function = load_module(case.source).function(failure.function) if inputs else None
    try:
        return llref.Executable(function).run(inputs[0], fuel) if function else None
    except llref.Unsupported:  # an analysis is checked on a copy that may lack the cause
        return None


def optimized(tester: Retester, hit: Hit) -> Function | None:
    """Returns what the side that is wrong makes of the failing function."""
    side = "twin" if hit.failure.verdict is Verdict.IMPL_BUG else "opt"
    outputs = tester.hints_only.alone(hit.case, [hit.failure]).outputs
    try:
        return load_module(outputs[side]).function(hit.failure.function)
    except (InvalidIR, KeyError):
        return None


def rests_on_choice(tester: Retester, hit: Hit) -> bool:
    """Whether a freeze or an undef bears on the failing run. Either turns poison into a value."""
    inputs, function = witnesses([hit.failure]), optimized(tester, hit)
    if not inputs or function is None or function.is_declaration:
        return False
    run = llref.Executable(function).run(inputs[0])
    return not run.deterministic if run.status is llref.Status.RETURNED else not run.is_sure


def length_of_run(hit: Hit) -> int:
    """Returns the fuel that the source takes on the failing input, or 0 if there is none."""
    inputs = witnesses([hit.failure])
    function = load_module(hit.case.source).function(hit.failure.function) if inputs else None
    with suppress(llref.Unsupported):
        if function:
            return int(llref.Executable(function).sweep(llref.THOROUGH, inputs).iterations[0])
    return 0


def _shareable(case: Case, suffix: str) -> Case:
    """Returns a variant of a case that can share a module with the other variants.

    Its definitions get the suffix. Its declarations spell their attributes out, as a group's
    number would differ from variant to variant.
    """
    groups = dict(_GROUP.findall(case.text))
    text = _DECLARED_GROUP.sub(lambda found: found[1] + groups.get(found[2], ""), case.text)
    return Case(case.setup, with_suffixed_definitions(text, suffix))


def _variants(name: str, suffixes: Sequence[str]) -> list[str]:
    return [name, *(with_suffix(name, suffix) for suffix in suffixes if name[0] == "@")]


def _unsuffixed(failure: Failure) -> Failure:
    function, detail = (_SUFFIX.sub("", text) for text in (failure.function, failure.detail))
    inputs = (i.renamed(lambda name: [_SUFFIX.sub("", name)]) for i in witnesses([failure]))
    witness = next((input.to_json() for input in inputs), None)
    return replace(failure, function=function, detail=detail, witness=witness)


def failure_in(
    outcome: Outcome, verdict: Verdict, function: str = "", kinds: Collection[Kind] = tuple(Kind)
) -> Failure | None:
    """Returns the first failure of one side.

    One of the whole module is also one of each function.
    """
    for failure in outcome.failures:
        concerned = not function or failure.function in ("", function)
        if failure.verdict is verdict and failure.kind in kinds and concerned:
            return failure
    return None


def is_cleared(outcome: Outcome, verdict: Verdict, function: str = "") -> bool:
    """Whether one side is shown to be right. A case that gives no evidence clears nobody."""
    judged = next((j.verdict for j in outcome.functions if j.function == function), outcome.verdict)
    undecided = judged in (Verdict.INCONCLUSIVE, Verdict.UNSUPPORTED)
    return not undecided and failure_in(outcome, verdict, function) is None


def departures(outcome: Outcome | Output) -> frozenset[str]:
    return frozenset(r.name for r in outcome.remarks if r.kind is RemarkKind.DEPARTURE)
