"""The cases that a run gets through in the time of one start of opt, and where that time goes."""

import json
import statistics
import tempfile
from pathlib import Path

import click

import harness
import peers
from miniopt.ir import load_module
from optdiff.compare.judge import Judge
from optdiff.model.stopwatch import cpu_seconds
from optdiff.targets import resolve

GOALS = {
    "aggressive-instcombine": 6,
    "select-optimize": 6,
    "iroutliner": 0.6,
    "scalar-evolution": 4.5,
    "ir2vec": 3.5,
    "default<O2>": 3.5,
    "loop-vectorize": None,
    "slp-vectorizer": None,
    "reassociate": None,  # its programs are floating-point algebra
}
STAGES = ("generate", "opt", "read", "twin", "compare", "oracle")
TOOL = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def whole_run(report, opt, name, seconds, seed) -> list:
    """Times `optdiff fuzz` on one worker by the clock, with its start and its triage."""
    before = harness.bare_start(opt)
    with tempfile.TemporaryDirectory() as out:
        options = "--time", seconds, "--jobs", 1, "--seed", seed, "--opt", opt.path
        done = harness.optdiff("fuzz", name, *options, "--out", out, "--json")
    if not done.stdout:
        raise click.ClickException(done.stderr)
    run, start = json.loads(done.stdout), (before + harness.bare_start(opt)) / 2
    cases = run["targets"][name]["cases"]
    rate = start * cases / run["seconds"]
    report.figure(f"{name}: cases in one start of opt", rate, at_least=GOALS.get(name), spec=".2f")
    return [name, cases, run["seconds"], sum(f["hits"] for f in run["findings"]), 1000 * start]


def stages(opt, name, cases, seed) -> list:
    """Judges cases in this process, without triage. The yardstick is taken between the batches."""
    target = resolve(name)
    Judge(target, opt).batch(next(harness.batches(target, opt, seed + 1, 5)))  # imports
    judge, starts, sizes, inputs, total = Judge(target, opt), [], [], [], 0.0
    batches = harness.batches(target, opt, seed, cases)
    while len(sizes) < cases:
        start = cpu_seconds()
        with judge.stopwatch.stage("generate"):
            batch = next(batches)
        inputs += [outcome.inputs for outcome in judge.batch(batch)]
        total += cpu_seconds() - start
        starts.append(harness.bare_start(opt, runs=3))
        sizes += [size_of(case.source) for case in batch]
    rate = statistics.median(starts) * cases / total
    spent = [judge.stopwatch.seconds[stage] for stage in STAGES]
    each = [1000 * seconds / cases for seconds in (*spent, total - sum(spent), total)]
    medians = [round(statistics.median(values)) for values in (sizes, inputs)]
    return [name, *each, rate, *medians]


def size_of(text: str) -> int:
    return sum(len(block.instructions) for f in load_module(text).definitions for block in f.blocks)


def help_seconds() -> float:
    start = cpu_seconds()
    harness.optdiff("--help").check_returncode()
    return cpu_seconds() - start


@harness.benchmark
@click.argument("targets", nargs=-1)
@click.option("--cases", default=2000, show_default=True, help="For each target's stages.")
@click.option("--seconds", default=20, show_default=True, help="For each target's whole run.")
@click.option("--seed", default=1, show_default=True)
@click.option("--alive-tv", type=TOOL, help="Race against this build of Alive2.")
@click.option("--alive-seconds", default=2.0, show_default=True, help="Its limit for a pair.")
@click.option("--llubi", type=TOOL, help="Race against this build of the UB-aware interpreter.")
@click.option("--pairs", default=200, show_default=True, help="For the races.")
@click.option("--pairs-from", default="aggressive-instcombine", show_default=True, metavar="PASSES")
def main(report, opt, targets, cases, seconds, seed, **races):
    """Time the TARGETS, by default the five twins and four pipelines. A size of 0 skips a part."""
    names = targets or GOALS
    if seconds:
        rows = [whole_run(report, opt, name, seconds, seed) for name in names]
        report.table("Whole runs", ["target", "cases", "seconds", "hits", "ms a start"], rows)
    if cases:
        rows = [stages(opt, name, cases, seed) for name in names]
        totals = ["other", "all", "cases a start", "median size", "median inputs"]
        report.table("CPU milliseconds a case", ["target", *STAGES, *totals], rows)
    if races["alive_tv"] or races["llubi"]:
        pairs = peers.loop_pairs(opt, races["pairs_from"], races["pairs"], seed)
        peers.warm_up(opt, races["pairs_from"], seed + 1)
        if races["alive_tv"]:
            peers.race_alive(report, pairs, races["alive_tv"], races["alive_seconds"])
        if races["llubi"]:
            peers.race_llubi(report, pairs, races["llubi"])
    seconds = statistics.median(help_seconds() for _ in range(5))
    report.figure("seconds for optdiff --help", seconds, at_most=0.3, spec=".2f")


if __name__ == "__main__":
    main()
