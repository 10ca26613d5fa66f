"""A lowered program, and the assembler that writes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from llref.semantics.machine import POISON, Operation
from miniopt.ir import Block, Function, Instruction, Value

MAX_WIDTH = 1024
"""The widest integer that is executed. The JIT takes seconds to compile wider products."""

Register: TypeAlias = int
Step: TypeAlias = tuple[Operation, Register, Register, Register, Register, int, int, int]
"""The operation, its four operands, the immediate and the two widths."""
Place: TypeAlias = Instruction | str
"""What a step is part of: an instruction, or something outside the code, in words."""


class Unsupported(Exception):
    """The IR uses something that is not modelled. The message names it."""


class Role(Enum):
    ARGUMENT = auto()
    POINTER = auto()
    """Picks one of `POINTER_CHOICES`."""
    ENVIRONMENT = auto()
    """Memory or a declared function's result. Poison stands for the default."""


POINTER_CHOICES = ("a buffer", "the middle of a buffer", "null", "the first argument's buffer")


@dataclass(frozen=True)
class Parameter:
    """One scalar of an input."""

    name: str
    width: int
    role: Role = Role.ARGUMENT
    may_be_poison: bool = True
    bounds: tuple[int, int] | None = None
    """The half-open, wrapping range in which its values are of use."""
    is_used: bool = True


@dataclass(frozen=True)
class Program:
    steps: Sequence[Step]
    places: Sequence[Place]
    start: int
    widths: Sequence[int]
    """Of each register."""
    constants: Mapping[tuple[int, int, int], Register]
    """From a width, a value and a state to the register that always holds them."""
    inputs: Sequence[Register]
    """One for each parameter."""
    image: Sequence[int]
    """The first cells of memory at the start."""
    results: Sequence[Register]
    function: Function
    blocks: Mapping[int, Block]
    """By their first step."""
    values: Mapping[Value, Sequence[Register]]


@dataclass(frozen=True)
class Lowered:
    """Programs that take the same inputs, and whose observations can be compared."""

    parameters: Sequence[Parameter]
    programs: Sequence[Program]
    is_closed: bool
    """Whether the parameters stand for all that the outside can do."""


class Label:
    __slots__ = ("step",)
    step: int


class Assembler:
    """Registers are static: each has one width, and no two values share one."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.places: list[Place] = []
        self.place: Place = ""
        self.widths: list[int] = [1]  # register 0 fills the operands that a step does not use
        self.constants: dict[tuple[int, int, int], Register] = {}
        self._jumps: list[tuple[int, Label]] = []

    def register(self, width: int) -> Register:
        self.widths.append(width)
        return len(self.widths) - 1

    def constant(self, width: int, value: int, state: int = 0) -> Register:
        key = width, value & (1 << width) - 1, state
        register = self.constants.get(key)
        if register is None:
            register = self.constants[key] = self.register(width)
        return register

    def poison(self, width: int) -> Register:
        return self.constant(width, 0, POISON)

    def emit(
        self,
        operation: Operation,
        result: Register = 0,
        a: Register = 0,
        b: Register = 0,
        c: Register = 0,
        immediate: int = 0,
        width: int = 0,
        other_width: int = 0,
    ) -> None:
        """The step's width is by default that of `a`, and its other width that of `result`."""
        width, other_width = width or self.widths[a], other_width or self.widths[result]
        self.steps.append((operation, result, a, b, c, immediate, width, other_width))
        self.places.append(self.place)

    def compute(
        self,
        operation: Operation,
        width: int,
        a: Register = 0,
        b: Register = 0,
        c: Register = 0,
        immediate: int = 0,
    ) -> Register:
        """Emits a step whose result is a new register of that width."""
        widths = self.widths
        result = len(widths)
        widths.append(width)
        self.steps.append((operation, result, a, b, c, immediate, widths[a], width))
        self.places.append(self.place)
        return result

    def emit_to(
        self, operation: Operation, label: Label, a: Register = 0, result: Register = 0
    ) -> None:
        """Emits a step whose immediate is the label's step."""
        self._jumps.append((len(self.steps), label))
        self.emit(operation, result, a)

    def bind(self, label: Label) -> None:
        label.step = len(self.steps)

    def resolve_labels(self) -> None:
        steps = self.steps
        for index, label in self._jumps:
            operation, result, a, b, c, _, width, other_width = steps[index]
            steps[index] = operation, result, a, b, c, label.step, width, other_width
