"""Loops whose ends are the point: guards, one to three exits, and perhaps a loop inside.

Unlike the general generator's, such a loop may run long, run for ever, or end in UB.
"""

from collections.abc import Callable

from optdiff.strategies import scalars
from optdiff.strategies.draft import Label, Loop, Val
from optdiff.strategies.emitter import Emitter
from optdiff.strategies.trip_counts import walks
from optdiff.strategies.trip_counts.invariants import guard
from optdiff.strategies.trip_counts.walks import Walk

_INVERSE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_KINDS: tuple[Callable[[Emitter, int], Walk], ...] = (
    *(walks.counting,) * 12,
    *(walks.straining,) * 3,
    *(walks.shifting,) * 6,
    *(walks.closing,) * 2,
    walks.wandering,
)


def counted_loop(e: Emitter) -> None:
    choices = e.choices
    tested = [
        choices.pick(_KINDS)(e, _width(e))
        for _ in range(choices.pick((1, 1, 1, 1, 1, 1, 2, 2, 2, 3)))
    ]
    moving = [*tested, *(walk.bound for walk in tested if isinstance(walk.bound, Walk))]
    if tested[0].stride and choices.chance(0.14):
        companion = choices.pick((walks.shadow, walks.shadow, walks.trailing))(e, tested[0])
        moving.insert(choices.pick((0, len(moving))), companion)
        tested[:0] = [companion] * choices.chance(0.6)
    header, exit = e.label("loop"), e.label("exit")
    _enter_guarded(e, tested, header, exit)
    for walk in moving:
        walk.phi = e.phi(walk.start)
    counter = tested[0].phi
    assert counter is not None
    total = e.phi(e.constant(counter.width, 0)) if choices.chance(0.15) else None
    e.loops.append(Loop(counter, header, exit))
    groups = [tested] if choices.chance(0.35) else [[walk] for walk in tested]
    in_latch = groups.pop() if choices.chance(0.7) else None
    for group in groups:
        _leave_early(e, group, exit)
    _body(e)
    for walk in moving:
        _following(walk)
    summed = total and e.binary("add", total, counter)
    e.loops.pop()
    entering = len(header.edges)
    if choices.chance(0.02):  # a second latch
        rest = e.label("body")
        e.branch(scalars.compare(e, sure=True), header, rest)
        e.enter(rest)
    if in_latch:
        _leave(e, in_latch, header, exit)
    else:
        e.jump(header)
    if choices.chance(0.08):
        _mark_as_finite(e)
    for phi, update in (*((walk.phi, walk.following) for walk in moving), (total, summed)):
        for latch, _ in header.edges[entering:]:
            if phi and update:
                phi.set(latch, update)
    e.enter(exit)
    e.merge()


def _mark_as_finite(e: Emitter) -> None:
    """After the latch's terminator. The node must name itself, so it needs a number."""
    node = f"!{len(e.unit.variables)}"
    e.unit.variables.append(f'{node} = distinct !{{{node}, !{{!"llvm.loop.mustprogress"}}}}')
    e.block.lines[-1] += f", !llvm.loop {node}"


def _width(e: Emitter) -> int:
    """In one or two bits a loop has hardly room to run."""
    width = e.width()
    return width if width > 2 or e.choices.chance(0.1) else e.choices.pick((4, 5, 8))


def _enter_guarded(e: Emitter, tested: list[Walk], header: Label, skip: Label) -> None:
    choices, first = e.choices, tested[0]
    symbols = [value for walk in tested for value in walk.symbols]
    tests: list[Callable[[], Val]] = []
    if symbols:
        tests += [lambda: guard(e, symbols)] * choices.pick((0, 0, 0, 0, 0, 1, 1, 1, 2))
        bound = first.bound
        if isinstance(bound, Val) and bound.width == first.start.width and choices.chance(0.3):
            tests.append(lambda: e.icmp(first.predicate, first.start, bound))
    while tests:
        test = tests.pop(0)()
        if tests and choices.chance(0.3):
            test = _both(e, test, tests.pop(0)(), "and")
        if choices.chance(0.12):
            e.assume(test)
        else:
            passed = e.label("guarded") if tests or choices.chance(0.6) else header
            e.branch(test, passed, skip)
            if passed is header:
                break
            e.enter(passed)
    else:
        e.jump(header)
    e.enter(header)


def _body(e: Emitter) -> None:
    choices = e.choices
    if choices.chance(0.3):
        e.statements(choices.between(1, 4), plain=True)
    if len(e.loops) < 3 and choices.chance(0.17 / len(e.loops) ** 2):
        counted_loop(e)


def _following(walk: Walk) -> Val:
    assert walk.phi is not None
    walk.following = walk.following or walk.advance(walk.phi)
    return walk.following


def _current(walk: Walk, stepped: bool) -> Val:
    assert walk.phi is not None
    return _following(walk) if stepped else walk.phi


def _leave_early(e: Emitter, group: list[Walk], exit: Label) -> None:
    """Now and then only some laps make the test, and then it bounds nothing."""
    stay = e.label("body")
    if e.choices.chance(0.04):
        for walk in group:
            _following(walk)
            if isinstance(walk.bound, Walk):
                _following(walk.bound)
        sometimes = e.label("sometimes")
        e.branch(scalars.compare(e, sure=True), sometimes, stay)
        e.enter(sometimes)
    _leave(e, group, stay, exit)
    e.enter(stay)


def _leave(e: Emitter, group: list[Walk], stay: Label, exit: Label) -> None:
    choices, first = e.choices, group[0]
    stepped = choices.chance(0.55)
    limit = first.bound.literal if isinstance(first.bound, Val) else None
    if len(group) == 1 and first.predicate == "ne" and limit is not None and choices.chance(0.3):
        cases = [(limit + 3, choices.pick((stay, exit)))] * choices.chance(0.3) + [(limit, exit)]
        value = first.view(_current(first, stepped))
        if choices.chance(0.08):
            e.switch(value, exit, [(limit + offset, stay) for offset in (1, 2, -1)])
        else:
            e.switch(value, stay, cases)
        return
    inverted = choices.chance(0.35)
    test = _test(e, first, stepped, inverted)
    others = [_test(e, walk, choices.chance(0.55), inverted) for walk in group[1:]]
    if choices.chance(0.05):
        others.append(e.constant(1) if choices.chance(0.5) else scalars.compare(e, sure=True))
    for other in others:
        either_leaves = choices.chance(0.85)
        a, b = (other, test) if choices.chance(0.3) else (test, other)
        test = _both(e, a, b, "or" if either_leaves == inverted else "and")
    e.branch(test, *((exit, stay) if inverted else (stay, exit)))


def _test(e: Emitter, walk: Walk, stepped: bool, inverted: bool) -> Val:
    """Whether to stay; if `inverted`, whether to leave."""
    choices = e.choices
    lhs, predicate = walk.view(_current(walk, stepped)), walk.predicate
    if walk.stride and lhs.width > 1 and choices.chance(0.03):
        name = choices.pick(scalars.CHECKED)
        overflows = scalars.operate(e, name, lhs, e.constant(lhs.width))
        return overflows if inverted else e.binary("xor", overflows, e.constant(1, 1))
    rhs = _current(walk.bound, stepped) if isinstance(walk.bound, Walk) else walk.bound
    if inverted:
        predicate = predicate[:-2] + _INVERSE[predicate[-2:]]
    if choices.chance(0.1):
        lhs, rhs, predicate = rhs, lhs, predicate.translate(str.maketrans("lg", "gl"))
    return e.icmp(predicate, lhs, rhs, e.flags("icmp", 0.03))


def _both(e: Emitter, a: Val, b: Val, opcode: str) -> Val:
    if e.choices.chance(0.5):
        return e.binary(opcode, a, b)
    return e.select(a, b, e.constant(1, 0)) if opcode == "and" else e.select(a, e.constant(1, 1), b)
