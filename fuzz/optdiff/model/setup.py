"""Describes what opt needs besides a module: its arguments, their files, and the machine."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from llref.upstream import Opt
from miniopt.ir.dialect import Dialect, Pointers

PLUGIN_FLAGS = ("load", "load-pass-plugin")


@dataclass(frozen=True)
class Setup:
    """A setup holds what the cases of a batch share: opt's arguments and the target."""

    arguments: tuple[str, ...]
    """opt's arguments, with `-S` or `-disable-output`, and each value joined to its flag by `=`."""
    files: tuple[tuple[str, str], ...] = ()
    """The name and text of each file that the arguments mention as `%S/name`."""
    datalayout: str = ""
    triple: str = ""
    is_confined: bool = field(default=False, compare=False)
    """Whether opt must work in a scratch folder, because a checked file chose the arguments."""
    debug_info: bool = field(default=False, compare=False)
    profiled: bool = field(default=False, compare=False)
    """These two ask the generator for debug information or a profile summary in every module.

    Cases share a module only if their module flags agree, so a batch decides this once. A saved
    case needs neither field, because its text holds the result.
    """

    @property
    def options(self) -> dict[str, str]:
        return flag_values(self.arguments)

    @property
    def passes(self) -> str:
        return self.options.get("passes", "")

    @property
    def reorders_floats(self) -> bool:
        """Whether a forced vector width lets opt reorder floating-point sums and products."""
        options = self.options
        is_allowed = options.get("hints-allow-reordering", "").lower() not in ("0", "false")
        return is_allowed and options.get("force-vector-width", "0") not in ("0", "1")

    @property
    def header(self) -> str:
        """Returns the module's `target` lines."""
        lines = (("datalayout", self.datalayout), ("triple", self.triple))
        return "".join(f'target {key} = "{value}"\n' for key, value in lines if value)

    @property
    def run_line(self) -> str:
        return f"; RUN: opt {shlex.join(self.arguments)} %s"

    def spelling(self, dialect: Dialect) -> Dialect:
        """Gives the dialect for a case. It has typed pointers if `ptr` needs a flag not given."""
        is_typed = dialect.flags and "opaque-pointers" not in self.options
        return replace(dialect, pointers=Pointers.TYPED) if is_typed else dialect

    def with_flags(self, *flags: str) -> Setup:
        """Adds flags. Each takes the place of any that has its name.

        Plugins come first, because opt knows a plugin's options only once it has loaded it.
        """
        given = flag_values(flags)
        kept = [old for old in self.arguments if not given.keys() & flag_values([old])]
        ordered = sorted((*kept, *flags), key=lambda flag: not _loads_plugin(flag))
        return replace(self, arguments=tuple(ordered))

    def without(self, *names: str) -> Setup:
        """Drops the flags of these names, which are given without dashes."""
        kept = [old for old in self.arguments if flag_values([old]).keys().isdisjoint(names)]
        return replace(self, arguments=tuple(kept))

    def write_files(self, folder: Path) -> None:
        for name, text in self.files:
            (folder / name).write_text(text, encoding="utf-8")

    def arguments_in(self, folder: Path) -> tuple[str, ...]:
        """Returns the arguments for a case that is saved in `folder`."""
        return tuple(argument.replace("%S", str(folder)) for argument in self.arguments)

    def refusal_by(self, opt: Opt, triple: str = "") -> str | None:
        """Says why opt refuses these passes and flags, or returns None if it takes them."""
        with self.staged() as arguments:
            return opt.refusal(arguments, triple or self.triple)

    @contextmanager
    def staged(self) -> Iterator[tuple[str, ...]]:
        """Gives arguments that can be run, with the side files on disk meanwhile."""
        if not self.files and not self.is_confined:
            yield self.arguments
            return
        with tempfile.TemporaryDirectory(prefix="optdiff-") as folder:
            self.write_files(Path(folder))
            with chdir(folder) if self.is_confined else nullcontext():
                yield self.arguments_in(Path(folder))


def _loads_plugin(flag: str) -> bool:
    return not flag_values([flag]).keys().isdisjoint(PLUGIN_FLAGS)


def flag_values(arguments: Sequence[str]) -> dict[str, str]:
    """Returns flags by their names without dashes, as a twin takes them.

    A bare flag maps to "true".
    """
    parts = (argument.lstrip("-").partition("=") for argument in arguments if argument[:1] == "-")
    return {name: value if equals else "true" for name, equals, value in parts}
