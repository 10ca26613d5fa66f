"""Counts the iterations of `while (x != 0)`."""

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.exits.limits import NO_LIMIT, ExitQuery, Limit
from miniopt.analysis.scev.exits.quadratics import Quadratic
from miniopt.analysis.scev.exits.scopes import Scopes
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.division import divide_exactly
from miniopt.analysis.scev.expressions.multiples import min_trailing_zeros
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.ranges import NW, trailing_zeros
from miniopt.ir import Block, Predicate


def until_zero(query: ExitQuery, scopes: Scopes, value: Expr) -> Limit:
    """This follows LLVM's `howFarToZero`."""
    if isinstance(value, Const):
        return NO_LIMIT if value.value else Limit.exactly(value)
    core = value.source if isinstance(value, Extension) else value
    core = core.source if isinstance(core, Extension) else core
    if quadratic := Quadratic.of(core, query.loop):
        return Limit.counted(quadratic.steps_to_zero(), core)
    recurrence = query.affine(core) if isinstance(core, Recurrence) else query.assume_affine(value)
    if recurrence is None:
        return NO_LIMIT
    context, loop = query.context, query.loop
    start, step = (scopes.at_scope(o, loop.parent) for o in recurrence.operands)
    guarded_step = query.guarded(step)
    if not guarded_step.is_negative and not guarded_step.is_non_negative:
        return NO_LIMIT
    distance, stride = (start, -step) if guarded_step.is_negative else (-start, step)
    if stride.equals(1):
        return _unit_stride(query, distance)
    if query.is_needed and recurrence.flags & NW and context.flow.has_no_abnormal_exits(loop):
        # Stepping over zero would mean wrapping past the start, which the flag rules out.
        if not guarded_step.is_nonzero and not (query.must_fail and start.is_nonzero):
            return NO_LIMIT
        if _finishes_every_iteration(context, loop):
            return _with_guarded_max(query, distance // stride)
        context.depart(Departure.ENDLESS_INNER, loop)
    return _by_congruence(query, -start, step.value) if isinstance(step, Const) else NO_LIMIT


def _finishes_every_iteration(context: Context, loop: Loop) -> bool:
    """Tells whether a run without UB is sure to leave each cycle inside the loop."""
    must_end = context.flow.must_end
    if must_end(loop):
        return True
    passed: set[Block] = set()
    for block in loop.blocks:
        passed.add(block)
        for header in passed.intersection(block.successors) - {loop.header}:
            if not context.dominators.dominates(header, block):  # an irreducible cycle
                return False
    return all(
        (must_end(inner) or context.callbacks.max_count(inner))
        and _finishes_every_iteration(context, inner)
        for inner in loop.children
    )


def _with_guarded_max(query: ExitQuery, count: Expr) -> Limit:
    return Limit.exactly(count, min(query.guarded(count).most(), count.most()))


def _unit_stride(query: ExitQuery, distance: Expr) -> Limit:
    """Counts a stride of one, which passes through every value."""
    most = min(query.guarded(distance).most(), distance.most())
    # A rotated loop runs n - 1 times behind a test that n is not zero.
    trips = distance + 1
    if trips.most() and query.holds_on_entry(Comparison(Predicate.NE, trips, trips.constant(0))):
        most = min(most, trips.most() - 1)
    return Limit.exactly(distance, most)


def _by_congruence(query: ExitQuery, target: Expr, step: int) -> Limit:
    """Finds the least n with step * n = target, modulo 2**width.

    It follows `SolveLinEquationWithOverflow`.
    """
    width = target.width
    twos = trailing_zeros(step, width)
    if twos == width:
        return NO_LIMIT
    if min_trailing_zeros(target) < twos:
        divisible = Comparison(Predicate.EQ, target % (1 << twos), target.constant(0))
        if not query.prover.holds(divisible):
            if query.assumptions is None or query.prover.holds(divisible.asking(Predicate.NE)):
                return NO_LIMIT
            query.assumptions.append(divisible)
    inverse = pow(step >> twos, -1, 1 << width - twos)
    return _with_guarded_max(query, divide_exactly(target * inverse, 1 << twos))
