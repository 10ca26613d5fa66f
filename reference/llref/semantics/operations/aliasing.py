"""Metadata that says that accesses do not alias, or that they find the same value.

The LangRef leaves open over what stretch of a run these hold, so a run that may break them is
unclear rather than UB. Each operation takes operand 2 bytes at operand 1.
"""

from collections.abc import Iterable
from functools import cache

from llref.semantics.machine import Machine, Map, Operation, Space
from llref.semantics.operations import cells
from llref.semantics.operations.pointers import Pointer
from llref.semantics.words import Word

SCOPE_BITS = 16
"""Scopes beyond this many share bits, which only makes more runs unclear."""


def _bytes(m: Machine, kind: Space) -> Iterable[tuple[Word, Word]]:
    """Yields the space and the key of each byte. An alloca's notes end with its lifetime."""
    pointer, size = Pointer.read(m, 1), m.read(2, 64).value
    space = kind.at(pointer.is_hidden.pick(pointer.object(m).epoch, 0))
    for offset in m.each(m.settle(size)):
        yield space, pointer.address + offset


def typed_access(m: Machine) -> None:
    """Notes a `!tbaa` tag. The immediate has its scalar type, and above it its path or 0."""
    new = m.immediate()
    for space, address in _bytes(m, Space.TYPES):
        old = m.fetch(Map.RUN, space, address)
        other_path = (old >> 32).ne(0) & (new >> 32).ne(0) & old.ne(new)
        clash = old.ne(0) & old.resize(32).ne(new.resize(32)) | other_path
        m.unclear_if(clash, "it may break the rules of !tbaa")
        m.put(Map.RUN, space, address, (old >> 32).eq(0).pick(new, old))


@cache
def scoped_access(writes: bool) -> Operation:
    """Notes alias scopes. The immediate has the set of `!alias.scope`, and above it `!noalias`.

    A cell has those two for all accesses so far, and in its high half for the writes.
    """

    def run(m: Machine) -> None:
        new = m.immediate()
        opposed = new >> SCOPE_BITS | new.field(0, SCOPE_BITS) << SCOPE_BITS
        for space, address in _bytes(m, Space.SCOPES):
            old = m.fetch(Map.RUN, space, address)
            clash = ((old if writes else old >> 32) & opposed).ne(0)
            m.unclear_if(clash, "it may break the rules of !noalias")
            m.put(Map.RUN, space, address, old | new | (new << 32 if writes else 0))

    return run


def grouped_access(m: Machine) -> None:
    """Follows an access with `!invariant.group`. All pointers to a byte count as one group."""
    pointer, space = Pointer.read(m, 1), m.constant(Space.GROUPED)
    for offset in m.each(m.read(2, 64).value):
        address = pointer.address + offset
        new = cells.read_cell(m, pointer.object(m), address) & ~(cells.UNSHOWN | cells.UNTYPED)
        old = m.fetch(Map.RUN, space, address)
        m.unclear_if(old.ne(0) & old.ne(new), "it may break the rules of !invariant.group")
        m.doubt(old.ne(0).pick(cells.state_of(new), 0))
        m.put(Map.RUN, space, address, new)
