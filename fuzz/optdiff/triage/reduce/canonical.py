"""Decides which of two cases is the simpler, and gives a reduced case its one spelling."""

from itertools import chain, count
from string import ascii_lowercase

from miniopt.analysis.cfg import reverse_postorder
from miniopt.ir import (
    COMMUTATIVE_OPCODES,
    VOID,
    CallBase,
    Constant,
    FloatType,
    Function,
    GlobalVariable,
    ICmp,
    Instruction,
    IntType,
    Module,
    Phi,
    Predicate,
    ShuffleVector,
    Value,
    VectorType,
    load_module,
)
from optdiff.triage.reduce.actions import flags_of
from optdiff.triage.reduce.constants import oddness

# Simplest first. An operation, predicate or width that a bug does not need becomes the first of
# these that keeps the bug, so the ones that remain in a reduced case say something about it.
OPCODE_ORDER = ("add", "xor", "and", "or")
PREDICATE_ORDER = tuple(
    map(Predicate, ("eq", "ult", "slt", "ne", "ugt", "sgt", "ule", "sle", "uge", "sge"))
)
WIDTH_ORDER = (8, 16, 32, 64)
PLAIN_FLOAT = FloatType("float")


def width_rank(width: int) -> int:
    return WIDTH_ORDER.index(width) if width in WIDTH_ORDER else len(WIDTH_ORDER) + width


def read(text: str) -> Module:
    """Reads a module without its file name and the attributes that LLVM gives intrinsics."""
    module = load_module(text)
    module.directives = [d for d in module.directives if not d.startswith("source_filename")]
    for function in module.functions:
        if function.name.startswith("llvm."):
            function.attributes = function.result_attributes = ()
            for argument in function.arguments:
                argument.attributes = ()
    return module


def size(module: Module) -> int:
    """Returns the number of instructions."""
    return sum(len(block.instructions) for f in module.definitions for block in f.blocks)


def values_of(module: Module) -> list[Value]:
    return [v for f in module.definitions for v in (*f.arguments, *f.instructions())]


def widths_of(module: Module) -> set[int]:
    scalars = {value.type.scalar for value in values_of(module)}
    return {scalar.width for scalar in scalars if isinstance(scalar, IntType)}


def weight(module: Module) -> tuple[int, ...]:
    """Measures a module. The measure falls with every accepted edit, so a reduction ends."""
    functions = module.functions
    code = [item for function in functions for item in function.instructions()]
    arguments = [argument for function in module.definitions for argument in function.arguments]
    operands = [value for item in code for value in item.operands]
    constants = [odd for odd in map(oddness, operands) if odd is not None]
    masks = (item.mask for item in code if isinstance(item, ShuffleVector))
    tables = map(oddness, (*masks, *(variable.initializer for variable in module.variables)))
    types = [value.type for value in values_of(module)]
    decorations = sum(map(_decorations, code)) + sum(len(a.attributes) for a in arguments)
    for f in functions:
        decorations += len((*f.attributes, *f.result_attributes, *f.keywords, *f.metadata))
        decorations += len(f.address_keywords)
    decorations += sum(len(v.keywords) + bool(v.suffix) for v in module.variables)
    return (
        len(code) + sum(item.opcode == "switch" for item in code),
        sum(item.opcode == "switch" for item in code),
        sum(len(item.successors) for item in code),
        sum(type.count for type in {*types} if isinstance(type, VectorType)),
        sum(map(_rank, code)),
        len(module.globals) + decorations + bool(module.triple) + bool(module.datalayout),
        sum(width_rank(width) + 1 for width in widths_of(module)),
        len({t.scalar for t in types if isinstance(t.scalar, FloatType)} - {PLAIN_FLOAT}),
        len(constants) + sum(isinstance(value, GlobalVariable) for value in operands),
        sum(function.return_type is not VOID for function in module.definitions),
        len(arguments),
        sum(constants) + sum(odd or 0 for odd in tables),
    )


def _decorations(instruction: Instruction) -> int:
    total = len((*flags_of(instruction), *instruction.metadata, *instruction.debug_records))
    if isinstance(instruction, CallBase):
        total += len((*instruction.attributes, *instruction.result_attributes))
        total += sum(map(len, instruction.argument_attributes)) + bool(instruction.tail)
    return total


def _rank(instruction: Instruction) -> int:
    if isinstance(instruction, ICmp):
        return PREDICATE_ORDER.index(instruction.predicate)
    if instruction.opcode in OPCODE_ORDER:
        return OPCODE_ORDER.index(instruction.opcode)
    return len(OPCODE_ORDER) + (instruction.opcode == "sext") - (instruction.opcode == "fadd")


def reorder(module: Module) -> None:
    """Puts blocks in reverse postorder, constants on the right and arguments in order of use."""
    for function in module.definitions:
        function.blocks = list(dict.fromkeys([*reverse_postorder(function), *function.blocks]))
        place = {block: index for index, block in enumerate(function.blocks)}
        for item in function.instructions():
            if isinstance(item, Phi):
                pairs = sorted(item.incoming, key=lambda pair: place[pair[1]])
                item.operands, item.blocks = [v for v, _ in pairs], [b for _, b in pairs]
            elif item.opcode in COMMUTATIVE_OPCODES:
                item.operands.sort(key=lambda value: isinstance(value, Constant))
        if not function.users:
            used = [value for item in function.instructions() for value in item.operands]
            order = dict.fromkeys(a for v in used for a in function.arguments if a is v)
            arguments = list(order | dict.fromkeys(function.arguments))
            function.set_arguments(arguments, function.return_type, function.function_type.variadic)


def rename_locals(module: Module) -> None:
    for function in module.definitions:
        letters = chain(ascii_lowercase, (f"a{n}" for n in count(1)))
        for argument, name in zip(function.arguments, letters, strict=False):
            argument.name = name
        for number, block in enumerate(function.blocks):
            block.name = f"bb{number}" if number else "entry"
        results = (item for item in function.instructions() if item.type is not VOID)
        for number, result in enumerate(results):
            result.name = f"v{number}"


def rename_globals(module: Module) -> None:
    """Renames variables and defined functions.

    A declared function's name is part of its meaning.
    """
    functions, variables = count(), count()
    for item in list(module.globals.values()):
        if isinstance(item, Function) and not item.is_declaration:
            item.name = f"f{next(functions) or ''}"
        elif item in module.variables:
            item.name = f"g{next(variables) or ''}"
    module.globals = {item.name: item for item in module.globals.values()}
