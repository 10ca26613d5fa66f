"""Mutates LLVM's own tests, each under the passes of its RUN lines, for a given CPU time.

The files are taken in a random order. Of each, a few functions that the passes change get a part of
their checklist and some generations of random mutants. The first failing case of each function is
saved with its RUN line, and `optdiff check OUT` then tells which bugs those are.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from random import Random

import click

import harness
from miniopt.context import UsageError
from optdiff.campaign.cases import CaseStream, case_of
from optdiff.campaign.lit_seeds import seeds_of
from optdiff.campaign.seeded import SeededStream, select
from optdiff.campaign.settings import TouchedTest
from optdiff.compare.differences import Differ
from optdiff.compare.judge import Judge
from optdiff.model.stopwatch import cpu_seconds
from optdiff.model.verdict import Verdict
from optdiff.strategies.mutation import checklist
from optdiff.targets import resolve

SEEDS_A_FILE = 3
CHECKLIST_CASES = 60
RANDOM_CASES = 60
# A seed's cases are judged in parts, and the rest are dropped if one part is this slow.
PARTS = (10, 40, CHECKLIST_CASES + RANDOM_CASES)
SECONDS_A_CASE = 0.03
MOST_LINES = 150  # of a seed; a longer one would take the time of many


def mutate(path: Path, opt, seed: int, out: Path) -> Counter:
    """Returns the counts for one file, with its CPU seconds."""
    random, counts, start = Random(f"{seed}/{path.name}"), Counter(), cpu_seconds()
    try:
        seeds = seeds_of(TouchedTest(str(path)), opt, (), (), lambda line: None, [])
    except UsageError:
        seeds = []
    seeds = [one for one in seeds if one.text.count("\n") <= MOST_LINES]
    if not seeds:
        return Counter({"files without a seed": 1, "seconds": cpu_seconds() - start})
    target = resolve(random.choice(seeds).target)
    stream, differ = CaseStream(target, opt.dialect, seed), Differ(target, opt, None)
    selection = select(differ, stream, seeds)
    for own in random.sample(selection.leading, min(SEEDS_A_FILE, len(selection.leading))):
        items = checklist.items(own, 0, CHECKLIST_CASES)
        listed = [checklist.mutant_for(own, item) or own for item in items]
        cases = [case_of(one, number, opt.dialect) for number, one in enumerate(listed)]
        mutants = SeededStream(stream, selection, selection.leading)
        cases += mutants.random_cases(own, len(cases), RANDOM_CASES, differ)
        cases = random.sample(cases, len(cases))
        judge, outcomes, began = Judge(target, opt, twin=False), [], cpu_seconds()
        for end in PARTS:
            if cpu_seconds() - began < SECONDS_A_CASE * max(len(outcomes), 1):
                outcomes += judge.batch(cases[len(outcomes) : end])
        cases = cases[: len(outcomes)]
        counts.update(outcome.verdict for outcome in outcomes)
        counts.update(seeds=1, cases=len(cases), changed=sum(one.fired for one in outcomes))
        failing = (case for case, one in zip(cases, outcomes, strict=True) if one.findings())
        if case := next(failing, None):
            case.write(out / f"{path.parent.name}-{path.stem}-{own.function[:80]}.ll")
            counts["seeds with a failing mutant"] += 1
    return counts + Counter(files=1, seconds=cpu_seconds() - start)


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seconds", default=3600, show_default=True, help="Of CPU time, reading included.")
@click.option("--seed", default=1, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), default="mutants", show_default=True)
def main(report, opt, folder, seconds, seed, out):
    """Mutate the tests under FOLDER, such as llvm/test/Transforms."""
    paths, counts = sorted(folder.rglob("*.ll")), Counter()
    Random(seed).shuffle(paths)
    out.mkdir(parents=True, exist_ok=True)
    pool = ProcessPoolExecutor(1)  # LLVM's parser, which reads opt's output, can abort
    for path in paths:
        try:
            counts += pool.submit(mutate, path, opt, seed, out).result()
        except BrokenProcessPool:
            harness.progress(f"{path}: killed its process")
            counts["files that killed their process"] += 1
            pool = ProcessPoolExecutor(1)
        harness.progress(f"{counts['seconds']:.0f} s, {counts['cases']:,} cases, after {path}")
        if counts["seconds"] >= seconds:
            break
    pool.shutdown()
    report.table("Verdicts", ["verdict", "cases"], ([v.value, counts[v]] for v in Verdict))
    for name in ("files", "files without a seed", "seeds", "cases", "changed", "seconds"):
        report.figure(name, counts[name])
    report.figure("cases a second", counts["cases"] / counts["seconds"])
    report.figure("seeds with a failing mutant", counts["seeds with a failing mutant"])
    lost = "files that killed their process"
    report.figure(lost, counts[lost], at_most=0)


if __name__ == "__main__":
    main()
