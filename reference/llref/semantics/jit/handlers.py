"""The native code of one operation.

A program is an array of rows, each with a handler's address and a step's fields, and every handler
ends by jumping to the next. So nothing is compiled for a program: only for an operation, once.
"""

from enum import IntEnum

from llref.semantics.jit.words import Code, Emitted, LateWidth, container
from llref.semantics.machine import STATE_WIDTH, Lane, Machine, Operation, Plane, Status, compare
from llref.semantics.operations.pointers import MEMORY_SIZE
from llref.semantics.words import Width, Word

ROW_BYTES = 64
_HANDLER, _OPERANDS, _IMMEDIATE, _WIDTH, _OTHER_WIDTH = 0, 1, 5, 6, 7
_CONTROL_CELLS = 8


class Slot(IntEnum):
    """The cells of the context that follow the control plane."""

    CODE = _CONTROL_CELLS
    REGISTER_BYTES = 9
    TRACE = 10
    TRACE_END = 11
    STACK = 12
    STACK_END = 13


PLANE_STARTS = {plane: 16 + (plane - 1) * MEMORY_SIZE if plane else 0 for plane in Plane}
CONTEXT_CELLS = 16 + (len(Plane) - 1) * MEMORY_SIZE


def _division(operation: str) -> str:
    """At 128 bits LLVM would call a library that may not be loaded. Wider, it needs none."""
    return f"""
define internal i128 @{operation}128(i128 %a, i128 %b) {{
  %both = or i128 %a, %b
  %small = icmp ult i128 %both, {1 << 64}
  br i1 %small, label %quick, label %slow
quick:
  %a64 = trunc i128 %a to i64
  %b64 = trunc i128 %b to i64
  %r64 = {operation} i64 %a64, %b64
  %r = zext i64 %r64 to i128
  ret i128 %r
slow:
  %a129 = zext i128 %a to i129
  %b129 = zext i128 %b to i129
  %r129 = {operation} i129 %a129, %b129
  %s = trunc i129 %r129 to i128
  ret i128 %s
}}"""


class _Handler(Machine):
    """A register is a cell for its state, then its value."""

    def __init__(self, bits: int, other_bits: int) -> None:
        self.code = Code()
        self.width = LateWidth(bits, self._field(_WIDTH))
        self.other_width = LateWidth(other_bits, self._field(_OTHER_WIDTH))
        self.following = self._at("%step", ROW_BYTES)

    def _at(self, base: str, offset: str | int) -> str:
        return self.code.pure(f"getelementptr i8, ptr {base}, i64 {offset}")

    def _field(self, index: int) -> str:
        return self.code.pure(f"load i64, ptr {self._at('%step', 8 * index)}")

    def _register(self, operand: int) -> str:
        return self._at("%registers", self._field(_OPERANDS + operand))

    def _slot(self, slot: Slot, type: str = "ptr") -> str:
        return self.code.fresh(f"load {type}, ptr {self._at('%context', 8 * slot)}")

    def _set_slot(self, slot: Slot, pointer: str) -> None:
        self.code.lines.append(f"store ptr {pointer}, ptr {self._at('%context', 8 * slot)}")

    def _cell(self, plane: Plane, index: Word) -> str:
        limit = _CONTROL_CELLS if plane is Plane.CONTROL else MEMORY_SIZE
        start = self._at("%context", 8 * PLANE_STARTS[plane])
        return self.code.pure(f"getelementptr i64, ptr {start}, {index & limit - 1}")

    def _leave_if(self, condition: Word | str, *lines: str) -> None:
        label = f"b{len(self.code.lines)}"
        branch = f"br {condition}, label %{label}.yes, label %{label}.no"
        self.code.lines += [branch, f"{label}.yes:", *lines, f"{label}.no:"]

    def _claim(self, cursor: Slot, end: Slot, size: str | int) -> str:
        """Takes bytes from the trace or the stack."""
        start = self._slot(cursor)
        after = self._at(start, size)
        full = self.code.pure(f"icmp ugt ptr {after}, {self._slot(end)}")
        self._leave_if(f"i1 {full}", f"ret i32 {Status.GAVE_UP:d}")
        self._set_slot(cursor, after)
        return start

    def _copy(self, to: str, origin: str, size: str) -> None:
        self.code.lines.append(
            f"call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {origin}, i64 {size}, i1 false)"
        )

    def dispatch(self, row: str) -> list[str]:
        name = f"%d{len(self.code.lines)}"
        return [
            f"{name} = load ptr, ptr {row}",
            f"{name}.r = musttail call i32 {name}(ptr {row}, ptr %registers, ptr %context)",
            f"ret i32 {name}.r",
        ]

    def constant(self, value: int, width: Width = 64) -> Word:
        return self.code.constant(value, width)

    def immediate(self) -> Word:
        return Emitted(self.code, self._field(_IMMEDIATE), 64)

    def read(self, operand: int, width: Width = None) -> Lane:
        word, register = Emitted(self.code, "", width or self.width), self._register(operand)
        state = self.code.fresh(f"load i{STATE_WIDTH}, ptr {register}")
        stored = container(word.bits)
        value = self.code.fresh(f"load i{stored}, ptr {self._at(register, 8)}, align 8")
        word.name = self.code.resize(value, stored, word.bits)
        return Lane(word, Emitted(self.code, state, STATE_WIDTH))

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        assert isinstance(value, Emitted)
        register, stored = self._register(operand), value.resize(container(value.bits))
        place = self._at(register, 8)
        self.code.lines += [
            f"store {state}, ptr {register}",
            f"store {stored}, ptr {place}, align 8",
        ]

    def load(self, plane: Plane, index: Word) -> Word:
        return Emitted(self.code, self.code.fresh(f"load i64, ptr {self._cell(plane, index)}"), 64)

    def store(self, plane: Plane, index: Word, cell: Word) -> None:
        self.code.lines.append(f"store {cell}, ptr {self._cell(plane, index)}")

    def observe(self, lane: Lane, offset: Word | None = None) -> None:
        """An entry of the trace is a state and 64 bits, so a wide value takes several."""
        assert isinstance(lane.value, Emitted)
        value = lane.value.resize(container(lane.value.bits))
        for shift in range(0, value.bits, 64):
            entry = self._claim(Slot.TRACE, Slot.TRACE_END, 16)
            part, place = (value >> shift).resize(64), self._at(entry, 8)
            self.code.lines += [f"store {lane.state}, ptr {entry}", f"store {part}, ptr {place}"]

    def halt_if(self, condition: Word, status: Status, reason: str = "") -> None:
        self._leave_if(condition, f"ret i32 {status:d}")

    def goto_if(self, condition: Word, step: Word | None = None) -> None:
        row = self.following
        if step is not None:
            rows = self._slot(Slot.CODE)
            row = self.code.pure(f"getelementptr [{ROW_BYTES} x i8], ptr {rows}, {step}")
        self._leave_if(condition, *self.dispatch(row))

    def repeat(self) -> None:
        self.following = "%step"

    def save_registers(self) -> None:
        size = self._slot(Slot.REGISTER_BYTES, "i64")
        self._copy(self._claim(Slot.STACK, Slot.STACK_END, size), "%registers", size)

    def restore_registers(self) -> None:
        size, start, end = self._slot(Slot.REGISTER_BYTES, "i64"), *map(self._field, (1, 2))
        saved = self._at(self._slot(Slot.STACK), self.code.pure(f"sub i64 0, {size}"))
        self._set_slot(Slot.STACK, saved)
        self._copy("%registers", saved, start)
        rest = self.code.pure(f"sub i64 {size}, {end}")
        self._copy(self._at("%registers", end), self._at(saved, end), rest)


def handler_module(name: str, operation: Operation, bits: int, other_bits: int) -> str:
    """For steps whose two widths have these containers."""
    handler = _Handler(bits, other_bits)
    operation(handler)
    body = "\n".join([*handler.code.lines, *handler.dispatch(handler.following)])
    divisions = "".join(_division(kind) for kind in ("udiv", "urem") if f"@{kind}128" in body)
    signature = f"i32 @{name}(ptr %step, ptr %registers, ptr %context)"
    return f"define {signature} nounwind {{\n{body}\n}}{divisions}"


def comparison() -> str:
    """`machine.compare`, on two entries of traces."""
    code = Code()
    source, target = (
        Lane(Emitted(code, f"%{side}", 64), Emitted(code, f"%{side}.state", STATE_WIDTH))
        for side in ("source", "target")
    )
    result = compare(source, target).resize(64)
    parameters = ", ".join(str(word) for word in (*source, *target))
    body = "\n".join(code.lines)
    return f"define internal i64 @compare({parameters}) alwaysinline {{\n{body}\nret {result}\n}}"
