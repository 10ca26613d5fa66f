"""Chooses the instructions that sink into the two arms of a new branch."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from miniopt.analysis.effects import call_attributes, has_side_effects
from miniopt.analysis.known_bits import RuleQuery
from miniopt.ir import (
    Block,
    CallBase,
    Freeze,
    Instruction,
    Load,
    Phi,
    Select,
    Value,
    attribute_value,
)
from miniopt.transforms.select_optimize.departures import Departure
from miniopt.transforms.select_optimize.groups import Group
from miniopt.transforms.select_optimize.scope import Scope
from miniopt.transforms.select_optimize.slices import exclusive_slice


class Sinker:
    """Chooses what to sink in one function, while its groups are converted one after another."""

    def __init__(self, scope: Scope, groups: Sequence[Group]) -> None:
        self._scope = scope
        self._frequencies = dict(scope.frequencies)
        self._origins: dict[Block, Block] = {}
        self._waiting = {member.instruction: group for group in groups for member in group.members}
        # A compare that a group reaches through a shifted sign bit does not count it as a user.
        self._sign_tests = {
            group.condition for group in groups for member in group.members if member.shifts_sign
        }

    def finish(self, group: Group, start: Block, end: Block, arms: Iterable[Block]) -> None:
        """Takes note of a conversion. As in LLVM, the new arms have no frequency."""
        self._frequencies[end] = self._frequencies.get(start, 0)
        self._origins.update(dict.fromkeys((end, *arms), self._origins.get(start, start)))
        for member in group.members:
            del self._waiting[member.instruction]

    def arm(self, group: Group, side: bool) -> list[Instruction]:
        """Returns what sinks into one arm, with the selects' slices interleaved to spread out
        chains.

        It follows `convertProfitableSIGroups`.
        """
        slices = [
            self._slice(group, member.instruction, member.value_when(side))[::-1]
            for member in group.members
            if member.is_select
        ]
        return [item for turn in zip_longest(*slices) for item in turn if item]

    def _slice(self, group: Group, select: Instruction, root: Value | None) -> list[Instruction]:
        bases = {member.base for member in group.members if not member.is_select}

        def admits(instruction: Instruction) -> bool:
            if instruction.opcode == "landingpad":
                return self._depart(Departure.SINKS_PAD, instruction)
            if not _can_sink(instruction, select):
                return False
            owner = self._waiting.get(instruction)
            if owner is group:  # its value is needed on both sides, but it is about to be erased
                if instruction is group.first:
                    self._depart(Departure.SINKS_OWN_MEMBER, instruction)
                return True
            if instruction in bases:
                return self._depart(Departure.SINKS_OWN_MEMBER, instruction)
            if (owner and len(owner.members) > 1) or instruction in self._sign_tests:
                return self._depart(Departure.SINKS_OTHER_GROUP, instruction)
            if _differs_each_time(instruction) and self._repeats(instruction, select):
                freezes = instruction.opcode == "freeze"
                bug = Departure.SINKS_FREEZE if freezes else Departure.SINKS_ALLOCA
                return self._depart(bug, instruction)
            return True

        return exclusive_slice(root, lambda block: self._frequencies.get(block, 0), admits)

    def _repeats(self, instruction: Instruction, select: Instruction) -> bool:
        """Tells whether it would run more than once, were it moved to the select."""
        old, new = (self._origins.get(i.block, i.block) for i in (instruction, select))
        loop = self._scope.loops.loop_of(new)
        return loop is not None and old not in loop

    def _depart(self, bug: Departure, instruction: Instruction) -> bool:
        self._scope.depart(bug, instruction)
        return False


def _differs_each_time(instruction: Instruction) -> bool:
    if isinstance(instruction, Freeze):
        return not RuleQuery(None, None).is_well_defined(instruction.source)
    return instruction.opcode == "alloca"


def _can_sink(instruction: Instruction, select: Instruction) -> bool:
    """This follows LLVM's `getExclBackwardsSlice` and `isSafeToSinkLoad`."""
    if isinstance(instruction, Select | Phi) or instruction.is_terminator:
        return False
    if has_side_effects(instruction):
        return False
    if not _accesses(instruction, "read"):
        return True
    if instruction.block is not select.block:
        return False
    siblings = select.block.instructions
    between = siblings[siblings.index(instruction) : siblings.index(select)]
    return bool(between) and not any(_accesses(item, "write") for item in between)


def _accesses(instruction: Instruction, how: str) -> bool:
    if isinstance(instruction, CallBase):
        return how in (attribute_value(call_attributes(instruction), "memory") or "readwrite")
    return has_side_effects(instruction) or (how == "read" and isinstance(instruction, Load))
