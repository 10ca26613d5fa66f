"""What makes two hits the same bug. A finding's id is a digest of it, and of nothing else."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from miniopt.ir import load_module
from optdiff.triage.shape import shape_of
from optdiff.verdict import Failure, Kind, Verdict

# One faulty rewrite shows as any of these, depending on what the program does with the value.
WRONG_RESULTS = frozenset({Kind.WRONG_VALUE, Kind.MORE_POISON, Kind.NEW_UB, Kind.NON_TERMINATION})

_ASSERTION = re.compile(r"Assertion [`'](.*)' failed|UNREACHABLE executed at \S*?([^/\s]+):\d+")
_FATAL_ERROR = re.compile(r"LLVM ERROR: (.*)")
# `#5 0xADDRESS name(...) place` from the symbolizer, `5  library 0xADDRESS name(...) + 9` without.
_NATIVE_FRAME = re.compile(r"^ *#?\d+ +(?:\S+ +)?0x([0-9a-f]{8,}) ?(.*)$", re.MULTILINE)
_PYTHON_FRAME = re.compile(r'File "(?:[^"]*/)?([^"/]*)", line \d+,? in (\S+)')
_EXCEPTION = re.compile(r"^([A-Za-z_.]+(?:Error|Exception|Iteration))\b", re.MULTILINE)
_HANDLER = re.compile(r"llvm::sys::|SignalHandler|libc\.so|libpthread|libsystem|sysdeps|\./\w+/")
_DRIVER = re.compile(r"PassManager|PassAdaptor|PassModel|runPassPipeline")
# Enough to tell two callers of one helper apart, and too few to reach what the case decides.
_FRAMES = 2


@dataclass(frozen=True)
class Signature:
    """Exactly one of `cause`, `stack` and `essence` is set."""

    verdict: Verdict
    kind: Kind
    guilty: str
    """The pass at fault."""
    cause: str = ""
    """A twin's departure, whose removal from the case makes the failure vanish."""
    stack: str = ""
    essence: str = ""
    """The smallest IR that still goes wrong. Only its shape counts."""

    @cached_property
    def key(self) -> tuple[str, ...]:
        if self.cause:  # a faulty analysis is one bug in all the passes that ask it
            wrong = self.kind in WRONG_RESULTS or self.kind is Kind.WRONG_ANALYSIS
            return self.verdict, "miscompilation" if wrong else "breakdown", self.cause
        marks = [self.stack] if self.stack else sorted(shape_of(load_module(self.essence)))
        return self.verdict, self.kind, self.guilty, *marks

    def id(self, attempt: int = 0) -> str:
        """A later attempt serves when the folder of an earlier one holds something else."""
        return hashlib.sha256(json.dumps([*self.key, attempt]).encode()).hexdigest()[:8]

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @staticmethod
    def from_json(data: dict[str, Any]) -> Signature:
        texts = (str(data.get(name, "")) for name in ("guilty", "cause", "stack", "essence"))
        return Signature(Verdict(data["verdict"]), Kind(data["kind"]), *texts)


def stack_of(failure: Failure) -> str:
    """Where a crash happened, without addresses or line numbers; "" if the log does not say."""
    if failure.kind is not Kind.CRASH:
        return ""
    log = failure.detail
    if frames := _PYTHON_FRAME.findall(log):
        file, function = frames[0 if "most recent call first" in log else -1]
        return " ".join([*_EXCEPTION.findall(log)[-1:], f"in {function} ({file})"])
    if assertion := _ASSERTION.search(log):
        return assertion[1] or f"unreachable in {assertion[2]}"
    if error := _FATAL_ERROR.search(log):
        return re.sub(r"[%@][\w.]+|'[^']*'|0x[0-9a-f]+|\d+", "_", error[1])
    names = []
    for frame in _NATIVE_FRAME.finditer(log):
        if _DRIVER.search(frame[2]):
            break
        if not _HANDLER.search(frame[0]):
            name = re.split(r"\(| \+ | /", frame[2].replace("(anonymous namespace)::", ""))[0]
            # A release build names exported functions only. Within a page, addresses do not move.
            names.append(name.strip() or f"0x{frame[1][-3:]}")
    if names and names[0].startswith("0x") and "PrintStackTrace" in log:
        del names[0]  # the signal handler
    return " < ".join(names[:_FRAMES])
