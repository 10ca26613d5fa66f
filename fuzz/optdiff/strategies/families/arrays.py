"""Arrays whose contents come from the input: visible globals, and the caller's memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Region, Storage, Val
from optdiff.strategies.core.types import Kind, Type, integer
from optdiff.strategies.statements import memory


@dataclass(frozen=True)
class Array:
    pointer: str
    element: Type
    shape: tuple[int, ...]

    @property
    def align(self) -> int:
        return self.element.bits // 8

    def type(self, dimension: int = 0) -> str:
        """Spells the array's type from this dimension inward."""
        rest = self.shape[dimension:]
        return "".join(f"[{extent} x " for extent in rest) + self.element + "]" * len(rest)

    def address(self, e: Emitter, subscripts: Sequence[Val]) -> str:
        """Emits the address of an element. No subscript may be negative or past its extent."""
        flags, indices = memory.address_flags(e), ", ".join(map(str, subscripts))
        if self.pointer[0] == "@" and len(self.shape) > 1:
            path = f"{self.type()}, ptr {self.pointer}, i64 0, {indices}"
        else:
            path = f"{self.type(1)}, ptr {self.pointer}, {indices}"
        return e.opaque(f"getelementptr {flags}{path}", *subscripts)


def new_array(e: Emitter, element: Type, shape: tuple[int, ...], overlap_chance: float) -> Array:
    """Adds a global or a parameter. With `overlap_chance` it is one that others may overlap."""
    choices = e.choices
    may_overlap = choices.chance(overlap_chance)
    if e.is_helper or not (may_overlap or choices.chance(0.5)):
        array = Array(f"@g{len(e.unit.variables)}", element, shape)
        e.unit.variables.append(f"{array.pointer} = global {array.type()} zeroinitializer")
        return array
    array = Array(f"%p{len(e.pointers)}", element, shape)
    region = Region(array.pointer, element, prod(shape), Storage.ARGUMENT)
    attributes = "" if may_overlap else "noalias "
    if choices.chance(0.4):  # this lets a pass load what the source does not
        attributes += f"align {array.align} dereferenceable({region.size}) "
    e.pointers.append((f"ptr {attributes}{array.pointer}", region))
    return array


def element_type(e: Emitter) -> Type:
    """Picks one of the program's floats, or an integer that fills whole bytes."""
    floats = [type.element for type in e.style.other_types if type.kind is Kind.FLOAT]
    if floats and e.choices.chance(0.6):
        return e.choices.pick(floats)
    return integer(memory.byte_width(e))
