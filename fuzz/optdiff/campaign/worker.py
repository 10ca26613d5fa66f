"""A child process that does the risky work, so that a crash or an endless loop costs one task.

The child is a fresh interpreter rather than a `multiprocessing` process: a Dask worker is a
daemon, which may not have those, and a caller's `__main__` is not imported a second time.
"""

import faulthandler
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import psutil

from miniopt.context import UsageError
from miniopt.ir import InvalidIR
from optdiff.model.verdict import Failure, Kind, Verdict

_T = TypeVar("_T")

# LLVM never gives back some of what the JIT takes. A restart costs about a second, and this
# leaves room under 500 MB for the task that crosses the line.
_RESTART_BYTES = 320 << 20
# Only a runaway allocation gets here.
_KILL_BYTES = 2 << 30
_WATCH_SECONDS = 0.5
# The client of a Dask cluster can vanish without a word; its children then end by themselves.
_IDLE_SECONDS = 300
_LOG_TAIL_BYTES = 8000


class TaskFailedError(Exception):
    """A task killed the child, hung, or raised something unforeseen. The message has its stack."""

    def __init__(self, message: str, kind: Kind = Kind.CRASH, was_killed: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.was_killed = was_killed
        """Whether a user or the system ended the child, through no fault of the task's."""

    @property
    def failure(self) -> Failure:
        """The failure that this is reported as. What runs in a worker is optdiff or a twin."""
        return Failure(Verdict.IMPL_BUG, self.kind, "", str(self))


class Worker:
    """Runs tasks one at a time in a child, which is started again whenever it is gone.

    Each child gets one copy of `context`, and may keep state in it. Only `close` may be called
    while a task runs. No child outlives `close`, or this process.
    """

    def __init__(self, context: object) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._closed = False
        self._child: _Child | None = None

    def call(
        self,
        timeout: float,
        function: Callable[..., _T],
        *arguments: object,
        extra_bytes: int = 0,
        listener: Callable[[Any], object] = lambda message: None,
    ) -> _T:
        """Returns `function(context, *arguments)`, or raises its `UsageError` or `OSError`.

        The task is stopped as a hang after `timeout` seconds of the child's own CPU time, or
        of sleep with no tool to wait for. So a loaded machine causes no hang. `extra_bytes`
        raises the limit on its memory. `listener` gets all that the task passes to `tell`.
        """
        child = self._living_child()
        try:
            result, error = child.exchange(
                (function, arguments), timeout, _KILL_BYTES + extra_bytes, listener
            )
            if child.resident_bytes() > _RESTART_BYTES:
                child.kill()
        except TaskFailedError:
            child.kill()
            raise
        if error is not None:
            raise error
        return cast(_T, result)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child is not None:
                self._child.kill()

    def _living_child(self) -> "_Child":
        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            if self._child is None or not self._child.is_alive():
                self._child = _Child(self._context)
            return self._child


class _Child:
    def __init__(self, context: object) -> None:
        self._unsent = [context]
        self._scratch = Path(tempfile.mkdtemp(prefix="optdiff-"))
        self._log = self._scratch / "log"
        self._connection, theirs = Pipe()
        settings = {
            "TMPDIR": str(self._scratch),  # so that a killed child leaves no files
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONHASHSEED": "0",
        }
        with theirs, self._log.open("ab") as log:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-c", _ENTRY, str(theirs.fileno()), self._scratch],
                stdin=subprocess.PIPE,  # never written: it closes when this process ends
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent alone
                env=os.environ | settings,
            )
        self._process = psutil.Process(self._popen.pid)

    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def resident_bytes(self) -> int:
        try:
            return self._process.memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def exchange(
        self, request: object, timeout: float, memory: int, listener: Callable[[Any], object]
    ) -> tuple[Any, Exception | None]:
        try:
            os.truncate(self._log, 0)
            if self._unsent:
                self._connection.send(self._unsent.pop())
            self._connection.send(request)
            while True:
                self._await_reply(timeout, memory)
                if not isinstance(reply := self._connection.recv(), _Message):
                    return cast(tuple[Any, Exception | None], reply)
                listener(reply.content)
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            status = self._popen.wait()
            end = f"exited with status {status}"
            if status < 0:
                end = f"died of signal {-status} ({signal.strsignal(-status)})"
            was_killed = -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
            message = f"The worker {end}.\n{self._log_tail()}"
            raise TaskFailedError(message, was_killed=was_killed) from None

    def kill(self) -> None:
        """Kills the child. A running `opt` is in a group of its own, which then ends itself."""
        if self._popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.wait()
        assert self._popen.stdin is not None
        self._popen.stdin.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _await_reply(self, timeout: float, memory: int) -> None:
        started = latest = self._cpu_seconds()
        asleep = 0.0
        while not self._connection.poll(_WATCH_SECONDS):
            earlier, latest = latest, self._cpu_seconds()
            is_asleep = latest == earlier and not self._process.children()
            asleep = asleep + _WATCH_SECONDS if is_asleep else 0
            if max(latest - started, asleep) > timeout:
                self._give_up(f"The worker made no progress in {timeout:g} seconds.", Kind.HANG)
            if self.resident_bytes() > memory:
                self._give_up(f"The worker took over {memory >> 20} MiB.", Kind.CRASH)

    def _give_up(self, reason: str, kind: Kind) -> NoReturn:
        self._popen.send_signal(signal.SIGUSR1)  # the child prints its stack and dies
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout=5)
        raise TaskFailedError(f"{reason}\n{self._log_tail()}", kind)

    def _cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    def _log_tail(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _LOG_TAIL_BYTES))
            return log.read().decode(errors="replace").partition("\nExtension modules")[0].strip()


_ENTRY = f"from {__name__} import _serve; _serve()"


@dataclass(frozen=True)
class _Message:
    content: object


@cache
def _to_parent() -> Connection:
    return Connection(int(sys.argv[1]))


def tell(message: object) -> None:
    """Sends a message from a running task to the listener of its call, and restarts its timeout."""
    _to_parent().send(_Message(message))


def _serve() -> None:
    """Runs in the child, and answers each request with a result or an error."""
    connection, scratch = _to_parent(), Path(sys.argv[2])
    os.set_inheritable(connection.fileno(), False)
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)

    def leave() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        leave()

    threading.Thread(target=follow_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        context = connection.recv()
        while connection.poll(_IDLE_SECONDS):
            function, arguments = connection.recv()
            connection.send(_attempt(function, (context, *arguments)))
    leave()


def _attempt(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None]:
    try:
        return function(*arguments), None
    except InvalidIR:  # users' files were read long before, so this IR is of our own making
        return None, TaskFailedError(traceback.format_exc())
    except (UsageError, OSError) as error:
        return None, error
    except BaseException:
        return None, TaskFailedError(traceback.format_exc())
