"""Writes loops.

Each has a counter that ends it in about a dozen iterations, whatever its body does.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from optdiff.strategies.core.constants import interesting, signed
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Loop, Val
from optdiff.strategies.core.types import Kind
from optdiff.strategies.statements import floats, integers
from optdiff.strategies.statements.branches import branch_condition

_MAX_ITERATIONS = 12  # the oracle pays for every iteration of every input
_MIN_ROOM = 6
_RELATIONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt}
_RELATIONS |= {"le": operator.le, "gt": operator.gt, "ge": operator.ge}
_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}

Body = Callable[[Sequence[Val]], Sequence[Val]]
"""A body takes the phis of the carried values, emits one iteration, and returns their next
values.
"""


@dataclass(frozen=True)
class Counter:
    """The loop goes on while `predicate` holds between the counter and `bound`."""

    start: Val
    opcode: str
    step: Val
    flags: str
    predicate: str
    bound: Val
    tests_next: bool
    """This says whether the test reads the counter after its step.

    If not, it may stand in the header.
    """
    irregularity: float = 1.0
    """This scales the chances of what stops most loop passes, such as a guard or a second test."""


def small(e: Emitter, width: int) -> Val:
    """Emits a value that depends on the input and lies between 0 and 15."""
    value = e.value(width, sure=True)
    if width <= 3:
        return value
    match e.choices.below(6):
        case 1:
            return e.binary("urem", value, e.constant(width, e.choices.between(5, _MAX_ITERATIONS)))
        case 2:
            return e.intrinsic("umin", value, e.constant(width, e.choices.between(4, 7)))
        case 3:
            return e.binary("lshr", value, e.constant(width, width - 3))
        case 4:
            return e.cast("zext", e.cast("trunc", value, 3), width)
    return e.binary("and", value, e.constant(width, 7))


def _constant_counter(e: Emitter, width: int) -> Counter:
    """Draws any start and stride, and simulates them to find an exit test and valid flags."""
    choices = e.choices
    is_arbitrary = choices.chance(0.45)
    start = interesting(choices, width) if is_arbitrary else choices.pick((0, 0, 0, 1, -1, -9, 10))
    step = interesting(choices, width) if is_arbitrary else choices.pick((1, 1, 1, -1, 2, 3, -2))
    start, step = signed(start, width), signed(step, width) or -1
    mask = (1 << width) - 1
    tests_next = choices.chance(0.6)
    values = [
        start + iteration * step for iteration in range(tests_next, tests_next + _MAX_ITERATIONS)
    ]
    last = values[choices.pick((1, 2, 1, 3, 4, 5, 6, 7, 8, 11))]
    predicate, bound, iterations = "ne", last, [v & mask for v in values].index(last & mask)
    for _ in range(4):
        tried = choices.pick(integers.PREDICATES[1:])
        limit = last - choices.pick((0, step // 2, step, 1, -1))
        bias = 1 << width - 1 if tried[0] == "s" else 0
        holds, key = _RELATIONS[tried[-2:]], limit + bias & mask
        ends = (
            iteration
            for iteration, value in enumerate(values)
            if not holds(value + bias & mask, key)
        )
        if end := next(ends, 0):
            predicate, bound, iterations = tried, limit, end
            break
    # Only the steps that reach the test must not wrap: one more may be taken on the last iteration.
    steps = iterations + tests_next
    flags = []
    if (start & mask) + steps * (step & mask) <= mask and choices.chance(0.5):
        flags.append("nuw")
    if signed(start + steps * step, width) == start + steps * step and choices.chance(0.6):
        flags.append("nsw")
    first, stride, limit_value = (e.constant(width, value) for value in (start, step, bound))
    return Counter(first, "add", stride, " ".join(flags), predicate, limit_value, tests_next)


def _symbolic_counter(e: Emitter, width: int) -> Counter:
    choices = e.choices
    tests_next = choices.chance(0.65)
    iterations = small(e, width)
    is_wide = width >= 6  # a count of 15 and a stride of 3 stay clear of the sign bit
    stride = choices.pick((1, 1, 1, 2, 2, 3)) if is_wide else 1
    kind = choices.below(5)
    if kind == 3 and is_wide:
        predicate = choices.pick(("sgt", "sge"))
        step, bound = e.constant(width, -stride), e.constant(width, choices.pick((0, -1, -3)))
        flags = choices.pick(("", "nsw"))
        return Counter(iterations, "add", step, flags, predicate, bound, tests_next)
    if kind == 4:
        start = e.value(width, sure=True)
        end = e.binary("add", start, iterations)
        predicate = choices.pick(("ne", "ult", "slt"))
        return Counter(start, "add", e.constant(width, 1), "", predicate, end, False)
    if not is_wide:
        zero, one = e.constant(width, 0), e.constant(width, 1)
        return Counter(zero, "add", one, choices.pick(("", "nuw")), "ult", iterations, tests_next)
    if choices.chance(0.5):
        iterations = e.binary("add", iterations, e.constant(width, choices.between(2, 4)))
        exact = stride == 1
    else:
        exact = stride == 1 and not tests_next
    predicate = choices.pick(("ult", "slt", "slt", "ule", "sle", "ne" if exact else "ult"))
    start = e.constant(width, 0 if exact else choices.pick((0, 0, 1)))
    flags = choices.pick(("", "nsw", "nuw nsw", "nuw"))
    return Counter(
        start, "add", e.constant(width, stride), flags, predicate, iterations, tests_next
    )


def _shifting_counter(e: Emitter, width: int) -> Counter:
    opcode = e.choices.pick(("lshr", "shl"))
    amount = e.constant(width, min(width - 1, -(-width // 8) + e.choices.below(2)))
    start, zero = e.value(width, sure=True), e.constant(width, 0)
    return Counter(start, opcode, amount, "", "ne", zero, e.choices.chance(0.5))


def draw_counter(e: Emitter) -> Counter:
    """Emits what the counter needs before the loop."""
    width = e.width()
    if width < 3:
        width = e.choices.pick((8, 3, 4, 32))
    kinds = (_constant_counter,) * 5 + (_symbolic_counter,) * 4 + (_shifting_counter,)
    return e.choices.pick(kinds)(e, width)


def loop(
    e: Emitter, starts: Sequence[Val], body: Body, counter: Counter | None = None
) -> list[Val]:
    """Emits a loop that carries `starts` through `body`, and returns their final values, still
    unused.

    The test stands in the header or the latch, with or without a guard before the loop. Inside,
    `e.loops[-1]` has the counter, and the statements that `body` asks for may leave early.
    """
    choices = e.choices
    counter = counter or draw_counter(e)
    odd = counter.irregularity
    header, latch, exit = e.label("loop"), e.label("latch"), e.label("exit")
    tests_first = not counter.tests_next and choices.chance(0.5)
    outside = e.block
    if not tests_first and counter.bound.literal is None and choices.chance(0.35 * odd):
        e.branch(e.icmp(counter.predicate, counter.start, counter.bound), header, exit)
    else:
        e.jump(header)
    e.enter(header)
    index = e.phi(counter.start)
    index.used = True
    phis = [e.phi(start) for start in starts]
    if tests_first:
        inside = e.label("body")
        e.branch(e.icmp(counter.predicate, index, counter.bound), inside, exit)
        e.enter(inside)
    e.loops.append(Loop(index, latch, exit))
    updates = list(body(phis))
    e.loops.pop()
    if latch.edges:
        end = e.block
        e.jump(latch)
        e.enter(latch)
        for position, update in enumerate(updates):
            updates[position] = merged = e.phi(phis[position])
            merged.set(end, update)
    following = e.binary(counter.opcode, index, counter.step, counter.flags)
    if tests_first:
        e.jump(header)
    else:
        _test_in_latch(
            e, counter, following if counter.tests_next else index, Loop(index, header, exit)
        )
    last = e.block
    for phi, update in zip((index, *phis), (following, *updates), strict=True):
        phi.set(last, update)
    e.enter(exit)
    results: list[Val] = []
    for start, phi, update in zip(starts, phis, updates, strict=True):
        result = phi if tests_first or choices.chance(0.15 * odd) else update
        if len(exit.edges) > 1 or result.is_constant:
            final = result
            result = merged = e.phi(phi)
            merged.set(last, final)
            merged.set(outside, start)
        result.used = False
        results.append(result)
    if choices.chance(0.3 * odd):
        (index if tests_first or choices.chance(0.5) else following).used = False
    e.merge()
    return results


def _test_in_latch(e: Emitter, counter: Counter, tested: Val, ends: Loop) -> None:
    choices = e.choices
    predicate, again = counter.predicate, ends.latch
    inverted = choices.chance(0.3)
    if inverted:
        predicate = predicate[:-2] + _OPPOSITES[predicate[-2:]]
    test = e.icmp(predicate, tested, counter.bound)
    if choices.chance(0.1 * counter.irregularity):
        also = branch_condition(e)
        if choices.chance(0.5):
            test = e.binary("or" if inverted else "and", test, also)
        elif inverted:
            test = e.select(test, e.constant(1, 1), also)
        else:
            test = e.select(test, also, e.constant(1, 0))
    e.branch(test, *((ends.exit, again) if inverted else (again, ends.exit)))


def _update(e: Emitter, phi: Val, phis: Sequence[Val], computed: Val | None) -> Val:
    """Emits a carried value's next value: a reduction, a second induction, or just `computed`."""
    choices = e.choices
    if computed is None:
        others = [other for other in phis if other.type is phi.type and other is not phi]
        if others and choices.chance(0.2):
            return choices.pick(others)
    if not phi.width:
        other = e.convert(computed, phi.type) if computed else e.operand(phi.type)
        if phi.type.kind is Kind.FLOAT:
            return floats.operate(e, choices.pick(floats.ACCUMULATING), phi, other)
        return e.select(branch_condition(e), phi, other)
    if computed is None:
        name = choices.pick(("add", "add", "add", "sub", "mul", "shl", "lshr", "xor"))
        return integers.operate(e, name, phi, e.operand(phi.type))
    computed = e.convert(computed, phi.type)
    if phi.used and choices.chance(0.5):
        return computed
    name = choices.pick(("add", "add", "xor", "xor", "sub", "add", "or", "umax", "smin", "mul"))
    return integers.operate(e, name, phi, computed)


def any_loop(e: Emitter, size: int) -> None:
    """Emits a loop around `size` instructions of random statements."""
    choices = e.choices
    starts = [e.operand(e.any_type()) for _ in range(choices.pick((1, 1, 2, 2, 3)))]

    def body(phis: Sequence[Val]) -> list[Val]:
        mark = len(e.scope)
        e.loops[-1].counter.used = choices.chance(0.3)
        e.statements(size)
        pending = e.settle(mark, len(phis), any_type=True)
        updates = []
        for phi in phis:
            pending.sort(key=lambda value: value.type is phi.type)
            updates.append(_update(e, phi, phis, pending.pop() if pending else None))
        return updates

    loop(e, starts, body)


def loop_statement(e: Emitter) -> None:
    """Emits a loop if there is room.

    Loops nest at most two deep, as each level multiplies the cost.
    """
    if e.room >= _MIN_ROOM and len(e.loops) < 2:
        any_loop(e, e.choices.between(1, e.room - _MIN_ROOM + 2))
