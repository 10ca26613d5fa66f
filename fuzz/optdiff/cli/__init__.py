"""The `optdiff` command. Each subcommand is a module, imported only when it runs."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from optdiff.cli.exits import Exit

# The summaries stand here so that --help imports none of the commands.
_COMMANDS = {
    "fuzz": "Fuzz passes or pipelines of opt with generated programs.",
    "patch": "Test a patch to LLVM, starting from the tests that it touches.",
    "check": "Check what a pass does to your own .ll or .bc files.",
    "refines": "Decide whether one function refines another.",
    "run": "Run a function on arguments, and print its value, poison or UB.",
    "generate": "Write the programs that fuzz would try.",
    "nightly": "Replay the corpus, fuzz every target, and write the reports.",
    "show": "Print a finding.",
    "replay": "Run a finding again from its files.",
    "reduce": "Shrink a finding further.",
    "bisect": "Find the pass and the releases that a finding comes from.",
    "accept": "Add a finding to the corpus.",
    "report": "Merge runs into one report.",
    "llvm": "List, install and locate LLVM releases.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        from optdiff.cli.project import project_defaults

        name, command, rest = super().resolve_command(ctx, args)
        if name and command:
            ctx.default_map = {name: project_defaults(name, command)}
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        from miniopt.context import UsageError

        try:
            return super().invoke(ctx)
        except UsageError as error:
            click.echo(f"error: {error}", err=True)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"error: {place}{error.strerror or error}", err=True)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(Exit.INTERRUPTED)
        sys.exit(Exit.USAGE)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optdiff", prog_name="optdiff")
def main() -> None:
    """A differential fuzzer for LLVM's optimizer.

    Exit codes: 0 nothing new; 1 a finding or a failed refinement; 2 bad usage, input or set-up;
    3 nothing wrong was found, but something went unchecked; 130 interrupted.
    """
    # NumPy would start a thread for each core, and nothing here multiplies matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
