"""Finds whether a value is sure not to be poison, or sure not to be undef."""

from collections.abc import Iterator
from itertools import islice

from miniopt.analysis import effects
from miniopt.analysis.known_bits.query import Query
from miniopt.ir import (
    Argument,
    Block,
    Branch,
    CallBase,
    Constant,
    ConstantExpr,
    Freeze,
    Instruction,
    Load,
    Phi,
    Poison,
    Switch,
    Undef,
    Value,
    lanes_of,
)

# LLVM follows this many instructions to find a use that would be undefined behaviour.
_LOOKAHEAD = 31


_DEFINING = ("noundef", "dereferenceable")
Hazards = tuple[type[Poison | Undef], ...]


def is_defined(query: Query, value: Value, hazards: Hazards) -> bool:
    """This follows LLVM's `isGuaranteedNotToBeUndefOrPoison`."""
    if query.budget <= 0:
        return False
    match value:
        case Constant():
            unsafe = (*hazards, ConstantExpr)
            return not any(isinstance(lane, unsafe) for lane in lanes_of(value) or [value])
        case Argument() if any(text.startswith(_DEFINING) for text in value.attributes):
            return True
        case Instruction() if _is_defined_by_itself(query.deeper, value, hazards):
            return True
    # Poison spreads to the results that it is used for, and undef need not.
    poison = Undef not in hazards
    return causes_ub_soon(value, poison) or _was_branched_on(query, value, poison)


def _is_defined_by_itself(query: Query, value: Instruction, hazards: Hazards) -> bool:
    match value:
        case Freeze():
            return True
        case Load():
            return "noundef" in value.metadata
        case CallBase() if "noundef" in effects.result_attributes(value):
            return True
        case Phi():
            return all(
                incoming is value or is_defined(query.moved(block.terminator), incoming, hazards)
                for incoming, block in value.incoming
            )
    # A flag can make poison but not undef, which only the unknown can.
    unknown = isinstance(value, CallBase) and not effects.intrinsic_name(value)
    if unknown or (Poison in hazards and effects.can_create_poison(value)):
        return False
    return all(is_defined(query, operand, hazards) for operand in value.operands)


def causes_ub_soon(value: Value, poison: bool) -> bool:
    """Tells whether the code that is sure to follow has UB if the value is undef or poison.

    It follows `programUndefinedIfUndefOrPoison`.
    """
    poisoned = {value}
    for instruction in islice(_sure_to_follow(value, across_blocks=poison), _LOOKAHEAD):
        if not poisoned.isdisjoint(effects.operands_that_must_be_defined(instruction, poison)):
            return True
        sources = poisoned.intersection(instruction.operands) if poison else ()
        if any(effects.propagates_poison(instruction, source) for source in sources):
            poisoned.add(instruction)
    return False


def _sure_to_follow(value: Value, across_blocks: bool) -> Iterator[Instruction]:
    assert isinstance(value, Instruction | Argument)
    block = value.block if isinstance(value, Instruction) else value.function.entry
    start = block.instructions.index(value) + 1 if isinstance(value, Instruction) else 0
    seen: set[Block] = set()
    while block not in seen:
        seen.add(block)
        for instruction in block.instructions[start : start + _LOOKAHEAD]:
            yield instruction
            if not effects.always_continues(instruction):
                return
        if not across_blocks or len(block.successors) != 1:
            return
        block = block.successors[0]
        start = len(block.phis)


def _was_branched_on(query: Query, value: Value, poison: bool) -> bool:
    """Tells whether a branch that control has passed would have had undefined behaviour."""
    if query.at is None or query.assumptions is None:
        return False
    conditions = [value, *(u for u in value.uses if poison and effects.propagates_poison(u, value))]
    dominators = query.assumptions.dominators
    return dominators.is_reachable(query.at.block) and any(
        isinstance(user, Branch | Switch)
        and dominators.strictly_dominates(user.block, query.at.block)
        for condition in conditions
        for user in condition.uses
    )
