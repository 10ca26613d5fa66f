"""Rules for the lanes of vectors and the fields of aggregates."""

from miniopt.analysis.folding import mask_of
from miniopt.ir import (
    Constant,
    ConstantInt,
    ExtractElement,
    ExtractValue,
    InsertElement,
    InsertValue,
    Poison,
    ShuffleVector,
    Value,
    VectorType,
    lanes_of,
)

# LLVM follows a lane back through this many instructions at most.
_MAX_STEPS = 6


def _length(vector: Value) -> int:
    assert isinstance(vector.type, VectorType)
    return 0 if vector.type.scalable else vector.type.count


def _source_of(shuffle: ShuffleVector, lane: int) -> tuple[Value, int] | None:
    """Returns the operand and the lane of it that a shuffle takes, or None for poison."""
    taken = mask_of(shuffle)[lane]
    if taken is None:
        return None
    side, index = divmod(taken, _length(shuffle.operands[0]))
    return shuffle.operands[side], index


def extracted(vector: Value, index: Value) -> Value | None:
    """This follows LLVM's `simplifyExtractElementInst` and `findScalarElement`."""
    if isinstance(vector, InsertElement) and vector.operands[2] is index:
        return vector.operands[1]
    if not isinstance(index, ConstantInt) or not _length(vector):
        lanes = lanes_of(vector)
        return lanes[0] if lanes and len(set(lanes)) == 1 else None
    lane, poison = index.value, Poison(vector.type.scalar)
    for _ in range(_MAX_STEPS):
        match vector:
            case _ if lane >= _length(vector):
                return poison
            case Constant():
                lanes = lanes_of(vector)
                return lanes[lane] if lanes else None
            case InsertElement(operands=[vector, element, ConstantInt(value=place)]):
                if place == lane:
                    return element
            case ShuffleVector():
                if (source := _source_of(vector, lane)) is None:
                    return poison
                vector, lane = source
            case _:
                break
    return None


def inserted(vector: Value, element: Value, index: Value) -> Value | None:
    """This follows LLVM's `simplifyInsertElementInst`."""
    puts_back = isinstance(element, ExtractElement) and element.operands == [vector, index]
    return vector if puts_back or isinstance(element, Poison) else None


def shuffled(shuffle: ShuffleVector) -> Value | None:
    """This follows LLVM's `simplifyShuffleVectorInst` and `foldIdentityShuffles`."""
    first, second = shuffle.operands
    if not _length(shuffle):
        return None
    is_splat = isinstance(first, ShuffleVector) and len(set(mask_of(first))) == 1
    if is_splat and isinstance(second, Poison) and first.type is shuffle.type:
        return first
    roots = set()
    for lane in range(_length(shuffle)):
        place: tuple[Value, int] | None = shuffle, lane
        for _ in range(_MAX_STEPS):
            if place and isinstance(place[0], ShuffleVector):
                place = _source_of(place[0], place[1])
        if place is None or place[1] != lane:
            return None
        roots.add(place[0])
    root = roots.pop()
    return root if not roots and root.type is shuffle.type else None


def extracted_field(whole: Value, path: tuple[int, ...]) -> Value | None:
    """This follows LLVM's `simplifyExtractValueInst`."""
    seen = set()
    while isinstance(whole, InsertValue) and whole not in seen:
        if all(a == b for a, b in zip(whole.path, path, strict=False)):
            return whole.value if whole.path == path else None
        seen.add(whole)
        whole = whole.aggregate
    return None


def inserted_field(whole: Value, field: Value, path: tuple[int, ...]) -> Value | None:
    """This follows LLVM's `simplifyInsertValueInst`."""
    if (
        isinstance(field, ExtractValue)
        and field.path == path
        and field.aggregate.type is whole.type
    ):
        return field.aggregate if whole in (field.aggregate, Poison(whole.type)) else None
    return whole if isinstance(field, Poison) else None
