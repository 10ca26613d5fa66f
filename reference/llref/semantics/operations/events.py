"""Unknown calls that have effects, volatile accesses, and the end of the function.

LLVM may neither drop, repeat nor reorder these events, so the target's nth must be the source's
nth. The source decides what a callee does, within the attributes that bind it there. The same
callee then runs in the target, where an action that the target's attributes rule out is UB.
"""

from functools import cache

from llref.semantics.machine import (
    POISON,
    STATE_WIDTH,
    UNDEF,
    Control,
    Lane,
    Machine,
    Operation,
    Space,
    Status,
)
from llref.semantics.operations import exposure
from llref.semantics.operations.draws import (
    NO_WIDTH,
    Base,
    Mood,
    base_of,
    decode,
    draw,
    draw_code,
    draw_integer,
    index_of,
    mood,
)
from llref.semantics.operations.exposure import Handle, current_event
from llref.semantics.operations.observations import announce, decide, show
from llref.semantics.operations.pointers import Pointer
from llref.semantics.operations.promises import Effect, Right, rights_of
from llref.semantics.words import Word
from miniopt.ir.float_literals import Format

# The bits of an event's behaviour, which the input draws. With none, it reads all that it may.
STAYS = 1
UNWINDS = 2
WRITES_VISIBLE = 4
WRITES_ARGUMENTS = 8
READS_NOTHING = 16
NEW_VALUE = 32
"""A volatile load gives a value from the outside, and not the one in memory."""
_BEHAVIOUR_SHIFT = 16
"""`Control.ACTIONS` has the behaviour above the effects."""
NORETURN = 1 << 10
UNDER_ROOT = 1 << 11
"""Only the checked function's own `memory` binds the call, so its callee may keep to that.

Under another function's, LLVM may drop the call together with that function's.
"""
MARKER_SHIFT = 16
_MEMORY = Effect.ARGUMENTS | Effect.OTHER
INACCESSIBLE = "the memory that only unknown functions can reach"


def _draw_behaviour(m: Machine, options: int) -> Word:
    def propose(bits: Word) -> Word:
        hostility = mood(m, Mood.CALLS)
        ending = (hostility.eq(3) & bits.field(8, 2).eq(0)).pick(bits & STAYS + UNWINDS, 0)
        writes = (bits | bits >> 10) & hostility.ugt(1).pick(WRITES_VISIBLE, 0)
        writes |= (bits | bits >> 10) & hostility.ugt(0).pick(WRITES_ARGUMENTS, 0)
        quiet = hostility.eq(1).pick(bits & READS_NOTHING, 0)
        return (
            ending | writes | quiet | mood(m, Mood.VOLATILES).ugt(1).pick(NEW_VALUE, 0)
        ) & options

    name = Space.BEHAVIOUR.at(current_event(m)), m.constant(0)
    return draw(m, *name, m.constant(NO_WIDTH), propose).value & options


def _act(m: Machine, allowed: Word, certain: Word, options: int) -> Word:
    """Sets the event's actions: those that it is `certain` to take, and others that are allowed."""
    # An exception is checked where it arrives, since an invoke may catch it on the way.
    forbidden = m.get(Control.FORBIDDEN)
    proposal, open_ = m.variable(certain), allowed & ~forbidden & Effect.ALL
    has_options = open_.has(_MEMORY | Effect.UNWINDS | Effect.NEVER_RETURNS)
    proposal.value |= open_ & Effect.FREES + Effect.SYNCHRONIZES
    for _ in m.when(~m.is_replaying & (has_options | int(bool(options & NEW_VALUE)))):
        behaviour = _draw_behaviour(m, options)
        unwinds = behaviour.has(UNWINDS) & open_.has(Effect.UNWINDS)
        stays = behaviour.has(STAYS) & open_.has(Effect.NEVER_RETURNS) | allowed.has(NORETURN)
        ending = unwinds.pick(Effect.UNWINDS, stays.pick(Effect.NEVER_RETURNS, 0))
        proposal.value |= open_ & _MEMORY | ending | behaviour << _BEHAVIOUR_SHIFT
    proposal.value |= (allowed.has(NORETURN) & ~has_options).pick(Effect.NEVER_RETURNS, 0)
    actions = decide(m, proposal.value)
    broken = actions & Effect.ALL & (~allowed | forbidden & ~int(Effect.UNWINDS))
    for effect, reason in (
        (Effect.UNWINDS, "it unwinds, against `nounwind`"),
        (Effect.NEVER_RETURNS, "it does not return, against `willreturn`"),
        (_MEMORY | Effect.INACCESSIBLE, "it accesses memory that `memory` rules out"),
        (Effect.FREES, "it frees memory, against `nofree`"),
        (Effect.SYNCHRONIZES, "it synchronizes, against `nosync`"),
    ):
        m.halt_if(broken.has(effect), Status.UB, reason)
    m.set(Control.ACTIONS, actions)
    return actions


def _behaves(actions: Word, behaviour: int) -> Word:
    return actions.has(behaviour << _BEHAVIOUR_SHIFT)


def begin_call(m: Machine) -> None:
    """Starts an unknown call. The immediate has its `Effect`s, and above them its marker."""
    announce(m, m.immediate() >> MARKER_SHIFT)
    options = STAYS | UNWINDS | WRITES_VISIBLE | WRITES_ARGUMENTS | READS_NOTHING
    allowed = m.immediate().field(0, MARKER_SHIFT)
    spared = allowed.has(UNDER_ROOT).pick(m.get(Control.FORBIDDEN), 0)
    actions = _act(m, allowed, ~spared & Effect.INACCESSIBLE, options)
    for _ in m.when(m.get(Control.HANDLE_COUNT).ne(0)):
        exposure.renew_handles(m, actions)


def pass_pointer(m: Machine) -> None:
    """Hands operand 1 to the callee with the immediate's `Right`s. Operand 2 is a `byval` size."""
    actions, size = m.get(Control.ACTIONS), m.read(2, 64).value
    limit = m.immediate() & (actions | ~int(Right.ACCESS))
    limit &= ~actions.has(Effect.FREES).pick(0, Right.FREE)
    pointer = Pointer.read(m, 1)
    for _ in m.when(
        ~m.is_replaying & m.immediate().has(Right.KEEP_ADDRESS) & pointer.promise.ne(0)
    ):
        is_kept_back = ~rights_of(m, pointer).has(Right.KEEP_ADDRESS) & size.eq(0)
        m.halt_if(is_kept_back, Status.GAVE_UP, "it hands on a pointer that `captures` keeps back")
    exposure.show_pointer(m, pointer, size.ne(0).pick(Right.READ, limit), size)


def read_memory(m: Machine) -> None:
    """Lets the callee, or after the last event the caller, read all that it can reach."""
    actions = m.get(Control.ACTIONS)
    m.goto_if(_behaves(actions, READS_NOTHING))
    for _ in m.when(actions.has(Effect.READS_OTHER)):
        exposure.select_objects(m)
    exposure.read_visible_memory(m)
    exposure.read_through_handles(m)


def write_memory(m: Machine) -> None:
    actions = m.get(Control.ACTIONS)
    frees = actions.has(Effect.FREES)
    for _ in m.when(actions.has(Effect.WRITES_OTHER) & _behaves(actions, WRITES_VISIBLE)):
        exposure.replace_visible_memory(m)
    for _ in m.when(_behaves(actions, WRITES_ARGUMENTS)):
        exposure.write_through_handles(m)
    for _ in m.when(actions.has(Effect.WRITES_OTHER) & frees & ~m.is_replaying):
        exposure.free_callers_objects(m)
    exposure.drop_handles(m, frees)


@cache
def end_event(is_call: bool) -> Operation:
    """Ends the run if the event does not return, and starts unwinding if it throws."""

    def run(m: Machine) -> None:
        actions, event = m.get(Control.ACTIONS), current_event(m)
        m.halt_if(actions.has(Effect.NEVER_RETURNS), Status.RETURNED, "does not come back")
        m.set(Control.EVENTS, event)
        if is_call:
            m.set(Control.UNWINDING, actions.has(Effect.UNWINDS).resize(64))
            m.set(Control.INACCESSIBLE, event)
            m.set(Control.INACCESSIBLE_STATE, m.constant(0))
            clobbers = m.get(Control.CLOBBERS) + actions.has(Effect.WRITES_OTHER).resize(64)
            m.set(Control.CLOBBERS, clobbers)

    return run


def show_inaccessible(m: Machine) -> None:
    state = m.get(Control.INACCESSIBLE_STATE).resize(STATE_WIDTH)
    show(m, Lane(m.get(Control.INACCESSIBLE), state), INACCESSIBLE)


def integer_result(m: Machine, format: Format | None = None) -> None:
    """Gives bits of the event's result. Operand 1 says which word, and the immediate how many."""
    name = Space.RESULT.at(current_event(m)), m.read(1, 64).value
    value, state = draw_integer(m, *name, m.immediate(), m.constant(0, 1), format)
    m.write(value.resize(m.other_width), state)


def pointer_result(m: Machine) -> None:
    """Gives a pointer of the event's result. Operand 1 says which."""
    code = draw_code(m, Space.RESULT.at(current_event(m)), m.read(1, 64).value, True)
    pointer, count = decode(m, code), m.get(Control.HANDLE_COUNT)
    address, provenance = m.variable(pointer.address), m.variable(pointer.provenance)
    for _ in m.when(base_of(code.value).eq(Base.ESCAPED) & count.ne(0)):
        handle = Handle(m, index_of(code.value).apply("urem", count))
        for _ in m.when(handle.rights.has(Right.KEEP_WRITE)):
            address.value, provenance.value = handle.address, handle.provenance
    Pointer(address.value, provenance.value, pointer.state).write(m)


def begin_volatile(m: Machine) -> None:
    """Starts a volatile access to operand 1, and says whether it is to a device and not to memory.

    The immediate is as for `begin_call`.
    """
    pointer = Pointer.read(m, 1)
    m.halt_if(pointer.state.has(POISON | UNDEF), Status.UB, "the pointer is poison or undef")
    announce(m, m.immediate() >> MARKER_SHIFT)
    certain = m.constant(Effect.INACCESSIBLE | Effect.SYNCHRONIZES)
    _act(m, m.immediate().field(0, MARKER_SHIFT), certain, STAYS | NEW_VALUE)
    is_opaque = decide(m, pointer.is_hidden)
    lane = Lane(is_opaque.pick(0, pointer.address), is_opaque.pick(m.state(0), pointer.state))
    show(m, lane, exposure.ADDRESS)
    m.write(pointer.number.eq(0), m.state(0))


def gives_new_value(m: Machine) -> None:
    m.write(_behaves(m.get(Control.ACTIONS), NEW_VALUE), m.state(0))


def begin_ending(m: Machine) -> None:
    """Returns to a caller that reads all the memory that it can reach."""
    m.set(Control.ACTIONS, actions := m.constant(_MEMORY))
    exposure.renew_handles(m, actions)
