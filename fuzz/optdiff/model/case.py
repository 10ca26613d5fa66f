"""A case is a module together with what `opt` needs to run on it."""

from __future__ import annotations

import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from llref.upstream import Opt, OptRun
from llref.upstream.process import Meanwhile
from miniopt.context import UsageError
from optdiff.model.setup import Setup

_RUN_LINE = re.compile(r"^[ \t]*;+[ \t]*RUN:(.*)\n?", re.MULTILINE)
_TARGET_LINE = re.compile(
    r'^[ \t]*target[ \t]+(datalayout|triple)[ \t]*=[ \t]*"([^"\n]*)"[ \t]*(?:;.*)?\n', re.MULTILINE
)
_SIDE_FILE = re.compile(r"%S/([^\s,;>]+)|%s(\.[^\s,;>]+)")
_MAX_SIDE_FILE = 64 << 20
_OUTPUT_FLAGS = ("-S", "-disable-output")


@dataclass(frozen=True)
class Case:
    setup: Setup
    text: str
    """IR with no RUN line. A `target` line in it overrides the setup's."""

    @property
    def source(self) -> str:
        """Returns the whole module, as `opt` gets it."""
        if "target" not in self.text:
            return self.setup.header + self.text
        own = dict(_TARGET_LINE.findall(self.text))
        setup = replace(self.setup, **dict.fromkeys(own, ""))  # type: ignore[arg-type]
        return setup.header + self.text

    @property
    def file_text(self) -> str:
        return f"{self.setup.run_line}\n{self.source}"

    def run_by(self, opt: Opt, *flags: str, meanwhile: Meanwhile = None) -> OptRun:
        with self.setup.staged() as arguments:
            return opt.run([*arguments, *flags], self.source, meanwhile)

    def write(self, path: Path) -> None:
        """Saves the case, with its side files beside it."""
        self.setup.write_files(path.parent)
        path.write_text(self.file_text, encoding="utf-8")

    @staticmethod
    def read(path: Path) -> Case:
        """Reads a trusted case that `write` saved, and verifies its IR."""
        from miniopt.ir.files import read_source

        text = read_source(path).text
        setups = setups_in(text, path)
        if not setups:
            raise UsageError(f"{path}: has no `; RUN: opt ...` line")
        return Case.of(setups[0], text)

    @staticmethod
    def of(setup: Setup, text: str) -> Case:
        """Makes a case of a module, dropping its RUN lines and moving `target` lines to the
        setup."""
        own = dict(_TARGET_LINE.findall(text))
        return Case(replace(setup, **own), _TARGET_LINE.sub("", _RUN_LINE.sub("", text)))


def setups_in(text: str, path: Path) -> list[Setup]:
    """Returns a setup for each run of `opt` on the file itself, with the flags as they are written.

    This is for stored cases, which are trusted. `checking.inputs` reads all other files.
    """
    from optdiff.model.run_lines import Invocation, Skipped, read_script

    entries = read_script(text)
    runs = [entry for entry in entries if isinstance(entry, Invocation) and not entry.after]
    gaps = [entry for entry in entries if isinstance(entry, Skipped) and entry.is_gap]
    if gaps and not runs:
        raise UsageError(f"{path}:{gaps[0].line}: the RUN line is of no use: {gaps[0].reason}")
    try:
        return [with_side_files(_with_output(run.flags), path) for run in runs]
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _with_output(flags: tuple[str, ...]) -> tuple[str, ...]:
    kept = tuple(flag for flag in flags if "%t" not in flag)  # output that nothing here reads
    return kept if any(flag in _OUTPUT_FLAGS for flag in kept) else ("-S", *kept)


def with_side_files(arguments: Sequence[str], path: Path) -> Setup:
    """Takes in the text files that lie beside `path`, so that the case can be saved elsewhere."""
    files: dict[str, str] = {}

    def take(mention: re.Match[str]) -> str:
        file = path.parent / (mention[1] or path.name + mention[2])
        try:
            if not stat.S_ISREG(file.stat().st_mode):  # a pipe or a device may never end
                raise UsageError(f"its RUN line needs {file}, which is not a file")
            if file.stat().st_size <= _MAX_SIDE_FILE:
                files[file.name] = file.read_text(encoding="utf-8-sig")
                return f"%S/{file.name}"
        except UnicodeDecodeError:
            pass
        except OSError as error:
            raise UsageError(f"its RUN line needs {file}: {error.strerror}") from None
        return str(file.absolute())  # a plugin or a profile stays where it is

    return Setup(tuple(_SIDE_FILE.sub(take, word) for word in arguments), tuple(files.items()))
