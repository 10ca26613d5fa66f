"""Stops a run of opt that would outlast `fuzz --time`, early enough to save what it was given."""

import time
from dataclasses import dataclass, replace

from llref.upstream import Ending, Opt, OptRun
from llref.upstream.process import Meanwhile
from optdiff.model.case import Case
from optdiff.model.stopwatch import children_seconds

# A run is never stopped before it has taken this long, and this many times the slowest so far.
_LEAST_SECONDS = 1.0
_SLOWDOWN = 10


class CutOffError(Exception):
    """opt was stopped before `--timeout`, so it may hang or may only be very slow."""

    def __init__(self, case: Case, seconds: float) -> None:
        super().__init__(
            f"opt had not ended after {seconds:.1f} s, far longer than on other cases, "
            "and --time left no room to wait for --timeout"
        )
        self.case = case


@dataclass
class Deadline:
    end: float
    """The time to end by, as a value of `time.monotonic`."""
    slowest: float = 0.0
    """The most CPU seconds that a run of opt has taken to end."""

    @property
    def _least_seconds(self) -> float:
        return max(_LEAST_SECONDS, _SLOWDOWN * self.slowest)

    @property
    def has_room(self) -> bool:
        """Whether a run that starts now can be stopped before the end."""
        return time.monotonic() + self._least_seconds < self.end

    def run(self, opt: Opt, case: Case, meanwhile: Meanwhile = None) -> OptRun:
        """Runs opt for at most half of the time that is left, since its limit is not wall-clock
        time.
        """
        seconds = min(
            opt.limits.seconds, max(self._least_seconds, (self.end - time.monotonic()) / 2)
        )
        limited, started = (
            replace(opt, limits=replace(opt.limits, seconds=seconds)),
            children_seconds(),
        )
        run = case.run_by(limited, meanwhile=meanwhile)
        if run.ending is not Ending.HANG:
            self.slowest = max(self.slowest, children_seconds() - started)
        elif seconds < opt.limits.seconds:
            raise CutOffError(case, seconds)
        return run
