"""How much of real programs `optdiff check` runs under a pipeline, and whether it raises an alarm.

The folder holds unoptimized IR, as from `clang -S -emit-llvm -O2 -Xclang -disable-llvm-passes`.
"""

import json
import statistics
from collections import Counter
from pathlib import Path

import click

import harness


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--passes", default="default<O2>")
@click.option("--solver-timeout", default=2.0)
def main(report, opt, folder, passes, solver_timeout):
    """Check every .ll file in FOLDER."""
    rows = []
    for path in sorted(folder.glob("*.ll")):
        options = ("--passes", passes, "--opt", opt.path, "--solver-timeout", solver_timeout)
        done = harness.optdiff("check", path, *options, "--no-corpus", "--json")
        rows += (found := json.loads(done.stdout)["functions"])
        harness.progress(f"{path.name}: {dict(Counter(row['verdict'] for row in found))}")
    answered = harness.report_answers(report, rows, at_least=0.8)
    shares = [row["blocks_reached"] / row["blocks"] for row in answered if row["blocks"]]
    report.figure(
        "blocks run, at the median of those", statistics.median(shares), at_least=0.8, spec=".0%"
    )
    run, total = (sum(row[key] for row in answered) for key in ("blocks_reached", "blocks"))
    report.figure("blocks run, of all in those", run / total, spec=".0%")
    report.figure("alarms", sum(bool(row["failures"]) for row in rows), at_most=0)


if __name__ == "__main__":
    main()
