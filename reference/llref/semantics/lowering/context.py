"""The state of lowering one program, and the shorthands that every part of it uses."""

from collections.abc import Sequence

from llref.semantics.lowering.environment import Environment
from llref.semantics.lowering.shapes import leaves, width_of
from llref.semantics.machine import Status
from llref.semantics.operations import arithmetic, control, pointers
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.program import Assembler, Label, Parameter, Register, Unsupported
from miniopt.ir import NO_FLAGS, Block, Flags, Function, Type, Value

Lanes = Sequence[Register]


class Context(Assembler):
    def __init__(self, root: Function, environment: Environment) -> None:
        super().__init__()
        self.root, self.module, self.environment = root, root.module, environment
        self.layout = root.module.layout
        self.values: dict[Value, Lanes] = {}
        self.blocks: dict[int, Block] = {}
        self.inputs: dict[str, Register] = {}
        self.access_tags: dict[str, dict[object, int]] = {}
        self.routines: dict[str, tuple[Label, Register]] = {}
        """Code that the harness writes last, when every global is known: its label and link."""

    @property
    def address_width(self) -> int:
        width = self.layout.pointer_width
        if width not in (32, 64) or width != self.layout.index_width:
            raise Unsupported(f"pointers of {width} bits with indices of {self.layout.index_width}")
        return width

    def registers(self, type: Type) -> list[Register]:
        """Consecutive ones."""
        return [self.register(width_of(leaf)) for leaf in leaves(type)]

    def parameter(self, parameter: Parameter) -> Register:
        known = self.environment.parameters.setdefault(parameter.name, parameter)
        if known.width != parameter.width:
            raise Unsupported(f"a change to the type of {parameter.name}")
        if parameter.name not in self.inputs:
            self.inputs[parameter.name] = self.register(parameter.width)
        return self.inputs[parameter.name]

    def like(self, register: Register, value: int) -> Register:
        return self.constant(self.widths[register], value)

    def binary(self, opcode: str, a: Register, b: Register, flags: Flags = NO_FLAGS) -> Register:
        return self.compute(arithmetic.binary(opcode, flags), self.widths[a], a, b)

    def test(self, predicate: str, a: Register, b: Register) -> Register:
        return self.compute(arithmetic.icmp(predicate, False), 1, a, b)

    def select(self, condition: Register, if_true: Register, if_false: Register) -> Register:
        result = self.register(self.widths[if_true])
        self.emit(control.select, result, condition, if_true, if_false, 0, self.widths[result])
        return result

    def resize(self, a: Register, width: int, signed: bool = False) -> Register:
        if self.widths[a] == width:
            return a
        return self.compute(arithmetic.cast("sext" if signed else "zext", NO_FLAGS), width, a)

    def is_null(self, pointer: Register) -> Register:
        compare = pointers.icmp(self.address_width, "eq", False)
        return self.compute(compare, 1, pointer, self.like(pointer, 0))

    def advance(self, pointer: Register, offset: Register, flags: Flags = NO_FLAGS) -> Register:
        operation = pointers.advance(self.address_width, flags)
        return self.compute(operation, POINTER_WIDTH, pointer, offset)

    def copy(self, destinations: Lanes, origins: Lanes) -> None:
        """All at once, as phis take their values."""
        moves: dict[Register, Register] = {}
        for to, at in zip(destinations, origins, strict=True):
            if to != at:
                moves[to] = self.compute(control.copy, self.widths[at], at) if at in moves else at
        for to, at in moves.items():
            self.emit(control.copy, to, at)

    def require(self, condition: Register, status: Status, reason: str) -> None:
        self.emit(control.require(status, reason), 0, condition)

    def halt(self, status: Status, reason: str = "") -> None:
        self.emit(control.halt(status, reason))

    def observe(self, register: Register) -> None:
        self.emit(control.observe, 0, register)

    def event(self, name: str) -> Register:
        """Shows the outside that something happens. Gives the number of earlier events."""
        self.observe(self.constant(32, self.environment.marker(name)))
        return self.compute(control.count_events, 64, immediate=1)

    def call_routine(self, name: str) -> None:
        if name not in self.routines:
            self.routines[name] = Label(), self.register(64)
        label, link = self.routines[name]
        after = Label()
        self.emit_to(control.link, after, result=link)
        self.emit_to(control.jump, label)
        self.bind(after)
