"""The figures and sentences that all formats of a report share."""

from optdiff.campaign.totals import Totals
from optdiff.model.verdict import ACCEPTED_GAP, Verdict
from optdiff.report.summary import Row, Summary

COLUMNS = ("cases", "cases/s", "fired", "matched", "defined", "blocks", "verdicts")


def figures(row: Row) -> tuple[str, ...]:
    """Returns a cell for each of `COLUMNS`. The rate is that of one worker."""
    totals = row.totals
    # With no twin nothing is matched and nothing differs.
    compared = (
        totals.matched or totals.verdicts[Verdict.DIVERGE] or totals.verdicts[Verdict.IMPL_BUG]
    )
    return (
        f"{totals.cases:,}",
        f"{totals.cases / row.seconds:,.0f}" if row.seconds else "-",
        _percent(totals.fired, totals.cases),
        _percent(totals.matched, totals.fired) if compared else "-",
        _percent(totals.defined_inputs, totals.inputs),
        _percent(totals.blocks_reached, totals.blocks),
        tally(totals),
    )


def tally(totals: Totals) -> str:
    counts = ((verdict, totals.verdicts[verdict]) for verdict in Verdict)
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts if count)


def _percent(part: int, whole: int) -> str:
    """Formats a share rounded down, so that 100% means all."""
    return f"{1000 * part // whole / 10:g}%" if whole else "-"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(summary: Summary) -> str:
    new = len(summary.new_findings)
    if not summary.runs:
        return f"{counted(new, 'new finding')} and {len(summary.findings) - new} known"
    stop = "; --fail-fast stopped there" * any(run.failed_fast for run in summary.runs)
    return (
        f"{counted(new, 'new finding')} and {len(summary.findings) - new} known in "
        f"{counted(summary.cases, 'case')} (LLVM {', '.join(summary.releases)}; "
        f"seed {', '.join(map(str, summary.seeds))}; {summary.seconds:,.1f} s){stop}"
    )


def warnings(summary: Summary) -> list[str]:
    """Returns whatever besides a new finding keeps a run from being green."""
    return [
        *(
            f"{row.target} is unhealthy on LLVM {row.opt}: {row.totals.health_problem}"
            for row in summary.rows
            if not row.totals.healthy
        ),
        *(f"on LLVM {opt}: {entry.description}" for opt, entry in summary.replayed if entry.failed),
        *summary.gaps,
    ]


def patch_counts(summary: Summary) -> list[str]:
    """Returns a line for each target that had the user's seeds, on how far it got with them."""
    lines = []
    for name, totals in summary.targets.items():
        parts = []
        if totals.acted is not None:
            parts.append(f"the patch acted on {totals.acted:,} of {counted(totals.cases, 'case')}")
        if totals.checklists:
            seeds = counted(totals.checklists, "seed")
            parts.append(f"the checklist was finished for {totals.checklists_done:,} of {seeds}")
        lines += [f"{name}: {'; '.join(parts)}"] * bool(parts)
    return lines


def accepted_gaps(summary: Summary) -> list[str]:
    """Returns a line for each target that had failures which are no finding."""
    return [
        f"{name}: {describe_accepted(totals, 'case')}"
        for name, totals in summary.targets.items()
        if totals.accepted
    ]


def describe_accepted(totals: Totals, noun: str) -> str:
    return f"in {counted(totals.accepted, noun)} {ACCEPTED_GAP}"
