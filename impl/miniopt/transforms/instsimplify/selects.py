"""Rules for selects."""

from miniopt.analysis.effects import can_create_poison
from miniopt.analysis.folding import fold
from miniopt.analysis.implication import entry_condition, implies
from miniopt.analysis.intervals import Interval
from miniopt.analysis.shapes import equals, logical_operands
from miniopt.ir import (
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantInt,
    ICmp,
    Instruction,
    IntType,
    Poison,
    Select,
    Value,
    splat,
)
from miniopt.ir.opcodes import INTEGER_COMMUTATIVE_OPCODES, SHIFT_OPCODES
from miniopt.transforms.instsimplify.simplifier import Simplifier

_NEUTRAL = {"and": -1, "mul": 1, "udiv": 1, "sdiv": 1} | dict.fromkeys(
    ("add", "sub", "or", "xor", *SHIFT_OPCODES), 0
)


def select(s: Simplifier, condition: Value, if_true: Value, if_false: Value) -> Value | None:
    """This follows LLVM's `simplifySelectInst` and `simplifySelectWithEquivalence`."""
    if isinstance(condition, Poison):
        return Poison(if_true.type)
    if equals(condition, 1) or if_true is if_false or isinstance(if_false, Poison):
        return if_true
    if equals(condition, 0) or isinstance(if_true, Poison):
        return if_false
    if condition.type is if_true.type and (result := _boolean(condition, if_true, if_false)):
        return result
    match condition:
        case ICmp("eq" | "ne" as predicate, a, b) if isinstance(a.type, IntType):
            equal, other = (if_true, if_false) if predicate == "eq" else (if_false, if_true)
            for old, new in ((a, b), (b, a)):
                # The other arm will be chosen instead, so it may not be more poisonous.
                exact = substituted(s, other, old, new, may_refine=False) or other
                if exact is (substituted(s, equal, old, new, may_refine=True) or equal):
                    return other
        case ICmp(predicate, x, ConstantInt() as bound) if {if_true, if_false} == {x, bound}:
            # In a clamp to the type's limit, x equals the bound wherever it is not picked.
            region = Interval.satisfying(predicate, bound)
            replaced = region.complement if if_true is x else region
            if replaced.size == 1 and replaced.has(bound.value):
                return x
    known = entry_condition(s.query.at)
    implied = implies(*known, condition) if known else None
    return None if implied is None else if_true if implied else if_false


def _boolean(condition: Value, if_true: Value, if_false: Value) -> Value | None:
    true, false = splat(condition.type, 1), splat(condition.type, 0)
    if if_true in (condition, true) and if_false in (condition, false):
        return condition
    if (if_true, if_false) == (condition, true):
        return true
    if (if_true, if_false) == (false, condition):
        return false
    logical = logical_operands(condition)
    # (a && b) && b, (a || b) && b, and their duals.
    forms = ("and", if_true, if_false is false), ("or", if_false, if_true is true)
    for opcode, other, fixed in forms:
        if fixed and logical and other in logical[1:] and logical[0] != opcode:
            return other
        inner = logical_operands(other)
        if fixed and inner and condition in inner[1:] and inner[0] != opcode:
            return condition
    return None


def substituted(
    s: Simplifier, value: Value, old: Value, new: Value, may_refine: bool
) -> Value | None:
    """Returns what `value` simplifies to where `old` equals `new`.

    It follows `simplifyWithOpReplaced`.
    """
    if value is old:
        return None if isinstance(old, Constant) else new
    pure = isinstance(value, BinaryOp | Cast | ICmp | Select | Call)
    if s.budget <= 0 or isinstance(old, Constant) or not pure or not isinstance(old.type, IntType):
        return None
    assert isinstance(value, Instruction)
    s = s.deeper
    operands = [substituted(s, item, old, new, may_refine) or item for item in value.operands]
    if operands == value.operands:
        return None
    if may_refine:
        result = s.instruction(value, operands)
        return None if result is value else result
    if isinstance(value, BinaryOp) and (result := _without_refining(value, new, *operands)):
        return result
    return None if can_create_poison(value) else fold(value, operands)


def _without_refining(operation: BinaryOp, new: Value, lhs: Value, rhs: Value) -> Value | None:
    opcode = operation.opcode
    if opcode in _NEUTRAL and equals(rhs, _NEUTRAL[opcode]):
        return lhs
    if opcode in INTEGER_COMMUTATIVE_OPCODES and equals(lhs, _NEUTRAL[opcode]):
        return rhs
    if opcode in ("and", "or") and lhs is rhs and not operation.flags:
        return lhs
    return splat(lhs.type, 0) if opcode in ("sub", "xor") and lhs is rhs is new else None
