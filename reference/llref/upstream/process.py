"""Runs a tool under limits. Nothing that it starts outlives the run, or this process."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

_POLL_SECONDS = 0.1
_OUTPUT_BLOCKS = 1 << 20  # of 512 bytes: far above any module that can be read back
# Both scripts are fixed text; the command arrives as "$@". A limit that the system refuses, as
# macOS does for the address space, is left as it was.
_LIMITED = f'ulimit -c 0; ulimit -f {_OUTPUT_BLOCKS} 2>&-; ulimit -v "$0" 2>&-; exec "$@"'
_GROUP_LEADER = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_idle_leaders: list[subprocess.Popen[bytes]] = []
os.register_at_fork(after_in_child=_idle_leaders.clear)

Meanwhile = Callable[[], object] | None
"""Work that is done while a tool runs. The time limit is checked once that is over."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 10.0
    """The limit on CPU time, and on time spent blocked. Waiting for a busy CPU does not count."""
    megabytes: int = 4096
    """The limit on address space. 0 lifts it, as a build with sanitizers needs."""


@dataclass(frozen=True)
class Finished:
    code: int | None
    """The exit status. It is the negated signal after a signal, and None past the time limit."""
    stdout: str
    stderr: str


def run_limited(
    command: Sequence[str], stdin: bytes, limits: Limits, meanwhile: Meanwhile = None
) -> Finished:
    memory = str(limits.megabytes * 1024 or "unlimited")
    exited, held = os.pipe()  # reads as ended the moment the tool and all that it started have
    with (
        os.fdopen(exited, "rb", 0) as sentinel,
        os.fdopen(held, "wb", 0) as inherited,
        _nameless_file() as given,
        _nameless_file() as stdout,
        _nameless_file() as stderr,
    ):
        given.write(stdin)
        given.seek(0)
        ended = select.poll()
        ended.register(sentinel, select.POLLIN)
        with _process_group(ended) as group:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _LIMITED, memory, *command],
                stdin=given,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[held],
                process_group=group,
                # The symbolizer takes seconds; exported names are printed without it.
                env={b"LLVM_DISABLE_SYMBOLIZATION": b"1", **os.environb},
            )
            try:
                inherited.close()
                if meanwhile:
                    meanwhile()
                code = _wait(process, ended, limits.seconds)
            finally:
                process.kill()
                process.wait()
        return Finished(code, _read(stdout), _read(stderr))


def _nameless_file() -> IO[bytes]:
    """Opens a temporary file, in memory if possible: opt prints an analysis a word at a time."""
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("optdiff"), "w+b")
    return tempfile.TemporaryFile()


@contextmanager
def _process_group(ended: select.poll) -> Iterator[int]:
    """Lends a process group whose leader kills it when this process ends, even by `kill -9`.

    It is killed after the run if anything is left in it. If not, it serves the next run.
    """
    try:
        leader = _idle_leaders.pop()
    except IndexError:
        leader = subprocess.Popen(_GROUP_LEADER, stdin=subprocess.PIPE, process_group=0)
    try:
        yield leader.pid
    finally:
        if ended.poll(0) and leader.poll() is None:
            _idle_leaders.append(leader)
        else:
            with leader, suppress(ProcessLookupError):
                os.killpg(leader.pid, signal.SIGKILL)


def _wait(process: subprocess.Popen[bytes], ended: select.poll, seconds: float) -> int | None:
    blocked = 0.0
    while process.poll() is None:
        if ended.poll(_POLL_SECONDS * 1000) and _ends_soon(process):
            break
        used, runnable = _activity(process.pid)
        blocked += 0 if runnable else _POLL_SECONDS
        if max(used, blocked) >= seconds:
            return process.poll()
    return process.returncode


def _ends_soon(process: subprocess.Popen[bytes]) -> bool:
    """Waits briefly for a process that has closed its files to end.

    A wrapper may close them early and go on.
    """
    deadline = time.monotonic() + _POLL_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.0001)
    return process.returncode is not None


def _activity(pid: int) -> tuple[float, bool]:
    """Gives the CPU seconds of a process and its descendants, and whether any of them can run."""
    import psutil

    used, runnable = 0.0, False
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                used += sum(member.cpu_times()[:4])
                runnable |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return used, runnable


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
