"""Emits an idiom, exactly or slightly off: a fold goes wrong on what nearly matches it."""

import operator
from collections.abc import Callable, Mapping

from miniopt.ir.opcodes import INTEGER_COMMUTATIVE_OPCODES
from optdiff.strategies.core.constants import interesting, relative
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import integer
from optdiff.strategies.statements import integers
from optdiff.strategies.statements.conditions import condition, connect
from optdiff.strategies.statements.idiom_library import IDIOMS
from optdiff.strategies.statements.terms import Term

_COMMUTATIVE = INTEGER_COMMUTATIVE_OPCODES | {"eq", "ne", *integers.EXTREMES}
_ON_CONSTANTS: Mapping[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda value, amount: value << amount % 256,
    "lshr": lambda value, amount: value >> amount % 256,
}
_NOISE = (0.0, 0.0, 0.0, 0.1, 0.2)


def idiom(e: Emitter) -> Val:
    instance = _Instance(e)
    return instance.as_value(instance.of(e.choices.pick(IDIOMS)), instance.width)


class _Instance:
    """Fills the holes of one idiom. A constant stays a plain int until it meets a value."""

    def __init__(self, e: Emitter) -> None:
        self._e = e
        # Of a computed value the optimizer may know so much that the idiom folds away.
        leaves = [v for v in e.scope if not v.origin and v.width > (1 not in e.style.widths)]
        self._first = e.choices.pick(leaves) if leaves and e.choices.chance(0.55) else e.integers()
        self._first.used = True
        self._leaves = leaves
        self.width, self._lanes = self._first.width, self._first.type.lanes
        self._wider = min(2 * self.width, 128) if self.width < 128 else 136
        self._noise = e.choices.pick(_NOISE)
        self._done: dict[Term, Val | int] = {}
        self._chosen: dict[tuple[str, ...], str] = {}

    def as_value(self, value: Val | int, width: int) -> Val:
        if not isinstance(value, int):
            return value
        if self._deviates():
            value = relative(self._e.choices, value, width)
        type = integer(width, self._lanes)
        return self._e.constant(type, None if self._lanes and self._deviates() else value)

    def of(self, term: Term | int) -> Val | int:
        if isinstance(term, int):
            return term
        if term not in self._done:
            self._done[term] = self._operation(term) if term.operands else self._hole(term.names[0])
        return self._done[term]

    def _deviates(self) -> bool:
        return bool(self._noise) and self._e.choices.chance(self._noise)

    def _hole(self, name: str) -> Val | int:
        e, width, type = self._e, self.width, self._first.type
        match name:
            case "x":
                return self._first
            case "y" | "z":
                taken = self._done.values()
                others = [v for v in self._leaves if v.type is type and v not in taken]
                if others and e.choices.chance(0.5):
                    return e.choices.pick(others)
                return e.partner(self._first) if e.choices.chance(0.4) else e.value(type)
            case "b" | "c":
                return condition(e, False, self._lanes)
            case "C" | "D":
                e.literals.append(interesting(e.choices, width, e.literals))
                return e.literals[-1]
            case "K" | "L":
                return e.choices.pick((1, e.choices.below(width), width - 1, width // 2, 2)) % width
        return width

    def _operation(self, term: Term) -> Val | int:
        e, names = self._e, term.names
        if len(names) > 1 and names not in self._chosen:
            self._chosen[names] = e.choices.pick(names)
        name = self._chosen.get(names, names[0])
        operands = [self.of(operand) for operand in term.operands]
        match operands:
            case [int(lhs), int(rhs)] if name in _ON_CONSTANTS:
                return _ON_CONSTANTS[name](lhs, rhs)
            case [Val() as test, *arms] if name == "select":
                return self._select(test, *self._alike(arms))
        values = self._alike(operands)
        if name not in integers.SIBLINGS:
            return self._special(name, *values)
        if self._deviates():
            name = e.choices.pick(integers.SIBLINGS[name])
        elif name in _COMMUTATIVE and e.choices.chance(0.25):
            values.reverse()
        flags = e.choices.pick(term.flags) if term.flags else ""
        if flags and name in names and e.choices.chance(0.9):
            if name in integers.SHIFTS and values[1].literal is not None:
                values[1] = e.constant(values[1].type, values[1].literal % values[1].width)
            if name not in integers.DIVISIONS or values[1].literal:
                return e.binary(name, values[0], values[1], flags)
        return integers.operate(e, name, *values)

    def _alike(self, operands: list[Val | int]) -> list[Val]:
        width = next((v.width for v in operands if not isinstance(v, int)), self.width)
        return [self.as_value(operand, width) for operand in operands]

    def _select(self, test: Val, if_true: Val, if_false: Val) -> Val:
        e = self._e
        if self._deviates():
            if_true, if_false = if_false, if_true
        result = e.select(test, if_true, if_false)
        if self._deviates():
            test.used = False  # so that it gets a second use
        return result

    def _special(self, name: str, value: Val, other: Val | None = None) -> Val:
        e = self._e
        match name:
            case "and then" | "or else" if other:
                return connect(e, value, other, name)
            case "freeze":
                return e.freeze(value)
            case "wide" | "swide":
                width = self._wider
            case "half":
                width = max(self.width // 2, 1)
            case _:
                width = self.width
        if width == value.width:
            return value
        opcode = "trunc" if width < value.width else "sext" if name[0] == "s" else "zext"
        return e.cast(opcode, value, width, e.flags(opcode))
