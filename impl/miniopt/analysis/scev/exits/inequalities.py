"""Counts the iterations of `while (i < n)` and `while (i > n)`.

Every formula needs i not to wrap before the test fails. Either n leaves room for a whole step,
or a wrap would be poison that the only exit branches on.
"""

from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.exits.limits import NO_LIMIT, ExitQuery, Limit
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.division import divide_up, is_power_of_two
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, Sign


def while_below(query: ExitQuery, value: Expr, end: Expr, sign: Sign) -> Limit:
    """This follows LLVM's `howManyLessThans`."""
    proved = query.affine(value) or _through_extension(query, value, end)
    counter = proved or query.assume_affine(value)
    if counter is None:
        return NO_LIMIT
    (start, stride), loop = counter.operands, query.loop
    cannot_wrap = query.is_needed and counter.flags & sign.flag
    if stride.is_positive:
        if not cannot_wrap and end.most(sign) + (stride - 1).most(sign) > sign.highest(end.width):
            return NO_LIMIT
    elif not (proved and cannot_wrap and query.must_fail):
        return NO_LIMIT
    elif not stride.is_nonzero:
        # A stride that is not positive must fail the first test, so any divisor gives zero.
        if not end.is_invariant(loop):
            return NO_LIMIT
        if not query.holds_on_entry(Comparison(sign.less, start - stride, end)):
            stride = stride.maximum(1)
    if end.is_invariant(loop):
        count, if_entered = _steps_up(query, start, stride, end, sign)
    elif closing := _closing_speed(query, counter, end, sign):
        first_end = end.operands[0]
        count = divide_up(first_end.maximum(start, sign) - start, closing)
        if_entered = divide_up(first_end - start, closing)
    else:
        most = _most_steps_up(start, stride, end, sign)
        return NO_LIMIT if most is None else Limit.at_most(end.context.constant(most, end.width))
    if isinstance(count, Const):
        return Limit.exactly(count)
    if isinstance(if_entered, Const):
        return Limit.exactly(count, if_entered.value, or_zero=True)
    return Limit.exactly(count, _most_steps_up(start, stride, end, sign))


def _through_extension(query: ExitQuery, value: Expr, end: Expr) -> Recurrence | None:
    """Widens a narrow counter that reaches a small enough end before it can wrap."""
    if not isinstance(value, Extension) or value.sign is not UNSIGNED:
        return None
    narrow = query.affine(value.source)
    if narrow is None:
        return None
    if not narrow.flags & NUW:
        if not (query.is_needed and end.is_invariant(query.loop) and narrow.step.is_nonzero):
            return None
        if query.guarded(end).most() + narrow.step.most() > 1 << narrow.width:
            return None
        narrow = query.with_flags(narrow, NUW)
    return query.affine(query.wrapping.widen(narrow, value.width, UNSIGNED, UNSIGNED))


def _steps_up(
    query: ExitQuery, start: Expr, stride: Expr, end: Expr, sign: Sign
) -> tuple[Expr, Expr | None]:
    """Returns the count, and what it would be if the first test were known to pass."""
    holds = query.holds_on_entry
    before = start - stride
    if holds(Comparison(sign.less, before, start)) and holds(Comparison(sign.less, before, end)):
        return (end - 1 - before) // stride, None
    ahead = Comparison(sign.at_least, end, start)
    guarded = Comparison(sign.at_least, query.guarded(end), query.guarded(start))
    if_entered = None
    if not (
        holds(ahead)
        or query.prover.holds(guarded)
        or holds(Comparison(sign.greater, end, start - 1))
    ):
        if_entered = divide_up(end - start, stride)
        end = end.maximum(start, sign)
    if _rounds_up_safely(stride) or start in (stride, stride - 1):
        return (end - start + (stride - 1)) // stride, if_entered
    return divide_up(end - start, stride), if_entered


def _rounds_up_safely(stride: Expr) -> bool:
    """Tells whether adding `stride - 1` cannot overflow, which holds for a power of two."""
    return isinstance(stride, Const) and is_power_of_two(stride.value)


def _most_steps_up(start: Expr, stride: Expr, end: Expr, sign: Sign) -> int | None:
    """This follows LLVM's `computeMaxBECountForLT`."""
    if sign is SIGNED and start.width == 1:
        return 0
    if sign is SIGNED and stride.is_negative:
        return None
    least_stride = max(stride.least(sign), 1)
    last_end = min(end.most(sign), sign.highest(end.width) - least_stride + 1)
    return -(-max(last_end - start.least(sign), 0) // least_stride)


def _closing_speed(query: ExitQuery, counter: Recurrence, end: Expr, sign: Sign) -> Expr | None:
    """Returns how fast a rising counter and a falling end approach each other."""
    falling = query.affine(end)
    if not (falling and counter.step.is_positive and falling.step.is_negative):
        return None
    speed, drop, wide = counter.step - falling.step, -falling.step.least(SIGNED), 2 * end.width
    rise, fall = (step.resized(wide, SIGNED) for step in (counter.step, falling.step))
    if speed.resized(wide, SIGNED) is not rise - fall:
        return None  # it may overflow
    # The end is above the counter before its last step, which must not take it past the bottom.
    has_room = counter.start.least(sign) + 1 - drop >= sign.lowest(end.width)
    if (
        has_room
        or (sign is SIGNED and falling.flags & NSW)
        or _stops_in_time(counter, falling, sign)
    ):
        return speed if falling.flags else None
    query.context.depart(Departure.FALLING_BOUND, query.loop)
    return None


def _stops_in_time(rising: Recurrence, falling: Recurrence, sign: Sign) -> bool:
    """Tells whether two recurrences of constants meet before the falling one wraps."""
    if not all(isinstance(o, Const) for o in (*rising.operands, *falling.operands)):
        return False
    top, drop = falling.start.least(sign), -falling.step.least(SIGNED)
    steps = -(-max(top - rising.start.least(sign), 0) // (rising.step.least() + drop))
    return top - steps * drop >= sign.lowest(falling.width)


def while_above(query: ExitQuery, value: Expr, end: Expr, sign: Sign) -> Limit:
    """This follows LLVM's `howManyGreaterThans`."""
    if not end.is_invariant(query.loop):
        return NO_LIMIT
    counter = query.affine(value) or query.assume_affine(value)
    if counter is None or not (stride := -counter.step).is_positive:
        return NO_LIMIT
    start, lowest = counter.start, sign.lowest(end.width)
    has_room = end.least(sign) - (stride - 1).most(sign) >= lowest
    if not has_room and not (query.is_needed and counter.flags & sign.flag):
        return NO_LIMIT
    holds, stop = query.holds_on_entry, end
    if not holds(Comparison(sign.greater, start + stride, end)) and not holds(
        Comparison(sign.at_least, start, end)
    ):
        stop = end.minimum(start, sign)
    count = (start - stop + (stride - 1)) // stride
    # LLVM takes this sum to fit, but a last step that ends at poison can make it overflow.
    longest = min(start.most(sign) - end.least(sign), (start - stop).most())
    if longest + stride.most() - 1 >= 1 << end.width and not _rounds_up_safely(stride):
        safe = divide_up(start - end.minimum(start, sign), stride)
        if safe is not count:
            query.context.depart(Departure.COUNT_DOWN, query.loop)
        count = safe
    if isinstance(count, Const):
        return Limit.exactly(count)
    least_stride = stride.least(sign)
    distance = start.most(sign) - max(end.least(sign), lowest + least_stride - 1)
    return Limit.exactly(count, -(-(distance % (1 << end.width)) // least_stride))
