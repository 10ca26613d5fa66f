"""The native code of one operation.

A program is an array of steps, each with a handler's address and its fields. So nothing is compiled
for a program: only for an operation, once.
"""

from llref.semantics.jit.layout import HALTED, PLANE_STARTS, SEATS, Field, Slot
from llref.semantics.jit.routines import routines_for
from llref.semantics.jit.seats import ByEights, OneByOne, Seats
from llref.semantics.jit.words import Code, Emitted, LateWidth, NoVector, container
from llref.semantics.machine import (
    STATE_WIDTH,
    Control,
    Lane,
    Machine,
    Operation,
    Plane,
    Status,
    compare,
)
from llref.semantics.operations.pointers import MEMORY_SIZE
from llref.semantics.words import Width, Word


class _Handler(Machine):
    """A register has a row of cells for each 64 bits of its value, and as many rows of states."""

    def __init__(self, seats: Seats, bits: int, other_bits: int) -> None:
        self._seats, self._code = seats, seats.code
        self.width = LateWidth(bits, self._word(Field.WIDTH).name)
        self.other_width = LateWidth(other_bits, self._word(Field.OTHER_WIDTH).name)

    def _at(self, base: str, bits: int, *indices: str | int) -> str:
        for index in indices:
            base = self._code.pure(f"getelementptr i{bits}, ptr {base}, i64 {index}")
        return base

    def _field(self, index: int) -> str:
        return self._code.pure(f"load i64, ptr {self._at('%step', 64, int(index))}")

    def _word(self, field: int) -> Emitted:
        return Emitted(self._code, self._code.spread(self._field(field)), 64)

    def _row(self, row: Control | Slot) -> str:
        return self._at("%context", 64, row * SEATS)

    def _own(self, row: Control | Slot, bits: int = 64) -> str:
        return self._at(self._row(row), bits, "%v.seat")

    def _shared(self, slot: Slot) -> Word:
        self._code.require_scalar()
        return Emitted(self._code, self._code.pure(f"load i64, ptr {self._row(slot)}"), 64)

    def _state_at(self, offset: str) -> str:
        return self._at("%states", STATE_WIDTH, offset, "%v.seat")

    def _cell_at(self, offset: str, part: int = 0) -> str:
        return self._at("%cells", 64, offset, part * SEATS, "%v.seat")

    def _memory_at(self, plane: Plane, index: Word) -> str:
        own = index * self._shared(Slot.GROUP) + Emitted(self._code, "%v.seat", 64)
        start = self._at("%context", 64, PLANE_STARTS[plane])
        return self._code.pure(f"getelementptr i64, ptr {start}, {own & MEMORY_SIZE - 1}")

    def _next(self, step: Word) -> tuple[Word, str]:
        return step.resize(32), self._own(Slot.NEXT, 32)

    def _claim(self, cursor: Slot, end: Slot, size: Word | int) -> str:
        """Takes bytes from the seat's trace or stack."""
        self._code.require_scalar()
        start = self._code.load(self._own(cursor))
        self._seats.leave_if(
            (start + size).ugt(self._code.load(self._own(end))),
            self._next(self.constant(HALTED + Status.GAVE_UP)),
            (self.constant(1), self._row(Slot.CRAMPED)),
        )
        self._seats.put(start + size, self._own(cursor))
        return self._code.pure(f"inttoptr {start} to ptr")

    def _copy_registers(self, frame: str, start: Word, end: Word, saving: bool) -> None:
        """Between two offsets. A frame has a state and a value for each row."""
        assert isinstance(start, Emitted)
        first, count = (offset.apply("udiv", offset.like(SEATS)) for offset in (start, end - start))
        entry = self._code.pure(f"getelementptr [2 x i64], ptr {frame}, {first}")
        for bits, register, saved in (
            (STATE_WIDTH, self._state_at(start.name), entry),
            (64, self._cell_at(start.name), self._at(entry, 64, 1)),
        ):
            ends = f"ptr {saved}, i64 {128 // bits}", f"ptr {register}, i64 {SEATS}"
            to, origin = ends if saving else ends[::-1]
            self._code.lines.append(f"call void @copy{bits}({to}, {origin}, {count})")

    def _frame_bytes(self) -> Word:
        return self._shared(Slot.REGISTERS_END).apply("udiv", self.constant(SEATS)) * 16

    def constant(self, value: int, width: Width = 64) -> Word:
        return self._code.constant(value, width)

    def immediate(self) -> Word:
        return self._word(Field.IMMEDIATE)

    def read(self, operand: int, width: Width = None) -> Lane:
        code, offset = self._code, self._field(Field.OPERANDS + operand)
        word = Emitted(code, "", width or self.width)
        stored = container(word.bits)
        value: Word = code.load(self._cell_at(offset)).resize(stored)
        for part in range(1, stored // 64):
            value |= code.load(self._cell_at(offset, part)).resize(stored) << 64 * part
        assert isinstance(value, Emitted)
        word.name = code.resize(value.name, stored, word.bits)
        return Lane(word, code.load(self._state_at(offset), STATE_WIDTH))

    def write(self, value: Word, state: Word, operand: int = 0) -> None:
        offset = self._field(Field.OPERANDS + operand)
        self._seats.put(state, self._state_at(offset))
        for index, part in enumerate(_parts(value)):
            self._seats.put(part, self._cell_at(offset, index))

    def get(self, cell: Control) -> Word:
        return self._code.load(self._own(cell))

    def set(self, cell: Control, value: Word) -> None:
        self._seats.put(value, self._own(cell))

    def load(self, plane: Plane, index: Word) -> Word:
        return self._code.load(self._memory_at(plane, index))

    def store(self, plane: Plane, index: Word, cell: Word) -> None:
        self._seats.put(cell, self._memory_at(plane, index))

    def observe(self, lane: Lane, offset: Word | None = None) -> None:
        """An entry of the trace is a state and 64 bits, so a wide value takes several."""
        for part in _parts(lane.value):
            entry = self._claim(Slot.TRACE, Slot.TRACE_END, 16)
            self._seats.put(lane.state, entry)
            self._seats.put(part, self._at(entry, 64, 1))

    def halt_if(self, condition: Word, status: Status, reason: str = "") -> None:
        self._seats.leave_if(condition, self._next(self.constant(HALTED + status)))

    def goto_if(self, condition: Word, step: Word | None = None) -> None:
        if step is None:
            self._seats.skip_if(condition)
        else:
            self._seats.leave_if(condition, self._next(step))

    def repeat(self) -> None:
        self._seats.repeat()

    def save_registers(self) -> None:
        frame = self._claim(Slot.STACK, Slot.STACK_END, self._frame_bytes())
        self._copy_registers(frame, self.constant(0), self._shared(Slot.REGISTERS_END), saving=True)

    def restore_registers(self) -> None:
        top = self._code.load(self._own(Slot.STACK)) - self._frame_bytes()
        self._seats.put(top, self._own(Slot.STACK))
        frame = self._code.pure(f"inttoptr {top} to ptr")
        start, end = (self._word(Field.OPERANDS + operand) for operand in (0, 1))
        self._copy_registers(frame, self.constant(0), start, saving=False)
        self._copy_registers(frame, end, self._shared(Slot.REGISTERS_END), saving=False)


def _parts(value: Word) -> list[Word]:
    """Of 64 bits each, the lowest first."""
    assert isinstance(value, Emitted)
    whole = value.resize(container(value.bits))
    return [(whole >> shift if shift else whole).resize(64) for shift in range(0, whole.bits, 64)]


def handler_module(operation: Operation, bits: int, other_bits: int) -> str:
    """For steps whose two widths have these containers."""
    seats: Seats
    try:
        operation(_Handler(seats := ByEights(), bits, other_bits))
    except NoVector:
        operation(_Handler(seats := OneByOne(), bits, other_bits))
    body = seats.loop()
    parameters = "ptr %step, i64 %running, ptr %cells, ptr %states, ptr %context"
    return f"define i64 @entry({parameters}) nounwind {{{body}\n}}{routines_for(body)}"


def comparison() -> str:
    """`machine.compare`, on two entries of traces."""
    code = Code()
    source, target = (
        Lane(Emitted(code, f"%v.{side}", 64), Emitted(code, f"%v.{side}.state", STATE_WIDTH))
        for side in ("source", "target")
    )
    result = compare(source, target).resize(64)
    parameters = ", ".join(str(word) for word in (*source, *target))
    body = "\n".join(code.lines)
    return f"define internal i64 @compare({parameters}) {{\n{body}\nret {result}\n}}"
