"""Turns users' files into cases for `optdiff check`."""

import platform
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from llref.upstream import Ending, Opt
from llref.upstream.listings import has_assertions, has_back_end
from miniopt.context import UsageError
from miniopt.ir import Module, load_module, parse_module
from miniopt.ir.dialect import LATEST
from miniopt.ir.files import STDIN, read_source
from optdiff.campaign.check.run_flags import READ_FILES, Screened, anchored, screen
from optdiff.model.case import Case, with_side_files
from optdiff.model.run_lines import Invocation, Skipped, read_script
from optdiff.model.setup import Setup, flag_values
from optdiff.targets import name_for, resolve
from optdiff.targets.roles.running import MissingPass
from optdiff.targets.target import Target

# lit names a back end by its folder in LLVM's source, which is not always a triple's first part.
_ARCHITECTURES = {
    "amdgpu": "amdgcn",
    "directx": "dxil",
    "loongarch": "loongarch64",
    "riscv": "riscv64",
    "spirv": "spirv64",
    "systemz": "s390x",
    "webassembly": "wasm32",
    "x86": "x86_64",
}


@dataclass(frozen=True)
class Check:
    """A check is one file under one target and setup."""

    file: str
    target: Target
    case: Case
    functions: tuple[str, ...]
    """The names of the functions to check, which by default are all that the file defines."""

    def narrowed_to(self, names: Collection[str]) -> "Check":
        """Keeps the functions of these names, which may lack the quotes that IR gives them."""
        kept = (name for name in self.functions if name in names or name.strip('"') in names)
        return replace(self, functions=tuple(kept))


def files_in(paths: Sequence[Path]) -> list[Path]:
    """Lists each file once. A folder stands for the .ll and .bc files under it."""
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


def require(target: Target, opt: Opt) -> None:
    """Raises MissingPass if opt cannot run the target on any file.

    A pass that only needs a machine is let through, since each file may name its own.
    """
    machine = f"{platform.machine()}-unknown-linux-gnu"
    if target.has_twin or target.setup(opt.dialect).refusal_by(opt, machine):
        target.require(opt)


def checks_of(
    path: Path,
    asked: Sequence[Target],
    opt: Opt,
    flags: Sequence[str],
    plugins: Sequence[Path],
    warn: Callable[[str], object],
    gaps: list[str] | None = None,
) -> Iterator[Check]:
    """Gives the file under each target that was asked for, or else under each of its RUN lines.

    A RUN line of a target that was asked for brings its flags and side files; the user's flags
    come last. Each line that is not used is named through `warn`, and is also added to `gaps` if
    it leaves a run of opt unchecked.
    """
    source = read_source(path, lambda text: opt.major > LATEST.major and not opt.rejection(text))
    gaps = [] if gaps is None else gaps
    for function, reason in source.unread.items():
        gaps.append(f"{source.name}: @{function} not checked: LLVM 22 cannot read it: {reason}")
        warn(gaps[-1])
    module = parse_module(source.normalized)
    if not module.definitions:
        warn(f"{source.name}: defines no function")
        return
    file = _File(path, source.name, _Input(source.text, module), opt, tuple(flags), warn)
    script = read_script(source.text, _features(source.text, opt))
    if asked:
        runs = [entry for entry in script if isinstance(entry, Invocation) and not entry.after]
        checks = [check for target in asked for check in file.checks_as_asked(target, runs)]
    else:
        checks, skipped = file.checks_as_written(script, plugins)
        lines = [f"{source.name}:{s.line}: RUN line not checked: {s.reason}" for s in skipped]
        if not checks:
            advice = f"{source.name}: has no `; RUN: opt ... %s` line to check; give --passes"
            raise MissingPass("\n".join([advice, *lines]))
        for entry, line in zip(skipped, lines, strict=True):
            warn(line)
            if entry.is_gap:
                gaps.append(line)
    yield from {(check.target.name, check.case): check for check in checks}.values()


def _features(text: str, opt: Opt) -> set[str]:
    """Returns the features of LLVM's test suite that hold here, for REQUIRES, UNSUPPORTED and
    `%if`.
    """
    machine, system = platform.machine(), sys.platform
    features = {"default_triple", "native", "shell", f"system-{system}", f"{machine}-{system}"}
    features |= {f"target={machine}-unknown-{system}" + "-gnu" * (system == "linux")}
    features |= {f"target-{machine}", "llvm-64-bits", f"host-byteorder-{sys.byteorder}-endian"}
    for name in set(re.findall(r"\b([a-z0-9]{2,12})-registered-target", text)[:50]):
        if has_back_end(opt, _ARCHITECTURES.get(name, name)):
            features.add(f"{name}-registered-target")
    return features | ({"asserts"} if has_assertions(opt) else set())


@dataclass(frozen=True)
class _Input:
    """The module that one run of opt reads."""

    text: str
    module: Module


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    own: _Input
    opt: Opt
    flags: tuple[str, ...]
    """The flags that the user gave with `--opt-flag`."""
    warn: Callable[[str], object]

    def checks_as_asked(self, target: Target, runs: Sequence[Invocation]) -> list[Check]:
        plain, checks = target.setup(self.opt.dialect), []
        for run in runs:
            screened = screen(run.flags, self.opt, self.flags)
            written = Setup((f"-passes={screened.passes}",))
            spelled = target.respell(written, self.opt.dialect).passes
            if screened.passes and (name_for(written) == target.name or spelled == plain.passes):
                try:
                    checks.append(self._check(target, self._setup(run, screened, target), self.own))
                except UsageError as error:
                    self.warn(f"{self.name}:{run.line}: RUN line not used: {error}")
        try:
            return checks or [self._check(target, plain, self.own)]
        except MissingPass as error:
            raise MissingPass(f"{self.name}: {error}") from None

    def checks_as_written(
        self, script: Sequence[Invocation | Skipped], plugins: Sequence[Path]
    ) -> tuple[list[Check], list[Skipped]]:
        """Makes a check of each RUN line.

        A run that reads another's output is checked on that output.
        """
        checks, skipped = [], []
        feeding = {entry.after for entry in script if isinstance(entry, Invocation)}
        outputs: dict[Invocation | None, _Input | None] = {None: self.own}
        for run in script:
            if isinstance(run, Skipped):
                skipped.append(run)
                continue
            try:
                if (given := outputs.get(run.after)) is None:
                    raise UsageError("the run of opt that makes its input gave no module")
                screened = screen(run.flags, self.opt, self.flags)
                if not screened.passes and (screened.ignored or run not in feeding):
                    outputs[run] = given
                    reason = "; ".join(["it names no pass to run", *_ignored(run, screened)])
                    skipped.append(Skipped(run.line, reason, is_gap=bool(screened.ignored)))
                    continue
                name = name_for(Setup((f"-passes={screened.passes}",))) or "verify"
                target = resolve(name, self.flags, plugins)
                check = self._check(target, self._setup(run, screened, target), given)
                checks += [check] if screened.passes else []
                if run in feeding:
                    outputs[run] = self._output(check) if target.transforms else given
            except UsageError as error:
                skipped.append(Skipped(run.line, str(error)))
        return checks, skipped

    def _setup(self, run: Invocation, screened: Screened, target: Target) -> Setup:
        """Returns the line's flags, with the passes and the output that the target's comparison
        needs.
        """
        for remark in _ignored(run, screened):
            self.warn(f"{self.name}:{run.line}: {remark}")
        for name, value in flag_values(screened.flags).items():
            if name in READ_FILES and not value.startswith(("%S/", "%s.")):
                raise UsageError(f"-{name} needs {value}, which does not come with the file")
        base = target.base_setup(self.opt.dialect)
        output = "-S" if target.transforms else "-disable-output"
        arguments = (output, f"-passes={base.passes or screened.passes}", *screened.flags)
        setup = target.complete(with_side_files(arguments, self.path), self.opt.dialect)
        return replace(setup.with_flags(*anchored(target.flags, self.opt)), is_confined=True)

    def _check(self, target: Target, setup: Setup, given: _Input) -> Check:
        opt, module = self.opt, given.module
        if "gcov" in setup.passes and "!llvm.gcov" in module.metadata:
            raise MissingPass("its !llvm.gcov names files that the pass would write")
        written = Case.of(target.fit(setup, module), given.text)
        if layout := setup.options.get("data-layout"):  # the source must be read with it too
            written = Case(replace(written.setup, datalayout=layout), written.text)
        case = target.port(written, opt)
        if case.text != written.text:
            self.warn(f"{self.name}: rewritten in the syntax that LLVM {opt.version} reads")
        if reason := case.setup.refusal_by(opt, module.triple):
            raise MissingPass(f"LLVM {opt.version} refuses it: {reason}")
        names = tuple(function.name for function in module.definitions)
        return Check(self.name, target, _as_written(case, opt), names)

    def _output(self, check: Check) -> _Input | None:
        """Returns what opt makes of a case. If it fails, the check of that case reports how."""
        run = check.case.run_by(self.opt)
        try:
            return _Input(run.stdout, load_module(run.stdout)) if run.ending is Ending.OK else None
        except UsageError:
            return None


def _ignored(run: Invocation, screened: Screened) -> list[str]:
    reasons = dict.fromkeys(run.ignored, "only plain flags reach opt") | dict(screened.ignored)
    return [f"{word} is ignored: {reason}" for word, reason in reasons.items()]


def _as_written(case: Case, opt: Opt) -> Case:
    """Drops `-opaque-pointers` from a case that the release reads without it."""
    if opt.dialect.flags and opt.rejection(case.source) is None:
        return Case(case.setup.without("opaque-pointers"), case.text)
    return case
