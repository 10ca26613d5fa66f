"""What attributes let code do to memory, and what a look at the code says that it may do."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, Flag
from functools import lru_cache, reduce
from operator import and_

from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    PTR,
    Alloca,
    Argument,
    Attributes,
    CallBase,
    Cast,
    ConstantExpr,
    Freeze,
    GetElementPtr,
    GlobalVariable,
    Literal,
    Phi,
    Select,
    Value,
    attribute_value,
)


class Access(Flag):
    NONE = 0
    READ = 1
    WRITE = 2
    READWRITE = 3


class Region(Enum):
    """The locations of the `memory` attribute."""

    ARGUMENTS = "argmem"
    INACCESSIBLE = "inaccessiblemem"
    OTHER = ""


Effect = tuple[Argument | Region, Access]
"""`Region.ARGUMENTS` stands for an access that may be through any argument."""


@lru_cache(maxsize=1024)
def allowed(attributes: Attributes, region: Region) -> Access:
    """By every `memory(...)` among the attributes."""
    found = Access.READWRITE
    for text in attributes:
        if text.startswith("memory("):
            entries = (entry.rpartition(": ") for entry in text[7:-1].split(", "))
            table = {location: Access[access.upper()] for location, _, access in entries}
            found &= table.get(region.value, table.get("", Access.NONE))
    return found


def allowed_through(attributes: Attributes) -> Access:
    """By the attributes of a pointer argument."""
    limits = {"readnone": Access.NONE, "readonly": Access.READ, "writeonly": Access.WRITE}
    return reduce(and_, (limits[name] for name in attributes if name in limits), Access.READWRITE)


def may_escape(attributes: Attributes, by_return: bool = False) -> bool:
    """Whether `captures(...)` lets an argument's provenance outlive the call."""
    components = attribute_value(attributes, "captures")
    if components is None:
        return True
    always, marker, returned = components.partition("ret:")
    return "provenance" in (returned if by_return and marker else always)


def origins(pointer: Value) -> list[Value]:
    """What a pointer may be based on. Null and poison are based on nothing."""
    found = depth_first(pointer, _bases)[0]
    return [value for value in found if not _bases(value) and not isinstance(value, Literal)]


def _bases(value: Value) -> list[Value]:
    match value:
        case GetElementPtr() | Freeze() | ConstantExpr(opcode="getelementptr"):
            return [value.operands[0]]
        case Cast(source=source) if source.type is PTR:
            return [source]
        case Phi():
            return value.operands
        case Select():
            return value.operands[1:]
        case CallBase() if value.calls("ptrmask", "threadlocal.address", "ssa.copy"):
            return [value.operands[0]]
    return []


def through(pointer: Value, access: Access) -> Iterator[Effect]:
    """The effects of an access that a caller could notice."""
    for origin in origins(pointer) if access else ():
        match origin:
            case Alloca() | GlobalVariable(is_constant=True):
                pass
            case Argument() if attribute_value(origin.attributes, "byval"):
                pass
            case Argument():
                yield origin, access
            case GlobalVariable():
                yield Region.OTHER, access
            case _:
                yield Region.OTHER, access
                yield Region.ARGUMENTS, access
