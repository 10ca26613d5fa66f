"""Defines `optdiff show`, which prints a finding."""

from collections.abc import Iterator

import click

from optdiff.cli import findings, options
from optdiff.cli.findings import Storage
from optdiff.triage.store.bug_report import link_of, tidy
from optdiff.triage.store.finding import Finding


@click.command("show")
@click.argument("name", metavar="FINDING")
@findings.storage
@options.as_json
def command(name: str, storage: Storage, as_json: bool) -> None:
    """Print a finding's reduced IR, its failing input, and where the two runs part.

    FINDING is a finding's folder, its id or the start of that, or a corpus entry. Nothing is run.
    """
    finding, folder = storage.find(name)
    if as_json:
        extra = {"path": folder and str(folder), "reduced": finding.reduced.file_text}
        extra["explorer_link"] = link_of(finding) or None
        options.print_json({**finding.to_json(), **extra})
        return
    for heading, body in _sections(finding):
        click.secho(options.printable(heading), bold=True)
        click.echo(options.printable(body.strip("\n")) + "\n")


def _sections(finding: Finding) -> Iterator[tuple[str, str]]:

    facts = [
        f"{finding.verdict} ({finding.kind}) under {finding.target} on {finding.found_on}",
        f"known as {finding.known_as}" if finding.known_as else "new",
    ]
    if finding.hits_by_run:
        facts.append(f"hits: {finding.hits:,}")
    yield f"{finding.id}  {finding.title}", "; ".join(facts)
    if finding.impact:
        yield "Impact", str(finding.impact)
    yield "Source", finding.reduced.file_text
    for side, text in finding.telling_outputs.items():
        yield f"Output of {'opt' if side == 'opt' else 'the twin'}", tidy(text)
    yield (
        "What happens" if finding.failure.witness is None else "Counterexample",
        finding.failure.detail,
    )
    if finding.releases:
        yield "Releases", "\n".join(f"{major}  {word}" for major, word in finding.releases.items())
