"""A plan is the settings with all that they name loaded, so that a worker can judge any batch."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import llref
import miniopt
from llref.upstream import Opt, find_opt
from miniopt.context import UsageError
from optdiff.campaign.settings import Settings
from optdiff.compare.baseline import Baseline
from optdiff.compare.deadline import Deadline
from optdiff.compare.differences import Differ
from optdiff.targets import resolve
from optdiff.targets.target import Target
from optdiff.triage.store.corpus import Corpus, user_corpus

if TYPE_CHECKING:
    from optdiff.campaign.cases import CaseStream
    from optdiff.campaign.seeded import SeededStream, Selection
    from optdiff.strategies.mutation.seeds import Seeds


@dataclass(frozen=True)
class Plan:
    settings: Settings
    opt: Opt
    baseline: Baseline | None
    seeds: Seeds | None = None
    """The seeds to mutate. `check` has none, as it generates no cases."""
    offline: bool = False
    selections: Mapping[str, Selection] = field(default_factory=dict)
    """The seeds that each target starts from, if the user gave any."""

    def target(self, name: str) -> Target:
        """Finds a target by its name.

        Jobs carry names, since a plugin's target cannot be pickled.
        """
        return resolve(name, self.settings.opt_flag, [*map(Path, self.settings.plugins)])

    def cases(self, name: str) -> CaseStream:
        from optdiff.campaign.cases import CaseStream  # `check` starts sooner without Hypothesis

        assert self.seeds is not None
        return CaseStream(self.target(name), self.opt.dialect, self.settings.seed, self.seeds)

    def seeded(self, name: str) -> SeededStream:
        from optdiff.campaign.seeded import SeededStream

        assert self.seeds is not None
        selection = self.selections[name]
        return SeededStream(self.cases(name), selection, selection.leading + self.seeds.shipped)

    def differ(self, name: str, deadline: Deadline | None = None) -> Differ:
        return Differ(self.target(name), self.opt, self.baseline, deadline)

    def fingerprints(self) -> dict[str, str]:
        """Returns digests of everything besides the settings that decides the results."""
        given = self.seeds.given if self.seeds else ()
        lines = [repr((seed.setup, seed.is_touched)).encode() for seed in given if seed.setup]
        return ({"tests": _digest(lines)} if lines else {}) | {
            "optdiff": own_fingerprint(),
            "opt": _opt_fingerprint(self.opt),
            "baseline": _opt_fingerprint(self.baseline.opt) if self.baseline else "none",
            "seeds": _digest([repr(self.seeds).encode(errors="replace")]),
            "plugins": _digest(Path(plugin).read_bytes() for plugin in self.settings.plugins),
            "pass plugins": _pass_plugins_fingerprint(self.settings),
        }

    def portable(self) -> PortablePlan:
        plugins = [Path(plugin) for plugin in self.settings.plugins]
        return PortablePlan(self, self.fingerprints(), [(p.name, p.read_bytes()) for p in plugins])


@dataclass(frozen=True)
class PortablePlan:
    """This carries a plan to a machine that has none of our files."""

    plan: Plan
    fingerprints: dict[str, str]
    plugins: list[tuple[str, bytes]]

    def localise(self, folder: Path) -> Plan:
        """Returns the plan with this machine's paths. Raises UsageError if its binaries differ."""
        plan, plugins = self.plan, []
        if _pass_plugins_fingerprint(plan.settings) != self.fingerprints["pass plugins"]:
            raise UsageError("a plugin that --opt-flag loads is missing there, or differs")
        for number, (name, content) in enumerate(self.plugins):
            (folder / str(number)).mkdir()
            (path := folder / str(number) / name).write_bytes(content)
            plugins.append(str(path))
        return replace(
            plan,
            settings=replace(plan.settings, plugins=tuple(plugins)),
            opt=self._same("opt", plan.opt),
            baseline=plan.baseline
            and replace(plan.baseline, opt=self._same("baseline", plan.baseline.opt)),
        )

    def _same(self, role: str, theirs: Opt) -> Opt:
        """Finds the same build on this machine: by its environment, its path or its release."""
        wanted = os.environ.get(f"OPTDIFF_{role.upper()}") or (
            theirs.path if theirs.path.exists() else theirs.major
        )
        ours = find_opt(wanted, limits=theirs.limits, offline=self.plan.offline)
        if (found := _opt_fingerprint(ours)) != self.fingerprints[role]:
            raise UsageError(f"its {role}, {ours.path}, is {found}, not {self.fingerprints[role]}")
        return ours


def load_corpus(settings: Settings, warn: Callable[[str], object]) -> Corpus:
    if settings.no_corpus:
        return Corpus()
    return Corpus.load(Path(settings.corpus) if settings.corpus else user_corpus(), warn)


def own_fingerprint() -> str:
    """Identifies optdiff's code, and the libraries that decide which cases and inputs are tried."""
    roots = [
        Path(__file__).parents[1],
        *(Path(str(root.__file__)).parent for root in (llref, miniopt)),
    ]
    code = _digest(file.read_bytes() for root in roots for file in sorted(root.rglob("*.py")))
    libraries = (f"{name} {metadata.version(name)}" for name in ("hypothesis", "llvmlite", "numpy"))
    return f"optdiff {metadata.version('optdiff')} ({code}; {', '.join(libraries)})"


def _opt_fingerprint(opt: Opt) -> str:
    """Digests the binary, since two builds of one version may differ by the patch under test."""
    with opt.path.open("rb") as binary:
        return f"LLVM {opt.version} ({hashlib.file_digest(binary, 'sha256').hexdigest()[:12]})"


def _pass_plugins_fingerprint(settings: Settings) -> str:
    flags = (*settings.opt_flag, *settings.baseline_flag)
    loads = (flag for flag in flags if flag.lstrip("-").startswith("load"))
    paths = (Path(flag.partition("=")[2]) for flag in loads)
    return _digest(path.read_bytes() for path in paths if path.is_file())


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]
