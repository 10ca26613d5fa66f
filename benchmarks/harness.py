"""What the benchmarks share. Each is a click command that prints tables and checks its goals.

    @harness.benchmark
    @click.option("--cases", default=20_000)
    def main(report, opt, cases):
        report.figure("matched", matched / fired, at_least=0.99, spec=".1%")

Every benchmark takes --opt and --json, runs at full size by default, and exits 1 if a figure
misses its goal. Times are CPU seconds, the children's included.
"""

import functools
import json
import re
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from llref.upstream import Opt, find_opt
from miniopt.context import UsageError
from optdiff.campaign.cases import CaseStream
from optdiff.model.case import Case
from optdiff.model.stopwatch import cpu_seconds
from optdiff.targets.target import Target


@dataclass
class Report:
    figures: list[dict] = field(default_factory=list)
    tables: list[dict] = field(default_factory=list)

    def figure(self, name, value, *, at_least=None, at_most=None, spec=",.4g") -> None:
        """One measured number, with its goal if it has one."""
        bounds = (("at least", at_least), ("at most", at_most))
        goal = ", ".join(f"{words} {bound:{spec}}" for words, bound in bounds if bound is not None)
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        shown = f"{value:,}" if isinstance(value, int) else f"{value:{spec}}"
        self.figures.append(
            {"name": name, "value": value, "shown": shown, "goal": goal, "met": met}
        )

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.tables.append({"title": title, "columns": columns, "rows": list(map(list, rows))})

    def show(self) -> None:
        marked = [
            [f["name"], f["shown"], f["goal"], "" if f["met"] else "MISSED"] for f in self.figures
        ]
        summary = {"title": "", "columns": ["figure", "measured", "goal", ""], "rows": marked}
        console = Console(width=200)
        for content in [*self.tables, *[summary] * bool(marked)]:
            table = Table(*content["columns"], title=Text(content["title"]), box=box.MARKDOWN)
            for row in content["rows"]:
                table.add_row(*(Text(f"{c:.3g}" if isinstance(c, float) else str(c)) for c in row))
            console.print(table)


def benchmark(function) -> click.Command:
    """Makes a command of `function(report, opt, ...)`. Put it above the click options."""

    @click.command()
    @click.option("--opt", metavar="PATH|MAJOR", help="The opt to measure.  [default: 22]")
    @click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
    @functools.wraps(function)
    def command(opt, as_json, **given):
        report = Report()
        try:
            function(report, find_opt(opt, announce=progress), **given)
        except UsageError as error:
            raise click.UsageError(str(error)) from None
        if as_json:
            click.echo(json.dumps(vars(report), indent=2, default=str))
        else:
            report.show()
        sys.exit(not all(figure["met"] for figure in report.figures))

    return command


def progress(message: str) -> None:
    click.echo(message, err=True)


def bare_start(opt: Opt, runs: int = 21) -> float:
    """The CPU seconds of one start of opt on an empty module: the yardstick for speed."""

    def once() -> float:
        start = cpu_seconds()
        subprocess.run([opt.path, "-disable-output"], stdin=subprocess.DEVNULL, check=True)
        return cpu_seconds() - start

    return statistics.median(once() for _ in range(runs))


def batches(target: Target, opt: Opt, seed: int, cases: int) -> Iterator[list[Case]]:
    """The batches that `optdiff fuzz --no-corpus` would try."""
    source = CaseStream(target, opt.dialect, seed)
    for index, first in enumerate(range(0, cases, target.batch_size)):
        yield source.batch(index, cases - first)


def optdiff(*arguments: object) -> subprocess.CompletedProcess[str]:
    """Runs the command line as a user would."""
    command = [sys.executable, "-m", "optdiff.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def report_answers(report, rows, at_least):
    """Sums up the functions in the JSON of `check`, and gives those that passed or failed."""
    answered, causes = [], Counter()
    for row in rows:
        if row["verdict"] == "agree" or row["failures"]:
            answered.append(row)
        else:
            causes[re.split("[:;]", row["note"])[0]] += 1
    report.table("Without an answer", ["cause", "functions"], causes.most_common(15))
    alarms = ([r["file"], r["function"], r["failures"][0]["kind"]] for r in rows if r["failures"])
    report.table("Alarms, each to be read", ["file", "function", "kind"], alarms)
    report.figure("functions", len(rows))
    share = len(answered) / max(len(rows), 1)
    report.figure("with an answer", share, at_least=at_least, spec=".1%")
    return answered
