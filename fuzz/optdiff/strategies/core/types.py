"""The types of generated values. Each exists once, so `is` compares them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache

_FLOAT_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_VECTOR = re.compile(r"<(\d+) x (\w+)>")
_BYTE_SIZES = (8, 16, 32, 64)


class Kind(Enum):
    """The kind of a scalar, or of each lane of a vector."""

    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    AGGREGATE = auto()


class Type(str):
    """A type is its own spelling in IR, and also knows its parts."""

    kind: Kind
    bits: int
    """The size of a scalar, or of one lane. It is zero for an aggregate."""
    lanes: int
    """The length of a vector. It is zero for any other type."""
    element: Type
    """The type of one lane, or the type itself if it is no vector."""
    fields: tuple[Type, ...]
    suffix: str
    """The type as the name of an intrinsic spells it."""

    @property
    def total_bits(self) -> int:
        return self.bits * (self.lanes or 1)

    @property
    def is_plain_data(self) -> bool:
        """Whether it consists of numbers that fill whole bytes, so that any memory can hold it."""
        return self.bits in _BYTE_SIZES and self.kind is not Kind.POINTER

    def with_element(self, element: Type) -> Type:
        """Returns a type with as many lanes as this one has, of another scalar type."""
        return vector(element, self.lanes)


_TYPES: dict[str, Type] = {}


def type_named(text: str) -> Type:
    """Returns the type of this spelling. One that it does not know is an aggregate."""
    return _TYPES.get(text) or _TYPES.setdefault(text, _parsed(text))


def _parsed(text: str) -> Type:
    type = Type(text)
    type.lanes, type.element, type.fields, type.suffix = 0, type, (), text
    if found := _VECTOR.fullmatch(text):
        type.lanes, type.element = int(found[1]), type_named(found[2])
        type.kind, type.bits = type.element.kind, type.element.bits
        type.suffix = f"v{type.lanes}{type.element.suffix}"
    elif text in _FLOAT_SUFFIXES:
        type.kind, type.suffix = Kind.FLOAT, _FLOAT_SUFFIXES[text]
        type.bits = int(type.suffix[-2:])
    elif text == "ptr":
        type.kind, type.bits, type.suffix = Kind.POINTER, 64, "p0"
    elif text[0] == "i":
        type.kind, type.bits = Kind.INTEGER, int(text[1:])
    else:
        type.kind, type.bits = Kind.AGGREGATE, 0
    return type


@cache
def vector(element: Type, lanes: int) -> Type:
    """Returns a vector type, or `element` itself for zero lanes."""
    return type_named(f"<{lanes} x {element}>") if lanes else element


@cache
def integer(width: int, lanes: int = 0) -> Type:
    return vector(type_named(f"i{width}"), lanes)


def aggregate(fields: Sequence[Type]) -> Type:
    """Returns an array if the fields have one type, and otherwise a struct."""
    is_array = len(set(fields)) == 1
    type = type_named(
        f"[{len(fields)} x {fields[0]}]" if is_array else f"{{ {', '.join(fields)} }}"
    )
    type.fields = tuple(fields)
    return type


def as_type(type: Type | int) -> Type:
    """Takes a bare number for the integer type of that width."""
    return integer(type) if isinstance(type, int) else type


I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
HALF, BFLOAT, FLOAT, DOUBLE = map(type_named, _FLOAT_SUFFIXES)
POINTER = type_named("ptr")
POINTEE_BYTES = 8
"""Every pointer in scope points at this many initialised and writable bytes, of any alignment.

A phi, a select or a call can therefore pass on any pointer, and it stays safe to use.
"""
