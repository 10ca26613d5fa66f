"""Computes the known bits of a phi, from a simple recurrence or else from every incoming value."""

from collections.abc import Iterator
from typing import NamedTuple

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.intervals import Interval
from miniopt.analysis.known_bits.bits import KnownBits, low_mask
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.shapes import recurrence, width_of
from miniopt.ir import BinaryOp, Block, Branch, ICmp, Phi, Select, Value
from miniopt.ir.opcodes import SHIFT_OPCODES


class Incoming(NamedTuple):
    """A value that reaches a phi, and the edge where it starts."""

    value: Value
    source: Block
    target: Block

    @property
    def region(self) -> Interval | None:
        """Returns where the value lies, if the edge is taken on comparing it with a constant."""
        match self.source.terminator:
            case Branch(ICmp(predicate, lhs, rhs), if_true, if_false) if if_true is not if_false:
                if lhs is not self.value:
                    predicate, lhs, rhs = predicate.swapped, rhs, lhs
                if lhs is self.value and (bound := uniform_int(rhs)):
                    region = Interval.satisfying(predicate, bound)
                    return region if if_true is self.target else region.complement
        return None


def incoming_values(phi: Phi) -> Iterator[Incoming]:
    """Yields the values that are new to the phi, looking through a select or phi that may
    keep it.

    It follows `breakSelfRecursivePHI`.
    """
    for value, source in phi.incoming:
        target = phi.block
        if isinstance(value, Select) and phi in value.operands[1:]:
            value = value.if_false if value.if_true is phi else value.if_true
        pair = value.operands if isinstance(value, Phi) and value is not phi else []
        if isinstance(value, Phi) and len(pair) == 2 and phi in pair:
            target = value.block
            value, source = value.incoming[1 - pair.index(phi)]
        if value is not phi:
            yield Incoming(value, source, target)


def phi_bits(query: Query, phi: Phi) -> KnownBits:
    """Computes a phi's bits. `query` is already at the depth of the operands.

    It follows `computeKnownBitsFromOperator`.
    """
    unknown = KnownBits(width_of(phi))
    found = recurrence(phi)
    known = _preserved(query, phi, *found) if found else unknown
    if not known.is_unknown or query.budget == 0:
        return known
    known = KnownBits(unknown.width, unknown.mask, unknown.mask)
    for edge in incoming_values(phi):
        # One level only, whatever the depth so far: a loop would use up any budget.
        brought = query.moved(edge.source.terminator, budget=1).known(edge.value)
        if not brought.is_constant and (region := edge.region):
            brought = brought.both(KnownBits.within(region))
        known = known.either(brought)
        if brought.has_conflict or known.is_unknown:
            return unknown
    return unknown if known.has_conflict else known


def _preserved(query: Query, phi: Phi, first: int, update: BinaryOp) -> KnownBits:
    unknown, opcode, initial = KnownBits(width_of(phi)), update.opcode, phi.operands[first]
    if opcode == "urem" or (opcode in (*SHIFT_OPCODES, "udiv") and update.lhs is phi):
        start = query.moved(phi).known(initial)
        if opcode == "shl":
            return unknown.adding(zeros=low_mask(start.trailing_zeros))
        ones = start.high_mask(start.leading_ones) if opcode == "ashr" else 0
        return unknown.adding(start.high_mask(start.leading_zeros), ones)
    if opcode not in ("add", "sub", "mul", "and", "or"):
        return unknown
    start = query.moved(phi.blocks[first].terminator).known(initial)
    on_back_edge = query.moved(phi.blocks[1 - first].terminator)
    step = on_back_edge.known(update.rhs if update.lhs is phi else update.lhs)
    known = unknown.adding(zeros=low_mask(min(start.trailing_zeros, step.trailing_zeros)))
    if "nsw" not in update.flags or (opcode == "sub" and update.lhs is not phi):
        return known
    # Without overflow, steps away from zero keep the sign.
    shared = start.either(step.inverted if opcode == "sub" else step)
    return known.adding(
        shared.zeros & known.sign, 0 if opcode == "mul" else shared.ones & known.sign
    )
