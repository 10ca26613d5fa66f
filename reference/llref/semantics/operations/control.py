"""Copies, choices, checks and control flow."""

from functools import cache

from llref.semantics.machine import (
    CHOSEN,
    MAYBE,
    POISON,
    UNDEF,
    UNSET,
    Control,
    Lane,
    Machine,
    Operation,
    Status,
    derived,
    fragile,
    poison_if,
)


def copy(m: Machine) -> None:
    m.write(*m.read(1))


def select(m: Machine) -> None:
    condition, if_true, if_false = m.read(1, 1), m.read(2), m.read(3)
    value, state = m.either(condition.value, if_true, if_false)
    risk = (if_true.state | if_false.state).has(POISON | MAYBE).pick(m.state(MAYBE), 0)
    state = condition.state.has(CHOSEN).pick(derived(state) | risk, state)
    m.write(value, state | derived(condition.state))


def freeze(m: Machine) -> None:
    """The choice has the other width: a frozen pointer gets an address but no provenance."""
    value, state = m.read(1)
    loose = state.has(POISON | UNDEF)
    choice = m.choose(m.other_width, loose)
    chosen = Lane(choice.value.resize(m.width), choice.state)
    m.write(*m.either(loose, chosen, Lane(value, state & CHOSEN)))


def undef(m: Machine) -> None:
    m.write(m.noise(m.other_width, m.constant(1, 1)).resize(m.width), m.state(UNSET))


def unless_poison(m: Machine) -> None:
    """Operand 1, or operand 2 if that is poison."""
    first = m.read(1)
    m.write(*m.either(first.state.has(POISON), m.read(2), first))


def restrict(m: Machine) -> None:
    """Operand 1, but poison unless the condition in operand 2 holds."""
    (value, state), condition = m.read(1), m.read(2, 1)
    m.write(value, derived(state) | poison_if(~condition.value, condition.state))


def noundef(m: Machine) -> None:
    state = m.read(1).state
    m.halt_if(state.has(POISON | UNDEF), Status.UB, "it needs a value that is not poison or undef")
    m.doubt(state & MAYBE)


@cache
def require(status: Status, reason: str) -> Operation:
    def run(m: Machine) -> None:
        value, state = m.read(1, 1)
        m.doubt(fragile(state))
        m.halt_if(~value | state.has(POISON | UNDEF), status, reason)

    return run


@cache
def halt(status: Status, reason: str = "") -> Operation:
    return lambda m: m.halt_if(m.constant(1, 1), status, reason)


def jump(m: Machine) -> None:
    m.goto_if(m.constant(1, 1), m.immediate())


def lap(m: Machine) -> None:
    """A jump that costs fuel. Every cycle of a program has one."""
    fuel = m.get(Control.FUEL)
    m.halt_if(fuel.eq(0), Status.OUT_OF_FUEL)
    m.set(Control.FUEL, fuel - 1)
    jump(m)


def branch(m: Machine) -> None:
    condition = m.read(1, 1)
    m.halt_if(condition.state.has(POISON | UNDEF), Status.UB, "branch on poison or undef")
    m.branch(condition)


def link(m: Machine) -> None:
    """Notes the step in the immediate as the place to come back to."""
    m.write(m.immediate(), m.state(0))


def come_back(m: Machine) -> None:
    m.goto_if(m.constant(1, 1), m.read(1, 64).value)


def save(m: Machine) -> None:
    m.save_registers()


def restore(m: Machine) -> None:
    m.restore_registers()


def observe(m: Machine) -> None:
    m.observe(m.read(1))


def count_events(m: Machine) -> None:
    """Gives the number of events so far, and adds the immediate to it."""
    events = m.get(Control.EVENTS)
    m.set(Control.EVENTS, events + m.immediate())
    m.write(events, m.state(0))


def is_defined(m: Machine) -> None:
    m.write(m.read(1).state.eq(0), m.state(0))


def raise_flags(m: Machine) -> None:
    value, state = m.read(1, 64)
    m.set(Control.FLAGS, m.get(Control.FLAGS) | state.has(POISON).pick(m.constant(0), value))
