"""Attributes that speak of a whole call, checked while the call runs.

A call with `memory(...)` or `tail` opens a promise, and so does each pointer argument with an
attribute such as `readonly`, `captures` or `noalias`. The argument carries its promise in its
provenance, and so does every pointer based on it. Each access is held to all promises in force.
"""

from collections.abc import Iterable
from enum import IntFlag
from functools import cache

from llref.semantics.machine import POISON, Control, Machine, Map, Operation, Space, Status, Table
from llref.semantics.operations.objects import (
    CONSTANT,
    OBJECT_BITS,
    ON_HEAP,
    STACK_BYTES,
    STACK_START,
    Life,
    Object,
)
from llref.semantics.operations.pointers import GUESSED_REASON, PROMISE_BITS, Pointer
from llref.semantics.operations.records import Field, Record
from llref.semantics.words import Word


class Effect(IntFlag):
    """What a call may do, as its function attributes see it."""

    READS_ARGUMENTS = 1
    WRITES_ARGUMENTS = 2
    READS_OTHER = 4
    WRITES_OTHER = 8
    READS_INACCESSIBLE = 16
    WRITES_INACCESSIBLE = 32
    UNWINDS = 64
    NEVER_RETURNS = 128
    FREES = 256
    SYNCHRONIZES = 512

    ARGUMENTS = READS_ARGUMENTS | WRITES_ARGUMENTS
    OTHER = READS_OTHER | WRITES_OTHER
    INACCESSIBLE = READS_INACCESSIBLE | WRITES_INACCESSIBLE
    ALL = 1023


OTHER_SHIFT = 2
"""Shifting `Effect.OTHER` down by this gives `Right`s, which `Effect.ARGUMENTS` already are."""


class Right(IntFlag):
    """What may be done with a pointer."""

    READ = 1
    WRITE = 2
    KEEP_READ = 4
    KEEP_WRITE = 8
    """The two `KEEP` rights are for accesses after the call has returned."""
    KEEP_ADDRESS = 16
    FREE = 32

    ACCESS = READ | WRITE
    ALL = 63


KEEP_SHIFT = 2
RIGHT_BITS = 8
PROTECTED = 64
"""`rights_of` adds this if some `noalias` argument points into the object."""
EXCLUDED = 128
"""`rights_of` adds this if the pointer is not based on such an argument."""


class Term(IntFlag):
    """What a promise says besides its rights."""

    CALL = 1
    NOALIAS = 2
    NOALIAS_INHERITED = 4
    """The source made the same promise, under which LLVM feels free to speculate loads."""
    INITIALIZES = 8
    DEAD_ON_RETURN = 16
    DEAD_ON_UNWIND = 32
    RETURNED = 64
    """A pointer that is based on the argument has been returned."""
    OF_CALL = 128
    """The argument belongs to the call whose promise was opened last."""


class Promise(Record):
    table = Table.PROMISES
    outer = Field()
    """The promise that was innermost before this one."""
    parent = Field()
    """The promise that the argument already carried."""
    bit = Field()
    """A bit of its own among the promises in force; zero once it has ended."""
    call_bit = Field()
    terms = Field()
    rights = Field()
    """An argument's rights, or a call's `Effect`s."""
    later_rights = Field()
    """The rights that outlive the call, and above them those of a pointer that is returned."""
    object = Field()
    """The argument's object. For a call, the first object that is allocated during it."""
    start = Field()
    end = Field()
    """The addresses to initialize. A tail call has in `start` its caller's first alloca."""


# How a byte has been accessed under a promise.
_THROUGH, _BESIDE, _WRITTEN, _WRITTEN_THROUGH = 1, 2, 4, 8


def _open(m: Machine, terms: Word, rights: Word, number: Word) -> Promise:
    outer = Promise(m, m.get(Control.PROMISE))
    new = Promise(m, m.take(Control.PROMISE_COUNT) + 1)
    is_first = outer.number.eq(0)
    new.bit = bit = is_first.pick(1, outer.bit << 1)
    too_many = bit.eq(0) | (new.number >> PROMISE_BITS).ne(0)
    m.halt_if(too_many, Status.GAVE_UP, "it makes too many calls with attributes to follow")
    new.outer, new.terms, new.rights, new.object = outer.number, terms, rights, number
    new.call_bit = terms.has(Term.CALL).pick(bit, terms.has(Term.OF_CALL).pick(outer.call_bit, 0))
    m.set(Control.PROMISE, new.number)
    return new


def open_call(m: Machine) -> None:
    """Holds a call to the immediate's `Effect`s, and keeps it off allocas from operand 1 on."""
    new = _open(m, m.constant(Term.CALL), m.immediate(), m.get(Control.OBJECT_COUNT))
    new.start = m.read(1, 64).value


def argument_terms(rights: int, kept: int, returned: int, terms: int) -> int:
    """Packs the immediate of `open_argument`."""
    return rights | kept << RIGHT_BITS | returned << 2 * RIGHT_BITS | terms << 3 * RIGHT_BITS


def open_argument(m: Machine) -> None:
    """Gives operand 1 with a promise. Operands 2 and 3 are the offsets that it initializes."""
    pointer, packed = Pointer.read(m, 1), m.immediate()
    provenance = m.variable(pointer.provenance)
    for _ in m.when(pointer.number.ne(0) & ~pointer.state.has(POISON)):
        new = _open(m, packed >> 3 * RIGHT_BITS, packed.field(0, RIGHT_BITS), pointer.number)
        new.later_rights = packed.field(RIGHT_BITS, 2 * RIGHT_BITS)
        new.start, new.end = (pointer.address + m.read(operand, 64).value for operand in (2, 3))
        # Leaving out a promise that has ended without a trace keeps the chain short in a loop.
        old = Promise(m, pointer.promise)
        is_spent = old.number.ne(0) & old.bit.eq(0) & old.rights.eq(Right.ALL)
        new.parent = is_spent.pick(old.parent, old.number)
        provenance.value = pointer.provenance ^ (old.number ^ new.number) << OBJECT_BITS
    pointer._replace(provenance=provenance.value).write(m)


def _chain(m: Machine, first: Word, link: str) -> Iterable[Promise]:
    number = m.variable(first)
    for _ in m.loop(lambda: number.value.ne(0)):
        yield (promise := Promise(m, number.value))
        number.value = getattr(promise, link)


def note_returned(m: Machine) -> None:
    """Notes that operand 1 is the result of the call that began under the promise in operand 2."""
    for promise in _chain(m, Pointer.read(m, 1).promise, "parent"):
        is_own = promise.number.ugt(m.read(2, 64).value) & promise.bit.ne(0)
        promise.terms |= is_own.pick(Term.RETURNED, 0)


def closing(m: Machine, outer: Word, is_unwinding: bool) -> Iterable[Promise]:
    """Ends the promises that were made under `outer`, and yields each just before."""
    for _ in m.loop(lambda: m.get(Control.PROMISE).ne(outer)):
        yield (promise := Promise(m, m.get(Control.PROMISE)))
        later, terms = promise.later_rights, promise.terms
        promise.rights = terms.has(Term.RETURNED).pick(later >> RIGHT_BITS, later) & Right.ALL
        promise.bit = promise.call_bit = 0
        for _ in m.when(terms.has(Term.DEAD_ON_RETURN | Term.DEAD_ON_UNWIND * is_unwinding)):
            target = Object(m, promise.object)
            target.life = target.is_intact.pick(Life.DISCARDED, target.life)
        m.set(Control.PROMISE, promise.outer)


def is_initialized(m: Machine, promise: Promise, address: Word) -> Word:
    return m.fetch(Map.RUN, Space.MARKS.at(promise.number), address).has(_WRITTEN_THROUGH)


def _based_on(m: Machine, pointer: Pointer) -> tuple[Word, Word]:
    """Gives the rights that the pointer's own promises leave, and the bits of those in force."""
    rights, bits = m.variable(m.constant(Right.ALL)), m.variable(m.constant(0))
    for promise in _chain(m, pointer.promise, "parent"):
        rights.value &= promise.rights
        bits.value |= promise.bit | promise.call_bit
    return rights.value, bits.value


def _left_by_call(m: Machine, call: Promise, target: Object, is_argument: Word) -> Word:
    """Gives which of `Right.ACCESS` a call's promise leaves for an object."""
    effects, number = call.rights, target.number
    is_exempt = call.object.ule(number) | target.traits.has(CONSTANT)
    left = is_exempt.pick(Right.ACCESS, is_argument.pick(effects, effects >> OTHER_SHIFT))
    is_callers_alloca = call.start.ule(number) & number.ult(call.object)
    return (is_callers_alloca & ~target.traits.has(ON_HEAP)).pick(0, left & Right.ACCESS)


def rights_of(m: Machine, pointer: Pointer) -> Word:
    """Gives the `Right`s that a pointer has now, with `PROTECTED` and `EXCLUDED`."""
    target, (own, bits) = pointer.object(m), _based_on(m, pointer)
    rights = m.variable(own)
    for promise in _chain(m, m.get(Control.PROMISE), "outer"):
        is_based = (bits & promise.bit).ne(0)
        for _ in m.when(promise.terms.has(Term.CALL)):
            rights.value &= _left_by_call(m, promise, target, is_based) | ~int(Right.ACCESS)
        protects = promise.terms.has(Term.NOALIAS) & promise.object.eq(target.number)
        rights.value |= protects.pick(is_based.pick(PROTECTED, PROTECTED | EXCLUDED), 0)
    return rights.value


def hold_access(m: Machine, pointer: Pointer, size: Word, writes: Word) -> Word:
    """Makes an access that breaks a promise UB. Says whether it is a read that gives poison.

    That is a read of a byte which the call has not written yet, under `initializes` or where
    only writes are allowed.
    """
    target, (own, bits) = pointer.object(m), _based_on(m, pointer)
    needed = writes.pick(Right.WRITE, Right.ACCESS)
    m.halt_if(~(own & needed).ne(0), Status.UB, "an attribute of the pointer rules out this access")
    is_early = m.variable(m.constant(0, 1))
    m.unclear_if(pointer.is_guessed & m.get(Control.PROMISE).ne(0), GUESSED_REASON)
    for promise in _chain(m, pointer.is_guessed.pick(0, m.get(Control.PROMISE)), "outer"):
        terms, is_based = promise.terms, (bits & promise.bit).ne(0)
        is_call = terms.has(Term.CALL)
        left = is_call.pick(_left_by_call(m, promise, target, is_based), promise.rights)
        reason = "`memory` or `tail` rules out this access"
        m.halt_if(is_call & (left & needed).eq(0), Status.UB, reason)
        is_write_only = (is_call | is_based) & ~left.has(Right.READ)
        is_watched = terms.has(Term.NOALIAS | Term.INITIALIZES) & promise.object.eq(target.number)
        for offset in m.each((is_write_only | is_watched).pick(size, 0)):
            address = pointer.address + offset
            marks = _mark(m, promise, address, is_based, writes)
            to_initialize = terms.has(Term.INITIALIZES) & is_based & promise.start.ule(address)
            is_early.value |= is_write_only & ~marks.has(_WRITTEN)
            is_early.value |= (
                to_initialize & address.ult(promise.end) & ~marks.has(_WRITTEN_THROUGH)
            )
    return is_early.value


def _mark(m: Machine, promise: Promise, address: Word, is_based: Word, writes: Word) -> Word:
    space = Space.MARKS.at(promise.number)
    written = is_based.pick(_WRITTEN | _WRITTEN_THROUGH, _WRITTEN)
    marks = m.fetch(Map.RUN, space, address) | is_based.pick(_THROUGH, _BESIDE)
    marks |= writes.pick(written, 0)
    m.put(Map.RUN, space, address, marks)
    conflict = _THROUGH | _BESIDE | _WRITTEN
    for _ in m.when(promise.terms.has(Term.NOALIAS) & (marks & conflict).eq(conflict)):
        reason = "a `noalias` argument and another pointer reach the same byte, which is written"
        m.halt_if(~promise.terms.has(Term.NOALIAS_INHERITED), Status.UB, reason)
        m.unclear_if(m.constant(1, 1), reason)
    return marks


def forbid(m: Machine) -> None:
    """Adds the immediate's `Effect`s to the forbidden ones, and gives those that were before."""
    before = m.get(Control.FORBIDDEN)
    m.set(Control.FORBIDDEN, before | m.immediate())
    m.write(before, m.state(0))


def synchronize(m: Machine) -> None:
    """Makes an ordered access to operand 1 UB under `nosync`.

    No other thread need know an alloca or a new block, so an access to one may not synchronize.
    """
    is_private = (Pointer.read(m, 1).address - STACK_START).ult(STACK_BYTES)
    is_forbidden = m.get(Control.FORBIDDEN).has(Effect.SYNCHRONIZES)
    m.halt_if(is_forbidden & ~is_private, Status.UB, "it synchronizes, against `nosync`")


@cache
def have_effects(reason: str) -> Operation:
    """Makes it UB if any of the immediate's `Effect`s is forbidden."""

    def run(m: Machine) -> None:
        m.halt_if((m.get(Control.FORBIDDEN) & m.immediate()).ne(0), Status.UB, reason)

    return run
