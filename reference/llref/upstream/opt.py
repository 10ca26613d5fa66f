"""Runs one `opt` binary, and tells how a run ended."""

import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from llref.upstream.process import Finished, Limits, Meanwhile, run_limited
from miniopt.ir.dialect import Dialect

_UNREADABLE = re.compile(r"<stdin>:\d+:\d+: error: |input module is broken")
_BROKEN = re.compile(r"LLVM ERROR: Broken (?:module|function) found")
_AT_WORK = re.compile(r"Running pass .* on function [\"']@?(.*)[\"']")
# Has a loop, because a loop pass that is nested wrongly complains only when it meets one.
_TRIVIAL = """
define void @probe(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
"""


class Ending(StrEnum):
    OK = "ok"
    UNREADABLE = "unreadable"  # opt does not accept the input
    INVALID_OUTPUT = "invalid-output"  # by opt's own verifier
    CRASH = "crash"
    HANG = "hang"


@dataclass(frozen=True)
class OptRun:
    ending: Ending
    code: int | None
    """The exit status. It is the negated signal after a signal, and None after a hang."""
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """Returns the most informative line of stderr, without the name of the binary."""
        lines = [line for line in self.stderr.splitlines() if line.strip()]
        line = next((line for line in lines if "error" in line.lower()), lines[0] if lines else "")
        return re.sub(r"^\S*opt[^\s:]*: ", "", line).strip() or self.exit

    @property
    def exit(self) -> str:
        """Returns how the process ended, in words."""
        if self.code is None:
            return "no end within the time limit"
        if self.code < 0:
            return f"signal {-self.code} ({signal.strsignal(-self.code)})"
        return f"exit status {self.code}"


@dataclass(frozen=True)
class Opt:
    path: Path
    version: str
    """The version as `opt --version` prints it, such as "22.1.8" or "23.0.0git"."""
    dialect: Dialect
    limits: Limits

    @property
    def major(self) -> int:
        return self.dialect.major

    def run(self, arguments: Sequence[str], text: str, meanwhile: Meanwhile = None) -> OptRun:
        """Runs `opt ARGUMENTS` with `text` on stdin. No flag is added."""
        finished = run_limited([str(self.path), *arguments], text.encode(), self.limits, meanwhile)
        return OptRun(_ending(finished), finished.code, finished.stdout, finished.stderr)

    def culprit(self, run: OptRun, arguments: Sequence[str], text: str) -> str | None:
        """Gives the function that opt names in a failed run, if any. The caller must confirm it."""
        if run.ending is Ending.INVALID_OUTPUT:
            run = self.run([*arguments, "-verify-each"], text)
        return found[1] if (found := _AT_WORK.search(run.stderr)) else None

    def refusal(self, arguments: Sequence[str], triple: str = "") -> str | None:
        """Says why opt refuses these passes and flags for a triple, or gives None if it takes
        them."""
        return _refusal(self, tuple(arguments), triple)

    def rejection(self, text: str, flags: Sequence[str] = ()) -> str | None:
        """Gives the error of opt's own parser or verifier for a module, or None if it is valid."""
        run = self.run([*flags, "-S", "-disable-output"], text)
        return None if run.ending is Ending.OK else run.stderr.strip() or run.exit

    def tool(self, name: str) -> Path | None:
        """Finds another tool of the same build, such as `lli` or `llvm-reduce`."""
        sibling = self.path.resolve().with_name(name)
        return sibling if sibling.is_file() else None


@lru_cache(maxsize=256)
def _refusal(opt: Opt, arguments: tuple[str, ...], triple: str) -> str | None:
    """Runs opt on a trivial module. A crash without a message is left for a real case to report."""
    run = opt.run(arguments, f'target triple = "{triple}"' * bool(triple) + _TRIVIAL)
    explained = run.ending is Ending.CRASH and "LLVM ERROR: " in run.stderr
    ignored = "request ignored" in run.stderr.lower()  # a plugin that cannot be loaded
    return run.complaint if run.code == 1 or explained or ignored else None


def _ending(finished: Finished) -> Ending:
    if finished.code is None:
        return Ending.HANG
    if _UNREADABLE.search(finished.stderr):  # a wrapper that ends in a pipe loses opt's status
        return Ending.UNREADABLE
    if finished.code == 0:
        return Ending.OK
    return Ending.INVALID_OUTPUT if _BROKEN.search(finished.stderr) else Ending.CRASH
