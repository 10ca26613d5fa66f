"""The bit-vector interface that the semantics are written against, and its plain implementation."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

from llref.semantics.floats import exact
from miniopt.ir.float_literals import Format

Width: TypeAlias = Any
"""A number of bits, or the JIT's placeholder for a number that it learns only when it runs."""
_WIDEST = 1 << 12
"""No word has this many bits."""


class Word(ABC):
    """A bit vector. A condition is one bit wide, and an `int` takes the other operand's width.

    A shift by the width or more shifts everything out. Division by zero gives any value.
    """

    __slots__ = ()
    width: Width

    @abstractmethod
    def constant(self, value: int, width: Width) -> Word:
        """Gives a constant of the same engine."""

    @abstractmethod
    def apply(self, operation: str, other: Any) -> Word:
        """Applies one of the operations in `ARITHMETIC`."""

    @abstractmethod
    def test(self, relation: str, other: Any) -> Word:
        """Tests one of the `RELATIONS`."""

    @abstractmethod
    def scan(self, operation: str) -> Word:
        """Applies one of the operations in `SCANS`."""

    @abstractmethod
    def floating(self, operation: str, format: Format, operands: Sequence[Word]) -> Word:
        """Computes fadd, fmul, fdiv, frem, fma and sqrt, by this word's engine. A NaN has any bits.

        The operands and the result are bit patterns, in words of 64 bits.
        """

    @abstractmethod
    def resize(self, width: Width) -> Word:
        """Truncates, or extends with zeros."""

    @abstractmethod
    def sign_extend(self, width: Width) -> Word: ...

    @abstractmethod
    def select(self, if_true: Any, if_false: Any) -> Word: ...

    def size(self) -> Word:
        """Gives the width, as a word of that width."""
        return self.like(self.width)

    def like(self, value: Word | int) -> Word:
        return self.constant(value, self.width) if isinstance(value, int) else value

    def pick(self, if_true: Word | int, if_false: Word | int) -> Word:
        """Selects by this condition. Two plain numbers are taken to be 64 bits wide."""
        if isinstance(if_true, int):
            if_true = self.constant(if_true, 64 if isinstance(if_false, int) else if_false.width)
        return self.select(if_true, if_true.like(if_false))

    def __add__(self, other: Word | int) -> Word:
        return self.apply("add", self.like(other))

    def __sub__(self, other: Word | int) -> Word:
        return self.apply("sub", self.like(other))

    def __mul__(self, other: Word | int) -> Word:
        return self.apply("mul", self.like(other))

    def __and__(self, other: Word | int) -> Word:
        return self.apply("and", self.like(other))

    def __or__(self, other: Word | int) -> Word:
        return self.apply("or", self.like(other))

    def __xor__(self, other: Word | int) -> Word:
        return self.apply("xor", self.like(other))

    def __lshift__(self, other: Word | int) -> Word:
        return self.apply("shl", self.like(other))

    def __rshift__(self, other: Word | int) -> Word:
        return self.apply("lshr", self.like(other))

    def __invert__(self) -> Word:
        return self ^ -1

    def __neg__(self) -> Word:
        return self.like(0) - self

    def eq(self, other: Word | int) -> Word:
        return self.test("eq", self.like(other))

    def ne(self, other: Word | int) -> Word:
        return ~self.eq(other)

    def ult(self, other: Word | int) -> Word:
        return self.test("ult", self.like(other))

    def ugt(self, other: Word | int) -> Word:
        return self.like(other).test("ult", self)

    def ule(self, other: Word | int) -> Word:
        return ~self.ugt(other)

    def umin(self, other: Word | int) -> Word:
        return self.ult(other).pick(self, other)

    def umax(self, other: Word | int) -> Word:
        return self.ugt(other).pick(self, other)

    def slt(self, other: Word | int) -> Word:
        return self.test("slt", self.like(other))

    def has(self, bits: int) -> Word:
        """Says whether any of the bits is set."""
        return (self & bits).ne(0)

    def field(self, start: int, length: int) -> Word:
        return self >> start & (1 << length) - 1

    def signed_min(self) -> Word:
        return ~(self.like(-1) >> 1)


_new = object.__new__


def _shifted_left(value: int, amount: int) -> int:
    return value << amount if amount < _WIDEST else 0


def _computing(general: Callable[[Word, Any], Word], plain: Callable[[int, int], int]) -> Any:
    """Makes an operator of `Number` that skips the general way when both values are known."""

    def method(self: Number, other: Any) -> Word:
        if type(other) is Number:
            value = other.value
        elif isinstance(other, int):
            value = int(other)
        else:
            return general(self, other)
        result = _new(Number)  # calling the class would double the time
        result.width = width = self.width
        result.value = plain(self.value, value) & (1 << width) - 1
        return result

    return method


def _comparing(general: Callable[[Word, Any], Word], plain: Callable[[int, int], bool]) -> Any:
    """Does for a comparison what `_computing` does for an operator."""

    def method(self: Number, other: Any) -> Word:
        if type(other) is Number:
            return _TRUE if plain(self.value, other.value) else _FALSE
        if isinstance(other, int):
            return _TRUE if plain(self.value, int(other) & (1 << self.width) - 1) else _FALSE
        return general(self, other)

    return method


class Number(Word):
    """A word whose value is known. With one of the solver's terms, it lets the term do the work."""

    __slots__ = ("value", "width")

    def __init__(self, value: int, width: int) -> None:
        self.value = int(value) & (1 << width) - 1
        self.width = width

    @property
    def signed(self) -> int:
        return int(self.value - (self.value >> self.width - 1 << self.width))

    def constant(self, value: int, width: int) -> Word:
        return Number(value, width)

    def apply(self, operation: str, other: Any) -> Word:
        if not isinstance(other, Number):
            return cast(Word, other.applied(operation, self, other))
        return Number(ARITHMETIC[operation](self, other), self.width)

    def test(self, relation: str, other: Any) -> Word:
        if not isinstance(other, Number):
            return cast(Word, other.tested(relation, self, other))
        return _TRUE if RELATIONS[relation](self, other) else _FALSE

    def scan(self, operation: str) -> Word:
        return Number(SCANS[operation](f"{self.value:0{self.width}b}"), self.width)

    def floating(self, operation: str, format: Format, operands: Sequence[Word]) -> Word:
        values = []
        for operand in operands:
            if not isinstance(operand, Number):
                return operand.floating(operation, format, operands)
            values.append(operand.value)
        return Number(exact.compute(operation, format, *values), 64)

    # The interpreter spends most of its time on these, so they skip the general way.
    __add__ = _computing(Word.__add__, operator.add)
    __sub__ = _computing(Word.__sub__, operator.sub)
    __mul__ = _computing(Word.__mul__, operator.mul)
    __and__ = _computing(Word.__and__, operator.and_)
    __or__ = _computing(Word.__or__, operator.or_)
    __xor__ = _computing(Word.__xor__, operator.xor)
    __lshift__ = _computing(Word.__lshift__, _shifted_left)
    __rshift__ = _computing(Word.__rshift__, operator.rshift)
    eq = _comparing(Word.eq, operator.eq)
    ne = _comparing(Word.ne, operator.ne)
    ult = _comparing(Word.ult, operator.lt)
    ule = _comparing(Word.ule, operator.le)
    ugt = _comparing(Word.ugt, operator.gt)

    def __invert__(self) -> Word:
        if self.width == 1:
            return _FALSE if self.value else _TRUE
        return Number(~self.value, self.width)

    def like(self, value: Word | int) -> Word:
        return Number(value, self.width) if isinstance(value, int) else value

    def has(self, bits: int) -> Word:
        return _TRUE if self.value & int(bits) else _FALSE

    def field(self, start: int, length: int) -> Word:
        return Number(self.value >> start & (1 << length) - 1, self.width)

    def resize(self, width: int) -> Word:
        return Number(self.value, width)

    def sign_extend(self, width: int) -> Word:
        return Number(self.signed, width)

    def select(self, if_true: Word, if_false: Word) -> Word:
        return if_true if self.value else if_false

    def pick(self, if_true: Word | int, if_false: Word | int) -> Word:
        picked, other = (if_true, if_false) if self.value else (if_false, if_true)
        if not isinstance(picked, int):
            return picked
        return Number(picked, 64 if isinstance(other, int) else other.width)


_FALSE, _TRUE = Number(0, 1), Number(1, 1)

ARITHMETIC: dict[str, Callable[[Number, Number], int]] = {
    "add": lambda a, b: a.value + b.value,
    "sub": lambda a, b: a.value - b.value,
    "mul": lambda a, b: a.value * b.value,
    "and": lambda a, b: a.value & b.value,
    "or": lambda a, b: a.value | b.value,
    "xor": lambda a, b: a.value ^ b.value,
    "shl": lambda a, b: a.value << min(b.value, a.width),
    "lshr": lambda a, b: a.value >> min(b.value, a.width),
    "ashr": lambda a, b: a.signed >> min(b.value, a.width),
    "udiv": lambda a, b: a.value // (b.value or 1),
    "urem": lambda a, b: a.value % (b.value or 1),
}
RELATIONS: dict[str, Callable[[Number, Number], bool]] = {
    "eq": lambda a, b: a.value == b.value,
    "ult": lambda a, b: a.value < b.value,
    "slt": lambda a, b: a.signed < b.signed,
    "umul_overflows": lambda a, b: bool(a.value * b.value >> a.width),
    "smul_overflows": lambda a, b: a.signed * b.signed >> a.width - 1 not in (0, -1),
}
SCANS: dict[str, Callable[[str], int]] = {
    "ctpop": operator.methodcaller("count", "1"),
    "ctlz": lambda digits: len(digits) - len(digits.lstrip("0")),
    "bitreverse": lambda digits: int(digits[::-1], 2),
}
