"""The common rules of LLVM's InstSimplify for integers, and the sweep that applies them.

A rule never creates an instruction: it finds an existing value, or a constant, that refines one.
"""

from miniopt.analysis.effects import has_side_effects, intrinsic_name
from miniopt.analysis.known_bits import RuleQuery
from miniopt.analysis.shapes import equals
from miniopt.ir import Alloca, Call, Function, Instruction, Poison, Value
from miniopt.transforms.instsimplify.dispatch import RuleSimplifier


def simplify_function(function: Function) -> None:
    """Simplifies block by block, in one sweep as LLVM does.

    It follows `SimplifyInstructionsInBlock`.
    """
    for block in function.blocks:
        again: dict[Instruction, None] = {}
        for instruction in block.instructions[:-1]:
            if instruction not in again:
                _visit(instruction, again)
        while again:
            _visit(again.popitem()[0], again)


def _visit(instruction: Instruction, again: dict[Instruction, None]) -> None:
    """This follows LLVM's `simplifyAndDCEInstruction`."""
    if _is_dead(instruction):
        operands = list(instruction.operands)
        instruction.erase()
        again.update((o, None) for o in operands if isinstance(o, Instruction) and _is_dead(o))
    elif simpler := RuleSimplifier(RuleQuery(None, instruction)).instruction(instruction):
        again.update((user, None) for user in instruction.uses if user is not instruction)
        # Only in unreachable code can an instruction be its own simplest form.
        instruction.replace_all_uses_with(
            Poison(simpler.type) if simpler is instruction else simpler
        )
        if _is_dead(instruction):
            instruction.erase()


def _is_dead(instruction: Instruction) -> bool:
    """This follows LLVM's `isInstructionTriviallyDead`."""
    if instruction.users or instruction.is_terminator:
        return False
    if isinstance(instruction, Call) and intrinsic_name(instruction) == "assume":
        return equals(instruction.operands[0], 1) and not instruction.bundles
    if _marks_lifetime(instruction):
        slot = instruction.operands[-2]
        return isinstance(slot, Alloca) and all(map(_marks_lifetime, slot.users))
    return not has_side_effects(instruction)


def _marks_lifetime(value: Value) -> bool:
    return intrinsic_name(value).startswith("lifetime.")
