"""Edits of a whole function: a loop around it, or another function inside it."""

from itertools import takewhile

from miniopt.ir import (
    I8,
    VOID,
    Alloca,
    Block,
    Branch,
    Builder,
    Function,
    IntType,
    Jump,
    Phi,
    Predicate,
    Return,
    Type,
    constant_int,
)
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.constants import interesting
from optdiff.strategies.mutation import sites


def wrap_in_loop(choices: Choices, function: Function) -> bool:
    """Runs the body a few times. One argument becomes a phi: an induction, or the last result."""
    returns = [item for item in function.instructions() if isinstance(item, Return)]
    integers = [argument for argument in function.arguments if isinstance(argument.type, IntType)]
    if not returns or not integers:
        return False
    entry, argument = function.entry, choices.pick(integers)
    assert isinstance(argument.type, IntType)
    allocas = list(takewhile(lambda item: isinstance(item, Alloca), entry.instructions))
    if any(argument in alloca.operands for alloca in allocas):
        return False
    header = entry.split(entry.instructions[len(allocas)], "again")
    latch, exit = function.add_block(Block("latch")), function.add_block(Block("done"))
    carried, iterations = header.insert(0, Phi(argument.type)), header.insert(0, Phi(I8))
    argument.replace_all_uses_with(carried)
    result = _join_returns(returns, latch, function.return_type)
    builder = Builder(latch)
    if result and isinstance(result.type, IntType) and choices.chance(0.5):
        step = builder.resize(result, argument.type)
    else:
        step = constant_int(argument.type, interesting(choices, argument.type.width))
    flags = frozenset(choices.pick(("", "", "nsw", "nuw")).split())
    following = builder.binary("add", carried, step, flags=flags)
    iteration = builder.binary("add", iterations, constant_int(I8, 1))
    more = builder.icmp(Predicate.ULT, iteration, constant_int(I8, choices.between(2, 6)))
    builder.insert(Branch(more, header, exit))
    exit.append(Return(result))
    start = constant_int(argument.type, 0) if choices.chance(0.3) else argument
    for phi, first, later in (
        (carried, start, following),
        (iterations, constant_int(I8, 0), iteration),
    ):
        phi.add_incoming(first, entry)
        phi.add_incoming(later, latch)
    return True


def _join_returns(returns: list[Return], target: Block, type: Type) -> Phi | None:
    """Turns returns into jumps to `target`, and gives the phi of their values."""
    result = None if type is VOID else target.insert(0, Phi(type))
    for instruction in returns:
        block = instruction.block
        if result and instruction.value:
            result.add_incoming(instruction.value, block)
        instruction.erase()
        block.append(Jump(target))
    return result


def can_donate(donor: Function) -> bool:
    """Tells whether it takes and gives integers, and refers to nothing but intrinsics."""
    types = (donor.return_type, *donor.function_type.parameters)
    return (
        all(isinstance(type, IntType) for type in types)
        and all(
            item is donor or item.name.startswith("llvm.") for item in donor.module.globals.values()
        )
        and not donor.users
        and not donor.module.named_types
        and any(isinstance(item, Return) for item in donor.instructions())
        and not any(isinstance(item, Alloca) for item in donor.instructions())
    )


def splice(choices: Choices, function: Function, donor: Function) -> bool:
    """Passes one operand through the body of `donor`, which is taken apart for it."""
    uses = [use for use in sites.free_uses(function) if isinstance(use.value.type, IntType)]
    if not uses:
        return False
    use = choices.pick(uses)
    old, position = use.value, use.position
    scope = [value for value in sites.available(position) if isinstance(value.type, IntType)]
    for number, parameter in enumerate(donor.arguments):
        given = choices.pick(scope) if scope and (number or old.users is None) else old
        parameter.replace_all_uses_with(Builder(position).resize(given, parameter.type))
    before = position.block
    after = before.split(position, "rest")
    before.terminator.set_operand(0, donor.entry)
    for block in reversed(donor.blocks):
        function.add_block(block, after=before)
    instructions = list(donor.instructions())
    for instruction in instructions:
        instruction.metadata = {}
    returns = [instruction for instruction in instructions if isinstance(instruction, Return)]
    result = _join_returns(returns, after, donor.return_type)
    assert result is not None
    use.set(Builder(position).resize(result, old.type))
    return True
