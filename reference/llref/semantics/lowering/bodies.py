"""A function's blocks, in an order in which every value is lowered before its uses."""

from functools import partial

from llref.semantics.lowering import accesses, annotations, atomics, floats, uncomputed, variadics
from llref.semantics.lowering.calls import Calls, Site, hold_to_returned
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import NO_EFFECT, reveals_address
from llref.semantics.lowering.promises import Promises
from llref.semantics.lowering.values import compute, lanes, scalar
from llref.semantics.lowering.variables import Variable, is_variable
from llref.semantics.machine import CHOSEN, Control, Status
from llref.semantics.operations import control, pointers
from llref.semantics.operations.objects import HIDDEN
from llref.semantics.program import Label, Register, Unsupported
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    Alloca,
    Argument,
    Block,
    Branch,
    CallBase,
    Function,
    Instruction,
    Invoke,
    Jump,
    Load,
    Other,
    Phi,
    Return,
    Store,
    Switch,
    Unreachable,
    Value,
    print_instruction,
)

_CONTROL_AND_MEMORY = frozenset(
    {"phi", "br", "call", "invoke", "load", "store", "ret", "alloca", "switch", "unreachable"}
    | {"landingpad", "resume", "va_arg", *atomics.OPCODES}
)


class Body:
    """Lowers one definition. What is not modelled ends its block, and the runs that reach it."""

    def __init__(self, cx: Context, calls: Calls, function: Function) -> None:
        self._cx, self._calls, self._function = cx, calls, function
        self._frame = calls.frame(function)
        order = depth_first(function.entry, lambda block: block.successors)[1][::-1]
        self._labels = {block: Label() for block in order}
        self._phis = {block: block.phis for block in order}
        self._wanted: set[Block] = {function.entry}
        self._arrivals: dict[Phi, Lanes] = {}
        self._done: set[Block] = set()
        self._variables: dict[Instruction, Variable] = {}
        """The variable that each load, store and lifetime marker is about, if it is about one."""
        self._first_alloca: Register | None = None
        self._is_running: Register | None = None
        self._unwinding: Label | None = None

    def lower(self) -> None:
        cx = self._cx
        cx.bind(self._frame.entry)
        cx.place = f"the entry of @{self._function.name}"
        with cx.attempt() as entering:
            self._enter()
        for block, label in self._labels.items() if entering.is_complete else ():
            if block in self._wanted:
                cx.bind(label)
                cx.blocks[label.step] = block
                self._done.add(block)
                self._block(block)
        if self._unwinding:
            cx.place = f"the exception that leaves @{self._function.name}"
            cx.bind(self._unwinding)
            if "nounwind" in self._function.attributes:
                cx.halt(Status.UB, "it unwinds, against `nounwind`")
            self._promises.unwind()
            self._leave()

    def _enter(self) -> None:
        cx, function, graph = self._cx, self._function, self._calls.graph
        annotations.vet_function_attributes(function.attributes)
        allocas = [
            i for block in function.blocks for i in block.instructions if i.opcode == "alloca"
        ]
        self._in_memory = {a for a in allocas if isinstance(a, Alloca) and not is_variable(a)}
        if self._in_memory:
            self._first_alloca = cx.get(Control.OBJECT_COUNT)
        if "norecurse" in function.attributes and graph.is_recursive(function):
            self._is_running = cx.register(1)
            cx.cleared.append(self._is_running)
            cx.require(cx.negate(self._is_running), Status.UB, "it recurses, against `norecurse`")
            cx.copy([self._is_running], [cx.constant(1, 1)])
        possible = graph.effects(function) if function.attributes else NO_EFFECT
        self._promises = Promises(cx, function.attributes, possible)
        for index, argument in enumerate(function.arguments):
            cx.place = f"argument {index + 1} of @{function.name}"
            registers = annotations.constrain(
                cx, self._frame.arguments[index], argument.attributes, type=argument.type
            )
            is_inherited = "noalias" in argument.attributes and not self._is_new_noalias(argument)
            cx.values[argument] = self._promises.argument(
                argument.type, registers, argument.attributes, is_inherited
            )
        cx.emit_to(control.jump, self._labels[function.entry])

    def _is_new_noalias(self, argument: Argument) -> bool:
        """Says whether the source wrote the attribute, or else the target added it."""
        before = self._cx.environment.source
        if self._function is not self._cx.root:
            before = before.module.function(self._function.name) or self._function
        if self._cx.is_source or before.function_type is not self._function.function_type:
            return self._cx.is_source
        return (
            "noalias" not in before.arguments[self._function.arguments.index(argument)].attributes
        )

    def _block(self, block: Block) -> None:
        cx = self._cx
        count = end = len(cx.steps)
        last, is_relaxed = _last_to_run(block), floats.function_terms(self._function.attributes)
        try:
            for instruction in block.instructions:
                cx.place, count = instruction, len(cx.steps)
                if instruction is last:
                    end = count
                try:
                    if instruction.opcode in _CONTROL_AND_MEMORY:
                        result = self._instruction(instruction)
                    else:
                        result = compute(cx, instruction)
                except Unsupported as error:
                    if not uncomputed.may_wait(instruction):
                        raise
                    cx.discard_from(count)
                    cx.uncomputed[instruction] = str(error)
                    continue
                if is_relaxed or not floats.FLAGS.isdisjoint(instruction.flags):
                    result = floats.flagged_result(cx, instruction, result)
                if instruction.metadata:
                    annotations.vet_metadata(instruction.metadata)
                    result = annotations.constrain_by_metadata(cx, result, instruction)
                cx.values[instruction] = result
            if isinstance(block.terminator, Invoke):
                self._edge(block, block.successors[0])
            cx.block_ends[end] = block
        except Unsupported as error:
            cx.give_up(error, count)

    def _instruction(self, instruction: Instruction) -> Lanes:
        cx = self._cx
        if variable := self._variables.get(instruction):
            used = variable.use(cx, instruction)
            return floats.as_reordered(cx, instruction.opcode, instruction.type, used)
        match instruction:
            case Phi():
                return floats.as_reordered(
                    cx, "phi", instruction.type, self._registers_of(instruction)
                )
            case Jump():
                self._edge(instruction.block, instruction.target)
            case Branch():
                taken = scalar(cx, instruction.condition), instruction.if_true
                self._branch(instruction.block, [taken], instruction.if_false)
            case CallBase():
                return self._call(instruction)
            case Load():
                return accesses.load(cx, instruction)
            case Store():
                accesses.store(cx, instruction)
            case Return():
                self._return(instruction.value)
            case Alloca() if instruction in self._in_memory:
                return accesses.allocate(cx, instruction)
            case Alloca():
                self._variables |= dict.fromkeys(
                    instruction.users, Variable.allocate(cx, instruction)
                )
            case Switch():
                value = scalar(cx, instruction.condition)
                cx.emit(control.noundef, 0, value)
                cases = [(cx.test("eq", value, scalar(cx, k)), to) for k, to in instruction.cases]
                self._branch(instruction.block, cases, instruction.default)
            case Unreachable():
                cx.halt(Status.UB, "it is reached")
            case Other(opcode="landingpad"):
                return self._land(instruction)
            case Other(opcode="va_arg"):
                return variadics.next_argument(cx, instruction)
            case Other() if instruction.opcode in atomics.OPCODES:
                return atomics.lower(cx, instruction)
            case Other(opcode="resume"):
                cx.put(Control.UNWINDING, cx.constant(1, 1))
                cx.emit_to(control.jump, self._unwinding_exit())
        return ()

    def _call(self, call: CallBase) -> Lanes:
        # An indirect call's steps are emitted after the whole body, so its ways out are laid now.
        cx, landing = self._cx, Label()
        if _never_returns(call):
            cx.block_ends[len(cx.steps)] = call.block
        if call.intrinsic or "nounwind" in call.attributes:
            return self._calls.lower(Site(call, self._first_alloca, lambda: None))
        if not isinstance(call, Invoke):
            return self._calls.lower(
                Site(
                    call,
                    self._first_alloca,
                    partial(cx.emit_to, control.jump, self._unwinding_exit()),
                )
            )
        with cx.unless(cx.constant(1, 1)):
            cx.bind(landing)
            cx.put(Control.UNWINDING, cx.constant(1, 0))
            self._edge(call.block, call.successors[1])
        return self._calls.lower(
            Site(call, self._first_alloca, partial(cx.emit_to, control.jump, landing))
        )

    def _unwinding_exit(self) -> Label:
        self._unwinding = self._unwinding or Label()
        return self._unwinding

    def _land(self, pad: Instruction) -> Lanes:
        """Catches an exception of a type that no clause names. Its value is up to the runtime."""
        clauses = " ".join(print_instruction(pad).split())
        if " filter " in clauses or not (" cleanup" in clauses or "catch ptr null" in clauses):
            raise Unsupported("a landingpad that only catches or filters named types")
        return [
            self._cx.constant(self._cx.widths[r], 0, CHOSEN) for r in self._cx.registers(pad.type)
        ]

    def _registers_of(self, phi: Phi) -> Lanes:
        if (known := self._arrivals.get(phi)) is None:
            known = self._arrivals[phi] = self._cx.registers(phi.type)
        return known

    def _branch(self, block: Block, cases: list[tuple[Register, Block]], default: Block) -> None:
        stubs: dict[Block, Label] = {}
        for condition, target in cases:
            direct = not self._phis[target] and target not in self._done
            label = self._labels[target] if direct else stubs.setdefault(target, Label())
            self._cx.emit_to(control.branch, label, condition)
            if direct:
                self._wanted.add(target)
        self._edge(block, default)
        for target, label in stubs.items():
            self._cx.bind(label)
            self._edge(block, target)

    def _edge(self, block: Block, target: Block) -> None:
        cx, count = self._cx, len(self._cx.steps)
        if phis := self._phis[target]:
            destinations: list[Register] = []
            arrivals: list[Register] = []
            try:
                for phi in phis:
                    destinations += self._registers_of(phi)
                    arrivals += lanes(cx, phi.value_from(block))
            except Unsupported as error:
                cx.give_up(error, count)
                return
            cx.copy(destinations, arrivals)
        self._wanted.add(target)
        cx.emit_to(control.iterate if target in self._done else control.jump, self._labels[target])

    def _return(self, value: Value | None) -> None:
        cx, function = self._cx, self._function
        if "noreturn" in function.attributes:
            cx.halt(Status.UB, "a noreturn function returns")
        results: Lanes = ()
        if value is not None:
            if reveals_address(value):
                cx.halt(Status.UB, "it returns something of an address that `captures` keeps back")
            attributes = [argument.attributes for argument in function.arguments]
            arguments = [cx.values[argument] for argument in function.arguments]
            results = hold_to_returned(cx, attributes, arguments, lanes(cx, value))
            results = annotations.constrain(
                cx, results, function.result_attributes, type=value.type
            )
            if "noalias" in function.result_attributes:
                self._require_fresh(results[0])
        self._promises.close(function.return_type, results)
        cx.copy(self._frame.results, results)
        self._leave()

    def _require_fresh(self, pointer: Register) -> None:
        cx = self._cx
        is_fresh = cx.binary(
            "or", cx.is_null(pointer), cx.compute(pointers.has_trait(HIDDEN), 1, pointer)
        )
        is_fresh = cx.compute(control.unless_poison, 1, is_fresh, cx.constant(1, 1))
        cx.require(is_fresh, Status.UB, "the `noalias` result is an object that the caller knows")

    def _leave(self) -> None:
        cx = self._cx
        if self._first_alloca is not None:
            cx.emit(pointers.release_allocas, 0, self._first_alloca)
        if self._is_running is not None:
            cx.copy([self._is_running], [cx.constant(1, 0)])
        cx.emit(control.come_back, 0, self._frame.link)


def _last_to_run(block: Block) -> Instruction:
    """Gives a block's terminator, or if that is `unreachable` the instruction before it."""
    last = block.instructions[-1]
    return block.instructions[-2:][0] if last.opcode == "unreachable" else last


def _never_returns(call: CallBase) -> bool:
    declared = call.callee.attributes if isinstance(call.callee, Function) else ()
    return "noreturn" in (*call.attributes, *declared) or call.calls("experimental.deoptimize")
