"""Follows the demanded lanes of a vector through the instructions that move lanes."""

from miniopt.analysis.folding import uniform_int
from miniopt.analysis.known_bits.bits import KnownBits, low_mask
from miniopt.analysis.known_bits.query import Query
from miniopt.analysis.shapes import width_of
from miniopt.ir import (
    Constant,
    ConstantInt,
    ExtractElement,
    InsertElement,
    Instruction,
    Poison,
    ShuffleVector,
    Value,
    VectorType,
    lanes_of,
)


def wanted_lanes(query: Query, constant: Value) -> list[Constant]:
    return [lane for n, lane in enumerate(lanes_of(constant) or ()) if query.lanes >> n & 1]


def constant_bits(query: Query, constant: Constant) -> KnownBits:
    width, uniform = width_of(constant), uniform_int(constant)
    lanes = [uniform] if uniform else wanted_lanes(query, constant)
    alternatives = [
        KnownBits.constant(width, lane.value) if isinstance(lane, ConstantInt) else KnownBits(width)
        for lane in lanes
        if not isinstance(lane, Poison)
    ]
    return KnownBits.common(alternatives or [KnownBits(width)])


def moved_bits(query: Query, instruction: Instruction) -> KnownBits | None:
    origins = sources(query, instruction)
    return KnownBits.common(asked.known(value) for asked, value in origins) if origins else None


def sources(query: Query, instruction: Instruction) -> list[tuple[Query, Value]]:
    """Returns where the demanded lanes come from, or nothing if that is not known.

    It follows `getShuffleDemandedElts`.
    """
    vector = instruction.operands[0]
    assert isinstance(vector.type, VectorType)
    count = vector.type.count
    every = low_mask(count)
    masks: list[tuple[int, Value]] = []
    match instruction:
        case _ if vector.type.scalable:
            pass
        case ExtractElement(_, index):
            masks = [(_lane(index, count) or every, vector)]
        case InsertElement(_, element, index):
            lane = _lane(index, count)
            needs_element = not lane or query.lanes & lane
            masks = [(query.lanes & every & ~lane, vector), (-1 if needs_element else 0, element)]
        case ShuffleVector(mask=mask):
            picks = wanted_lanes(query, mask)
            if all(isinstance(pick, ConstantInt) for pick in picks):
                both = sum({_lane(pick, 2 * count) for pick in picks})
                masks = [(both & every, vector), (both >> count, instruction.operands[1])]
    return [(query.of_lanes(lanes), value) for lanes, value in masks if lanes]


def _lane(index: Value, count: int) -> int:
    """Returns the lane as a mask, which is empty for an index that is unknown or out of range."""
    return 1 << index.value if isinstance(index, ConstantInt) and index.value < count else 0
