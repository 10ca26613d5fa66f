"""Holds what the user asks of a run. With the files that they name, settings fix every case."""

import re
from dataclasses import dataclass
from typing import Self

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d+\.?\d*|\.\d+)"


class Shard(str):
    """The text `I/N`, which stands for part I of N, counted from 1."""

    def __new__(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d+)/(\d+)", str(text).strip())
        if found is None or not 1 <= int(found[1]) <= int(found[2]):
            raise ValueError(f"{text!r} is not I/N with I from 1 to N, such as 1/4")
        return super().__new__(cls, f"{int(found[1])}/{int(found[2])}")

    @property
    def number(self) -> int:
        return int(self.partition("/")[0])

    @property
    def parts(self) -> int:
        return int(self.partition("/")[2])


def parse_duration(text: str) -> float:
    """Returns the seconds in "90", "90s", "10m" or "1h30m"."""
    text = text.strip().lower()
    parts = []
    if re.fullmatch(_AMOUNT, text):
        parts = [(text, "s")]
    elif re.fullmatch(rf"(?:{_AMOUNT} *[smhd] *)+", text):
        parts = re.findall(rf"{_AMOUNT} *([smhd])", text)
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if not seconds:
        raise ValueError(f"{text!r} is not a length of time such as 90s, 10m or 1h30m")
    return seconds


@dataclass(frozen=True)
class TouchedTest:
    """This is a test file that a patch touches."""

    path: str
    functions: tuple[str, ...] = ()
    """The functions that it touches. If none are named, all count."""


@dataclass(frozen=True)
class Settings:
    """Each field is named after its option. Exactly one of `time` and `cases` is set.

    How many workers there are, and where, is left out: it changes no result.
    """

    targets: tuple[str, ...]
    seed: int
    time: float | None = None
    cases: int | None = None
    shard: Shard = Shard("1/1")  # noqa: RUF009 - a string
    opt: str | None = None
    opt_flag: tuple[str, ...] = ()
    timeout: float = 10.0
    memory: int = 4096
    baseline: str | None = None
    baseline_flag: tuple[str, ...] = ()
    strict: bool = False
    prove: bool = False
    corpus: str | None = None
    no_corpus: bool = False
    seeds: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    tests: tuple[TouchedTest, ...] = ()
    """The test files of `optdiff patch`, whose RUN lines give the targets."""
