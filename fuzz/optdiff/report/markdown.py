"""Writes a summary as Markdown for the page of a CI job."""

import re
from collections.abc import Sequence

from optdiff.report.summary import Summary
from optdiff.report.text import (
    COLUMNS,
    accepted_gaps,
    figures,
    headline,
    patch_counts,
    warnings,
)


def markdown(summary: Summary) -> str:
    lines = [f"# optdiff: {'failed' if summary.exit_code else 'passed'}", "", headline(summary), ""]
    if notes := [
        *warnings(summary),
        *patch_counts(summary),
        *accepted_gaps(summary),
        *summary.left_out,
    ]:
        lines += [*(f"- {_escaped(note)}" for note in notes), ""]
    for title, known in (("New findings", False), ("Known bugs", True)):
        rows = [
            (
                found.id,
                found.target,
                found.verdict,
                found.kind,
                f"{found.hits:,}",
                found.title,
                str(found.impact or ""),
            )
            for found in summary.findings
            if found.known == known
        ]
        lines += _table(title, ("id", "target", "verdict", "kind", "hits", "title", "impact"), rows)
    lines += _table(
        "Targets",
        ("LLVM", "target", *COLUMNS),
        [(row.opt, row.target, *figures(row)) for row in summary.rows],
    )
    replayed = [(opt, entry.name, entry.status) for opt, entry in summary.replayed]
    lines += _table("Corpus", ("LLVM", "entry", "result"), replayed)
    return "\n".join(lines)


def _table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [heads, ["---"] * len(heads), *([_escaped(cell) for cell in row] for row in rows)]
    return [f"## {title}", "", *(f"| {' | '.join(row)} |" for row in cells), ""] if rows else []


def _escaped(text: str) -> str:
    marked = re.sub(r"[\\`*_\[\]|~$@#]", r"\\\g<0>", " ".join(text.split()))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
