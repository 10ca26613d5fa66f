"""Builds truncations and extensions, pushing each as far towards the leaves as is sound."""

from __future__ import annotations

from typing import TYPE_CHECKING

from miniopt.analysis.scev.comparisons import Comparison
from miniopt.analysis.scev.division import as_remainder, is_power_of_two
from miniopt.analysis.scev.expressions import (
    Const,
    Expr,
    Extension,
    Extreme,
    Product,
    Quotient,
    Recurrence,
    Sum,
    Truncation,
)
from miniopt.analysis.scev.ranges import NSW, NUW, NW, SIGNED, UNSIGNED, Sign
from miniopt.analysis.scev.wrapping import room_for_step

if TYPE_CHECKING:
    from miniopt.analysis.scev.evolution import Evolution


class Casts:
    """A cast that once could not be pushed inwards stays as it is, so that it equals itself."""

    def __init__(self, evolution: Evolution) -> None:
        self._evolution = evolution

    def truncate(self, source: Expr, width: int) -> Expr:
        if node := self._evolution.existing(Truncation, source, width):
            return node
        match source:
            case Const(value):
                return self._evolution.constant(value, width)
            case Truncation(inner):
                return inner.resized(width)
            case Extension(inner, sign):
                return inner.resized(width, sign)
            case Recurrence(operands):
                return source.rebuilt([operand.resized(width) for operand in operands])
            case Sum(operands) | Product(operands):
                narrow = [operand.resized(width) for operand in operands]
                new_casts = sum(
                    isinstance(after, Truncation) and not isinstance(before, Truncation | Extension)
                    for before, after in zip(operands, narrow, strict=True)
                )
                if new_casts < 2:
                    return source.rebuilt(narrow)
        if self._evolution.multiples.trailing_zeros(source) >= width:
            return self._evolution.constant(0, width)
        return self._evolution.intern(Truncation, source, width)

    def extend(self, source: Expr, width: int, sign: Sign) -> Expr:
        match source:
            case Const(value):
                return self._evolution.constant(sign.read(value, source.width), width)
            case Extension(inner, first) if first is UNSIGNED or sign is SIGNED:
                return inner.resized(width, first)
        return (
            self._evolution.existing(Extension, source, width, sign)
            or self._push(source, width, sign)
            or self._evolution.intern(Extension, source, width, sign)
        )

    def _push(self, source: Expr, width: int, sign: Sign) -> Expr | None:
        algebra = self._evolution.algebra
        if sign is UNSIGNED and (pushed := self._push_unsigned(source, width)):
            return pushed
        match source:
            case Truncation(inner) if sign.fits(inner.least(sign), inner.most(sign), source.width):
                return inner.resized(width, sign)
            case Recurrence(is_affine=True):
                if pushed := self._push_into_recurrence(source, width, sign):
                    return pushed
            case Sum(terms) if source.flags & sign.flag:
                return algebra.add([term.resized(width, sign) for term in terms], sign.flag)
            case Sum((Const(offset), *terms)):
                if low := self._low_bits(offset, terms):
                    return (source - low).resized(width, sign).plus(low, NUW | NSW)
        if sign is SIGNED and source.is_non_negative:
            return source.resized(width)
        if isinstance(source, Extreme) and source.pick.sign is sign:
            return source.rebuilt([operand.resized(width, sign) for operand in source.operands])
        return None

    def _push_unsigned(self, source: Expr, width: int) -> Expr | None:
        match source:
            case Quotient(dividend, divisor):
                return dividend.resized(width) // divisor.resized(width)
            case Product(factors) if source.flags & NUW:
                return self._evolution.algebra.multiply([f.resized(width) for f in factors], NUW)
            case Product((Const(scale), Truncation(whole))) if is_power_of_two(scale):
                surviving = whole.resized(source.width - scale.bit_length() + 1)
                return surviving.resized(width).times(scale, NUW)
            case Sum() if parts := as_remainder(source):
                return parts[0].resized(width) % parts[1].resized(width)
        return None

    def _low_bits(self, offset: int, others: list[Expr]) -> int:
        """The bits of a constant below any that the other terms set. Adding them never carries."""
        zeros = min(map(self._evolution.multiples.trailing_zeros, others))
        return offset % (1 << min(zeros, others[0].width - 1))

    def _push_into_recurrence(self, narrow: Recurrence, width: int, sign: Sign) -> Expr | None:
        wrapping = self._evolution.wrapping
        start, step = narrow.operands
        if wrapping.never_wraps(narrow, sign):
            return self.widen(narrow, width, sign, sign)
        if sign is UNSIGNED and wrapping.never_falls_below_zero(narrow):
            narrow.learn(NW)
            return self.widen(narrow, width, UNSIGNED, SIGNED)
        if isinstance(start, Const) and (low := self._low_bits(start.value, [step])):
            aligned = narrow.rebuilt((start - low, step), narrow.flags)
            return aligned.resized(width, sign).plus(low, NUW | NSW)
        if wrapping.follows_neighbour(narrow, sign):
            return self.widen(narrow, width, sign, sign)
        return None

    def widen(self, narrow: Recurrence, width: int, sign: Sign, step_sign: Sign) -> Expr:
        """The same recurrence in more bits. The caller has shown that it does not wrap."""
        start, step = narrow.operands
        if before := self._before_first_step(narrow, sign):
            wide_start = before.resized(width, sign) + step.resized(width, sign)
        else:
            wide_start = start.resized(width, sign)
        flags = narrow.flags if sign is step_sign else narrow.flags & ~NUW
        return narrow.rebuilt((wide_start, step.resized(width, step_sign)), flags)

    def _before_first_step(self, narrow: Recurrence, sign: Sign) -> Expr | None:
        """x, if the start is `x + step` and that addition does not wrap."""
        start, step = narrow.operands
        if not isinstance(start, Sum) or step not in start.operands:
            return None
        rest = [term for term in start.operands if term is not step]
        before = self._evolution.algebra.add(rest, start.flags & NUW)
        if start.flags & sign.flag and len(rest) == 1:
            return before
        earlier = self._evolution.existing(Recurrence, (before, step), narrow.loop, narrow.owner)
        if earlier and earlier.flags & sign.flag:
            count = self._evolution.counter.of(narrow.loop).exact
            if count and count.is_positive:
                return before
        room = room_for_step(step, sign)
        if room and self._evolution.prover.on_entry(
            narrow.loop, Comparison(room[0], before, room[1])
        ):
            return before
        return None
