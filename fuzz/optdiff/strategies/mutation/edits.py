"""Edits of one instruction. Each leaves the function alone if it finds no place."""

from miniopt.ir import (
    NO_FLAGS,
    VOID,
    BinaryOp,
    Branch,
    Builder,
    Call,
    Cast,
    ConstantInt,
    Freeze,
    Function,
    ICmp,
    Instruction,
    IntType,
    Literal,
    Phi,
    Predicate,
    Select,
    lanes_of,
    splat,
)
from miniopt.ir.dialect import LATEST
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.constants import interesting, relative
from optdiff.strategies.core.ir_text import poison_flags
from optdiff.strategies.mutation import sites
from optdiff.strategies.statements.integers import ARITHMETIC, BITWISE, DIVISIONS, SHIFTS, SIBLINGS

_WITH_POISON_ARGUMENT = ("abs", "ctlz", "cttz")


def _alternatives(choices: Choices, instruction: Instruction) -> tuple[str, ...]:
    name = sites.operation(instruction) if isinstance(instruction, Call) else ""
    match instruction:
        case BinaryOp(opcode) if opcode in SIBLINGS:
            return SIBLINGS[opcode] if choices.chance(0.6) else ARITHMETIC + BITWISE + SHIFTS[:1]
        case ICmp(predicate):
            return SIBLINGS[predicate]
        case Cast("zext" | "sext"):
            return ("zext", "sext")
        case Call() if name in _WITH_POISON_ARGUMENT:
            return _WITH_POISON_ARGUMENT
        case Call() if name in ("ctpop", "bitreverse", "bswap"):
            return ("ctpop", "bitreverse")
        case Call() if name:
            return SIBLINGS[name]
    return ()


def change_opcode(choices: Choices, function: Function) -> None:
    options = [
        instruction
        for instruction in function.instructions()
        if isinstance(instruction, BinaryOp | ICmp | Cast | Call)
    ]
    if not options or not (names := _alternatives(choices, instruction := choices.pick(options))):
        return
    name = choices.pick(names)
    match instruction:
        case ICmp():
            instruction.predicate = Predicate(name)
        case Call():
            sites.redirect(instruction, name)
        case _:
            instruction.opcode = name
            instruction.flags &= set(" ".join(poison_flags(LATEST).get(name, ())).split())


def toggle_flag(choices: Choices, function: Function) -> None:
    table = poison_flags(LATEST)
    options = [
        instruction
        for instruction in function.instructions()
        if instruction.opcode in table
        or (isinstance(instruction, Call) and sites.operation(instruction) in _WITH_POISON_ARGUMENT)
    ]
    if not options:
        return
    instruction = choices.pick(options)
    if isinstance(instruction, Call):
        old = instruction.operands[1]
        instruction.set_operand(1, splat(old.type, old is splat(old.type, 0)))
    else:
        instruction.flags ^= set(choices.pick(table[instruction.opcode]).split())


def change_constant(choices: Choices, function: Function) -> None:
    """Changes one use of a constant, or all of them, which keeps the relations a fold needs."""
    uses = [(u, i) for u, i in sites.free_operands(function) if isinstance(u.operands[i], Literal)]
    if not uses:
        return
    user, index = choices.pick(uses)
    old = user.operands[index]
    assert isinstance(old.type.scalar, IntType)
    width, lane = old.type.scalar.width, (lanes_of(old) or (old,))[0]
    if isinstance(lane, ConstantInt) and choices.chance(0.5):
        value = relative(choices, lane.signed, width)
    else:
        value = interesting(choices, width)
    for other, place in uses if choices.chance(0.3) else [(user, index)]:
        if other.operands[place] is old:
            fitted = value
            if place == 1 and other.opcode in SHIFTS:
                fitted %= width
            elif place == 1 and other.opcode in DIVISIONS and not value % (1 << width):
                fitted = 1
            sites.replace_use(other, place, splat(old.type, fitted))


def change_operand(choices: Choices, function: Function) -> None:
    """Replaces an operand with another value in scope, a constant, or the old value frozen."""
    if not (uses := sites.free_operands(function)):
        return
    user, index = choices.pick(uses)
    old, position = user.operands[index], sites.position_of(user, index)
    assert isinstance(old.type.scalar, IntType)
    others = [v for v in sites.available(position) if v.type is old.type and v is not old]
    if others and choices.chance(0.7):
        sites.replace_use(user, index, choices.pick(others[:8]))
    elif choices.chance(0.3):
        sites.replace_use(user, index, Builder(position).insert(Freeze(old)))
    else:
        sites.replace_use(user, index, splat(old.type, interesting(choices, old.type.scalar.width)))


def swap_operands(choices: Choices, function: Function) -> None:
    kinds = BinaryOp | ICmp | Select | Branch
    if options := [item for item in function.instructions() if isinstance(item, kinds)]:
        instruction = choices.pick(options)
        first, second = instruction.operands[-2:]
        instruction.set_operand(len(instruction.operands) - 2, second)
        instruction.set_operand(len(instruction.operands) - 1, first)


def add_use(choices: Choices, function: Function) -> None:
    """Adds a use of a value, or of a copy without flags, since many folds require a single use."""
    options = [item for item in function.instructions() if isinstance(item.type, IntType)]
    if not options:
        return
    value = choices.pick(options)
    block = value.block
    builder = Builder(block.terminator)
    if not isinstance(value, Phi) and value.opcode in poison_flags(LATEST) and choices.chance(0.3):
        value = builder.insert(value.clone())
        value.flags = NO_FLAGS
    builder.call_named(f"extra.use.{value.type}", VOID, [value])
    # The caller may have promised to touch no memory.
    for caller in function.module.definitions:
        caller.attributes = tuple(a for a in caller.attributes if not a.startswith("memory("))


def drop_use(choices: Choices, function: Function) -> None:
    """Deletes a void call, since tests add such calls to keep a fold from firing."""
    calls = [item for item in function.instructions() if isinstance(item, Call)]
    if options := [call for call in calls if call.type is VOID and not call.intrinsic]:
        choices.pick(options).erase()
