"""A long run of some targets: whether it stays green, and what memory and disk it takes."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click
import psutil

import harness
from optdiff.targets import TWINS

_MIB = 1 << 20
_SAMPLE_SECONDS = 1


@harness.benchmark
@click.argument("names", nargs=-1, metavar="[TARGETS]...")
@click.option("--cases", default=250_000, help="Over all the targets.")
@click.option("--time", "duration", help="Run this long instead, such as 1h.")
@click.option("--seed", default=1)
@click.option("--timeout", default=2.0, help="For one run of opt, which each hang takes in full.")
@click.option("--jobs", type=int, help="By default, one for each core.")
@click.option("--out", type=click.Path(path_type=Path), help="Keep the findings here.")
def main(report, opt, names, cases, duration, seed, timeout, jobs, out):
    """Fuzz the TARGETS, by default the five twins, and sample the memory of each process."""
    names = names or TWINS
    with tempfile.TemporaryDirectory() as scratch:
        out = out or Path(scratch)
        budget = ["--time", duration] if duration else ["--cases", cases // len(names)]
        options = [*budget, "--seed", seed, "--timeout", timeout, "--opt", opt.path]
        options += ["--out", out, "--json"]
        document, samples = watched("fuzz", *names, *options, *["--jobs", jobs] * bool(jobs))
        disk = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    targets, findings = document["targets"], document["findings"]
    columns = ["cases", "fired", "matched"]
    verdicts = list(next(iter(targets.values()))["verdicts"])
    rows = [[name, *map(t.get, columns), *t["verdicts"].values()] for name, t in targets.items()]
    report.table("Targets", ["target", *columns, *verdicts], rows)
    columns = ["id", "known", "hits", "title"]
    report.table("Findings", columns, [map(finding.get, columns) for finding in findings])

    report.figure("cases", sum(target["cases"] for target in targets.values()))
    report.figure("seconds", round(document["seconds"]))
    impl_bugs = sum(target["verdicts"]["impl-bug"] for target in targets.values())
    report.figure("impl-bug cases", impl_bugs, at_most=0)
    report.figure("new findings", sum(not finding["known"] for finding in findings), at_most=0)
    report.figure("unhealthy targets", sum(not t["healthy"] for t in targets.values()), at_most=0)
    for role, sizes in zip(("the driver", "a worker"), zip(*samples, strict=True), strict=True):
        middle = (len(sizes) + 1) // 2
        for half, part in (("first", sizes[:middle]), ("second", sizes[-middle:])):
            name = f"peak MB of {role}, {half} half"
            report.figure(name, round(max(part) / 1e6), at_most=500)
    report.figure("MiB on disk", disk / _MIB)
    report.figure("hits", sum(finding["hits"] for finding in findings))


def watched(*arguments) -> tuple[dict, list[tuple[int, int]]]:
    """The run's JSON, and each second the resident bytes of its driver and its largest worker."""
    command = [sys.executable, "-m", "optdiff.cli", *map(str, arguments)]
    samples = []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        driver, stdout = psutil.Process(process.pid), None
        while stdout is None:
            with suppress(psutil.NoSuchProcess):
                workers = [child.memory_info().rss for child in driver.children()]
                samples.append((driver.memory_info().rss, max(workers, default=0)))
            with suppress(subprocess.TimeoutExpired):
                stdout, _ = process.communicate(timeout=_SAMPLE_SECONDS)
    if not stdout:
        raise click.ClickException(f"the run ended with status {process.returncode} and no result")
    return json.loads(stdout), samples


if __name__ == "__main__":
    main()
