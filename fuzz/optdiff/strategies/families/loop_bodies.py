"""The statements inside a loop nest: affine accesses to arrays, and expressions over them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import I32, Kind, Type
from optdiff.strategies.families.arrays import Array, element_type, new_array
from optdiff.strategies.families.lanes import Lanes
from optdiff.strategies.families.nest_shapes import NestShape, Step
from optdiff.strategies.statements import conditions
from optdiff.strategies.statements.expressions import Grammar, plain_input

_OFFSETS = (1, 1, 1, 1, 2, 2, 3, 4, 8)
_MAX_SCALE = 4
_SLACK = 24  # elements past the largest scaled counter, for offsets and for a group's members


@dataclass(frozen=True)
class Level:
    """A level is one of the loops around the current position."""

    counter: Val
    bound: Val
    """The value that ends the loop, if it counts up."""
    top: int
    """Both values lie between zero and this."""


class Body:
    """Writes the statements of one nest, or of adjacent ones that share their arrays."""

    def __init__(self, e: Emitter, shape: NestShape, tops: tuple[int, ...]) -> None:
        choices = e.choices
        self.e, self._shape = e, shape
        self.levels: list[Level] = []
        self.operands: list[Val] = []
        """Values that the next expressions should use, such as the results of an inner loop."""
        self.type = element_type(e)
        self._types = [self.type] * 3 + [element_type(e)]
        self._invariants = [plain_input(e, type) for type in self._types[2:]]
        self._is_flat = len(tops) > 1 and choices.chance(shape.flat)
        self._is_transposed = choices.chance(shape.transposed)
        self._dimensions = 1 if self._is_flat else len(tops)
        self._extent = _MAX_SCALE * max(tops) + _SLACK
        if self._is_flat:
            self._extent *= max(tops) ** (len(tops) - 1)
        self._positions: list[Val] = []
        """For each level of a flat nest, the subscript so far: `i`, then `i * n + j`."""
        self._read: list[Array] = []
        self._written: list[Array] = []

    def enter(self, level: Level) -> None:
        """Notes that the body of one more loop begins here. To leave it, pop `levels`."""
        e, position = self.e, level.counter
        if self._is_flat and self.levels:
            outer, bound = self._positions[len(self.levels) - 1], level.bound
            if position.width == 8:  # too narrow for the product
                outer, bound, position = map(self._index, (outer, bound, position))
            flags = e.choices.pick(("nuw nsw", "nuw nsw", "nsw", "nuw", ""))
            position = e.binary("add", e.binary("mul", outer, bound, flags), position, flags)
            position.risky, position.used = False, True
        self._positions[len(self.levels) :] = [position]
        self.levels.append(level)

    # Addresses

    def _array(self, type: Type, writes: bool) -> Array:
        choices, shape = self.e.choices, self._shape
        own, others = (self._written, self._read) if writes else (self._read, self._written)
        is_shared = choices.chance(shape.dependence)
        fitting = [array for array in (others if is_shared else own) if array.element is type]
        is_new = not is_shared and len(set(own)) < 4 and choices.chance(1 - shape.dependence)
        if not fitting or is_new:
            dimensions = self._dimensions
            if dimensions > 1 and choices.chance(shape.odd_subscript):
                dimensions -= 1
            extents = (self._extent,) * dimensions
            fitting = [new_array(self.e, type, extents, shape.overlap)]
        own.append(choices.pick(fitting))
        return own[-1]

    def _index(self, value: Val) -> Val:
        """Widens a counter, so that arithmetic on it cannot wrap."""
        return value if value.width >= 32 else self.e.resize(value, 64)

    def _affine(self, value: Val, scale: int, offset: int) -> Val:
        e = self.e
        flags = e.choices.pick(("nuw nsw", "nuw nsw", "nsw", ""))
        if scale < 0:
            scaled = self._affine(value, -scale, 0)
            return e.binary("sub", e.constant(value.width, offset), scaled, flags)
        if scale != 1:
            value = e.binary("mul", value, e.constant(value.width, scale), flags)
        return e.binary("add", value, e.constant(value.width, offset), flags) if offset else value

    def _subscript(self, level: Level | None, offset: int) -> Val:
        e, choices = self.e, self.e.choices
        if level is None:
            return e.constant(64, offset)
        index = self._index(level.counter)
        if not choices.chance(self._shape.odd_subscript):
            return self._affine(index, 1, offset)
        match choices.below(8):
            case 0 | 1:
                return self._affine(index, choices.between(2, _MAX_SCALE), offset)
            case 2 | 3:
                scale = choices.pick((1, 1, 2))
                return self._affine(index, -scale, scale * level.top + offset)
            case 4:
                other = e.resize(choices.pick(self.levels).counter, index.width)
                return self._affine(e.binary("add", index, other, "nsw"), 1, offset)
            case 5:
                return e.binary("lshr", index, e.constant(index.width, choices.between(1, 2)))
            case 6:  # an index from memory, or a stride from the input
                if choices.chance(0.5):
                    return e.binary("and", self.load(I32), e.constant(32, 15))
                stride = e.binary(
                    "and", e.resize(e.scope[0], index.width), e.constant(index.width, 3)
                )
                return e.binary("mul", index, stride, "nsw")
        return e.constant(64, offset)

    def address(self, array: Array, offset: int | None = None) -> str:
        """Emits the address of an element. `offset` is added to the innermost loop's subscript."""
        e, choices, shape = self.e, self.e.choices, self._shape
        count = len(array.shape)
        offsets = [choices.pick(_OFFSETS) * choices.chance(shape.offset) for _ in range(count)]
        offsets[-1] = offsets[-1] if offset is None else offset
        if self._is_flat and not choices.chance(shape.odd_subscript):
            subscripts = [
                self._affine(self._index(self._positions[len(self.levels) - 1]), 1, offsets[-1])
            ]
        else:
            levels = [*self.levels[-count:], *[None] * (count - len(self.levels))]
            subscripts = list(map(self._subscript, levels, offsets))
            if self._is_transposed ^ choices.chance(shape.odd_subscript):
                subscripts.reverse()
        # As in C, an `int` is widened before it indexes.
        return array.address(e, [s if s.is_constant else e.resize(s, 64) for s in subscripts])

    def _run_of(self, type: Type, stride: int, writes: bool) -> str:
        array = self._array(type, writes)
        index = self._affine(self._index(self.levels[-1].counter), stride, 0)
        rows = [self.e.constant(64, 0)] * (len(array.shape) - 1)
        return array.address(self.e, [*rows, index])

    # Expressions

    def load(self, type: Type) -> Val:
        array = self._array(type if type.is_plain_data else self.type, writes=False)
        return self.e.convert(self.e.load(array.element, self.address(array), array.align), type)

    def invariant(self, type: Type) -> Val:
        """Picks a constant, or a value from before the nest."""
        known = [value for value in self._invariants if value.type is type]
        return known[0] if known and self.e.choices.chance(0.5) else self.e.constant(type)

    def _leaf(self, type: Type) -> Val:
        e, choices = self.e, self.e.choices
        operands = [value for value in self.operands if value in e.scope]
        if operands and choices.chance(0.25 if all(v.used for v in operands) else 0.8):
            return e.convert(e.one_of(operands) or operands[0], type)
        match choices.below(12):
            case 0 if not self._is_flat:
                return e.convert(choices.pick(self.levels).counter, type)
            case 1:
                return e.convert(choices.pick(self._invariants), type)
            case 2:
                return e.convert(self.load(self._types[-1]), type)
        self.operands.append(self.load(type))
        return self.operands[-1]

    def term(self, type: Type, least_depth: int = 0) -> Val:
        depth = max(self.e.choices.pick((0, 1, 1, 1, 2, 2, 3)), least_depth)
        result = Grammar(self.e, self._leaf, self._types).term(type, depth)
        result.used = True
        return result

    def condition(self) -> Val:
        """Emits a compare that is not poison unless the input is."""
        e, choices = self.e, self.e.choices
        if choices.chance(0.2) and not self._is_flat:
            level = choices.pick(self.levels)
            limit = e.constant(level.counter.width, choices.below(level.top))
            return conditions.compare_values(e, level.counter, limit, sure=True)
        lhs = self._invariants[0] if choices.chance(0.1) else self.load(self.type)
        self.operands.append(lhs)
        rhs = self.load(self.type) if choices.chance(0.2) else self.invariant(self.type)
        return conditions.compare_values(e, lhs, rhs, sure=True)

    def either(self, then: Callable[[], Val | None], other: Callable[[], Val | None]) -> list[Val]:
        """Emits an if with an else. If both arms give a value, it returns their phi."""
        e = self.e
        arms, join = (e.label("then"), e.label("else")), e.label("join")
        e.branch(self.condition(), *arms)
        ends = []
        for arm, write in zip(arms, (then, other), strict=True):
            e.enter(arm)
            ends.append((write(), e.block))
            e.jump(join)
        e.enter(join)
        (first, block), (second, _) = ends
        phis = [e.phi(second)] if second else []
        if first and phis:
            phis[0].set(block, first)
        e.merge()
        return list(phis)

    # Statements

    def assign(self, value: Val) -> None:
        value = value if value.type.is_plain_data else self.e.convert(value, self.type)
        array = self._array(value.type, writes=True)
        self.e.store(value, self.address(array), array.align)

    def statement(self, step: Step | None = None) -> None:
        e, choices = self.e, self.e.choices
        type = choices.pick(self._types)
        match step or choices.pick(self._shape.steps):
            case Step.FILL:
                zeros = e.constant(type, 0 if type.kind is Kind.FLOAT else choices.pick((0, -1)))
                self.assign(zeros if choices.chance(0.6) else self.invariant(type))
            case Step.COPY:
                self.assign(self.load(type))
            case Step.RECURSIVE:
                self._assign_from_same_array(type)
            case Step.CONDITIONAL:
                other = choices.pick((lambda: None, lambda: None, self._assign_any))
                self.either(choices.pick((self._assign_any,) * 3 + (self.statement,)), other)
            case Step.GROUP:
                count = choices.pick((2, 2, 3, 4))
                stride = min(count + choices.chance(0.2), _MAX_SCALE)
                lanes = Lanes(e, lambda t: self._run_of(t, stride, choices.chance(0.5)), False)
                lanes.store(type, count, choices.below(3))
            case Step.EXIT:
                stay = e.label()
                e.branch(
                    self._rare_condition(), choices.pick(e.loops[-2:] + e.loops[-1:]).exit, stay
                )
                e.enter(stay)
            case Step.ANY:
                mark = len(e.scope)
                self.load(type)
                e.statements(choices.between(1, 4), plain=True)
                self.assign((e.settle(mark) or [e.value()])[0])
            case Step.ASSIGN:
                self.assign(self.term(type))

    def _assign_any(self) -> None:
        self.assign(self.term(self.type))

    def _assign_from_same_array(self, type: Type) -> None:
        e, array = self.e, self._array(type, writes=True)
        distance = 1 if e.choices.chance(0.6) else e.choices.pick(_OFFSETS)
        source, target = (0, distance) if e.choices.chance(0.85) else (distance, 0)
        self.operands.append(e.load(type, self.address(array, source), array.align))
        e.store(self.term(type, 1), self.address(array, target), array.align)

    def _rare_condition(self) -> Val:
        """Emits a test that most iterations fail, so that an early exit is not always the first."""
        e = self.e
        if self.type.kind is Kind.FLOAT or e.choices.chance(0.3):
            return self.condition()
        other = self.load(self.type) if e.choices.chance(0.3) else self.invariant(self.type)
        return e.icmp("eq", self.load(self.type), other)
