"""Describes what an instruction does besides giving its result, and how it treats poison."""

from miniopt.analysis.folding import INTEGER_INTRINSICS, uniform_int
from miniopt.ir import (
    Attributes,
    BinaryOp,
    Branch,
    CallBase,
    Cast,
    ConstantInt,
    ExtractElement,
    Function,
    GetElementPtr,
    ICmp,
    InsertElement,
    Instruction,
    Load,
    MemoryAccess,
    Other,
    Poison,
    Return,
    Select,
    ShuffleVector,
    Store,
    Switch,
    Value,
    VectorType,
    attribute_value,
    constant_int,
    lanes_of,
)
from miniopt.ir.opcodes import DIVISION_OPCODES, SHIFT_OPCODES

_POISON_FLAGS = frozenset(
    {"nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw"}
    | {"nnan", "ninf", "fast"}
)
_PURE = ("nounwind", "willreturn", "memory(none)")


def intrinsic_name(value: Value) -> str:
    """Returns a called intrinsic's name without its types, such as "uadd.sat", or else ""."""
    if not isinstance(value, CallBase):
        return ""
    words = value.intrinsic.split(".")
    return ".".join(word for word in words if not any(map(str.isdigit, word)))


def call_attributes(call: CallBase) -> Attributes:
    callee = call.callee
    is_new = isinstance(callee, Function) and not callee.attributes
    if is_new and (_is_arithmetic(call) or call.calls("sqrt", "fptosi.sat")):
        return _PURE  # a twin has just declared it, and LLVM would have added these
    return call.attributes + callee.attributes if isinstance(callee, Function) else call.attributes


def result_attributes(call: CallBase) -> Attributes:
    inherited = call.callee.result_attributes if isinstance(call.callee, Function) else ()
    return call.result_attributes + inherited


def argument_attributes(call: CallBase) -> list[tuple[Value, Attributes]]:
    declared = call.callee.arguments if isinstance(call.callee, Function) else []
    return [
        (argument, own + (declared[index].attributes if index < len(declared) else ()))
        for index, (argument, own) in enumerate(
            zip(call.arguments, call.argument_attributes, strict=True)
        )
    ]


def always_continues(instruction: Instruction) -> bool:
    """Tells whether control goes on to the next instruction, or to a successor.

    It follows `isGuaranteedToTransferExecutionToSuccessor`.
    """
    match instruction:
        case CallBase():
            return {"nounwind", "willreturn"}.issubset(call_attributes(instruction))
        case Store():
            return "volatile" not in instruction.flags
    return instruction.opcode not in ("ret", "unreachable", "resume")


def has_side_effects(instruction: Instruction) -> bool:
    """Tells whether it may write memory, unwind or never return. UB does not count.

    It follows `mayHaveSideEffects`.
    """
    match instruction:
        case Load():
            return "volatile" in instruction.flags or instruction.ordering not in ("", "unordered")
        case CallBase():
            memory = attribute_value(call_attributes(instruction), "memory")
            return memory is None or "write" in memory or not always_continues(instruction)
        case Other():
            return instruction.opcode != "fneg"
    return isinstance(instruction, Store)


def _is_arithmetic(call: CallBase) -> bool:
    name = intrinsic_name(call)
    return name in INTEGER_INTRINSICS or name.endswith("with.overflow") or name[1:] == "cmp"


def propagates_poison(instruction: Instruction, operand: Value) -> bool:
    """Tells whether the result is poison whenever that operand is.

    It follows `propagatesPoison`.
    """
    match instruction:
        case Select(condition):
            return operand is condition
        case CallBase():
            return _is_arithmetic(instruction)
    return isinstance(instruction, BinaryOp | Cast | ICmp | GetElementPtr)


def can_create_poison(instruction: Instruction) -> bool:
    """Tells whether the result can be poison though no operand is. It follows `canCreatePoison`."""
    if instruction.flags & _POISON_FLAGS:
        return True
    match instruction:
        case BinaryOp(opcode, _, amount) if opcode in SHIFT_OPCODES:
            return not _is_in_range(amount)
        case ExtractElement(vector, index) | InsertElement(vector, _, index):
            assert isinstance(vector.type, VectorType)
            return not isinstance(index, ConstantInt) or index.value >= vector.type.count
        case ShuffleVector(mask=mask):
            return any(isinstance(lane, Poison) for lane in lanes_of(mask) or ())
        case CallBase():
            name = intrinsic_name(instruction)
            if instruction.result_attributes or "range" in instruction.metadata:
                return True
            if name in ("abs", "ctlz", "cttz"):
                return instruction.operands[1] is not constant_int(1, 0)
            if name.endswith("shl.sat"):
                return not _is_in_range(instruction.operands[1])
            return not _is_arithmetic(instruction)
    return isinstance(instruction, Load | Other) or instruction.opcode in ("fptosi", "fptoui")


def _is_in_range(amount: Value) -> bool:
    lanes = map(uniform_int, lanes_of(amount) or [amount])
    return all(lane and lane.value < lane.type.width for lane in lanes)


def operands_that_must_be_defined(instruction: Instruction, poison: bool) -> list[Value]:
    """Returns the operands for which undef, or with `poison` poison, is undefined behaviour.

    It follows `handleGuaranteedWellDefinedOps` and `handleGuaranteedNonPoisonOps`.
    """
    match instruction:
        case Branch(condition) | Switch(condition=condition):
            return [condition]
        case MemoryAccess():
            return [instruction.pointer]
        case BinaryOp(opcode, _, divisor) if poison and opcode in DIVISION_OPCODES:
            return [divisor]
        case CallBase():
            return [value for value, own in argument_attributes(instruction) if "noundef" in own]
        case Return() if "noundef" in instruction.function.result_attributes:
            return instruction.operands
    return []
