"""Equality of functions up to the names of their locals and of the internal functions they use.

The order of blocks in the text and of a phi's entries means nothing, so neither is compared.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from miniopt.ir import instructions as ir
from miniopt.ir.instructions import Attributes, Instruction
from miniopt.ir.module import Block, Function, Global, GlobalAlias, GlobalVariable, Module
from miniopt.ir.values import BlockAddress, ConstantAggregate, ConstantExpr, LocalMetadata, Value

_Pair = tuple[Global, Global]
# What an instruction holds besides its opcode, type, flags, operands and metadata.
_DETAILS: dict[type, Callable[[Any], object]] = {
    ir.ICmp: attrgetter("predicate"),
    ir.FCmp: attrgetter("predicate"),
    ir.Alloca: attrgetter("allocated", "align"),
    ir.Load: attrgetter("align", "ordering"),
    ir.Store: attrgetter("align", "ordering"),
    ir.GetElementPtr: attrgetter("source_type"),
    ir.ExtractValue: attrgetter("path"),
    ir.InsertValue: attrgetter("path"),
    ir.ShuffleVector: attrgetter("mask"),
    ir.Switch: attrgetter("values"),
    ir.Other: attrgetter("pieces"),
    **dict.fromkeys((ir.Call, ir.Invoke, ir.CallBr), lambda call: _call_details(call)),
}
_DEBUG_KINDS = frozenset({"dbg", "DIAssignID", "heapallocsite"})
_NODE_NUMBER = re.compile(r"!\d+")


class Matcher:
    """Compares the functions of two modules, each body once however many callers it has.

    A visible function is matched by its name and signature: its body is a question of its own.
    """

    def __init__(self, left: Module, right: Module) -> None:
        self._modules = left, right
        self._needs: dict[_Pair, list[_Pair] | None] = {}
        """The pairs of globals that must match for this one to; None if it differs by itself."""
        self._settled: dict[_Pair, bool] = {}
        self._nodes: dict[tuple[str, str], bool] = {}

    def same(self, left: Function, right: Function) -> bool:
        """Whether they, and all that is internal and reachable from them, are the same."""
        needs = _Bodies(self, left, right).needs()
        return needs is not None and all(map(self._holds, needs))

    def same_named(self, name: str) -> bool:
        """Whether each module has a function of this name, and the two are the same."""
        left, right = (module.function(name) for module in self._modules)
        return bool(left and right and self.same(left, right))

    def _holds(self, root: _Pair) -> bool:
        """Assumes the pairs on a cycle to match, unless something that they need does not."""
        needed_by: dict[_Pair, _Pair | None] = {root: None}
        pending = [root]
        while pending:
            pair = pending.pop()
            if self._settled.get(pair):
                continue
            if pair not in self._needs:
                self._needs[pair] = self._compare_globals(*pair)
            needs = self._needs[pair]
            if needs is None or pair in self._settled:
                failed: _Pair | None = pair
                while failed:
                    self._settled[failed] = False
                    failed = needed_by[failed]
                return False
            for need in needs:
                if need not in needed_by:
                    needed_by[need] = pair
                    pending.append(need)
        self._settled.update(dict.fromkeys(needed_by, True))
        return True

    def _compare_globals(self, left: Global, right: Global) -> list[_Pair] | None:
        match left, right:
            case Function(), Function() if left.is_local and right.is_local:
                return _Bodies(self, left, right).needs()
            case _ if left.name != right.name:
                return None
            case Function(), Function() if left.name.startswith("llvm."):
                return []  # LLVM sets an intrinsic's attributes, whatever the text says
            case Function(), Function():
                return [] if _signature(left) == _signature(right) else None
            case GlobalVariable(), GlobalVariable() if _storage(left) == _storage(right):
                needs: list[_Pair] = []
                return needs if _same_constant(left.initializer, right.initializer, needs) else None
            case GlobalAlias(), GlobalAlias() if left.text == right.text:
                return []
        return None

    def same_metadata(self, left: Instruction, right: Instruction) -> bool:
        kinds = left.metadata.keys() - _DEBUG_KINDS
        return kinds == right.metadata.keys() - _DEBUG_KINDS and all(
            self._same_node(left.metadata[kind], right.metadata[kind]) for kind in kinds
        )

    def _same_node(self, left: str, right: str) -> bool:
        if (left, right) not in self._nodes:
            self._nodes[left, right] = True  # a loop's node refers to itself
            one, other = self._modules[0].node(left), self._modules[1].node(right)
            self._nodes[left, right] = one.removeprefix("distinct ").startswith("!DI") or (
                _NODE_NUMBER.sub("!", one) == _NODE_NUMBER.sub("!", other)
                and all(map(self._same_node, *map(_NODE_NUMBER.findall, (one, other))))
            )
        return self._nodes[left, right]


class _Bodies:
    """Pairs the blocks of two functions by walking both from their entries."""

    def __init__(self, matcher: Matcher, left: Function, right: Function) -> None:
        self._matcher, self._left, self._right = matcher, left, right
        self._image: dict[Value, Value] = {}
        self._needs: list[_Pair] = []

    def needs(self) -> list[_Pair] | None:
        left, right = self._left, self._right
        if len(left.blocks) != len(right.blocks) or _signature(left) != _signature(right):
            return None
        image = self._image
        image.update(zip(left.arguments, right.arguments, strict=True))
        ones: list[Instruction] = []
        others: list[Instruction] = []
        for one, other in zip(_walk(left), _walk(right), strict=True):
            ones += one.instructions
            others += other.instructions
            if len(ones) != len(others):
                return None
            image[one] = other
        image.update(zip(ones, others, strict=True))
        return self._needs if all(map(self._same, ones, others)) else None

    def _same(self, one: Instruction, other: Instruction) -> bool:
        if one.opcode != other.opcode or one.type is not other.type or one.flags != other.flags:
            return False
        if (details := _DETAILS.get(type(one))) and details(one) != details(other):
            return False
        if (one.metadata or other.metadata) and not self._matcher.same_metadata(one, other):
            return False
        image, mine = self._image.get, one.operands
        theirs: Sequence[Value | None] = other.operands
        if len(mine) != len(theirs):
            return False
        if type(one) is ir.Phi and type(other) is ir.Phi:
            arriving: dict[object, Value] = dict(zip(other.blocks, other.operands, strict=True))
            theirs = list(map(arriving.get, map(image, one.blocks)))
        images = list(map(image, mine, mine))
        return images == theirs or all(map(self._same_operand, images, theirs))

    def _same_operand(self, one: Value, other: Value | None) -> bool:
        if isinstance(one, LocalMetadata) and isinstance(other, LocalMetadata):
            return self._image.get(one.value, one.value) is other.value
        return _same_constant(one, other, self._needs)


def _walk(function: Function) -> Iterator[Block]:
    """Every block: those that the entry reaches in an order that only the edges decide."""
    seen: set[Block] = set()
    for root in function.blocks:
        pending = [root]
        while pending:
            block = pending.pop()
            if block not in seen:
                seen.add(block)
                yield block
                pending += block.successors


def _same_constant(one: Value | None, other: Value | None, needs: list[_Pair]) -> bool:
    """Literals are interned, so two differ unless they do only by the globals within them."""
    if one is other:
        return True
    match one, other:
        case Global(), Global():
            needs.append((one, other))
            return True
        case ConstantAggregate(), ConstantAggregate() if one.type is other.type:
            parts = one.elements, other.elements
        case ConstantExpr(), ConstantExpr() if _operation(one) == _operation(other):
            parts = one.operands, other.operands
        case BlockAddress(block=left), BlockAddress(block=right):
            return _position(left) == _position(right)
        case _:
            return False
    return all(_same_constant(a, b, needs) for a, b in zip(*parts, strict=True))


def _position(block: Block) -> object:
    return block.function.name, block.function.blocks.index(block)


def _operation(value: ConstantExpr) -> object:
    return value.type, value.opcode, value.flags, value.source_type, len(value.operands)


def _storage(variable: GlobalVariable) -> object:
    return variable.keywords, variable.is_constant, variable.value_type, variable.align


@lru_cache(maxsize=1024)
def _attributes(attributes: Attributes) -> frozenset[str]:
    """Without those that opt adds for -mcpu and -mattr before any pass runs."""
    return frozenset(text for text in attributes if not text.startswith('"target-'))


def _signature(function: Function) -> object:
    return (
        function.function_type,
        function.linkage,
        function.convention,
        function.address_keywords,
        _attributes(function.attributes),
        set(function.result_attributes),
        [set(argument.attributes) for argument in function.arguments],
    )


def _call_details(call: ir.CallBase) -> object:
    groups = (call.attributes, call.result_attributes, *call.argument_attributes)
    attributes = list(map(_attributes, groups))
    return call.function_type, call.tail, call.convention, call.bundles, attributes
