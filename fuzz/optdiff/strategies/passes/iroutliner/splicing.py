"""Joins two copies of a function into one, so that a function repeats itself."""

from miniopt.ir import (
    I1,
    Alloca,
    Block,
    Branch,
    Builder,
    Function,
    IntType,
    Jump,
    Phi,
    Return,
    Unreachable,
    Value,
)
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.passes.iroutliner import config


def splice(choices: Choices, host: Function, guest: Function) -> None:
    """Moves `guest`, which has the same signature, into `host`: after it or beside it."""
    slots = [i for i in guest.entry.instructions if isinstance(i, Alloca)]
    arguments: list[Value] = list(host.arguments)
    if choices.chance(0.5):
        result = _gather_returns(choices, host, host.blocks)
        if arguments[0].type is result.type and choices.chance(0.5):
            arguments[0] = result
        result.block.append(Jump(guest.entry))
        for end in _returns(guest.blocks) if isinstance(result.type, IntType) else ():
            end.set_operand(0, Builder(end).binary("sub", end.operands[0], result))
        _adopt(host, guest.blocks)
    else:
        fork = Block("fork")
        fork.function = host
        test = Builder(fork).resize(arguments[0], I1)
        fork.append(Branch(test, host.entry, guest.entry))
        slots += [i for i in host.entry.instructions if isinstance(i, Alloca)]
        host.blocks.insert(0, fork)
        if choices.chance(config.BARRIER_BETWEEN_COPIES):
            host.add_block(Block("fence")).append(Unreachable())
        _adopt(host, guest.blocks)
        result = _gather_returns(choices, host, host.blocks)
        result.block.append(Return(result))
    for old, new in zip(guest.arguments, arguments, strict=True):
        old.replace_all_uses_with(new)
    for slot in slots:
        slot.insert_before(host.entry.instructions[0])
    del host.module.globals[guest.name]


def _returns(blocks: list[Block]) -> list[Return]:
    return [end for block in blocks if isinstance(end := block.terminator, Return)]


def _adopt(host: Function, blocks: list[Block]) -> None:
    for block in blocks:
        host.add_block(block)


def _gather_returns(choices: Choices, host: Function, blocks: list[Block]) -> Phi:
    """Turns the returns into jumps to a new last block, which is left open. Gives its phi."""
    ends = _returns(blocks)
    if choices.chance(0.5):
        host.add_block(Block("fence")).append(Unreachable())
    join = host.add_block(Block("out"))
    result = join.append(Phi(host.return_type, [(end.operands[0], end.block) for end in ends]))
    for end in ends:
        Jump(join).insert_before(end)
        end.erase()
    return result
