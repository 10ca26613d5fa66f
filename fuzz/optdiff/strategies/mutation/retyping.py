"""Gives the values of a function other types: other widths, other floats, or other lane counts.

An instruction that cannot take the new types, such as a call of a library function, keeps its old
ones, and conversions are put around it.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from miniopt.ir import (
    I64,
    VOID,
    Alloca,
    Argument,
    Attributes,
    Branch,
    Builder,
    CallBase,
    Cast,
    Constant,
    ConstantInt,
    ExtractElement,
    FloatType,
    Function,
    FunctionType,
    InsertElement,
    Instruction,
    IntType,
    MemoryAccess,
    Other,
    PointerType,
    Poison,
    Return,
    ShuffleVector,
    StructType,
    Switch,
    Type,
    Undef,
    Value,
    VectorType,
    Zero,
    constant_int,
    int_type,
    zero,
)
from optdiff.strategies.core.constants import signed
from optdiff.strategies.mutation import intrinsics, literals, sites
from optdiff.strategies.mutation.literals import width_of
from optdiff.strategies.mutation.sites import Use

Node = Value | Use
"""Each argument and instruction has a type of its own, and so has each use of a constant."""


def _node(use: Use) -> Node:
    return use if isinstance(use.value, Constant) else use.value


def element_of(type: Type) -> Type:
    """Returns the lane type of a value, or of the number in a pair such as `{ i8, i1 }`."""
    if isinstance(type, StructType) and not type.name and type.fields:
        return element_of(type.fields[0])
    return type.scalar


def types_in(function: Function) -> list[Type]:
    """Lists the types of all that the function computes with."""
    values: list[Value] = [*function.arguments, *function.instructions()]
    values += [use.value for use in sites.free_uses(function)]
    return list(dict.fromkeys(value.type for value in values))


def elements_in(function: Function) -> list[Type]:
    return list(dict.fromkeys(map(element_of, types_in(function))))


def tied_groups(function: Function, element: Type) -> list[set[Node]]:
    """Splits the values of one lane type into the groups that can change it independently."""
    groups: dict[Node, set[Node]] = {}
    for instruction in function.instructions():
        nodes = [
            _node(u) for u in sites.uses_in(instruction) if element_of(u.value.type) is element
        ]
        nodes += [instruction] * (element_of(instruction.type) is element)
        if isinstance(instruction, Return) and nodes:
            nodes.append(function)  # all the returns have one type
        for tied in ([node] for node in nodes) if isinstance(instruction, Cast) else [nodes]:
            merged = set(tied).union(*(groups.get(node, ()) for node in tied))
            groups.update(dict.fromkeys([*tied, *merged], merged))
    return list({id(group): group for group in groups.values()}.values())


def crosses_lanes(instruction: Instruction) -> bool:
    if isinstance(instruction, CallBase):
        return instruction.calls("vector", "masked")
    return isinstance(instruction, ExtractElement | InsertElement | ShuffleVector)


def _shape(type: Type) -> Type:
    return type.with_scalar(VOID)


def _size(type: Type) -> tuple[int, bool]:
    return width_of(type) * getattr(type, "count", 1), getattr(type, "scalable", False)


def _without_typed(attributes: Attributes) -> Attributes:
    return tuple(attribute for attribute in attributes if attribute == "noundef")


@dataclass
class Retyping:
    """A retyping is an edit. `change` maps each scalar or vector type to its new one."""

    function: Function
    change: Callable[[Type], Type]
    only: Collection[Node] | None = None
    """The group that changes, if not all values do."""
    keeps_roles: bool = True
    """Whether a constant such as the sign bit stays that, and not the same number."""
    _converted: dict[tuple[Value, Type], Value] = field(default_factory=dict)
    _widths: dict[int, int] = field(default_factory=dict)

    def __call__(self) -> None:
        function = self.function
        integers = [type for type in elements_in(function) if isinstance(type, IntType)]
        self._widths = {type.width: width_of(self.change(type)) for type in integers}
        instructions = list(function.instructions())
        uses = (Use(item, place) for item in instructions for place in range(len(item.operands)))
        wanted = {use: use.value.type for use in uses}
        moving = list(filter(self._moves, instructions))
        for instruction in moving:
            wanted |= {use: self._new(_node(use)) for use in self._moving_uses(instruction)}
        results = {instruction: self._new(instruction) for instruction in moving}
        if not function.users:
            self._change_signature([wanted[use] for use in wanted if isinstance(use.user, Return)])
        for instruction, type in results.items():
            if instruction.type is not type:
                instruction.type, instruction.metadata = type, {}
        for use, type in wanted.items():
            if use.value.type is not type:
                use.set(self._convert(use, type))
        for instruction in moving:
            self._repair(instruction)

    @property
    def is_idle(self) -> bool:
        """Whether it would leave the types of all instructions as they are."""
        moving = filter(self._moves, self.function.instructions())
        return all(old == new for old, new in map(self._types, moving))

    def _types(self, instruction: Instruction) -> tuple[list[Type], list[Type]]:
        """Returns the types of the result and the operands, before and after."""
        uses = self._moving_uses(instruction)
        old = [instruction.type, *(use.value.type for use in uses)]
        return old, [self._new(instruction), *(self._new(_node(use)) for use in uses)]

    def _changed(self, type: Type) -> Type:
        if isinstance(type, StructType) and not type.name:
            return StructType(tuple(map(self._changed, type.fields)), type.packed, "")
        return self.change(type)

    def _new(self, node: Node) -> Type:
        type = (node.value if isinstance(node, Use) else node).type
        return self._changed(type) if self.only is None or node in self.only else type

    @staticmethod
    def _moving_uses(instruction: Instruction) -> list[Use]:
        uses = sites.uses_in(instruction)
        return uses[:-1] if isinstance(instruction, MemoryAccess) else uses

    def _moves(self, instruction: Instruction) -> bool:
        """Tells whether the instruction is still valid with the new types."""
        old, new = self._types(instruction)
        match instruction:
            case Return():
                return not self.function.users
            case MemoryAccess():
                return "atomic" not in instruction.flags
            case Switch():
                return isinstance(new[1], IntType) and len(instruction.values) <= 1 << new[1].width
            case Cast("bitcast"):
                return _size(new[0]) == _size(new[1])
            case Branch() | Other(pieces=[_, *_]):
                return False
            case CallBase() if not instruction.intrinsic:
                return _is_placeholder(instruction)
            case CallBase() if not intrinsics.takes(sites.operation(instruction), new):
                return False
        if crosses_lanes(instruction):
            return list(map(_shape, old)) == list(map(_shape, new))
        shapes = [{_shape(type) for type in types if _is_lanewise(type)} for types in (old, new)]
        return len(shapes[1]) <= len(shapes[0])

    def _change_signature(self, returned: list[Type]) -> None:
        function = self.function
        for argument in function.arguments:
            if (type := self._new(argument)) is not argument.type:
                argument.type, argument.attributes = type, _without_typed(argument.attributes)
        result = returned[0] if returned else function.return_type
        if result is not function.return_type:
            function.result_attributes = _without_typed(function.result_attributes)
        function.set_arguments(function.arguments, result, function.function_type.variadic)

    def _convert(self, use: Use, type: Type) -> Value:
        value = use.value
        if isinstance(value, Constant):
            return self._constant(value, type, use)
        assert isinstance(value, Instruction | Argument)
        if (value, type) not in self._converted:
            self._converted[value, type] = _converted(Builder(sites.after(value)), value, type)
        return self._converted[value, type]

    def _constant(self, value: Value, type: Type, use: Use) -> Constant:
        if isinstance(value, Poison | Undef):
            return value.__class__(type)
        if isinstance(type, VectorType):
            lanes = [self._constant(lane, type.element, use) for lane in literals.lanes(value)]
            return literals.from_lanes(type, lanes)
        bits, old = literals.bits_of(value), value.type.scalar
        if bits is None:
            return value if isinstance(value, Constant) and value.type is type else zero(type)
        if isinstance(old, FloatType):
            return literals.number(type, literals.converted_float(bits, old, type))
        width, new = width_of(old), width_of(type)
        if use.is_shift_amount:
            bits = literals.moved_amount(bits, width, new) if self.keeps_roles else bits % new
        else:
            roles = literals.roles(self._widths, width) if self.keeps_roles else {}
            bits = roles.get(bits, signed(bits, width)) % (1 << new)
        return constant_int(new, bits or use.is_divisor)

    def _repair(self, instruction: Instruction) -> None:
        """Updates what an instruction says of its types, besides its result and operands."""
        match instruction:
            case Cast("trunc" | "zext" | "sext" | "fptrunc" | "fpext", source):
                _repair_cast(instruction, source)
            case Alloca() if self.only is None:
                instruction.allocated = self._changed(instruction.allocated)
            case Switch() if instruction.values:
                type = instruction.condition.type
                instruction.values = tuple(self._distinct_cases(instruction, type))
            case CallBase():
                _repair_call(instruction)

    def _distinct_cases(self, switch: Switch, type: Type) -> Iterator[ConstantInt]:
        taken: set[int] = set()
        for value in switch.values:
            moved = value if value.type is type else self._constant(value, type, Use(switch, 0))
            bits = literals.bits_of(moved) or 0
            while bits in taken:
                bits = (bits + 1) % (1 << width_of(type))
            taken.add(bits)
            yield constant_int(width_of(type), bits)


def _is_lanewise(type: Type) -> bool:
    return isinstance(type.scalar, IntType | FloatType | PointerType)


def _is_placeholder(call: CallBase) -> bool:
    """Tells whether it calls a function like `@use` or `@get`, which can take any type."""
    callee = call.callee
    if not isinstance(callee, Function) or not callee.is_declaration:
        return False
    has_pointer = any(isinstance(value.type, PointerType) for value in (call, *call.arguments))
    is_one_way = call.type is VOID or not call.arguments
    return is_one_way and not has_pointer and not call.function_type.variadic


def _repair_cast(cast: Cast, source: Value) -> None:
    before, later = width_of(source.type), width_of(cast.type)
    if source.type is cast.type:
        cast.replace_all_uses_with(source)
        cast.erase()
    elif cast.opcode.endswith("trunc") != (before > later):
        narrowing, widening = ("trunc", "zext") if sites.is_integer(cast) else ("fptrunc", "fpext")
        cast.opcode, cast.flags = narrowing if before > later else widening, frozenset()


def _repair_call(call: CallBase) -> None:
    """Fits a call to its operands. LLVM's parser renames an intrinsic for its new types."""
    signature = FunctionType(call.type, tuple(value.type for value in call.arguments), False)
    if signature is call.function_type:
        return
    call.function_type = signature
    call.result_attributes = _without_typed(call.result_attributes)
    call.argument_attributes = tuple(map(_without_typed, call.argument_attributes))
    if not call.intrinsic:
        old = call.callee
        assert isinstance(old, Function)
        new = declared(call, old.name, signature)
        new.attributes, new.convention = old.attributes, old.convention
        call.set_operand(-1, new)


def declared(near: Instruction, stem: str, signature: FunctionType) -> Function:
    """Declares a function whose name tells its type, so that the cases of a batch can share it."""
    name = ".".join([stem, *re.findall(r"\w+", str(signature).replace(" ", ""))])
    return near.function.module.declare(name, signature)


def _converted(builder: Builder, value: Value, type: Type) -> Value:
    """Converts a value to another width, float type or shape. A new shape keeps only lane 0."""
    if value.type.scalar is not type.scalar and _is_lanewise(type):
        wanted = value.type.with_scalar(type.scalar)
        narrows = width_of(type) < width_of(value.type)
        opcodes = ("zext", "trunc") if sites.is_integer(value) else ("fpext", "fptrunc")
        value = builder.cast(opcodes[narrows], value, wanted)
    if value.type is not type and isinstance(value.type, VectorType):
        value = builder.insert(ExtractElement(value, constant_int(I64, 0)))
    if value.type is not type and isinstance(type, VectorType):
        first = builder.insert(InsertElement(Poison(type), value, constant_int(I64, 0)))
        mask = Zero(type.with_scalar(int_type(32)))
        value = builder.insert(ShuffleVector(first, Poison(type), mask))
    return value
