"""What an LLVM release reads, and how to write a module for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from miniopt.ir.float_literals import with_newer_floats
from miniopt.ir.module import Module
from miniopt.ir.reader import load_module


class Pointers(StrEnum):
    OPAQUE = "opaque"
    BY_FLAG = "by-flag"  # `ptr` needs -opaque-pointers
    TYPED = "typed"


def _takes_any(*flags: str) -> bool:
    return True


@dataclass(frozen=True)
class Dialect:
    """A dialect says which syntax a release reads.

    The defaults are those of LLVM 22, and every field but `major` is found by trying the binary.
    """

    major: int = 22
    pointers: Pointers = Pointers.OPAQUE
    disjoint: bool = True
    nneg: bool = True
    """Whether `zext` takes the `nneg` flag."""
    trunc_flags: bool = True
    samesign: bool = True
    gep_flags: bool = True
    """Whether `getelementptr` takes `nuw` and `nusw`. Every release reads `inbounds`."""
    range_attribute: bool = True
    memory_attribute: bool = True
    captures: bool = True
    splat: bool = True
    three_way_compare: bool = True
    """Whether `llvm.scmp` and `llvm.ucmp` exist."""
    unsized_lifetimes: bool = True
    """Whether `llvm.lifetime.start` takes only a pointer. Older releases want a size first."""
    hexadecimal_floats: bool = True
    """Whether it still reads `0x3FF0000000000000` and `0xH3C00`, which LLVM 23 deprecates."""
    takes_flags: Callable[..., bool] = field(default=_takes_any, compare=False, repr=False)
    """Tells whether `opt` accepts these flags without a complaint. Hidden ones often change."""

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that `opt` needs in order to read this dialect."""
        return ("-opaque-pointers",) if self.pointers is Pointers.BY_FLAG else ()

    def adapt(self, text: str) -> str:
        """Respells the pointers and floats of text that already heeds the other fields."""
        if not self.hexadecimal_floats:
            return with_newer_floats(text)
        if self.pointers is Pointers.TYPED and "ptr" in text:
            return self.print(load_module(text))
        return text

    def print(self, module: Module) -> str:
        """Prints the module without the flags and attributes that the release lacks.

        Leaving them out can only make the program more defined. The module is not changed.
        """
        from miniopt.ir.downgrade import print_for

        return print_for(module, self)


LATEST = Dialect()
