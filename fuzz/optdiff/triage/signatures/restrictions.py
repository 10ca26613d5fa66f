"""Makes a source undefined on the runs that meet poison or a NaN, so that they give no evidence.

If the source's output then passes, its failure needs that kind of value.
"""

from collections.abc import Callable

from miniopt.ir import (
    VOID,
    Builder,
    FCmp,
    FloatType,
    Function,
    InsertElement,
    IntType,
    Phi,
    PointerType,
    Predicate,
    ShuffleVector,
    Value,
    VectorType,
)


def forbid_poison(function: Function) -> None:
    def is_itself(builder: Builder, value: Value) -> Value | None:
        if isinstance(value.type.scalar, IntType | PointerType):
            return builder.icmp(Predicate.EQ, value, value)
        return _compared_with_itself("true", builder, value)

    _assume_of_each_value(function, is_itself)


def forbid_nans(function: Function) -> None:
    def is_number(builder: Builder, value: Value) -> Value | None:
        # These make no NaN, and the lanes that they leave poison would make every run UB.
        moves_lanes = isinstance(value, InsertElement | ShuffleVector)
        return None if moves_lanes else _compared_with_itself("ord", builder, value)

    _assume_of_each_value(function, is_number)


def _compared_with_itself(predicate: str, builder: Builder, value: Value) -> Value | None:
    is_float = isinstance(value.type.scalar, FloatType)
    return builder.insert(FCmp(predicate, value, value)) if is_float else None


def _assume_of_each_value(
    function: Function, test: Callable[[Builder, Value], Value | None]
) -> None:
    """Adds an assumption after each argument and result for which `test` gives a condition."""
    places: list[tuple[Value, Builder]] = [
        (argument, Builder(function.entry.first_non_phi)) for argument in function.arguments
    ]
    for block in function.blocks:
        for item, following in zip(block.instructions, block.instructions[1:], strict=False):
            position = block.first_non_phi if isinstance(item, Phi) else following
            places.append((item, Builder(position)))
    for value, builder in places:
        if holds := test(builder, value):
            if isinstance(value.type, VectorType):
                name = f"llvm.vector.reduce.and.v{value.type.count}i1"
                holds = builder.call_named(name, holds.type.scalar, [holds])
            builder.call_named("llvm.assume", VOID, [holds])
