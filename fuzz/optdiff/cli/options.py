"""The options that several commands share."""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from miniopt.context import UsageError

if TYPE_CHECKING:
    from llref import Effort
    from llref.upstream import Opt
    from optdiff.compare.baseline import Baseline


# With one of these, opt's stdout would not be what the pipeline made of the case.
_OWN_FLAGS = ("o", "p", "passes", "disable-output", "print-pipeline-passes", "help", "version")


class Seconds(click.FloatRange):
    """This type of option takes a finite number of seconds."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if not math.isfinite(seconds):
            self.fail(f"{value} is not a number of seconds.", param, ctx)
        return seconds


@dataclass(frozen=True)
class Toolchain:
    """This holds what the user said about opt. Nothing is looked for until `find` is called."""

    opt: str | None
    flags: tuple[str, ...]
    timeout: float
    memory: int
    offline: bool

    def find(self, wanted: str | int | None = None) -> Opt:
        """Returns the chosen opt, or with `wanted` another one under the same limits."""
        from llref.upstream import Limits, find_opt

        limits = Limits(self.timeout, self.memory)
        return find_opt(wanted or self.opt, limits=limits, offline=self.offline, announce=say)

    def find_baseline(self, wanted: str | None, flags: tuple[str, ...]) -> Baseline | None:
        """Returns the build that --baseline names, with its --baseline-flag options."""
        from optdiff.compare.baseline import Baseline

        if wanted is None:
            if flags:
                raise UsageError("--baseline-flag needs --baseline")
            return None
        baseline = Baseline.of(self.find(wanted), self.flags, flags)
        for name in baseline.unknown_flags:
            say(f"the baseline does not know -{name}, and runs without it")
        return baseline


def _opt_flags(ctx: click.Context, param: click.Parameter, words: tuple[str, ...]) -> object:
    """Spells each flag as `-name` or `-name=value`, and makes the path of a plugin absolute."""
    if not words:
        return ()
    from optdiff.model.setup import PLUGIN_FLAGS

    pairs: list[tuple[str, str | None]] = []
    for word in words:
        if word.startswith("-"):
            flag, *value = re.split(r"=|\s+", word.strip(), maxsplit=1)
            pairs.append((flag, value[0] if value else None))
        elif pairs and pairs[-1][1] is None:
            pairs[-1] = pairs[-1][0], word
        else:
            raise click.BadParameter(f"{word!r} is no flag; write {param.opts[0]}=-NAME=VALUE.")
    flags = []
    for flag, given in pairs:
        if flag.lstrip("-") in _OWN_FLAGS:
            raise click.BadParameter(f"optdiff chooses opt's passes and output, so not {flag}.")
        if flag.lstrip("-") in PLUGIN_FLAGS and given and Path(given).expanduser().is_file():
            given = str(Path(given).expanduser().absolute())
        flags.append(flag if given is None else f"{flag}={given}")
    return tuple(flags)


offline = click.option(
    "--offline", is_flag=True, envvar="OPTDIFF_OFFLINE", help="Never install a release of LLVM."
)
_TOOLCHAIN = (
    click.option(
        "--opt",
        metavar="PATH|MAJOR",
        envvar="OPTDIFF_OPT",
        help="The opt to test.  [default: $OPTDIFF_OPT, or 22]",
    ),
    click.option(
        "--opt-flag",
        multiple=True,
        metavar="FLAG",
        callback=_opt_flags,
        help="Pass a flag on to opt. May repeat.",
    ),
    click.option(
        "--timeout",
        type=Seconds(min=0, min_open=True),
        default=10.0,
        show_default=True,
        help="The CPU time for one run of opt.",
    ),
    click.option(
        "--memory",
        type=click.IntRange(min=0),
        default=4096,
        show_default=True,
        metavar="MIB",
        help="The address space for one run of opt; 0 for no limit.",
    ),
    offline,
)


def with_options(function: Callable[..., None], options: Sequence[Any]) -> Callable[..., None]:
    """Applies click's decorators so that --help lists the options in the order given."""
    return functools.reduce(lambda decorated, option: option(decorated), options[::-1], function)


def toolchain(function: Callable[..., None]) -> Callable[..., None]:
    """Adds --opt, --opt-flag, --timeout, --memory and --offline, as the parameter `toolchain`."""

    @functools.wraps(function)
    def gathered(*arguments: Any, **given: Any) -> None:
        names = ("opt", "opt_flag", "timeout", "memory", "offline")
        function(*arguments, toolchain=Toolchain(*map(given.pop, names)), **given)

    return with_options(gathered, _TOOLCHAIN)


jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="Workers on this machine.  [default: one for each core]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")
strict = click.option("--strict", is_flag=True, help="Count a divergence of the twin as a finding.")
_BASELINE = click.option(
    "--baseline", metavar="PATH|MAJOR", help="Keep only what this other opt gets right."
)
_BASELINE_FLAG = click.option(
    "--baseline-flag",
    multiple=True,
    metavar="FLAG",
    callback=_opt_flags,
    help="Pass a flag on to the baseline alone. May repeat.",
)


def baseline(function: Callable[..., None]) -> Callable[..., None]:
    """Adds --baseline and --baseline-flag."""
    return _BASELINE(_BASELINE_FLAG(function))


corpus = click.option(
    "--corpus",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Your known bugs, read on top of the shipped ones.  [default: ./corpus]",
)
no_corpus = click.option(
    "--no-corpus", is_flag=True, help="No shipped seeds, and no bug counts as known."
)
plugins = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A Python file that defines passes or targets. May repeat.",
)
solver_timeout = click.option(
    "--solver-timeout",
    type=Seconds(min=0),
    help="The solver's time for each function; 0 turns it off.",
)
IR_FILE = click.Path(allow_dash=True, readable=False, path_type=Path)
"""click checks nothing about such a file. Its reader reports any fault in one line."""


def thorough(solver_seconds: float | None) -> Effort:
    from llref import THOROUGH

    return THOROUGH if solver_seconds is None else replace(THOROUGH, solver_seconds=solver_seconds)


def say(message: str) -> None:
    """Prints progress or a notice on stderr, so that stdout holds the result alone."""
    click.echo(message, err=True)


def printable(text: str) -> str:
    """Escapes control characters from a user's IR or opt's log before they reach the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def print_json(document: object) -> None:
    from optdiff.model.formats import json_text

    click.echo(json_text(document), nl=False)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
