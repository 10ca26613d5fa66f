"""The inputs that a function is tried on."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llref.semantics.jit.words import container
from llref.semantics.machine import POISON
from llref.semantics.program import Lowered, Parameter, Role

Cells = NDArray[np.uint64]
_DISTINCT_COLUMNS = 16
_SMALL = 12
_WORD = (1 << 64) - 1
_MEMORY_BUDGET = 4096
"""With more cells of memory than this, there are fewer samples in proportion."""
_FEWEST_SAMPLES = 32
_SCALAR_BUDGET = 1 << 17
"""A table is kept to this many scalars, but not to fewer than 1,024 inputs."""


@dataclass(frozen=True)
class Input:
    values: Mapping[str, int | None]
    """Unsigned, by parameter. None is poison for an argument, and the default for anything else."""

    def to_json(self) -> dict[str, Any]:
        return {"values": dict(self.values)}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Input:
        values = dict(data["values"])
        if not all(value is None or isinstance(value, int) for value in values.values()):
            raise ValueError("an input holds something other than numbers and null")
        return Input(values)

    @staticmethod
    def of(parameters: Sequence[Parameter], values: Iterable[int | None]) -> Input:
        pairs = zip(parameters, values, strict=True)
        return Input(
            {p.name: v for p, v in pairs if v is not None or p.role is not Role.ENVIRONMENT}
        )

    def for_parameters(self, parameters: Sequence[Parameter]) -> list[int | None]:
        """An argument that is left out is zero."""
        given = (
            self.values.get(p.name, None if p.role is Role.ENVIRONMENT else 0) for p in parameters
        )
        return [v and v & (1 << p.width) - 1 for p, v in zip(parameters, given, strict=True)]


@dataclass(frozen=True)
class Table:
    cells: Cells
    """By parameter, part and input. The parts are the state, and then each 64 bits of the value."""
    is_exhaustive: bool = False
    """Whether it holds every value of the arguments that are used."""

    def __len__(self) -> int:
        return int(self.cells.shape[2])

    def values(self, row: int) -> list[int | None]:
        return [
            None if scalar[0] else int.from_bytes(scalar[1:].tobytes(), "little")
            for scalar in self.cells[:, :, row]
        ]

    def has_poison(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.asarray(self.cells[:, 0, rows].any(axis=0))

    @staticmethod
    def of(parameters: Sequence[Parameter], rows: Sequence[Sequence[int | None]]) -> Table:
        cells = _blank(parameters, len(rows))
        for index, column in enumerate(zip(*rows, strict=True)):
            cells[index] = _encode(column, cells.shape[1])
        return Table(cells)


def inputs_for(lowered: Lowered, exhaustive_bits: int, samples: int) -> Table:
    """Every value of the arguments if they are few. The rest is sampled, the same each time."""
    parameters, memory = lowered.parameters, len(lowered.programs[0].image)
    used = [(index, p) for index, p in enumerate(parameters) if p.is_used]
    integers = [(index, p) for index, p in used if p.role is Role.ARGUMENT]
    if memory > _MEMORY_BUDGET:
        halvings = (memory // _MEMORY_BUDGET).bit_length()
        exhaustive_bits -= halvings
        samples = max(samples >> halvings, min(samples, _FEWEST_SAMPLES))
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
    """With many arguments there are too many ways to be poison, and a sample of them is added."""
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
    length, near = 1 << (count - 1).bit_length(), _neighbours(lowered)
    low_words = np.array([value & _WORD for value in near], np.uint64)
    for index, parameter in parameters:
        width, slot, column = parameter.width, index % _DISTINCT_COLUMNS, cells[index]
        values = _column(width, slot, length, parameter.role is Role.POINTER)
        column[: len(values)] = values[:, :count]
        rows, picks, unset = _pattern(slot, count, parameter.role is Role.ENVIRONMENT)
        if parameter.role is not Role.POINTER:
            mask, picks = (1 << width) - 1, picks % len(near)
            if width <= 64:
                column[1][rows] = (low_words & mask)[picks]
            else:
                column[:, rows] = _encode([v & mask for v in near], len(column))[:, picks]
        if parameter.bounds:
            _move_into(column, parameter)
        if parameter.may_be_poison:
            column[0][unset] = POISON


def _neighbours(lowered: Lowered) -> list[int]:
    """The programs' constants, with the numbers next to them and their negations."""
    constants = {key for program in lowered.programs for key in program.constants}
    near = [0]
    for v in sorted({value - (value >> bits - 1 << bits) for bits, value, _ in constants}):
        near += (v, v, v - 1, v + 1, -v)
    return near


def _move_into(column: Cells, parameter: Parameter) -> None:
    """All but every sixteenth value."""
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
def _pattern(slot: int, count: int, is_environment: bool) -> tuple[NDArray[np.int64], ...]:
    """The rows that take a constant, which one each takes, and the rows that are left unset."""
    shared, own = np.random.default_rng(0), np.random.default_rng(slot + 1)
    mood = shared.random(count)
    mood[0] = 0.5
    rows = np.flatnonzero(own.random(count) < np.where(mood < 0.15, 0.8, 0.12))[1:]
    unset = (mood > 0.94) & (own.random(count) < 0.45)
    if is_environment:
        unset |= np.arange(count) % 8 == 0
    return rows, own.integers(0, 1 << 16, len(rows)), np.flatnonzero(unset)


@lru_cache(maxsize=1024)
def _column(width: int, slot: int, count: int, is_pointer: bool) -> Cells:
    """The first row is zero. In some rows all parameters of one width are equal, or nearly."""
    own = np.random.default_rng([width, slot])
    if is_pointer:
        return _encode([0, *own.choice(4, count - 1, p=(0.5, 0.25, 0.07, 0.18)).tolist()], 2)
    stock = _stock(width, count)
    picks = own.integers(0, count, count)
    picks[0] = count
    picks[1::8] = count + own.integers(0, _SMALL, len(picks[1::8]))
    picks[3::8] = np.arange(3, count, 8) + own.choice((0, 0, 0, 1, -1), len(picks[3::8]))
    return stock.take(picks, axis=1)


@lru_cache(maxsize=256)
def _stock(width: int, count: int) -> Cells:
    """`count` values, of which the third to fifth of each eight are neighbours; then small ones."""
    rng = random.Random(width)
    values = [_interesting(rng, width) for _ in range(count)]
    for middle in range(3, count - 1, 8):
        values[middle - 1], values[middle + 1] = values[middle] - 1, values[middle] + 1
    mask = (1 << width) - 1
    return _encode((v & mask for v in (*values, *range(_SMALL))), 1 + container(width) // 64)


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
