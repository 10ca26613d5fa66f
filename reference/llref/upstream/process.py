"""Runs a tool under limits. Nothing that it starts outlives the run, or this process."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

_POLL_SECONDS = 0.1
_OUTPUT_BLOCKS = 1 << 20  # of 512 bytes: far above any module that can be read back
# Both scripts are fixed text; the command arrives as "$@". A limit that the system refuses, as
# macOS does for the address space, is left as it was.
_LIMITED = f'ulimit -c 0; ulimit -f {_OUTPUT_BLOCKS} 2>&-; ulimit -v "$0" 2>&-; exec "$@"'
_LIFELINE = "read _; kill -s KILL 0"


@dataclass(frozen=True)
class Limits:
    seconds: float = 10.0
    """Of CPU time, or of being blocked. Waiting for a busy machine does not count."""
    megabytes: int = 4096
    """Of address space. 0 lifts the limit, as a build with sanitizers needs."""


@dataclass(frozen=True)
class Finished:
    code: int | None
    """The exit status, minus the signal's number, or None past the time limit."""
    stdout: str
    stderr: str


def run_limited(command: Sequence[str], stdin: bytes, limits: Limits) -> Finished:
    memory = str(limits.megabytes * 1024 or "unlimited")
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
        _process_group() as group,
    ):
        given.write(stdin)
        given.seek(0)
        exited, held = os.pipe()  # reads as ended the moment the tool does
        with os.fdopen(exited, "rb", 0) as sentinel:
            with os.fdopen(held, "wb", 0):
                process = subprocess.Popen(
                    ["/bin/sh", "-c", _LIMITED, memory, *command],
                    stdin=given,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=[held],
                    process_group=group,
                    # The symbolizer takes seconds; exported names are printed without it.
                    env={"LLVM_DISABLE_SYMBOLIZATION": "1", **os.environ},
                )
            try:
                code = _wait(process, sentinel, limits.seconds)
            finally:
                process.kill()
                process.wait()
        return Finished(code, _read(stdout), _read(stderr))


@contextmanager
def _process_group() -> Iterator[int]:
    """A group whose leader kills it when our end of a pipe closes, even by `kill -9`."""
    leader = subprocess.Popen(["/bin/sh", "-c", _LIFELINE], stdin=subprocess.PIPE, process_group=0)
    with leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(leader.pid, signal.SIGKILL)


def _wait(process: subprocess.Popen[bytes], sentinel: IO[bytes], seconds: float) -> int | None:
    poller = select.poll()
    poller.register(sentinel, select.POLLIN)
    blocked = 0.0
    while process.poll() is None:
        if poller.poll(_POLL_SECONDS * 1000) and _ends_soon(process):
            break
        used, runnable = _activity(process.pid)
        blocked += 0 if runnable else _POLL_SECONDS
        if max(used, blocked) >= seconds:
            return process.poll()
    return process.returncode


def _ends_soon(process: subprocess.Popen[bytes]) -> bool:
    """A process closes its files a moment before it can be reaped; a wrapper may do so early."""
    deadline = time.monotonic() + _POLL_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.0001)
    return process.returncode is not None


def _activity(pid: int) -> tuple[float, bool]:
    """The CPU seconds of a process and its descendants, and whether any of them wants more."""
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
