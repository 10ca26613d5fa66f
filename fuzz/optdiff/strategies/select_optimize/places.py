"""Groups in the places that have rules of their own: inner loops, latches and other blocks."""

from collections.abc import Sequence
from functools import partial

from optdiff.strategies import branches, loops
from optdiff.strategies.draft import Val
from optdiff.strategies.emitter import Emitter
from optdiff.strategies.profile import Snippet
from optdiff.strategies.select_optimize.groups import (
    RARE,
    GroupWriter,
    Steering,
    chain,
    group,
    hidden,
    member_widths,
    obstacle,
    test_of,
    weights,
)

_LIKELY = '!prof !{!"branch_weights", i32 1000, i32 1}'


def _counter(e: Emitter, most: int) -> loops.Counter:
    """With this one, the body runs at least once and dominates the exit."""
    zero, one, laps = (e.constant(8, n) for n in (0, 1, e.choices.between(2, most)))
    return loops.Counter(zero, "add", one, "", "ult", laps, True)


def _settled(e: Emitter, mark: int, updates: Sequence[Val]) -> list[Val]:
    """The carried values' next, with all else that the body leaves unused folded into the last."""
    for update in updates:
        update.used = True
    *kept, last = updates
    for rest in e.settle(mark):
        last = e.binary("xor", last, e.resize(rest, last.width))
    return [*kept, last]


def chain_through_loop(e: Emitter, steering: Steering) -> None:
    """A slow condition on a value that the group itself carries round: what a branch speeds up.

    The chain's length varies across the thresholds for the gain. A second chain that no branch
    shortens varies the relative gain and the gradient.
    """
    choices = e.choices
    widths = member_widths(e, (1, 1, 1, 2, 2, 3))
    starts = [e.value(widths[0]), e.operand(e.width())]
    early = GroupWriter(e, steering, widths) if choices.chance(0.15) else None
    cell = _cell(e) if choices.chance(6 * RARE) else None

    def body(phis: Sequence[Val]) -> list[Val]:
        mark, (carried, other) = len(e.scope), phis
        writer = early or GroupWriter(e, steering, widths)
        if choices.chance(0.25):
            other = chain(e, other, choices.between(1, 4), costly=True)
        source = carried if choices.chance(0.92) else e.value(carried.width)
        slow = chain(e, source, choices.pick((1, 2, 3, 3, 4, 4, 5, 5, 6, 7)), costly=True)
        kept = chain(e, carried, choices.pick((0, 0, 0, 1, 1, 2)))
        obstacle(e)
        update = writer.write(test_of(e, slow), [kept])[0]
        if cell:
            _accumulate(e, cell, update)
        if choices.chance(0.2):
            e.room = 6
            another: Snippet = partial(group, steering=steering)
            choices.pick((branches.diamond, branches.early_exit, another))(e)
        return _settled(e, mark, [update, other])

    loops.loop(e, starts, body, _counter(e, 6) if cell else None)


def _cell(e: Emitter) -> tuple[str, Val]:
    """Two allocas that nothing uses but a select, as the text of its operands; its condition."""
    names = f"%left{e.count}", f"%right{e.count}"
    e.prologue[:0] = [f"{name} = alloca i8" for name in names]
    return ", ".join(f"ptr {name}" for name in names), e.icmp(
        "ne", e.scope[0], e.constant(e.scope[0].width)
    )


def _accumulate(e: Emitter, cell: tuple[str, Val], value: Val) -> None:
    """Reads on each lap but the first what the lap before has stored."""
    allocas, condition = cell
    pointer = e.opaque(f"select {condition}, {allocas}, {_LIKELY}", condition)
    read, join = e.label(), e.label()
    e.branch(e.icmp("ne", e.loops[-1].counter, e.constant(8, 0)), read, join)
    e.enter(read)
    e.emit(8, f"load i8, ptr {pointer}")
    e.jump(join)
    e.enter(join)
    e.merge()
    byte = e.resize(value, 8)
    e.effect(f"store {byte}, ptr {pointer}", byte)


def outer_latch(e: Emitter, steering: Steering) -> None:
    """A group of about three after an inner loop, in or near the latch of the loop around both."""
    widths = member_widths(e, (3, 3, 4, 2))

    def body(phis: Sequence[Val]) -> list[Val]:
        mark = len(e.scope)
        (inner,) = loops.loop(e, phis[:1], lambda p: [chain(e, p[0], 1)], _counter(e, 3))
        writer = GroupWriter(e, steering, widths)
        return _settled(e, mark, [writer.write(test_of(e), [inner])[0], phis[1]])

    loops.loop(e, [e.value(widths[0]), e.operand(e.width())], body, _counter(e, 4))


def across_blocks(e: Emitter, steering: Steering) -> None:
    """A group whose operands come through blocks that are hotter or colder than its own."""
    choices = e.choices
    width = e.width()
    far = chain(e, e.value(width), choices.between(1, 2), costly=True)

    def finish(near: Val) -> Val:
        writer = GroupWriter(e, steering, [width], eager=choices.chance(0.7))
        return writer.write(test_of(e), [near])[0]

    def guarded(phis: Sequence[Val]) -> list[Val]:
        """The weights decide whether the guarded block is hotter than the one before the loop."""
        mark, inside, join = len(e.scope), e.label(), e.label()
        rarely = choices.pick((1, 20, 29, 34, 45, 500))
        odds = f'!prof !{{!"branch_weights", i32 1, i32 {rarely}}}' if rarely > 1 else ""
        e.branch(branches.branch_condition(e), inside, join, odds)
        e.enter(inside)
        finish(hidden(e, len(e.scope), e.binary("add", far, phis[0])))
        e.jump(join)
        e.enter(join)
        e.merge()
        return _settled(e, mark, phis)

    def leaking(phis: Sequence[Val]) -> list[Val]:
        """The group's last member is used only after the loop."""
        mark = len(e.scope)
        # With two members LLVM 22 may hang, and each hang costs as much as thousands of cases.
        writer = GroupWriter(e, steering, [width] * (1 + choices.chance(RARE)))
        *others, last = writer.write(test_of(e, chain(e, phis[0], 3, costly=True)), [far])
        leaked.append(last)
        last.used = True
        return _settled(e, mark, [*others, phis[0]][:1])

    leaked: list[Val] = []
    match choices.below(4):
        case 0:
            e.room = 8
            choices.pick((branches.diamond, branches.switch, branches.early_exit))(e)
            finish(chain(e, far, choices.below(2)))
        case 1:
            loops.loop(e, [e.value(width)], leaking, _counter(e, 5))
            e.select(test_of(e).condition, leaked[0], e.value(width), weights(e, steering.options))
        case _:
            loops.loop(e, [e.value(width)], guarded)
