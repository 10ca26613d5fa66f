"""Latency and code size of instructions, as `print<cost-model>` gives them on LLVM 22.

The costs are exact on ELF systems for control flow, calls, pointers and scalar integers of up to
128 bits. Scalar floats have the baseline CPU's costs. A vector has the size of one lane, and
`vector_costs` gives the latency of the common instructions.
"""

from collections.abc import Iterator
from typing import NamedTuple

from miniopt.analysis.processors import Architecture, Processor, processor_of
from miniopt.analysis.vector_costs import vector_latency
from miniopt.ir import (
    Alloca,
    ArrayType,
    BinaryOp,
    CallBase,
    Cast,
    Constant,
    ConstantInt,
    FCmp,
    FloatType,
    Function,
    GetElementPtr,
    Global,
    ICmp,
    Instruction,
    IntType,
    Load,
    Select,
    Store,
    StructType,
    Type,
    Value,
    VectorType,
    constant_int,
    member_type,
)
from miniopt.ir.opcodes import BITWISE_OPCODES, DIVISION_OPCODES


class Cost(NamedTuple):
    latency: int
    size: int

    def times(self, factor: int) -> "Cost":
        return Cost(self.latency * factor, self.size * factor)


_FREE, _BASIC, _EXPENSIVE = Cost(0, 0), Cost(1, 1), Cost(4, 4)
_X86, _ARM = Architecture.X86_64, Architecture.AARCH64
_REGISTERS = (8, 16, 32, 64)


def _table(rows: dict[str, str]) -> dict[str, tuple[Cost, ...]]:
    """Parses rows that map names to entries, each `latency/size` or one number for both."""
    return {
        name: tuple(Cost(int(e.split("/")[0]), int(e.split("/")[-1])) for e in entries.split())
        for names, entries in rows.items()
        for name in names.split()
    }


# Columns: i8, i16, i32, i64; then, where they do not follow from those, any other width below 64,
# any between 64 and 128, and i128. A funnel shift is a `rot` if both halves are one value, and has
# the suffix `.const` if the amount is constant. A feature after `+` selects a row.
_INTRINSICS = {
    _X86: _table(
        {
            "umin umax smin smax": "4/2 4/2 2 3/2",
            "abs": "4 2/3 2/3 2/3",
            "uadd.sat usub.sat": "3/5 3/4 3/4 3/4",
            "sadd.sat": "5/8 4/7 4/6 4/7",
            "ssub.sat": "5/8 4/7 4/7 5/8",
            "uadd.with sadd.with usub.with ssub.with": "2/4 2/4 2/4 2/4",
            "umul.with": "6/4 6/4 6/4 8/4",
            "smul.with": "6/4 5/4 2/4 4",
            "ucmp scmp": "5 5 5 5 5 7 7",
            "ctlz": "2/4 2/3 2/3 2/3",
            "ctlz.nonzero": "2/3 2 2 2",
            "cttz": "2 2 2 2",
            "cttz.nonzero": "2/1 2/1 2/1 2/1",
            "ctlz+lzcnt ctlz.nonzero+lzcnt cttz+bmi cttz.nonzero+bmi": "1 1 1 1",
            "ctpop": "6 8/17 7/15 6/19",
            "ctpop+popcnt": "1/2 1/2 1 1",
            "bitreverse": "9/13 12/17 12/17 12/20",
            "bswap": "1 2/1 1 2/1",
            "rotl rotr": "3/1 3/1 3/1 3/1",
            "rotl.const rotr.const": "1 1 1 1",
            "fshl fshr fshl.const fshr.const": "4/2 4/2 4/1 4/1",
        }
    ),
    _ARM: _table(
        {
            "umin umax smin smax abs": "2 2 2 2",
            "uadd.sat usub.sat": "4 4 2 2 3 6 6",
            "sadd.sat ssub.sat": "6 6 4 4 5 10 10",
            "uadd.sat+sve usub.sat+sve": "4 4 2 2 3 6 8",
            "sadd.sat+sve ssub.sat+sve": "6 6 4 4 5 10 8",
            "uadd.with sadd.with usub.with ssub.with": "3 3 1 1 2 4 4",
            "umul.with": "4 4 2 3 2 4 4",
            "smul.with": "5 5 2 3 2 4 4",
            "ctpop": "5 5 5 4",
            "bitreverse": "2 2 1 1 1 2 2",
            "bswap": "1 1 1 1 1 4 4",
            "rotl": "5 5 2 2 8 8 5",
            "rotr": "5 5 1 1 8 8 5",
            "fshl fshr": "7 7 7 7 10 12 9",
            "rotl.const rotr.const": "2 2 1 1 2 3 4",
            "fshl.const fshr.const": "2 2 1 1 2 3 8",
        }
    ),
}
# Columns: float, double.
_FLOATS = {
    Architecture.NONE: {},
    _X86: _table(
        {
            "fmul fcmp": "5/1 5/1",
            "fdiv": "23/1 38/1",
            "fneg": "1 1",
            "select": "2/3 2/3",
            "fabs copysign canonicalize minimum maximum minimumnum maximumnum": "2 2",
            "fptosi.sat fptoui.sat": "2 2",
            "minnum maxnum": "5 5",
            "floor ceil trunc rint round roundeven fma": "10/1 10/1",
            "sqrt": "30/1 32/1",
            "fmuladd": "8/2 8/2",
        }
    ),
    _ARM: _table(
        {"fcmp": "2/1 2/1", "fmuladd fma minimumnum maximumnum": "3/1 3/1", "copysign": "2 2"}
    ),
}
_FREE_INTRINSICS = (
    *("assume", "sideeffect", "pseudoprobe", "dbg", "lifetime", "invariant", "is.constant"),
    *("objectsize", "annotation", "ptr.annotation", "var.annotation", "threadlocal.address"),
    *("launder.invariant", "strip.invariant", "experimental.noalias", "allow", "arithmetic.fence"),
)
# LLVM expects these C functions to become one instruction.
_INLINE_CALLEES = frozenset(
    name + suffix
    for name in (
        *("copysign", "fabs", "fmin", "fmax", "sqrt", "pow", "exp2", "exp10", "atan2"),
        *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    )
    for suffix in ("", "f", "l")
) | {"floor", "floorf", "ceil", "round", "ffs", "ffsl", "abs", "labs", "llabs"}


class CostModel:
    """Gives the costs within one function.

    Raises `UsageError` for a triple or CPU with no table.
    """

    def __init__(self, function: Function) -> None:
        self.processor: Processor = processor_of(function)
        self._architecture = self.processor.architecture
        self._layout = function.module.layout

    def cost(self, instruction: Instruction) -> Cost:
        """This follows LLVM's `TargetTransformInfo::getInstructionCost`."""
        cost = self._scalar_cost(instruction)
        latency = vector_latency(instruction, self._architecture)
        return cost if latency is None else cost._replace(latency=latency)

    def _scalar_cost(self, instruction: Instruction) -> Cost:
        match instruction:
            case BinaryOp(opcode, _, rhs) if not isinstance(rhs.type.scalar, FloatType):
                return self._arithmetic(opcode, instruction.type, rhs)
            case ICmp() | Select():
                type = instruction.operands[1].type
                return self._float(instruction.opcode, type) or _BASIC.times(self._parts(type))
            case Cast():
                return _FREE if self._is_free(instruction) else _BASIC
            case Load():
                users = instruction.users
                narrowed = users[0] if len(users) == 1 and users[0].opcode == "trunc" else None
                return Cost(4, self._accesses((narrowed or instruction).type))
            case Store(pointer=GetElementPtr(indices=indices)) if self._architecture is _X86:
                return _BASIC.times(1 if all(isinstance(i, ConstantInt) for i in indices) else 2)
            case Store(value) if (
                isinstance(value.type, StructType | ArrayType) and self._architecture is _ARM
            ):
                return _EXPENSIVE
            case Store(value):
                return Cost(1, self._accesses(value.type))
            case GetElementPtr():
                return _FREE if self._is_addressing_mode(instruction) else _BASIC
            case CallBase():
                return self._call(instruction)
            case Alloca(count=ConstantInt()) if instruction.block is instruction.function.entry:
                return _FREE
            case FCmp():
                return self._float_compare(instruction)
        match instruction.opcode:
            case "phi" | "freeze" | "extractvalue":
                return _FREE
            case "fadd" | "fsub" | "fmul" | "fneg" as opcode:
                return self._float(opcode, instruction.type) or Cost(3, 1)
            case "fdiv" | "frem" as opcode:
                return self._float(opcode, instruction.type) or _EXPENSIVE
        return _BASIC

    def _parts(self, type: Type) -> int:
        """Returns the number of registers that an integer is split over, which is a power
        of two.

        It follows `getTypeLegalizationCost`.
        """
        if self._architecture is Architecture.NONE or not isinstance(type, IntType):
            return 1
        return 1 << ((type.width - 1) // 64).bit_length()

    def _accesses(self, type: Type) -> int:
        return self._parts(type) if self._architecture is _ARM else 1

    def _float(self, name: str, type: Type) -> Cost | None:
        row, scalar = _FLOATS[self._architecture].get(name), type.scalar
        if not row or not isinstance(scalar, FloatType):
            return None
        if self._architecture is _X86:  # which computes a bfloat as a float
            is_listed = scalar.name in ("float", "double", "bfloat")
        else:
            is_native_half = scalar.name == "half" and "fullfp16" in self.processor.features
            is_listed = scalar.name in ("float", "double") or is_native_half or name == "fcmp"
        return row[scalar.name == "double"] if is_listed else None

    def _float_compare(self, compare: FCmp) -> Cost:
        type = compare.operands[0].type
        cost = self._float("fcmp", type) or _BASIC
        if self._architecture is not _ARM:
            return cost
        is_widened = str(type) == "bfloat" or (
            str(type) == "half" and "fullfp16" not in self.processor.features
        )
        widenings = is_widened * sum(not isinstance(o, Constant) for o in compare.operands)
        takes_two = compare.predicate in ("one", "ueq")
        return Cost(cost.latency + widenings + 2 * takes_two, cost.size + widenings + takes_two)

    def _arithmetic(self, opcode: str, type: Type, rhs: Value) -> Cost:
        """This follows LLVM's `getArithmeticInstrCost`."""
        if self._architecture is _X86 and isinstance(type, IntType):
            power = isinstance(rhs, ConstantInt) and rhs.value.bit_count() == 1
            negated = isinstance(rhs, ConstantInt) and rhs.signed < 0 and (-rhs.signed).bit_count()
            multiply = Cost(4 if type.width <= 32 else 6, 1).times(self._parts(type))
            match opcode:
                case "mul" | "udiv" if power:
                    return _BASIC
                case "mul" if negated == 1:
                    return _BASIC.times(2)
                case "mul":
                    return multiply
                case "srem" if power:  # four steps to divide, a multiply and a subtraction
                    return Cost(multiply.latency + 5, multiply.size + 5)
                case _ if opcode in BITWISE_OPCODES or (opcode == "urem" and power):
                    return Cost(1, self._parts(type))
        return _EXPENSIVE if opcode in DIVISION_OPCODES else _BASIC

    def _is_free(self, cast: Cast) -> bool:
        """This follows LLVM's `getCastInstrCost`."""
        source, layout = cast.source, self._layout
        has_target = self._architecture is not Architecture.NONE
        if cast.opcode == "bitcast":
            both_vectors = isinstance(source.type, VectorType) and isinstance(cast.type, VectorType)
            return cast.type is source.type or (has_target and both_vectors)
        if isinstance(cast.type, VectorType):
            return False
        before, after = layout.width_of(source.type), layout.width_of(cast.type)
        match cast.opcode:
            case "trunc" if self._architecture is _ARM and before > 64:
                return after <= 32 or after in layout.legal_widths or 64 < after <= 128 >= before
            case "trunc":
                return has_target or after in layout.legal_widths
            case "zext" | "sext" if has_target:
                return self._is_free_extension(cast, before, after)
            case "ptrtoint" | "ptrtoaddr":
                return after in layout.legal_widths and after >= before
            case "inttoptr":
                return before in layout.legal_widths and before <= after
        return False

    def _is_free_extension(self, cast: Cast, before: int, after: int) -> bool:
        """Tells whether a write to half a register, a load, or on AArch64 a user extends
        for free.
        """
        is_arm, is_unsigned = self._architecture is _ARM, cast.opcode == "zext"
        if is_unsigned and (is_arm or before > 16) and before <= 32 < after:
            return True
        is_loadable = before in _REGISTERS or (before == 1 and is_unsigned)
        if isinstance(cast.source, Load) and is_loadable and after in _REGISTERS:
            return True
        return is_arm and all(self._absorbs(user, cast) for user in cast.users)

    def _absorbs(self, user: Instruction, extension: Cast) -> bool:
        """This follows LLVM's `isExtFreeImpl`."""
        match user:
            case BinaryOp("shl", _, ConstantInt()):
                return True
            case Cast("trunc"):
                return user.type is extension.source.type
            case GetElementPtr():
                steps = self._steps(user)
                return all(size & -size in (2, 4, 8, 16) for i, size, _ in steps if i is extension)
        return False

    def _steps(self, address: GetElementPtr) -> Iterator[tuple[Value, int, Type]]:
        """Yields each index, the bytes that one unit of it adds, and the type that it leads to."""
        type = address.source_type
        for position, index in enumerate(address.indices):
            if position and isinstance(type, StructType) and isinstance(index, ConstantInt):
                offset = self._layout.field_offsets(type)[index.value]
                type = type.fields[index.value]
                yield constant_int(64, offset), 1, type
            else:
                type = member_type(type, 0) if position else type
                yield index, self._layout.size_of(type), type

    def _is_addressing_mode(self, address: GetElementPtr) -> bool:
        """Tells whether the access that uses it can add a register, a scaled index and an
        offset.

        It follows `getGEPCost`.
        """
        if isinstance(address.type, VectorType):
            return False
        type, offset, scale = address.source_type, 0, 0
        for index, size, type in self._steps(address):  # noqa: B007
            if isinstance(index, ConstantInt):
                offset += index.signed * size
            elif scale:
                return False
            else:
                scale = size
        if isinstance(address.pointer, Global):
            is_direct = self._architecture is _X86 and _is_in_this_binary(address.pointer)
            return is_direct and scale in (0, 1, 2, 3, 4, 5, 8, 9) and -(2**31) <= offset < 2**24
        if len(set(address.users)) == 1:
            match address.users[0]:
                case Load(type=accessed) | Store(Value(type=accessed)):
                    type = accessed
        return self._can_address(type, offset, scale)

    def _can_address(self, accessed: Type, offset: int, scale: int) -> bool:
        """This follows LLVM's `isLegalAddressingMode`."""
        if self._architecture is _X86:
            return scale in (0, 1, 2, 4, 8) and -(2**31) <= offset < 2**31
        if self._architecture is Architecture.NONE:
            return offset == 0 and scale in (0, 1)
        width = self._layout.width_of(accessed)
        size = width // 8 if width.bit_count() == 1 else 0
        if scale:
            return offset == 0 and scale in (1, size)
        return -256 <= offset < 256 or (0 < offset < 4096 * size and offset % size == 0)

    def _call(self, call: CallBase) -> Cost:
        callee = call.callee
        if call.intrinsic:
            return self._intrinsic(call)
        if isinstance(callee, Function) and callee.function_type is call.function_type:
            inline = callee.name in _INLINE_CALLEES and not callee.is_local
            return _BASIC if inline else _BASIC.times(1 + len(callee.arguments))
        return _BASIC.times(1 + len(call.arguments))

    def _intrinsic(self, call: CallBase) -> Cost:
        """This follows LLVM's `getIntrinsicInstrCost`."""
        if call.calls(*_FREE_INTRINSICS):
            return _FREE
        if self._architecture is Architecture.NONE or not call.arguments:
            return _BASIC
        if call.calls("memcpy") and not call.calls("memcpy.inline"):
            return _EXPENSIVE
        name, type = _row_name(call), call.arguments[0].type.scalar
        if self._architecture is _ARM and name in ("fptosi.sat", "fptoui.sat"):
            return _BASIC.times(
                1 if str(call.type.scalar) in ("i32", "i64") else 5 if name == "fptosi.sat" else 3
            )
        if not isinstance(type, IntType):
            return self._float(name, type) or _BASIC
        table = _INTRINSICS[self._architecture]
        names = [f"{name}+{feature}" for feature in self.processor.features] + [name]
        row = next((table[name] for name in names if name in table), None)
        if name in ("ucmp", "scmp") and self._architecture is _ARM:  # two compares and two selects
            return _BASIC.times(2 * (self._parts(type) + self._parts(call.type)))
        if row is None:
            return _BASIC
        # A funnel shift can mask its amount if the width is a power of two.
        is_usual = type.width in _REGISTERS or (call.calls("fshl", "fshr") and 8 % type.width == 0)
        if len(row) > len(_REGISTERS) and not is_usual:
            return row[len(_REGISTERS) + (type.width > 64) + (type.width >= 128)]
        return row[min(((type.width - 1) // 8).bit_length(), 3)].times(self._parts(type))


def _is_in_this_binary(symbol: Global) -> bool:
    return symbol.is_local or not {"dso_local", "hidden", "protected"}.isdisjoint(symbol.keywords)


def _row_name(call: CallBase) -> str:
    name, second, *_ = [*call.intrinsic.split("."), ""]
    match name, call.arguments:
        case _ if second in ("sat", "with"):
            return f"{name}.{second}"
        case "fshl" | "fshr", [high, low, amount]:
            name = f"rot{name[-1]}" if high is low else name
            return f"{name}.const" if isinstance(amount, ConstantInt) else name
        case "ctlz" | "cttz", [_, ConstantInt(value=1)]:
            return f"{name}.nonzero"
    return name
