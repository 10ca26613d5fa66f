"""Computes the range of an expression."""

from functools import reduce

from miniopt.analysis.scev.expressions.division import as_remainder
from miniopt.analysis.scev.expressions.multiples import constant_multiple
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    MinMax,
    Product,
    Quotient,
    Recurrence,
    Sum,
    Truncation,
    Unknown,
)
from miniopt.analysis.scev.proofs.unknowns import Unknowns
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, Range, Sign, trailing_zeros
from miniopt.analysis.scev.translation.translator import Translator


class Bounds:
    def __init__(self, translator: Translator) -> None:
        self._unknowns, self._context = Unknowns(translator), translator.context

    def range_of(self, expr: Expr, sign: Sign) -> Range:
        """Computes the range, which `Expr.range` then caches. It follows `getRangeRef`."""
        width = expr.width
        if isinstance(expr, Const):
            return Range(width, expr.value, 1)
        multiple = constant_multiple(expr)
        if sign is SIGNED:
            multiple = 1 << trailing_zeros(multiple, width - 1)
        highest = sign.highest(width)
        result = Range.spanning(width, sign.lowest(width), highest - highest % (multiple or 1))
        for limit in self._limits(expr, sign):
            result = result.meet(limit, sign)
        return result

    def _limits(self, expr: Expr, sign: Sign) -> list[Range]:
        if isinstance(expr, Unknown):
            return self._unknowns.limits(expr, sign)
        if isinstance(expr, Recurrence):
            return self._recurrence_limits(expr)
        parts = [operand.range(sign) for operand in expr.operands]
        match expr:
            case Truncation():
                return [parts[0].truncated(expr.width)]
            case Extension():
                return [parts[0].extended(expr.width, expr.sign)]
            case Sum():
                # Without overflow in all, a partial sum of three signed terms still may have it.
                flags = expr.flags if len(parts) == 2 else expr.flags & NUW
                limits = [reduce(lambda a, b: a.plus(b, flags, sign), parts)]
                if sign is UNSIGNED and (division := as_remainder(expr)):
                    most = min(division[0].most(), division[1].most() - 1)
                    limits += [Range.spanning(expr.width, 0, most)] * division[1].is_nonzero
                return limits
            case Product():
                return [reduce(Range.times, parts)]
            case Quotient():
                return [parts[0].divided(parts[1])]
        assert isinstance(expr, MinMax)
        order, choose = expr.kind.sign, max if expr.kind.greatest else min
        lows, highs = zip(*(part.extent(order) for part in parts), strict=True)
        result = Range.spanning(expr.width, choose(lows), choose(highs))
        if any(part.wraps(order) for part in parts):
            result = result.meet(reduce(lambda a, b: a.join(b, order), parts), order)
        return [result]

    def _recurrence_limits(self, recurrence: Recurrence) -> list[Range]:
        """This follows LLVM's `getRangeForAffineAR`."""
        if not recurrence.is_affine:
            return []
        (start, step), width = recurrence.operands, recurrence.width
        limits = []
        if recurrence.flags & NUW:
            limits.append(Range.spanning(width, start.least(), UNSIGNED.highest(width)))
        if recurrence.flags & NSW and step.is_non_negative:
            limits.append(Range.spanning(width, start.least(SIGNED), SIGNED.highest(width)))
        elif recurrence.flags & NSW and step.most(SIGNED) <= 0:
            limits.append(Range.spanning(width, SIGNED.lowest(width), start.most(SIGNED)))
        most = self._context.callbacks.max_count(recurrence.loop)
        if most is not None:
            origin = start.range(SIGNED)
            down, up = (_swept(origin, s * most.value) for s in step.range(SIGNED).extent(SIGNED))
            unsigned = _swept(start.range(UNSIGNED), step.most() * most.value)
            limits.append(down.join(up).meet(unsigned))
        return limits


def _swept(origin: Range, travel: int) -> Range:
    """Returns every value that is passed when moving from `origin` by `travel`.

    It follows `getRangeForAffineARHelper`.
    """
    return Range.spanning(origin.width, origin.start + min(travel, 0), origin.last + max(travel, 0))
