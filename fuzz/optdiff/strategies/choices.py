"""The only source of randomness in a generator, and its bridge to Hypothesis.

A generator is a plain function of `Choices`. In a campaign the choices come straight from a seeded
stream, as Hypothesis's bookkeeping would cost several times the generator itself and its mutator
would spend most cases on near-duplicates. Anywhere else each choice is a Hypothesis draw, so the
same function shrinks. Zero, False and the first element are always the simplest answer.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from hypothesis.control import BuildContext
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.strategies import SearchStrategy

from miniopt.context import UsageError

_T = TypeVar("_T")
ITEM_LABEL = 1
"""Marks the draws of one item of a sequence."""
_ATTEMPTS = 200  # a strategy that rejects this many draws in a row will not do for fuzzing


class Choices:
    """Decisions from a seeded stream."""

    def __init__(self, random: Random) -> None:
        self._unit = random.random
        self._bits = random.getrandbits

    def below(self, bound: int) -> int:
        """Uniform in `range(bound)`, for bounds up to 2**32."""
        return int(self._unit() * bound)

    def between(self, low: int, high: int) -> int:
        """Uniform, both ends included."""
        return low + self.below(high - low + 1)

    def bits(self, count: int) -> int:
        return self._bits(count)

    def chance(self, probability: float) -> bool:
        return self._unit() < probability

    def pick(self, options: Sequence[_T]) -> _T:
        """Uniform: repeat an option to give it weight."""
        return options[int(self._unit() * len(options))]

    def more(self, wanted: bool) -> bool:
        """Opens one more item of a sequence, which `done` closes and a shrink may delete."""
        return wanted

    def done(self) -> None:
        """Closes the item that `more` opened."""


class _Drawn(Choices):
    """Decisions that Hypothesis records. A `guide` dictates them."""

    def __init__(self, data: ConjectureData, guide: Choices | None) -> None:
        self._data = data
        self._guide = guide

    def below(self, bound: int) -> int:
        forced = self._guide.below(bound) if self._guide else None
        return self._data.draw_integer(0, bound - 1, forced=forced)

    def bits(self, count: int) -> int:
        forced = self._guide.bits(count) if self._guide else None
        return self._data.draw_integer(0, (1 << count) - 1, forced=forced)

    def chance(self, probability: float) -> bool:
        forced = self._guide.chance(probability) if self._guide else None
        return self._data.draw_boolean(probability, forced=forced)

    def pick(self, options: Sequence[_T]) -> _T:
        return options[self.below(len(options))]

    def more(self, wanted: bool) -> bool:
        # Neither answer is ruled out, so that a recorded sequence keeps its length when the
        # deletion of an earlier item leaves room in the size budget.
        self._data.start_span(ITEM_LABEL)
        if self._data.draw_boolean(
            0.99 if wanted else 0.001, forced=wanted if self._guide else None
        ):
            return True
        self._data.stop_span()
        return False

    def done(self) -> None:
        self._data.stop_span()


class _Seeded(HypothesisProvider):
    """Hypothesis's own distributions, without the literals that it collects from local modules.

    Those differ between an editable and a wheel install.
    """

    def __init__(self, data: ConjectureData, /, random: Random, recording: bool) -> None:
        super().__init__(data)
        self.choices = Choices(random)
        self.recording = recording

    def _maybe_draw_constant(self, *arguments: Any, **options: Any) -> None:
        return None


class _Recipe(SearchStrategy[_T]):
    def __init__(self, build: Callable[[Choices], _T]) -> None:
        super().__init__()
        self.build = build

    def do_draw(self, data: ConjectureData) -> _T:
        provider = data.provider
        if not isinstance(provider, _Seeded):
            return self.build(_Drawn(data, None))
        return self.build(
            _Drawn(data, provider.choices) if provider.recording else provider.choices
        )

    def __repr__(self) -> str:
        return f"from_choices({self.build!r})"


def from_choices(build: Callable[[Choices], _T]) -> SearchStrategy[_T]:
    """The strategy of what `build` makes. It shrinks, and a campaign draws from it quickly."""
    return _Recipe(build)


def example(strategy: SearchStrategy[_T], key: str) -> _T:
    """One value of any strategy, as a function of `key` alone."""
    if isinstance(strategy, _Recipe):  # the same value, without Hypothesis's set-up
        return strategy.build(Choices(Random(f"{key}/0")))  # type: ignore[no-any-return]
    return _draw(strategy, key, recording=False)[0]


def recorded_choices(strategy: SearchStrategy[object], key: str) -> tuple[Any, ...]:
    """The draws that make Hypothesis itself give `example(strategy, key)`."""
    return _draw(strategy, key, recording=True)[1].choices


def _draw(strategy: SearchStrategy[_T], key: str, recording: bool) -> tuple[_T, ConjectureData]:
    for attempt in range(_ATTEMPTS):
        random = Random(f"{key}/{attempt}")
        options = {"random": random, "recording": recording}
        data = ConjectureData(random=random, provider=_Seeded, provider_kw=options)
        try:
            with BuildContext(data, wrapped_test=example):
                return data.draw(strategy), data
        except (StopTest, UnsatisfiedAssumption):
            continue
    raise UsageError(f"the strategy {strategy!r} rejected {_ATTEMPTS} draws in a row")
