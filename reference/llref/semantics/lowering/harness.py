"""The code around the call: it sets up the input, and shows what the outside sees."""

from collections.abc import Iterable, Iterator
from itertools import islice

from llref.semantics.lowering import accesses
from llref.semantics.lowering.buffers import Buffer
from llref.semantics.lowering.calls import Frame
from llref.semantics.lowering.context import Context
from llref.semantics.lowering.environment import Object, has_known_contents
from llref.semantics.lowering.image import variable_in
from llref.semantics.lowering.shapes import leaves, placed_leaves
from llref.semantics.lowering.stand_ins import SHOW_GLOBALS, TOUCH_GLOBALS
from llref.semantics.machine import Status
from llref.semantics.operations import control, memory, pointers
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.program import Label, Parameter, Register, Role
from miniopt.ir import PTR, GlobalVariable, IntType, Type

RETURN_MARKER = "the return"
_PRESET_SCALARS = 24
"""Of each global or buffer. The rest keep their initial contents."""
_BYTES_SHOWN_TO_CALLS = 64


class Harness:
    def __init__(self, cx: Context, buffers: dict[str, Buffer]) -> None:
        self._cx, self._buffers = cx, buffers
        source = cx.environment.source.module
        found = ((o, variable_in(source, o)) for o in cx.environment.objects.values())
        self._open = [(o, v) for o, v in found if v and o.is_visible and not has_known_contents(v)]
        self._globals = [placed for placed, variable in self._open if not variable.is_constant]

    def write(self, frame: Frame, arguments: Iterable[Parameter]) -> int:
        """Gives the step at which a run starts."""
        cx = self._cx
        start, after = len(cx.steps), Label()
        cx.place = "the input"
        for placed, variable in self._open:
            self._preset(placed, self._scalars(variable))
        for buffer in self._buffers.values():
            self._preset(buffer.object, buffer.elements)
        registers = [register for lanes in frame.arguments for register in lanes]
        cx.copy(registers, [self._argument(parameter) for parameter in arguments])
        cx.emit_to(control.link, after, result=frame.link)
        cx.emit_to(control.jump, frame.entry)
        cx.bind(after)
        self._finish(frame)
        self._routines()
        return start

    def _scalars(self, variable: GlobalVariable) -> Iterator[tuple[int, Type]]:
        return placed_leaves(variable.value_type, self._cx.layout)

    def _preset(self, placed: Object, scalars: Iterable[tuple[int, Type]]) -> None:
        cx = self._cx
        cx.environment.is_closed = False
        for offset, leaf in islice(scalars, _PRESET_SCALARS):
            if isinstance(leaf, IntType) and leaves(leaf):
                name = f"{placed.name}+{offset}" if offset else placed.name
                value = cx.parameter(Parameter(name, leaf.width, Role.ENVIRONMENT))
                pointer = cx.constant(POINTER_WIDTH, placed.pointer(offset))
                preset = memory.preset(cx.layout.store_size(leaf), cx.layout.big_endian)
                cx.emit(preset, 0, pointer, accesses.tag(cx, leaf), value, 1, leaf.width)

    def _argument(self, parameter: Parameter) -> Register:
        cx = self._cx
        given = cx.parameter(parameter)
        if parameter.role is not Role.POINTER:
            return given
        first, *others = (
            cx.constant(POINTER_WIDTH, p) for p in self._buffers[parameter.name].choices
        )
        for index, other in enumerate(others, 1):
            first = cx.select(cx.test("eq", given, cx.like(given, index)), other, first)
        return first

    def _finish(self, frame: Frame) -> None:
        cx = self._cx
        cx.place = RETURN_MARKER
        cx.observe(cx.constant(32, 0))
        shape = leaves(cx.root.return_type)
        for index, (leaf, register) in enumerate(zip(shape, frame.results, strict=True)):
            cx.place = "the result" if len(shape) == 1 else f"scalar {index} of the result"
            cx.observe(
                cx.compute(pointers.observe(True), 64, register) if leaf is PTR else register
            )
        for placed in (*self._globals, *(buffer.object for buffer in self._buffers.values())):
            self._show(placed, placed.size, "at the end")
        cx.halt(Status.RETURNED)

    def _show(self, placed: Object, size: int, when: str) -> None:
        cx = self._cx
        cx.place = f"{placed.name} {when}"
        count = cx.constant(64, size)
        left = cx.compute(control.copy, 64, count)
        cx.emit(memory.observe_cells, left, cx.constant(64, placed.start), count)

    def _routines(self) -> None:
        cx = self._cx
        for name, (label, link) in cx.routines.items():
            cx.bind(label)
            for placed in self._globals:
                if name == SHOW_GLOBALS:
                    self._show(placed, min(placed.size, _BYTES_SHOWN_TO_CALLS), "at a call")
                elif name == TOUCH_GLOBALS:
                    calls = cx.resize(cx.compute(control.count_events, 64), 8)
                    cx.emit(memory.poke, 0, cx.constant(POINTER_WIDTH, placed.pointer()), calls)
            cx.emit(control.come_back, 0, link)
