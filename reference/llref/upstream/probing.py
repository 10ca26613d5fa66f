"""Asks a binary which release it is and which spellings it reads."""

import os
import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from llref.upstream.opt import Opt
from llref.upstream.process import Limits, run_limited
from miniopt.context import UsageError
from miniopt.ir.dialect import Dialect, Pointers

OLDEST_MAJOR = 13

_SAMPLE = "define void @{name}(i8 %x) {{\n  %p = alloca i8\n  {body}\n  ret void\n}}\n"
_BODIES = {
    "disjoint": "or disjoint i8 %x, 1",
    "nneg": "zext nneg i8 %x to i16",
    "trunc_flags": "trunc nuw i8 %x to i4",
    "samesign": "icmp samesign ult i8 %x, 1",
    "gep_flags": "getelementptr nuw i8, ptr %p, i8 %x",
    "splat": "add <2 x i8> splat (i8 1), zeroinitializer",
    # Left undeclared: an older release takes any declared `llvm.` name for an unknown intrinsic.
    "three_way_compare": "call i8 @llvm.scmp.i8.i8(i8 %x, i8 1)",
    "unsized_lifetimes": "call void @llvm.lifetime.start.p0(ptr %p)",
}
_SAMPLES = {name: _SAMPLE.format(name=name, body=body) for name, body in _BODIES.items()} | {
    "range_attribute": "declare void @range(i8 range(i8 0, 9))\n",
    "memory_attribute": "declare void @memory() memory(none)\n",
    "captures": "declare void @captures(ptr captures(none))\n",
}
_HEXADECIMAL_FLOAT = "@float = global half 0xH3C01\n"
_OPAQUE = _SAMPLE.format(name="opaque", body="store i8 %x, ptr %p")


def version_of(path: Path, limits: Limits) -> str:
    """Gives the version that an `opt` prints. It raises UsageError if `path` is no `opt`."""
    if not path.is_file():
        raise UsageError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if not os.access(path, os.X_OK):
        raise UsageError(f"{path}: is not executable")
    finished = run_limited([str(path), "--version"], b"", limits)
    found = re.search(r"LLVM version (\d+\.\S+)", finished.stdout)
    if finished.code != 0 or found is None:
        said = finished.stderr.strip().partition("\n")[0][:200]
        raise UsageError(
            f"{path}: is not LLVM's opt: `--version` names no LLVM version"
            + (f" ({said})" if said else "")
        )
    return found[1]


def major_of(version: str) -> int:
    return int(version.partition(".")[0])


def probe(path: Path, limits: Limits) -> Opt:
    # A tight --timeout is meant for the cases; it must not make a spelling look unknown.
    patient = replace(limits, seconds=max(limits.seconds, Limits().seconds))
    version = version_of(path, patient)
    if major_of(version) < OLDEST_MAJOR:
        raise UsageError(f"{path}: LLVM {version} is too old; the oldest is {OLDEST_MAJOR}")
    bare = Opt(path, version, Dialect(major_of(version)), patient)
    dialect = _dialect(bare, path.stat().st_mtime_ns)
    return Opt(path, version, replace(dialect, takes_flags=partial(_takes_flags, bare)), limits)


@cache
def _takes_flags(opt: Opt, *flags: str) -> bool:
    run = opt.run([*flags, "-disable-output"], "")
    return run.code == 0 and "is not a recognized" not in run.stderr  # a processor or a feature


@cache
def _dialect(opt: Opt, _modified: int) -> Dialect:
    def reads(text: str, *flags: str) -> bool:
        return opt.rejection(text, flags) is None

    if reads(_OPAQUE + _HEXADECIMAL_FLOAT + "".join(_SAMPLES.values())):
        return opt.dialect
    if complaint := opt.rejection(""):
        first = complaint.partition("\n")[0]
        raise UsageError(f"{opt.path}: is not a working opt: an empty module gives: {first}")
    by_flag = replace(opt.dialect, pointers=Pointers.BY_FLAG)
    if not reads(_OPAQUE):
        # Every spelling above is younger than opaque pointers.
        pointers = Pointers.BY_FLAG if reads(_OPAQUE, *by_flag.flags) else Pointers.TYPED
        answers: dict[str, Any] = dict.fromkeys(_SAMPLES, False)
        return Dialect(opt.major, pointers, **answers)
    samples = _SAMPLES | {"hexadecimal_floats": _HEXADECIMAL_FLOAT}
    answers = {name: reads(text) for name, text in samples.items()}
    return Dialect(opt.major, Pointers.OPAQUE, **answers)
