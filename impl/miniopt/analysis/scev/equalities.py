"""Counts the iterations of `while (x != 0)`."""

from miniopt.analysis.scev.comparisons import Comparison
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.expressions import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.limits import NO_LIMIT, Limit, Question
from miniopt.analysis.scev.ranges import NW, trailing_zeros
from miniopt.ir import Predicate


def until_zero(question: Question, value: Expr) -> Limit:
    if isinstance(value, Const):
        return NO_LIMIT if value.value else Limit.exactly(value)
    core = value.source if isinstance(value, Extension) else value
    core = core.source if isinstance(core, Extension) else core
    recurrence = (
        question.affine(core) if isinstance(core, Recurrence) else question.assume_affine(value)
    )
    if recurrence is None:
        return NO_LIMIT
    evolution, loop = value.evolution, question.loop
    start, step = (evolution.scopes.seen_from(o, loop.parent) for o in recurrence.operands)
    guarded_step = question.guarded(step)
    if not guarded_step.is_negative and not guarded_step.is_non_negative:
        return NO_LIMIT
    distance, stride = (start, -step) if guarded_step.is_negative else (-start, step)
    if stride.equals(1):
        return _by_ones(question, distance)
    if question.is_needed and recurrence.flags & NW and evolution.flow.has_only_plain_exits(loop):
        # Stepping over zero would mean going all the way round, which the flag rules out.
        if not guarded_step.is_nonzero and not (question.must_fail(value) and start.is_nonzero):
            return NO_LIMIT
        if evolution.flow.finishes_every_lap(loop):
            return _with_guarded_max(question, distance // stride)
        evolution.depart(Departure.ENDLESS_INNER, loop)
    return _by_congruence(question, -start, step.value) if isinstance(step, Const) else NO_LIMIT


def _with_guarded_max(question: Question, count: Expr) -> Limit:
    return Limit.exactly(count, min(question.guarded(count).most(), count.most()))


def _by_ones(question: Question, distance: Expr) -> Limit:
    """A step of one passes every value."""
    most = min(question.guarded(distance).most(), distance.most())
    # A rotated loop runs n - 1 times behind a test that n is not zero.
    trips = distance + 1
    if trips.most() and question.holds_on_entry(Comparison(Predicate.NE, trips, trips.constant(0))):
        most = min(most, trips.most() - 1)
    return Limit.exactly(distance, most)


def _by_congruence(question: Question, target: Expr, step: int) -> Limit:
    """The least n with step * n = target, modulo 2**width. The step's twos must divide both."""
    evolution, width = target.evolution, target.width
    twos = trailing_zeros(step, width)
    if twos == width:
        return NO_LIMIT
    if evolution.multiples.trailing_zeros(target) < twos:
        divisible = Comparison(Predicate.EQ, target % (1 << twos), target.constant(0))
        if not evolution.prover.holds(divisible):
            if question.assumptions is None or evolution.prover.holds(
                divisible.asking(Predicate.NE)
            ):
                return NO_LIMIT
            question.assumptions.append(divisible)
    inverse = pow(step >> twos, -1, 1 << width - twos)
    return _with_guarded_max(
        question, evolution.division.divide_exactly(target * inverse, 1 << twos)
    )
