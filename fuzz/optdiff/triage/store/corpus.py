"""Keeps known bugs and regression cases: those that ship with optdiff, and the user's on top."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from llref.upstream import DEFAULT_MAJOR
from miniopt.context import UsageError
from optdiff.model.case import Case
from optdiff.model.formats import json_text, read_json, reporting_damage, to_json
from optdiff.model.verdict import Failure
from optdiff.triage.signatures.signature import Signature
from optdiff.triage.store.files import Warn, read_all, read_case, write_folder
from optdiff.triage.store.finding import Finding, StoredFailure
from optdiff.triage.store.impact import Impact

SHIPPED = (Path(__file__).parents[2] / "corpus").resolve()
_RECORD = "entry.json"
_PARTS = {True: "known", False: "regressions"}
_STORED_FIELDS = (
    *("title", "note", "link", "status", "runs_in", "impact"),
    *("target", "affected", "signatures"),
)


class Upstream(StrEnum):
    """This is what LLVM's tracker says of a known bug."""

    UNREPORTED = "unreported"  # a search found no thread
    UNSEARCHED = "unsearched"
    REPORTED = "reported"
    FIXED = "fixed"
    PASS_REMOVED = "pass-removed"
    ACCEPTED_GAP = "accepted-gap"


def user_corpus() -> Path:
    """Returns where `accept` writes, and where the user's entries are read from, without
    `--corpus`.
    """
    return Path("corpus")


@dataclass(frozen=True, kw_only=True)
class _StoredEntry(StoredFailure):
    affected: tuple[int, ...]
    signatures: tuple[Signature, ...]
    note: str = ""
    link: str = ""
    status: Upstream = Upstream.UNSEARCHED
    runs_in: str = ""


@dataclass(frozen=True)
class Entry:
    """An entry is stored as a folder that holds `entry.json` and `case.ll`."""

    name: str
    is_known: bool
    """Whether it is a known bug.

    If not, it is a regression case, which must pass on every release.
    """
    title: str
    note: str
    link: str
    target: str
    failure: Failure
    """How the case goes wrong on an affected release."""
    affected: tuple[int, ...]
    signatures: tuple[Signature, ...]
    """The forms in which the bug is recognised."""
    case: Case
    status: Upstream = Upstream.UNSEARCHED
    runs_in: str = ""
    """The default pipeline that runs the guilty pass, such as "-O2", or words for having none."""
    impact: Impact | None = None

    @staticmethod
    def read(folder: Path) -> Entry:
        """Reads an entry's folder, or raises `DamagedError`."""
        stored = read_json(folder / _RECORD, _StoredEntry)
        with reporting_damage(folder / _RECORD):
            entry = Entry(
                name=folder.resolve().name,
                is_known=folder.resolve().parent.name != "regressions",
                failure=stored.failure,
                case=read_case(folder / "case.ll"),
                **{name: getattr(stored, name) for name in _STORED_FIELDS},
            )
            if entry.link and entry.status is Upstream.UNSEARCHED:
                entry = replace(entry, status=Upstream.REPORTED)
            if not [signature.key for signature in entry.signatures]:  # damage shows now
                raise ValueError("it has no signature")
            return entry

    def as_finding(self) -> Finding:
        """Returns the entry as a finding on the latest release that is affected."""
        return Finding(
            id=self.name,
            target=self.target,
            title=self.title,
            signature=self.signatures[0],
            original=self.case,
            reduced=self.case,
            failure=self.failure,
            outputs={},
            opt=str(max(self.affected, default=DEFAULT_MAJOR)),
            impact=self.impact,
            known_as=self.name if self.is_known else "",
            releases={str(major): self.failure.verdict for major in self.affected},
        )

    def write(self, corpus: Path) -> Path:
        folder = corpus / _PARTS[self.is_known] / self.name
        data = {name: getattr(self, name) for name in _STORED_FIELDS} | to_json(self.failure)
        files = dict(self.case.setup.files) | {"case.ll": self.case.file_text}
        write_folder(folder, files | {_RECORD: json_text(data)})
        return folder


def is_entry(folder: Path) -> bool:
    return (folder / _RECORD).is_file()


@dataclass(frozen=True)
class Corpus:
    """A corpus is a set of entries. With an empty one, no bug counts as known."""

    entries: tuple[Entry, ...] = ()

    @staticmethod
    def load(user: Path | None, warn: Warn) -> Corpus:
        """Loads the shipped entries and the user's, which replace shipped ones of the same name."""
        folders = [SHIPPED] if user is None or user.resolve() == SHIPPED else [SHIPPED, user]
        entries = {
            entry.name: entry
            for folder in folders
            for part in _PARTS.values()
            for entry in read_all(folder / part, Entry.read, warn)
        }
        return Corpus(tuple(entries.values()))

    def known_on(self, major: int) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_known and major in entry.affected]

    def runs_in(self, guilty: str) -> str:
        """Returns the default pipeline that the entries give for a pass, or "" if none does."""
        alike = (e for e in self.entries if e.signatures[0].guilty == guilty and e.runs_in)
        return next((entry.runs_in for entry in alike), "")

    def match(self, signature: Signature, major: int) -> Entry | None:
        named = [e for e in self.known_on(major) if any(s.names(signature) for s in e.signatures)]
        exact = (e for e in named if any(s.key == signature.key for s in e.signatures))
        return next(exact, named[0] if named else None)


def accept(
    finding: Finding,
    corpus: Corpus,
    folder: Path,
    affected: Sequence[int] = (),
    is_known: bool = True,
    *,
    name: str = "",
    title: str = "",
    note: str = "",
    link: str = "",
    status: Upstream | None = None,
    runs_in: str = "",
    replaces_case: bool = False,
) -> tuple[Entry, Path]:
    """Writes a finding's entry. Under the name of an entry that exists, it adds to that one."""
    same = (e for e in corpus.entries if any(s.names(finding.signature) for s in e.signatures))
    stem = re.sub(r"[^\w.]+", "-", finding.signature.guilty).strip("-.")[:40]
    name = name or next((entry.name for entry in same), f"{stem}-{finding.id}")
    if not re.fullmatch(r"\w[-\w.]*", name):
        raise UsageError(f"{name}: an entry's name has only letters, digits, '-', '_' and '.'")
    old = next((entry for entry in corpus.entries if entry.name == name), None)
    if old is None or replaces_case:
        if old is None and any((folder / part / name).exists() for part in _PARTS.values()):
            raise UsageError(f"{folder} has a damaged entry {name}; mend it or give --name")
        what = finding.target, finding.failure
        old = old or Entry(name, is_known, finding.title, "", "", *what, (), (), finding.reduced)
        old = replace(old, target=finding.target, failure=finding.failure, case=finding.reduced)
        impact = finding.impact
        if impact and impact.needs_original:  # an entry keeps only the reduced case
            impact = replace(impact, under_o2=False, needs_original=False)
        old = replace(old, impact=impact)
    if link and old.status in (Upstream.UNSEARCHED, Upstream.UNREPORTED):
        status = status or Upstream.REPORTED
    signatures: dict[tuple[str, ...], Signature] = {}
    for form in (*old.signatures, finding.signature, *finding.aliases):
        signatures.setdefault(form.key, form)
    entry = replace(
        old,
        is_known=is_known,
        title=title or old.title,
        note=note or old.note,
        link=link or old.link,
        status=status or old.status,
        runs_in=runs_in or old.runs_in,
        affected=tuple(sorted({*old.affected, *finding.affected, *affected})),
        signatures=tuple(signatures.values()),
    )
    was, goes = folder / _PARTS[not is_known] / name, folder / _PARTS[is_known] / name
    if was.is_dir() and not goes.exists():
        goes.parent.mkdir(exist_ok=True)
        was.rename(goes)
    return entry, entry.write(folder)
