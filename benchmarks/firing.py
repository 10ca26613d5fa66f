"""Measures how often a pass really transforms the cases of a bare `optdiff fuzz PASS`.

A case has fired if the pass did more than put its loops in canonical form. Its new code has run if
some input reached the largest block that the source has nothing like: after the loop vectorizer,
that is the vector body. As a second opinion, the table also gives the cases on which opt itself
reports a transformation, which not every pass does.
"""

import re
from dataclasses import replace

import click

import harness
import llref
from llref.coverage import fingerprint, live_blocks
from miniopt.ir import load_module
from optdiff.campaign.cases import CaseStream
from optdiff.compare.batching import bundles
from optdiff.model import pipelines
from optdiff.targets import resolve
from optdiff.targets.changes import Change, Changes

HARD_TO_REACH = (
    *("loop-interchange", "loop-vectorize", "slp-vectorizer", "loop-idiom", "loop-fusion"),
    *("loop-flatten", "loop-distribute", "dfa-jump-threading", "mergefunc", "vector-combine"),
    *("argpromotion", "tailcallelim"),
)
_REMARK = re.compile(r"^--- !Passed\n(?:.*\n)*?Function: +\S*_(\d+)", re.MULTILINE)
_CASES_A_SETUP = 10  # a batch shares its flags, so a few cases from each of many batches vary more


def transforms_of_o3(opt):
    """Lists the passes of `default<O3>`, each in the plainest spelling that opt takes."""
    text = opt.run(["-passes=default<O3>", "-print-pipeline-passes", "-disable-output"], "").stdout
    steps = {step.name: step for step in pipelines.parse(text.strip()) if not step.is_idle}
    for step in steps.values():
        ways = (pipelines.spell([way]) for way in (*pipelines.plainer(step), step))
        yield next(way for way in ways if not opt.refusal([f"-passes={way}", "-disable-output"]))


def new_code_runs(before, after, name):
    result = llref.check_refinement(before.function(name), after.function(name), llref.FUZZ)
    suffix = name[name.rindex("_") :]
    old, new = (
        [b for f in module.definitions if f.name.endswith(suffix) for b in live_blocks(f)]
        for module in (before, after)
    )
    known = set(map(fingerprint, old))
    changed = [block for block in new if fingerprint(block) not in known]
    if not changed:
        return result.coverage.reached > 0
    largest = max(changed, key=lambda b: (b.name == "vector.body", len(b.instructions)))
    return largest in result.coverage.ran or result.counterexample is not None


def measure(opt, passes, seed, cases, execute):
    """Returns the shares of the cases that fire and have a remark, and of those fired that run."""
    target = resolve(passes)
    stream, fired, remarked, ran = CaseStream(target, opt.dialect, seed), 0, 0, 0
    for batch in range(cases // _CASES_A_SETUP):
        chosen = stream.batch(batch, _CASES_A_SETUP)
        for case in (whole for whole, _ in bundles(chosen)) if target.shares_module else chosen:
            run = replace(
                case, setup=case.setup.with_flags("-pass-remarks-output=/dev/stderr")
            ).run_by(opt)
            if run.code != 0:
                continue
            remarked += len(set(_REMARK.findall(run.stderr)))
            before, after = load_module(case.source), load_module(run.stdout)
            changes = Changes(before, after, passes)
            for name in (f.name for f in before.definitions if f.name.startswith("f_")):
                if changes.of(name) in (Change.MERGED, Change.TRANSFORMED):
                    fired += 1
                    ran += execute and new_code_runs(before, after, name)
    return fired / cases, remarked / cases, ran / max(fired, 1)


@harness.benchmark
@click.argument("names", nargs=-1)
@click.option("--cases", default=300)
@click.option("--seed", default=1)
@click.option(
    "--o3", is_flag=True, help="Measure every transform of default<O3>, without executing."
)
def main(report, opt, names, cases, seed, o3):
    rows = []
    for name in names or (transforms_of_o3(opt) if o3 else HARD_TO_REACH):
        harness.progress(name)
        fired, remarked, ran = measure(opt, name, seed, cases, execute=not o3)
        rows.append([name, f"{fired:.0%}", f"{remarked:.0%}", "" if o3 else f"{ran:.0%}"])
        report.figure(f"{name} fires", fired, at_least=0.05 if o3 else 0.3, spec=".0%")
        if not o3:
            report.figure(f"{name}: its new code runs", ran, at_least=0.9, spec=".0%")
    report.table("Firing", ["pass", "fired", "with a remark", "new code runs"], rows)


if __name__ == "__main__":
    main()
