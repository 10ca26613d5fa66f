"""Finds what the object that a pointer refers to says about the pointer's address."""

from typing import NamedTuple

from miniopt.analysis.scev.ranges import Range
from miniopt.analysis.tables import has_fixed_size
from miniopt.ir import (
    Alloca,
    Argument,
    ConstantInt,
    DataLayout,
    GlobalVariable,
    Value,
    attribute_value,
)

# The code generator gives a large definition this alignment, and LLVM's analyses count on it.
_LARGE = 16


class Placement(NamedTuple):
    size: int = 0
    """This many bytes exist from the address on, unless it is null."""
    alignment: int = 1
    is_nonnull: bool = False

    def addresses(self, width: int) -> Range:
        """Returns the possible addresses: an object never reaches past the end of memory."""
        if self.size <= 1:
            return Range.spanning(width, 0, (1 << width) - 1)
        last = (1 << width) - 1 - self.size
        return Range.spanning(width, self.alignment * self.is_nonnull, last - last % self.alignment)


def placement_of(pointer: Value, layout: DataLayout) -> Placement:
    """This follows LLVM's `Value::getPointerDereferenceableBytes` and
    `Value::getPointerAlignment`.
    """
    match pointer:
        case GlobalVariable(value_type=type) if has_fixed_size(type):
            size, alignment = layout.store_size(type), layout.align_of(type)
            if pointer.linkage in ("external", "internal", "private") and pointer.initializer:
                alignment = max(layout.align_of(type, preferred=True), _LARGE * (size > _LARGE))
            exists = pointer.linkage != "extern_weak"
            return Placement(size * exists, pointer.align or alignment, exists)
        case Alloca(allocated=type, count=count):
            is_one = isinstance(count, ConstantInt) and count.value == 1 and has_fixed_size(type)
            return Placement(layout.store_size(type) if is_one else 0, pointer.align, True)
        case Argument(attributes=attributes):
            size = int(attribute_value(attributes, "dereferenceable") or 0)
            return Placement(size, int(attribute_value(attributes, "align") or 1), size > 0)
    return Placement()
