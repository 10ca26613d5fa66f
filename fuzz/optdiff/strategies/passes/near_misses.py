"""Emits the operations of a pattern that a pass looks for, and now and then spoils one.

A pass must check every part of a pattern. A check is tested only by a program in which that part
alone is off, so any operation may slip in any of the ways that an operation can differ.
"""

from dataclasses import dataclass

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.statements import integers


@dataclass(frozen=True)
class Slips:
    e: Emitter
    chance: float
    """Each operation slips with this probability."""

    def happens(self) -> bool:
        return bool(self.chance) and self.e.choices.chance(self.chance)

    def value(self, wanted: Val) -> Val:
        """Returns the value that the pattern wants or, on a slip, another of its type."""
        return self._other(wanted) if self.happens() else wanted

    def operate(self, name: str, lhs: Val, rhs: Val, flags: str = "") -> Val:
        """Emits a binary integer operation, a compare, a minimum or a maximum.

        On a slip it has another operand or operation, its operands swapped, or a second user.
        """
        e = self.e
        slip = e.choices.below(6) if self.happens() else None
        match slip:
            case 0:
                lhs = self._other(lhs)
            case 1 | 2:
                rhs = self._other(rhs)
            case 3:
                name, flags = e.choices.pick(integers.SIBLINGS[name]), ""
            case 4:
                lhs, rhs = rhs, lhs
        if name in integers.PREDICATES:
            result = e.icmp(name, lhs, rhs, flags)
        elif name in integers.EXTREMES:
            result = e.intrinsic(name, lhs, rhs)
        else:
            result = e.binary(name, lhs, rhs, flags)
            result.risky |= slip is not None and name in integers.SHIFTS
        if slip == 5:
            e.freeze(result)
        return result

    def _other(self, value: Val) -> Val:
        e, number = self.e, value.literal
        if number is not None and e.choices.chance(0.7):
            return e.constant(
                value.type, e.choices.pick((number + 1, number - 1, -number, value.width))
            )
        others = [other for other in e.scope if other.type is value.type and other is not value]
        return e.one_of(others) or e.constant(value.type)
