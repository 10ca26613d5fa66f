"""Metadata that says that accesses do not alias. A run that may break it gives up."""

from functools import cache

from llref.semantics.machine import Control, Machine, Operation, Plane, Status
from llref.semantics.operations.pointers import Pointer

SCOPE_BITS = 16
"""Scopes beyond this many share bits, which only makes more runs give up."""


@cache
def typed_access(size: int) -> Operation:
    """The immediate has the TBAA scalar type in its low half, and above it the path, or zero."""

    def run(m: Machine) -> None:
        first, new = m.settle(Pointer.read(m, 1).cell), m.immediate()
        cells = [m.load(Plane.TYPES, first + i) for i in range(size)]
        for old in cells:
            other_path = (old >> 32).ne(0) & (new >> 32).ne(0) & old.ne(new)
            clash = old.ne(0) & old.resize(32).ne(new.resize(32)) | other_path
            m.halt_if(clash, Status.GAVE_UP, "it may break the rules of !tbaa")
        m.set(Control.TAGGED, m.constant(1))
        for i, old in enumerate(cells):
            m.store(Plane.TYPES, first + i, (old >> 32).eq(0).pick(new, old))

    return run


@cache
def scoped_access(size: int, writes: bool) -> Operation:
    """The immediate has the set of `!alias.scope`, and above it that of `!noalias`.

    A cell has those two for all accesses so far, and in its high half for the writes.
    """

    def run(m: Machine) -> None:
        first, new = m.settle(Pointer.read(m, 1).cell), m.immediate()
        opposed = new >> SCOPE_BITS | new.field(0, SCOPE_BITS) << SCOPE_BITS
        cells = [m.load(Plane.SCOPES, first + i) for i in range(size)]
        for old in cells:
            clash = ((old if writes else old >> 32) & opposed).ne(0)
            m.halt_if(clash, Status.GAVE_UP, "it may break the rules of !noalias")
        m.set(Control.TAGGED, m.constant(1))
        for i, old in enumerate(cells):
            m.store(Plane.SCOPES, first + i, old | new | (new << 32 if writes else 0))

    return run
