"""Puts a call in the place of a region.

entry:  one stack slot for each output
head:   ...before...
        lifetime.start, call, a load of each output, lifetime.end
        a branch on the exit code; or, if the only exit falls through, ...after...
"""

from miniopt.ir import (
    I32,
    PTR,
    VOID,
    Block,
    Branch,
    Builder,
    Call,
    Function,
    Instruction,
    Jump,
    Phi,
    Switch,
    Unreachable,
    Value,
    Zero,
    constant_int,
    with_suffix,
)
from miniopt.transforms.ir_outliner.bodies import exit_codes
from miniopt.transforms.ir_outliner.regions import Region, Span
from miniopt.transforms.ir_outliner.sharing import Sharing


def replace_with_call(
    region: Region, sharing: Sharing, callee: Function, reloads: dict[Value, Value]
) -> None:
    """Replaces the region. `reloads` maps the outputs of regions replaced so far to their loads.

    It follows `IROutliner::extractSection` and `replaceCalledFunction`.
    """
    span = Span(region.instructions)  # a neighbour's replacement may have moved them
    head, last = span.blocks[0], span.blocks[-1]
    before = head.instructions[: head.instructions.index(span.instructions[0])]
    after = last.instructions[last.instructions.index(span.instructions[-1]) + 1 :]
    head.instructions = before
    passed = [region.values[number] for number in sharing.parameters]
    arguments = [reloads.get(value, value) for value in passed]
    call, loads = _emit_call(head, callee, arguments, region, sharing)
    _update_exit_phis(span, loads)
    for instruction in span.instructions:
        instruction.drop_operands()
    for output, load in loads.items():
        if output in region.inside:
            output.replace_all_uses_with(load)
            reloads[output] = load
    for instruction in span.instructions:
        del instruction.block
        instruction.erase()
    _leave(span, call, after)
    gone = set(span.blocks[1:])
    head.function.blocks = [block for block in head.function.blocks if block not in gone]


def _emit_call(
    head: Block, callee: Function, arguments: list[Value], region: Region, sharing: Sharing
) -> tuple[Call, dict[Instruction, Value]]:
    """Returns the new call, and the load of each output.

    It follows `CodeExtractor::emitReplacerCall`.
    """
    builder, entry = Builder(head), head.function.entry
    slots: list[Value] = []
    for output in region.outputs:
        top = Builder(entry.instructions[0] if entry.instructions else entry)
        slots.append(top.alloca(output.type, with_suffix(output.name, ".loc")))
    for slot in slots:
        builder.call_named("llvm.lifetime.start.p0", VOID, [slot])
    unused = [Zero(PTR)] * (sharing.plan.pointer_count - len(slots))
    selector = [constant_int(I32, sharing.selectors[region])] * sharing.has_selector
    call = builder.call(callee, [*arguments, *slots, *unused, *selector], "targetBlock")
    call.argument_attributes = tuple(parameter.attributes for parameter in callee.arguments)
    places = (i.metadata["dbg"] for i in region.instructions if "dbg" in i.metadata)
    if place := next(places, None):
        call.metadata = {"dbg": place}
    loads: dict[Instruction, Value] = {
        output: builder.load(output.type, slot, with_suffix(output.name, ".reload"))
        for output, slot in zip(region.outputs, slots, strict=True)
    }
    for slot in slots:
        builder.call_named("llvm.lifetime.end.p0", VOID, [slot])
    return call, loads


def _update_exit_phis(span: Span, loads: dict[Instruction, Value]) -> None:
    """Updates the exits' phis, since every exit is now one edge from the head.

    It follows `severSplitPHINodesOfExits`.
    """
    for phi in [phi for target in span.targets for phi in target.phis]:
        entries = span.entries_of(phi)
        if phi in loads:
            for index in reversed(entries):
                _remove_by_swapping(phi, index)
            phi.add_incoming(loads[phi], span.blocks[0])
        else:
            phi.blocks[entries[0]] = span.blocks[0]


def _remove_by_swapping(phi: Phi, index: int) -> None:
    """Removes a phi's entry by moving the last one into the gap.

    It follows `PHINode::removeIncomingValue`.
    """
    phi.set_operand(index, phi.operands[-1])
    phi.blocks[index] = phi.blocks[-1]
    phi.remove_incoming(len(phi.blocks) - 1)


def _leave(span: Span, call: Call, after: list[Instruction]) -> None:
    """Ends the head, and finds a place for the instructions that followed the region.

    It follows `reattachCandidate`.
    """
    head, last = span.blocks[0], span.blocks[-1]
    rest, targets = head, list(span.targets)
    if after and targets:
        rest = head.function.add_block(Block(with_suffix(head.name, "_after_outline")), after=last)
        targets.append(rest)
    match targets:
        case [] if not after:
            head.append(Unreachable())
        case [only]:
            head.append(Jump(only))
        case [if_true, if_false]:
            head.append(Branch(call, if_true, if_false))
        case [*others, default]:
            cases = zip(exit_codes(len(targets)), others, strict=False)
            head.append(Switch(call, default, list(cases)))
    for instruction in after:
        rest.append(instruction)
    for successor in rest.successors if after else ():
        for phi in successor.phis:
            phi.replace_block(last, rest)
