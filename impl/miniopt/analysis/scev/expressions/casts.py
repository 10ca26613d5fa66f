"""Builds truncations and extensions, pushing each as far towards the leaves as is sound."""

from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.division import as_remainder, is_power_of_two
from miniopt.analysis.scev.expressions.multiples import min_trailing_zeros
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
)
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, Sign


class Casts(Context):
    """Builds casts. One that could not be pushed inwards once stays as it is, to equal itself."""

    def truncate(self, source: Expr, width: int) -> Expr:
        """This follows LLVM's `getTruncateExpr`."""
        if node := self.existing(Truncation, source, width):
            return node
        match source:
            case Const(value):
                return self.constant(value, width)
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
        if min_trailing_zeros(source) >= width:
            return self.constant(0, width)
        return self.intern(Truncation, source, width)

    def extend(self, source: Expr, width: int, sign: Sign) -> Expr:
        """This follows LLVM's `getZeroExtendExpr` and `getSignExtendExpr`."""
        match source:
            case Const(value):
                return self.constant(sign.read(value, source.width), width)
            case Extension(inner, first) if first is UNSIGNED or sign is SIGNED:
                return inner.resized(width, first)
        return (
            self.existing(Extension, source, width, sign)
            or self._push(source, width, sign)
            or self.intern(Extension, source, width, sign)
        )

    def _push(self, source: Expr, width: int, sign: Sign) -> Expr | None:
        """This follows LLVM's `getZeroExtendExprImpl` and `getSignExtendExprImpl`."""
        if sign is UNSIGNED and (pushed := self._push_unsigned(source, width)):
            return pushed
        match source:
            case Truncation(inner) if sign.fits(inner.least(sign), inner.most(sign), source.width):
                return inner.resized(width, sign)
            case Recurrence(is_affine=True):
                if pushed := self.callbacks.extend_recurrence(source, width, sign):
                    return pushed
            case Sum(terms) if source.flags & sign.flag:
                return self.add([term.resized(width, sign) for term in terms], sign.flag)
            case Sum((Const(offset), *terms)):
                if low := carry_free_bits(offset, terms):
                    return (source - low).resized(width, sign).plus(low, NUW | NSW)
        if sign is SIGNED and source.is_non_negative:
            return source.resized(width)
        if isinstance(source, MinMax) and source.kind.sign is sign:
            return source.rebuilt([operand.resized(width, sign) for operand in source.operands])
        return None

    def _push_unsigned(self, source: Expr, width: int) -> Expr | None:
        match source:
            case Quotient(dividend, divisor):
                return dividend.resized(width) // divisor.resized(width)
            case Product(factors) if source.flags & NUW:
                return self.multiply([f.resized(width) for f in factors], NUW)
            case Product((Const(scale), Truncation(whole))) if is_power_of_two(scale):
                surviving = whole.resized(source.width - scale.bit_length() + 1)
                return surviving.resized(width).times(scale, NUW)
            case Sum() if parts := as_remainder(source):
                return parts[0].resized(width) % parts[1].resized(width)
        return None


def carry_free_bits(offset: int, others: list[Expr]) -> int:
    """Returns the bits of a constant below any that the other terms set, which never carry.

    It follows `extractConstantWithoutWrapping`.
    """
    zeros = min(map(min_trailing_zeros, others))
    return offset % (1 << min(zeros, others[0].width - 1))
