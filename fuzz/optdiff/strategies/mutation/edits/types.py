"""Edits that ask whether a rewrite holds for other types, and on other machines."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from miniopt.ir import (
    I1,
    Alloca,
    CallBase,
    Cast,
    FloatType,
    Function,
    GetElementPtr,
    IntType,
    MemoryAccess,
    PointerType,
    Type,
    VectorType,
    int_type,
)
from optdiff.strategies.mutation import sites
from optdiff.strategies.mutation.literals import FLOAT_TYPES, bits_of, width_of
from optdiff.strategies.mutation.retyping import (
    Retyping,
    crosses_lanes,
    elements_in,
    tied_groups,
    types_in,
)
from optdiff.strategies.mutation.sites import Edit

_WIDTHS = (1, 2, 3, 7, 8, 16, 24, 32, 33, 64, 65, 128)
_MOST_GROUPS = 6
_FLOATS_BY_WIDTH = {width_of(type): type for type in reversed(FLOAT_TYPES)}
_LAYOUTS = ("E", "e-p:32:32", "e-p:64:64:64:32", "e-n8:16:32:64")


def _replacing(scalars: Mapping[Type, Type], type: Type) -> Type:
    return type.with_scalar(scalars.get(type.scalar, type.scalar))


def _integers(function: Function) -> list[IntType]:
    return [type for type in elements_in(function) if isinstance(type, IntType) and type is not I1]


def _moves(function: Function, old: Type, options: Sequence[Type]) -> Iterator[Edit]:
    """Moves all the values of one type, and then each group of them that can move alone."""
    trial = partial(_replacing, {old: next((new for new in options[::-1] if new is not old), old)})
    groups = tied_groups(function, old)[:_MOST_GROUPS]
    groups = [group for group in groups if not Retyping(function, trial, group).is_idle]
    for only in [None, *(groups if len(groups) > 1 else ())]:
        for new in options:
            if new is not old:
                yield Retyping(function, partial(_replacing, {old: new}), only)


def to_widths(function: Function, widths: Sequence[int]) -> Iterator[Edit]:
    for old in _integers(function):
        yield from _moves(function, old, [int_type(width) for width in widths])


def widths(function: Function) -> Iterator[Edit]:
    yield from to_widths(function, _WIDTHS)
    yield from _scaled(function)
    # A constant such as 7 may be the width less one, or just seven.
    has_large = any((bits_of(use.value) or 0) > 2 for use in sites.free_uses(function))
    for old in _integers(function) if has_large else ():
        for new in {int_type(width): None for width in (5, 16, 33, 128) if width != old.width}:
            yield Retyping(function, partial(_replacing, {old: new}), keeps_roles=False)


def _scaled(function: Function) -> Iterator[Edit]:
    """Changes all widths at once, which keeps relations such as "twice as wide" and bitcasts."""
    numbers = [*_integers(function), *(t for t in elements_in(function) if t in FLOAT_TYPES)]
    for eighths in (1, 2, 3, 4, 12, 16, 32, 128) if len(numbers) > 1 else ():
        scalars: dict[Type, Type] = {}
        for old in numbers:
            width = min(max(width_of(old) * eighths // 8, 1), 512)
            is_float = isinstance(old, FloatType)
            scalars[old] = _FLOATS_BY_WIDTH.get(width, old) if is_float else int_type(width)
        yield Retyping(function, partial(_replacing, scalars))


def to_boolean(function: Function) -> Iterator[Edit]:
    return to_widths(function, (1,))


def to_tiny(function: Function) -> Iterator[Edit]:
    """Moves to a width whose constants can all be tried."""
    return to_widths(function, (3,))


def to_unusual_widths(function: Function) -> Iterator[Edit]:
    return to_widths(function, (2, 7, 64, 128))


def float_types(function: Function) -> Iterator[Edit]:
    for old in elements_in(function):
        if old in FLOAT_TYPES:
            yield from _moves(function, old, FLOAT_TYPES)


def _has_vectors(function: Function) -> bool:
    return any(isinstance(type, VectorType) for type in types_in(function))


def _reshaped(function: Function, count: int, is_scalable: bool = False) -> Iterator[Edit]:
    """Gives `count` lanes to each vector, or to each scalar if there are none. 0 makes scalars."""
    kinds: tuple[type[Type], ...] = (IntType, FloatType, PointerType)
    if _has_vectors(function):
        kinds = (VectorType,)
    elif any(isinstance(i, MemoryAccess | Alloca | CallBase) for i in function.instructions()):
        kinds = (IntType, FloatType)

    def change(type: Type) -> Type:
        if not isinstance(type, kinds):
            return type
        return VectorType(count, type.scalar, is_scalable) if count else type.scalar

    if any(change(type) is not type for type in types_in(function)):
        yield Retyping(function, change)


def to_vectors(function: Function) -> Iterator[Edit]:
    if not _has_vectors(function):
        yield from _reshaped(function, 2)


def shapes(function: Function) -> Iterator[Edit]:
    """Turns scalars into vectors, and vectors into scalars or into other vectors."""
    if not any(map(crosses_lanes, function.instructions())):
        for count in range(5):
            yield from _reshaped(function, count)


def scalable(function: Function) -> Iterator[Edit]:
    """Makes scalable vectors, which most back ends cannot even give a cost."""
    # An address may fold to a constant expression, and LLVM's parser aborts on a scalable one.
    if not any(crosses_lanes(i) or isinstance(i, GetElementPtr) for i in function.instructions()):
        yield from _reshaped(function, 2, is_scalable=True)


def layouts(function: Function) -> Iterator[Edit]:
    """Tries the other byte order, narrower pointers and indices, and native integer widths."""
    kinds = MemoryAccess | GetElementPtr | Cast | CallBase
    if not function.users and any(isinstance(item, kinds) for item in function.instructions()):
        for layout in _LAYOUTS:
            yield partial(setattr, function.module, "datalayout", layout)
