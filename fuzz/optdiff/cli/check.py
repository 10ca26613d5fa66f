"""Defines `optdiff check`, which checks a pass on the user's own files."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from pathlib import Path

import click

from miniopt.context import UsageError
from optdiff.campaign.check.checker import Checker, Early
from optdiff.campaign.check.inputs import Check, checks_of, files_in, require
from optdiff.campaign.plan import Plan
from optdiff.campaign.settings import Settings
from optdiff.cli import options
from optdiff.cli.exits import Exit
from optdiff.report.checks import CheckLog, progress_bar
from optdiff.targets import resolve
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.classify.known import stock_release
from optdiff.triage.store.corpus import Corpus, user_corpus
from optdiff.triage.store.output_folder import Store

_SOLVER_BUDGET = 10


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.IR_FILE)
@click.option(
    "--passes",
    "-p",
    multiple=True,
    metavar="TARGET",
    help="A twin, a plugin's pass or a pipeline. May repeat.  [default: each file's RUN lines]",
)
@click.option(
    "--function",
    "functions",
    multiple=True,
    metavar="NAME",
    help="Check only this function. May repeat.  [default: all]",
)
@options.strict
@options.baseline
@options.solver_timeout
@click.option(
    "--solver-budget",
    type=options.Seconds(min=0),
    help=f"The solver's time for each file.  [default: {_SOLVER_BUDGET}; "
    "no limit with --solver-timeout]",
)
@options.corpus
@options.no_corpus
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Reduce each finding and save it here.  [default: nothing is written]",
)
@options.jobs
@options.plugins
@options.toolchain
@options.as_json
def command(
    files: tuple[Path, ...],
    passes: tuple[str, ...],
    functions: tuple[str, ...],
    strict: bool,
    baseline: str | None,
    baseline_flag: tuple[str, ...],
    solver_timeout: float | None,
    solver_budget: float | None,
    corpus: Path | None,
    no_corpus: bool,
    out: Path | None,
    jobs: int | None,
    plugins: tuple[Path, ...],
    toolchain: options.Toolchain,
    as_json: bool,
) -> None:
    """Check what a pass does to your own .ll or .bc files, function by function.

    A FILE may be a folder, or `-` for stdin. A known bug is a finding too, and is marked as known.
    """
    paths = files_in(files)
    opt, other = toolchain.find(), toolchain.find_baseline(baseline, baseline_flag)
    started = time.monotonic()
    with redirect_stdout(sys.stderr):  # a plugin may print
        targets = [resolve(name, toolchain.flags, plugins) for name in dict.fromkeys(passes)]
    for target in targets:
        require(target, opt)
        if other and not target.missing_from(opt):
            other.require(target, options.say)
    known = Corpus() if no_corpus else Corpus.load(corpus or user_corpus(), options.say)
    log = CheckLog((lambda line: None) if as_json else click.echo, out, has_baseline=bool(other))
    wanted = {name.removeprefix("@") for name in functions}
    missing = set(wanted)

    def new_triage() -> Triage:
        stock = stock_release(opt, known, toolchain.offline, options.say)
        return Triage(opt, known, Store(out, options.say) if out else None, other, stock=stock)

    def fail(error: UsageError) -> None:
        if len(paths) == 1:
            raise error
        log.errors.append(str(error))
        options.say(f"error: {error}")

    def checks() -> Iterator[Check]:
        for path in paths:
            try:
                with redirect_stdout(sys.stderr):
                    given = toolchain.flags, plugins, options.say, log.skipped
                    found = list(checks_of(path, targets, opt, *given))
            except UsageError as error:
                fail(error)
                continue
            for check in (one.narrowed_to(wanted) if wanted else one for one in found):
                missing.difference_update(check.functions, (f.strip('"') for f in check.functions))
                if check.functions:
                    yield check

    settings = Settings(
        passes, seed=0, opt_flag=toolchain.flags, strict=strict, plugins=tuple(map(str, plugins))
    )
    if solver_budget is None:
        solver_budget = _SOLVER_BUDGET if solver_timeout is None else math.inf
    plan, jobs = Plan(settings, opt, other), jobs or options.cores()
    effort = options.thorough(solver_timeout)
    checker = Checker(plan, effort, solver_budget, jobs, new_triage, options.say)
    try:
        with closing(checker), progress_bar() as show:
            for event in checker.events(checks(), workers_each=jobs // len(paths)):
                if isinstance(event, Early):
                    show(event.check, log.add_early(event))
                elif isinstance(event.results, UsageError):
                    log.abandon()
                    fail(event.results)
                else:
                    log.add(event.check, event.results)
        log.undefined = [f"no file that was checked defines @{name}" for name in sorted(missing)]
        for error in log.undefined:
            options.say(f"error: {error}")
    except KeyboardInterrupt:
        log.interrupt()

    if as_json:
        seconds = round(time.monotonic() - started, 2)
        options.print_json({"seed": 0, "opt": opt.version, "seconds": seconds} | log.to_json())
    else:
        click.echo(log.closing(opt.version))
    sys.exit(_exit_code(log))


def _exit_code(log: CheckLog) -> Exit:
    if log.was_interrupted:
        return Exit.INTERRUPTED
    if log.findings:
        return Exit.FINDING
    if log.errors or log.undefined:
        return Exit.USAGE
    is_undecided = not log.results or any(result.is_undecided for result in log.results)
    return Exit.UNDECIDED if is_undecided or log.skipped else Exit.CLEAN
