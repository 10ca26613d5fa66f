"""Hands each kind of question to its rules."""

from miniopt.analysis.known_bits import definedness, nonzero, sign_bits, values
from miniopt.analysis.known_bits.bits import KnownBits
from miniopt.analysis.known_bits.query import Query
from miniopt.ir import Poison, Undef, Value


class RuleQuery(Query):
    """A query that the rules of this package answer."""

    __slots__ = ()

    def known(self, value: Value) -> KnownBits:
        return values.known_bits(self, value)

    def sign_bits(self, value: Value) -> int:
        return sign_bits.count(self, value)

    def is_nonzero(self, value: Value) -> bool:
        return nonzero.is_nonzero(self, value)

    def is_never(self, value: Value, kinds: tuple[type[Poison | Undef], ...]) -> bool:
        return definedness.is_defined(self, value, kinds)
