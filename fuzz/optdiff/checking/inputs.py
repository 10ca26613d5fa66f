"""Turns users' files into cases for `optdiff check`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from llref.upstream import Opt
from miniopt.context import UsageError
from miniopt.ir import parse_module
from miniopt.ir.files import STDIN, read_source
from optdiff.case import Case, Setup, setups_in
from optdiff.targets import name_for, resolve
from optdiff.targets.target import MissingPass, Target

_LEVELS = tuple(f"O{level}" for level in "0123sz")


@dataclass(frozen=True)
class Check:
    """One file under one target and setup."""

    file: str
    target: Target
    case: Case
    functions: int
    """How many the file defines."""


def files_in(paths: Sequence[Path]) -> list[Path]:
    """Each file once. A folder stands for the .ll and .bc files under it."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            found = sorted(f for f in path.rglob("*") if f.suffix in (".ll", ".bc") and f.is_file())
            if not found:
                raise UsageError(f"{path}: holds no .ll or .bc file")
            files += found
        elif path == STDIN or path.exists():
            files.append(path)
        else:
            raise UsageError(f"{path}: No such file or directory")
    return list(dict.fromkeys(files))


def checks_of(
    path: Path,
    asked: Sequence[Target],
    opt: Opt,
    flags: Sequence[str],
    plugins: Sequence[Path],
    warn: Callable[[str], object],
) -> Iterator[Check]:
    """Under each target that was asked for, or else under each that the file's RUN lines name.

    A RUN line of the same target brings its flags and side files; the user's flags come last.
    """
    source = read_source(path)
    module = parse_module(source.normalized)
    if not module.definitions:
        warn(f"{source.name}: defines no function")
        return
    written: dict[str, list[Setup]] = {}
    for setup in setups_in(source.text, path):
        if name := name_for(setup):
            written.setdefault(name, []).append(setup)
    if not asked and not written:
        raise UsageError(
            f"{source.name}: has no `; RUN: opt ... %s` line with passes; give --passes"
        )
    for target in asked or [resolve(name, flags, plugins) for name in written]:
        own = target.setup(opt.dialect)
        setups = [
            _runnable(setup, target, opt)
            for name, group in written.items()
            for setup in group
            if name == target.name or _runnable(setup, target, opt).passes == own.passes
        ]
        for setup in dict.fromkeys(setups or [own]):
            given = Case.of(target.fit(setup, module), source.text)
            case = target.port(given, opt)
            if case.text != given.text:
                warn(f"{source.name}: rewritten in the syntax that LLVM {opt.version} reads")
            with case.setup.staged() as arguments:
                if reason := opt.refusal(arguments, module.triple):
                    raise MissingPass(f"{source.name}: LLVM {opt.version} refuses it: {reason}")
            yield Check(source.name, target, _as_written(case, opt), len(module.definitions))


def _runnable(setup: Setup, target: Target, opt: Opt) -> Setup:
    """A RUN line's setup with the output that the comparison reads, and with `-passes=`."""
    base = target.base_setup(opt.dialect)
    if not setup.passes and base.passes:
        setup = setup.without(target.name, "analyze", "enable-new-pm", *_LEVELS)
        setup = setup.with_flags(f"-passes={base.passes}")
    wanted, other = ("S", "disable-output")[:: 1 if target.transforms else -1]
    if wanted not in setup.options:
        setup = setup.with_flags(f"-{wanted}")
    return target.complete(setup.without(other), opt.dialect)


def _as_written(case: Case, opt: Opt) -> Case:
    """A release that has opaque pointers only by a flag gets a typed module without the flag."""
    if opt.dialect.flags and opt.rejection(case.source) is None:
        return Case(case.setup.without("opaque-pointers"), case.text)
    return case
