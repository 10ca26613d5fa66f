"""Finds the ranges that the IR gives for a value that is an unknown to the analysis."""

from functools import reduce

from miniopt.analysis.known_bits.ranges import declared_ranges
from miniopt.analysis.scev.addresses import placement_of
from miniopt.analysis.scev.expressions.nodes import Unknown
from miniopt.analysis.scev.ranges import Range, Sign, to_signed
from miniopt.analysis.scev.translation.translator import Translator
from miniopt.analysis.shapes import recurrence
from miniopt.ir import Phi
from miniopt.ir.opcodes import SHIFT_OPCODES

# A phi's range is the union of its inputs', which may be phis. Longer chains are cut off.
_MAX_PHI_CHAIN = 8


class Unknowns:
    def __init__(self, translator: Translator) -> None:
        self._translator, self._context = translator, translator.context
        self._layout = self._context.function.module.layout
        self._pending: set[Phi] = set()

    def limits(self, unknown: Unknown, sign: Sign) -> list[Range]:
        """Returns ranges that each hold the value, unless it is poison.

        It follows `getRangeRef`.
        """
        value, width = unknown.value, unknown.width
        if unknown.is_pointer:
            bits = self._context.known_bits(value)
            placed = [placement_of(value, self._layout).addresses(width)] * (not sign.is_signed)
            return [Range.spanning(width, bits.umin, bits.umax), *placed]
        limits = [
            reduce(Range.join, [Range(*interval) for interval in intervals])
            for intervals in declared_ranges(value)
        ]
        if isinstance(value, Phi):
            limits += self._shifted(value)
        bits = self._context.known_bits(value)
        half = 1 << width - self._context.bits.sign_bits(value)
        limits += [
            Range.spanning(width, bits.umin, bits.umax),
            Range.spanning(width, -half, half - 1),
        ]
        if isinstance(value, Phi):
            limits += self._merged(value, sign)
        return limits

    def _merged(self, phi: Phi, sign: Sign) -> list[Range]:
        if phi in self._pending or len(self._pending) >= _MAX_PHI_CHAIN:
            return []
        self._pending.add(phi)
        union = Range(self._context.width_of(phi.type), 0, 0)
        for incoming in phi.operands:
            if not union.is_full:
                union = union.join(self._translator.of(incoming).range(sign))
        self._pending.remove(phi)
        return [union]

    def _shifted(self, phi: Phi) -> list[Range]:
        """Bounds a shift recurrence, which moves one way and only as far as a short loop
        lets it.

        It follows `getRangeForUnknownRecurrence`.
        """
        found, loop = recurrence(phi), self._context.loops.loop_of(phi.block)
        if not found or not loop or loop.header is not phi.block:
            return []
        index, shift = found
        if shift.opcode not in SHIFT_OPCODES or shift.lhs is not phi or phi.blocks[index] in loop:
            return []
        start, most = (
            self._context.known_bits(phi.operands[index]),
            self._context.callbacks.max_count(loop),
        )
        if most is None or most.value + 1 >= start.width:
            return []
        distance = min(self._context.known_bits(shift.rhs).umax * most.value, start.width)
        low, high = start.umin, start.umax
        if shift.opcode == "shl":
            fits = distance < start.leading_zeros
            return [Range.spanning(start.width, low, high << distance)] * fits
        if shift.opcode == "lshr" or start.is_non_negative:
            return [Range.spanning(start.width, low >> distance, high)]
        low, high = to_signed(low, start.width), to_signed(high, start.width)
        return [Range.spanning(start.width, low, high >> distance)] * start.is_negative
