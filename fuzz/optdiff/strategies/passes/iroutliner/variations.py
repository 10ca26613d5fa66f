"""Small changes to one copy of a function. Each keeps it valid, and does nothing if it cannot."""

import re
from copy import copy as shallow_copy
from dataclasses import replace
from itertools import combinations
from operator import ne

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.float_folding import rounded
from miniopt.analysis.shapes import mirror
from miniopt.ir import (
    I1,
    I16,
    VOID,
    Block,
    Branch,
    Builder,
    Call,
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantText,
    FCmp,
    Freeze,
    Function,
    GlobalVariable,
    ICmp,
    Instruction,
    IntType,
    Load,
    MemoryAccess,
    Phi,
    Predicate,
    Return,
    Select,
    Unreachable,
    Value,
    clone_function,
    constant_int,
    splat,
    zero,
)
from miniopt.ir.opcodes import INTEGER_COMMUTATIVE_OPCODES
from miniopt.transforms.ir_outliner.sharing import immediates
from optdiff.strategies.core.constants import interesting
from optdiff.strategies.core.ir_text import poison_flags
from optdiff.strategies.passes.iroutliner import config
from optdiff.strategies.passes.iroutliner.copies import Copy, is_data, protected_instructions
from optdiff.strategies.statements import floats
from optdiff.strategies.statements.integers import ARITHMETIC, BITWISE, DIVISIONS, SHIFTS

_ATTRIBUTES = ("noinline optnone", '"nooutline"', "nounwind", "mustprogress", "sspstrong", "")

# Operands


def _constant_uses(copy: Copy) -> dict[ConstantInt, list[Instruction]]:
    """Maps each constant that only changeable instructions use to its users."""
    uses: dict[ConstantInt, list[Instruction]] = {}
    for instruction in copy.function.instructions():
        for operand in instruction.operands:
            if isinstance(operand, ConstantInt):
                uses.setdefault(operand, []).append(instruction)
    return {c: users for c, users in uses.items() if copy.protected.isdisjoint(users)}


def _is_special(constant: ConstantInt) -> bool:
    """Tells whether the constant could be an exit code or an intrinsic's immediate flag."""
    return constant.type is I1 or (constant.type is I16 and constant.value < 3)


def _replace_constant(copy: Copy, special: bool) -> None:
    uses = _constant_uses(copy)
    if old := copy.pick([constant for constant in uses if _is_special(constant) == special]):
        width = old.type.width
        if special:
            value = old.value + 1
        elif any(user.opcode in (*SHIFTS, *DIVISIONS) for user in uses[old]):
            value = copy.choices.between(1, width - 1)
        elif any(isinstance(user, Call) and immediates(user) for user in uses[old]):
            value = old.value ^ 1  # an intrinsic takes only some values there
        else:
            value = interesting(copy.choices, width)
        for user in uses[old]:
            user.replace_operand(old, constant_int(width, value))


def other_constant(copy: Copy) -> None:
    _replace_constant(copy, special=False)


def other_special_constant(copy: Copy) -> None:
    _replace_constant(copy, special=True)


def other_literal(copy: Copy) -> None:
    """Replaces a floating-point constant, or one member of a constant vector or aggregate."""

    def changed(old: Constant) -> Constant:
        if isinstance(old, ConstantAggregate):
            members, index = list(old.elements), copy.choices.below(len(old.elements))
            members[index] = changed(members[index])
            return ConstantAggregate(old.type, tuple(members))
        if isinstance(old, ConstantInt):
            return constant_int(old.type, old.value ^ 1)
        return rounded(old.type, copy.choices.pick((1.0, 2.0, -0.5))) or old

    users = [i for i in copy.changeable() if i.opcode not in DIVISIONS and not immediates(i)]
    literals = [
        o for i in users for o in i.operands if isinstance(o, ConstantAggregate | ConstantText)
    ]
    if old := copy.pick(literals):
        new = changed(old)
        for user in users:
            user.replace_operand(old, new)


def constant_argument(copy: Copy) -> None:
    """Replaces an argument, which stays an input in the other copies, with a constant."""
    for argument in copy.function.arguments:
        is_compared = any(isinstance(user, ICmp) for user in argument.users or ())
        if isinstance(argument.type, IntType) and not is_compared and copy.choices.chance(0.5):
            value = interesting(copy.choices, argument.type.width)
            argument.replace_all_uses_with(constant_int(argument.type, value))
            return


def other_operand(copy: Copy) -> None:
    options = [
        (instruction, index)
        for instruction in copy.changeable()
        if not isinstance(instruction, Phi | ICmp)
        for index, operand in enumerate(instruction.operands)
        if is_data(operand.type) and index not in immediates(instruction)
        if not (index and instruction.opcode in DIVISIONS)
    ]
    if place := copy.pick(options):
        instruction, index = place
        if value := copy.pick(copy.available(instruction, instruction.operands[index].type)):
            instruction.set_operand(index, value)


def _swap_operands(instruction: Instruction, first: int = 0) -> None:
    left, right = instruction.operands[first : first + 2]
    instruction.set_operand(first, right)
    instruction.set_operand(first + 1, left)


def commute(copy: Copy) -> None:
    """Swaps operands, sometimes also those of a subtraction or an intrinsic, which must
    not match.
    """
    for instruction in copy.changeable():
        is_extreme = isinstance(instruction, Call) and instruction.calls("umin", "smax", "usub.sat")
        chance = 0.5 if instruction.opcode in INTEGER_COMMUTATIVE_OPCODES else 0.1
        is_pair = is_extreme or instruction.opcode in (
            *INTEGER_COMMUTATIVE_OPCODES,
            "sub",
            "fadd",
            "fmul",
        )
        if is_pair and copy.choices.chance(chance):
            _swap_operands(instruction)


def exchange_roles(copy: Copy) -> None:
    """Exchanges the two operands of a commutative operation in all later uses in its block."""
    pairs = [i for i in copy.changeable() if i.opcode in INTEGER_COMMUTATIVE_OPCODES]
    if pair := copy.pick(pairs):
        left, right = pair.operands
        siblings = pair.block.instructions
        for user in siblings[siblings.index(pair) + 1 :]:
            if user not in copy.protected and user.opcode not in DIVISIONS and not immediates(user):
                for index, operand in enumerate(list(user.operands)):
                    if operand is left or operand is right:
                        user.set_operand(index, right if operand is left else left)


def mirror_compare(copy: Copy) -> None:
    """Turns `a > b` into `b < a`. Sometimes a repeat starts there, so that both are inputs."""
    for compare in list(copy.function.instructions()):
        if isinstance(compare, ICmp | FCmp) and copy.choices.chance(config.MIRRORED_COMPARE):
            mirror(compare)
            if copy.choices.chance(config.REGION_STARTS_AT_COMPARE):
                Freeze(compare.operands[0]).insert_before(compare)


def other_global(copy: Copy) -> None:
    """Switches to another callee or global variable of the same type."""
    module = copy.function.module
    used = [
        item
        for item in module.globals.values()
        if any(user.function is copy.function for user in item.users)
        and not item.name.startswith("llvm.")
    ]
    match old := copy.pick(used):
        case Function(is_declaration=False):
            new: Value = clone_function(old, old.name)[0]
            assert isinstance(new, Function)
            other_constant(replace(copy, function=new, protected=protected_instructions(new)))
        case Function():
            new = declared = module.add(Function(old.name, old.function_type))
            declared.attributes = old.attributes
        case GlobalVariable():
            variable = shallow_copy(old)
            variable.users = []
            new = module.add(variable)
        case _:
            return
    for user in copy.function.instructions():
        user.replace_operand(old, new)


# What instructions promise


def other_flags(copy: Copy) -> None:
    allowed = {**poison_flags(copy.dialect), **dict.fromkeys(floats.ARITHMETIC, ("nnan", "ninf"))}
    flaggable = [i for i in copy.changeable() if allowed.get(i.opcode)]
    if instruction := copy.pick([i for i in flaggable if i.flags] or flaggable):
        added = copy.choices.pick(allowed[instruction.opcode]).split()
        instruction.flags = frozenset(() if instruction.flags else added)


def other_metadata(copy: Copy) -> None:
    """Changes most loads, as few of them end up in a region."""
    loads = [i for i in copy.changeable() if isinstance(i, Load) and isinstance(i.type, IntType)]
    nodes = copy.function.module.metadata
    for load in (load for load in loads if copy.choices.chance(config.CHANGED_LOAD_METADATA)):
        kind, name = copy.choices.pick(("range", "range", "noundef")), f"!{len(nodes)}"
        nodes[name] = f"!{{{load.type} 0, {load.type} 1}}" if kind == "range" else "!{}"
        load.metadata = {} if load.metadata else {kind: name}


def other_attributes(copy: Copy) -> None:
    if copy.choices.chance(config.LINKONCE_ODR):
        copy.function.keywords = ("linkonce_odr",)
    else:
        copy.function.attributes = tuple(copy.choices.pick(_ATTRIBUTES).split())


# Phis and outputs


def _phis(copy: Copy) -> list[Phi]:
    phis = [i for i in copy.changeable() if isinstance(i, Phi) and len(set(i.blocks)) > 1]
    # The phis of exits are the ones that an outliner has to merge, so they count more.
    return [phi for phi in phis if phi.block.name.startswith("out")] * 3 + phis


def _set_incoming(phi: Phi, source: Block, value: Value) -> None:
    for index, block in enumerate(phi.blocks):
        if block is source:
            phi.set_operand(index, value)


def _exchangeable_entries(
    copy: Copy,
) -> tuple[Phi, tuple[Value, Block], tuple[Value, Block]] | None:
    """Picks two entries of a phi whose values differ, and are each available on the other edge."""
    tree = DominatorTree(copy.function)
    options = [
        (phi, (mine, first), (theirs, second))
        for phi in _phis(copy)
        for (mine, first), (theirs, second) in combinations(phi.incoming, 2)
        if mine is not theirs
        and tree.is_available(mine, second.terminator)
        and tree.is_available(theirs, first.terminator)
    ]
    return copy.pick(options)


def swap_phi_values(copy: Copy) -> None:
    if entries := _exchangeable_entries(copy):
        phi, (mine, first), (theirs, second) = entries
        _set_incoming(phi, first, theirs)
        _set_incoming(phi, second, mine)


def swap_phi_blocks(copy: Copy) -> None:
    """Exchanges the blocks of two entries of a phi, so that its values keep their order."""
    if entries := _exchangeable_entries(copy):
        phi, (_, first), (_, second) = entries
        if phi.blocks.count(first) == phi.blocks.count(second) == 1:
            for value, block in list(phi.incoming):
                phi.remove_incoming(0)
                phi.add_incoming(value, {first: second, second: first}.get(block, block))


def reorder_phi(copy: Copy) -> None:
    """Reorders a phi's entries, or the phis of a block, which keeps the meaning."""
    if phi := copy.pick(_phis(copy)):
        if phi is not phi.block.instructions[0] and copy.choices.chance(0.5):
            phi.insert_before(phi.block.instructions[0])
        else:
            value, block = phi.incoming[0]
            phi.remove_incoming(0)
            phi.add_incoming(value, block)


def other_phi_value(copy: Copy) -> None:
    if phi := copy.pick(_phis(copy)):
        source = copy.choices.pick(phi.blocks)
        constants = [constant for constant in _constant_uses(copy) if constant.type is phi.type]
        if value := copy.pick([*copy.available(source.terminator, phi.type), *constants]):
            _set_incoming(phi, source, value)


def bypass_phi(copy: Copy) -> None:
    """Replaces a phi with a value that is available on every edge."""
    phi = copy.pick(_phis(copy))
    if phi and (value := copy.pick(copy.available(phi.block.instructions[0], phi.type))):
        phi.replace_all_uses_with(value)
        phi.erase()


def live_output(copy: Copy) -> None:
    """Adds a late use of a value, which makes it an output of the region that computes it."""
    blocks = copy.function.blocks
    late = [b for b in blocks if b.name.startswith("out") or isinstance(b.terminator, Return)]
    block = copy.choices.pick(late * 2 + blocks)
    end = block.terminator
    earlier = [value for value in copy.available(end) if isinstance(value, Instruction)]
    if not (value := copy.pick(earlier)):
        return
    result = end.value if isinstance(end, Return) else None
    are_integers = isinstance(value.type, IntType) and result and isinstance(result.type, IntType)
    if result and are_integers and copy.choices.chance(config.OUTPUT_IN_RETURN_VALUE):
        builder = Builder(end)
        end.set_operand(0, builder.binary("sub", result, builder.resize(value, result.type)))
    else:
        Builder(block.first_non_phi if value.block is not block else end).call_named(
            "show." + re.sub(r"\W+", "", str(value.type)), VOID, [value]
        )


def dead_output(copy: Copy) -> None:
    """Removes the uses of a value outside its block, so that it is no longer an output."""
    values = [
        value
        for value in copy.changeable()
        if is_data(value.type) and copy.protected.isdisjoint(value.users)
        if any(user.block is not value.block for user in value.users)
    ]
    if value := copy.pick(values):
        for user in value.uses:
            if user.block is not value.block:
                user.replace_operand(
                    value,
                    splat(value.type, 1)
                    if isinstance(value.type.scalar, IntType)
                    else zero(value.type),
                )


# Where a repeat stops


def other_detail(copy: Copy) -> None:
    """Changes a predicate, alignment, volatility or attribute, but keeps the opcode and types."""
    kinds = ICmp | MemoryAccess | Call
    match copy.pick([i for i in copy.changeable() if isinstance(i, kinds)]):
        case ICmp() as compare:
            # Those that differ in one letter are the likeliest to be taken for it.
            near = [p for p in Predicate if sum(map(ne, p, compare.predicate)) == 1]
            compare.predicate = copy.choices.pick([*Predicate, *near * 4])
        case MemoryAccess() as access if access.align > 1 and copy.choices.chance(0.5):
            access.align = 1
        case MemoryAccess() as access:
            access.flags ^= {"volatile"}
        case Call(type=IntType()) as call:
            call.result_attributes = () if call.result_attributes else ("noundef",)


def other_opcode(copy: Copy) -> None:
    family = (*ARITHMETIC, *BITWISE)
    if changed := copy.pick([i for i in copy.changeable() if i.opcode in family]):
        changed.opcode, changed.flags = copy.choices.pick(family), frozenset()


def insert_instruction(copy: Copy) -> None:
    """Inserts an instruction that the other copies lack."""
    position = copy.choices.pick([i for i in copy.function.instructions() if i.opcode != "phi"])
    if value := copy.pick(copy.available(position)):
        added = (
            Freeze(value) if copy.choices.chance(0.5) else Select(constant_int(1, 1), value, value)
        )
        added.insert_before(position)


def swap_targets(copy: Copy) -> None:
    if branch := copy.pick([i for i in copy.changeable() if isinstance(i, Branch)]):
        _swap_operands(branch, first=1)


def insert_barrier(copy: Copy) -> None:
    """Puts an unreachable block, which ends any region, before a block that preferably has phis."""
    blocks = copy.function.blocks
    if block := copy.pick([block for block in blocks[1:] if block.phis] * 3 + blocks[1:]):
        fence = copy.function.add_block(Block("fence"), after=blocks[blocks.index(block) - 1])
        fence.append(Unreachable())


def move_block(copy: Copy) -> None:
    """Moves a block to the end of the function, where a cold one would be."""
    blocks = copy.function.blocks
    if block := copy.pick(blocks[1:-1]):
        blocks.remove(block)
        blocks.append(block)


def cut_edge(copy: Copy) -> None:
    """Redirects an edge to an early return, which may leave a block or a whole loop unreachable."""
    function = copy.function
    sources = [b for b in function.blocks[1:] if b.terminator.opcode == "br"]
    if source := copy.pick([block for block in sources if block.terminator not in copy.protected]):
        target = copy.choices.pick(source.successors)
        stop = function.add_block(Block("stop"))
        stop.append(Return(zero(function.return_type)))
        source.terminator.replace_operand(target, stop)
        for phi in target.phis:
            while source in phi.blocks:
                phi.remove_incoming(phi.blocks.index(source))
            if not phi.blocks:
                copy.protected.discard(phi)
                phi.erase()
