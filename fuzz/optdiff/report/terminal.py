"""Shows a run on the terminal: progress on stderr while it lasts, then the closing table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table

from optdiff.campaign.record import Run
from optdiff.campaign.schedule import share_of
from optdiff.report.summary import Summary
from optdiff.report.text import (
    COLUMNS,
    accepted_gaps,
    counted,
    figures,
    headline,
    patch_counts,
    warnings,
)

_REDRAW_SECONDS = 0.25
# In a log, lines come soon at first and then rarely enough for a run of many hours.
_FIRST_LINE_SECONDS = 5
_LINE_SECONDS = 60
_LOG_WIDTH = 10_000  # a log is never wrapped


def console(*, stderr: bool) -> Console:
    """Makes a console without markup, so that users' names and pipelines stay text."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _LOG_WIDTH
    return made


def opening(run: Run, opt: Path, workers: int | str) -> str:
    """Returns a run's first line. `workers` is their number, or the address of their scheduler."""
    settings = run.settings
    budget = f"{settings.time:g} s" if settings.time else f"{settings.cases:,} cases a target"
    parts = [f"seed {settings.seed}", f"LLVM {run.opt} ({opt})", budget]
    if settings.shard.parts > 1:
        parts.append(f"shard {settings.shard}")
    parts.append(counted(workers, "worker") if isinstance(workers, int) else f"on {workers}")
    if run.cases:
        parts.append(f"resumed after {counted(run.cases, 'case')}")
    return ", ".join(parts)


@contextmanager
def progress(terminal: Console, run: Run) -> Iterator[Callable[[str], None]]:
    """Gives a function to call whenever the run may have changed, with what triage is at."""
    due = run.seconds + (0 if terminal.is_interactive else _FIRST_LINE_SECONDS)

    def log(activity: str) -> None:
        nonlocal due
        if run.seconds >= due:
            due = run.seconds + min(run.seconds, _LINE_SECONDS)
            terminal.print(_status(run, activity))

    def redraw(activity: str) -> None:
        nonlocal due
        if run.seconds >= due:
            due = run.seconds + _REDRAW_SECONDS
            bar = ProgressBar(total=1, completed=_fraction(run), width=40)
            live.update(Group(_targets(Summary([run])), _status(run, activity), bar), refresh=True)

    if terminal.is_interactive:
        with Live(console=terminal, auto_refresh=False, transient=True) as live:
            yield redraw
    else:
        yield log


def show(terminal: Console, summary: Summary) -> None:
    terminal.print(_targets(summary))
    for found in summary.findings:
        more = [*[found.impact] * bool(found.impact and not found.known), found.path]
        terminal.print(
            f"{'known' if found.known else 'NEW  '} {found.id} {found.target}: {found.verdict} "
            f"({found.kind}), {counted(found.hits, 'hit')}: {found.title}"
            + "".join(f"\n      {line}" for line in more),
            style="dim" if found.known else "bold red",
            soft_wrap=True,
        )
    for line in patch_counts(summary):
        terminal.print(line, soft_wrap=True)
    for line in accepted_gaps(summary):
        terminal.print(line, style="dim", soft_wrap=True)
    for line in warnings(summary):
        terminal.print(line, style="yellow", soft_wrap=True)
    terminal.print(headline(summary), soft_wrap=True)


def _fraction(run: Run) -> float:
    settings = run.settings
    if settings.cases is not None:
        return run.cases / (len(share_of(settings.cases, settings.shard)) * len(run.targets))
    assert settings.time is not None
    return min(run.seconds / settings.time, 1)


def _status(run: Run, activity: str) -> str:
    new = sum(not found.known for found in run.findings)
    waiting = f", {counted(run.untriaged, 'hit')} in triage" if run.untriaged else ""
    waiting += f"; {activity}" if activity else ""
    return (
        f"{run.seconds:.0f} s, {_fraction(run):.0%}: {counted(run.cases, 'case')}, "
        f"{counted(new, 'new finding')}, {len(run.findings) - new} known{waiting}"
    )


def _targets(summary: Summary) -> RenderableType:
    *numbers, verdicts = COLUMNS
    table = Table(
        Column("target", overflow="fold", min_width=22),
        *(Column(name, justify="right", no_wrap=True) for name in numbers),
        Column(verdicts, overflow="fold"),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in summary.rows:
        table.add_row(row.target, *figures(row))
    return table
