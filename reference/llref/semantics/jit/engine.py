"""The one JIT of a process, and the memory that its programs run in."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from importlib.resources import files
from itertools import count

import jinja2
import numpy as np

from llref.semantics import machine
from llref.semantics.jit.handlers import (
    CONTEXT_CELLS,
    PLANE_STARTS,
    Slot,
    comparison,
    handler_module,
)
from llref.semantics.jit.words import container
from llref.semantics.machine import Operation
from miniopt.ir.reader import llvm_binding

TARGET_SLOWDOWN = 4
"""The target gets this many times the fuel that the source used, and a little more."""
_STACK_CELLS = 1 << 21
_TRACE_CELLS = 1 << 22


class Column(IntEnum):
    """What a sweep notes for each input."""

    STATUS = 0
    LAPS = 1
    DOUBT = 2
    FLAGS = 3
    TARGET_STATUS = 4
    NOISE = 5
    DIFFERENCES = 6


class Engine:
    """Its memory is only touched as far as runs need it."""

    def __init__(self) -> None:
        llvm = self._llvm = llvm_binding()
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        features = llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_default_triple()
        processor = target.create_target_machine(features=features, opt=1, jit=True)
        self._context = llvm.create_context()
        self._jit = llvm.create_mcjit_compiler(llvm.parse_assembly("", self._context), processor)
        self._names = (f"handler{number}" for number in count())
        self._compiled = cache(self._compile_handler)
        self.handler = cache(self._handler)
        self.context = np.zeros(CONTEXT_CELLS + _STACK_CELLS, np.uint64)
        self.traces = np.zeros((2, _TRACE_CELLS), np.uint64)
        self.context_start: int = self.context.ctypes.data
        self.trace_starts: list[int] = [trace.ctypes.data for trace in self.traces]
        # Holding the GIL keeps other threads out of this memory.
        signature = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 11)
        self.sweep: Callable[..., int] = signature(self._compile("sweep", _driver()))

    def _handler(self, operation: Operation, width: int, other_width: int) -> int:
        return self._compiled(operation, container(width), container(other_width))

    def _compile_handler(self, operation: Operation, bits: int, other_bits: int) -> int:
        name = next(self._names)
        return self._compile(name, handler_module(name, operation, bits, other_bits))

    def _compile(self, name: str, text: str) -> int:
        module = self._llvm.parse_assembly(text, self._context)
        module.verify()
        self._jit.add_module(module)
        self._jit.finalize_object()
        return int(self._jit.get_function_address(name))


@cache
def engine() -> Engine:
    return Engine()


def _driver() -> str:
    template: jinja2.Template = jinja2.Template(
        files(__package__).joinpath("driver.ll.jinja").read_text()
    )
    return template.render(
        vars(machine),
        Column=Column,
        Slot=Slot,
        comparison=comparison(),
        planes=PLANE_STARTS,
        slowdown=TARGET_SLOWDOWN,
        stack_start=CONTEXT_CELLS,
        stack_end=CONTEXT_CELLS + _STACK_CELLS,
    )
