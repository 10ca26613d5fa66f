"""The parts of a program while it is being written. They hold text, which is cheaper than IR."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from miniopt.ir.dialect import Dialect
from optdiff.strategies.core.types import Kind, Type, type_named


@cache
def poison_flags(dialect: Dialect) -> Mapping[str, tuple[str, ...]]:
    """Maps each opcode that has poison flags in this release to the sets of flags to pick from."""
    wraps = ("nsw", "nuw", "nsw", "nuw nsw")
    recent = (
        (dialect.disjoint, "or", ("disjoint",)),
        (dialect.nneg, "zext", ("nneg",)),
        (dialect.trunc_flags, "trunc", wraps),
        (dialect.samesign, "icmp", ("samesign",)),
    )
    return {
        **dict.fromkeys(("add", "sub", "mul", "shl"), wraps),
        **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
        **{opcode: flags for known, opcode, flags in recent if known},
    }


class Val:
    """A value of any type. It is dead code until `used` is set."""

    __slots__ = ("literal", "name", "origin", "risky", "type", "used", "width")

    def __init__(
        self,
        name: str,
        type: str,
        width: int,
        risky: bool = False,
        origin: tuple[str, tuple[Val, ...]] | None = None,
        literal: int | None = None,
    ) -> None:
        self.name = name
        self.type = type_named(type)
        self.width = width
        """The width of an integer, or of each lane of an integer vector. Otherwise it is zero."""
        self.risky = risky
        """This says whether a flag or a shift may make it poison when no argument is."""
        self.origin = origin
        """The opcode, predicate or intrinsic that made it, and the operands."""
        self.literal = literal
        """The signed value of an integer constant, or of each lane of a splat."""
        self.used = False

    @staticmethod
    def of(
        name: str,
        type: Type,
        risky: bool = False,
        origin: tuple[str, tuple[Val, ...]] | None = None,
    ) -> Val:
        return Val(name, type, type.bits if type.kind is Kind.INTEGER else 0, risky, origin)

    @property
    def is_constant(self) -> bool:
        return self.name[0] != "%"

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Phi(Val):
    """A phi, which takes `default` on every incoming edge for which no other value is set."""

    __slots__ = ("default", "flags", "incoming")

    def __init__(self, name: str, default: Val) -> None:
        super().__init__(name, default.type, default.width, default.risky)
        default.used = True
        self.default = default
        self.flags = ""
        self.incoming: dict[Label, Val] = {}

    def add_flags(self, flags: str) -> None:
        if flags:
            self.flags, self.risky = f"{flags} ", True

    def set(self, source: Label, value: Val) -> None:
        value.used = True
        self.risky |= value.risky
        self.incoming[source] = value


class Label:
    """A basic block."""

    __slots__ = ("edges", "lines", "name", "phis")

    def __init__(self, name: str) -> None:
        self.name = name
        self.edges: list[tuple[Label, list[Val]]] = []
        """Each edge's source, and the values in scope there."""
        self.phis: list[Phi] = []
        self.lines: list[str] = []

    def render(self) -> str:
        phis = [
            f"{phi.name} = phi {phi.flags}{phi.type} "
            + ", ".join(
                [
                    f"[ {phi.incoming.get(source, phi.default).name}, %{source.name} ]"
                    for source, _ in self.edges
                ]
            )
            for phi in self.phis
        ]
        return "\n  ".join([f"{self.name}:", *phis, *self.lines])

    def release(self) -> None:
        """Breaks the cycles of a finished loop, which would wait for the garbage collector."""
        self.edges.clear()
        for phi in self.phis:
            phi.incoming.clear()


@dataclass(frozen=True)
class Loop:
    """A loop whose body is being written."""

    counter: Val
    latch: Label
    """This is the block to which `continue` jumps."""
    exit: Label


class Storage(Enum):
    STACK = auto()
    GLOBAL = auto()
    TABLE = auto()
    ARGUMENT = auto()


@dataclass(frozen=True)
class Region:
    """An array in memory, wholly initialised, that any block of the function may access."""

    pointer: str
    element: Type
    """A scalar type that fills whole bytes."""
    count: int
    storage: Storage

    @property
    def width(self) -> int:
        return self.element.bits

    @property
    def size(self) -> int:
        """Returns the size in bytes."""
        return self.count * self.width // 8


@dataclass(frozen=True)
class Signature:
    """A finished function. After its `parameters` it takes a pointer to each of `regions`."""

    name: str
    result: Type
    parameters: tuple[Type, ...]
    regions: tuple[Region, ...] = ()


@dataclass
class Unit:
    """The module that one or more functions are written into."""

    dialect: Dialect
    variables: list[str] = field(default_factory=list)
    declarations: dict[str, str] = field(default_factory=dict)
    """This maps a function's name to its `declare` line."""
    definitions: list[str] = field(default_factory=list)
    helpers: list[Signature] = field(default_factory=list)

    def render(self) -> str:
        parts = ["\n".join(self.variables), *self.definitions]
        parts.append("\n".join(self.declarations.values()))
        return "\n\n".join(filter(None, parts)) + "\n"
