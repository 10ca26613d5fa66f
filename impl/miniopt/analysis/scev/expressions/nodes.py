"""The nodes of expressions. They are interned for one function, so `is` compares them.

A pointer is an integer as wide as its address. Wrap flags are facts about a node wherever it is
defined, so they are no part of its identity and may be added at any time.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum
from typing import Any

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.loops import Loop, LoopInfo
from miniopt.analysis.scev.ranges import NW, SIGNED, UNSIGNED, Range, Sign, to_signed
from miniopt.ir import Argument, Block, Instruction, PointerType, Predicate, Type, Value

_NO_LEAVES: frozenset[Any] = frozenset()


class MinMaxKind(Enum):
    """Names a minimum or maximum. The value is its rank in the order of operands."""

    UMAX = 8
    SMAX = 9
    UMIN = 10
    SMIN = 11
    UMIN_SEQ = 12  # a zero hides any poison in the operands after it

    @staticmethod
    def of(sign: Sign, greatest: bool) -> MinMaxKind:
        return MinMaxKind(8 + sign.is_signed + 2 * (not greatest))

    def __init__(self, rank: int) -> None:
        self.sign = SIGNED if rank % 2 else UNSIGNED
        self.greatest = rank < 10


class Factory(ABC):
    """This is what a node needs of the context that made it. `builders.Builders` implements it."""

    loops: LoopInfo
    dominators: DominatorTree

    @abstractmethod
    def width_of(self, type: Type) -> int: ...
    @abstractmethod
    def position(self, loop: Loop) -> int: ...
    @abstractmethod
    def trailing_zeros(self, value: Value) -> int: ...
    @abstractmethod
    def range_of(self, expr: Expr, sign: Sign) -> Range: ...
    @abstractmethod
    def proves(self, predicate: Predicate, lhs: Expr, rhs: Expr) -> bool: ...
    @abstractmethod
    def constant(self, value: int, width: int) -> Const: ...
    @abstractmethod
    def add(self, operands: Sequence[Expr], flags: int = 0) -> Expr: ...
    @abstractmethod
    def subtract(self, a: Expr, b: Expr, flags: int = 0) -> Expr: ...
    @abstractmethod
    def multiply(self, operands: Sequence[Expr], flags: int = 0) -> Expr: ...
    @abstractmethod
    def recurrence(
        self, operands: Sequence[Expr], loop: Loop, flags: int = 0, owner: Hashable = None
    ) -> Expr: ...
    @abstractmethod
    def divide(self, dividend: Expr, divisor: Expr) -> Expr: ...
    @abstractmethod
    def remainder(self, dividend: Expr, divisor: Expr) -> Expr: ...
    @abstractmethod
    def extremum(self, kind: MinMaxKind, operands: Sequence[Expr]) -> Expr: ...
    @abstractmethod
    def complement(self, expr: Expr) -> Expr: ...
    @abstractmethod
    def truncate(self, source: Expr, width: int) -> Expr: ...
    @abstractmethod
    def extend(self, source: Expr, width: int, sign: Sign) -> Expr: ...


class Expr:
    """An expression, like LLVM's `SCEV`. Its operators simplify, and take an int for a constant."""

    flags = 0

    def __init__(
        self, context: Factory, width: int, operands: tuple[Expr, ...], *rank: Any
    ) -> None:
        self.context = context
        self.width = width
        self.operands = operands
        self.order: tuple[Any, ...] = (*rank, len(operands), *[o.order for o in operands], width)
        """This key sorts the operands of a commutative node, as `CompareSCEVComplexity` does."""
        self.size: int = 1
        self.leaves: frozenset[Unknown | Recurrence] = _NO_LEAVES
        """These are the unknowns and recurrences at any depth."""
        self.ranges: dict[Sign, Range] = {}
        for operand in operands:
            self.size += operand.size
            self.leaves |= operand.leaves

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        """Builds the same operation on other operands, without its flags.

        It follows `getWithOperands`.
        """
        return self

    def mapped(self, change: Callable[[Expr], Expr]) -> Expr:
        operands = tuple(map(change, self.operands))
        return self if operands == self.operands else self.rebuilt(operands)

    def learn(self, flags: int) -> None:
        """Adds wrap flags. As in LLVM, only a recurrence then has its range worked out again.

        It follows `setNoWrapFlags`.
        """
        self.flags |= flags

    def constant(self, value: Expr | int) -> Expr:
        return self.context.constant(value, self.width) if isinstance(value, int) else value

    def plus(self, other: Expr | int, flags: int = 0) -> Expr:
        return self.context.add((self, self.constant(other)), flags)

    def times(self, other: Expr | int, flags: int = 0) -> Expr:
        return self.context.multiply((self, self.constant(other)), flags)

    __add__, __mul__ = plus, times

    def __sub__(self, other: Expr | int) -> Expr:
        if isinstance(other, int):
            return self.plus(-other)
        return self.context.subtract(self, other)

    def __neg__(self) -> Expr:
        return self.times(-1)

    def __invert__(self) -> Expr:
        return self.context.complement(self)

    def __floordiv__(self, other: Expr | int) -> Expr:
        return self.context.divide(self, self.constant(other))

    def __mod__(self, other: Expr | int) -> Expr:
        return self.context.remainder(self, self.constant(other))

    def minimum(self, other: Expr | int, sign: Sign = UNSIGNED) -> Expr:
        return self.context.extremum(MinMaxKind.of(sign, False), (self, self.constant(other)))

    def maximum(self, other: Expr | int, sign: Sign = UNSIGNED) -> Expr:
        return self.context.extremum(MinMaxKind.of(sign, True), (self, self.constant(other)))

    def resized(self, width: int, sign: Sign = UNSIGNED) -> Expr:
        """This follows LLVM's `getTruncateOrZeroExtend` and `getTruncateOrSignExtend`."""
        if width == self.width:
            return self
        if width < self.width:
            return self.context.truncate(self, width)
        return self.context.extend(self, width, sign)

    def range(self, sign: Sign) -> Range:
        """Returns a range that holds the value, chosen to be tight when read with this sign."""
        found = self.ranges.get(sign)
        if found is None:
            found = self.ranges[sign] = self.context.range_of(self, sign)
        return found

    def least(self, sign: Sign = UNSIGNED) -> int:
        return self.range(sign).extent(sign)[0]

    def most(self, sign: Sign = UNSIGNED) -> int:
        return self.range(sign).extent(sign)[1]

    def equals(self, value: int) -> bool:
        return isinstance(self, Const) and self.value == value % (1 << self.width)

    @property
    def is_positive(self) -> bool:
        return self.least(SIGNED) > 0

    @property
    def is_negative(self) -> bool:
        return self.most(SIGNED) < 0

    @property
    def is_non_negative(self) -> bool:
        return self.least(SIGNED) >= 0

    @property
    def is_nonzero(self) -> bool:
        return self.least() > 0

    @property
    def has_recurrence(self) -> bool:
        return any(type(leaf) is Recurrence for leaf in self.leaves)

    def is_invariant(self, loop: Loop) -> bool:
        """Tells whether it has one value for as long as the loop runs.

        It follows `isLoopInvariant`.
        """
        for leaf in self.leaves:
            if isinstance(leaf, Unknown):
                if not loop.is_invariant(leaf.value):
                    return False
            elif self.context.dominators.dominates(loop.header, leaf.loop.header):
                return False
        return True

    def is_available_before(self, loop: Loop) -> bool:
        """Tells whether it is invariant and can be computed before the loop starts.

        It follows `isAvailableAtLoopEntry`.
        """
        return self.is_available_at(loop.header)

    def is_available_at(self, block: Block) -> bool:
        """Tells whether it can be computed before the block's phis."""
        dominates = self.context.dominators.strictly_dominates
        for leaf in self.leaves:
            if isinstance(leaf, Recurrence):
                if not dominates(leaf.loop.header, block):
                    return False
            elif isinstance(leaf.value, Instruction) and not dominates(leaf.value.block, block):
                return False
        return True


class Const(Expr):
    __match_args__ = ("value",)

    def __init__(self, context: Factory, value: int, width: int) -> None:
        super().__init__(context, width, (), 0, value)
        self.value = value
        self.signed = to_signed(value, width)
        self.ranges[UNSIGNED] = self.ranges[SIGNED] = Range(width, value, 1)


class Unknown(Expr):
    """An IR value that the analysis does not look into, like `SCEVUnknown`."""

    __match_args__ = ("value",)

    def __init__(self, context: Factory, value: Value, serial: int) -> None:
        self.value = value
        self.is_pointer = isinstance(value.type, PointerType)
        match value:
            case Argument():
                place = (1, value.function.arguments.index(value), 0)
            case Instruction():
                loop = context.loops.loop_of(value.block)
                place = (2, _opcode_rank(value.opcode), loop.depth if loop else 0)
            case _:
                place = (0, 0, 0)
        width = context.width_of(value.type)
        super().__init__(context, width, (), 14 - self.is_pointer, *place, serial)
        self.leaves = frozenset({self})


_OPCODE_ORDER = (
    *("invoke", "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and"),
    *("or", "xor", "alloca", "load", "getelementptr", "icmp", "phi", "call", "select"),
)


def _opcode_rank(opcode: str) -> int:
    return _OPCODE_ORDER.index(opcode) if opcode in _OPCODE_ORDER else len(_OPCODE_ORDER)


class Truncation(Expr):
    __match_args__ = ("source",)

    def __init__(self, context: Factory, source: Expr, width: int) -> None:
        super().__init__(context, width, (source,), 1)
        self.source = source

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return operands[0].resized(self.width)


class Extension(Expr):
    __match_args__ = ("source", "sign")

    def __init__(self, context: Factory, source: Expr, width: int, sign: Sign) -> None:
        super().__init__(context, width, (source,), 2 + sign.is_signed)
        self.source = source
        self.sign = sign

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return operands[0].resized(self.width, self.sign)


class Sum(Expr):
    """A flat, sorted sum like `SCEVAddExpr`. Its constant, if it has one, comes first."""

    __match_args__ = ("operands",)

    def __init__(self, context: Factory, operands: tuple[Expr, ...]) -> None:
        super().__init__(context, operands[0].width, operands, 4)

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return self.context.add(operands)


class Product(Expr):
    """A flat, sorted product like `SCEVMulExpr`."""

    __match_args__ = ("operands",)

    def __init__(self, context: Factory, operands: tuple[Expr, ...]) -> None:
        super().__init__(context, operands[0].width, operands, 5)

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return self.context.multiply(operands)


class Quotient(Expr):
    """An unsigned quotient like `SCEVUDivExpr`."""

    __match_args__ = ("dividend", "divisor")

    def __init__(self, context: Factory, dividend: Expr, divisor: Expr) -> None:
        super().__init__(context, dividend.width, (dividend, divisor), 6)
        self.dividend, self.divisor = dividend, divisor

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return operands[0] // operands[1]


class Recurrence(Expr):
    """`{a,+,b,+,c}` like `SCEVAddRecExpr`: on iteration n it is a + b * C(n, 1) + c * C(n, 2).

    If there is an `owner`, the flags hold only while that instruction is not poison. A recurrence
    of the same shape that comes from elsewhere is then a different node.
    """

    __match_args__ = ("operands", "loop")

    def __init__(
        self, context: Factory, operands: tuple[Expr, ...], loop: Loop, owner: Hashable
    ) -> None:
        super().__init__(context, operands[0].width, operands, 7, -context.position(loop))
        self.loop = loop
        self.owner = owner
        self.start = operands[0]
        self.is_affine = len(operands) == 2
        self.leaves |= {self}

    def rebuilt(self, operands: Sequence[Expr], flags: int = 0) -> Expr:
        owner = self.owner if flags else None
        return self.context.recurrence(operands, self.loop, flags, owner)

    def learn(self, flags: int) -> None:
        if flags & ~self.flags:
            super().learn(flags | NW)
            self.ranges.clear()

    @property
    def step(self) -> Expr:
        return self.operands[1] if self.is_affine else self.rebuilt(self.operands[1:])


class MinMax(Expr):
    __match_args__ = ("kind", "operands")

    def __init__(self, context: Factory, kind: MinMaxKind, operands: tuple[Expr, ...]) -> None:
        super().__init__(context, operands[0].width, operands, kind.value)
        self.kind = kind

    def rebuilt(self, operands: Sequence[Expr]) -> Expr:
        return self.context.extremum(self.kind, operands)


def in_order(operands: Sequence[Expr]) -> tuple[Expr, ...]:
    """This follows LLVM's `GroupByComplexity`."""
    return tuple(sorted(operands, key=lambda operand: operand.order))


def definitions(operands: Sequence[Expr]) -> Iterator[Instruction]:
    """Yields the instructions from which on each leaf of the operands is defined."""
    for leaf in (leaf for operand in operands for leaf in operand.leaves):
        if isinstance(leaf, Recurrence):
            yield leaf.loop.header.instructions[0]
        elif isinstance(leaf.value, Instruction):
            yield leaf.value


def split_offset(expr: Expr) -> tuple[int, tuple[Expr, ...]]:
    """Splits a sum into its constant term and its other terms."""
    terms = expr.operands if isinstance(expr, Sum) else (expr,)
    return (terms[0].value, terms[1:]) if isinstance(terms[0], Const) else (0, terms)


def split_scale(expr: Expr) -> tuple[int, tuple[Expr, ...]]:
    """Splits a product into its constant factor and its other factors."""
    factors = expr.operands if isinstance(expr, Product) else (expr,)
    return (factors[0].value, factors[1:]) if isinstance(factors[0], Const) else (1, factors)


def as_difference(expr: Expr) -> tuple[Expr, Expr] | None:
    """Returns (a, b) if the node is a + -1 * b. It follows `MatchBinarySub`."""
    if isinstance(expr, Sum) and len(expr.operands) == 2:
        for negated, other in (expr.operands, expr.operands[::-1]):
            match negated:
                case Product((Const(signed=-1), subtrahend)):
                    return other, subtrahend
    return None


def constant_difference(a: Expr, b: Expr) -> int | None:
    """Returns a - b if that is plainly a constant, without building a node.

    It follows `computeConstantDifference`.
    """
    if isinstance(a, Recurrence) and isinstance(b, Recurrence):
        parallel = a.loop is b.loop and a.operands[1:] == b.operands[1:]
        return constant_difference(a.start, b.start) if parallel else None
    (first, rest), (second, other) = split_offset(a), split_offset(b)
    return (first - second) % (1 << a.width) if rest == other else None
