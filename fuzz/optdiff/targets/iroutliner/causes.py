"""Removes each known bug of LLVM's outliner from a module, by the smallest edit that does.

The regions stay similar and are still outlined, so that any other bug in them still shows.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise

from miniopt.analysis.cfg import preorder
from miniopt.analysis.shapes import mirror
from miniopt.context import PassContext
from miniopt.ir import (
    I1,
    VOID,
    BinaryOp,
    Block,
    Builder,
    Call,
    Constant,
    FCmp,
    Freeze,
    Function,
    ICmp,
    Instruction,
    Jump,
    Module,
    Phi,
    Unreachable,
    zero,
)
from miniopt.transforms.ir_outliner.attributes import unshared_promises
from miniopt.transforms.ir_outliner.departures import Bug, Departure, find_departures
from miniopt.transforms.ir_outliner.plans import Choice, choice_of
from miniopt.transforms.ir_outliner.selection import Options, select
from miniopt.transforms.ir_outliner.sharing import immediates


def take_out(bug: Bug, flags: Mapping[str, str], module: Module) -> None:
    selection = select(module, Options.from_context(PassContext(flags)))
    for departure in [found for found in find_departures(selection) if found.bug is bug]:
        REMOVALS[bug](departure)


def _instructions(departure: Departure) -> list[Instruction]:
    return [value for value in departure.culprits if isinstance(value, Instruction)]


def _block_apart(function: Function, name: str) -> Block:
    """Adds a last block that no repeated sequence can extend into."""
    function.add_block(Block("fence")).append(Unreachable())
    return function.add_block(Block(name))


def _drop_flags(departure: Departure) -> None:
    for instruction in _instructions(departure):
        instruction.flags &= {"inbounds"}  # the one flag that LLVM does compare


def _drop_metadata(departure: Departure) -> None:
    for instruction in _instructions(departure):
        instruction.metadata = {k: node for k, node in instruction.metadata.items() if k == "dbg"}


def _drop_promises(departure: Departure) -> None:
    function, promises = departure.regions[0].function, unshared_promises(departure.regions)
    function.attributes = tuple(a for a in function.attributes if a not in promises)


def _face_compares_one_way(departure: Departure) -> None:
    for compare in _instructions(departure):
        if isinstance(compare, ICmp | FCmp) and "g" in compare.predicate:
            mirror(compare)


def _hide_constants(departure: Departure) -> None:
    """Turns each region's counterpart of the constant into an input of that region."""
    numbers = departure.regions[0].numbers
    for number in {numbers[value] for value in departure.culprits if value in numbers}:
        for region in departure.regions:
            constant = region.values[number]
            if not isinstance(constant, Constant):
                continue
            hidden = region.function.entry.insert(0, Freeze(constant))
            for user in (*region.instructions, *region.exit_phis):
                for index, operand in enumerate(user.operands):
                    if operand is constant and index not in immediates(user):
                        user.set_operand(index, hidden)


def _align_operands(departure: Departure) -> None:
    """Gives commutative operations their operands in the first region's order."""
    first, *others = departure.regions
    for region in others:
        for model, instruction in zip(first.instructions, region.instructions, strict=True):
            if isinstance(model, BinaryOp) and (
                first.numbers[model.lhs] != region.numbers[instruction.operands[0]]
            ):
                instruction.operands.reverse()


def _equate_immediates(departure: Departure) -> None:
    """Makes the immediates equal, and hides the constant's other uses from LLVM."""
    _hide_constants(departure)
    for model in _instructions(departure):
        for call in model.callee.uses if isinstance(model, Call) else ():
            for index in immediates(model):
                call.set_operand(index, model.operands[index])


def _keep_alive(value: Instruction) -> None:
    """Adds a use that never runs, and that is never part of a repeat."""
    builder = Builder(value.function.add_block(Block("keep")))
    builder.store(value, builder.alloca(value.type))
    builder.insert(Unreachable())


def _count_outputs(departure: Departure) -> None:
    for value in _instructions(departure):
        _keep_alive(value)


def _store_at_every_exit(departure: Departure) -> None:
    """Makes an output of a value that comes before all exits, so that each exit stores it."""
    for region in departure.regions:
        head = region.blocks[0]
        first = [b for b in region.blocks if len(region.exits_dominated_by(b)) == region.exit_count]
        early = (i for i in region.instructions if i.block in first and i.type is not VOID)
        false = zero(I1)
        _keep_alive(next(early, None) or Builder(head.terminator).binary("or", false, false))


def _cut_dead_uses(departure: Departure) -> None:
    for value in _instructions(departure):
        reachable = set(preorder(value.function))
        for user in value.uses:
            places = user.blocks if isinstance(user, Phi) else [user.block] * len(user.operands)
            for index, place in enumerate(places):
                if user.operands[index] is value and place not in reachable:
                    user.set_operand(index, zero(value.type))
    # A dead block after a live one would still give the call an edge to wherever it leads.
    for region in departure.regions:
        reachable = set(preorder(region.function))
        for live, dead in pairwise(region.blocks):
            if live in reachable and dead not in reachable:
                region.function.add_block(Block("fence"), after=live).append(Unreachable())


def _enter_loops(departure: Departure) -> None:
    for region in departure.regions:
        header = region.blocks[0]
        entry = _block_apart(region.function, "entry")
        entry.append(Jump(header))
        for phi in header.phis:
            phi.add_incoming(zero(phi.type), entry)


def _equate_exit_phis(departure: Departure) -> None:
    """Reorders an exit phi like an earlier one that has all of its values."""
    earlier: dict[int, list[Choice]] = {}
    for region in departure.regions:
        for phi in region.exit_phis:
            choices = earlier.setdefault(region.targets.index(phi.block), [])
            choice = choice_of(phi, region)
            covering = (c for c in choices if dict(choice).keys() <= dict(c).keys())
            choices.append(model := next(covering, choice))
            for index, (value, block) in zip(region.entries_of(phi), model, strict=True):
                source = region.values[block]
                assert isinstance(source, Block)
                phi.set_operand(index, region.values[value])
                phi.blocks[index] = source
    _join_exit_phis(departure)


def _join_exit_phis(departure: Departure) -> None:
    """Merges the exit phis of a region that make the same choice into the first of them."""
    for region in departure.regions:
        firsts: dict[tuple[Block, Choice], Phi] = {}
        for phi in region.exit_phis:
            if phi.is_placed:
                first = firsts.setdefault((phi.block, choice_of(phi, region)), phi)
                if first is not phi:
                    phi.replace_all_uses_with(first)
                    phi.erase()


def _put_earlier_regions_last(departure: Departure) -> None:
    """Moves the earlier regions' phi entries last, so that removing them shifts no others."""
    for region in reversed(departure.regions):
        for phi in (phi for phi in region.exit_phis if phi in departure.culprits):
            for moved, index in enumerate(region.entries_of(phi)):
                value, block = phi.operands[index - moved], phi.blocks[index - moved]
                phi.remove_incoming(index - moved)
                phi.add_incoming(value, block)


def _split_back_edges(departure: Departure) -> None:
    """Gives each region's back edge a block of its own."""
    for header, latch in dict.fromkeys((r.blocks[0], r.blocks[-1]) for r in departure.regions):
        edge = _block_apart(header.function, "back")
        latch.terminator.replace_operand(header, edge)
        edge.append(Jump(header))
        for phi in header.phis:
            value = phi.value_from(latch)
            while latch in phi.blocks:
                phi.remove_incoming(phi.blocks.index(latch))
            phi.add_incoming(value, edge)


def _allow_optimization(departure: Departure) -> None:
    for function in departure.functions:
        function.attributes = tuple(a for a in function.attributes if a != "optnone")


REMOVALS: Mapping[Bug, Callable[[Departure], None]] = {
    Bug.LIFTED_IMMEDIATE: _equate_immediates,
    Bug.OUTLINED_OPTNONE: _allow_optimization,
    Bug.LIFTED_ELEMENT: _hide_constants,
    Bug.UNENTERED_PHI: _enter_loops,
    Bug.REVIVED_DEAD_CODE: _cut_dead_uses,
    Bug.UNCOUNTED_OUTPUT: _count_outputs,
    Bug.MERGED_FLAGS: _drop_flags,
    Bug.MERGED_METADATA: _drop_metadata,
    Bug.INHERITED_ATTRIBUTES: _drop_promises,
    Bug.MIRRORED_COMPARE: _face_compares_one_way,
    Bug.LIFTED_EXIT_CODE: _hide_constants,
    Bug.CONSTANTS_BY_POSITION: _align_operands,
    Bug.UNLIFTED_PHI_CONSTANT: _hide_constants,
    Bug.SHUFFLED_EXIT_PHI: _put_earlier_regions_last,
    Bug.PARTIAL_SCHEME: _store_at_every_exit,
    Bug.SKIPPED_SELECTOR: _store_at_every_exit,
    Bug.REPEATED_EXIT_PHI: _join_exit_phis,
    Bug.PHI_ORDER: _equate_exit_phis,
    Bug.SEVERED_BACK_EDGE: _split_back_edges,
}
"""The edit for each bug, with the narrowest edits first."""
