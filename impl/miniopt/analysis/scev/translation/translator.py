"""Translates IR values into expressions. A value is either poison or equal to its expression."""

from collections.abc import Callable

from miniopt.analysis.effects import argument_attributes, intrinsic_name
from miniopt.analysis.folding import MIN_MAX_INTRINSICS
from miniopt.analysis.scev.expressions.nodes import (
    Expr,
    Extension,
    Product,
    definitions,
    split_scale,
)
from miniopt.analysis.scev.ranges import NSW, NUW, SIGNED, UNSIGNED, trailing_zeros
from miniopt.analysis.scev.translation import selects
from miniopt.analysis.scev.translation.cache import Translations
from miniopt.analysis.scev.translation.induction import induction_variable, wrap_flags
from miniopt.analysis.tables import has_fixed_size
from miniopt.ir import (
    BinaryOp,
    Call,
    CallBase,
    Cast,
    ConstantExpr,
    ConstantInt,
    ExtractValue,
    GetElementPtr,
    Instruction,
    Phi,
    Select,
    StructType,
    Type,
    Value,
    Zero,
    member_type,
)


class Translator(Translations):
    def of(self, value: Value) -> Expr:
        """Returns the expression of a value, whose type must have a width. It follows `getSCEV`."""
        if found := self._known.get(value):
            return found
        if isinstance(value, ConstantInt):
            return self.context.constant(value.value, value.type.width)
        if not isinstance(value, Instruction) or self.context.is_too_deep:
            return self._leaf(value)
        with self.context.deeper():
            self._prepare_operands(value)
            return self._known.get(value) or self._settle(value)

    def _settle(self, instruction: Instruction) -> Expr:
        """Translates and records. If a proof on the way has done so already, its answer stays."""
        expr = self._translate(instruction)
        earlier = None if isinstance(instruction, Phi) else self._known.get(instruction)
        return earlier or self.record(instruction, expr)

    def _leaf(self, value: Value) -> Expr:
        if isinstance(value, Zero):
            return self.context.constant(0, self.context.width_of(value.type))
        if isinstance(value, ConstantExpr) and value.source_type:
            return self._address(value, value.source_type) or self.context.unknown(value)
        return self.context.unknown(value)

    def _prepare_operands(self, root: Instruction) -> None:
        """Translates a chain of arithmetic from its far end, so that its length needs no stack.

        It follows `createSCEVIter`.
        """
        chain = [root]
        while len(chain) > 1 or self._missing_operand(root):
            if operand := self._missing_operand(chain[-1]):
                chain.append(operand)
            else:
                last = chain.pop()
                self._settle(last)

    def _missing_operand(self, instruction: Instruction) -> Instruction | None:
        if self._is_chain_member(instruction):
            for operand in instruction.operands:
                if operand not in self._known and self._is_chain_member(operand):
                    return operand if isinstance(operand, Instruction) else None
        return None

    def _is_chain_member(self, value: Value) -> bool:
        return (
            isinstance(value, BinaryOp | Cast | GetElementPtr)
            and value.opcode in ("add", "sub", "mul", "trunc", "zext", "sext", "getelementptr")
            and bool(self.context.width_of(value.type))
            and self.context.dominators.is_reachable(value.block)
        )

    def _translate(self, instruction: Instruction) -> Expr | None:
        """This follows LLVM's `createSCEV`."""
        context = self.context
        if not context.dominators.is_reachable(instruction.block):
            return None  # it may even be its own operand
        match instruction:
            case BinaryOp():
                return self._binary(instruction)
            case Cast(_, source) if context.width_of(source.type):
                return self._cast(instruction)
            case Phi():
                loop = context.loops.loop_of(instruction.block)
                found = None
                if loop and loop.header is instruction.block:
                    found = induction_variable(self, instruction, loop)
                return found or selects.merged(self, instruction)
            case Select(condition, if_true, if_false):
                return selects.selected(self, condition, if_true, if_false)
            case GetElementPtr():
                return self._address(instruction, instruction.source_type)
            case ExtractValue(aggregate=Call() as call, path=(0,)):
                name = intrinsic_name(call)
                if name.endswith(".with.overflow"):
                    a, b = map(self.of, call.arguments)
                    return self._arithmetic(name[1:4], a, b, 0)
            case CallBase():
                return self._call(instruction)
        return None

    def _flags(self, instruction: Instruction, operands: list[Expr], claimed: int) -> int:
        """This follows LLVM's `getNoWrapFlagsFromUB`."""
        flow = self.context.flow
        holds = claimed and flow.is_never_poison_after(instruction, definitions(operands))
        return claimed if holds else 0

    def _arithmetic(self, opcode: str, a: Expr, b: Expr, flags: int) -> Expr:
        if opcode == "sub":
            return self.context.subtract(a, b, flags)
        return a.plus(b, flags) if opcode == "add" else a.times(b, flags)

    def _binary(self, operation: BinaryOp) -> Expr | None:
        opcode, width = operation.opcode, self.context.width_of(operation.type)
        match operation:
            case BinaryOp("add" | "sub" | "mul", lhs, rhs):
                operands = [self.of(lhs), self.of(rhs)]
                flags = self._flags(operation, operands, wrap_flags(operation))
                return self._arithmetic(opcode, operands[0], operands[1], flags)
            case BinaryOp("udiv" | "urem" | "sdiv" | "srem", lhs, rhs):
                a, b = self.of(lhs), self.of(rhs)
                if opcode[0] == "u" or (a.is_non_negative and b.is_non_negative):
                    return a // b if opcode.endswith("div") else a % b
            case BinaryOp("or", lhs, rhs) if "disjoint" in operation.flags:
                return self.of(lhs) + self.of(rhs)
            case BinaryOp("and" | "or" | "xor", lhs, rhs) if width == 1:
                combine: dict[str, Callable[[Expr, Expr], Expr]]
                combine = {"and": Expr.minimum, "or": Expr.maximum, "xor": Expr.plus}
                return combine[opcode](self.of(lhs), self.of(rhs))
            case BinaryOp("and", lhs, ConstantInt(value=mask)):
                return self._masked(lhs, mask, width)
            case BinaryOp("xor", lhs, ConstantInt(value=mask)):
                return self._flipped(lhs, mask, width)
            case BinaryOp("shl", lhs, ConstantInt(value=amount)) if amount < width:
                claimed = wrap_flags(operation)
                if claimed == NSW and amount == width - 1:
                    claimed = 0  # the factor would be negative
                shifted = self.of(lhs)
                return shifted.times(1 << amount, self._flags(operation, [shifted], claimed))
            case BinaryOp("lshr", lhs, ConstantInt(value=amount)) if amount < width:
                return self.of(lhs) // (1 << amount)
            case BinaryOp("ashr", lhs, ConstantInt(value=amount)) if amount < width:
                return self._sign_extended_field(lhs, amount, width) if amount else self.of(lhs)
        return None

    def _masked(self, value: Value, mask: int, width: int) -> Expr | None:
        """Expresses an `and` with a run of ones as a division, a truncation and a
        multiplication.
        """
        low, high = trailing_zeros(mask, width), mask.bit_length()
        if not mask:
            return self.context.constant(0, width)
        holes = (1 << high) - (1 << low) - mask
        if holes and (high - low == width or holes & ~self.context.known_bits(value).zeros):
            return None
        whole = self.of(value)
        scale, factors = split_scale(whole)
        common = min(trailing_zeros(scale, width), low) if isinstance(whole, Product) else 0
        if common:
            whole = whole.rebuilt((whole.constant(scale >> common), *factors))
        return (whole // (1 << low - common)).resized(high - low).resized(width) * (1 << low)

    def _flipped(self, value: Value, mask: int, width: int) -> Expr | None:
        if mask == 1 << width - 1:
            return self.of(value) + mask
        if mask == (1 << width) - 1:
            return ~self.of(value)
        match value:
            case BinaryOp("and", _, ConstantInt(value=kept)) if kept == mask:
                match self.of(value):
                    case Extension(low, sign) if sign is UNSIGNED and mask == (1 << low.width) - 1:
                        return (~low).resized(width)
        return None

    def _sign_extended_field(self, value: Value, amount: int, width: int) -> Expr | None:
        """Expresses `ashr (shl x, n), m` with n >= m, perhaps with a constant added in between."""
        offset = 0
        match value:
            case BinaryOp("add", inner, ConstantInt(signed=added)):
                value, offset = inner, added >> amount
        match value:
            case BinaryOp("shl", x, ConstantInt(value=up)) if amount <= up < width:
                field = self.of(x).resized(width - amount) * (1 << up - amount) + offset
                return field.resized(width, SIGNED)
        return None

    def _cast(self, cast: Cast) -> Expr | None:
        width = self.context.width_of(cast.type)
        match cast:
            case Cast("sext", BinaryOp("sub", lhs, rhs) as difference) if "nsw" in difference.flags:
                a, b = (self.of(side).resized(width, SIGNED) for side in (lhs, rhs))
                return self.context.subtract(a, b, NSW)
            case Cast("sext", source):
                return self.of(source).resized(width, SIGNED)
            case Cast("trunc" | "zext" | "bitcast" | "ptrtoint" | "ptrtoaddr", source):
                return self.of(source).resized(width)
        return None

    def _address(self, step: GetElementPtr | ConstantExpr, indexed: Type) -> Expr | None:
        """This follows LLVM's `createNodeForGEP` and `getGEPExpr`."""
        (pointer, *operands), layout = step.operands, self.context.function.module.layout
        base, flags = self.of(pointer), 0
        indices = [self.of(index).resized(base.width, SIGNED) for index in operands]
        if isinstance(step, GetElementPtr):
            flags = self._flags(step, [base, *indices], wrap_flags(step))
        offsets = [base.constant(0)]
        for position, (operand, index) in enumerate(zip(operands, indices, strict=True)):
            field = operand.value if isinstance(operand, ConstantInt) else 0
            outer, indexed = indexed, member_type(indexed, field) if position else indexed
            if not has_fixed_size(outer):
                return None
            if position and isinstance(outer, StructType):
                offsets.append(base.constant(layout.field_offsets(outer)[field]))
            else:
                offsets.append(index.times(layout.size_of(indexed), flags))
        offset = self.context.add(offsets[1:] or offsets, flags)
        forwards = flags & NUW or (flags & NSW and offset.is_non_negative)
        return base.plus(offset, NUW if forwards else 0)

    def _call(self, call: CallBase) -> Expr | None:
        for argument, attributes in argument_attributes(call):
            if "returned" in attributes and argument.type is call.type:
                return self.of(argument)
        name = intrinsic_name(call)
        if name == "abs":
            value = self.of(call.arguments[0])
            return value.maximum(-value, SIGNED)
        if name not in (*MIN_MAX_INTRINSICS, "usub.sat", "uadd.sat"):
            return None
        a, b = map(self.of, call.arguments)
        if name == "usub.sat":
            return a - a.minimum(b)
        if name == "uadd.sat":
            return a.minimum(~b).plus(b, NUW)
        sign = SIGNED if name[0] == "s" else UNSIGNED
        return a.maximum(b, sign) if name.endswith("max") else a.minimum(b, sign)
