"""Defines `optdiff fuzz`, and all of `optdiff nightly` but its reports."""

from __future__ import annotations

import secrets
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from miniopt.context import UsageError
from optdiff.campaign.settings import Settings, Shard, parse_duration
from optdiff.cli import options
from optdiff.cli.exits import Exit
from optdiff.cli.options import Toolchain
from optdiff.targets import TWINS

if TYPE_CHECKING:
    from optdiff.campaign.record import Run
    from optdiff.report.summary import Summary

_TARGETS = click.argument("targets", nargs=-1, metavar="[TARGET]...")
_SEEDS = click.option(
    "--seeds",
    multiple=True,
    type=click.Path(exists=True),
    help="A file or folder of IR to mutate. May repeat.",
)
_OPTIONS = (
    click.option(
        "--time", type=parse_duration, metavar="TIME", help="For the whole run: 90s, 10m, 1h30m."
    ),
    click.option("--cases", type=click.IntRange(min=1), metavar="N", help="For each target."),
    click.option("--seed", type=int, metavar="N", help="[default: a fresh one, which is printed]"),
    options.jobs,
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        default="optdiff-out",
        show_default=True,
        metavar="DIR",
        help="Where findings and the run's record go.",
    ),
    options.strict,
    click.option("--fail-fast", is_flag=True, help="Stop at the first new finding."),
    options.corpus,
    options.no_corpus,
    options.baseline,
    click.option("--prove", is_flag=True, help="Ask the solver for inputs that sampling misses."),
    options.plugins,
    click.option("--shard", type=Shard, metavar="I/N", help="Run part I of N, from 1."),
    click.option("--resume", is_flag=True, help="Go on with the latest stopped run in --out."),
    click.option("--scheduler", metavar="ADDRESS", help="Judge the batches on this Dask cluster."),
    options.toolchain,
    options.as_json,
)


def campaign_options(function: Callable[..., None]) -> Callable[..., None]:
    return options.with_options(function, (_TARGETS, _SEEDS, *_OPTIONS))


def run_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of a campaign, but not those that choose its targets and seeds."""
    return options.with_options(function, _OPTIONS)


@click.command("fuzz")
@campaign_options
def command(**given: Any) -> None:
    """Fuzz passes or pipelines of opt with generated programs.

    A TARGET is aggressive-instcombine, select-optimize, iroutliner, scalar-evolution, ir2vec, a
    plugin's name, or any other -passes= pipeline. By default those five run for 60 seconds in all.
    """
    Campaign.of(given).run(default_time=60)


@dataclass(frozen=True)
class Campaign:
    """This holds a command line, sorted into what decides the results and what does not."""

    chosen: dict[str, Any]
    """The fields of `Settings` that were set anywhere."""
    typed: dict[str, Any]
    """The fields of `Settings` that were set on the command line."""
    toolchain: Toolchain
    out: Path
    jobs: int | None
    scheduler: str | None
    fail_fast: bool
    resume: bool
    as_json: bool

    @classmethod
    def of(cls, given: dict[str, Any]) -> Campaign:
        context = click.get_current_context()
        values = {field.name: context.params.get(field.name) for field in fields(Settings)}
        chosen = {
            name: _recordable(name, value)
            for name, value in values.items()
            if value is not None and value != ()
        }
        typed = {
            name: value
            for name, value in chosen.items()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        for rivals in (("time", "cases"), ("corpus", "no_corpus")):
            overruled = {*rivals} - typed.keys() if typed.keys() & rivals else set()
            chosen = {name: value for name, value in chosen.items() if name not in overruled}
            if all(chosen.get(name) for name in rivals):
                raise UsageError("give --{} or --{}, not both".format(*rivals).replace("_", "-"))
        rest = {field.name: given[field.name] for field in fields(cls) if field.name in given}
        return cls(chosen, typed, **rest)

    def run(
        self,
        default_time: float,
        replays: bool = False,
        write_reports: Callable[[Summary], None] = lambda summary: None,
    ) -> None:
        """Runs to the end, prints the result, and exits."""
        with _on_signals(signal.default_int_handler), _writing_to(self.out):
            earlier, settings = self._settings(default_time)
            exit_code = self._fuzz(earlier, settings, replays, write_reports)
        click.get_current_context().exit(exit_code)

    def _settings(self, default_time: float) -> tuple[Run | None, Settings]:
        from optdiff.campaign import runs

        earlier = runs.run_to_resume(self.out, self.typed, options.say) if self.resume else None
        if earlier is not None:
            return earlier, runs.settings_to_resume(earlier, self.typed)
        if self.resume:
            options.say(f"the run in {self.out} had recorded nothing, so it starts afresh")
        defaults: dict[str, Any] = {"targets": TWINS, "seed": secrets.randbelow(10**9)}
        settings = Settings(**defaults | self.chosen)
        if settings.cases is None:
            settings = replace(settings, time=settings.time or default_time)
        elif settings.cases < settings.shard.parts:
            raise UsageError(
                f"--cases {settings.cases} is too few for {settings.shard.parts} shards"
            )
        runs.prepare(self.out)
        return None, settings

    def _fuzz(
        self,
        earlier: Run | None,
        settings: Settings,
        replays: bool,
        write_reports: Callable[[Summary], None],
    ) -> int:
        """Fuzzes until the run ends or is interrupted, and returns the exit code."""
        toolchain = replace(
            self.toolchain,
            opt=settings.opt,
            flags=settings.opt_flag,
            timeout=settings.timeout,
            memory=settings.memory,
        )
        opt = toolchain.find()
        baseline = toolchain.find_baseline(settings.baseline, settings.baseline_flag)
        started = time.monotonic()  # installing a release is not fuzzing, but loading our code is

        from optdiff.campaign import runs
        from optdiff.campaign.coordinator import Coordinator
        from optdiff.campaign.plan import Plan, load_corpus
        from optdiff.campaign.preparing import prepare
        from optdiff.campaign.record import Progress, Run
        from optdiff.report import terminal
        from optdiff.report.summary import Summary
        from optdiff.triage.classify.grouping import Triage
        from optdiff.triage.classify.known import stock_release
        from optdiff.triage.store.output_folder import Store

        console = terminal.console(stderr=True)

        def say(line: str) -> None:
            console.print(line, soft_wrap=True)

        prepared = prepare(Plan(settings, opt, baseline, offline=toolchain.offline), say)
        plan, targets = prepared.plan, prepared.targets
        settings, baseline = plan.settings, plan.baseline
        corpus = load_corpus(settings, say)
        paused = time.monotonic()
        stock = stock_release(opt, corpus, toolchain.offline, say)
        triage = Triage(opt, corpus, Store(self.out, options.say), baseline, stock=stock)
        started += time.monotonic() - paused
        id = earlier.id if earlier else runs.new_id()
        with runs.holding(self.out, id):
            if earlier:
                run = Run.load(earlier.path)  # again, now that nobody else can be writing it
                runs.check_fingerprints(run, plan.fingerprints(), say)
            else:
                progress = {name: Progress() for name in targets}
                run = Run(
                    self.out,
                    id,
                    settings,
                    opt.version,
                    plan.fingerprints(),
                    progress,
                    prepared.left_out,
                    [],
                    [],
                    unchecked=prepared.unchecked,
                )
            jobs = self.jobs or options.cores()
            sizes = {name: target.batch_size for name, target in targets.items()}
            coordinator = Coordinator(
                run,
                plan,
                triage,
                sizes,
                jobs=jobs,
                scheduler=self.scheduler,
                started=started,
                say=say,
            )
            with _on_signals(lambda *_: coordinator.interrupt()):
                try:
                    with coordinator, terminal.progress(console, run) as on_step:
                        run.save()
                        say(terminal.opening(run, opt.path, self.scheduler or jobs))
                        if replays and settings.shard.number == 1:
                            coordinator.replay()
                        coordinator.fuzz(fail_fast=self.fail_fast, on_step=on_step)
                except (UsageError, OSError):
                    if run.cases:
                        terminal.show(console, Summary([run]))
                    raise
                summary = Summary([run])
                terminal.show(terminal.console(stderr=self.as_json), summary)
                if self.as_json:
                    options.print_json(
                        summary.to_json() | {"interrupted": coordinator.was_interrupted}
                    )
                write_reports(summary)
        return Exit.INTERRUPTED if coordinator.was_interrupted else summary.exit_code


def _recordable(name: str, value: Any) -> Any:
    """Makes paths absolute, so that a run can be resumed from any folder."""
    match name:
        case "seeds" | "plugins":
            return tuple(str(Path(path).absolute()) for path in value)
        case "corpus":
            return str(Path(value).absolute())
        case "opt" | "baseline" if "/" in value:
            return str(Path(value).expanduser().absolute())
        case "targets":
            return tuple(dict.fromkeys(value))
    return value


@contextmanager
def _on_signals(handler: Callable[..., object]) -> Iterator[None]:
    previous = {
        number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)


@contextmanager
def _writing_to(out: Path) -> Iterator[None]:
    """Names the output folder in the error of a failed write, which names no file itself."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = error.filename or f"{out} or the folder for temporary files"
        raise UsageError(f"cannot write {place}: {error.strerror or error}") from None
