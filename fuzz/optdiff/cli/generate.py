"""Defines `optdiff generate`, which writes a campaign's cases to files."""

import secrets
from dataclasses import replace
from pathlib import Path

import click

from miniopt.context import UsageError
from optdiff.campaign.batches import cases_in
from optdiff.campaign.plan import Plan
from optdiff.campaign.preparing import prepare
from optdiff.campaign.schedule import batches
from optdiff.campaign.settings import Settings
from optdiff.cli import options
from optdiff.model.case import Case


@click.command("generate")
@click.argument("name", metavar="TARGET")
@click.option(
    "--count", type=click.IntRange(min=1), default=10, show_default=True, help="Cases to write."
)
@click.option("--seed", type=int, help="The seed of the campaign.  [default: a new one]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("cases"),
    show_default=True,
    help="The folder to write to.",
)
@click.option(
    "--seeds",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A file or folder of IR to mutate. May repeat.",
)
@click.option(
    "--corpus",
    type=click.Path(file_okay=False, path_type=Path),
    help="Your own corpus, whose seeds/ are mutated too.",
)
@click.option("--no-corpus", is_flag=True, help="Mutate no seeds but those from --seeds.")
@options.baseline
@options.plugins
@options.as_json
@options.toolchain
def command(
    name: str,
    count: int,
    seed: int | None,
    out: Path,
    seeds: tuple[Path, ...],
    corpus: Path | None,
    no_corpus: bool,
    baseline: str | None,
    baseline_flag: tuple[str, ...],
    plugins: tuple[Path, ...],
    as_json: bool,
    toolchain: options.Toolchain,
) -> None:
    """Write the programs that `fuzz TARGET` would try with the same options, one .ll each."""
    corpus = None if no_corpus else corpus
    seed = secrets.randbits(32) if seed is None else seed
    settings = Settings(
        (name,),
        seed,
        cases=count,
        opt_flag=toolchain.flags,
        corpus=str(corpus) if corpus else None,
        no_corpus=no_corpus,
        seeds=tuple(map(str, seeds)),
        plugins=tuple(map(str, plugins)),
    )
    opt, other = toolchain.find(), toolchain.find_baseline(baseline, baseline_flag)
    prepared = prepare(Plan(settings, opt, other), options.say)
    plan, [target] = prepared.plan, prepared.targets.values()
    paths = []
    try:
        out.mkdir(parents=True, exist_ok=True)
        for batch in batches(target.name, target.batch_size, settings):
            first = batch.index * target.batch_size
            for number, case in enumerate(cases_in(plan, batch), first):
                paths.append(out / f"{number:06}.ll")
                _with_own_files(case, f"{first:06}-").write(paths[-1])
    except OSError as error:
        raise UsageError(f"{error.filename or out}: {error.strerror}") from None
    if as_json:
        files = [str(path) for path in paths]
        options.print_json({"seed": seed, "opt": opt.version, "files": files})
    else:
        click.echo(f"Wrote {count} cases of {target.name} with seed {seed} to {out}")


def _with_own_files(case: Case, prefix: str) -> Case:
    """Prefixes the names of side files, since batches use one name for different files."""
    setup = case.setup
    arguments = setup.arguments
    for name, _ in setup.files:
        arguments = tuple(word.replace(f"%S/{name}", f"%S/{prefix}{name}") for word in arguments)
    files = tuple((prefix + name, text) for name, text in setup.files)
    return replace(case, setup=replace(setup, arguments=arguments, files=files))
