"""Finds the smallest repair that makes a pass's wrong output right, which names the fault.

Most miscompilations that involve poison are mended by taking one flag, attribute or kind of
metadata off the output, or by freezing some of its operands. The reduced cases of such a bug differ
in what makes the pass fire and in what shows the damage, but they all need the same repair.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import llref
from miniopt.ir import (
    Argument,
    Attributes,
    BinaryOp,
    Branch,
    Call,
    CallBase,
    Constant,
    FloatType,
    Freeze,
    Function,
    ICmp,
    Instruction,
    IntType,
    MemoryAccess,
    Module,
    Phi,
    Select,
    Switch,
    parse_module,
    print_module,
)
from optdiff.model.verdict import Failure, Kind, witnesses
from optdiff.triage.signatures import nans
from optdiff.triage.signatures.change import BRANCH, Change
from optdiff.triage.signatures.focus import Focus, has_loop, instructions, uses_memory
from optdiff.triage.signatures.shape import kind_of, operation, operations

_Holder = Instruction | Function | Argument
_HEADERS = ("a function", "an argument")
_UNFROZEN = {"": "branches on poison", "an argument": "branches on a poison argument"}
_REDUCTION = "vector.reduce."
_NANS = "the bits of NaNs"
_ALL_FLAGS = "flags"
_MOST_REPAIRS = 40
_MOST_FREEZES = 8
_NO_PROMISES = frozenset({"volatile", "atomic", "dbg", "prof", "llvm.loop"})
# A pass that mishandles one of these mostly mishandles its sibling too.
_FAMILIES = {"nuw": "nsw", "ninf": "nnan", "nusw": "inbounds"}


@dataclass(frozen=True)
class Repair:
    """A repair takes one promise off all holders of one sort, or else freezes their operands."""

    promise: str
    """A flag, an attribute without its value, or `!kind` for metadata. It is "" for a freeze."""
    holder: str = ""
    """An operation, "a function" or "an argument". It is "" for a freeze of the branches."""
    is_new: bool = False
    """Whether the pass has added the promise. If not, the source has it too."""
    is_untouched: bool = False
    """Whether the holder is as in the source, and only the code around it has changed."""
    originals: tuple[Instruction, ...] = field(default=(), compare=False)
    """The instructions of the source that have become the holders."""
    spelling: str = field(default="", compare=False)
    """The promise as the output has it."""

    @property
    def fault(self) -> str:
        """Returns the words that identify the fault in a signature."""
        if self.promise == _NANS:
            return nans.FAULT
        if not self.promise:
            return _UNFROZEN.get(self.holder, f"lets poison through {self.holder}")
        if self.is_untouched:
            return "keeps a promise"
        promise = _FAMILIES.get(self.promise, self.promise)
        return f"{'adds' if self.is_new else 'keeps'} {promise} on {self.holder}"

    def context(self, change: Change) -> frozenset[str]:
        """Returns the features that tell apart two bugs of one pass that need one repair."""
        if self.promise == _NANS:
            return nans.choosing_operations(change)
        changed, lost = operations(change.before), operations(change.lost)
        if not self.promise and self.holder not in _UNFROZEN:
            if not has_loop(change.source):
                return frozenset(map(kind_of, changed))
            # A loop reaches such an operation through many computations.
            reductions = (name for name in change.gained if name.startswith(_REDUCTION))
            marks = {re.sub("[su]m(?:in|ax)", "smax", name) for name in reductions}
            phis = (item for item in instructions(change.source) if isinstance(item, Phi))
            starts = (value for phi in phis for value in phi.operands)
            return frozenset(marks | {"phi of argument" for v in starts if isinstance(v, Argument)})
        if not self.promise:
            return frozenset(mark for item in lost or changed for mark in _place_among_phis(item))
        if self.is_untouched and self.promise == "nsz":  # any fold may trust the sign of a zero
            return frozenset({self.promise})
        if self.is_untouched:  # it may be on any operation, and on a copy that was deleted
            gone = set(map(kind_of, lost)) - set(map(kind_of, self.originals))
            return frozenset({*gone, *(f"new {name.split()[0]}" for name in change.gained)})
        if self.originals and not self.is_new:  # it no longer holds of the new operands
            feeders = (item for item in changed if any(item in o.operands for o in self.originals))
            return frozenset(map(kind_of, feeders))
        # The pass has concluded the promise from the code around it.
        code = instructions(change.source)
        focus = Focus.of(change.source, map(code.index, self.originals or change.before))
        if self.holder in _HEADERS:  # any instruction may be the one that it overlooks
            return frozenset(map(_effect, operations(code))) - {""}
        return frozenset(map(kind_of, operations(focus.code)))

    def describe(self, change: Change) -> str:
        """Returns a phrase that has the pass as its subject."""
        action = change.describe()
        holder = self.holder if " " in self.holder else f"`{self.holder}`"
        if not self.promise and self.holder not in _UNFROZEN:
            return f"{action or 'rewrites the code'} but lets poison through {holder}"
        if not self.promise:
            verb = (
                action if action.endswith(BRANCH) else f"{action} and " * bool(action) + "branches"
            )
            return f"{verb} on what may be poison"
        if self.promise == _NANS:
            return f"{action or 'rewrites the code'} but {nans.FAULT}"
        if self.promise == _ALL_FLAGS:
            return f"{action or 'rewrites the code'} with flags that do not hold"
        if not self.is_new:
            return f"{action or 'rewrites the code'} but keeps `{self.promise}` on {holder}"
        if self.originals or " " in self.holder or not action:
            return f"adds `{self.spelling}` to {holder}"
        return f"{action} and puts `{self.spelling}` on {holder}"


def find_repair(
    change: Change, failure: Failure, effort: llref.Effort, only: Collection[str] = ()
) -> Repair | None:
    """Returns the first repair after which the function passes, among the faults of `only`."""
    source, text = change.source.function(failure.function), print_module(change.result)
    drops, freezes = (
        [pair for pair in listed if not only or pair[0].fault in only]
        for listed in (_repairs(change), _further_freezes(change, failure))
    )
    for repair, mend in drops[:_MOST_REPAIRS] + freezes[:_MOST_FREEZES] if source else ():
        mend(module := parse_module(text))
        result = module.function(failure.function)
        if not source or not result or not result.blocks:
            return None
        if result.function_type is source.function_type:
            check = llref.check_refinement(source, result, effort, witnesses([failure]))
            if check.answer in (llref.Answer.PROVED, llref.Answer.TESTED) and not check.accepted:
                return repair
    is_wanted = not only or nans.FAULT in only
    return Repair(_NANS) if is_wanted and nans.only_varies_nans(change, failure, effort) else None


def _repairs(change: Change) -> list[tuple[Repair, Callable[[Module], None]]]:
    """Lists the repairs, each with a function that makes it in a copy of the result.

    A flag on untouched code comes last, as it may only be where the poison of another fault starts.
    """
    earlier: dict[_Holder, _Holder] = {**change.originals, **dict(_paired_headers(change))}  # type: ignore[dict-item]
    stock = {_name(promise) for one in _holders(change.source) for promise in _promises(one)}
    groups: dict[Repair, list[tuple[int, _Holder | None, str]]] = {}
    for place, holder in enumerate(_holders(change.result)):
        original = earlier.get(holder)
        for promise in _promises(holder):
            name = _name(promise)
            is_new = promise not in _promises(original) if original else name not in stock
            is_kept = not isinstance(holder, Instruction) or change.has_kept(holder)
            is_untouched = not is_new and original is not None and is_kept
            if not is_untouched or isinstance(holder, Instruction):
                repair = Repair(name, _sort(holder), is_new, is_untouched)
                groups.setdefault(repair, []).append((place, original, promise))
    repairs: list[tuple[Repair, Callable[[Module], None]]] = []
    for key, members in groups.items():
        places, originals, spellings = zip(*members, strict=True)
        code = tuple(item for item in originals if isinstance(item, Instruction))
        repair = Repair(key.promise, key.holder, key.is_new, key.is_untouched, code, spellings[0])
        repairs.append((repair, partial(_drop, places, spellings)))
    # `noundef` only turns the poison of another fault into UB.
    repairs.sort(key=lambda pair: "noundef" in pair[0].promise)
    if any(isinstance(item, Branch | Switch) for item in instructions(change.result)):
        repairs.append((Repair(""), _freeze_branches))
    touched = [
        place for key, group in groups.items() if not key.is_untouched for place, *_ in group
    ]
    if len(touched) > 1:
        repairs.append((Repair(_ALL_FLAGS, "new code"), partial(_drop_flags, touched)))
    return sorted(repairs, key=lambda pair: pair[0].is_untouched)


def _further_freezes(
    change: Change, failure: Failure
) -> list[tuple[Repair, Callable[[Module], None]]]:
    """Lists the repairs that stop poison earlier than at a branch.

    A freeze anywhere on the poison's way may help. The last place that does is where it has spread
    further than in the source.
    """
    if failure.kind is Kind.NEW_UB:
        is_at_branch = "branch on poison" in failure.detail
        return [(Repair("", "an argument"), _freeze_arguments)] * is_at_branch
    places: dict[str, list[int]] = {}
    for place, item in reversed(list(enumerate(instructions(change.result)))):
        computes = isinstance(item, BinaryOp | Select | Call) and not uses_memory(item)
        if computes and not change.has_kept(item):
            places.setdefault(_sort(item).removeprefix(_REDUCTION), []).append(place)
    return [(Repair("", sort), partial(_freeze_operands, at)) for sort, at in places.items()]


def _place_among_phis(item: Instruction) -> Iterator[str]:
    yield (kind := kind_of(item))
    first = item.operands[:1]
    if first and isinstance(first[0], ICmp):
        first = first[0].operands
    if any(isinstance(value, Phi) for value in first):
        yield f"{kind} of phi"
    if any(isinstance(user, Phi) for user in item.users):
        yield f"phi of {kind}"


def _effect(item: Instruction) -> str:
    if isinstance(item, CallBase) and not item.intrinsic:
        is_defined = isinstance(item.callee, Function) and item.callee.blocks
        return "call" if is_defined else "unknown call"
    return "memory" if uses_memory(item) else ""


def _paired_headers(change: Change) -> Iterator[tuple[_Holder, _Holder]]:
    for function in change.result.functions:
        if original := change.source.function(function.name):
            yield function, original
            yield from zip(function.arguments, original.arguments, strict=False)


def _holders(module: Module) -> list[_Holder]:
    functions = [f for f in module.functions if not f.name.startswith("llvm.")]
    return [*instructions(module), *functions, *(a for f in functions for a in f.arguments)]


def _sort(holder: _Holder) -> str:
    if isinstance(holder, Instruction):
        return operation(holder).partition(" ")[0]
    return _HEADERS[isinstance(holder, Argument)]


def _promises(holder: _Holder) -> list[str]:
    promises: list[str] = []
    if isinstance(holder, Instruction):
        promises += [*sorted(holder.flags), *(f"!{kind}" for kind in holder.metadata)]
    if isinstance(holder, MemoryAccess) and holder.align > 1:
        promises.append(f"align {holder.align}")
    if isinstance(holder, CallBase):
        promises += [attribute for listed in holder.argument_attributes for attribute in listed]
        promises += ["tail"] * (holder.tail == "tail")
    if isinstance(holder, CallBase | Function):
        promises += holder.result_attributes
    if isinstance(holder, CallBase | Function | Argument):
        promises += holder.attributes
    return [p for p in promises if p.lstrip("!") not in _NO_PROMISES and not p.startswith('"')]


def _name(promise: str) -> str:
    return re.split(r"[( ]", promise)[0]


def _drop(places: Sequence[int], promises: Sequence[str], module: Module) -> None:
    holders = _holders(module)
    for place, promise in zip(places, promises, strict=True):
        _take_off(holders[place], promise)


def _take_off(holder: _Holder, promise: str) -> None:
    """Goes by the whole spelling, since a call may have an old `range` beside a new one."""

    def without(attributes: Attributes) -> Attributes:
        return tuple(attribute for attribute in attributes if attribute != promise)

    if isinstance(holder, Instruction):
        holder.flags -= {promise}
        holder.metadata = {k: node for k, node in holder.metadata.items() if f"!{k}" != promise}
    if isinstance(holder, MemoryAccess) and _name(promise) == "align":
        holder.align = 1
    if isinstance(holder, CallBase):
        holder.argument_attributes = tuple(map(without, holder.argument_attributes))
        holder.tail = "" if promise == "tail" else holder.tail
    if isinstance(holder, CallBase | Function):
        holder.result_attributes = without(holder.result_attributes)
    if isinstance(holder, CallBase | Function | Argument):
        holder.attributes = without(holder.attributes)


def _drop_flags(places: Sequence[int], module: Module) -> None:
    for holder in map(_holders(module).__getitem__, places):
        if isinstance(holder, Instruction):
            holder.flags &= _NO_PROMISES


def _freeze_operands(places: Sequence[int], module: Module) -> None:
    for item in list(map(instructions(module).__getitem__, places)):
        for index, operand in enumerate(item.operands):
            if not isinstance(operand, Constant):
                item.set_operand(index, Freeze(operand).insert_before(item))


def _freeze_arguments(module: Module) -> None:
    for function in module.definitions:
        for argument in function.arguments:
            if isinstance(argument.type.scalar, IntType | FloatType):
                frozen = Freeze(argument).insert_before(function.entry.instructions[0])
                argument.replace_all_uses_with(frozen)
                frozen.set_operand(0, argument)


def _freeze_branches(module: Module) -> None:
    for item in instructions(module):
        if isinstance(item, Branch | Switch) and not isinstance(item.condition, Constant):
            item.set_operand(0, Freeze(item.condition).insert_before(item))
