"""The arguments of the compared functions, and the buffers that their pointers point into."""

from collections.abc import Sequence
from dataclasses import dataclass

from llref.semantics.lowering.annotations import assured_bytes, numbers_in
from llref.semantics.lowering.effects import origins
from llref.semantics.lowering.environment import Environment, Object
from llref.semantics.lowering.shapes import leaves, size_of, width_of
from llref.semantics.program import Parameter, Role
from miniopt.ir import (
    PTR,
    Alloca,
    Argument,
    Attributes,
    CallBase,
    ConstantInt,
    Function,
    GetElementPtr,
    Global,
    IntType,
    Load,
    MemoryAccess,
    StructType,
    Type,
    attribute_value,
)

_LEAST_REACH = 48
_LEAST_MARGIN = 16
_LARGEST_STRUCT = 4096


@dataclass(frozen=True)
class Buffer:
    object: Object
    choices: tuple[int, ...]
    """The pointer for each of `POINTER_CHOICES`."""
    elements: Sequence[tuple[int, Type]]
    """The offsets and types of the scalars that an input may set."""


def parameters_of(functions: Sequence[Function]) -> list[tuple[Argument, Parameter]]:
    """One for each scalar of the arguments, named as in the source."""
    found = []
    unnamed = (str(number) for number in range(len(functions[0].arguments)))
    for copies in zip(*(function.arguments for function in functions), strict=True):
        argument, shape = copies[0], leaves(copies[0].type)
        name = argument.name or next(unnamed)
        is_used = any(copy.users or copy.attributes != argument.attributes for copy in copies)
        bounds = numbers_in(attribute_value(argument.attributes, "range") or "")
        for index, leaf in enumerate(shape):
            parameter = Parameter(
                name if shape == (argument.type,) else f"{name}[{index}]",
                2 if leaf is PTR else width_of(leaf),
                Role.POINTER if leaf is PTR else Role.ARGUMENT,
                may_be_poison="noundef" not in argument.attributes,
                bounds=(bounds[0], bounds[1]) if bounds else None,
                is_used=is_used or bool(bounds),
            )
            found.append((argument, parameter))
    return found


def buffers_for(
    parameters: Sequence[tuple[Argument, Parameter]], environment: Environment
) -> dict[str, Buffer]:
    """Each is as large and as aligned as the source seems to need, and no more aligned."""
    pointers = [(a, p.name) for a, p in parameters if p.role is Role.POINTER]
    if not pointers:
        return {}
    module, layout = environment.source.module, environment.layout
    code = [i for function in environment.source_functions for i in function.instructions()]
    accesses = [i for i in code if isinstance(i, MemoryAccess) and _may_be_in_buffer(i)]
    structs = (i.source_type for i in code if isinstance(i, GetElementPtr))
    sizes = [size_of(type, layout) for type in structs if isinstance(type, StructType)]
    copies = (
        i.operands[2] for i in code if isinstance(i, CallBase) and i.calls("memcpy", "memset")
    )
    sizes += (size.value for size in copies if isinstance(size, ConstantInt))
    reach = max([_LEAST_REACH, *(size for size in sizes if size <= _LARGEST_STRUCT)])
    reach = max(reach, *(assured_bytes(module, argument.attributes) for argument, _ in pointers))
    attributes = _all_argument_attributes(environment)
    promised = (int(attribute_value(listed, "align") or 1) for listed in attributes)
    alignment = max([1, *promised, *(access.align for access in accesses)])
    may_share = not any("noalias" in listed for listed in attributes)
    margin = max(_LEAST_MARGIN, 2 * alignment)
    buffers: dict[str, Buffer] = {}
    for argument, name in pointers:
        placed = environment.reserve(f"*%{name}", margin + reach, alignment)
        environment.objects[placed.name] = placed
        first = next(iter(buffers.values())).object if buffers and may_share else placed
        never_null = any(
            t.startswith(("dereferenceable(", "sret", "byval")) for t in argument.attributes
        )
        null = placed.pointer() if never_null else 0
        choices = (placed.pointer(), placed.pointer(margin), null, first.pointer())
        element = _element_type(argument, accesses)
        offsets = range(0, placed.size - layout.size_of(element) + 1, layout.size_of(element))
        buffers[name] = Buffer(placed, choices, [(offset, element) for offset in offsets])
    return buffers


def _may_be_in_buffer(access: MemoryAccess) -> bool:
    return not all(isinstance(origin, Alloca | Global) for origin in origins(access.pointer))


def _all_argument_attributes(environment: Environment) -> list[Attributes]:
    found: list[Attributes] = []
    for function in environment.source_functions:
        found += (argument.attributes for argument in function.arguments)
        for call in function.instructions():
            if isinstance(call, CallBase):
                found += call.argument_attributes
                if isinstance(call.callee, Function) and not call.intrinsic:
                    found += (argument.attributes for argument in call.callee.arguments)
    return found


def _element_type(argument: Argument, accesses: list[MemoryAccess]) -> Type:
    """What is loaded through this argument, or else through any."""
    loads = [access for access in accesses if isinstance(access, Load)]
    own = [load for load in loads if argument in origins(load.pointer)]
    types = (load.type.scalar for load in own or loads)
    return next((type for type in types if isinstance(type, IntType)), PTR)
