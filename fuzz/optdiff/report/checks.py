"""Shows the results of `optdiff check`: as they come, as a closing line, and as JSON."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from optdiff.campaign.check.checker import Early, Result
from optdiff.campaign.check.inputs import Check
from optdiff.campaign.totals import Totals
from optdiff.model.verdict import Failure, Judgement
from optdiff.report.terminal import console
from optdiff.report.text import counted, describe_accepted, tally
from optdiff.triage.store.summary import FindingSummary, merged


@dataclass
class CheckLog:
    """A log collects the results of one command, and prints each once."""

    echo: Callable[[str], object]
    out: Path | None
    has_baseline: bool
    results: list[Result] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    undefined: list[str] = field(default_factory=list)
    """A message for each `--function` that no file has."""
    skipped: list[str] = field(default_factory=list)
    was_interrupted: bool = False
    _current: Check | None = None
    _early: dict[str, Judgement] = field(default_factory=dict)

    @property
    def findings(self) -> list[FindingSummary]:
        return merged(found for result in self.results for _, found in result.findings)

    @property
    def totals(self) -> dict[str, Totals]:
        sums: defaultdict[str, Totals] = defaultdict(Totals)
        for result in self.results:
            sums[result.check.target.name] += Totals.of([result.judgement])
        return dict(sums)

    def add_early(self, early: Early) -> int:
        """Prints a function's result, and returns how many of its check have one.

        A failure waits for the end of the file, where triage names its bug.
        """
        check, judgement = early.check, early.judgement
        self._open(check)
        if judgement.function not in self._early:
            self._early[judgement.function] = judgement
            if not judgement.failures:
                self._print(Result(check, judgement, ()))
        return len(self._early)

    def add(self, check: Check, results: Sequence[Result]) -> None:
        self._open(check)
        for result in results:
            if result.judgement.failures or result.judgement not in self._early.values():
                self._print(result)
        judged = {result.judgement.function for result in results}
        is_whole = any(r.judgement.failures and not r.judgement.function for r in results)
        hidden = len({*check.functions} - judged) * (judged != {""} and not is_whole)
        if hidden and check.target.transforms:
            self.echo(f"  {counted(hidden, 'other function')}: checked only through callers")
        self.results += results
        self._current = None

    def interrupt(self) -> None:
        """Keeps the results of the file in progress, except failures that a baseline may share."""
        self.was_interrupted, check = True, self._current
        for judgement in self._early.values() if check else ():
            if check and not (judgement.failures and self.has_baseline):
                self.results.append(Result(check, judgement, ()))
                if judgement.failures:
                    self._print(self.results[-1])

    def abandon(self) -> None:
        """Forgets the file in progress, which could not be judged to its end."""
        self._current = None

    def closing(self, version: str) -> str:
        findings, totals = self.findings, sum(self.totals.values(), Totals())
        known = sum(found.known for found in findings)
        parts = [tally(totals) or "nothing was checked"]
        if findings:
            parts.append(counted(len(findings), "finding") + f" ({known} known)" * bool(known))
        if totals.accepted:
            parts.append(describe_accepted(totals, "function"))
        if self.errors:
            parts.append(f"{counted(len(self.errors), 'file')} could not be checked")
        if self.skipped:
            parts.append(f"RUN lines or functions not checked: {len(self.skipped)}")
        if self.was_interrupted:
            parts.append("interrupted, so the rest was not checked")
        return f"LLVM {version}: {'; '.join(parts)}"

    def to_json(self) -> dict[str, Any]:
        return {
            "skipped": self.skipped,
            "targets": self.totals,
            "findings": [found.relative_to(self.out) for found in self.findings],
            "functions": [_row(result) for result in self.results],
            "errors": self.errors + self.undefined,
            "interrupted": self.was_interrupted,
        }

    def _open(self, check: Check) -> None:
        if check is not self._current:
            self._current, self._early = check, {}
            self.echo(f"{check.file}: {check.target.name}")

    def _print(self, result: Result) -> None:
        judgement = result.judgement
        name = f"@{judgement.function}" if judgement.function else "the module"
        if not judgement.failures:
            idle = judgement.function and result.check.target.transforms and not judgement.fired
            aside = " (the passes left it unchanged, or only canonicalised its loops)"
            note = judgement.note + aside * bool(idle)
            self.echo(f"  {name}: {judgement.verdict}: {note}".removesuffix(": "))
        for failure in judgement.failures:
            found = next((found for one, found in result.findings if one == failure), None)
            known = f", a known bug: {found.title}" if found and found.known else ""
            self.echo(f"  {name}: {failure.verdict} ({failure.kind}){known}")
            self.echo(indent(failure.detail.rstrip(), "    "))
            if found and self.out:
                self.echo(f"    saved as {found.path}")


@contextmanager
def progress_bar() -> Iterator[Callable[[Check, int], None]]:
    """Gives a function that shows, on a terminal, how many functions of a check are done."""
    terminal = console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=terminal,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # a pipe must get the results itself
        disable=not terminal.is_interactive,
    ) as bar:
        task = bar.add_task("reading", total=None)

        def show(check: Check, done: int) -> None:
            name = Path(check.file).name
            bar.update(task, description=name, completed=done, total=len(check.functions))

        yield show


def _row(result: Result) -> dict[str, Any]:
    judgement, ids = result.judgement, [(f, found.id) for f, found in result.findings]
    return {
        "file": result.check.file,
        "target": result.check.target.name,
        "function": judgement.function,
        "verdict": judgement.verdict,
        "fired": judgement.fired,
        "inputs": judgement.inputs,
        "defined_inputs": judgement.defined_inputs,
        "blocks": judgement.blocks,
        "blocks_reached": judgement.blocks_reached,
        "unreached": judgement.unreached,
        "note": judgement.note,
        "failures": [
            _failure_row(failure) | {"finding": next((id for f, id in ids if f == failure), None)}
            for failure in judgement.failures
        ],
        "accepted": [_failure_row(gap) for gap in judgement.accepted],
    }


def _failure_row(failure: Failure) -> dict[str, Any]:
    return {name: getattr(failure, name) for name in ("verdict", "kind", "detail", "witness")}
