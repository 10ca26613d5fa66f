"""Renders a summary as the HTML page."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from optdiff.model.formats import DamagedError
from optdiff.report import text
from optdiff.report.html.panels import Panel, panels_of
from optdiff.report.summary import Summary
from optdiff.triage.bisect import RELEASES
from optdiff.triage.store.bug_report import command_of, link_of, templates
from optdiff.triage.store.files import Warn
from optdiff.triage.store.finding import Finding
from optdiff.triage.store.summary import FindingSummary


@dataclass(frozen=True)
class Card:
    """A card shows one finding on the page."""

    found: FindingSummary
    finding: Finding | None
    damage: str
    """The reason why `finding` could not be read."""
    releases: Mapping[str, str]
    """Maps each release to its verdict, or to "" if it has not been tried."""

    @property
    def panels(self) -> list[Panel]:
        return panels_of(self.finding) if self.finding else []

    @property
    def command(self) -> str:
        return command_of(self.finding) if self.finding else ""

    @property
    def link(self) -> str:
        return link_of(self.finding) if self.finding else ""


def changes(summary: Summary, earlier: Summary) -> dict[str, list[FindingSummary]]:
    """Returns the findings that are new, recurring and gone since the earlier runs."""
    before, now = ({found.id for found in runs.findings} for runs in (earlier, summary))
    return {
        "new": [found for found in summary.findings if found.id not in before],
        "recurring": [found for found in summary.findings if found.id in before],
        "gone": [found for found in earlier.findings if found.id not in now],
    }


def write_page(
    summary: Summary,
    path: Path,
    earlier: Summary | None = None,
    warn: Warn = lambda message: print(message, file=sys.stderr),
) -> None:
    page = (
        templates("optdiff.report.html")
        .get_template("report.html.jinja")
        .render(
            summary=summary,
            text=text,
            cards=[_card(found, summary, warn) for found in summary.findings],
            changes=earlier and changes(summary, earlier),
        )
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


def _card(found: FindingSummary, summary: Summary, warn: Warn) -> Card:
    """Makes a finding's card. Each shard has a copy of it, and a fully reduced one is preferred."""
    seen = [(run, one) for run in summary.runs for one in run.findings if one.id == found.id]
    copies, damage = [], ""
    for folder in dict.fromkeys([found.path, *(one.path for _, one in seen)]):
        try:
            copies.append(Finding.read(folder))
        except DamagedError as error:
            warn(f"skipped {(damage := str(error))}")
    releases = dict.fromkeys(map(str, RELEASES), "")
    for copy in copies:
        releases |= copy.releases
    versions = [copy.opt for copy in copies if copy.is_on_release]
    versions += [run.opt for run, _ in seen if len(versions) == len(copies)]
    releases |= {version.partition(".")[0]: found.verdict for version in versions}
    shown = max(copies, key=lambda copy: copy.is_minimal, default=None)
    return Card(found, shown, damage, releases)
