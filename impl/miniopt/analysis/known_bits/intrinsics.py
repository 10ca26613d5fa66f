"""Computes the known bits of the integer intrinsics' results."""

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import fold, uniform_int
from miniopt.analysis.intervals import Interval
from miniopt.analysis.known_bits import arithmetic
from miniopt.analysis.known_bits.bits import KnownBits, low_mask
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.shapes import equals
from miniopt.ir import CallBase, Value, splat


def intrinsic_bits(query: Query, call: CallBase, declared: KnownBits) -> KnownBits:
    """Computes a call's bits. As in LLVM, a call of two integers loses its declared range.

    It follows `computeKnownBitsFromOperator`.
    """
    name, operands = intrinsic_name(call), call.operands
    match name:
        case "umin" | "umax" | "smin" | "smax":
            known = arithmetic.extremum(name, *map(query.known, operands[:2]))
            if bounds := signed_clamp(call):
                return known.both(KnownBits.within(Interval.between(known.width, *bounds)))
            return known
        case "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat":
            a, b = map(query.known, operands[:2])
            return arithmetic.saturating(name[1:4], a, b, signed=name[0] == "s")
        case "abs":
            known = arithmetic.absolute(query.known(operands[0]), equals(operands[1], 1))
            return declared.both(known)
        case "bswap" | "bitreverse":
            return declared.both(_permuted(call, [query.known(operands[0])]))
        case "fshl" | "fshr" if uniform_int(operands[2]):
            return _permuted(call, [query.known(operand) for operand in operands[:2]])
        case "ctlz" | "cttz":
            known = query.known(operands[0])
            most = known.most_leading_zeros if name == "ctlz" else known.most_trailing_zeros
            most = min(most, known.width - equals(operands[1], 1))
            return declared.adding(zeros=~low_mask(most.bit_length()))
        case "ctpop":
            most = query.known(operands[0]).umax.bit_count()
            return declared.adding(zeros=~low_mask(most.bit_length()))
    return declared


def _permuted(call: CallBase, inputs: list[KnownBits]) -> KnownBits:
    """Handles a call that only moves bits, by moving the masks in the same way."""

    def moved(masks: list[int]) -> int:
        constants = [splat(call.type, mask) for mask in masks]
        result = fold(call, [*constants, *call.operands[len(masks) :]])
        lane = uniform_int(result) if result else None
        return lane.value if lane else 0

    zeros, ones = moved([k.zeros for k in inputs]), moved([k.ones for k in inputs])
    return KnownBits(inputs[0].width, zeros, ones)


def signed_clamp(value: Value) -> tuple[int, int] | None:
    """Returns the bounds of `smax(smin(x, high), low)`, or of the same the other way round.

    It follows `isSignedMinMaxIntrinsicClamp`.
    """
    names = {"smin", "smax"}
    if not isinstance(value, CallBase) or intrinsic_name(value) not in names:
        return None
    inner = value.operands[0]
    if not isinstance(inner, CallBase) or {intrinsic_name(value), intrinsic_name(inner)} != names:
        return None
    low, high = uniform_int(value.operands[1]), uniform_int(inner.operands[1])
    if value.calls("smin"):
        low, high = high, low
    return (low.signed, high.signed) if low and high and low.signed <= high.signed else None
