"""The inputs that a function is tried on."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from llref.semantics.floats import samples as float_samples
from llref.semantics.floats.exact import nearest
from llref.semantics.floats.formats import FORMATS
from llref.semantics.jit.words import container
from llref.semantics.machine import POISON
from llref.semantics.operations import pure_calls
from llref.semantics.operations.draws import NULL, OWN_OBJECT, Base, Draw, pointer_code
from llref.semantics.operations.objects import MAX_CALLER_OBJECTS
from llref.semantics.program import Lowered, Parameter, Role
from miniopt.ir.float_literals import Format

Cells = NDArray[np.uint64]
_DISTINCT_COLUMNS = 16
_SMALL = 12
_WORD = (1 << 64) - 1
_SCALAR_BUDGET = 1 << 17
"""A table is kept to this many scalars, but not to fewer than 1,024 inputs."""


class Setting(NamedTuple):
    """A value that an input fixes for one of the outside's draws."""

    space: int
    key: int
    value: int
    state: int


class Assignment(NamedTuple):
    """One input, in the terms of a lowered program."""

    values: Sequence[int | None]
    """A value for each parameter, where None is poison."""
    settings: Sequence[Setting] = ()


@dataclass(frozen=True)
class Table:
    cells: Cells
    """The axes are parameter, part and input. The parts are the state and the value's words."""
    is_exhaustive: bool = False
    """Whether it holds every value of the arguments that are used."""
    settings: Cells = field(default_factory=lambda: np.zeros((1, Draw.size), np.uint64))
    """The settings of all inputs. The parameter of `Role.SETTINGS` picks an input's own."""

    def __len__(self) -> int:
        return int(self.cells.shape[2])

    def assignment(self, parameters: Sequence[Parameter], row: int) -> Assignment:
        values = [
            None if scalar[0] else int.from_bytes(scalar[1:].tobytes(), "little")
            for scalar in self.cells[:, :, row]
        ]
        if (index := index_of(parameters, Role.SETTINGS)) is None:
            return Assignment(values)
        first, count = divmod(values[index] or 0, 1 << 32)
        values[index] = 0
        return Assignment(
            values, [Setting(*s) for s in self.settings[first : first + count].tolist()]
        )

    def take(self, rows: NDArray[np.intp]) -> Table:
        return Table(self.cells.take(rows, axis=2), settings=self.settings)

    def has_poison(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.asarray(self.cells[:, 0, rows].any(axis=0))

    @staticmethod
    def of(parameters: Sequence[Parameter], rows: Sequence[Assignment]) -> Table:
        cells = _blank(parameters, len(rows))
        for index, column in enumerate(zip(*(row.values for row in rows), strict=True)):
            cells[index] = _encode(column, cells.shape[1])
        settings = np.array([s for row in rows for s in row.settings], np.uint64)
        return Table.with_settings(parameters, cells, settings, [len(row.settings) for row in rows])

    @staticmethod
    def with_settings(
        parameters: Sequence[Parameter], cells: Cells, settings: Cells, counts: ArrayLike
    ) -> Table:
        """Gives each input in turn its count of the settings."""
        if (index := index_of(parameters, Role.SETTINGS)) is None or not settings.size:
            return Table(cells)
        sizes = np.asarray(counts, np.uint64)
        cells[index, 1] = np.cumsum(sizes) - sizes << np.uint64(32) | sizes
        return Table(cells, settings=settings)


def index_of(parameters: Sequence[Parameter], role: Role) -> int | None:
    return next((index for index, p in enumerate(parameters) if p.role is role), None)


def inputs_for(lowered: Lowered, exhaustive_bits: int, samples: int) -> Table:
    """Gives every value of the arguments if they are few. The rest is sampled from fixed seeds."""
    parameters = lowered.parameters
    used = [(index, p) for index, p in enumerate(parameters) if p.is_used]
    integers = [(index, p) for index, p in used if p.role is Role.ARGUMENT]
    while samples * len(used) > _SCALAR_BUDGET and samples > 1024:
        samples //= 2
    if sum(p.width for _, p in integers) > exhaustive_bits:
        cells = _blank(parameters, samples)
        _sample(cells, used, lowered)
        return Table(cells)
    shape = tuple((p.width, p.may_be_poison) for _, p in integers)
    columns, is_exhaustive = _enumeration(shape, exhaustive_bits)
    count = columns.shape[2]
    rounds = 1 if len(integers) == len(used) else math.ceil(samples / count)
    cells = _blank(parameters, count * rounds)
    for (index, _), column in zip(integers, columns, strict=True):
        cells[index, :2].reshape(2, rounds, count)[:] = column[:, None]
    _sample(cells, [(index, p) for index, p in used if p.role is not Role.ARGUMENT], lowered)
    return Table(cells, is_exhaustive)


def _blank(parameters: Sequence[Parameter], count: int) -> Cells:
    words = container(max((parameter.width for parameter in parameters), default=1)) // 64
    return np.zeros((len(parameters), 1 + words, count), np.uint64)


def _encode(values: Iterable[int | None], size: int) -> Cells:
    length = 8 * size
    scalars = [(POISON if v is None else v << 64).to_bytes(length, "little") for v in values]
    return np.frombuffer(b"".join(scalars), np.uint64).reshape(-1, size).T


@lru_cache(maxsize=256)
def _enumeration(shape: tuple[tuple[int, bool], ...], bits: int) -> tuple[Cells, bool]:
    """Gives every input. If there are too many ways to be poison, it adds a sample of those."""
    plain = np.array([1 << width for width, _ in shape], np.uint64).reshape(-1, 1)
    sizes = [(1 << width) + may_be_poison for width, may_be_poison in shape]
    is_exhaustive = math.prod(sizes) <= 4 << bits
    dimensions = sizes if is_exhaustive else [1 << width for width, _ in shape]
    values = np.indices(dimensions, np.uint64).reshape(len(shape), math.prod(dimensions))
    if not is_exhaustive:
        extra = np.random.default_rng(0).integers(0, sizes, (1024, len(shape)))
        values = np.hstack([values, extra.T.astype(np.uint64)])
    return np.stack([(values == plain).astype(np.uint64), values % plain], axis=1), is_exhaustive


def _sample(cells: Cells, parameters: list[tuple[int, Parameter]], lowered: Lowered) -> None:
    count = cells.shape[2]
    if not (count and parameters):
        return
    length, near, outside = 1 << (count - 1).bit_length(), lowered.constants, lowered.outside
    low_words = np.array([value & _WORD for value in near], np.uint64)
    for index, parameter in parameters:
        width, slot, column = parameter.width, index % _DISTINCT_COLUMNS, cells[index]
        rows, picks, unset = _pattern(slot, count)
        if parameter.role.is_pointer:
            shape = len(outside.owners), outside.alignment, bool(outside.visible)
            column[1] = _pointers(outside.owners.index(parameter.name), *shape, length)[:count]
        elif parameter.role is Role.SEED:
            column[1] = _seeds(length)[:count]
        elif parameter.role is Role.BEHAVIOUR:
            column[1] = _behaviours(slot, length)[:count]
        elif format := FORMATS.get(parameter.float_type):
            column[1] = _column(width, slot, length, format)[1, :count]
            nearby = np.array(float_samples.around(format, lowered.floats), np.uint64)
            column[1][rows] = nearby[picks % len(nearby)]
        elif parameter.role is not Role.SETTINGS:
            values = _column(width, slot, length)
            column[: len(values)] = values[:, :count]
            mask, picks = (1 << width) - 1, picks % len(near)
            if width <= 64:
                column[1][rows] = (low_words & mask)[picks]
                column[1][rows[7::8]] ^= np.uint64(
                    1 << width - 1
                )  # twice such a number is the same
            else:
                column[:, rows] = _encode([v & mask for v in near], len(column))[:, picks]
        if parameter.bounds:
            _move_into(column, parameter)
        if parameter.may_be_poison:
            column[0][unset] = POISON


@lru_cache(maxsize=256)
def _pointers(own: int, owners: int, alignment: int, has_globals: bool, count: int) -> Cells:
    """Gives the codes of one pointer parameter. In half of the inputs none is hostile.

    A pointer is as aligned as the source can want and no more. A hostile one is less aligned, null,
    a global, equal or close to another parameter, or just past an object that ends at another's.
    """
    mood, rng = np.random.default_rng(2).random(count), np.random.default_rng(own + 3)

    def codes(base: Base, index: ArrayLike, offset: ArrayLike) -> NDArray[np.int64]:
        return np.broadcast_to(pointer_code(base, np.asarray(index), np.asarray(offset)), count)

    other = rng.integers(0, owners, count)
    step = np.maximum(alignment >> rng.choice((0, 0, 0, 1, 2, 3), count), 1)
    elements = np.where(
        rng.random(count) < 0.9,
        rng.choice((0, 0, 0, 1, 1, 2, 3, 4), count),
        rng.integers(0, 40, count),
    )
    odd = np.resize((1, -1, 1, 3, 1, -3, 1), count)
    hostile = (
        codes(Base.CALLERS, other, alignment + elements * step * rng.choice((1, -1), count)),
        codes(Base.CALLERS, own, odd * np.maximum(step >> rng.choice((0, 1, 16), count), 1)),
        np.full(count, NULL),
        codes(Base.GLOBAL, rng.integers(0, MAX_CALLER_OBJECTS, count), elements * step),
    )
    weights = np.array((8 * (owners > 1), 3, 2, 3 * has_globals))
    is_hostile = (mood > 0.5) & (rng.random(count) < min(0.7, 2.5 / owners))
    is_below = (mood < 0.2) & (other != own) & (rng.random(count) < 0.5)
    cases: tuple[tuple[Any, Any], ...] = (
        (np.arange(count) == 0, OWN_OBJECT),
        # The objects lie in the opposite order.
        (
            mood < 0.08,
            codes(Base.CALLERS, min(2 * owners - 1 - own, MAX_CALLER_OBJECTS - 1), alignment),
        ),
        ((mood > 0.14) & is_below, codes(Base.BELOW, other, 0)),
        (mood < 0.2, OWN_OBJECT),
        (is_hostile, np.choose(rng.choice(4, count, p=weights / weights.sum()), hostile)),
    )
    conditions, choices = zip(*cases, strict=True)
    return np.asarray(
        np.select(conditions, choices, codes(Base.CALLERS, own, alignment)), np.uint64
    )


@lru_cache(maxsize=16)
def _seeds(count: int) -> Cells:
    seeds = np.random.default_rng(0).integers(1, 1 << 64, count, np.uint64)
    seeds[0] = 0
    return seeds


@lru_cache(maxsize=256)
def _behaviours(slot: int, count: int) -> Cells:
    """Gives the behaviours of one callee. Only in every eighth input may any of them not return."""
    shared, own = np.random.default_rng(1), np.random.default_rng(slot + 2)
    behaviours = own.integers(0, 1 << pure_calls.BEHAVIOUR_WIDTH, count, np.uint64)
    mood = shared.random(count)
    behaviours[mood > 1 / 8] &= np.uint64(0xFF << pure_calls.ENDING_BITS & 0xFF)
    behaviours[mood > 0.6] = behaviours[0] = 0
    return behaviours


def _move_into(column: Cells, parameter: Parameter) -> None:
    """Moves all but every sixteenth value into the parameter's `range`."""
    assert parameter.bounds is not None
    (low, high), modulus = parameter.bounds, 1 << parameter.width
    span = (high - low) % modulus or 1
    if parameter.width <= 64:
        low_, mask, values = np.uint64(low % modulus), np.uint64(modulus - 1), column[1]
        inside = ((values - low_ & mask) % np.uint64(span) + low_) & mask
        inside[15::16] = values[15::16]
        column[1] = inside
        return
    numbers = (int.from_bytes(scalar[1:].tobytes(), "little") for scalar in column.T)
    moved = (
        n if i % 16 == 15 else ((n - low) % span + low) % modulus for i, n in enumerate(numbers)
    )
    column[:] = _encode(moved, len(column))


@lru_cache(maxsize=256)
def _pattern(slot: int, count: int) -> tuple[NDArray[np.int64], ...]:
    """Gives the rows that take a constant, which one each takes, and the rows that are poison."""
    shared, own = np.random.default_rng(0), np.random.default_rng(slot + 1)
    mood = shared.random(count)
    mood[0] = 0.5
    rows = np.flatnonzero(own.random(count) < np.where(mood < 0.15, 0.8, 0.12))[1:]
    unset = (mood > 0.94) & (own.random(count) < 0.45)
    return rows, own.integers(0, 1 << 16, len(rows)), np.flatnonzero(unset)


@lru_cache(maxsize=1024)
def _column(width: int, slot: int, count: int, format: Format | None = None) -> Cells:
    """The first row is zero. In some rows all parameters of one width are equal, or nearly."""
    own = np.random.default_rng([width, slot])
    stock = _stock(width, count, format)
    picks = own.integers(0, count, count)
    picks[0] = count
    picks[1::8] = count + own.integers(0, _SMALL, len(picks[1::8]))
    picks[3::8] = np.arange(3, count, 8) + own.choice((0, 0, 0, 1, -1), len(picks[3::8]))
    return stock.take(picks, axis=1)


@lru_cache(maxsize=256)
def _stock(width: int, count: int, format: Format | None) -> Cells:
    """Gives `count` values, with three neighbours in each eight, and then the small ones."""
    rng = random.Random(width)
    if format:
        values = float_samples.pool(format, count)
        small = [nearest(format, Fraction(number)) for number in range(_SMALL)]
    else:
        values, small = [_interesting(rng, width) for _ in range(count)], list(range(_SMALL))
    for middle in range(3, count - 1, 8):
        values[middle - 1], values[middle + 1] = values[middle] - 1, values[middle] + 1
    mask = (1 << width) - 1
    return _encode((v & mask for v in (*values, *small)), 1 + container(width) // 64)


def _interesting(rng: random.Random, width: int) -> int:
    kind = rng.random()
    if kind < 0.2:
        return rng.randrange(-4, 9)
    if kind < 0.3:
        return rng.randrange(-20, 70)
    if kind < 0.42:
        return (1 << width - 1) + rng.choice((0, 0, -1, -1, 1, -2))
    if kind < 0.55:
        return rng.choice((1, -1)) * (1 << rng.randrange(width)) + rng.randrange(-1, 2)
    if kind < 0.7:
        return rng.getrandbits(rng.randrange(width) + 1) ^ -(kind < 0.6)
    return rng.getrandbits(width)
