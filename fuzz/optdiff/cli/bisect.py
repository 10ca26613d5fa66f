"""Defines `optdiff bisect`, which finds the pass and the releases behind a finding."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from llref.upstream import Opt
from miniopt.context import UsageError
from optdiff import targets
from optdiff.cli import findings, options
from optdiff.cli.findings import Storage
from optdiff.cli.options import Toolchain
from optdiff.triage.bisect import RELEASES, Bisection, bisect
from optdiff.triage.store.output_folder import update


@click.command("bisect")
@click.argument("name", metavar="FINDING|FILE")
@click.option(
    "--release",
    "majors",
    type=click.IntRange(min=13),
    multiple=True,
    metavar="MAJOR",
    help="Try only these releases. May repeat.  [default: 13 to 22]",
)
@click.option(
    "--build", "builds", multiple=True, metavar="PATH", help="Try this opt as well. May repeat."
)
@findings.passes
@findings.storage
@options.plugins
@options.toolchain
@options.as_json
def command(
    name: str,
    majors: tuple[int, ...],
    builds: tuple[str, ...],
    passes: str | None,
    storage: Storage,
    plugins: tuple[Path, ...],
    toolchain: Toolchain,
    as_json: bool,
) -> None:
    """Name the guilty pass, and give the verdict on each release of LLVM.

    Releases that the machine lacks are installed, unless --offline is given. The verdicts are
    saved in the finding and its report.md.
    """
    finding, folder = (None, None) if findings.is_loose_file(name, passes) else storage.find(name)
    listed = {path: toolchain.find(path) for path in builds}
    if toolchain.opt and not toolchain.opt.isdecimal():
        listed[toolchain.opt] = toolchain.find()
    elif finding and finding.build and Path(finding.build).is_file():
        listed[finding.build] = toolchain.find(finding.build)
    releases = {str(major): _release(toolchain, major) for major in sorted({*majors} or RELEASES)}
    if finding is None:
        candidates = _chosen_first(toolchain, [*listed.values(), *reversed(releases.values())])
        target, _, hit = findings.failing_file(name, passes, candidates, toolchain.flags, plugins)
        case, failure = hit.case, hit.failure
    else:
        target = targets.resolve(finding.target, toolchain.flags, plugins)
        case, failure = finding.reduced, finding.failure
    result = bisect(target, case, failure, releases, listed)
    if finding and folder:
        update(folder, result.noted_in(finding))
    if as_json:
        options.print_json({"id": finding and finding.id, **result.to_json()})
    else:
        click.echo(options.printable("\n".join(_lines(result))))


def _release(toolchain: Toolchain, major: int) -> Opt | str:
    """Returns the release's opt, or why there is none."""
    try:
        return toolchain.find(major)
    except UsageError as error:
        return str(error)


def _chosen_first(toolchain: Toolchain, others: Iterable[Opt | str]) -> Iterable[Opt]:
    chosen = [toolchain.find()] if toolchain.opt else []
    return dict.fromkeys([*chosen, *(opt for opt in others if not isinstance(opt, str))])


def _lines(result: Bisection) -> Iterator[str]:
    if result.guilty:
        yield f"guilty pass: {result.guilty}"
    rows = result.releases | result.builds
    width = max(map(len, rows))
    for name, seen in rows.items():
        yield f"{name:<{width}}  {seen.word:<12}  {seen.summary}".rstrip()
    changes = (("new in", result.new_in), ("fixed in", result.fixed_in))
    if said := [f"{words} {major}" for words, major in changes if major]:
        yield ", ".join(said)
    elif not result.guilty:
        yield "it fails on none of these"
