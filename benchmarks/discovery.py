"""Hunts older releases for miscompilations that LLVM 22 no longer has, with generated cases alone.

The generator has no template for any of these bugs, so the count cannot be tuned. Each run is
`optdiff fuzz PASSES --opt RELEASE --baseline 22 --no-corpus` on one core. The table lists every
finding once. To count distinct causes, read the findings, which stay in --out.
"""

import json
from pathlib import Path

import click

import harness
from optdiff.model.stopwatch import cpu_seconds
from optdiff.model.verdict import WRONG_RESULTS

GROUPS = {
    "vectorizers": (4, "slp-vectorizer loop-vectorize vector-combine"),
    "peepholes": (4, "instcombine instsimplify reassociate"),
    "nests": (2, "loop-interchange loop-fusion loop-flatten loop-unroll-and-jam loop-distribute"),
    "loops": (2, "indvars loop-reduce loop-unroll loop-mssa(licm) loop-idiom dfa-jump-threading"),
    "paths": (
        2,
        "constraint-elimination correlated-propagation sccp gvn simplifycfg jump-threading",
    ),
    "calls": (2, "inline mergefunc function-attrs tailcallelim argpromotion memcpyopt dse sroa"),
}
"""This gives each group's share of the time, and its passes."""


@harness.benchmark
@click.option("--release", "releases", multiple=True, default=("17", "18", "19", "20", "21"))
@click.option(
    "--group", "groups", multiple=True, type=click.Choice(list(GROUPS)), default=list(GROUPS)
)
@click.option("--minutes", default=120.0, help="The time for the whole hunt.")
@click.option("--seed", default=1)
@click.option("--out", type=Path, default=Path("optdiff-out/discovery"))
def main(report, opt, releases, groups, minutes, seed, out):
    share = minutes * 60 / len(releases) / sum(GROUPS[group][0] for group in groups)
    found, cases, start = {}, 0, cpu_seconds()
    for release in releases:
        for group in groups:
            weight, passes = GROUPS[group]
            done = harness.optdiff(
                *("fuzz", *passes.split(), "--opt", release, "--baseline", opt.path, "--no-corpus"),
                *("--time", f"{weight * share:.0f}s", "--seed", seed + int(release), "--jobs", 1),
                *("--out", out / release, "--json"),
            )
            if not done.stdout:
                raise click.ClickException(done.stderr)
            run = json.loads(done.stdout)
            cases += sum(target["cases"] for target in run["targets"].values())
            for finding in run["findings"]:
                if finding["kind"] in WRONG_RESULTS:
                    found.setdefault((finding["id"], finding["title"]), []).append(release)
            spent = cpu_seconds() - start
            harness.progress(
                f"{release} {group}: {len(found)} findings, {cases} cases, {spent:.0f} s"
            )
    rows = [[*key, " ".join(seen)] for key, seen in found.items()]
    report.table("Wrong results that the baseline lacks", ["id", "title", "releases"], rows)
    report.figure("cases", cases)
    report.figure("CPU minutes", (cpu_seconds() - start) / 60, spec=".0f")
    report.figure("findings", len({id for id, _ in found}), at_least=30)


if __name__ == "__main__":
    main()
