"""A finding is one bug, with all that is needed to replay and report it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from optdiff.model.case import Case
from optdiff.model.formats import read_json, reporting_damage, to_json
from optdiff.model.setup import PLUGIN_FLAGS
from optdiff.model.verdict import Failure, Kind, Verdict, witnesses
from optdiff.triage.signatures.signature import Signature
from optdiff.triage.store.files import read_case
from optdiff.triage.store.impact import Impact
from optdiff.triage.store.summary import FindingSummary

RECORD = "finding.json"
PAIR = "src-tgt.ll"
SIDES = ("opt", "twin")


@dataclass(frozen=True)
class Finding:
    id: str
    target: str
    title: str
    signature: Signature
    original: Case
    reduced: Case
    failure: Failure
    """The failure of the reduced case."""
    outputs: Mapping[str, str]
    """What "opt" and "twin" made of the reduced case."""
    opt: str
    """The version of opt that it was found on."""
    is_minimal: bool = False
    """Whether the reduction ran to its end."""
    known_as: str = ""
    """The name of its corpus entry."""
    hits_by_run: Mapping[str, int] = field(default_factory=dict)
    releases: Mapping[str, str] = field(default_factory=dict)
    """Maps each major release that `bisect` has tried to its verdict."""
    reproducer: str = ""
    """A program on which `lli` shows the fault, if there is one."""
    pair: str = ""
    """The function and its output as `@src` and `@tgt`, if the fault shows in that form."""
    impact: Impact | None = None
    build: str = ""
    """The path of the opt that it was found on, if that is not the stock release."""
    aliases: tuple[Signature, ...] = ()
    """Its other signatures: before a further reduction, or of a crash on other releases."""
    action: str = field(default="", compare=False)
    """What the pass does wrong, as the title has it. It is not stored apart from the title."""
    shape: Signature | None = field(default=None, compare=False)
    """Its signature by shape, from which triage learns a pattern. It is not stored."""

    @property
    def verdict(self) -> Verdict:
        return self.failure.verdict

    @property
    def kind(self) -> Kind:
        return self.failure.kind

    @property
    def hits(self) -> int:
        return max(1, sum(self.hits_by_run.values()))

    @property
    def major(self) -> int:
        return int(self.opt.partition(".")[0])

    @property
    def plugins(self) -> list[str]:
        """Returns the paths of the plugins that the reduced case loads into opt."""
        options = self.reduced.setup.options
        return [options[name] for name in PLUGIN_FLAGS if name in options]

    @property
    def is_on_release(self) -> bool:
        """Whether it was found on an LLVM that its maintainers have too."""
        return not self.build and not self.plugins

    @property
    def found_on(self) -> str:
        """Returns the words for the opt that it was found on."""
        opt = f"the build {self.build} (from LLVM {self.opt})" if self.build else f"LLVM {self.opt}"
        return opt + "".join(f" with the plugin {path}" for path in self.plugins)

    @property
    def affected(self) -> list[int]:
        """Returns the releases that are known to have this very failure."""
        failing = (int(major) for major, word in self.releases.items() if word == self.verdict)
        return sorted({self.major, *failing})

    @property
    def telling_outputs(self) -> dict[str, str]:
        """Returns the outputs except a correct twin's and a log that the failure repeats."""
        return {
            side: text
            for side, text in self.outputs.items()
            if text.strip() not in self.failure.detail
            if side == "opt" or self.verdict is not Verdict.UPSTREAM_BUG
        }

    def with_case_of(self, smaller: Finding) -> Finding:
        """Takes over the case of a further reduction, and forgets what was learnt about the old
        case.
        """
        is_same = smaller.reduced == self.reduced
        return replace(
            smaller,
            id=self.id,
            title=self.title if self.known_as else smaller.title,
            original=self.original,
            known_as=self.known_as,
            hits_by_run=self.hits_by_run,
            releases=self.releases if is_same else {},
        ).with_aliases([self.signature, *self.aliases])

    def with_aliases(self, more: Iterable[Signature]) -> Finding:
        distinct = {form.key: form for form in (*self.aliases, *more)}
        distinct.pop(self.signature.key, None)
        return replace(self, aliases=tuple(distinct.values()))

    def output_name(self, side: str) -> str:
        is_ir = self.outputs[side].startswith("define ") or "\ndefine " in self.outputs[side]
        return f"{side}-output.{'ll' if is_ir else 'txt'}"

    def summary(self, target: str, path: Path, hits: int = 1) -> FindingSummary:
        what = self.verdict, self.kind, bool(self.known_as), self.title
        is_confirmed = not self.signature.unconfirmed
        return FindingSummary(self.id, target, *what, path, hits, is_confirmed, self.impact)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "target": self.target,
            **to_json(self.failure),
            "opt": self.opt,
            "known": bool(self.known_as),
            "known_as": self.known_as,
            "hits": self.hits,
            "hits_by_run": dict(self.hits_by_run),
            "confirmed": not self.signature.unconfirmed,
            "minimal": self.is_minimal,
            "releases": dict(self.releases),
            "outputs": {side: self.output_name(side) for side in self.outputs},
            "reproducer": "reproducer.ll" if self.reproducer else None,
            "pair": PAIR if self.pair else None,
            "impact": to_json(self.impact),
            "build": self.build or None,
            "signature": to_json(self.signature),
            "aliases": to_json(self.aliases),
        }

    @staticmethod
    def read(folder: Path) -> Finding:
        """Reads a finding's folder, or raises `DamagedError`."""

        def text(name: str) -> str:
            return (folder / Path(name).name).read_text(encoding="utf-8-sig")

        stored = read_json(folder / RECORD, _StoredFinding)
        with reporting_damage(folder / RECORD):
            finding = Finding(
                id=stored.id,
                target=stored.target,
                title=stored.title,
                signature=stored.signature,
                original=read_case(folder / "original.ll"),
                reduced=read_case(folder / "reduced.ll"),
                failure=stored.failure,
                outputs={s: text(stored.outputs[s]) for s in SIDES if s in stored.outputs},
                opt=stored.opt,
                is_minimal=stored.minimal,
                known_as=stored.known_as,
                hits_by_run=stored.hits_by_run,
                releases={str(int(major)): word for major, word in stored.releases.items()},
                reproducer=text(stored.reproducer) if stored.reproducer else "",
                pair=text(stored.pair) if stored.pair else "",
                impact=stored.impact,
                build=stored.build or "",
                aliases=stored.aliases,
            )
            _ = finding.major, finding.with_aliases(())  # damage shows now, not on first use
            return finding


@dataclass(frozen=True, kw_only=True)
class StoredFailure(Failure):
    """These are the keys that `finding.json` and `entry.json` have in common."""

    target: str
    title: str
    impact: Impact | None = None

    @property
    def failure(self) -> Failure:
        witnesses([self])  # damage shows now, not on first use
        return Failure(self.verdict, self.kind, self.function, self.detail, self.witness)


@dataclass(frozen=True, kw_only=True)
class _StoredFinding(StoredFailure):
    id: str
    signature: Signature
    outputs: dict[str, str]
    opt: str
    minimal: bool
    known_as: str
    hits_by_run: dict[str, int]
    releases: dict[str, str]
    reproducer: str | None
    pair: str | None = None
    build: str | None = None
    aliases: tuple[Signature, ...] = ()
