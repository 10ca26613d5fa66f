"""Instructions. Read `operands` freely, but change them by the methods, which keep use lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import reduce
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar, cast

from miniopt.ir.types import I1, LABEL, PTR, VOID, FunctionType, Type, VectorType, member_type
from miniopt.ir.values import Constant, ConstantInt, DebugRecord, Poison, Value

if TYPE_CHECKING:
    from miniopt.ir.module import Block, Function

Flags = frozenset[str]
"""LLVM's keywords: nuw, nsw, exact, disjoint, nneg, samesign, inbounds, volatile, fast, ..."""
NO_FLAGS: Flags = frozenset()
Attributes = tuple[str, ...]
"""Each as printed: `noundef`, `align 4`, `range(i8 0, 9)`, `"target-cpu"="x86-64"`."""

BINARY_OPCODES = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
CAST_OPCODES = frozenset(
    {"trunc", "zext", "sext", "bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast"}
    | {"fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
)
COMMUTATIVE_OPCODES = frozenset({"add", "mul", "and", "or", "xor", "fadd", "fmul"})
TERMINATOR_OPCODES = frozenset(
    {"ret", "br", "switch", "unreachable", "indirectbr", "invoke", "callbr", "resume"}
    | {"catchswitch", "catchret", "cleanupret"}
)


class Predicate(StrEnum):
    """An integer comparison."""

    EQ = "eq"
    NE = "ne"
    UGT = "ugt"
    UGE = "uge"
    ULT = "ult"
    ULE = "ule"
    SGT = "sgt"
    SGE = "sge"
    SLT = "slt"
    SLE = "sle"

    @property
    def is_equality(self) -> bool:
        return len(self) == 2

    @property
    def is_signed(self) -> bool:
        return self[0] == "s"

    @property
    def is_unsigned(self) -> bool:
        return self[0] == "u"

    @property
    def swapped(self) -> Predicate:
        """The predicate that gives the same answer with the operands exchanged."""
        return _SWAPPED[self]

    @property
    def inverse(self) -> Predicate:
        return _INVERSE[self]


_SWAPPED = {p: Predicate(p.translate(str.maketrans("gl", "lg"))) for p in Predicate}
_INVERSE = {Predicate.EQ: Predicate.NE, Predicate.NE: Predicate.EQ} | {
    p: Predicate(_SWAPPED[p][:2] + ("e" if p[2] == "t" else "t"))
    for p in Predicate
    if not p.is_equality
}

_V = TypeVar("_V", bound=Value)


class _Operand(Generic[_V]):
    """Gives one operand a name."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __get__(self, instruction: Instruction, owner: type) -> _V:
        return instruction.operands[self.index]  # type: ignore[return-value]


class Instruction(Value):
    opcode: str
    users: list[Instruction]
    block: Block
    """Set while the instruction is in a block; see `is_placed`."""
    flags: Flags = NO_FLAGS
    metadata: Mapping[str, str] = MappingProxyType({})
    """From a kind such as "prof" to `!3` or an inline `!{...}`. To change it, assign another."""
    debug_records: Sequence[DebugRecord] = ()
    """The records that are printed just before this instruction."""

    def __init__(self, type: Type, operands: list[Value]) -> None:
        self.type = type
        self.users = []
        self.operands = operands
        for operand in operands:
            if (users := operand.users) is not None:
                users.append(self)

    @property
    def is_placed(self) -> bool:
        return hasattr(self, "block")

    @property
    def function(self) -> Function:
        return self.block.function

    @property
    def is_terminator(self) -> bool:
        return self.opcode in TERMINATOR_OPCODES

    @property
    def successors(self) -> list[Block]:
        """One entry for each edge, in LLVM's order."""
        return [operand for operand in self.operands if operand.type is LABEL]  # type: ignore[misc]

    def set_operand(self, index: int, value: Value) -> None:
        self._release(self.operands[index])
        self.operands[index] = value
        if value.users is not None:
            value.users.append(self)

    def replace_operand(self, old: Value, new: Value) -> None:
        for index, operand in enumerate(self.operands):
            if operand is old:
                self.set_operand(index, new)

    def append_operand(self, value: Value) -> None:
        self.operands.append(value)
        if value.users is not None:
            value.users.append(self)

    def drop_operands(self) -> None:
        while self.operands:
            self._release(self.operands.pop())

    def _release(self, operand: Value) -> None:
        if operand.users is not None:
            operand.users.remove(self)

    def insert_before(self, position: Instruction) -> Self:
        """Places or moves the instruction."""
        self.detach()
        position.block.insert(position.block.instructions.index(position), self)
        return self

    def insert_after(self, position: Instruction) -> Self:
        self.detach()
        position.block.insert(position.block.instructions.index(position) + 1, self)
        return self

    def detach(self) -> None:
        """Takes the instruction out of its block. Its debug records stay behind."""
        if not self.is_placed:
            return
        siblings = self.block.instructions
        index = siblings.index(self)
        del siblings[index], self.block
        if self.debug_records and index < len(siblings):
            following = siblings[index]
            following.debug_records = [*self.debug_records, *following.debug_records]
            self.debug_records = ()

    def erase(self) -> None:
        """Deletes the instruction. Any use that remains becomes poison."""
        self.drop_operands()
        if self.users or self.debug_users:
            self.replace_all_uses_with(Poison(self.type))
        self.detach()

    def clone(self) -> Self:
        """An unplaced, unnamed copy with the same operands, flags and metadata."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        for unshared in ("block", "name", "debug_records", "debug_users"):
            twin.__dict__.pop(unshared, None)
        Instruction.__init__(twin, self.type, list(self.operands))
        return twin


class BinaryOp(Instruction):
    __match_args__ = ("opcode", "lhs", "rhs")
    lhs, rhs = _Operand[Value](0), _Operand[Value](1)

    def __init__(self, opcode: str, lhs: Value, rhs: Value, flags: Flags = NO_FLAGS) -> None:
        Instruction.__init__(self, lhs.type, [lhs, rhs])
        self.opcode = opcode
        self.flags = flags


class Cast(Instruction):
    __match_args__ = ("opcode", "source")
    source = _Operand[Value](0)

    def __init__(self, opcode: str, source: Value, type: Type, flags: Flags = NO_FLAGS) -> None:
        Instruction.__init__(self, type, [source])
        self.opcode = opcode
        self.flags = flags


class ICmp(Instruction):
    __match_args__ = ("predicate", "lhs", "rhs")
    opcode = "icmp"
    lhs, rhs = _Operand[Value](0), _Operand[Value](1)

    def __init__(
        self, predicate: Predicate, lhs: Value, rhs: Value, flags: Flags = NO_FLAGS
    ) -> None:
        Instruction.__init__(self, lhs.type.with_scalar(I1), [lhs, rhs])
        self.predicate = predicate
        self.flags = flags


class FCmp(Instruction):
    opcode = "fcmp"

    def __init__(self, predicate: str, lhs: Value, rhs: Value, flags: Flags = NO_FLAGS) -> None:
        Instruction.__init__(self, lhs.type.with_scalar(I1), [lhs, rhs])
        self.predicate = predicate
        self.flags = flags


class Select(Instruction):
    __match_args__ = ("condition", "if_true", "if_false")
    opcode = "select"
    condition, if_true, if_false = _Operand[Value](0), _Operand[Value](1), _Operand[Value](2)

    def __init__(self, condition: Value, if_true: Value, if_false: Value) -> None:
        Instruction.__init__(self, if_true.type, [condition, if_true, if_false])


class Freeze(Instruction):
    __match_args__ = ("source",)
    opcode = "freeze"
    source = _Operand[Value](0)

    def __init__(self, source: Value) -> None:
        Instruction.__init__(self, source.type, [source])


class Phi(Instruction):
    """`operands[i]` arrives from `blocks[i]`. As in LLVM, the blocks are not operands."""

    opcode = "phi"

    def __init__(self, type: Type, incoming: Sequence[tuple[Value, Block]] = ()) -> None:
        Instruction.__init__(self, type, [])
        self.blocks: list[Block] = []
        for value, block in incoming:
            self.add_incoming(value, block)

    @property
    def incoming(self) -> list[tuple[Value, Block]]:
        return list(zip(self.operands, self.blocks, strict=True))

    def value_from(self, block: Block) -> Value:
        return self.operands[self.blocks.index(block)]

    def add_incoming(self, value: Value, block: Block) -> None:
        self.append_operand(value)
        self.blocks.append(block)

    def remove_incoming(self, index: int) -> None:
        self._release(self.operands.pop(index))
        del self.blocks[index]

    def replace_block(self, old: Block, new: Block) -> None:
        self.blocks = [new if block is old else block for block in self.blocks]

    def clone(self) -> Self:
        twin = super().clone()
        twin.blocks = list(self.blocks)
        return twin


class Alloca(Instruction):
    """Its one operand is the number of elements."""

    opcode = "alloca"
    count = _Operand[Value](0)

    def __init__(self, allocated: Type, count: Value, align: int, type: Type = PTR) -> None:
        Instruction.__init__(self, type, [count])
        self.allocated = allocated
        self.align = align


class MemoryAccess(Instruction):
    """A load or a store. `volatile` and `atomic` are flags."""

    align: int
    ordering: str = ""
    """Of an atomic access, with its scope."""
    pointer = _Operand[Value](-1)

    @property
    def is_simple(self) -> bool:
        return not self.flags


class Load(MemoryAccess):
    __match_args__ = ("pointer",)
    opcode = "load"

    def __init__(self, type: Type, pointer: Value, align: int) -> None:
        Instruction.__init__(self, type, [pointer])
        self.align = align


class Store(MemoryAccess):
    __match_args__ = ("value", "pointer")
    opcode = "store"
    value = _Operand[Value](0)

    def __init__(self, value: Value, pointer: Value, align: int) -> None:
        Instruction.__init__(self, VOID, [value, pointer])
        self.align = align


class GetElementPtr(Instruction):
    opcode = "getelementptr"
    pointer = _Operand[Value](0)

    def __init__(
        self, source_type: Type, pointer: Value, indices: Sequence[Value], flags: Flags = NO_FLAGS
    ) -> None:
        type = pointer.type
        for index in indices:
            if isinstance(index.type, VectorType):
                type = index.type.with_scalar(type.scalar)
        Instruction.__init__(self, type, [pointer, *indices])
        self.source_type = source_type
        self.flags = flags

    @property
    def indices(self) -> list[Value]:
        return self.operands[1:]


class ExtractValue(Instruction):
    opcode = "extractvalue"
    aggregate = _Operand[Value](0)

    def __init__(self, aggregate: Value, path: tuple[int, ...]) -> None:
        Instruction.__init__(self, reduce(member_type, path, aggregate.type), [aggregate])
        self.path = path


class InsertValue(Instruction):
    opcode = "insertvalue"
    aggregate, value = _Operand[Value](0), _Operand[Value](1)

    def __init__(self, aggregate: Value, value: Value, path: tuple[int, ...]) -> None:
        Instruction.__init__(self, aggregate.type, [aggregate, value])
        self.path = path


class ExtractElement(Instruction):
    __match_args__ = ("vector", "index")
    opcode = "extractelement"
    vector, index = _Operand[Value](0), _Operand[Value](1)

    def __init__(self, vector: Value, index: Value) -> None:
        Instruction.__init__(self, vector.type.scalar, [vector, index])


class InsertElement(Instruction):
    __match_args__ = ("vector", "value", "index")
    opcode = "insertelement"
    vector, value, index = _Operand[Value](0), _Operand[Value](1), _Operand[Value](2)

    def __init__(self, vector: Value, value: Value, index: Value) -> None:
        Instruction.__init__(self, vector.type, [vector, value, index])


class ShuffleVector(Instruction):
    """As in LLVM, the mask is not an operand."""

    opcode = "shufflevector"

    def __init__(self, first: Value, second: Value, mask: Value) -> None:
        Instruction.__init__(self, mask.type.with_scalar(first.type.scalar), [first, second])
        self.mask = mask


class CallBase(Instruction):
    """The operands are the arguments, the bundles' values, any successors, then the callee."""

    callee = _Operand[Value](-1)
    tail: str = ""
    """"tail", "musttail" or "notail"."""
    convention: str = ""
    result_attributes: Attributes = ()
    attributes: Attributes = ()
    bundles: tuple[tuple[str, int], ...] = ()
    """Each operand bundle's quoted tag and number of values."""

    def __init__(
        self,
        function_type: FunctionType,
        callee: Value,
        arguments: Sequence[Value],
        further_operands: Sequence[Value] = (),
    ) -> None:
        Instruction.__init__(self, function_type.result, [*arguments, *further_operands, callee])
        self.function_type = function_type
        self.argument_attributes: tuple[Attributes, ...] = ((),) * len(arguments)

    @property
    def arguments(self) -> list[Value]:
        return self.operands[: len(self.argument_attributes)]

    @property
    def bundle_values(self) -> list[tuple[str, list[Value]]]:
        rest = iter(self.operands[len(self.argument_attributes) :])
        return [(tag, [next(rest) for _ in range(count)]) for tag, count in self.bundles]

    @property
    def intrinsic(self) -> str:
        """The callee's name after `llvm.`, type suffix included; empty for other callees."""
        name = self.callee.name
        return name[5:] if name.startswith("llvm.") and isinstance(self.callee, Constant) else ""

    def calls(self, *intrinsics: str) -> bool:
        """Whether the callee is an intrinsic such as "umin" or "lifetime.start"."""
        return f"{self.intrinsic}.".startswith(tuple(f"{name}." for name in intrinsics))


class Call(CallBase):
    opcode = "call"


class Invoke(CallBase):
    opcode = "invoke"


class CallBr(CallBase):
    opcode = "callbr"


class Return(Instruction):
    opcode = "ret"

    def __init__(self, value: Value | None = None) -> None:
        Instruction.__init__(self, VOID, [] if value is None else [value])

    @property
    def value(self) -> Value | None:
        return self.operands[0] if self.operands else None


class Jump(Instruction):
    """An unconditional `br`."""

    __match_args__ = ("target",)
    opcode = "br"
    target: ClassVar[_Operand[Block]] = _Operand(0)

    def __init__(self, target: Block) -> None:
        Instruction.__init__(self, VOID, [target])


class Branch(Instruction):
    """A conditional `br`."""

    __match_args__ = ("condition", "if_true", "if_false")
    opcode = "br"
    condition = _Operand[Value](0)
    if_true: ClassVar[_Operand[Block]] = _Operand(1)
    if_false: ClassVar[_Operand[Block]] = _Operand(2)

    def __init__(self, condition: Value, if_true: Block, if_false: Block) -> None:
        Instruction.__init__(self, VOID, [condition, if_true, if_false])


class Switch(Instruction):
    """`values[i]` leads to `operands[2 + i]`. As in LLVM 22, the values are not operands."""

    opcode = "switch"
    condition = _Operand[Value](0)
    default: ClassVar[_Operand[Block]] = _Operand(1)

    def __init__(
        self, condition: Value, default: Block, cases: Sequence[tuple[ConstantInt, Block]] = ()
    ) -> None:
        Instruction.__init__(self, VOID, [condition, default, *(block for _, block in cases)])
        self.values = tuple(value for value, _ in cases)

    @property
    def cases(self) -> list[tuple[ConstantInt, Block]]:
        return list(zip(self.values, cast("list[Block]", self.operands[2:]), strict=True))

    def add_case(self, value: ConstantInt, block: Block) -> None:
        self.append_operand(block)
        self.values += (value,)


class Unreachable(Instruction):
    opcode = "unreachable"

    def __init__(self) -> None:
        Instruction.__init__(self, VOID, [])


class Other(Instruction):
    """fneg, atomics, va_arg, indirectbr and exception handling: text with operands in between."""

    def __init__(
        self, opcode: str, type: Type, pieces: Sequence[str], operands: list[Value]
    ) -> None:
        Instruction.__init__(self, type, operands)
        self.opcode = opcode
        self.pieces = pieces
