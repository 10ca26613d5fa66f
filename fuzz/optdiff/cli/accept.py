"""Defines `optdiff accept`, which adds a finding to the corpus."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from miniopt.context import UsageError
from optdiff.cli import findings, options
from optdiff.cli.findings import Storage
from optdiff.cli.options import Toolchain
from optdiff.triage.classify.exposure import default_level
from optdiff.triage.reduce.stages import DEFAULT_STEPS
from optdiff.triage.retesting import Retester
from optdiff.triage.store.corpus import Upstream, accept
from optdiff.triage.store.output_folder import update


@click.command("accept")
@click.argument("given", metavar="FINDING|FILE")
@click.option("--note", default="", help="The cause, or why the case is kept.")
@click.option("--link", default="", metavar="URL", help="The upstream report.")
@click.option(
    "--status",
    type=click.Choice([status.value for status in Upstream]),
    help="What LLVM's tracker says of it.  [default: reported with --link, else unsearched]",
)
@click.option(
    "--runs-in",
    default="",
    metavar="TEXT",
    help="The default pipeline that has the pass.  [default: found out]",
)
@click.option("--replace-case", is_flag=True, help="Give an entry that exists this finding's case.")
@click.option("--title", default="", help="One line.  [default: the finding's]")
@click.option("--name", default="", help="The entry's. One that exists is added to.")
@click.option(
    "--affected",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="MAJOR",
    help="A release that has the bug, beyond those found by bisect. May repeat.",
)
@click.option("--regression", is_flag=True, help="A case that must pass, and no known bug.")
@findings.passes
@findings.storage
@options.plugins
@options.toolchain
@options.as_json
def command(
    given: str,
    note: str,
    link: str,
    status: str | None,
    runs_in: str,
    replace_case: bool,
    title: str,
    name: str,
    affected: tuple[int, ...],
    regression: bool,
    passes: str | None,
    storage: Storage,
    plugins: tuple[Path, ...],
    toolchain: Toolchain,
    as_json: bool,
) -> None:
    """Add a finding to your corpus, as a known bug or as a regression case.

    A known bug is counted, but fails no run on the releases listed as affected: run `optdiff
    bisect` first to list them all. A failing IR file is reduced, and then taken in the same way.
    """
    if storage.no_corpus:
        raise UsageError("accept writes to the corpus, so it cannot take --no-corpus")
    if findings.is_loose_file(given, passes):
        opts, flags = [toolchain.find()], toolchain.flags
        target, opt, hit = findings.failing_file(given, passes, opts, flags, plugins)
        tester = Retester(target, opt).seeing(hit)
        finding, folder = findings.reduced(tester, hit, storage, toolchain, DEFAULT_STEPS), None
    else:
        finding, folder = storage.find(given)
    guilty = finding.signature.guilty
    runs_in = runs_in or storage.corpus.runs_in(guilty)
    with suppress(UsageError):  # a finding can be accepted where its opt is missing
        offline = replace(toolchain, offline=True)
        runs_in = runs_in or default_level(findings.opt_for(finding, offline), guilty)
    entry, path = accept(
        *(finding, storage.corpus, storage.corpus_folder, affected, not regression),
        name=name,
        title=title,
        note=note,
        link=link,
        status=Upstream(status) if status else None,
        runs_in=runs_in,
        replaces_case=replace_case,
    )
    if folder:
        known_as = entry.name if entry.is_known else ""
        update(folder, replace(finding, known_as=known_as, title=entry.title))
    if as_json:
        facts = {"name": entry.name, "known": entry.is_known, "affected": entry.affected}
        options.print_json({"id": finding.id, **facts, "path": str(path)})
    elif entry.is_known:
        click.echo(f"{path}: a known bug on LLVM {', '.join(map(str, entry.affected))}")
    else:
        click.echo(f"{path}: a regression case")
