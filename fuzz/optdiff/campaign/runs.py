"""Starts a run in an output folder, or resumes one that was stopped.

A run's lock is held for as long as a process works on it, and the system frees it when that
process dies. So two runs can share a folder, and no run is resumed twice at once.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from miniopt.context import UsageError
from optdiff.campaign.record import RUNS, Run, load_runs
from optdiff.campaign.settings import Settings

# The same binary or file may be named in another way; fingerprints tell whether it has changed.
_BY_CONTENT = ("opt", "baseline", "seeds", "plugins", "tests")


def prepare(out: Path) -> None:
    """Creates the folder first, so that a run which cannot write there fails at once."""
    (out / RUNS).mkdir(parents=True, exist_ok=True)


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{secrets.token_hex(2)}"


@contextmanager
def holding(out: Path, id: str) -> Iterator[None]:
    lock = FileLock(out / RUNS / f".{id}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"run {id} in {out} is still going on") from None
    try:
        yield
    finally:
        lock.release()


def run_to_resume(out: Path, given: Mapping[str, Any], warn: Callable[[str], object]) -> Run | None:
    """Returns the latest run that fits the options given, an unfinished one first.

    None means that the run was stopped before it had recorded anything.
    """
    if not (out / RUNS).is_dir():
        raise UsageError(f"{out}: has no run to resume")
    damaged: list[str] = []
    runs = load_runs([out], damaged.append)
    if damaged and not runs:
        raise UsageError(f"cannot resume: {damaged[-1]}")
    for message in damaged:
        warn(f"skipped {message}")

    def merit(run: Run) -> tuple[int, bool, bool, str]:
        misfits = sum(getattr(run.settings, name) != value for name, value in given.items())
        return -misfits, not _is_held(run), not run.finished, run.id

    return max(runs, key=merit, default=None)


def settings_to_resume(run: Run, given: Mapping[str, Any]) -> Settings:
    """Returns the recorded settings.

    Raises UsageError if an option that is given differs from them.
    """
    settings = replace(run.settings, **given)
    names = [field.name for field in fields(Settings) if field.name not in _BY_CONTENT]
    pairs = {name: (getattr(run.settings, name), getattr(settings, name)) for name in names}
    _refuse_changes(run, {_option(name): pair for name, pair in pairs.items()})
    return settings


def check_fingerprints(
    run: Run, fingerprints: Mapping[str, str], say: Callable[[str], object]
) -> None:
    """Raises UsageError if a binary or a file has changed since the run was started.

    Another version of optdiff may go on with a run, though it generates other cases. It cannot
    if hits still await triage, because it would have to generate those very cases again.
    """
    pairs = {name: (run.fingerprints.get(name), now) for name, now in fingerprints.items()}
    before, now = pairs["optdiff"]
    if before != now and not run.untriaged:
        del pairs["optdiff"]
        if (
            not run.settings.seeds and not run.settings.tests
        ):  # the shipped seeds are part of optdiff
            del pairs["seeds"]
    _refuse_changes(run, pairs)
    if before != now:
        say(f"run {run.id} was started by {before}; its seed now gives other cases")
        run.fingerprints = dict(fingerprints)


def _refuse_changes(run: Run, pairs: Mapping[str, tuple[object, object]]) -> None:
    changes = [
        f"{name} was {_shown(before)} and is now {_shown(now)}"
        for name, (before, now) in pairs.items()
        if before != now
    ]
    if changes:
        raise UsageError(
            f"cannot resume {run.path}, because its configuration has changed: {'; '.join(changes)}"
        )


def _option(field: str) -> str:
    names = {"targets": "the list of targets"}
    return names.get(field, f"--{field.replace('_', '-')}")


def _shown(value: object) -> str:
    if value is None or value is False or value == ():
        return "not given"
    if value is True:
        return "given"
    return " ".join(value) if type(value) is tuple else str(value)


def _is_held(run: Run) -> bool:
    try:
        with holding(run.out, run.id):
            return False
    except UsageError:
        return True
