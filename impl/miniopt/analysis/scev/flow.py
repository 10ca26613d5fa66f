"""Finds what control flow guarantees: the tests passed on the way, and where poison causes UB."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from miniopt.analysis import effects
from miniopt.analysis.cfg import single_predecessor
from miniopt.analysis.known_bits import BitAnalysis, RuleQuery
from miniopt.analysis.known_bits.definedness import causes_ub_soon
from miniopt.analysis.loops import Loop, LoopInfo
from miniopt.analysis.shapes import logical_operands
from miniopt.ir import Block, Branch, Call, Function, Instruction, Store, Value

Condition = tuple[Value, bool]
"""A condition is an i1 and the value that it is known to have."""

# As in LLVM, straight-line code longer than this is not searched for a way out.
_MAX_SCAN = 32
# Only so many blocks and assumptions before a loop are read, which keeps the analysis linear.
_MAX_CONDITIONS = 64


def conjuncts(condition: Condition) -> Iterator[Condition]:
    """Splits a true `and` or a false `or` into its parts."""
    value, truth = condition
    pending = [value]
    seen: set[Value] = set()
    while pending and len(seen) < _MAX_CONDITIONS:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        parts = logical_operands(value)
        if parts and (parts[0] == "and") == truth:
            pending += parts[:0:-1]
        else:
            yield value, truth


class Flow:
    def __init__(self, function: Function, loops: LoopInfo, bits: BitAnalysis) -> None:
        self._function, self._loops, self._bits = function, loops, bits
        self._dominators = loops.dominators
        self._entries: dict[Loop, list[Condition]] = {}

    @cached_property
    def assumptions(self) -> list[Call]:
        """Lists the calls after which their first argument is known to be true."""
        calls = (i for i in self._function.instructions() if isinstance(i, Call))
        return [call for call in calls if call.calls("assume", "experimental.guard")]

    @cached_property
    def _assumed_in(self) -> dict[Block, list[Condition]]:
        found: dict[Block, list[Condition]] = {}
        for call in self.assumptions:
            found.setdefault(call.block, []).append((call.operands[0], True))
        return found

    def _assumed_above(self, block: Block) -> list[Condition]:
        above = islice(self._dominators.ancestors(block), _MAX_CONDITIONS)
        return [c for b in above for c in self._assumed_in.get(b, ())][:_MAX_CONDITIONS]

    def entry_conditions(self, loop: Loop) -> list[Condition]:
        """Lists the conditions that hold on entry to the loop, nearest first.

        It follows `isBasicBlockEntryGuardedByCond`.
        """
        if loop not in self._entries:
            edges = islice(self._edges_to(loop), _MAX_CONDITIONS)
            self._entries[loop] = [*_taken(edges), *self._assumed_above(loop.header)]
        return self._entries[loop]

    def _edges_to(self, loop: Loop) -> Iterator[tuple[Block, Block]]:
        """Yields edges that every path into the loop takes.

        It follows `getPredecessorWithUniqueSuccessorForBB`.
        """
        source, target = loop.predecessor, loop.header
        while source:
            yield source, target
            target = source
            source = single_predecessor(target)
            if source is None and (around := self._loops.loop_of(target)):
                source, target = around.predecessor, around.header

    def backedge_conditions(self, loop: Loop) -> list[Condition]:
        """Lists the conditions that hold whenever the back edge is taken.

        It follows `isLoopBackedgeGuardedByCond`.
        """
        latch = loop.latch
        if latch is None:
            return []
        edges = [(latch, loop.header)]
        for block in islice((latch, *self._dominators.ancestors(latch)), _MAX_CONDITIONS):
            if block is loop.header:
                break
            if source := single_predecessor(block):
                edges.append((source, block))
        return [*_taken(edges), *self._assumed_in.get(latch, ()), *self._assumed_above(latch)]

    def is_never_poison(self, value: Value) -> bool:
        return RuleQuery(self._bits.assumptions, None).is_never_poison(value)

    def is_never_poison_after(
        self, instruction: Instruction, operands: Iterable[Instruction]
    ) -> bool:
        """Tells whether the instruction runs wherever its operands are defined, and UB follows if
        it is poison.

        Its flags then hold for its expression. It follows `isSCEVExprNeverPoison`.
        """
        return causes_ub_soon(instruction, poison=True) and self._reaches(operands, instruction)

    def enters(self, operands: Iterable[Instruction], loop: Loop) -> bool:
        """Tells whether the loop is sure to start once the operands are defined."""
        return self._reaches(operands, loop.header.instructions[0])

    def _reaches(self, operands: Iterable[Instruction], goal: Instruction) -> bool:
        """This follows LLVM's `getDefiningScopeBound` and `isGuaranteedToTransferExecutionTo`."""
        definitions = {self._function.entry.instructions[0], *operands}
        # Every definition dominates the goal, so the first one met going back is the last made.
        before = goal.block.instructions[: self._index[goal] + 1][-_MAX_SCAN - 1 :]
        loop = self._loops.loop_of(goal.block)
        if loop and before[0] is loop.header.instructions[0] and (preheader := loop.preheader):
            before = preheader.instructions[-_MAX_SCAN:] + before
        for instruction in reversed(before):
            if instruction is not goal and not effects.always_continues(instruction):
                return False
            if instruction in definitions:
                return True
        return False

    @cached_property
    def _index(self) -> dict[Instruction, int]:
        blocks = self._function.blocks
        return {item: index for block in blocks for index, item in enumerate(block.instructions)}

    def poison_causes_ub(self, value: Instruction, loop: Loop) -> bool:
        """Tells whether the loop can be neither left nor continued once the value is poison.

        It follows `isAddRecNeverPoison`.
        """
        exits, dominates = loop.exiting_blocks, self._dominators.dominates
        if len(exits) != 1 or not self.has_no_abnormal_exits(loop):
            return False
        poisoned, pending = {value}, [value]
        while pending:
            source = pending.pop()
            for user in source.users:
                if source in effects.operands_that_must_be_defined(user, poison=True) and all(
                    dominates(user.block, block) for block in (*exits, *loop.latches)
                ):
                    return True
                spreads = user.block in loop and effects.propagates_poison(user, source)
                if spreads and user not in poisoned:
                    poisoned.add(user)
                    pending.append(user)
        return False

    def has_no_abnormal_exits(self, loop: Loop) -> bool:
        """Tells whether no call in the loop can unwind or fail to return.

        It follows `loopHasNoAbnormalExits`.
        """
        return all(map(effects.always_continues, _instructions(loop)))

    def must_end(self, loop: Loop) -> bool:
        """Tells whether running for ever would be UB. It follows `loopIsFiniteByAssumption`."""
        attributes = self._function.attributes
        if "willreturn" in attributes:
            return True
        return ("mustprogress" in attributes or _is_marked(loop, "mustprogress")) and not any(
            not item.is_simple if isinstance(item, Store) else effects.has_side_effects(item)
            for item in _instructions(loop)
        )


def _instructions(loop: Loop) -> Iterator[Instruction]:
    return (instruction for block in loop.blocks for instruction in block.instructions)


def _taken(edges: Iterable[tuple[Block, Block]]) -> Iterator[Condition]:
    for source, target in edges:
        match source.terminator:
            case Branch(condition, if_true, if_false) if if_true is not if_false:
                yield condition, if_true is target


def _is_marked(loop: Loop, option: str) -> bool:
    module = loop.header.function.module
    nodes = {latch.terminator.metadata.get("llvm.loop", "") for latch in loop.latches}
    options = re.findall(r"!\d+", module.node(nodes.pop())) if len(nodes) == 1 else []
    return any(module.node(node) == f'!{{!"llvm.loop.{option}"}}' for node in options)
