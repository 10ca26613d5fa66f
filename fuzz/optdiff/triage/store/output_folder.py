"""Keeps the findings under an output folder. Several runs may write to it at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from miniopt.context import UsageError
from optdiff.model.formats import DamagedError, json_text, read_json, reporting_damage
from optdiff.triage.signatures.signature import Signature
from optdiff.triage.store.bug_report import bug_report
from optdiff.triage.store.files import Warn, read_all, write_folder
from optdiff.triage.store.finding import PAIR, RECORD, Finding
from optdiff.triage.store.lit_test import lit_test

FINDINGS = "findings"
_LOCK = ".findings.lock"


@dataclass(frozen=True)
class Store:
    out: Path
    warn: Warn

    def folder(self, id: str) -> Path:
        return self.out / FINDINGS / id

    def findings(self) -> list[Finding]:
        return read_all(self.out / FINDINGS, Finding.read, self.warn)

    def locate(self, name: str) -> Path:
        """Returns the folder of a finding given by its id, the start of its id, its folder or a
        file.
        """
        path = Path(name)
        if name and (path.is_dir() or (path.is_file() and any(path.parent.glob("*.json")))):
            return path if path.is_dir() else path.parent
        folders = sorted((self.out / FINDINGS).glob("[!.]*"))
        match [folder for folder in folders if name and folder.name.startswith(name)]:
            case [folder]:
                return folder
            case []:
                raise UsageError(f"{name}: no such finding, as a folder or as an id in {self.out}")
            case several:
                raise UsageError(f"{name}: could be {' or '.join(f.name for f in several)}")

    def place(
        self, signature: Signature, stands_for_it: Callable[[Finding], bool]
    ) -> tuple[str, Finding | None]:
        """Returns the id for a bug, with the finding that is saved under it already.

        A folder that is damaged, or whose case no longer shows the bug, is passed over.
        """
        for attempt in count():
            id = signature.id(attempt)
            if not self.folder(id).exists():
                break
            try:
                if stands_for_it(saved := Finding.read(self.folder(id))):
                    return id, saved
            except DamagedError as error:
                self.warn(f"skipped {error}")
        return id, None

    def add(self, finding: Finding) -> None:
        """Saves a new finding, unless another run has just saved the same one."""
        folder, files = self.folder(finding.id), _files(finding)
        with _lock(folder):
            if not folder.exists():
                write_folder(folder, files, self.out)

    def count(self, id: str, run: str, hits: int) -> None:
        """Records how often one run has hit a finding in all. Repeating the call does no harm."""
        folder = self.folder(id)
        try:
            with _lock(folder):
                data = read_json(folder / RECORD, dict[str, Any])
                with reporting_damage(folder / RECORD):
                    data["hits_by_run"] = {**data["hits_by_run"], run: hits}
                    data["hits"] = sum(data["hits_by_run"].values())
                write_folder(folder, {RECORD: json_text(data)}, self.out)
        except DamagedError as error:
            self.warn(f"skipped {error}")


def update(folder: Path, finding: Finding) -> None:
    """Rewrites a saved finding. Hits that a run has counted meanwhile are kept."""
    with _lock(folder):
        finding = replace(finding, hits_by_run=Finding.read(folder).hits_by_run)
        files = dict(_files(finding))
        del files["original.ll"]
        write_folder(folder, files, folder)
        for outdated in _for_filing(finding).keys() - files.keys():
            (folder / outdated).unlink(missing_ok=True)


def _lock(folder: Path) -> FileLock:
    """Returns the lock of the output folder, or the finding's own if it was copied out of one."""
    place = folder.resolve()
    return FileLock((place.parent.parent if place.parent.name == FINDINGS else place) / _LOCK)


def _for_filing(finding: Finding) -> Mapping[str, str]:
    """Returns the files that go with a bug report. One that the finding lacks is empty."""
    return {"reproducer.ll": finding.reproducer, PAIR: finding.pair, "test.ll": lit_test(finding)}


def _files(finding: Finding) -> Mapping[str, str]:
    """Returns a finding's files. The JSON comes last, so that it never names a missing file."""
    return {
        **dict(finding.original.setup.files),
        "original.ll": finding.original.file_text,
        "reduced.ll": finding.reduced.file_text,
        **{finding.output_name(side): text for side, text in finding.outputs.items()},
        **{name: text for name, text in _for_filing(finding).items() if text},
        "report.md": bug_report(finding),
        RECORD: json_text(finding.to_json()),
    }
