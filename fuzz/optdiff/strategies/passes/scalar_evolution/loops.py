"""Writes loops with hard trip counts: they have guards, one to three exits, and perhaps inner
loops.

Unlike the general generator's, such a loop may run long, run for ever, or end in UB.
"""

from collections.abc import Callable

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Label, Loop, Phi, Val
from optdiff.strategies.core.types import Kind
from optdiff.strategies.passes.near_misses import Slips
from optdiff.strategies.passes.scalar_evolution import config, pointers, recurrences, sequences
from optdiff.strategies.passes.scalar_evolution.invariants import guard
from optdiff.strategies.passes.scalar_evolution.recurrences import Recurrence
from optdiff.strategies.statements import conditions, integers

_INVERSE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_KINDS: tuple[Callable[[Emitter, int], Recurrence], ...] = (
    *(recurrences.affine,) * 26,
    *(recurrences.near_overflow,) * 6,
    *(recurrences.shift_recurrence,) * 12,
    *(recurrences.converging,) * 7,
    *(recurrences.polynomial,) * 4,
    *(pointers.through_array,) * 3,
    *(sequences.scrambled,) * 2,
    *(recurrences.steered, pointers.through_list, sequences.through_table, sequences.floating),
)


def counted_loop(e: Emitter) -> None:
    choices = e.choices
    tested = [
        choices.pick(_KINDS)(e, _width(e))
        for _ in range(choices.pick((1, 1, 1, 1, 1, 1, 2, 2, 2, 3)))
    ]
    moving = [part for recurrence in tested for part in recurrence.moving]
    if tested[0].stride and choices.chance(config.COMPANION_RECURRENCE):
        companion = choices.pick((recurrences.parallel, recurrences.parallel, recurrences.delayed))(
            e, tested[0]
        )
        moving.insert(choices.pick((0, len(moving))), companion)
        tested[:0] = [companion] * choices.chance(config.TESTED_COMPANION)
    header, exit = e.label("loop"), e.label("exit")
    _enter_guarded(e, tested, header, exit)
    for recurrence in moving:
        recurrence.phi = _phi_from(e, recurrence.start)
    counter = next((r.phi for r in (*tested, *moving) if r.phi and r.phi.width), e.scope[0])
    total = e.phi(e.constant(counter.width, 0)) if choices.chance(config.SUMMED_COUNTER) else None
    e.loops.append(Loop(counter, header, exit))
    groups = (
        [tested]
        if choices.chance(config.ONE_EXIT_FOR_ALL_TESTS)
        else [[recurrence] for recurrence in tested]
    )
    in_latch = groups.pop() if choices.chance(config.TEST_IN_LATCH) else None
    for group in groups:
        _leave_early(e, group, exit)
    _body(e, tested[0])
    for recurrence in moving:
        _following(recurrence)
    summed = total and e.binary("add", total, counter)
    e.loops.pop()
    entering = len(header.edges)
    if choices.chance(config.SECOND_LATCH):
        rest = e.label("body")
        e.branch(conditions.compare(e, sure=True), header, rest)
        e.enter(rest)
    if in_latch:
        _leave(e, in_latch, header, exit)
    else:
        e.jump(header)
    if choices.chance(config.MUSTPROGRESS_LOOP):
        _mark_as_finite(e)
    for phi, update in (
        *((recurrence.phi, recurrence.following) for recurrence in moving),
        (total, summed),
    ):
        for latch, _ in header.edges[entering:]:
            # With two latches, an iteration may leave a counter as it is.
            stands = latch is not e.block and choices.chance(0.3)
            if phi and update:
                phi.set(latch, phi if stands else update)
    if choices.chance(config.USED_AFTER_LOOP):
        counter.used = False
    e.enter(exit)
    e.merge()


def _phi_from(e: Emitter, start: Val) -> Phi:
    """Adds a recurrence's phi to the header. A second way in may bring another start."""
    phi, edges = e.phi(start), e.block.edges
    if len(edges) > 1 and phi.width and e.choices.chance(0.5):
        phi.set(edges[0][0], e.constant(phi.type))
    if not phi.width:  # a pointer may point anywhere, and the program may have no floats
        e.scope.remove(phi)
    return phi


def _mark_as_finite(e: Emitter) -> None:
    """Marks the latch just written as `mustprogress`.

    The node names itself, so it needs a number.
    """
    node = f"!{len(e.unit.variables)}"
    e.unit.variables.append(f'{node} = distinct !{{{node}, !{{!"llvm.loop.mustprogress"}}}}')
    e.block.lines[-1] += f", !llvm.loop {node}"


def _width(e: Emitter) -> int:
    """Picks a counter's width, seldom one or two bits, in which a loop has hardly room to run."""
    width = e.width()
    return (
        width if width > 2 or e.choices.chance(config.TINY_COUNTER) else e.choices.pick((4, 5, 8))
    )


def _enter_guarded(e: Emitter, tested: list[Recurrence], header: Label, skip: Label) -> None:
    choices, first = e.choices, tested[0]
    symbols = [value for recurrence in tested for value in recurrence.symbols]
    tests: list[Callable[[], Val]] = []
    if symbols:
        tests += [lambda: guard(e, symbols)] * choices.pick((0, 0, 0, 0, 0, 1, 1, 1, 2))
        bound = first.bound
        if (
            isinstance(bound, Val)
            and bound.width == first.start.width > 0
            and choices.chance(config.GUARD_REPEATS_EXIT_TEST)
        ):
            tests.append(lambda: e.icmp(first.predicate, first.start, bound))
    while tests:
        test = tests.pop(0)()
        if tests and choices.chance(config.COMBINED_GUARDS):
            test = _both(e, test, tests.pop(0)(), "and")
        if choices.chance(config.GUARD_AS_ASSUMPTION):
            e.assume(test)
        else:
            passed = (
                e.label("guarded") if tests or choices.chance(config.BLOCK_AFTER_GUARD) else header
            )
            e.branch(test, passed, skip)
            if passed is header:
                break
            e.enter(passed)
    else:
        if choices.chance(config.SECOND_ENTRY):
            other = e.label("entering")
            e.branch(conditions.compare(e, sure=True), header, other)
            e.enter(other)
        e.jump(header)
    e.enter(header)


def _body(e: Emitter, leader: Recurrence) -> None:
    choices = e.choices
    if choices.chance(config.STATEMENTS_IN_BODY):
        e.statements(choices.between(1, 4), plain=True)
    if len(e.loops) < 3 and choices.chance(0.17 / len(e.loops) ** 2):
        counted_loop(e)
    elif choices.chance(config.WAIT_IF_INEQUALITY if leader.predicate == "ne" else config.WAIT):
        _wait(e, leader.symbols)


def _wait(e: Emitter, symbols: list[Val]) -> None:
    """Emits a cycle in which nothing changes, so that it is left at once or never."""
    first, second, onward = e.label("wait"), e.label("wait"), e.label("body")
    counter = e.loops[-1].counter
    limits = [value for value in symbols if value.type is counter.type]
    limit = e.choices.pick(limits) if limits else e.operand(counter.type)
    test = e.icmp(e.choices.pick(integers.PREDICATES), counter, limit)
    if e.choices.chance(config.IRREDUCIBLE_WAIT):
        e.branch(conditions.compare(e, sure=True), first, second)
        e.enter(second)
    else:
        second = first
    e.jump(first)
    e.enter(first)
    e.branch(test, second, onward)
    e.enter(onward)


def _following(recurrence: Recurrence) -> Val:
    assert recurrence.phi is not None
    recurrence.following = recurrence.following or recurrence.advance(recurrence.phi)
    return recurrence.following


def _current(recurrence: Recurrence, stepped: bool) -> Val:
    assert recurrence.phi is not None
    return _following(recurrence) if stepped else recurrence.phi


def _leave_early(e: Emitter, group: list[Recurrence], exit: Label) -> None:
    """Emits an exit before the latch.

    Sometimes not every iteration reaches it, so it bounds nothing.
    """
    stay = e.label("body")
    if e.choices.chance(config.CONDITIONAL_EXIT_TEST):
        for recurrence in group:
            _following(recurrence)
            if isinstance(recurrence.bound, Recurrence):
                _following(recurrence.bound)
        sometimes = e.label("sometimes")
        e.branch(conditions.compare(e, sure=True), sometimes, stay)
        e.enter(sometimes)
    _leave(e, group, stay, exit)
    e.enter(stay)


def _leave(e: Emitter, group: list[Recurrence], stay: Label, exit: Label) -> None:
    choices, first = e.choices, group[0]
    if len(group) == 1 and first.decision:
        test, stays = first.decision
        e.branch(test, *((stay, exit) if stays else (exit, stay)))
        return
    if choices.chance(config.CONSTANT_EXIT):
        e.branch(e.constant(1, choices.below(2)), stay, exit)
        return
    stepped = choices.chance(config.TEST_AFTER_STEP)
    limit = first.bound.literal if isinstance(first.bound, Val) else None
    if (
        len(group) == 1
        and first.predicate == "ne"
        and limit is not None
        and choices.chance(config.SWITCH_EXIT)
    ):
        cases = [(limit + 3, choices.pick((stay, exit)))] * choices.chance(
            config.EXTRA_SWITCH_CASE
        ) + [(limit, exit)]
        value = first.view(_current(first, stepped))
        if choices.chance(config.EXIT_BY_SWITCH_DEFAULT):
            e.switch(value, exit, [(limit + offset, stay) for offset in (1, 2, -1)])
        else:
            e.switch(value, stay, cases)
        return
    inverted = choices.chance(config.EXIT_ON_TRUE)
    test = _test(e, first, stepped, inverted)
    others = [
        _test(e, recurrence, choices.chance(config.TEST_AFTER_STEP), inverted)
        for recurrence in group[1:]
    ]
    if choices.chance(config.UNRELATED_EXIT_CONDITION):
        others.append(e.constant(1) if choices.chance(0.5) else conditions.compare(e, sure=True))
    for other in others:
        either_leaves = choices.chance(config.EITHER_TEST_EXITS)
        a, b = (other, test) if choices.chance(config.SWAPPED_CONDITIONS) else (test, other)
        test = _both(e, a, b, "or" if either_leaves == inverted else "and")
    e.branch(test, *((exit, stay) if inverted else (stay, exit)))


def _test(e: Emitter, recurrence: Recurrence, stepped: bool, inverted: bool) -> Val:
    """Emits the condition for staying in the loop, or for leaving it if `inverted`."""
    choices = e.choices
    lhs, predicate = recurrence.view(_current(recurrence, stepped)), recurrence.predicate
    if lhs.type.kind is Kind.FLOAT and isinstance(recurrence.bound, Val):
        stays = e.fcmp(predicate, lhs, recurrence.bound)
        stays.origin = None  # so that no select takes up its operands
        return e.binary("xor", stays, e.constant(1, 1)) if inverted else stays
    if recurrence.stride and lhs.width > 1 and choices.chance(config.OVERFLOW_TEST):
        name = choices.pick(integers.CHECKED)
        overflows = integers.operate(
            e, name, lhs, Slips(e, config.SHIFT_SLIP).value(e.constant(lhs.width))
        )
        is_plain = inverted != choices.chance(0.2)
        return overflows if is_plain else e.binary("xor", overflows, e.constant(1, 1))
    rhs = (
        _current(recurrence.bound, stepped)
        if isinstance(recurrence.bound, Recurrence)
        else recurrence.bound
    )
    if inverted:
        predicate = predicate[:-2] + _INVERSE[predicate[-2:]]
    if choices.chance(config.SWAPPED_COMPARE):
        lhs, rhs, predicate = rhs, lhs, predicate.translate(str.maketrans("lg", "gl"))
    test = e.icmp(predicate, lhs, rhs, e.flags("icmp", 0.03))
    test.origin = test.origin if lhs.width else None
    return test


def _both(e: Emitter, a: Val, b: Val, opcode: str) -> Val:
    if e.choices.chance(0.5):
        return e.binary(opcode, a, b)
    return e.select(a, b, e.constant(1, 0)) if opcode == "and" else e.select(a, e.constant(1, 1), b)
