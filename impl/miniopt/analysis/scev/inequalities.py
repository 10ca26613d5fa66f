"""Counts the iterations of `while (i < n)` and `while (i > n)`.

Every formula needs i not to wrap before the test fails. Either n leaves room for a whole step,
or a wrap would be poison that the only exit branches on.
"""

from miniopt.analysis.scev.comparisons import Comparison
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.division import divide_up, is_power_of_two
from miniopt.analysis.scev.expressions import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.limits import NO_LIMIT, Limit, Question
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, Sign


def while_below(question: Question, value: Expr, end: Expr, sign: Sign) -> Limit:
    proved = question.affine(value) or _through_extension(question, value, end)
    counter = proved or question.assume_affine(value)
    if counter is None:
        return NO_LIMIT
    (start, stride), loop = counter.operands, question.loop
    promised = question.is_needed and counter.flags & sign.flag
    if stride.is_positive:
        if not promised and end.most(sign) + (stride - 1).most(sign) > sign.highest(end.width):
            return NO_LIMIT
    elif not (proved and promised and question.must_fail(value)):
        return NO_LIMIT
    elif not stride.is_nonzero:
        # A stride that is not positive must fail the first test, so any divisor gives zero.
        if not end.is_invariant(loop):
            return NO_LIMIT
        if not question.holds_on_entry(Comparison(sign.less, start - stride, end)):
            stride = stride.maximum(1)
    if end.is_invariant(loop):
        count, if_entered = _steps_up(question, start, stride, end, sign)
    elif closing := _closing_speed(question, counter, end, sign):
        first_end = end.operands[0]
        count = divide_up(first_end.maximum(start, sign) - start, closing)
        if_entered = divide_up(first_end - start, closing)
    else:
        most = _most_steps_up(start, stride, end, sign)
        return NO_LIMIT if most is None else Limit.at_most(end.evolution.constant(most, end.width))
    if isinstance(count, Const):
        return Limit.exactly(count)
    if isinstance(if_entered, Const):
        return Limit.exactly(count, if_entered.value, or_zero=True)
    return Limit.exactly(count, _most_steps_up(start, stride, end, sign))


def _through_extension(question: Question, value: Expr, end: Expr) -> Recurrence | None:
    """A narrow counter reaches a small enough end before it can wrap."""
    if not isinstance(value, Extension) or value.sign is not UNSIGNED:
        return None
    narrow = question.affine(value.source)
    if narrow is None:
        return None
    if not narrow.flags & NUW:
        if not (question.is_needed and end.is_invariant(question.loop) and narrow.step.is_nonzero):
            return None
        if question.guarded(end).most() + narrow.step.most() > 1 << narrow.width:
            return None
        narrow = question.with_flags(narrow, NUW)
    return question.affine(value.evolution.casts.widen(narrow, value.width, UNSIGNED, UNSIGNED))


def _steps_up(
    question: Question, start: Expr, stride: Expr, end: Expr, sign: Sign
) -> tuple[Expr, Expr | None]:
    """The count, and what it would be if the first test were known to pass."""
    holds = question.holds_on_entry
    before = start - stride
    if holds(Comparison(sign.less, before, start)) and holds(Comparison(sign.less, before, end)):
        return (end - 1 - before) // stride, None
    ahead = Comparison(sign.at_least, end, start)
    guarded = Comparison(sign.at_least, question.guarded(end), question.guarded(start))
    if_entered = None
    if not (
        holds(ahead)
        or end.evolution.prover.holds(guarded)
        or holds(Comparison(sign.greater, end, start - 1))
    ):
        if_entered = divide_up(end - start, stride)
        end = end.maximum(start, sign)
    if _rounds_up_safely(stride) or start in (stride, stride - 1):
        return (end - start + (stride - 1)) // stride, if_entered
    return divide_up(end - start, stride), if_entered


def _rounds_up_safely(stride: Expr) -> bool:
    """Whole steps of a power of two that fit the type leave room for `stride - 1` more."""
    return isinstance(stride, Const) and is_power_of_two(stride.value)


def _most_steps_up(start: Expr, stride: Expr, end: Expr, sign: Sign) -> int | None:
    if sign is SIGNED and start.width == 1:
        return 0
    if sign is SIGNED and stride.is_negative:
        return None
    least_stride = max(stride.least(sign), 1)
    last_end = min(end.most(sign), sign.highest(end.width) - least_stride + 1)
    return -(-max(last_end - start.least(sign), 0) // least_stride)


def _closing_speed(question: Question, counter: Recurrence, end: Expr, sign: Sign) -> Expr | None:
    """How fast a rising counter and a falling end approach each other."""
    falling = question.affine(end)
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
    end.evolution.depart(Departure.FALLING_BOUND, question.loop)
    return None


def _stops_in_time(rising: Recurrence, falling: Recurrence, sign: Sign) -> bool:
    """Whether two recurrences of constants meet before the falling one wraps."""
    if not all(isinstance(o, Const) for o in (*rising.operands, *falling.operands)):
        return False
    top, drop = falling.start.least(sign), -falling.step.least(SIGNED)
    steps = -(-max(top - rising.start.least(sign), 0) // (rising.step.least() + drop))
    return top - steps * drop >= sign.lowest(falling.width)


def while_above(question: Question, value: Expr, end: Expr, sign: Sign) -> Limit:
    if not end.is_invariant(question.loop):
        return NO_LIMIT
    counter = question.affine(value) or question.assume_affine(value)
    if counter is None or not (stride := -counter.step).is_positive:
        return NO_LIMIT
    start, lowest = counter.start, sign.lowest(end.width)
    has_room = end.least(sign) - (stride - 1).most(sign) >= lowest
    if not has_room and not (question.is_needed and counter.flags & sign.flag):
        return NO_LIMIT
    holds, stop = question.holds_on_entry, end
    if not holds(Comparison(sign.greater, start + stride, end)) and not holds(
        Comparison(sign.at_least, start, end)
    ):
        stop = end.minimum(start, sign)
    count = (start - stop + (stride - 1)) // stride
    # LLVM takes this sum to fit, but a last step that ends at poison can make it overflow.
    longest = start.most(sign) - end.least(sign) + stride.most() - 1
    if longest >> end.width and not _rounds_up_safely(stride):
        safe = divide_up(start - end.minimum(start, sign), stride)
        if safe is not count:
            end.evolution.depart(Departure.COUNT_DOWN, question.loop)
        count = safe
    if isinstance(count, Const):
        return Limit.exactly(count)
    least_stride = stride.least(sign)
    distance = start.most(sign) - max(end.least(sign), lowest + least_stride - 1)
    return Limit.exactly(count, -(-(distance % (1 << end.width)) // least_stride))
