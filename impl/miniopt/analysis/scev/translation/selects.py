"""Reads selects, and the phis that act as selects, as minima and maxima."""

from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.nodes import (
    Const,
    Expr,
    Extension,
    MinMax,
    MinMaxKind,
)
from miniopt.analysis.scev.ranges import UNSIGNED
from miniopt.analysis.scev.translation.cache import Translations
from miniopt.analysis.shapes import is_same_operation
from miniopt.ir import (
    I1,
    Block,
    Branch,
    ConstantInt,
    ICmp,
    IntType,
    Phi,
    Predicate,
    Value,
)


def merged(translator: Translations, phi: Phi) -> Expr | None:
    """Translates a phi that is no induction variable.

    It follows `createNodeForPHI` and `createNodeFromSelectLikePHI`.
    """
    of, dominators = translator.of, translator.context.dominators
    first, *others = dict.fromkeys(value for value in phi.operands if value is not phi)
    if not all(map(dominators.is_reachable, phi.blocks)):
        return None
    if not others:
        return of(first)
    if translator.context.loops.is_header(phi.block):
        return None
    if all(is_same_operation(first, other) for other in others) and of(first).is_available_at(
        phi.block
    ):
        return of(first)
    fork = dominators.immediate_dominator(phi.block)
    if len(phi.operands) != 2 or fork is None or not isinstance(fork.terminator, Branch):
        return None

    def arriving(side: Block) -> list[Value]:
        return [
            value
            for value, source in phi.incoming
            if (source is fork and side is phi.block)
            or dominators.edge_dominates(fork, side, source)
        ]

    match [arriving(side) for side in fork.successors]:
        case [[a], [b]] if a is not b and all(of(v).is_available_at(phi.block) for v in (a, b)):
            return selected(translator, fork.terminator.condition, a, b)
    return None


def selected(
    translator: Translations, condition: Value, if_true: Value, if_false: Value
) -> Expr | None:
    """This follows LLVM's `createNodeForSelectOrPHI` and `createNodeForSelectOrPHIViaUMinSeq`."""
    if isinstance(condition, ConstantInt):
        return translator.of(if_true if condition.value else if_false)
    if isinstance(condition, ICmp) and isinstance(if_true.type, IntType):
        test = translator.comparison(condition, True)
        test = test if test and test.lhs.width <= if_true.type.width else None
        if found := test and _by_comparison(test, translator.of(if_true), translator.of(if_false)):
            return found
    if if_true.type is not I1:
        return None
    # With one constant arm this is a short-circuit operator: c + (test umin_seq (x - c)).
    for varying, fixed, negate in ((if_true, if_false, False), (if_false, if_true, True)):
        if isinstance(fixed, ConstantInt):
            taken, base = translator.of(condition), translator.of(fixed)
            rest = ~taken if negate else taken, translator.of(varying) - base
            return base + translator.context.extremum(MinMaxKind.UMIN_SEQ, rest)
    return None


def _by_comparison(test: Comparison, if_true: Expr, if_false: Expr) -> Expr | None:
    """This follows LLVM's `createNodeForSelectOrPHIInstWithICmpInstCond`."""
    if test.predicate is Predicate.NE:
        return _by_comparison(test.asking(Predicate.EQ), if_false, if_true)
    if test.predicate is Predicate.EQ:
        return _by_zero_test(test.lhs, if_true, if_false) if test.rhs.equals(0) else None
    _, low, high = test.resized(if_true.width).ascending
    if (offset := if_true - high) is if_false - low:
        return low.maximum(high, test.sign) + offset
    if (offset := if_true - low) is if_false - high:
        return low.minimum(high, test.sign) + offset
    return None


def _by_zero_test(tested: Expr, if_zero: Expr, otherwise: Expr) -> Expr | None:
    wide = tested.resized(if_zero.width)
    offset = otherwise - wide
    floor = if_zero - offset
    if isinstance(floor, Const) and floor.value <= 1:
        return wide.maximum(floor) + offset
    if if_zero.equals(0) and _is_capped_by(otherwise, tested):
        return tested.context.extremum(MinMaxKind.UMIN_SEQ, (wide, otherwise))
    return None


def _is_capped_by(expr: Expr, cap: Expr) -> bool:
    """Tells whether it is an unsigned minimum of `cap` and other values.

    It follows `SCEVMinMaxExprContains`.
    """
    match expr:
        case MinMax(MinMaxKind.UMIN | MinMaxKind.UMIN_SEQ, operands):
            return any(_is_capped_by(operand, cap) for operand in operands)
        case Extension(source, sign) if sign is UNSIGNED and expr is not cap:
            return _is_capped_by(source, cap)
    return expr is cap
