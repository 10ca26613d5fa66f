"""Statements that branch forward: diamonds, switches, early exits and unreachable blocks."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Guard
from optdiff.strategies.core.ir_text import Label, Val
from optdiff.strategies.statements.conditions import condition
from optdiff.strategies.statements.integers import PREDICATES

_MIN_ROOM = 3  # with less left of the budget, a branch would have nothing in it


def branch_condition(e: Emitter) -> Val:
    """Draws a condition to branch on. Branching on poison is UB, so most programs avoid it."""
    if e.choices.chance(0.04):
        return e.constant(1)
    guard = e.style.guard
    return condition(e, guard is Guard.FULL or (guard is Guard.DIVISORS and e.choices.chance(0.7)))


def _arm(e: Emitter, label: Label, size: int) -> None:
    e.enter(label)
    mark = len(e.scope)
    e.merge()
    e.statements(size)
    e.settle(mark, 2, any_type=True)


def _join(e: Emitter, label: Label) -> None:
    """Enters a join block. Its phi of constants or conditions invites jump threading or a table."""
    e.enter(label)
    shared = len(e.scope)
    e.merge()
    if not label.phis or e.choices.chance(0.2):
        type = 1 if e.choices.chance(0.3) else e.any_type()
        phi = e.phi(e.constant(type, 0))
        tabular = e.choices.chance(0.3)
        for source, scope in dict(label.edges).items():
            phi.set(source, e.constant(type) if tabular else e.incoming(scope, type, shared))


def diamond(e: Emitter) -> None:
    """Emits an if, with or without an else, or two tests in a row as `&&` and `||` make them."""
    if e.room < _MIN_ROOM:
        return
    choices = e.choices
    size = min(e.room // 2, 8)
    then, join = e.label("then"), e.label("join")
    other = e.label("else") if choices.chance(0.55) else join
    if choices.chance(0.2):
        second = e.label("test")
        e.branch(branch_condition(e), second, choices.pick((other, then)))
        e.enter(second)
    test = branch_condition(e)
    e.branch(test, *((other, then) if choices.chance(0.5) else (then, other)))
    _arm(e, then, choices.below(size + 1))
    if test.origin and test.origin[0] in PREDICATES and choices.chance(0.3):
        condition(e)  # one that the branch may decide
    e.jump(join)
    if other is not join:
        _arm(e, other, choices.below(size + 1))
        e.jump(join)
    _join(e, join)


def switch(e: Emitter) -> None:
    """Emits a switch whose cases may share blocks, fall through, or go straight to the join."""
    if e.room < _MIN_ROOM:
        return
    choices = e.choices
    value = e.value(0, sure=e.style.guard is not Guard.NONE)
    if value.width > 3 and choices.chance(0.5):
        value = e.binary("and", value, e.constant(value.width, choices.pick((3, 7))))
    join = e.label("join")
    arms = [e.label("case") for _ in range(choices.between(1, 4))]
    targets = (*arms, join)
    first, stride = choices.pick((0, 0, 1, -1, -2)), choices.pick((1, 1, 1, 2, 4, 0))
    keys = [
        first + index * stride if stride else e.constant(value.width).literal or 0
        for index in range(len(arms) + choices.below(3))
    ]
    cases = [
        (key, arms[n] if n < len(arms) else choices.pick(targets)) for n, key in enumerate(keys)
    ]
    e.switch(value, choices.pick(targets[::-1]), cases)
    arms = [arm for arm in arms if arm.edges]
    for arm, following in zip(arms, [*arms[1:], join], strict=False):
        _arm(e, arm, choices.below(3))
        e.jump(following if choices.chance(0.15) else join)
    _join(e, join)


def early_exit(e: Emitter) -> None:
    """Leaves or continues any enclosing loop, returns, or branches to `unreachable`."""
    choices = e.choices
    if not e.loops and (e.room > 12 or choices.chance(0.5)):
        return  # it would hide the rest of the function from half of the inputs
    stay = e.label()
    kind = choices.below(10) if e.loops else choices.between(8, 9)
    if kind < 8:
        loop = choices.pick(e.loops) if choices.chance(0.2) else e.loops[-1]
        target = loop.exit if kind < 6 else loop.latch
        test = branch_condition(e)
        e.branch(test, *((stay, target) if choices.chance(0.5) else (target, stay)))
    elif kind == 8:
        leave = e.label("leave")
        e.branch(branch_condition(e), leave, stay)
        e.enter(leave)
        unused = [value for value in e.scope if not value.used]
        mark = len(e.scope)
        e.statements(choices.below(3), plain=True)
        e.ret((e.settle(mark) or [e.value()])[0])
        for value in unused:
            value.used = False
    else:
        value = e.value(0, sure=True)
        if value.width < 4:
            return
        never = e.label("never")
        e.branch(e.icmp("eq", value, e.constant(value.width, choices.bits(8) + 2)), never, stay)
        e.enter(never)
        e.effect("unreachable")
    e.enter(stay)


def dead_block(e: Emitter) -> None:
    """Emits a block that is unreachable, or skipped by a constant branch.

    It may hold certain UB.
    """
    choices = e.choices
    dead, join = e.label("dead"), e.label("join")
    if choices.chance(0.5):
        e.branch(e.constant(1, 0), dead, join)
    else:
        e.jump(join)
    e.enter(dead)
    mark = len(e.scope)
    e.statements(choices.below(3), plain=True)
    if choices.chance(0.3):
        value = e.value()
        e.binary("udiv", value, e.constant(value.width, 0))
    elif not dead.edges and choices.chance(0.3):
        value = e.value()  # only where no path leads may an instruction use itself
        e.emit(value.width, f"add {value.type} %v{e.count}, {value.name}", value)
    e.settle(mark, any_type=True)
    e.jump(join)
    e.enter(join)
    e.merge()


def unused_code(e: Emitter) -> None:
    """Emits statements whose results nothing uses. Only their side effects must stay."""
    mark = len(e.scope)
    e.statements(e.choices.between(1, 4))
    for value in e.scope[mark:]:
        value.used = True
