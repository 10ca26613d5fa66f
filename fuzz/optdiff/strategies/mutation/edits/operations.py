"""Edits that ask whether a pattern matches more than it should: other operations and orders."""

from collections.abc import Iterator, Sequence
from functools import partial

from miniopt.ir import (
    I1,
    BinaryOp,
    Branch,
    Builder,
    Call,
    FCmp,
    Function,
    ICmp,
    Instruction,
    Predicate,
    Select,
    VectorType,
    constant_int,
    splat,
)
from miniopt.ir.opcodes import FLOAT_BINARY_OPCODES, INTEGER_BINARY_OPCODES
from optdiff.strategies.mutation import intrinsics, literals, sites
from optdiff.strategies.mutation.edits import flags
from optdiff.strategies.mutation.sites import Edit, together

# The members of a family take the same operands.
_OPCODE_FAMILIES = (
    tuple(sorted(INTEGER_BINARY_OPCODES)),
    tuple(sorted(FLOAT_BINARY_OPCODES)),
    ("zext", "sext"),
    ("uitofp", "sitofp"),
    ("fptoui", "fptosi"),
)
_OPCODES = {name: family for family in _OPCODE_FAMILIES for name in family}
_INTRINSICS = {
    name: family for family in (*intrinsics.FAMILIES, ("memcpy", "memmove")) for name in family
}
_FLOAT_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
_FLOAT_PREDICATES = (*(kind + name for name in _FLOAT_RELATIONS for kind in "ou"), "ord", "uno")
_FLOAT_CLASSES = 10


def _become(instruction: Instruction, name: str) -> None:
    if isinstance(instruction, Call):
        old = instruction.callee
        assert isinstance(old, Function)
        # LLVM's parser gives the name its suffix.
        callee = Function(f"llvm.{name}")
        callee.arguments = old.arguments
        instruction.set_operand(-1, callee)
    else:
        instruction.opcode = name
        instruction.flags &= {*flags.allowed(instruction), "fast"}


def _alone_and_together(groups: Sequence[list[Instruction]]) -> list[list[Instruction]]:
    return [*([item] for group in groups for item in group), *(g for g in groups if len(g) > 1)]


def _family(instruction: Instruction) -> Sequence[str]:
    table = _INTRINSICS if isinstance(instruction, Call) else _OPCODES
    return table.get(sites.operation(instruction), ())


def opcodes(function: Function) -> Iterator[Edit]:
    alike: dict[str, list[Instruction]] = {}
    for instruction in function.instructions():
        if _family(instruction):
            alike.setdefault(sites.operation(instruction), []).append(instruction)
    for group in _alone_and_together(list(alike.values())):
        for name in _family(group[0]):
            if name != sites.operation(group[0]):
                yield together(*(partial(_become, instruction, name) for instruction in group))


def predicates(function: Function) -> Iterator[Edit]:
    alike: dict[object, list[Instruction]] = {}
    for item in function.instructions():
        if isinstance(item, ICmp | FCmp):
            alike.setdefault((item.opcode, item.predicate), []).append(item)
        elif sites.operation(item) == "is.fpclass":
            for bit in range(_FLOAT_CLASSES):
                mask = (literals.bits_of(item.operands[1]) or 0) ^ 1 << bit
                yield partial(item.set_operand, 1, constant_int(32, mask))
    for group in _alone_and_together(list(alike.values())):
        first = group[0]
        assert isinstance(first, ICmp | FCmp)
        for new in Predicate if isinstance(first, ICmp) else _FLOAT_PREDICATES:
            if new != first.predicate:
                yield together(*(partial(setattr, item, "predicate", new) for item in group))


def _swap(instruction: Instruction, place: int) -> None:
    first, second = instruction.operands[place : place + 2]
    instruction.set_operand(place, second)
    instruction.set_operand(place + 1, first)


def _mirror(compare: ICmp | FCmp) -> None:
    _swap(compare, 0)
    if isinstance(compare, ICmp):
        compare.predicate = compare.predicate.swapped
    elif compare.predicate[1:] in _FLOAT_RELATIONS:
        compare.predicate = compare.predicate.translate(str.maketrans("gl", "lg"))


def commuted(function: Function) -> Iterator[Edit]:
    """Exchanges two operands, whether or not that keeps the meaning."""
    for item in function.instructions():
        place = int(isinstance(item, Select | Branch))
        pair = [use.value for use in sites.uses_in(item) if use.place in (place, place + 1)]
        if len(pair) < 2 or pair[0] is pair[1] or pair[0].type is not pair[1].type:
            continue
        if item.opcode not in ("phi", "switch"):
            yield partial(_swap, item, place)
        if isinstance(item, ICmp | FCmp):
            yield partial(_mirror, item)
        elif place and isinstance(test := item.operands[0], ICmp):
            invert = partial(setattr, test, "predicate", test.predicate.inverse)
            yield together(invert, partial(_swap, item, place))


def _replace(old: Instruction, new: Instruction) -> None:
    old.replace_all_uses_with(Builder(old).insert(new, old.name))
    old.erase()


def _to_select(old: BinaryOp, first: int) -> None:
    test, other = old.operands[first], old.operands[1 - first]
    arms = (other, splat(old.type, 0)) if old.opcode == "and" else (splat(old.type, 1), other)
    _replace(old, Select(test, *arms))


def _to_bitwise(old: Select, opcode: str, other: int) -> None:
    _replace(old, BinaryOp(opcode, old.condition, old.operands[other]))


def logical_forms(function: Function) -> Iterator[Edit]:
    """Writes `and` and `or` of truth values as selects, which stop poison, and the reverse."""
    booleans = [item for item in function.instructions() if item.type.scalar is I1]
    bitwise = [i for i in booleans if isinstance(i, BinaryOp) and i.opcode in ("and", "or")]
    for group in (*([item] for item in bitwise), *[bitwise] * (len(bitwise) > 1)):
        for first in (0, 1):
            yield together(*(partial(_to_select, item, first) for item in group))
    for item in booleans:
        if isinstance(item, Select) and item.condition.type is item.type:
            if literals.bits_of(item.if_false) == 0:
                yield partial(_to_bitwise, item, "and", 1)
            if literals.bits_of(item.if_true) == 1:
                yield partial(_to_bitwise, item, "or", 2)


def _with_scalar_condition(select: Select) -> None:
    select.set_operand(0, sites.new_argument(select.function, I1))


def scalar_conditions(function: Function) -> Iterator[Edit]:
    """Lets one truth value choose between two whole vectors."""
    for item in function.instructions() if not function.users else ():
        if isinstance(item, Select) and isinstance(item.condition.type, VectorType):
            yield partial(_with_scalar_condition, item)
