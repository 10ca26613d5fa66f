"""Picks the rules for an instruction. They call it back to simplify expressions not in the IR."""

from __future__ import annotations

from collections.abc import Sequence

from miniopt.analysis.folding import fold, fold_binary, fold_compare
from miniopt.analysis.shapes import equals, is_integer
from miniopt.analysis.tables import address_of, read_table
from miniopt.ir import (
    COMMUTATIVE_OPCODES,
    NO_FLAGS,
    PTR,
    Argument,
    BinaryOp,
    Call,
    Cast,
    Constant,
    ExtractElement,
    ExtractValue,
    FCmp,
    Flags,
    Freeze,
    GetElementPtr,
    ICmp,
    InsertElement,
    InsertValue,
    Instruction,
    Load,
    Phi,
    Poison,
    Predicate,
    Select,
    ShuffleVector,
    Value,
    Zero,
    attribute_value,
    splat,
    zero,
)
from miniopt.ir.opcodes import DIVISION_OPCODES, SHIFT_OPCODES
from miniopt.transforms.instsimplify import (
    arithmetic,
    calls,
    compares,
    floats,
    logic,
    members,
    regrouping,
    selects,
    shifts,
)
from miniopt.transforms.instsimplify.simplifier import Simplifier

_RULES = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    **dict.fromkeys(DIVISION_OPCODES, arithmetic.divide),
    **dict.fromkeys(SHIFT_OPCODES, shifts.shift),
    **dict.fromkeys(("and", "or"), logic.and_or),
    "xor": logic.exclusive_or,
}


class RuleSimplifier(Simplifier):
    __slots__ = ()

    def instruction(self, item: Instruction, operands: Sequence[Value] = ()) -> Value | None:
        """Returns what the instruction simplifies to on `operands`, by default its own.

        It follows `simplifyInstructionWithOperands`.
        """
        operands = operands or item.operands
        match item, operands:
            case BinaryOp(opcode), [lhs, rhs] if opcode in _RULES:
                return self.binary(opcode, lhs, rhs, item.flags)
            case ICmp(predicate), [lhs, rhs] if is_integer(lhs):
                return self.compare(predicate, lhs, rhs)
            case Select(), [condition, if_true, if_false]:
                return fold(item, operands) or selects.select(self, condition, if_true, if_false)
            case Phi(), _:
                return _common_value(item, operands)
            case Cast("trunc"), [Cast("zext" | "sext", source)] if source.type is item.type:
                return source
            case Freeze(), [x] if self.query.is_well_defined(x):
                return x
            case Call(), _:
                simpler = fold(item, operands) or calls.intrinsic(self, item, operands)
                return simpler or floats.intrinsic(item, operands[:-1])
            case GetElementPtr(), [base, *indices] if all(i is zero(i.type) for i in indices):
                return base if base.type is item.type else None
            case Load(), _ if (address := address_of(item)) and not address.strides:
                return read_table(address.table, address.offset, item.type)
            case ExtractValue(path=path), [InsertValue() as whole]:
                return members.extracted_field(whole, path)
            case InsertValue(path=path), [whole, field]:
                return fold(item, operands) or members.inserted_field(whole, field, path)
            case ExtractElement(), [vector, index]:
                return fold(item, operands) or members.extracted(vector, index)
            case InsertElement(), [vector, element, index]:
                return fold(item, operands) or members.inserted(vector, element, index)
            case ShuffleVector(), _ if operands == item.operands:
                return fold(item, operands) or members.shuffled(item)
            case BinaryOp(opcode), [lhs, rhs] if opcode in floats.ARITHMETIC:
                return fold(item, operands) or floats.arithmetic(item, lhs, rhs)
            case FCmp(), [Phi() as phi, rhs] if not floats.compare(item, phi, rhs):
                return self._over_phi(item, phi, rhs)
            case FCmp(), [lhs, rhs]:
                return fold(item, operands) or floats.compare(item, lhs, rhs)
            case Instruction(opcode="fneg"), [x]:
                return fold(item, operands) or floats.negated(x)
            case Cast("bitcast"), [Cast("bitcast", source)] if source.type is item.type:
                return source
            case Cast("fptrunc"), [Cast("fpext", source)] if source.type is item.type:
                return source
            case ICmp("eq" | "ne" as predicate), [lhs, Zero()] if _is_never_null(lhs):
                return splat(item.type, predicate == "ne")
            case ICmp("eq" | "ne" as predicate), [lhs, rhs] if lhs is rhs:
                return splat(item.type, predicate == "eq")
            case ExtractValue(path=[field]), [Call() as call] if factor := _times_one(call):
                return zero(item.type) if field else factor
        return fold(item, operands)

    def _over_phi(self, test: FCmp, phi: Phi, rhs: Value) -> Value | None:
        """This follows LLVM's `threadCmpOverPHI`."""
        if self.budget <= 0:
            return None
        return regrouping.over_phi(
            self.deeper, phi, rhs, lambda there, value: there.instruction(test, [value, rhs])
        )

    def binary(self, opcode: str, lhs: Value, rhs: Value, flags: Flags = NO_FLAGS) -> Value | None:
        """This follows LLVM's `simplifyBinOp`."""
        if self.budget < 0:
            return None
        if isinstance(lhs, Constant):
            if isinstance(rhs, Constant):
                return fold_binary(opcode, lhs, rhs)
            if opcode in COMMUTATIVE_OPCODES:
                lhs, rhs = rhs, lhs
        if isinstance(lhs, Poison) or isinstance(rhs, Poison):
            return Poison(lhs.type)
        return _RULES[opcode](self, opcode, lhs, rhs, flags) or regrouping.regroup(
            self.deeper, opcode, lhs, rhs
        )

    def compare(self, predicate: Predicate, lhs: Value, rhs: Value) -> Value | None:
        if self.budget < 0:
            return None
        if isinstance(lhs, Constant):
            if isinstance(rhs, Constant):
                return fold_compare(predicate, lhs, rhs)
            predicate, lhs, rhs = predicate.swapped, rhs, lhs
        return compares.compare(self, predicate, lhs, rhs)


def _common_value(phi: Phi, operands: Sequence[Value]) -> Value | None:
    """This follows LLVM's `simplifyPHINode`."""
    poison = Poison(phi.type)
    values = set(operands) - {phi, poison}
    if len(values) != 1:
        return None if values else poison
    value = values.pop()
    return value if poison not in operands or regrouping.dominates_every_phi(value) else None


def _is_never_null(pointer: Value) -> bool:
    """This has the rules of LLVM's `isKnownNonZero` for an argument's attributes."""
    if not isinstance(pointer, Argument) or pointer.type is not PTR:
        return False
    may_access_null = "null_pointer_is_valid" in pointer.function.attributes
    is_accessible = attribute_value(pointer.attributes, "dereferenceable") and not may_access_null
    return bool(is_accessible) or "nonnull" in pointer.attributes


def _times_one(call: Call) -> Value | None:
    """Returns x, if the call is `umul.with.overflow(x, 1)`."""
    if not call.calls("umul.with.overflow"):
        return None
    a, b = call.arguments
    return a if equals(b, 1) else b if equals(a, 1) else None
