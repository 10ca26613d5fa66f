"""Shares the solver's time among a file's functions, and passes on each result at once."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from llref import Effort
from miniopt.ir import Function
from optdiff.model.verdict import Judgement
from optdiff.targets.trial import Watch

# Many functions leave their share unused, so each may take somewhat more than an even share.
_SHARES = 1.5


@dataclass
class Pace(Watch):
    functions: Collection[str]
    """The names of the functions to judge."""
    solver_seconds: float
    """What is left of the solver's CPU time for all of them."""
    tell: Callable[[Judgement], object]
    _left: int = 1
    _allowed: float = 0.0
    _is_short: bool = False
    _started: float | None = None

    def select(self, functions: list[Function]) -> list[Function]:
        selected = [function for function in functions if function.name in self.functions]
        self._left = len(selected)
        return selected

    def effort(self, usual: Effort) -> Effort:
        if self._started is None:  # a twin's output is checked within the same share
            share = self.solver_seconds * min(_SHARES / max(self._left, 1), 1)
            self._allowed = min(usual.solver_seconds, share)
            self._is_short, self._started = share < usual.solver_seconds, time.process_time()
        return replace(usual, solver_seconds=self._allowed)

    def judged(self, judgement: Judgement) -> Judgement:
        if self._started is not None and judgement.fired:
            spent = min(time.process_time() - self._started, self._allowed)
            self.solver_seconds -= spent
            is_open = not judgement.failures and not judgement.note.startswith("proved")
            if self._is_short and is_open and spent == self._allowed:
                note = f"{judgement.note}; --solver-budget left the solver {spent:.2f} s"
                judgement = replace(judgement, note=note)
        self._left, self._started = self._left - 1, None
        if judgement.function in self.functions:
            self.tell(judgement)
        return judgement
