"""How soon the fuzzer finds each fault that is planted in a twin.

A hit counts only if the twin without the fault passes the same case. The seconds are one core's,
from the start of the process to the end of the batch that holds the hit.
"""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import click

import harness
from optdiff.campaign.cases import CaseStream
from optdiff.compare.judge import Judge
from optdiff.targets import TWINS, resolve

TABLES = [name.replace("-", "_") for name in TWINS]


@dataclass(frozen=True)
class Hunt:
    found: str
    """The verdict and kind of the first hit; empty if the fault survived."""
    cases: int
    seconds: float


def hunt(table: str, index: int, opt, seed: int, seconds: float) -> Hunt:
    target = resolve(import_module(f"faults.{table}").TARGET)
    source, sound = CaseStream(target, opt.dialect, seed), Judge(target, opt)
    command = [sys.executable, "-m", "faults", table, str(index), opt.path, str(seed)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parent, text=True, **pipes) as child:
        for line in child.stdout:
            step = json.loads(line)
            if step["seconds"] <= seconds:
                for number, verdict, kind in step["hits"]:
                    [outcome] = sound.batch([source.case(number)])
                    if verdict not in (failure.verdict for failure in outcome.failures):
                        return Hunt(f"{verdict} {kind}", number + 1, step["seconds"])
            if step["seconds"] >= seconds:
                return Hunt("", step["cases"], step["seconds"])
            print(file=child.stdin, flush=True)
    raise click.ClickException(f"the fuzzer died with fault {index} of {table} planted")


@harness.benchmark
@click.argument("tables", nargs=-1, type=click.Choice(TABLES))
@click.option("--seconds", default=60.0, show_default=True, help="For each fault.")
@click.option("--seed", default=1, show_default=True)
@click.option("--only", default="", help="Only the faults whose name holds this text.")
@click.option("--check", is_flag=True, help="Only see that each edit still fits the source.")
def main(report, opt, tables, seconds, seed, only, check):
    """Plant each fault of the TABLES in benchmarks/faults, by default all, and hunt for it."""
    rows, hunts, stale = [], [], 0
    for table in tables or TABLES:
        for index, fault in enumerate(import_module(f"faults.{table}").FAULTS):
            if only not in fault.name:
                continue
            if problem := fault.misfit():
                stale += 1
                rows.append([table, fault.name, f"DOES NOT FIT: {problem}", "", ""])
            elif not check:
                result = hunt(table, index, opt, seed, seconds)
                hunts.append(result)
                found = result.found or "SURVIVED"
                rows.append([table, fault.name, found, result.cases, result.seconds])
                harness.progress(f"{table}: {fault.name}: {found}, {result.seconds:.1f} s")
    report.table("Planted faults", ["twin", "fault", "first finding", "cases", "seconds"], rows)
    report.figure("edits that do not fit", stale, at_most=0)
    if not hunts:
        return
    caught = [result for result in hunts if result.found]
    report.figure("faults planted", len(hunts), at_least=None if tables or only else 60)
    report.figure(f"found in {seconds:g} s", len(caught) / len(hunts), at_least=1, spec=".1%")
    if caught:
        report.figure("median cases", statistics.median(result.cases for result in caught))
        report.figure("median seconds", statistics.median(result.seconds for result in caught))


if __name__ == "__main__":
    main()
