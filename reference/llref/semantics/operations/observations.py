"""The log through which the source's run steers and checks the target's.

Both runs execute the same operations. Where the outside has a choice, the source makes it and the
target reads it back, so the target meets the very caller and callees that the source met.
"""

from functools import cache

from llref.semantics.machine import (
    STATE_WIDTH,
    WRONG,
    Control,
    Lane,
    Machine,
    Operation,
    Status,
    Table,
)
from llref.semantics.words import Word

EVENT = "the next event"
STOPPED = "is not followed further"


def decide(m: Machine, proposal: Word) -> Word:
    """Gives the source's proposal on both sides."""
    at = m.take(Control.CURSOR)
    for _ in m.when(~m.is_replaying):
        m.store(Table.LOG, at, proposal.resize(64))
    return m.load(Table.LOG, at).resize(proposal.width)


def show(m: Machine, lane: Lane, what: str = "") -> None:
    """Lets the outside see a lane of up to 64 bits."""
    lane = Lane(lane.value.resize(64), lane.state)
    m.note_shown(lane.state)
    at = m.take(Control.CURSOR, 2)
    replaying = m.is_replaying
    for _ in m.when(~replaying):
        m.store(Table.LOG, at, lane.value)
        m.store(Table.LOG, at + 1, lane.state.resize(64))
    for _ in m.when(replaying):
        state = m.load(Table.LOG, at + 1).resize(STATE_WIDTH)
        m.compare(Lane(m.load(Table.LOG, at), state), lane, what)


def announce(m: Machine, marker: Word) -> None:
    """Starts an event. A target that starts another one stops, as the log no longer fits it."""
    expected = decide(m, marker)
    for _ in m.when(expected.ne(marker)):
        m.compare(Lane(expected, m.state(0)), Lane(marker, m.state(0)), EVENT)
        stop_if_wrong(m)


def stop_if_wrong(m: Machine) -> None:
    m.halt_if(m.get(Control.DIFFERENCES).has(WRONG), Status.RETURNED, STOPPED)


def event(m: Machine) -> None:
    """Announces the event whose marker is the immediate."""
    announce(m, m.immediate())


def deoptimize(m: Machine) -> None:
    """Ends the run with the event whose marker is the immediate.

    The target must do so where the source does. It may also do so earlier, which is no evidence.
    """
    is_early = decide(m, m.immediate()).ne(m.immediate())
    m.halt_if(is_early, Status.GAVE_UP, "it deoptimizes where the source goes on")
    m.halt_if(m.constant(1, 1), Status.RETURNED, "deoptimizes")


@cache
def observe(words: int) -> Operation:
    """Shows operand 1, an integer that takes up this many words of 64 bits."""

    def run(m: Machine) -> None:
        value, state = m.read(1)
        for word in range(words):
            show(m, Lane(value >> 64 * word if word else value, state))

    return run
