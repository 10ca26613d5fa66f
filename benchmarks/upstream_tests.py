"""How often the twins give opt's answer on the tests that LLVM has for their passes."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import click

import harness
from llref.analyses.trip_counts import sections
from miniopt.analysis import scev
from miniopt.context import RemarkKind
from miniopt.ir import load_module, print_function
from miniopt.ir.files import read_source
from miniopt.ir.structure import Matcher
from miniopt.transforms import ir_outliner
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.model.verdict import Kind, Outcome, Verdict
from optdiff.targets import resolve
from optdiff.targets.iroutliner.selectors import same_but_for_chance

# For each twin, its tests and the flags to take from their RUN lines.
SUITES = {
    "iroutliner": ("Transforms/IROutliner/*.ll", ir_outliner.FLAGS),
    "scalar-evolution": ("Analysis/ScalarEvolution/*.ll", scev.FLAGS),
    "aggressive-instcombine": ("Transforms/AggressiveInstCombine/**/*.ll", ("mtriple", "mattr")),
    "select-optimize": ("CodeGen/X86/select-optimize.ll", ("mtriple", "mcpu")),
}
COUNT = re.compile(r"^Loop .*: (?!Pred)(?!.*Unpredictable).*count is ", re.MULTILINE)


class Result(NamedTuple):
    """This is the comparison of a file or, for an analysis, of one function."""

    name: str
    difference: str
    """The lines in which the two outputs differ. It is empty if they match."""
    departures: frozenset[str]


def cases_in(target, opt, folder: Path, only: str) -> Iterator[tuple[Path, Case]]:
    """Yields each test that opt still reads, with the flags of its first RUN line."""
    pattern, flags = SUITES[target.name]
    for file in sorted(folder.glob(pattern)):
        text = file.read_text(errors="replace")
        if not re.search(only, file.name) or (read := opt.run(["-S"], text)).code != 0:
            continue
        # Some tests have broken debug information, which only the slower reader drops.
        body = read_source(file).normalized if "!DICompileUnit" in text else read.stdout
        run = re.search(r"RUN:(.*\\\n)*.*", text)
        words = re.findall(r" -+([-\w]+)(?:[= ](?![-<%|])(\S+))?", run[0] if run else "")
        given = [f"-{name}={value or 'true'}" for name, value in words if name in flags]
        case = Case.of(target.setup(opt.dialect).with_flags(*given), body)
        yield file, Case(target.fit(case.setup, load_module(case.source)), case.text)


def diff(theirs: str, ours: str) -> str:
    lines = difflib.unified_diff(theirs.splitlines(), ours.splitlines(), "opt", "twin", lineterm="")
    return "\n".join(lines) or "They differ in attributes, metadata or a callee."


def departures(remarks) -> frozenset[str]:
    return frozenset(remark.name for remark in remarks if remark.kind is RemarkKind.DEPARTURE)


def of_transform(name: str, outcome: Outcome) -> Iterator[Result]:
    if broken := [failure for failure in outcome.failures if not failure.function]:
        yield Result(name, broken[0].detail, departures(outcome.remarks))
        return
    if "twin" not in outcome.outputs:
        yield Result(name, outcome.note, frozenset())
        return
    theirs, ours = (load_module(outcome.outputs[side]) for side in ("opt", "twin"))
    names, same = {f.name for f in (*theirs.definitions, *ours.definitions)}, Matcher(theirs, ours)
    names = {name for name in names if not name.startswith("outlined_ir_func")}
    differing = {name for name in names if not same.same_named(name)}
    differing = differing and differing.difference(same_but_for_chance(theirs, ours))
    texts = ("".join(map(print_function, module.definitions)) for module in (theirs, ours))
    yield Result(name, diff(*texts) if differing else "", departures(outcome.remarks))


def of_analysis(name: str, outcome: Outcome) -> Iterator[Result]:
    """A function counts if either side bounds one of its loops."""
    if not outcome.functions and outcome.verdict is not Verdict.INCONCLUSIVE:
        yield Result(name, outcome.note or outcome.failures[0].detail, frozenset())
    theirs, ours = (sections(outcome.outputs.get(side, "")) for side in ("opt", "twin"))
    for function in outcome.functions:
        a, b = theirs.get(function.function, ""), ours.get(function.function, "")
        if COUNT.search(a) or COUNT.search(b):
            difference = "" if function.matched or a == b else diff(a, b)
            yield Result(f"{name} @{function.function}", difference, departures(function.remarks))


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("twins", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--only", default="", help="Only the files whose name matches this expression.")
@click.option("--differences", is_flag=True, help="Print how the outputs differ.")
def main(report, opt, folder, twins, only, differences):
    """Compare the TWINS, by default all, with opt on their tests under FOLDER, which is llvm/test.

    A transform is counted by files and an analysis by functions. A difference is explained if the
    twin names a departure there.
    """
    rows, misses = [], []
    for twin in twins or SUITES:
        target, tally = resolve(twin), Counter()
        judge, read = Judge(target, opt), of_transform if target.transforms else of_analysis
        for file, case in cases_in(target, opt, folder, only):
            outcome = judge.alone(case)
            if any(
                f[:2] == (Verdict.UPSTREAM_BUG, Kind.HANG) for f in map(astuple, outcome.failures)
            ):
                harness.progress(f"{file.name} is left out: opt does not end on it")
                continue
            tally["wrong"] += any(f.verdict is Verdict.IMPL_BUG for f in outcome.failures)
            for name, difference, named in read(file.name, outcome):
                tally["matched" if not difference else "explained" if named else "other"] += 1
                if difference:
                    misses.append([twin, name, ", ".join(sorted(named)) or "UNEXPLAINED"])
                    if differences:
                        harness.progress(f"=== {name} {sorted(named)}\n{difference}")
        counts = [tally[key] for key in ("matched", "explained", "other")]
        rows.append([twin, "files" if target.transforms else "functions", sum(counts), *counts])
        report.figure(f"{twin}: compared", sum(counts), at_least=1)
        report.figure(f"{twin}: differences without a departure", tally["other"], at_most=0)
        report.figure(f"{twin}: impl-bug", tally["wrong"], at_most=0)
    report.table("Differences", ["twin", "test", "departures"], misses)
    report.table("Tests", ["twin", "unit", "compared", "matched", "explained", "other"], rows)


if __name__ == "__main__":
    main()
