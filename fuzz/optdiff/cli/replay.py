"""Defines `optdiff replay`, which runs a finding or the corpus again."""

from collections import Counter
from pathlib import Path

import click

from miniopt.context import UsageError
from optdiff import targets
from optdiff.cli import findings, options
from optdiff.cli.exits import Exit
from optdiff.cli.findings import Storage
from optdiff.cli.options import Toolchain
from optdiff.triage.replay import Observation, Status, observe, replay_entry, watch

_UNTESTABLE = 125  # `git bisect run` skips the commit


@click.command("replay")
@click.argument("name", metavar="[FINDING]", required=False)
@click.option(
    "--git-bisect",
    is_flag=True,
    help="Exit 1 for this very failure, 0 when it is gone, and 125 otherwise.",
)
@click.option(
    "--verbose", "-v", is_flag=True, help="Show opt at work, and keep that in replay.log."
)
@findings.storage
@options.plugins
@options.toolchain
@options.as_json
def command(
    name: str | None,
    git_bisect: bool,
    verbose: bool,
    storage: Storage,
    plugins: tuple[Path, ...],
    toolchain: Toolchain,
    as_json: bool,
) -> None:
    """Run a finding again from its files, or without FINDING the whole corpus.

    A finding runs on the release or build that it was found on, unless --opt is given. It exits 1
    if it still fails, 0 if it does not, and 3 if this opt cannot tell.

    The corpus exits 1 if a regression case fails, or a known bug does on a release that is not
    listed as affected. A known bug that has been fixed is announced.
    """
    leave = click.get_current_context().exit
    if name is None:
        if git_bisect or verbose:
            raise UsageError("--git-bisect and --verbose need a FINDING")
        leave(_replay_corpus(storage, toolchain, plugins, as_json))
    elif not git_bisect:
        seen = _replay(name, storage, toolchain, plugins, verbose, as_json)
        leave(Exit.FINDING if seen.failure else Exit.CLEAN if seen.is_gone else Exit.UNDECIDED)
    else:
        try:
            seen = _replay(name, storage, toolchain, plugins, verbose, as_json)
        except (UsageError, OSError) as error:  # any other code would mark the commit as bad
            options.say(f"error: {error}")
            leave(_UNTESTABLE)
        leave(1 if seen.is_same else 0 if seen.is_gone else _UNTESTABLE)


def _replay(
    name: str,
    storage: Storage,
    toolchain: Toolchain,
    plugins: tuple[Path, ...],
    verbose: bool,
    as_json: bool,
) -> Observation:

    finding, folder = storage.find(name)
    target = targets.resolve(finding.target, toolchain.flags, plugins)
    opt = findings.opt_for(finding, toolchain)
    seen = observe(target, opt, finding.reduced, finding.failure)
    if verbose and (log := watch(opt, seen)) and folder:
        (folder / "replay.log").write_text(log, encoding="utf-8")
    if as_json:
        options.print_json({"id": finding.id, "opt": opt.version, **seen.to_json()})
        return seen
    where = findings.name_of(opt)
    if seen.failure:
        how = "still fails" if seen.is_same else "fails in another way"
        text = f"{how} on {where}: {seen.word} ({seen.failure.kind})\n{seen.reason}"
    elif seen.is_gone:
        text = f"is gone on {where}: fixed, or not yet brought in"
    else:
        text = f"cannot be told on {where}: {seen.word}: {seen.reason}"
    click.echo(options.printable(f"{finding.id} {text}"))
    return seen


def _replay_corpus(
    storage: Storage, toolchain: Toolchain, plugins: tuple[Path, ...], as_json: bool
) -> Exit:

    opt, replays = toolchain.find(), []
    for entry in storage.corpus.entries:
        replays.append(replay := replay_entry(entry, opt, plugins))
        if not as_json:
            click.echo(options.printable(f"{entry.name}: {replay.describe()}"))
    counts = Counter(replay.status for replay in replays)
    if as_json:
        entries = [replay.to_json() for replay in replays]
        options.print_json({"opt": opt.version, "entries": entries})
    else:
        click.echo(", ".join(f"{n} {status}" for status, n in counts.items()) or "no entries")
    if counts[Status.WRONG]:
        return Exit.FINDING
    return Exit.UNDECIDED if counts[Status.UNDECIDED] else Exit.CLEAN
