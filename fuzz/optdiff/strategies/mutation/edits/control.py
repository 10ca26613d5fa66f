"""Edits of the control flow, which ask whether a rewrite assumes that a block is always reached."""

from collections.abc import Iterator
from functools import partial

from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import (
    I1,
    VOID,
    Alloca,
    Block,
    Branch,
    Constant,
    Function,
    Instruction,
    Jump,
    Phi,
    Return,
    Switch,
    zero,
)
from optdiff.strategies.mutation import sites
from optdiff.strategies.mutation.sites import Edit

_MOST_TARGETS = 4
_PADS = ("landingpad", "catchswitch", "catchpad", "cleanuppad")


def _join(source: Block, target: Block) -> None:
    """Gives the phis of `target` a value for one more edge from `source`."""
    for phi in target.phis:
        constant = next((v for v in phi.operands if isinstance(v, Constant)), zero(phi.type))
        phi.add_incoming(phi.value_from(source) if source in phi.blocks else constant, source)


def _redirect(terminator: Instruction, place: int, target: Block) -> None:
    source, old = terminator.block, terminator.operands[place]
    assert isinstance(old, Block)
    for phi in old.phis:
        phi.remove_incoming(phi.blocks.index(source))
    _join(source, target)
    terminator.set_operand(place, target)


def _fork(position: Instruction, target: Block | None) -> None:
    """Lets a new argument decide whether to go on at `position`, or at `target`, or to return."""
    block, function = position.block, position.function
    rest = block.split(position, "rest")
    if target is None:
        target = function.add_block(Block("early"))
        target.append(Return(None if function.return_type is VOID else zero(function.return_type)))
    _join(block, target)
    block.terminator.erase()
    block.append(Branch(sites.new_argument(function, I1), rest, target))


def _new_targets(source: Block, tree: DominatorTree) -> list[Block]:
    """Lists the blocks to which an edge makes no loop, and keeps every use dominated."""
    if not tree.is_reachable(source):
        return []
    earlier, pending = {source}, [source]
    while pending:
        found = [block for block in pending.pop().predecessors if block not in earlier]
        earlier.update(found)
        pending += found
    above = {source, *tree.ancestors(source)}
    return [
        block
        for block in source.function.blocks
        if block not in earlier
        and tree.is_reachable(block)
        and tree.immediate_dominator(block) in above
        and block.first_non_phi.opcode not in _PADS
    ][:_MOST_TARGETS]


def edges(function: Function) -> Iterator[Edit]:
    """Sends an edge to another block, or adds one."""
    tree = DominatorTree(function)
    for block in function.blocks:
        last = block.terminator
        if not isinstance(last, Jump | Branch | Switch | Return):
            continue
        for target in _new_targets(block, tree):
            for place, old in enumerate(last.operands):
                # A phi may not lose its last entry.
                if isinstance(old, Block) and old is not target and (old.users[1:] or not old.phis):
                    yield partial(_redirect, last, place, target)
            if not function.users:
                yield partial(_fork, last, target)


def early_exits(function: Function) -> Iterator[Edit]:
    """Moves the rest of a block under a condition, so that it no longer follows what precedes."""
    for block in function.blocks if not function.users else ():
        for before, item in zip(block.instructions, block.instructions[1:], strict=False):
            is_leading = isinstance(item, Phi | Alloca) or item.opcode in _PADS
            if not is_leading and not item.is_terminator and not isinstance(before, Alloca):
                yield partial(_fork, item, None)
