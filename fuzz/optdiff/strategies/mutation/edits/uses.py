"""Edits of what uses a value, and of what happens between two instructions."""

from collections.abc import Iterator, Sequence
from functools import partial

from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import (
    I8,
    PTR,
    VOID,
    Argument,
    Builder,
    Call,
    CallBase,
    Freeze,
    Function,
    FunctionType,
    Instruction,
    MemoryAccess,
    Return,
    Value,
    constant_int,
)
from optdiff.strategies.mutation import sites
from optdiff.strategies.mutation.retyping import declared
from optdiff.strategies.mutation.sites import Edit, Use, together

_NEAREST_VALUES = 2
# A function that gains an unknown call or a store can no longer promise these.
_PROMISES = ("memory(", "nounwind", "willreturn", "nofree", "nosync", "speculatable", "norecurse")


def _drop_promises(position: Instruction) -> None:
    for function in position.function.module.definitions:
        function.attributes = tuple(a for a in function.attributes if not a.startswith(_PROMISES))


def _call(position: Instruction, stem: str, arguments: Sequence[Value] = ()) -> None:
    signature = FunctionType(VOID, tuple(value.type for value in arguments), False)
    Builder(position).call(declared(position, stem, signature), arguments)
    _drop_promises(position)


def _use(value: Instruction) -> None:
    _call(value.block.terminator, "extra.use", [value])


def extra_uses(function: Function) -> Iterator[Edit]:
    """Passes a value to an unknown function, so that a rewrite may not change it in place."""
    values = [
        item
        for item in function.instructions()
        if sites.is_data(item)
        and not item.is_terminator
        and not all(isinstance(user, Return) for user in item.users)
    ]
    edits = [partial(_use, value) for value in values]
    yield from edits
    if len(edits) > 1:
        yield together(*edits)


def fewer_uses(function: Function) -> Iterator[Edit]:
    """Deletes a call without a result: an extra use, an assumption, or a barrier."""
    for item in function.instructions():
        if isinstance(item, Call) and item.type is VOID:
            yield item.erase


def _generalize(use: Use) -> None:
    use.set(sites.new_argument(use.user.function, use.value.type))


def _freeze(use: Use) -> None:
    use.set(Builder(use.position).insert(Freeze(use.value)))


def _is_shared(value: Value) -> bool:
    return not isinstance(value, Argument) or not value.has_one_use


def other_operands(function: Function) -> Iterator[Edit]:
    """Makes operands that were the same differ, and operands that differed the same."""
    tree = DominatorTree(function)
    for use in sites.free_uses(function):
        if isinstance(use.user, Return):
            continue
        if not function.users and _is_shared(use.value):
            yield partial(_generalize, use)
        scope = sites.available(use.position, tree)
        others = [v for v in scope if v.type is use.value.type and v is not use.value]
        for value in dict.fromkeys([*others[:_NEAREST_VALUES], *others[-1:]]):
            yield partial(use.set, value)
        if isinstance(use.value, Instruction | Argument) and _is_shared(use.value):
            yield partial(_freeze, use)


def _store_elsewhere(position: Instruction) -> None:
    Builder(position).store(constant_int(I8, 93), sites.new_argument(position.function, PTR))
    _drop_promises(position)


def interruptions(function: Function) -> Iterator[Edit]:
    """Puts an unknown call, or a store that may alias, around what a pass may want to move."""
    places: dict[Instruction, None] = {}
    for item in function.instructions():
        may_trap = any(use.is_divisor for use in sites.uses_in(item))
        has_effect = isinstance(item, CallBase) and (item.type is VOID or not item.intrinsic)
        if (may_trap or has_effect or isinstance(item, MemoryAccess)) and not item.is_terminator:
            places |= dict.fromkeys((item, sites.after(item)))
    for position in places:
        yield partial(_call, position, "unknown")
        if not function.users:
            yield partial(_store_elsewhere, position)
