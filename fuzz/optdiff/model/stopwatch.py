"""Adds up where CPU time goes."""

import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


def cpu_seconds() -> float:
    """Returns the CPU time of this process and of the children that it has waited for."""
    return time.process_time() + children_seconds()


def children_seconds() -> float:
    """Returns the CPU time of the children that this process has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """The CPU time of each stage. A stage within another counts for the inner one alone."""
        self._running: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Times a block.

        Only the stage "opt" includes child processes, as that takes a system call.
        """
        self._running.append(name)
        start, children = time.process_time(), name == "opt" and children_seconds()
        try:
            yield
        finally:
            spent = time.process_time() - start
            self.seconds[self._running.pop()] += spent
            if name == "opt":
                self.seconds[name] += children_seconds() - children
            if self._running:
                self.seconds[self._running[-1]] -= spent
