"""A function's blocks, in an order in which every value is lowered before its uses."""

from llref.semantics.lowering import accesses, annotations
from llref.semantics.lowering.calls import Calls
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import origins
from llref.semantics.lowering.values import compute, lanes, scalar
from llref.semantics.machine import Status
from llref.semantics.operations import control
from llref.semantics.operations.pointers import Life
from llref.semantics.program import Label, Register, Unsupported
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    Alloca,
    Block,
    Branch,
    CallBase,
    Function,
    Instruction,
    Invoke,
    Jump,
    Load,
    Phi,
    Return,
    Store,
    Switch,
    Unreachable,
    Value,
    attribute_value,
)

_CONTROL_AND_MEMORY = frozenset(
    {"phi", "br", "call", "invoke", "load", "store", "ret", "alloca", "switch", "unreachable"}
)


class Body:
    def __init__(self, cx: Context, calls: Calls, function: Function) -> None:
        self._cx, self._calls, self._function = cx, calls, function
        self._frame = calls.frame(function)
        self._labels = {b: Label() for b in depth_first(function.entry, _successors)[1][::-1]}
        self._phis = {block: block.phis for block in self._labels}
        self._done: set[Block] = set()
        self._allocas: list[Register] = []

    def lower(self) -> None:
        cx, function = self._cx, self._function
        annotations.vet_function_attributes(function.attributes)
        cx.bind(self._frame.entry)
        for index, argument in enumerate(function.arguments):
            cx.place = f"argument {index + 1} of @{function.name}"
            registers = self._frame.arguments[index]
            cx.values[argument] = annotations.constrain(cx, registers, argument.attributes)
            if pointee := attribute_value(argument.attributes, "byval"):
                size = annotations.named_size(cx.module, pointee)
                alignment = int(attribute_value(argument.attributes, "align") or 1)
                self._allocas.append(accesses.copy_of(cx, cx.values[argument][0], size, alignment))
                cx.values[argument] = self._allocas[-1:]
        cx.emit_to(control.jump, self._labels[function.entry])
        for phis in self._phis.values():
            for phi in phis:
                cx.values[phi] = cx.registers(phi.type)
        breaches = self._calls.promises.breaches(function)
        for block, label in self._labels.items():
            cx.bind(label)
            cx.blocks[label.step] = block
            self._done.add(block)
            for instruction in block.instructions:
                cx.place = instruction
                if instruction in breaches:
                    cx.halt(*breaches[instruction])
                if instruction.opcode in _CONTROL_AND_MEMORY:
                    result = self._instruction(instruction)
                else:
                    result = compute(cx, instruction)
                if instruction.metadata:
                    annotations.vet_metadata(instruction.metadata)
                    result = annotations.constrain_by_metadata(cx, result, instruction)
                cx.values[instruction] = result
            if isinstance(block.terminator, Invoke):
                self._edge(block, *_successors(block))

    def _instruction(self, instruction: Instruction) -> Lanes:
        cx = self._cx
        match instruction:
            case Phi():
                return cx.values[instruction]
            case Jump():
                self._edge(instruction.block, instruction.target)
            case Branch():
                taken = scalar(cx, instruction.condition), instruction.if_true
                self._branch(instruction.block, [taken], instruction.if_false)
            case CallBase():
                return self._calls.lower(instruction)
            case Load():
                return accesses.load(cx, instruction)
            case Store():
                accesses.store(cx, instruction)
            case Return():
                self._return(instruction.value)
            case Alloca():
                return self._allocate(instruction)
            case Switch():
                value = scalar(cx, instruction.condition)
                cx.emit(control.noundef, 0, value)
                cases = [(cx.test("eq", value, scalar(cx, k)), to) for k, to in instruction.cases]
                self._branch(instruction.block, cases, instruction.default)
            case Unreachable():
                cx.halt(Status.UB, "it is reached")
        return ()

    def _allocate(self, alloca: Alloca) -> Lanes:
        pointer = accesses.allocate(self._cx, alloca)
        if self._function is not self._cx.root or self._calls.promises.is_recursive(self._function):
            if alloca.block is not self._function.entry:
                raise Unsupported("an alloca outside the entry block of a callee")
            self._allocas += pointer
        return pointer

    def _branch(self, block: Block, cases: list[tuple[Register, Block]], default: Block) -> None:
        stubs: dict[Block, Label] = {}
        for condition, target in cases:
            direct = not self._phis[target] and target not in self._done
            label = self._labels[target] if direct else stubs.setdefault(target, Label())
            self._cx.emit_to(control.branch, label, condition)
        self._edge(block, default)
        for target, label in stubs.items():
            self._cx.bind(label)
            self._edge(block, target)

    def _edge(self, block: Block, target: Block) -> None:
        cx = self._cx
        if phis := self._phis[target]:
            destinations: list[Register] = []
            arrivals: list[Register] = []
            for phi in phis:
                destinations += cx.values[phi]
                arrivals += lanes(cx, phi.value_from(block))
            cx.copy(destinations, arrivals)
        cx.emit_to(control.lap if target in self._done else control.jump, self._labels[target])

    def _return(self, value: Value | None) -> None:
        cx, function = self._cx, self._function
        if "noreturn" in function.attributes:
            cx.halt(Status.UB, "a noreturn function returns")
        if value is not None:
            self._check_result(value)
            result = annotations.constrain(cx, lanes(cx, value), function.result_attributes)
            cx.copy(self._frame.results, result)
        for pointer in self._allocas:
            accesses.set_life(cx, pointer, Life.GONE)
        cx.emit(control.come_back, 0, self._frame.link)

    def _check_result(self, value: Value) -> None:
        cx, function = self._cx, self._function
        if "noalias" in function.result_attributes and not all(
            isinstance(origin, CallBase) for origin in origins(value)
        ):
            cx.halt(Status.GAVE_UP, "it may break the attribute noalias")
        for argument in function.arguments:
            if "returned" in argument.attributes and value is not argument:
                for a, b in zip(lanes(cx, value), cx.values[argument], strict=True):
                    reason = "it may break the attribute returned"
                    cx.require(cx.test("eq", a, b), Status.GAVE_UP, reason)


def _successors(block: Block) -> list[Block]:
    """Nothing unwinds, so a landing pad is never reached."""
    return block.successors[:1] if isinstance(block.terminator, Invoke) else block.successors
