"""Groups in the places that have rules of their own: inner loops, latches and other blocks."""

from collections.abc import Sequence
from functools import partial

from optdiff.strategies.core.emitter import Emitter, Snippet
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import I32, integer
from optdiff.strategies.passes.select_optimize import config
from optdiff.strategies.passes.select_optimize.groups import (
    BatchSettings,
    GroupWriter,
    chain,
    group,
    member_types,
    obstacle,
    out_of_scope,
    test_of,
    weights,
)
from optdiff.strategies.statements import branches, loops

_LIKELY = '!prof !{!"branch_weights", i32 1000, i32 1}'


def _counter(e: Emitter, most: int) -> loops.Counter:
    """Draws a counter with which the body runs at least once and dominates the exit."""
    zero, one, iterations = (e.constant(8, n) for n in (0, 1, e.choices.between(2, most)))
    return loops.Counter(zero, "add", one, "", "ult", iterations, True)


def _next_values(e: Emitter, mark: int, updates: Sequence[Val]) -> list[Val]:
    """Returns the carried values for the next iteration, folding unused values into the last."""
    for update in updates:
        update.used = True
    *kept, last = updates
    for rest in e.settle(mark):
        last = e.binary("xor", last, e.resize(rest, last.width))
    return [*kept, last]


def chain_through_loop(e: Emitter, batch: BatchSettings) -> None:
    """Emits a loop whose group has a slow, loop-carried condition, which a branch speeds up.

    The chain's length varies across the thresholds for the gain. A second chain that no branch
    shortens varies the relative gain and the gradient.
    """
    choices = e.choices
    types = member_types(e, (1, 1, 1, 2, 2, 3))
    starts = [e.value(types[0]), e.operand(e.width())]
    early = GroupWriter(e, batch, types) if choices.chance(config.OPERANDS_BEFORE_LOOP) else None
    cell = _cell(e) if choices.chance(6 * config.INVALID_OUTPUT) else None

    def body(phis: Sequence[Val]) -> list[Val]:
        mark, (carried, other) = len(e.scope), phis
        writer = early or GroupWriter(e, batch, types)
        if choices.chance(config.SECOND_CHAIN):
            other = chain(e, other, choices.between(1, 4), costly=True)
        source = (
            carried if choices.chance(config.CONDITION_ON_CARRIED_VALUE) else e.value(carried.type)
        )
        slow = chain(e, source, choices.pick((1, 2, 3, 3, 4, 4, 5, 5, 6, 7)), costly=True)
        kept = chain(e, carried, choices.pick((0, 0, 0, 1, 1, 2)))
        obstacle(e)
        update = writer.write(test_of(e, slow), [kept])[0]
        if cell:
            _accumulate(e, cell, update)
        if choices.chance(config.MORE_IN_LOOP_BODY):
            e.room = 6
            another: Snippet = partial(group, batch=batch)
            choices.pick((branches.diamond, branches.early_exit, another))(e)
        return _next_values(e, mark, [update, other])

    loops.loop(e, starts, body, _counter(e, 6) if cell else None)


def _cell(e: Emitter) -> tuple[str, Val]:
    """Returns the operand text of two allocas that only a select will use, and its condition."""
    names = f"%left{e.count}", f"%right{e.count}"
    e.prologue[:0] = [f"{name} = alloca i8" for name in names]
    return ", ".join(f"ptr {name}" for name in names), e.icmp(
        "ne", e.scope[0], e.constant(e.scope[0].width)
    )


def _accumulate(e: Emitter, cell: tuple[str, Val], value: Val) -> None:
    """Reads on each iteration but the first what the iteration before has stored."""
    allocas, condition = cell
    pointer = e.opaque(f"select {condition}, {allocas}, {_LIKELY}", condition)
    read, join = e.label(), e.label()
    e.branch(e.icmp("ne", e.loops[-1].counter, e.constant(8, 0)), read, join)
    e.enter(read)
    e.emit(8, f"load i8, ptr {pointer}")
    e.jump(join)
    e.enter(join)
    e.merge()
    byte = e.convert(value, 8)
    e.effect(f"store {byte}, ptr {pointer}", byte)


def outer_latch(e: Emitter, batch: BatchSettings) -> None:
    """Emits a group of about three after an inner loop, in or near the outer loop's latch."""
    types = member_types(e, (3, 3, 4, 2))

    def body(phis: Sequence[Val]) -> list[Val]:
        mark = len(e.scope)
        (inner,) = loops.loop(e, phis[:1], lambda p: [chain(e, p[0], 1)], _counter(e, 3))
        writer = GroupWriter(e, batch, types)
        return _next_values(e, mark, [writer.write(test_of(e), [inner])[0], phis[1]])

    loops.loop(e, [e.value(types[0]), e.operand(e.width())], body, _counter(e, 4))


def across_blocks(e: Emitter, batch: BatchSettings) -> None:
    """Emits a group whose operands come through blocks that are hotter or colder than its own."""
    choices = e.choices
    width = integer(e.width())
    far = chain(e, e.value(width), choices.between(1, 2), costly=True)

    def finish(near: Val) -> Val:
        writer = GroupWriter(
            e, batch, [width], starts_biased=choices.chance(config.BIASED_FIRST_SELECT)
        )
        return writer.write(test_of(e), [near])[0]

    def guarded(phis: Sequence[Val]) -> list[Val]:
        """Puts the group in a block whose weights make it hotter or colder than the preheader."""
        mark, inside, join = len(e.scope), e.label(), e.label()
        rarely = choices.pick((1, 20, 29, 34, 45, 500))
        odds = f'!prof !{{!"branch_weights", i32 1, i32 {rarely}}}' if rarely > 1 else ""
        e.branch(branches.branch_condition(e), inside, join, odds)
        e.enter(inside)
        finish(out_of_scope(e, len(e.scope), e.binary("add", far, phis[0])))
        e.jump(join)
        e.enter(join)
        e.merge()
        return _next_values(e, mark, phis)

    def used_after_loop(phis: Sequence[Val]) -> list[Val]:
        """Emits a group whose last member, or else whose condition, is used only after the loop."""
        mark = len(e.scope)
        # With two members LLVM 22 may hang, and each hang costs as much as thousands of cases.
        writer = GroupWriter(e, batch, [width] * (1 + choices.chance(config.INVALID_OUTPUT)))
        test = test_of(e, chain(e, phis[0], 3, costly=True))
        *others, last = writer.write(test, [far])
        if not test.condition.used and choices.chance(config.TEST_USED_AFTER_LOOP):
            others, last = [last], test.condition
        live_out.append(last)
        last.used = True
        return _next_values(e, mark, [*others, phis[0]][:1])

    live_out: list[Val] = []
    match choices.below(4):
        case 0:
            e.room = 8
            choices.pick((branches.diamond, branches.switch, branches.early_exit))(e)
            finish(chain(e, far, choices.below(2)))
        case 1:
            loops.loop(e, [e.value(width)], used_after_loop, _counter(e, 5))
            metadata = weights(e, batch.options, choices.chance(config.BIASED_FIRST_SELECT))
            e.select(test_of(e).condition, live_out[0], e.value(live_out[0].type), metadata)
        case _:
            loops.loop(e, [e.value(width)], guarded)


def in_handler(e: Emitter, batch: BatchSettings) -> None:
    """Emits a group that takes an operand from a landing pad. The function needs a personality."""
    pad, join = e.label("pad"), e.label("join")
    e.effect(
        f"invoke {e.declare('may_throw', 'void')}() to label %{join.name} unwind label %{pad.name}"
    )
    for target in (join, pad):
        target.edges.append((e.block, e.scope[:]))
    e.enter(pad)
    caught = e.opaque("landingpad { ptr, i32 } cleanup")
    code = out_of_scope(e, len(e.scope), e.emit(32, f"extractvalue {{ ptr, i32 }} {caught}, 1"))
    GroupWriter(e, batch, [I32], starts_biased=True).write(test_of(e), [code])
    e.jump(join)
    e.enter(join)
    e.merge()
