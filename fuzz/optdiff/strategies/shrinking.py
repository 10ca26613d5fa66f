"""Shrinks one seeded example with Hypothesis, within a budget of steps rather than of time."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, settings
from hypothesis.control import BuildContext
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import ConjectureData, ConjectureResult
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.strategies import SearchStrategy

from optdiff.strategies.choices import ITEM_LABEL, example, recorded_choices

_DRAWS_A_STEP = 3  # many draws give a text that is longer or was seen, and those cost time too
_SETTINGS = settings(database=None, phases=[Phase.shrink], suppress_health_check=list(HealthCheck))


class _Spent(BaseException):
    """Ends the search from inside Hypothesis."""


class _Search:
    def __init__(self, strategy: SearchStrategy[str], fails: Callable[[str], bool], start: str):
        self._strategy = strategy
        self._fails = fails
        self._answers = {start: True}
        self.best = start
        self.steps = self.draws = 0
        """What is left of the budget."""

    def __call__(self, data: ConjectureData) -> None:
        try:
            with BuildContext(data, wrapped_test=shrink):
                text = data.draw(self._strategy)
        except UnsatisfiedAssumption:
            text = None
        if self.steps <= 0 or self.draws <= 0:
            raise _Spent  # only after the draws, or Hypothesis takes the strategy for flaky
        self.draws -= 1
        if text is not None and text not in self._answers and _size(text) < _size(self.best):
            self.steps -= 1
            self._answers[text] = self._fails(text)
            if self._answers[text]:
                self.best = text
        if text != self.best:
            data.mark_invalid()


def _size(text: str) -> tuple[int, int]:
    return text.count("\n"), len(text)


def shrink(
    strategy: SearchStrategy[str], key: str, fails: Callable[[str], bool], steps: int
) -> str:
    """From `example(strategy, key)`, which is taken to fail. Calls `fails` up to `steps` times."""
    search = _Search(strategy, fails, example(strategy, key))
    search.steps, search.draws = steps, steps * _DRAWS_A_STEP
    runner = ConjectureRunner(search, settings=_SETTINGS, random=Random(key), ignore_limits=True)
    with suppress(_Spent):
        if start := _replay(runner, recorded_choices(strategy, key)):
            runner.shrink(_without_items(runner, start), _is_valid)
    return search.best


def _is_valid(result: Any) -> bool:
    return bool(result.status.name == "VALID")


def _replay(runner: ConjectureRunner, choices: tuple[Any, ...]) -> ConjectureResult | None:
    result = runner.cached_test_function(choices, suffix="simplest", suffix_limit=len(choices))
    return result if isinstance(result, ConjectureResult) and _is_valid(result) else None


def _without_items(runner: ConjectureRunner, best: ConjectureResult) -> ConjectureResult:
    """Deletes whole statements, last first. Hypothesis comes to that only after many steps."""
    limit = len(best.choices)
    while items := [
        (span.start, span.end)
        for span in best.spans
        if span.label == ITEM_LABEL and span.start < limit and span.end > span.start + 1
    ]:
        limit, end = max(items)
        best = _replay(runner, best.choices[:limit] + best.choices[end:]) or best
    return best
