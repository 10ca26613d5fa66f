"""Counts the iterations until a quadratic recurrence of constants is zero or leaves a range.

On iteration n, `{c,+,b,+,a}` is c + b * n + a * n * (n - 1) / 2. Twice that is a polynomial with
integer coefficients, and the recurrence can meet a value only where that polynomial reaches or
passes a multiple of the modulus. The first such place is found, and then checked by evaluation.
"""

from __future__ import annotations

from math import isqrt
from typing import NamedTuple

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Recurrence
from miniopt.analysis.scev.ranges import Range, to_signed


class Quadratic(NamedTuple):
    start: int
    step: int
    growth: int
    """The step changes by this much on each iteration."""
    width: int

    @staticmethod
    def of(expr: Expr, loop: Loop) -> Quadratic | None:
        match expr:
            case Recurrence((Const() as start, Const() as step, Const() as growth), own) if (
                own is loop
            ):
                return Quadratic(start.signed, step.signed, growth.signed, expr.width)
        return None

    def at(self, n: int) -> int:
        return (self.start + self.step * n + self.growth * (n * (n - 1) // 2)) % (1 << self.width)

    def steps_to_zero(self) -> int | None:
        """This follows LLVM's `SolveQuadraticAddRecExact`."""
        count = self._first_crossing(2 * self.start, self.width + 1)
        return count if count is not None and self.at(count) == 0 else None

    def steps_within(self, region: Range) -> int | None:
        """Counts the steps until the value is outside the region.

        It follows `SolveQuadraticAddRecRange`.
        """
        if not region.has(self.start):
            return 0
        if region.is_full:
            return None
        below, above = (
            to_signed(end - self.start, self.width) for end in (region.start, region.last + 1)
        )
        exits = []
        for bound in (below - 1, above):
            for bits in (self.width, self.width + 1):
                count = self._first_crossing(-2 * bound, bits)
                if count is None:
                    return None
                if not region.has(self.at(count)) and region.has(self.at(count - 1)):
                    exits.append(count)
        return min(exits, default=None)

    def _first_crossing(self, offset: int, bits: int) -> int | None:
        """Returns the first n at which twice the distance from the start, plus `offset`, reaches
        or passes a multiple of 2**bits.

        Like LLVM, it gives up if the curve passes one and turns back between two iterations. It
        follows `SolveQuadraticEquationWrap`.
        """
        modulus = 1 << bits
        coefficients = self.growth, 2 * self.step - self.growth, offset
        a, b, c = (to_signed(number, self.width + 1) for number in coefficients)
        if c % modulus == 0:
            return 0
        if a < 0:
            a, b, c = -a, -b, -c
        # The parabola opens upward. It meets the multiple below its start if it dips that far.
        c %= modulus
        dips = b < 0 and b * b >= 4 * a * c
        c -= 0 if dips else modulus
        root = isqrt(b * b - 4 * a * c)
        near = (-b - root if dips else -b + root) // (2 * a)
        for n in range(max(near - 1, 1), near + 3):
            height = a * n * n + b * n + c
            if height <= 0 if dips else height >= 0:
                return n
        return None
