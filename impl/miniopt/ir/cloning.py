"""Copies function bodies."""

from collections.abc import Mapping

from miniopt.ir.instructions import Phi
from miniopt.ir.module import Argument, Block, Function
from miniopt.ir.values import DebugRecord, Value


def clone_function(
    function: Function, name: str, replacements: Mapping[Value, Value] | None = None
) -> tuple[Function, dict[Value, Value]]:
    """Adds a copy to the same module. Gives it, and the copy of each local value."""
    clone = Function(name)
    for field in ("keywords", "convention", "result_attributes", "attributes", "suffix"):
        setattr(clone, field, getattr(function, field))
    copies = dict(replacements or {})
    arguments = [Argument(argument.type, argument.name) for argument in function.arguments]
    for old, new in zip(function.arguments, arguments, strict=True):
        new.attributes, copies[old] = old.attributes, new
    clone.set_arguments(arguments, function.return_type, function.function_type.variadic)
    blocks = {block: clone.add_block(Block(block.name)) for block in function.blocks}
    copies.update(blocks.items())
    pairs = [(old, blocks[old.block].append(old.clone())) for old in function.instructions()]
    copies.update(pairs)
    for original, copy in pairs:
        copy.name = original.name
        for index, operand in enumerate(original.operands):
            if operand in copies:
                copy.set_operand(index, copies[operand])
        if isinstance(copy, Phi):
            copy.blocks = [blocks[block] for block in copy.blocks]
        copy.debug_records = [
            DebugRecord(record.pieces, [copies.get(value, value) for value in record.values])
            for record in original.debug_records
        ]
    return function.module.add(clone), copies
