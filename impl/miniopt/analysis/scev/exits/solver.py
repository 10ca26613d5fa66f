"""Takes the test of one exit apart, and hands each comparison to its solver."""

from dataclasses import replace

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.scev.exits.equalities import until_zero
from miniopt.analysis.scev.exits.inequalities import while_above, while_below
from miniopt.analysis.scev.exits.limits import NO_LIMIT, Control, ExitQuery, Limit
from miniopt.analysis.scev.exits.quadratics import Quadratic
from miniopt.analysis.scev.exits.scopes import Scopes
from miniopt.analysis.scev.exits.shifts import settles_on_exit
from miniopt.analysis.scev.exits.simulation import first_iteration_where
from miniopt.analysis.scev.expressions.comparisons import Comparison, normalize, within
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.division import is_power_of_two
from miniopt.analysis.scev.expressions.min_max import smallest
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.ranges import NW, SIGNED, UNSIGNED, Range
from miniopt.analysis.shapes import logical_operands, width_of
from miniopt.ir import (
    PTR,
    BinaryOp,
    Block,
    Branch,
    Call,
    ConstantInt,
    ExtractValue,
    ICmp,
    Predicate,
    Switch,
    Value,
)

# LLVM gives a simulated count this type, whatever the loop computes in.
_SIMULATED_WIDTH = 32


class ExitSolver:
    """Finds the limit of one exiting block, which every iteration must pass through."""

    def __init__(self, query: ExitQuery, scopes: Scopes, block: Block, may_assume: bool) -> None:
        self._query, self._loop, self._scopes = query, query.loop, scopes
        self._translator, self._context = query.prover.translator, query.prover.translator.context
        self._block, self._may_assume = block, may_assume
        self._exit_if = block.successors[0] not in query.loop
        self._solved: dict[tuple[Value, Control], Limit] = {}

    def solve(self) -> Limit:
        """This follows LLVM's `computeExitLimit` and `computeExitLimitFromSingleExitSwitch`."""
        loop = self._loop
        match self._block.terminator:
            case Branch(condition):
                return self._condition(condition, self._query.control)
            case Switch(condition=condition, default=default, cases=cases) if default in loop:
                leaving = [value for value, target in cases if target not in loop]
                if len(leaving) == 1:
                    tested = self._translator.of(condition)
                    tested = self._scopes.at_scope(tested, loop)
                    return until_zero(self._query, self._scopes, tested - leaving[0].value)
        return NO_LIMIT

    def _condition(self, test: Value, control: Control) -> Limit:
        """This follows LLVM's `computeExitLimitFromCondCached`."""
        if self._context.is_too_deep:
            return NO_LIMIT
        if (test, control) not in self._solved:
            with self._context.deeper():
                self._solved[test, control] = self._take_apart(test, control)
        return self._solved[test, control]

    def _take_apart(self, test: Value, control: Control) -> Limit:
        """This follows LLVM's `computeExitLimitFromCondImpl`."""
        context = self._context
        if parts := logical_operands(test):
            return self._combined(*parts, not isinstance(test, BinaryOp), control)
        match test:
            case ConstantInt(value=value):
                leaves = value == self._exit_if
                return Limit.exactly(context.constant(0, 1)) if leaves else NO_LIMIT
            case ICmp():
                stay = self._translator.comparison(test, not self._exit_if)
                query = replace(
                    self._query, control=control, compares_pointers=test.lhs.type is PTR
                )
                limit = self._solve(stay, query, False) or self._simulated(test)
                if not limit and settles_on_exit(self._loop, test, self._exit_if, context.bits):
                    width = width_of(test.lhs)
                    limit = Limit.at_most(context.constant(width, width))
                if not limit.exact and self._may_assume:
                    return self._solve(stay, query, True) or limit
                return limit
            case ExtractValue(aggregate=Call() as call, path=(1,)):
                query = replace(self._query, control=control)
                if limit := self._solve(self._without_overflow(call), query, self._may_assume):
                    return limit
        return self._simulated(test)

    def _combined(self, opcode: str, a: Value, b: Value, lazy: bool, control: Control) -> Limit:
        """This follows LLVM's `computeExitLimitFromCondFromBinOp`."""
        either_leaves = (opcode == "or") == self._exit_if
        control = Control.PARTIAL if either_leaves or control is Control.PARTIAL else Control.JOINT
        first, second = self._condition(a, control), self._condition(b, control)
        for constant, own, other in ((b, second, first), (a, first, second)):
            if isinstance(constant, ConstantInt):
                return other if constant.value == (opcode == "and") else own
        assumptions = tuple(dict.fromkeys(first.assumptions + second.assumptions))
        if not either_leaves:
            together = first.exact if first.exact is second.exact else None
            return (
                replace(Limit.exactly(together), assumptions=assumptions) if together else NO_LIMIT
            )
        limit = earliest(self._context, [first, second], lazy)
        if limit.constant_max and not limit.constant_max.value:
            limit = Limit.exactly(limit.constant_max)
        return replace(limit, assumptions=assumptions)

    def _simulated(self, test: Value) -> Limit:
        count = first_iteration_where(self._loop, test, self._exit_if, self._scopes.max_iterations)
        if count is None:
            return NO_LIMIT
        return Limit.exactly(self._context.constant(count, _SIMULATED_WIDTH))

    def _without_overflow(self, call: Call) -> Comparison | None:
        """Returns the test for staying, where the exit depends on whether `x op constant`
        overflows.

        It follows `makeExactNoWrapRegion`.
        """
        name, constant = intrinsic_name(call), call.operands[1] if call.arguments[1:] else None
        if not name.endswith(".with.overflow") or not isinstance(constant, ConstantInt):
            return None
        sign, width = SIGNED if name[0] == "s" else UNSIGNED, constant.type.width
        low, high, by = sign.lowest(width), sign.highest(width), sign.read(constant.value, width)
        if name[1:4] != "mul":
            by = by if name[1:4] == "add" else -by
            low, high = max(low, low - by), min(high, high - by)
        elif by:
            a, b = (low, high) if by > 0 else (high, low)
            low, high = max(low, -(-a // by)), min(high, b // by)
        value = self._translator.of(call.arguments[0])
        safe = within(value, Range.spanning(width, low, high))
        return safe if self._exit_if else safe.asking(safe.predicate.inverse)

    def _solve(self, stay: Comparison | None, query: ExitQuery, may_assume: bool) -> Limit:
        """This follows LLVM's `computeExitLimitFromICmp`."""
        if stay is None:
            return NO_LIMIT
        loop, at_scope = self._loop, self._scopes.at_scope
        stay = Comparison(stay.predicate, at_scope(stay.lhs, loop), at_scope(stay.rhs, loop))
        if stay.lhs.is_invariant(loop) and not stay.rhs.is_invariant(loop):
            stay = stay.swapped
        query = replace(query, assumptions=[] if may_assume else None)
        limit = _while(query, self._scopes, normalize(stay))
        if limit and query.assumptions:
            return replace(limit, assumptions=tuple(dict.fromkeys(query.assumptions)))
        return limit


def earliest(context: Context, limits: list[Limit], lazy: bool) -> Limit:
    """Combines tests that each end the loop. If `lazy`, one is made only once those before pass.

    It follows `BackedgeTakenInfo::getExact`.
    """
    bounds = [limit.constant_max for limit in limits if limit.constant_max]
    if not bounds:
        return NO_LIMIT
    most = context.constant(min(b.value for b in bounds), max(b.width for b in bounds))
    counts = [limit.exact for limit in limits if limit.exact]
    return Limit(
        smallest(counts, lazy) if len(counts) == len(limits) else None,
        most,
        smallest([limit.symbolic_max for limit in limits if limit.symbolic_max], lazy),
    )


def _while(query: ExitQuery, scopes: Scopes, stay: Comparison) -> Limit:
    """Hands the comparison to the solver for its predicate.

    It follows `computeExitLimitFromICmp`.
    """
    (predicate, lhs, rhs), sign = stay, stay.sign
    if isinstance(rhs, Const) and isinstance(lhs, Recurrence) and lhs.loop is query.loop:
        region = Range.passing(predicate, rhs.value, rhs.width)
        if (count := _steps_within(lhs, region)) is not None:
            is_wide = count >> rhs.width
            return Limit.counted(count, rhs) if is_wide else Limit.exactly(rhs.constant(count))
    must_fail = rhs.is_invariant(query.loop) and query.must_fail
    if must_fail:
        lhs = _with_flags_of_a_finite_loop(query, stay)
    match predicate:
        case Predicate.NE:
            return until_zero(query, scopes, lhs - rhs)
        case Predicate.EQ:
            gap = lhs - rhs
            differ = isinstance(gap, Const) and gap.value
            return Limit.exactly(gap.constant(0)) if differ else NO_LIMIT
        case sign.less:
            return while_below(query, lhs, rhs, sign)
        case sign.greater:
            return while_above(query, lhs, rhs, sign)
        case sign.at_most if must_fail or not query.compares_pointers:
            # A test that can fail is not against the highest value. Otherwise more bits are needed.
            width = rhs.width if must_fail else 2 * rhs.width
            return while_below(query, lhs.resized(width, sign), rhs.resized(width, sign) + 1, sign)
        case sign.at_least if must_fail:
            return while_above(query, lhs, rhs - 1, sign)
    return NO_LIMIT


def _steps_within(counter: Recurrence, region: Range) -> int | None:
    """Counts the steps until a recurrence of constants passes an end of the region and is
    outside.

    It follows `getNumIterationsInRange`.
    """
    constants = [operand for operand in counter.operands if isinstance(operand, Const)]
    if len(constants) < len(counter.operands):
        return None
    start, step, *_ = constants
    if not region.has(start.value):
        return 0
    if not counter.is_affine:
        quadratic = Quadratic.of(counter, counter.loop)
        return quadratic.steps_within(region) if quadratic else None
    modulus = 1 << region.width
    if step.signed > 0:
        count = ((region.last - start.value) % modulus + step.value) % modulus // step.value
    else:
        count = ((region.start - start.value) % modulus + step.value) % modulus // step.value
    return None if region.has(start.value + count * step.value) else count


def _with_flags_of_a_finite_loop(query: ExitQuery, stay: Comparison) -> Expr:
    """Infers flags in a loop that must end.

    A counter whose step is a power of two repeats its values once it wraps past its start, so it
    never gets that far.
    """
    (predicate, tested, _), sign = stay, stay.sign
    extended = isinstance(tested, Extension) and tested.sign is UNSIGNED
    counter = query.affine(tested.operands[0] if extended else tested)
    if counter is None:
        return tested
    if isinstance(counter.step, Const) and is_power_of_two(abs(counter.step.signed)):
        counter = query.with_flags(counter, NW)
    if extended:
        return query.context.intern(Extension, counter, tested.width, UNSIGNED)
    # Past the wrap, a rising counter meets only lower values, which would not leave either.
    if predicate is sign.less and counter.flags & NW and counter.step.is_positive:
        return query.with_flags(counter, sign.flag)
    return counter
