"""Writes one function, valid by construction: it chooses operands, flags and statements.

Integers, floats, pointers, vectors and aggregates share one scope. A value that nothing has used
yet is preferred as an operand, then carried across joins by phis, and at last made visible, so that
a wrong value anywhere can change the result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from optdiff.strategies.core import conversions
from optdiff.strategies.core.builder import Builder
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.ir_text import Label, Loop, Region, Unit, Val, poison_flags
from optdiff.strategies.core.style import Style
from optdiff.strategies.core.types import Kind, Type, as_type, integer

Snippet = Callable[["Emitter"], object]
"""A snippet emits code at the emitter's position, and leaves it in a block that is still open."""


class Emitter(Builder):
    """An emitter is a builder that also makes the choices which a program's style leaves open."""

    def __init__(self, choices: Choices, unit: Unit, style: Style[Emitter]) -> None:
        super().__init__(choices, unit)
        self.style = style
        self.pointers: list[tuple[str, Region]] = []
        """The text of each parameter that points to a region, and that region."""
        self.regions: list[Region] = []
        self.loops: list[Loop] = []
        self.room = 0
        """This is what is left of the instruction budget of the innermost call of `statements`."""
        self.depth = 0
        self.is_helper = False
        self.result: Type | None = None
        """The type that the function returns, if that is settled."""
        self.returns: list[tuple[Label, Val]] = []
        self._flags = poison_flags(unit.dialect)

    # Types

    def width(self) -> int:
        """Picks one of the program's integer widths."""
        return self.choices.pick(self.style.widths)

    def type(self, width: int) -> Type:
        return integer(width)

    def any_type(self) -> Type:
        """Picks one of the program's types, of any kind."""
        others = self.style.other_types
        if others and self.choices.chance(0.6):
            return self.choices.pick(others)
        return integer(self.width())

    # Operands. With `sure`, each method avoids `risky` values, which may be poison, where it can.

    def value(self, type: Type | int = 0, sure: bool = False) -> Val:
        """Picks a value in scope, and converts one if none has `type`.

        Without a type, it picks a scalar integer of any width.
        """
        if not type:
            return self.one_of(self._integers(False), sure) or self.scope[0]
        type = as_type(type)
        if found := self.one_of([value for value in self.scope if value.type is type], sure):
            return found
        is_integer = type.kind is Kind.INTEGER and not type.lanes
        source = self.value(0, sure) if is_integer else self.anything(sure)
        return self.convert(source, type)

    def integers(self, sure: bool = False) -> Val:
        """Picks an integer or a vector of integers."""
        return self.one_of(self._integers(True), sure) or self.scope[0]

    def _integers(self, with_vectors: bool) -> list[Val]:
        found = [v for v in self.scope if v.width and (with_vectors or not v.type.lanes)]
        return found if 1 in self.style.widths else [v for v in found if v.width > 1] or found

    def anything(self, sure: bool = False) -> Val:
        """Picks a value of any type."""
        if self.style.other_types and self.choices.chance(0.6):
            found = [v for v in self.scope if v.type.lanes or not v.width]
            return self.one_of(found, sure) or self.scope[0]
        return self.value(0, sure)

    def such_that(self, fits: Callable[[Type], object], default: Type, sure: bool = False) -> Val:
        """Picks a value whose type fits.

        If there is none it makes one, of one of the program's types or else of `default`.
        """
        if found := self.one_of([value for value in self.scope if fits(value.type)], sure):
            return found
        types = [type for type in self.style.other_types if fits(type)] or [default]
        return self.value(self.choices.pick(types), sure)

    def one_of(self, options: Sequence[Val], sure: bool = False) -> Val | None:
        """Picks among `options`, which are oldest first, unless none is left."""
        if sure:
            options = [value for value in options if not value.risky]
        if not options:
            return None
        # Unused values make chains, recent ones make the small graphs that folds match, and the
        # rest keep the arguments in play.
        index, kind = divmod(self.choices.below(640), 10)
        if kind < 5:
            for value in reversed(options):
                if not value.used:
                    return value
        return options[-1 - (index % 4 if kind < 7 else index) % len(options)]

    def operand(self, type: Type | int) -> Val:
        """Picks either a value in scope or a constant."""
        return self.constant(type) if self.choices.chance(0.5) else self.value(type)

    def partner(self, first: Val, sure: bool = False) -> Val:
        """Picks a second operand for `first`: a constant or a value, and seldom `first` itself."""
        first.used = True
        if self.choices.chance(0.55):
            second = self.value(first.type, sure)
            if second is not first or self.choices.chance(0.1):
                return second
        second = self.constant(first.type)
        return self.constant(first.type, 1) if sure and second.risky else second

    def convert(self, value: Val, type: Type | int) -> Val:
        """Emits a value of `type` that depends on `value`, unless that has the type already."""
        return conversions.convert(self, value, as_type(type))

    def flags(self, opcode: str, chance: float | None = None) -> str:
        """Draws poison flags for `opcode`, by default with the program's own probability."""
        options = self._flags.get(opcode)
        if options and self.choices.chance(self.style.flag_chance if chance is None else chance):
            return self.choices.pick(options)
        return ""

    def fast_math(self, type: Type) -> str:
        """Draws fast-math flags for an instruction on `type`. Only floats get any."""
        return self.choices.pick(self.style.fast_math) if type.kind is Kind.FLOAT else ""

    # Returns and joins

    def ret(self, value: Val) -> None:
        """Returns `value`, converted to `result`.

        If that is not settled, the function's type is the widest integer that it returns.
        """
        if self.result:
            value = self.convert(value, self.result)
        value.used = True
        self.count += 1
        self.returns.append((self.block, value))

    def merge(self) -> None:
        """Adds phis for the unused values that would go out of scope.

        Call it just after `enter`.
        """
        edges = dict(self.block.edges)
        shared = len(self.scope) - len(self.block.phis)
        for source, scope in edges.items():
            for value in scope[shared:]:
                if not value.used:
                    phi = self.phi(self.constant(value.type, 0))
                    phi.set(source, value)
                    phi.add_flags(self.fast_math(value.type))
                    for other, available in edges.items():
                        if other is not source:
                            phi.set(other, self.incoming(available, value.type, shared))

    def incoming(self, scope: Sequence[Val], type: Type | int, shared: int) -> Val:
        """Picks a phi's value on one edge, preferring an unused value from `scope[shared:]`."""
        type = as_type(type)
        for value in scope[shared:]:
            if value.type is type and not value.used:
                return value
        options = [value for value in scope if value.type is type]
        if options and self.choices.chance(0.3 if type.bits == 1 else 0.7):
            return options[-1 - self.choices.below(min(len(options), 6))]
        return self.constant(type)

    # Statements

    def statements(self, size: int, plain: bool = False) -> None:
        """Emits about `size` instructions of random statements. With `plain`, it adds no block."""
        choices, style = self.choices, self.style
        end = self.count + size
        self.depth += 1
        plain = plain or self.depth > style.max_depth
        while choices.more(self.count < end):
            self.room = end - self.count
            choices.pick(style.plain if plain else style.nested)(self)
            choices.done()
        self.depth -= 1

    def settle(self, mark: int, keep: int = 1, any_type: bool = False) -> list[Val]:
        """Uses up the unused values in `scope[mark:]` but for at most `keep`, which it returns.

        They are scalar integers, unless `any_type` allows others.
        """
        pending = [value for value in self.scope[mark:] if not value.used]
        others = [value for value in pending if value.type.lanes or not value.width]
        pending = [value for value in pending if value not in others]
        kept = [others.pop() for _ in range(min(len(others), keep * any_type))]
        for value in others:
            if self.style.observe:
                self.style.observe(self, value)
            else:
                pending += conversions.to_integers(self, value)
        if kept and pending and len(kept) == keep:
            for value in self._fold(pending, 1):
                (self.style.observe or conversions.expose)(self, value)
            return kept
        return self._fold(pending, keep - len(kept)) + kept

    def _fold(self, pending: list[Val], keep: int) -> list[Val]:
        if len(pending) <= keep:
            return pending
        if self.style.observe:
            for value in pending[:-keep]:
                self.style.observe(self, value)
            return pending[-keep:]
        pending.sort(key=lambda value: -value.width)
        while len(pending) > keep:
            pending.append(self.combine(pending.pop(), pending.pop()))
        return pending

    def combine(self, first: Val, second: Val) -> Val:
        """Emits an integer of the greater width that depends on both of these scalar integers."""
        width = max(first.width, second.width)
        first, second = self.resize(first, width), self.resize(second, width)
        if first.risky or second.risky:
            # A select lets the other value through when this one is poison.
            conditions = [v for v in self.scope if v.type is integer(1) and not v.risky]
            if conditions and self.choices.chance(0.5):
                return self.select(self.choices.pick(conditions), first, second)
        return self.binary(self.choices.pick(("add", "xor", "sub")), first, second)
