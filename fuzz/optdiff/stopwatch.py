"""Adds up where CPU time goes."""

import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


def cpu_seconds() -> float:
    """Of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """By stage. The time of a stage within another counts for the inner one alone."""
        self._running: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._running.append(name)
        start = cpu_seconds()
        try:
            yield
        finally:
            spent = cpu_seconds() - start
            self.seconds[self._running.pop()] += spent
            if self._running:
                self.seconds[self._running[-1]] -= spent
