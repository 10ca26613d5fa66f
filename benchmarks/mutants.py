"""How many mechanical faults in the twins a minute of fuzzing finds.

A fault drops or negates one condition in a twin's legality checks or departures. Each case runs
once through the sound twin, which shows the faults that would turn a condition there. Only those
run on it too, and only a changed result goes to the real comparison with opt.

A fault *falls* if `fuzz --strict` would report it on one of the cases that it gets through in a
CPU-minute: an `impl-bug` or a `diverge` that the sound twin does not have there, or a known bug
that has lost its cause. It *changes a result* if, on any input tried, the twin breaks down, builds
other IR, states a count of another value, or loses such a cause.
"""

import pkgutil
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import chain, count, islice
from pathlib import Path

import click

import harness
import llref
import upstream_tests
from conditions import Change, Fault, faults_in, probed
from llref.analyses.audit import audit
from llref.analyses.formulas import Unreadable
from llref.analyses.trip_counts import read_claims, sections
from miniopt.context import RemarkKind
from miniopt.ir import InvalidIR, normalize, parse_module, print_module
from miniopt.ir.structure import Matcher
from optdiff.campaign.cases import CaseStream
from optdiff.compare.judge import Judge
from optdiff.compare.module import Scope, compare_module
from optdiff.compare.outputs import twin_output
from optdiff.model.case import Case, setups_in
from optdiff.model.stopwatch import cpu_seconds
from optdiff.model.verdict import Verdict
from optdiff.targets import name_for, resolve
from optdiff.targets.trial import Output
from optdiff.triage.causes import find_hits

ROOT = Path(__file__).parent.parent
# Each twin's packages. IR2Vec has no legality check, and no departure.
PACKAGES = {
    "aggressive-instcombine": ("transforms.trunc_instcombine", "transforms.idioms"),
    "select-optimize": ("transforms.select_optimize",),
    "iroutliner": ("transforms.ir_outliner", "analysis.similarity"),
    "scalar-evolution": ("analysis.scev",),
}
# These modules only weigh costs, read flags or print.
NOT_LEGALITY = {"base_heuristics", "loop_heuristics", "cycles", "profit", "options", "report"}
# The limits on the work for one fault. One that reaches a limit within the minute has survived.
MOST_RUNS, MOST_COMPARISONS = 1500, 12
# Most of the time goes to faults that change nothing. After so many runs they are planted together.
QUIET_RUNS = 40
TWIN_SECONDS = 2  # a hundred times what a sound twin takes
WRONG, DIFFERENT, LOST_CAUSE = "impl-bug", "diverge", "a known bug loses its cause"


def faults_of(twin: str) -> list[Fault]:
    modules = []
    for name in PACKAGES[twin]:
        package = import_module(f"miniopt.{name}")
        inside = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        modules += [package.__name__, *(found.name for found in inside)]
    return [f for m in modules if m.rpartition(".")[2] not in NOT_LEGALITY for f in faults_in(m)]


@dataclass(eq=False)
class Fate:
    fault: Fault
    runs: int = 0
    comparisons: int = 0
    changed_on: str = ""
    """The first input on which the fault changed a result."""
    reported_as: str = ""
    """The strongest report of the real comparison."""
    fell_at: int = 0
    """The number of cases up to the first report, if that came within the minute."""


class Switch:
    """The probe: it notes which way each condition went, or applies faults."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.indices = {c: n for n, c in enumerate(dict.fromkeys(f.condition for f in faults))}
        self._seen: set[tuple[int, bool]] = set()
        self._planted: dict[int, Change] = {}

    def __call__(self, index: int, value: object) -> object:
        truth = bool(value)
        if not self._planted:
            self._seen.add((index, truth))
        elif index in self._planted and self._planted[index].of(truth) != truth:
            return not truth
        return value

    def plant(self, *faults: Fault) -> None:
        self._planted = {self.indices[fault.condition]: fault.change for fault in faults}
        self._seen.clear()

    def would_turn(self, fault: Fault) -> bool:
        """Tells whether the fault would have made a difference to the sound run just made."""
        index, change = self.indices[fault.condition], fault.change
        return any((index, t) in self._seen and change.of(t) != t for t in (True, False))


class Subject:
    """One case, with the sound twin's result. It is made while no fault is planted."""

    def __init__(self, judge: Judge, switch: Switch, case: Case) -> None:
        self._judge, self._switch, self._case = judge, switch, case
        self._text = normalize(case.source)
        self.sound = self._twin()

    def _twin(self):
        module = parse_module(self._text)
        return twin_output(self._judge.target, self._case.setup, module, TWIN_SECONDS)

    @cached_property
    def _sound_text(self) -> str:
        return print_module(self.sound.module)

    @cached_property
    def _run(self):
        return self._judge.run_opt(self._case)

    def _reports(self, *faults: Fault) -> set[tuple[str, str]]:
        """Runs the real comparison, and returns each report with its function."""
        judge, case = self._judge, self._case
        self._switch.plant(*faults)
        outcome = compare_module(judge, case, self._run, (), Scope.CASE).outcome()
        reports = {(failure.verdict.value, failure.function) for failure in outcome.failures}
        for hit in find_hits(judge.target, judge.opt, [case], [outcome]):
            if hit.failure.verdict is Verdict.UPSTREAM_BUG and not hit.cause:
                reports.add((LOST_CAUSE, ""))
        return reports

    @cached_property
    def _sound_reports(self) -> set[tuple[str, str]]:
        return self._reports()

    def _effect(self, *faults: Fault) -> tuple[bool, bool]:
        """Tells whether the faults change the result, and whether a departure goes unnamed."""
        self._switch.plant(*faults)
        if not isinstance(output := self._twin(), Output):
            return True, False
        return self._differs(output), not _departures(self.sound) <= _departures(output)

    def suspects(self, fates: list[Fate]) -> list[Fate]:
        """Leaves out the faults that have long changed nothing, if together they change nothing."""
        quiet = {f.fault.condition: f for f in fates if f.runs >= QUIET_RUNS and not f.changed_on}
        cleared = self._cleared(list(quiet.values())) if len(quiet) > 1 else []
        return [fate for fate in fates if fate not in cleared]

    def _cleared(self, fates: list[Fate]) -> list[Fate]:
        if not any(self._effect(*(fate.fault for fate in fates))):
            return fates
        halves = fates[::2], fates[1::2]
        return [fate for half in halves if len(half) > 1 for fate in self._cleared(half)]

    def try_out(self, fate: Fate, place: str) -> None:
        fate.runs += 1
        is_changed, loses_departure = self._effect(fate.fault)
        if not is_changed and not loses_departure:
            return
        fate.comparisons += is_changed
        new = {report for report, _ in self._reports(fate.fault) - self._sound_reports}
        ranked = (WRONG, LOST_CAUSE, DIFFERENT)
        fate.reported_as = next((r for r in ranked if r in new or r == fate.reported_as), "")
        if is_changed or LOST_CAUSE in new:
            fate.changed_on = fate.changed_on or place

    def _differs(self, output: Output) -> bool:
        if not self._judge.target.transforms:
            return output.printed != self.sound.printed and self._claims_differ(output)
        try:
            if (text := print_module(output.module)) == self._sound_text:
                return False
            same = Matcher(self.sound.module, parse_module(normalize(text))).same_named
        except Exception:  # a mangled module may not even print
            return True
        return not all(same(function.name) for function in self.sound.module.definitions)

    def _claims_differ(self, output: Output) -> bool:
        """Two spellings of one count are one result, unless it rests on predicates."""
        before, after = sections(self.sound.printed), sections(output.printed)
        for function in self.sound.module.definitions:
            if (old := before[function.name]) == (new := after[function.name]):
                continue
            try:
                sides = [read_claims(old), read_claims(new)]
                stated = [{(c.subject, c.is_predicated) for c in s if c.count} for s in sides]
                if stated[0] != stated[1]:
                    return True
                if sides[0] != sides[1]:
                    found = audit(function, *sides)
                    if found.differences or any(found.refutations):
                        return True
            except (Unreadable, llref.Unsupported):
                return True
        return False


def _departures(output: Output) -> set[str]:
    return {remark.name for remark in output.remarks if remark.kind is RemarkKind.DEPARTURE}


def hunt(judge: Judge, fates: list[Fate], inputs: Iterable[tuple[str, Case]], timed: bool) -> None:
    """Tries the faults on the inputs. If those are `timed`, a report makes a fault fall."""

    def is_open(fate: Fate) -> bool:
        is_settled = fate.reported_as in (WRONG, LOST_CAUSE) if timed else fate.changed_on
        return not is_settled and fate.runs < MOST_RUNS and fate.comparisons < MOST_COMPARISONS

    switch = Switch(fate.fault for fate in fates)
    with probed(switch.indices, switch):
        for number, (place, case) in enumerate(inputs, 1):
            if not (fates := list(filter(is_open, fates))):
                return
            switch.plant()
            try:
                subject = Subject(judge, switch, case)
            except InvalidIR:  # a stored case may be in the syntax of an older release
                continue
            turned = [fate for fate in fates if switch.would_turn(fate.fault)]
            for fate in subject.suspects(turned) if isinstance(subject.sound, Output) else ():
                subject.try_out(fate, place)
                if timed and fate.reported_as:
                    fate.fell_at = fate.fell_at or number


def generated(target, opt, seed: int) -> Iterator[tuple[str, Case]]:
    stream = CaseStream(target, opt.dialect, seed)
    cases = chain.from_iterable(map(stream.batch, count()))
    return ((f"case {number}", case) for number, case in enumerate(cases))


def written(target, opt, llvm_tests: Path | None) -> Iterator[tuple[str, Case]]:
    """Yields the twin's cases in the corpus and the tests, and LLVM's own."""
    for file in sorted([*ROOT.glob("corpus/**/*.ll"), *ROOT.glob("tests/miniopt/**/*.ll")]):
        for setup in setups_in(text := file.read_text(), file):
            if name_for(setup) == target.name:
                yield str(file.relative_to(ROOT)), Case.of(setup, text)
    for file, case in upstream_tests.cases_in(target, opt, llvm_tests, "") if llvm_tests else ():
        yield file.name, case


def cases_a_minute(target, opt, seed: int) -> int:
    """Times a short real run on one core, with its start-up and its triage."""
    cases, start = 15 * target.batch_size, cpu_seconds()
    with tempfile.TemporaryDirectory() as out:
        options = ["--cases", cases, "--seed", seed, "--jobs", 1, "--opt", opt.path, "--out", out]
        run = harness.optdiff("fuzz", target.name, *options)
    if run.returncode not in (0, 1):
        raise click.ClickException(f"optdiff fuzz {target.name} failed:\n{run.stderr}")
    return round(cases * 60 / (cpu_seconds() - start))


@harness.benchmark
@click.argument("twins", nargs=-1, type=click.Choice(list(PACKAGES)))
@click.option("--sample", default=150, show_default=True, help="Of all the twins' faults.")
@click.option("--seed", default=1, show_default=True, help="For the sample and for the cases.")
@click.option("--only", help="Instead of a sample, the faults whose description matches this.")
@click.option("--minute", type=int, help="The cases in a minute.  [default: measured]")
@click.option("--beyond", default=3.0, show_default=True, help="Further minutes for survivors.")
@click.option("--llvm-tests", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(report, opt, twins, sample, seed, only, minute, beyond, llvm_tests):
    """Try a sample of faults, or that part of it which lies in the TWINS.

    A survivor is then tried on the corpus, the tests' files, LLVM's tests if --llvm-tests names
    llvm/test, and the cases that follow, to see whether it changes a result at all.
    """
    every = [(twin, fault) for twin in PACKAGES for fault in faults_of(twin)]
    chosen = random.Random(seed).sample(every, min(sample, len(every)))
    chosen = [pair for pair in every if re.search(only, str(pair[1]))] if only else chosen
    opt = replace(opt, limits=replace(opt.limits, seconds=TWIN_SECONDS))
    rows, totals, results = [], Counter(), []
    for twin in twins or PACKAGES:
        fates = [Fate(fault) for owner, fault in sorted(chosen) if owner == twin]
        if not fates:
            continue
        target = resolve(twin)
        judge, stream = Judge(target, opt), generated(target, opt, seed)
        cases = minute or cases_a_minute(target, opt, seed)
        hunt(judge, fates, islice(stream, cases), timed=True)
        unchanged = [fate for fate in fates if not fate.changed_on]
        for fate in unchanged:
            fate.runs = min(fate.runs, QUIET_RUNS)
        harness.progress(f"{twin}: {len(unchanged)} of {len(fates)} changed none of {cases} cases")
        further = chain(written(target, opt, llvm_tests), islice(stream, int(beyond * cases)))
        hunt(judge, unchanged, further, timed=False)
        tally = Counter(sampled=len(fates))
        for fate in fates:
            is_drop = fate.fault.change is not Change.NEGATED
            tally.update(changes=bool(fate.changed_on), falls=bool(fate.fell_at))
            tally.update(drops=is_drop and bool(fate.changed_on))
            tally.update(fallen_drops=is_drop and bool(fate.fell_at))
            tally["by default"] += bool(fate.fell_at) and fate.reported_as != DIFFERENT
            results.append([str(fate.fault), _fate_in_words(fate, cases)])
            harness.progress(": ".join(results[-1]))
        faults = sum(owner == twin for owner, _ in every)
        rows.append([twin, faults, cases, *map(tally.__getitem__, _COUNTS)])
        totals += tally
    report.table("Faults", ["fault", "fate"], results)
    report.table("Twins", ["twin", "faults", "cases a minute", *_COUNTS], rows)
    for name in _COUNTS:
        report.figure(name, totals[name])
    share = totals["falls"] / max(totals["changes"], 1)
    report.figure("falls, of those that change a result", share, at_least=0.9, spec=".1%")
    share = totals["fallen_drops"] / max(totals["drops"], 1)
    report.figure("the same, without the negations", share, spec=".1%")


_COUNTS = ("sampled", "changes", "falls", "by default")


def _fate_in_words(fate: Fate, minute: int) -> str:
    if fate.fell_at:
        return f"falls after {60 * fate.fell_at / minute:.1f} s, {fate.reported_as}"
    if fate.changed_on:
        return f"SURVIVES, but changes {fate.changed_on} ({fate.reported_as or 'not reported'})"
    return "changes nothing" if fate.runs else "changes nothing, and never turns its condition"


if __name__ == "__main__":
    main()
