"""Builds sums, products and recurrences in their normal form."""

from collections.abc import Hashable, Sequence
from itertools import pairwise, zip_longest
from math import comb, factorial

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.division import scaled_quotient
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    Product,
    Quotient,
    Recurrence,
    Sum,
    Truncation,
    definitions,
    in_order,
    split_scale,
)
from miniopt.analysis.scev.ranges import NSW, NUW, NW, SIGNED, UNSIGNED, to_signed, trailing_zeros

# A product of recurrences with more operands than this stays a product, as in LLVM.
_MAX_RECURRENCE_OPERANDS = 8

Terms = tuple[Expr, ...]


class Algebra(Context):
    """The `flags` that a caller passes must hold wherever the operands are defined."""

    def add(self, operands: Sequence[Expr], flags: int = 0) -> Expr:
        """This follows LLVM's `getAddExpr`."""
        width = operands[0].width
        offset = sum([o.value for o in operands if isinstance(o, Const)]) % (1 << width)
        terms = in_order([o for o in operands if not isinstance(o, Const)])
        if offset or not terms:
            terms = (self.constant(offset, width), *terms)
        if len(terms) == 1:
            return terms[0]
        if len(terms) < len(operands):
            flags &= NUW  # the folded constants may have overflowed between themselves
        node = self.existing(Sum, terms)
        if node is None:
            if simpler := self._simplify_sum(terms, flags):
                return simpler
            node = self.intern(Sum, terms)
        elif not flags & ~node.flags:
            return node
        node.learn(_strengthened_flags(Sum, terms, flags))
        return node

    def _simplify_sum(self, terms: Terms, flags: int) -> Expr | None:
        match terms:
            case (Const() as outer, Sum((Const() as inner, *rest)) as nested):
                kept = _flags_of_smaller_offset(inner, outer.value, nested.flags)
                return self.add([inner + outer, *rest], kept or flags & nested.flags & NUW)
            case (Product((Const(signed=-1), Extension(Truncation(x) as low, sign))), y) if (
                x is y and sign is UNSIGNED
            ):
                return x // (1 << low.width) * (1 << low.width)
        if nested_sums := [term for term in terms if isinstance(term, Sum)]:
            for term in nested_sums:
                flags &= term.flags
            flat = [o for t in terms for o in (t.operands if isinstance(t, Sum) else (t,))]
            return self.add(flat, flags & NUW)
        return self._collect_like_terms(terms) or self._add_into_recurrence(terms, flags)

    def _collect_like_terms(self, terms: Terms) -> Expr | None:
        """This follows LLVM's `CollectAddOperandsWithScales`."""
        scales: dict[Terms, int] = {}
        pending = [(term, 1) for term in terms]
        changed = False
        while pending:
            term, outer = pending.pop()
            scale, factors = split_scale(term)
            if len(factors) == 1 and isinstance(factors[0], Sum):
                pending += [(inner, outer * scale) for inner in factors[0].operands]
                continue
            changed |= factors in scales or (not factors and outer != 1)
            scales[factors] = scales.get(factors, 0) + outer * scale
        if not changed:
            return None
        one = terms[0].constant(1)
        by_scale: dict[int, list[Expr]] = {}
        for factors, scale in scales.items():
            if factors:
                by_scale.setdefault(scale % (1 << one.width), []).append(self.multiply(factors))
        groups = [self.add(group) * scale for scale, group in by_scale.items() if scale]
        return self.add([one.constant(scales.get((), 0)), *groups])

    def _add_into_recurrence(self, terms: Terms, flags: int) -> Expr | None:
        for recurrence in terms:
            if not isinstance(recurrence, Recurrence):
                continue
            loop = recurrence.loop
            fixed = [term for term in terms if term.is_available_before(loop)]
            others = [term for term in terms if term not in fixed and term is not recurrence]
            if fixed:
                whole = _strengthened_flags(
                    Sum, (*fixed, recurrence), flags & NUW if others else flags
                )
                first = [*fixed, recurrence.start]
                # The flags hold for the start only if the first iteration is sure to happen.
                sure = whole and self.flow.enters(definitions(first), loop)
                start = self.add(first, whole if sure else 0)
                kept = recurrence.flags & (whole | NW)
                moved = recurrence.rebuilt((start, *recurrence.operands[1:]), kept)
                return self.add([moved, *others])
            for other in others:
                if isinstance(other, Recurrence) and other.loop is loop:
                    zero = other.constant(0)
                    pairs = zip_longest(recurrence.operands, other.operands, fillvalue=zero)
                    others.remove(other)
                    return self.add([self.recurrence([a + b for a, b in pairs], loop), *others])
        return None

    def subtract(self, a: Expr, b: Expr, flags: int = 0) -> Expr:
        """This follows LLVM's `getMinusSCEV`."""
        if a is b:
            return a.constant(0)
        negatable = b.least(SIGNED) > SIGNED.lowest(b.width)
        kept = flags & NSW if flags & NSW and (negatable or a.is_non_negative) else 0
        return a.plus(b.times(-1, NSW if negatable else 0), kept)

    def multiply(self, operands: Sequence[Expr], flags: int = 0) -> Expr:
        """This follows LLVM's `getMulExpr`."""
        width, scale = operands[0].width, 1
        for operand in operands:
            if isinstance(operand, Const):
                scale = scale * operand.value % (1 << width)
        factors = in_order([o for o in operands if scale and not isinstance(o, Const)])
        if scale != 1 or not factors:
            factors = (self.constant(scale, width), *factors)
        if len(factors) == 1:
            return factors[0]
        if len(factors) < len(operands):
            flags = 0
        node = self.existing(Product, factors)
        if node is None:
            if simpler := self._simplify_product(factors, flags):
                return simpler
            node = self.intern(Product, factors)
        elif not flags & ~node.flags:
            return node
        node.learn(_strengthened_flags(Product, factors, flags))
        return node

    def _simplify_product(self, factors: Terms, flags: int) -> Expr | None:
        match factors:
            case (Const() as scale, Sum((a, b)) as total) if _has_constant(total):
                return a * scale + b * scale
            case (Const(signed=-1), Sum(terms)):
                negated = [-term for term in terms]
                if not all(isinstance(term, Product) for term in negated):
                    return self.add(negated)
            case (Const(signed=-1), Recurrence(operands) as recurrence):
                negatable = recurrence.least(SIGNED) > SIGNED.lowest(recurrence.width)
                # The step is negated too, and the lowest step stays as it is.
                negatable &= recurrence.step.least(SIGNED) > SIGNED.lowest(recurrence.width)
                kept = recurrence.flags & (NW | NSW if negatable else NW)
                return recurrence.rebuilt([-operand for operand in operands], kept)
            case (Const() as scale, Quotient() as quotient):
                return scaled_quotient(quotient, scale)
        if any(isinstance(factor, Product) for factor in factors):
            flat = [o for f in factors for o in (f.operands if isinstance(f, Product) else (f,))]
            return self.multiply(flat)
        return self._multiply_into_recurrence(factors, flags)

    def _multiply_into_recurrence(self, factors: Terms, flags: int) -> Expr | None:
        for index, recurrence in enumerate(factors):
            if not isinstance(recurrence, Recurrence):
                continue
            loop = recurrence.loop
            rest = factors[:index] + factors[index + 1 :]
            others = [factor for factor in rest if not factor.is_available_before(loop)]
            if fixed := [factor for factor in rest if factor not in others]:
                scale = self.multiply(fixed)
                given = flags if len(factors) == 2 else 0
                kept = recurrence.flags & _strengthened_flags(Product, (scale, recurrence), given)
                if not all(_cannot_overflow(Product, scale, o) & NSW for o in recurrence.operands):
                    kept &= NUW
                scaled = recurrence.rebuilt([o * scale for o in recurrence.operands], kept)
                return self.multiply([scaled, *others])
            for other in others:
                if isinstance(other, Recurrence) and other.loop is loop:
                    length = len(recurrence.operands) + len(other.operands) - 1
                    if length <= _MAX_RECURRENCE_OPERANDS:
                        others.remove(other)
                        return self.multiply([self._convolve(recurrence, other, length), *others])
        return None

    def _convolve(self, a: Recurrence, b: Recurrence, length: int) -> Expr:
        """Multiplies two recurrences, by taking forward differences of the product's first
        values.
        """

        def value(recurrence: Recurrence, n: int) -> Expr:
            return self.add([o * comb(n, k) for k, o in enumerate(recurrence.operands)])

        row = [value(a, n) * value(b, n) for n in range(length)]
        operands = []
        while row:
            operands.append(row[0])
            row = [after - before for before, after in pairwise(row)]
        return self.recurrence(operands, a.loop)

    def recurrence(
        self, operands: Sequence[Expr], loop: Loop, flags: int = 0, owner: Hashable = None
    ) -> Expr:
        """Builds a recurrence.

        Only the last operand may vary in the loop, as a recurrence of it. It follows
        `getAddRecExpr`.
        """
        last = operands[-1]
        if len(operands) == 1:
            return last
        if last.equals(0):
            return self.recurrence(operands[:-1], loop)
        if isinstance(last, Recurrence) and last.loop is loop:
            return self.recurrence((*operands[:-1], *last.operands), loop)
        node = self.intern(Recurrence, tuple(operands), loop, owner)
        if len(operands) == 2:
            counts_up = flags & NW and operands[0].equals(0)
            if not flags & NUW and (flags & NSW or counts_up):
                flags |= NUW * all(operand.is_non_negative for operand in operands)
            node.learn(flags)
        return node


def value_on(recurrence: Recurrence, iteration: Expr) -> Expr:
    """Returns the value on an iteration, which is unsigned and may have any width.

    It follows `evaluateAtIteration`.
    """
    width = recurrence.width
    terms = [recurrence.start, recurrence.operands[1] * iteration.resized(width)]
    for k, operand in enumerate(recurrence.operands[2:], 2):
        # C(n, k) is a falling product over k!. The odd part of k! has an inverse; the even
        # part needs a true division, and so that many more bits.
        twos = trailing_zeros(factorial(k), k)
        wide = iteration.resized(width + twos)
        falling = recurrence.context.multiply([wide - i for i in range(k)])
        inverse = pow(factorial(k) >> twos, -1, 1 << width)
        terms.append(operand * (falling // (1 << twos)).resized(width) * inverse)
    return recurrence.context.add(terms)


def _has_constant(expr: Expr) -> bool:
    """This follows LLVM's `containsConstantInAddMulChain`."""
    return isinstance(expr, Const) or (
        isinstance(expr, Sum | Product) and any(map(_has_constant, expr.operands))
    )


def _flags_of_smaller_offset(old: Const, change: int, flags: int) -> int:
    """Returns the flags of `old + x` that survive if `change` brings the constant nearer zero."""
    new = (old.value + change) % (1 << old.width)
    signed = to_signed(new, old.width)
    nearer = min(old.signed, 0) <= signed <= max(old.signed, 0)
    return flags & (NUW * (new <= old.value) | NSW * nearer)


def _cannot_overflow(kind: type[Expr], a: Expr, b: Expr) -> int:
    """Returns the flags that the operands' ranges prove."""
    flags = 0
    for sign in (SIGNED, UNSIGNED):
        xs, ys = a.range(sign).extent(sign), b.range(sign).extent(sign)
        corners = [x + y if kind is Sum else x * y for x in xs for y in ys]
        flags |= sign.flag * sign.fits(min(corners), max(corners), a.width)
    return flags


def _strengthened_flags(kind: type[Expr], operands: Terms, flags: int) -> int:
    """This follows LLVM's `StrengthenNoWrapFlags`."""
    if flags == NSW and all(operand.is_non_negative for operand in operands):
        flags |= NUW
    if flags != NSW | NUW and len(operands) == 2:
        a, b = operands
        if isinstance(a, Const):
            flags |= _cannot_overflow(kind, a, b)
        for quotient, factor in ((a, b), (b, a)):
            if kind is Product and isinstance(quotient, Quotient) and quotient.divisor is factor:
                flags |= NUW
    return flags
