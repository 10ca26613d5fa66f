"""Appends instructions and blocks to one function, exactly as it is told to.

`Builder.scope` holds exactly the values that may be used at the current position, oldest first.
Each edge keeps a copy, and the values that dominate a block are the common prefix of its edges'
copies.
"""

from __future__ import annotations

from collections.abc import Sequence

from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.constants import interesting, signed
from optdiff.strategies.core.float_constants import float_literal, interesting_float
from optdiff.strategies.core.ir_text import Label, Phi, Unit, Val
from optdiff.strategies.core.types import POINTEE_BYTES, Kind, Type, as_type, integer, vector

_NON_SPLAT_CHANCE = 0.4
_POISON_LANE_CHANCE = 0.25  # of the constants that are no splat


class Builder:
    """The methods that take operands add no guard and no flag of their own.

    Wherever a type is wanted, a number stands for the scalar integer of that width.
    """

    def __init__(self, choices: Choices, unit: Unit) -> None:
        self.choices = choices
        self.unit = unit
        self.scope: list[Val] = []
        self.parameters: list[tuple[str, Val]] = []
        """The text and the value of each parameter that is in scope."""
        self.prologue: list[str] = []
        """Instructions for the top of the entry block."""
        self.literals: list[int] = []
        self.float_literals: list[float] = []
        self.count = 0
        """This counts the instructions emitted so far."""
        self.block = Label("entry")
        self.blocks = [self.block]
        self._labels = 0

    # Operands

    def argument(self, type: Type | int, attributes: str = "") -> Val:
        """Adds a parameter, which is in scope from the current position on."""
        type = as_type(type)
        value = Val.of(f"%a{len(self.parameters)}", type)
        self.parameters.append((f"{type} {attributes}{attributes and ' '}{value.name}", value))
        self.scope.append(value)
        return value

    def constant(self, type: Type | int, value: float | None = None) -> Val:
        """Returns `value`, wrapped or rounded to `type`, or else an interesting constant.

        A vector has `value` in every lane. A pointer is the address of a global.
        """
        type = as_type(type)
        if type.lanes:
            return self._vector_constant(type, value)
        match type.kind:
            case Kind.INTEGER:
                width = type.bits
                if value is None:
                    value = interesting(self.choices, width, self.literals)
                self.literals.append(value := signed(int(value), width))
                name = str(value) if width > 1 else "true" if value else "false"
                return Val(name, type, width, False, None, value)
            case Kind.FLOAT:
                if value is None:
                    value = interesting_float(self.choices, type, self.float_literals)
                self.float_literals.append(value)
                return Val.of(float_literal(value, type), type)
            case Kind.POINTER:
                return Val.of(self._pointee(), type)
        fields = ", ".join([str(self.constant(field, value)) for field in type.fields])
        return Val.of(f"[{fields}]" if type[0] == "[" else f"{{ {fields} }}", type)

    def _vector_constant(self, type: Type, value: float | None) -> Val:
        choices, first = self.choices, self.constant(type.element, value)
        if value is not None or not choices.chance(_NON_SPLAT_CHANCE):
            splat = self.vector_of([first] * type.lanes)
            splat.literal = first.literal
            return splat
        has_poison = choices.chance(_POISON_LANE_CHANCE)
        is_uniform = has_poison and choices.chance(0.7)  # folds take it for a splat
        lanes = [first if is_uniform else self.constant(type.element) for _ in range(type.lanes)]
        if has_poison:
            lanes[choices.below(type.lanes)] = self.poison(type.element)
        return self.vector_of(lanes)

    def vector_of(self, lanes: Sequence[Val]) -> Val:
        """Returns the vector of these scalar constants."""
        type = vector(lanes[0].type, len(lanes))
        return Val.of(f"<{', '.join(map(str, lanes))}>", type, any(lane.risky for lane in lanes))

    def poison(self, type: Type) -> Val:
        return Val.of("poison", type, risky=True)

    def _pointee(self) -> str:
        """Picks one of two globals that are large enough for any offset below `POINTEE_BYTES`."""
        name = f"@pointee{self.choices.below(2)}"
        line = f"{name} = global [{2 * POINTEE_BYTES} x i8] zeroinitializer, align 8"
        if line not in self.unit.variables:
            self.unit.variables.append(line)
        return name

    # Instructions

    def emit(
        self, type: Type | int, text: str, *operands: Val, risky: bool = False, opcode: str = ""
    ) -> Val:
        """Emits any instruction whose result has `type`.

        `operands` are the values that `text` uses.
        """
        for operand in operands:
            operand.used = True
            if operand.risky:
                risky = True
        name = f"%v{self.count}"
        self.count += 1
        self.block.lines.append(f"{name} = {text}")
        value = Val.of(name, as_type(type), risky, (opcode, operands) if opcode else None)
        self.scope.append(value)
        return value

    def opaque(self, text: str, *operands: Val) -> str:
        """Emits an instruction whose result stays out of scope, and returns its name."""
        name = f"%v{self.count}"
        self.effect(f"{name} = {text}", *operands)
        return name

    def effect(self, text: str, *operands: Val) -> None:
        """Emits an instruction that has no result."""
        for operand in operands:
            operand.used = True
        self.count += 1
        self.block.lines.append(text)

    def binary(self, opcode: str, lhs: Val, rhs: Val, flags: str = "") -> Val:
        text = f"{opcode} {flags}{flags and ' '}{lhs.type} {lhs.name}, {rhs.name}"
        return self.emit(lhs.type, text, lhs, rhs, risky=bool(flags), opcode=opcode)

    def icmp(self, predicate: str, lhs: Val, rhs: Val, flags: str = "") -> Val:
        return self._compare("icmp", predicate, lhs, rhs, flags, predicate)

    def fcmp(self, predicate: str, lhs: Val, rhs: Val, flags: str = "") -> Val:
        return self._compare("fcmp", predicate, lhs, rhs, flags, "fcmp")

    def _compare(
        self, opcode: str, predicate: str, lhs: Val, rhs: Val, flags: str, origin: str
    ) -> Val:
        text = f"{opcode} {flags}{flags and ' '}{predicate} {lhs.type} {lhs.name}, {rhs.name}"
        type = integer(1, lhs.type.lanes)
        return self.emit(type, text, lhs, rhs, risky=bool(flags), opcode=origin)

    def select(
        self, condition: Val, if_true: Val, if_false: Val, metadata: str = "", flags: str = ""
    ) -> Val:
        """Emits a select.

        `metadata` is inline, such as `!prof !{!"branch_weights", i32 1, i32 9}`.
        """
        operands = (condition, if_true, if_false)
        text = f"select {flags}{flags and ' '}{condition}, {if_true}, {if_false}"
        text += metadata and f", {metadata}"
        return self.emit(if_true.type, text, *operands, risky=bool(flags), opcode="select")

    def cast(self, opcode: str, source: Val, type: Type | int, flags: str = "") -> Val:
        """Emits a cast. A width in place of `type` keeps the source's number of lanes."""
        if isinstance(type, int):
            type = integer(type, source.type.lanes)
        text = f"{opcode} {flags}{flags and ' '}{source.type} {source.name} to {type}"
        return self.emit(type, text, source, risky=bool(flags), opcode=opcode)

    def resize(self, source: Val, width: int) -> Val:
        """Truncates or extends integers to `width`, unless they have that width already."""
        if source.width == width:
            return source
        if source.width > width:
            return self.cast("trunc", source, width)
        return self.cast("sext" if self.choices.chance(0.35) else "zext", source, width)

    def freeze(self, source: Val) -> Val:
        frozen = self.emit(source.type, f"freeze {source}", source, opcode="freeze")
        frozen.risky = False
        return frozen

    def load(self, type: Type, pointer: str, align: int = 1) -> Val:
        return self.emit(type, f"load {type}, ptr {pointer}, align {align}")

    def store(self, value: Val, pointer: str, align: int = 1) -> None:
        self.effect(f"store {value}, ptr {pointer}, align {align}", value)

    def extract(self, whole: Val, index: Val | int) -> Val:
        """Emits a read of one lane of a vector, or of one field of an aggregate."""
        if isinstance(index, int):
            if not whole.type.lanes:
                return self.emit(whole.type.fields[index], f"extractvalue {whole}, {index}", whole)
            index = Val(str(index), "i64", 64)
        return self.emit(whole.type.element, f"extractelement {whole}, {index}", whole, index)

    def insert(self, whole: Val, part: Val, index: Val | int) -> Val:
        """Emits a copy of a vector or an aggregate, with one lane or field replaced."""
        if isinstance(index, int):
            if not whole.type.lanes:
                return self.emit(whole.type, f"insertvalue {whole}, {part}, {index}", whole, part)
            index = Val(str(index), "i64", 64)
        return self.emit(whole.type, f"insertelement {whole}, {part}, {index}", whole, part, index)

    def shuffle(self, first: Val, second: Val | None, order: Sequence[int | None]) -> Val:
        """Emits a `shufflevector`. None stands for poison, as the second operand or as a lane."""
        second = second or Val.of("poison", first.type)
        mask = ", ".join([f"i32 {'poison' if lane is None else lane}" for lane in order])
        text = f"shufflevector {first}, {second}, <{len(order)} x i32> <{mask}>"
        type = vector(first.type.element, len(order))
        return self.emit(type, text, first, second, risky=None in order)

    def declare(self, name: str, result: str, *parameters: str, attributes: str = "") -> str:
        """Declares a function once, and gives its spelling as a callee."""
        if name not in self.unit.declarations:
            line = f"declare {result} @{name}({', '.join(parameters)}) {attributes}"
            self.unit.declarations[name] = line.rstrip()
        return f"{result} @{name}"

    def call(
        self, name: str, result: Type, *operands: Val, claim: str = "", opcode: str = ""
    ) -> Val:
        """Declares and calls a function. `claim` holds fast-math flags or result attributes."""
        callee = self.declare(name, result, *[value.type for value in operands])
        text = f"call {claim}{claim and ' '}{callee}({', '.join(map(str, operands))})"
        return self.emit(result, text, *operands, risky=bool(claim), opcode=opcode)

    def intrinsic(self, name: str, *operands: Val, poison: bool = False, claim: str = "") -> Val:
        """Calls an intrinsic such as `umin` or `ctlz`, with the type of its first operand.

        `poison` is the last argument of `abs`, `ctlz` and `cttz`; `claim` is as for `call`.
        """
        type, arguments = operands[0].type, operands
        if name in ("abs", "ctlz", "cttz"):
            arguments += (Val("true" if poison else "false", "i1", 1, poison),)
        result = self.call(f"llvm.{name}.{type.suffix}", type, *arguments, claim=claim)
        result.origin = name, operands
        return result

    def assume(self, condition: Val) -> None:
        self.effect(f"call {self.declare('llvm.assume', 'void', 'i1')}({condition})", condition)

    # Control flow. After a terminator, `enter` another block before emitting anything.

    def label(self, stem: str = "b") -> Label:
        self._labels += 1
        return Label(f"{stem}{self._labels}")

    def jump(self, target: Label) -> None:
        self.effect(f"br label %{target.name}")
        target.edges.append((self.block, self.scope[:]))

    def branch(self, condition: Val, if_true: Label, if_false: Label, metadata: str = "") -> None:
        targets = f"label %{if_true.name}, label %{if_false.name}"
        self.effect(f"br i1 {condition.name}, {targets}{metadata and ', '}{metadata}", condition)
        edge = (self.block, self.scope[:])
        if_true.edges.append(edge)
        if_false.edges.append(edge)

    def switch(self, value: Val, default: Label, cases: Sequence[tuple[int, Label]]) -> None:
        """Emits a switch. If several cases wrap to the same value, the last one counts."""
        table = {signed(key, value.width): target for key, target in cases}
        rows = "".join(f"\n    {value.type} {k}, label %{to.name}" for k, to in table.items())
        self.effect(f"switch {value}, label %{default.name} [{rows}\n  ]", value)
        edge = (self.block, self.scope[:])
        for target in (default, *table.values()):
            target.edges.append(edge)

    def enter(self, label: Label) -> None:
        """Continues in `label`. Any later edge into it must come from a block that it dominates."""
        self.block = label
        self.blocks.append(label)
        if label.edges:
            first = label.edges[0][1]
            shared = len(first)
            for _, scope in label.edges[1:]:
                shared = min(shared, len(scope))
                while shared and scope[shared - 1] is not first[shared - 1]:
                    shared -= 1
            self.scope = first[:shared]

    def phi(self, default: Val) -> Phi:
        """Adds a phi to the current block, which needs an edge. `Phi.set` gives it other values."""
        phi = Phi(f"%v{self.count}", default)
        self.count += 1
        self.block.phis.append(phi)
        self.scope.append(phi)
        return phi
