"""The decisions that are drawn once and hold for a whole program."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from optdiff.strategies.core.features import Feature, Guard
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import Type

E = TypeVar("E")


@dataclass(frozen=True)
class Style(Generic[E]):
    """A style holds one program's share of a profile. `E` is the emitter that statements take."""

    max_depth: int
    features: frozenset[Feature]
    widths: tuple[int, ...]
    other_types: tuple[Type, ...]
    """The program's types besides the scalar integers: floats, vectors, pointers, aggregates."""
    narrow: bool
    guard: Guard
    flag_chance: float
    fast_math: tuple[str, ...]
    """The sets of fast-math flags that an instruction picks from."""
    annotated: bool
    observe: Callable[[E, Val], None] | None
    """Makes a value visible by itself. Without it, values are folded into the returned one."""
    plain: tuple[Callable[[E], object], ...]
    """The enabled statements that stay within a block, each repeated by its weight."""
    nested: tuple[Callable[[E], object], ...]
    """All the enabled statements and the profile's snippets, likewise."""
