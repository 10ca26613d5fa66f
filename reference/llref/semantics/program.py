"""A lowered program, and the assembler that writes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import TypeAlias

from llref.semantics.machine import POISON, Operation
from miniopt.ir import Block, Function, Instruction, Value

MAX_WIDTH = 1024
"""The widest integer that is executed. The JIT takes seconds to compile wider products."""

IS_ABSENT = " is absent"
"""This ends the name of the parameter that makes an `extern_weak` symbol null."""

Register: TypeAlias = int
Step: TypeAlias = tuple[Operation, Register, Register, Register, Register, int, int, int]
"""The operation, its four operands, the immediate and the two widths."""
Place: TypeAlias = Instruction | str
"""What a step is part of: an instruction, or something outside the code, in words."""


class Unsupported(Exception):
    """The IR uses something that is not modelled. The message names it."""


class Role(Enum):
    ARGUMENT = auto()
    """An integer or a float among the function's arguments."""
    POINTER = auto()
    """A pointer among the function's arguments, as a code (see `operations.draws`)."""
    RESULT = auto()
    """What the results of an unknown function without effects are offset from."""
    RESULT_POINTER = auto()
    BEHAVIOUR = auto()
    """What else such a function does (see `operations.pure_calls`)."""
    SEED = auto()
    """Where the outside's values come from, unless the input sets them one by one."""
    SETTINGS = auto()
    """Where those settings are in the table of inputs."""

    @property
    def is_argument(self) -> bool:
        return self in (Role.ARGUMENT, Role.POINTER)

    @property
    def is_pointer(self) -> bool:
        return self in (Role.POINTER, Role.RESULT_POINTER)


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
    float_type: str = ""
    """The name of its type, if it is a float."""


@dataclass(frozen=True)
class Program:
    steps: Sequence[Step]
    places: Sequence[Place]
    start: int
    widths: Sequence[int]
    """The width of each register."""
    constants: Mapping[tuple[int, int, int], Register]
    """The register that always holds each triple of a width, a value and a state."""
    inputs: Sequence[Register]
    """The register of each parameter."""
    image: Sequence[int]
    """The cells of `Table.IMAGE`."""
    results: Sequence[Register]
    function: Function
    blocks: Mapping[int, Block]
    """The blocks that were lowered, by their first step."""
    block_ends: Mapping[int, Block]
    """The same by the step that shows that all of the block has run."""
    values: Mapping[Value, Sequence[Register]]
    unsupported: Mapping[int, str]
    """The steps that give up at something which is not modelled, and what that is."""


@dataclass(frozen=True)
class Outside:
    """What a person or a stored input needs to know to name the things outside the function."""

    address_bytes: int
    alignment: int
    """The greatest alignment that the source asks of the caller's pointers."""
    globals: Sequence[tuple[str, int]]
    """The name and address of each global, from object 1 on."""
    visible: Sequence[int]
    """The objects among those that the caller may point at."""
    owners: Sequence[str]
    """The parameter that each of the caller's first objects belongs to."""
    events: Sequence[str]
    """What each marker stands for."""


@dataclass(frozen=True)
class Lowered:
    """Programs that take the same inputs, and whose observations can be compared."""

    parameters: Sequence[Parameter]
    programs: Sequence[Program]
    is_closed: bool
    """Whether the arguments stand for all that the outside can do."""
    outside: Outside
    constants: Sequence[int]
    """Integers that inputs should try, because the programs mention them or their neighbours."""
    floats: Sequence[Fraction]
    """The values that floats should come near. There are none if the programs have no floats."""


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

    def discard_from(self, count: int) -> None:
        """Takes back all but the first `count` steps."""
        del self.steps[count:], self.places[count:]
        while self._jumps and self._jumps[-1][0] >= count:
            self._jumps.pop()

    def resolve_labels(self) -> None:
        steps = self.steps
        for index, label in self._jumps:
            operation, result, a, b, c, _, width, other_width = steps[index]
            steps[index] = operation, result, a, b, c, label.step, width, other_width
