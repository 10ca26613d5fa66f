"""Copies, choices, checks and control flow."""

from functools import cache

from llref.semantics.machine import (
    CHOSEN,
    FLOAT_CHOICES,
    FROM_UNDEF,
    MAYBE,
    POISON,
    UNDEF,
    Control,
    Lane,
    Machine,
    Operation,
    Status,
    derived,
    fragile,
    poison_if,
)
from llref.semantics.words import Word


def copy(m: Machine) -> None:
    m.write(*m.read(1))


def select(m: Machine) -> None:
    condition, if_true, if_false = m.read(1, 1), m.read(2), m.read(3)
    value, state = m.either(condition.value, if_true, if_false)
    risk = (if_true.state | if_false.state).has(POISON | MAYBE).pick(m.state(MAYBE), 0)
    state = condition.state.has(CHOSEN).pick(derived(state) | risk, state)
    m.write(value, state | derived(condition.state))


def freeze(m: Machine) -> None:
    """Freezes operand 1. The choice has the other width, so a pointer gets no provenance."""
    value, state = m.read(1)
    loose = state.has(POISON | UNDEF)
    choice = m.choose(m.other_width, loose)
    chosen = Lane(choice.value.resize(m.width), choice.state)
    m.write(*m.either(loose, chosen, Lane(value, state & CHOSEN + FLOAT_CHOICES)))


def undef(m: Machine) -> None:
    value, state = m.undef(m.other_width)
    m.write(value.resize(m.width), state)


def unless_poison(m: Machine) -> None:
    """Gives operand 1, or operand 2 if the first is poison."""
    first = m.read(1)
    m.write(*m.either(first.state.has(POISON), m.read(2), first))


def restrict(m: Machine) -> None:
    """Gives operand 1, or poison unless the condition in operand 2 holds."""
    (value, state), condition = m.read(1), m.read(2, 1)
    m.write(value, derived(state) | poison_if(~condition.value, condition.state))


def noundef(m: Machine) -> None:
    lane = m.read(1)
    m.need_defined(lane, "it needs a value that is not poison or undef")
    m.doubt(lane.state & MAYBE + FROM_UNDEF)


def avoid_undefined(m: Machine) -> None:
    """Gives up if operand 1 is poison or undef, where it is not settled whether that is UB."""
    state = m.read(1).state
    m.halt_if(state.has(POISON | UNDEF), Status.GAVE_UP, "it uses a value that is poison or undef")
    m.doubt(state & MAYBE + FROM_UNDEF)


def keep_lane_apart(m: Machine) -> None:
    """Ends the target's run if operand 1 is a lane that only packing into operand 2 would poison.

    Memory holds poison by the byte, and LLVM counts on lanes that share a byte to keep their own.
    """
    lane, whole = m.read(1).state, m.read(2, m.other_width).state
    spreads = whole.has(POISON) & ~lane.has(POISON) & m.is_replaying
    m.halt_if(spreads, Status.GAVE_UP, "it stores a poison lane in one byte with other lanes")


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


def spend(m: Machine, amount: Word | int) -> None:
    """Takes fuel, and ends the run if there is too little."""
    fuel = m.get(Control.FUEL)
    m.halt_if(fuel.ult(amount), Status.OUT_OF_FUEL)
    m.set(Control.FUEL, fuel - amount)


def iterate(m: Machine) -> None:
    """Jumps at the cost of one unit of fuel. Every cycle of a program has such a step."""
    spend(m, 1)
    jump(m)


def branch(m: Machine) -> None:
    condition = m.read(1, 1)
    m.need_defined(condition, "branch on poison or undef")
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


@cache
def get(cell: Control) -> Operation:
    return lambda m: m.write(m.get(cell).resize(m.other_width), m.state(0))


@cache
def put(cell: Control) -> Operation:
    return lambda m: m.set(cell, m.read(1).value.resize(64))


def same_as_returned(m: Machine) -> None:
    """Gives the result in operand 1, which `returned` promises to be the argument in operand 2.

    Only the other width is compared, which for pointers is the address.
    """
    result, argument = m.read(1), m.read(2)
    both = result.state | argument.state
    differs = result.value.resize(m.other_width).ne(argument.value.resize(m.other_width))
    m.halt_if(differs & both.eq(0), Status.UB, "the result is not the `returned` argument")
    m.unclear_if(differs & ~both.has(POISON | UNDEF), "it may break the attribute returned")
    m.write(*m.either(argument.state.has(POISON), argument, result))


def is_defined(m: Machine) -> None:
    m.write(m.read(1).state.eq(0), m.state(0))


def raise_flags(m: Machine) -> None:
    value, state = m.read(1, 64)
    m.set(Control.FLAGS, m.get(Control.FLAGS) | state.has(POISON).pick(m.constant(0), value))
