"""Makes small changes to a module. They need not keep its meaning, and none brings in `undef`.

An action that does not apply changes nothing. One may leave the module invalid, since every
candidate is verified before it is tried.
"""

from collections.abc import Iterable
from itertools import count

from miniopt.analysis.cfg import preorder
from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import (
    NO_FLAGS,
    VOID,
    Argument,
    Attributes,
    BinaryOp,
    Block,
    Branch,
    Call,
    CallBase,
    Cast,
    Constant,
    Function,
    Global,
    GlobalVariable,
    ICmp,
    Instruction,
    Jump,
    Load,
    Module,
    Phi,
    Predicate,
    Return,
    ShuffleVector,
    Store,
    Switch,
    Type,
    Value,
    zero,
)
from optdiff.triage.reduce.constants import number

_FAST = frozenset({"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})


def new_argument(function: Function, type: Type) -> Value:
    """Returns a value that the optimizer knows nothing of; or, if the function has callers, a
    constant.
    """
    if function.users:
        return number(type, 1)
    taken = {value.name for value in (*function.arguments, *function.instructions())}
    argument = Argument(type, next(f"in{n}" for n in count() if f"in{n}" not in taken))
    _set_signature(function, [*function.arguments, argument], function.return_type)
    return argument


def _set_signature(function: Function, arguments: list[Argument], result: Type) -> None:
    if result is not function.return_type:
        function.result_attributes = ()
    function.set_arguments(arguments, result, function.function_type.variadic)


def _replace(instruction: Instruction, value: Value) -> None:
    if value is not instruction:
        instruction.replace_all_uses_with(value)
        instruction.erase()


def remove(instruction: Instruction) -> None:
    """Deletes it. Its users, if it has any, read a new argument."""
    if instruction.users:
        _replace(instruction, new_argument(instruction.function, instruction.type))
    else:
        instruction.erase()


def use_operand(index: int, instruction: Instruction) -> None:
    """Replaces it by one of its own operands."""
    operands = instruction.operands
    if index < len(operands) and operands[index].type is instruction.type:
        _replace(instruction, operands[index])


def use_constant(value: int, instruction: Instruction) -> None:
    _replace(instruction, number(instruction.type, value))


def use_earlier(distance: int, instruction: Instruction) -> None:
    """Replaces it by an earlier value of its type, from its own block or the arguments."""
    siblings = instruction.block.instructions
    before = [*instruction.function.arguments, *siblings[: siblings.index(instruction)]]
    alike = [value for value in before if value.type is instruction.type]
    if distance <= len(alike):
        _replace(instruction, alike[-distance])


def forward_store(load: Instruction) -> None:
    """Replaces a load by a value that is stored through the same pointer."""
    assert isinstance(load, Load)
    for store in load.pointer.uses:
        if isinstance(store, Store) and store.is_placed and store.value.type is load.type:
            return _replace(load, store.value)
    return None


def uncast_index(address: Instruction) -> None:
    """Has a getelementptr use its last index as it was before a cast, as any width will do."""
    index = address.operands[-1]
    if isinstance(index, Instruction) and index.opcode in ("zext", "sext", "trunc"):
        address.set_operand(len(address.operands) - 1, index.operands[0])


def return_at(instruction: Instruction) -> None:
    """Ends the function right after the instruction, with its value."""
    block = instruction.block
    index = max(block.instructions.index(instruction) + 1, len(block.phis))
    if instruction.function.users or index == len(block.instructions):
        return
    block.split(block.instructions[index])
    _set_terminator(block, Return(instruction))
    return_instead(instruction)


def return_instead(instruction: Instruction) -> None:
    """Makes every return give the instruction's value, or zero where that is not available."""
    function = instruction.function
    if function.users and instruction.type is not function.return_type:
        return
    dominators = DominatorTree(function)
    for block in function.blocks:
        if isinstance(block.terminator, Return):
            available = dominators.is_available(instruction, block.terminator)
            _set_terminator(block, Return(instruction if available else zero(instruction.type)))
    _set_signature(function, function.arguments, instruction.type)


def return_stored(store: Instruction) -> None:
    """Shows a value by returning it, in place of the store or call that showed it."""
    value = store.operands[0]
    if isinstance(value, Instruction):
        store.erase()
        return_instead(value)


def return_uncast(index: int, operation: Instruction) -> None:
    """Returns an operation as it would be on the source of the cast that feeds it."""
    cast = operation.operands[index]
    assert isinstance(cast, Cast)
    operands = [new_argument(operation.function, cast.source.type)] * 2
    operands[index] = cast.source
    uncast = BinaryOp(operation.opcode, operands[0], operands[1], operation.flags)
    return_instead(uncast.insert_before(operation))


def return_early(terminator: Instruction) -> None:
    type = terminator.function.return_type
    _set_terminator(terminator.block, Return(None if type is VOID else zero(type)))


def take_edge(index: int, terminator: Instruction) -> None:
    if index < len(terminator.successors):
        _set_terminator(terminator.block, Jump(terminator.successors[index]))


def drop_case(index: int, switch: Instruction) -> None:
    if isinstance(switch, Switch) and index < len(switch.cases):
        cases = switch.cases[:index] + switch.cases[index + 1 :]
        _set_terminator(switch.block, Switch(switch.condition, switch.default, cases))


def switch_to_branch(switch: Instruction) -> None:
    if isinstance(switch, Switch) and len(switch.cases) == 1:
        [(value, target)] = switch.cases
        test = ICmp(Predicate.EQ, switch.condition, value).insert_before(switch)
        _set_terminator(switch.block, Branch(test, target, switch.default))


def _set_terminator(block: Block, terminator: Instruction) -> None:
    """Replaces a block's terminator by one that may lose edges, but not gain any."""
    lost = block.successors
    for kept in terminator.successors:
        lost.remove(kept)
    for successor in lost:
        for phi in successor.phis:
            phi.remove_incoming(phi.blocks.index(block))
    block.terminator.erase()
    block.append(terminator)


def merge_successor(jump: Instruction) -> None:
    """Joins a block to the one that it jumps to, if nothing else leads there."""
    block, [target] = jump.block, jump.successors
    if target is block or len(target.predecessors) != 1:
        return
    for phi in target.phis:
        use_operand(0, phi)
    jump.erase()
    for successor in target.successors:
        for phi in successor.phis:
            phi.replace_block(target, block)
    for instruction in target.instructions:
        block.append(instruction)
    block.function.blocks.remove(target)


def skip_block(jump: Instruction) -> None:
    """Sends a block's predecessors straight to the block that it jumps to."""
    block, [target] = jump.block, jump.successors
    if target is block or block.instructions != [*block.phis, jump] or not block.users:
        return
    if any(not isinstance(user, Phi) for phi in block.phis for user in phi.users):
        return
    for phi in target.phis:
        value = phi.value_from(block)
        for source in block.predecessors:
            passed_on = isinstance(value, Phi) and value.block is block
            phi.add_incoming(value.value_from(source) if passed_on else value, source)  # type: ignore[attr-defined]
    block.replace_all_uses_with(target)
    erase_blocks([block])


def hoist(instruction: Instruction) -> None:
    """Moves it to the block that dominates its own, which may leave that one empty."""
    above = DominatorTree(instruction.function).immediate_dominator(instruction.block)
    if above is not None:
        instruction.insert_before(above.terminator)


def erase_block(terminator: Instruction) -> None:
    if not terminator.block.users and terminator.block is not terminator.function.entry:
        erase_blocks([terminator.block])


def erase_blocks(blocks: Iterable[Block]) -> None:
    """Deletes blocks that no other block leads to."""
    doomed = list(blocks)
    for block in doomed:
        _set_terminator(block, Return())
    for block in doomed:
        for instruction in block.instructions:
            if instruction.users:
                instruction.replace_all_uses_with(zero(instruction.type))
        block.erase()


def flags_of(instruction: Instruction) -> frozenset[str]:
    """Returns its flags, with `fast` spelled out."""
    flags = instruction.flags
    return flags - {"fast"} | _FAST if "fast" in flags else flags


def drop_flag(flag: str, instruction: Instruction) -> None:
    instruction.flags = flags_of(instruction) - {flag}


def drop_metadata(kind: str, instruction: Instruction) -> None:
    instruction.metadata = {k: node for k, node in instruction.metadata.items() if k != kind}


def drop_decorations(instruction: Instruction) -> None:
    """Takes away metadata, debug records and a call's attributes."""
    instruction.metadata = {}
    instruction.debug_records = ()
    if isinstance(instruction, CallBase):
        instruction.tail = ""
        instruction.attributes = instruction.result_attributes = ()
        instruction.argument_attributes = ((),) * len(instruction.arguments)


def drop_call_attribute(attribute: str, call: Instruction) -> None:
    assert isinstance(call, CallBase)

    def without(attributes: Attributes) -> Attributes:
        return tuple(other for other in attributes if other != attribute)

    call.attributes, call.result_attributes = map(
        without, (call.attributes, call.result_attributes)
    )
    call.argument_attributes = tuple(map(without, call.argument_attributes))


def set_opcode(opcode: str, instruction: Instruction) -> None:
    """Turns any operation on values of its own type into a binary one, or `sext` into `zext`."""
    operands = [value for value in instruction.operands if value.type is instruction.type]
    if opcode == "zext":
        instruction.opcode, instruction.flags = opcode, NO_FLAGS
    elif operands:
        plain = BinaryOp(opcode, operands[0], operands[-1]).insert_before(instruction)
        plain.name = instruction.name
        _replace(instruction, plain)


def set_predicate(predicate: Predicate, swap: bool, compare: Instruction) -> None:
    """Changes a predicate.

    If the new one is the inverse, the arms that it chooses are exchanged.
    """
    assert isinstance(compare, ICmp)
    if swap:
        compare.operands.reverse()
        compare.predicate = compare.predicate.swapped
    if predicate is compare.predicate.inverse:
        for user in compare.users:
            if user.opcode in ("br", "select"):
                user.operands[1:] = user.operands[:0:-1]
    compare.predicate = predicate


def free_operand(index: int, instruction: Instruction) -> None:
    """Replaces one operand by a new argument."""
    if index < len(instruction.operands):
        type = instruction.operands[index].type
        instruction.set_operand(index, new_argument(instruction.function, type))


def set_constant(index: int, value: Constant, instruction: Instruction) -> None:
    if index < len(instruction.operands) and instruction.operands[index].type is value.type:
        instruction.set_operand(index, value)


def set_mask(mask: Constant, shuffle: Instruction) -> None:
    assert isinstance(shuffle, ShuffleVector)
    shuffle.mask = mask


def merge_argument(distance: int, argument: Argument) -> None:
    """Gives its users an earlier argument of the same type."""
    arguments = argument.function.arguments
    alike = [a for a in arguments[: arguments.index(argument)] if a.type is argument.type]
    if distance <= len(alike):
        argument.replace_all_uses_with(alike[-distance])
        drop_argument(argument)


def drop_result(function: Function) -> None:
    """Makes a function return nothing, if no caller uses its result."""
    calls = [user for user in function.uses if isinstance(user, Call) and user.callee is function]
    if len(calls) != len(function.users) or any(call.users for call in calls):
        return
    for block in function.blocks:
        if isinstance(block.terminator, Return):
            _set_terminator(block, Return())
    _set_signature(function, function.arguments, VOID)
    for call in calls:
        call.type, call.function_type = VOID, function.function_type
        call.name, call.result_attributes = "", ()


def drop_argument(argument: Argument) -> None:
    """Takes an unused argument out of the function and of the calls to it."""
    function = argument.function
    calls = [user for user in function.uses if isinstance(user, Call) and user.callee is function]
    if argument.users or len(calls) != len(function.users):
        return
    index = function.arguments.index(argument)
    _set_signature(
        function, [a for a in function.arguments if a is not argument], function.return_type
    )
    for call in calls:
        arguments = call.arguments[:index] + call.arguments[index + 1 :]
        shorter = Call(function.function_type, function, arguments).insert_before(call)
        shorter.name, shorter.convention = call.name, call.convention
        _replace(call, shorter)


def drop_attribute(attribute: str | None, holder: Function | Argument) -> None:
    """Takes away one attribute, or with None all of them."""
    holder.attributes = tuple(a for a in holder.attributes if attribute not in (None, a))
    if isinstance(holder, Function) and attribute is None:
        holder.result_attributes = holder.address_keywords = holder.metadata = ()
        holder.suffix = ""


def publish(item: Global) -> None:
    """Gives a definition the default linkage, so that it is checked without its callers."""
    if "external" not in item.keywords:
        item.keywords = ()


def drop_body(function: Function) -> None:
    for instruction in function.instructions():
        instruction.drop_operands()
        del instruction.block
    function.blocks = []
    function.keywords = function.metadata = ()
    function.suffix = ""


def set_initializer(value: Constant, variable: GlobalVariable) -> None:
    variable.initializer = value


def make_plain(variable: GlobalVariable) -> None:
    """Takes away a variable's linkage, alignment and section."""
    publish(variable)
    variable.suffix = ""


def drop_target(field: str, module: Module) -> None:
    setattr(module, field, "")


def unreachable_blocks(function: Function) -> list[Block]:
    reachable = set(preorder(function))
    return [block for block in function.blocks if block not in reachable]
