"""A loop around a switch, whose every case chooses the case of the next iteration."""

from collections.abc import Sequence

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Label, Val
from optdiff.strategies.statements.branches import branch_condition
from optdiff.strategies.statements.loops import Counter, loop, small


def state_machine(e: Emitter) -> None:
    choices = e.choices
    if len(e.loops) > 1:
        return
    width, first = choices.pick((32, 32, 8, 64)), choices.pick((0, 0, 1, -1))
    keys = list(range(first, first + choices.between(2, 4)))

    def any_state() -> Val:
        return e.constant(width, choices.pick([*keys, *keys, keys[-1] + 1]))

    def detour(symbols: Val) -> Val:
        """Draws a condition for leaving the usual order of states.

        Most test the next two bits of the machine's input, as one that always held would keep
        some states from running.
        """
        if choices.chance(0.25):
            return branch_condition(e)
        symbol = e.binary("and", symbols, e.constant(32, 3))
        return e.icmp("eq", symbol, e.constant(32, choices.between(1, 3)))

    def next_state(state: Val, following: Val, symbols: Val) -> Val:
        """Draws the next state, which is mostly `following`, so that every state comes up."""
        match choices.below(12):
            case 0 if choices.chance(0.5):
                return state
            case 1 | 2:
                return e.select(detour(symbols), any_state(), following)
            case 3:
                otherwise = next_state(state, following, symbols)
                return e.select(detour(symbols), any_state(), otherwise)
        return following

    def body(phis: Sequence[Val]) -> list[Val]:
        state, total, symbols = phis
        arms, join = [e.label("state") for _ in range(len(keys) + 1)], e.label("join")
        e.switch(state, arms[-1], list(zip(keys, arms, strict=False)))
        ends: dict[Label, tuple[Val, Val]] = {}
        for arm, following in zip(arms, [*keys[1:], keys[-1] + 1, keys[0]], strict=True):
            e.enter(arm)
            mark = len(e.scope)
            if choices.chance(0.25):  # this case may end early, in another state
                rest = e.label()
                ends[e.block] = any_state(), total
                e.branch(detour(symbols), join, rest)
                e.enter(rest)
            e.statements(choices.below(3), plain=True)
            work = e.resize((e.settle(mark) or [e.constant(total.width)])[0], total.width)
            pair = (
                next_state(state, e.constant(width, following), symbols),
                e.combine(e.binary("mul", total, e.constant(total.width, 3)), work),
            )
            ends[e.block] = pair
            e.jump(join)
        e.enter(join)
        merged = [e.phi(phi) for phi in (state, total)]
        for block, values in ends.items():
            for phi, value in zip(merged, values, strict=True):
                phi.set(block, value)
        return [*merged, e.binary("lshr", symbols, e.constant(32, 2))]

    start = any_state() if choices.chance(0.8) else e.value(width, sure=True)
    # Enough iterations for the machine to pass through each of its states.
    count = e.binary("add", small(e, 32), e.constant(32, len(keys) + 2))
    counter = Counter(e.constant(32, 0), "add", e.constant(32, 1), "", "ult", count, True)
    loop(e, [start, e.operand(max(e.width(), 8)), e.value(32, sure=True)], body, counter)
