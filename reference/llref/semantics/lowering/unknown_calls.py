"""Calls to functions whose bodies are not known: declarations, weak definitions, and pointers.

Such a function does all that the source's attributes allow. If it can keep a state of its own it is
an event (`operations.events`), and otherwise a function of its inputs (`operations.pure_calls`).
"""

from collections.abc import Sequence

from llref.semantics.lowering import accesses, library
from llref.semantics.lowering.alias_metadata import SCOPE_KINDS
from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.contracts import Contract, UnknownCallees
from llref.semantics.lowering.effects import (
    ACCESSIBLE,
    abi_of,
)
from llref.semantics.lowering.shapes import float_type_of, leaves, size_of, width_of
from llref.semantics.machine import UNSET, Control, Status
from llref.semantics.operations import control, draws, events, pointers, promises, pure_calls
from llref.semantics.operations.objects import Life
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.operations.promises import Effect, Right
from llref.semantics.program import Parameter, Register, Role, Unsupported
from miniopt.ir import (
    I8,
    PTR,
    Attributes,
    CallBase,
    Function,
    GlobalVariable,
    Type,
    attribute_value,
)

_ALLOCATED_BYTES, _ALLOCATED_ALIGNMENT = 4096, 16
"""What an unknown function returns under `noalias`, unless it returns null."""


class UnknownCall:
    """Lowers one call. It leaves `Control.UNWINDING` set if the callee throws."""

    def __init__(
        self, cx: Context, callees: UnknownCallees, call: CallBase, callee: Function | Register
    ) -> None:
        self._cx, self._callees, self._call, self._callee = cx, callees, call, callee
        declared = callee if isinstance(callee, Function) else None
        self._name = f"@{declared.name}" if declared else "a function pointer"
        self._agreed = callees.contract(call, declared)
        self._own = Contract.of([], [call]).joined(
            callees.declared(declared) if declared else Contract.of([], [])
        )
        """A target may claim more than the source did, which is UB if the callee breaks it."""
        self._binding = self._agreed.joined(self._own) if cx.is_source else self._own
        self._is_library = bool(declared and library.is_named(declared.name))

    @property
    def may_unwind(self) -> bool:
        return Effect.UNWINDS in self._agreed.effects

    def lower(self, arguments: Sequence[Lanes]) -> Lanes:
        self._cx.environment.is_closed = False
        for index, registers in enumerate(arguments):
            self._initialize(registers, self._agreed.arguments.get(index, ()))
        if Effect.INACCESSIBLE in self._agreed.effects:
            results = self._event(arguments)
        else:
            results = self._pure(arguments)
        for index, attributes in self._agreed.arguments.items():
            if "returned" in attributes and index < len(arguments):
                return arguments[index]
        return [self._within_range(result) for result in results]

    def _initialize(self, registers: Lanes, attributes: Attributes) -> None:
        """Has the callee start by overwriting the bytes that `initializes` names, with undef."""
        cx = self._cx
        for text in (text for text in attributes if text.startswith("initializes")):
            bounds = numbers_in(text)
            for low, high in zip(bounds[::2], bounds[1::2], strict=True):
                start = cx.advance(registers[0], cx.constant(cx.address_width, low))
                accesses.fill(cx, start, cx.constant(64, high - low), cx.constant(8, 0, UNSET))

    def _within_range(self, result: Register) -> Register:
        cx = self._cx
        low, high = numbers_in(attribute_value(self._agreed.result, "range") or "0 0")
        if not (high - low) % (1 << cx.widths[result]):
            return result
        offset = cx.binary("urem", result, cx.like(result, high - low))
        return cx.binary("add", offset, cx.like(result, low))

    def _event(self, arguments: Sequence[Lanes]) -> Lanes:
        cx, call, binding = self._cx, self._call, self._binding
        cx.environment.has_events = True
        allowed = int(binding.effects)
        if cx.is_source and call.metadata.keys() & {*SCOPE_KINDS, "tbaa"}:
            allowed &= ~int(ACCESSIBLE)  # a callee that touches nothing keeps any such promise
        if cx.is_source and self._is_library:  # LLVM may know better than the declaration
            allowed &= ~int(Effect.WRITES_ARGUMENTS | Effect.WRITES_OTHER)
        if cx.is_source and call.function is cx.root and not cx.root.users:
            allowed |= events.UNDER_ROOT
        allowed |= events.NORETURN * ("noreturn" in self._own.attributes)
        marker = cx.environment.marker(self._description())
        cx.emit(events.begin_call, immediate=marker << events.MARKER_SHIFT | allowed)
        if self._callees.writes_inaccessible:
            cx.emit(events.show_inaccessible)
        if not isinstance(self._callee, Function):
            cx.observe(cx.resize(self._callee, 64))
        for index, (value, registers) in enumerate(zip(call.arguments, arguments, strict=True)):
            byval = accesses.byval_size(cx, self._own.arguments.get(index, ())) or 0
            accesses.show(cx, value.type, registers, binding.rights(index), byval)
        if self._agreed.effects & ACCESSIBLE or any(PTR in leaves(a.type) for a in call.arguments):
            cx.emit(events.read_memory)
            cx.emit(events.write_memory)
        results = (
            self._allocation()
            if "noalias" in self._agreed.result
            else accesses.event_result(cx, call.type)
        )
        cx.emit(events.end_event(True))
        return results

    def _description(self) -> str:
        """Names the event. Calls that pass their arguments in different ways differ."""
        passed = (
            " ".join(
                [
                    str(value.type),
                    *sorted(() if self._is_library else abi_of(self._own.arguments[index])),
                ]
            )
            for index, value in enumerate(self._call.arguments)
        )
        convention = f"{self._call.convention} " * bool(self._call.convention)
        return f"a {convention}call to {self._name}({', '.join(passed)})"

    def _allocation(self) -> Lanes:
        cx = self._cx
        size = cx.constant(64, _ALLOCATED_BYTES)
        operation = pointers.allocate(Life.ALIVE, True)
        fresh = cx.compute(operation, POINTER_WIDTH, size, immediate=_ALLOCATED_ALIGNMENT)
        [drawn] = accesses.event_result(cx, I8)
        return (cx.select(cx.test("eq", drawn, cx.like(drawn, 2)), cx.like(fresh, 0), fresh),)

    def _pure(self, arguments: Sequence[Lanes]) -> Lanes:
        cx, effects = self._cx, self._agreed.effects
        if "noalias" in self._agreed.result:
            raise Unsupported(f"noalias on the result of {self._name}, which keeps no state")
        name = (
            f"{self._name}()"
            if isinstance(self._callee, Function)
            else f"*{self._call.function_type}"
        )
        parameter = Parameter(
            f"{name} behaviour", pure_calls.BEHAVIOUR_WIDTH, Role.BEHAVIOUR, False
        )
        behaviour = cx.resize(cx.parameter(parameter), 64)
        digest, windows = self._digest(name, arguments, behaviour)
        self._endings(digest, behaviour)
        for pointer, window in windows if Effect.WRITES_ARGUMENTS in effects else ():
            cx.emit(pure_calls.write_window, 0, digest, pointer, window)
        if Effect.WRITES_INACCESSIBLE in effects:
            cx.emit(pure_calls.write_inaccessible, 0, digest)
        if Effect.WRITES_OTHER in effects and self._callees.is_memory_shared:
            self._write_globals(digest)
        shape = leaves(self._call.type)
        names = [name + f"[{index}]" * (len(shape) > 1) for index in range(len(shape))]
        return [
            self._pure_result(n, leaf, digest, behaviour)
            for n, leaf in zip(names, shape, strict=True)
        ]

    def _digest(
        self, name: str, arguments: Sequence[Lanes], behaviour: Register
    ) -> tuple[Register, list[tuple[Register, Register]]]:
        """Gives the digest of all that the callee reads, and its pointers with their windows."""
        cx, agreed = self._cx, self._agreed
        digest, windows, integers = cx.constant(64, 0), [], []
        if not isinstance(self._callee, Function):
            integers.append(cx.resize(self._callee, 64))
        for index, (value, registers) in enumerate(
            zip(self._call.arguments, arguments, strict=True)
        ):
            for lane, (leaf, register) in enumerate(
                zip(leaves(value.type), registers, strict=True)
            ):
                is_copied = attribute_value(agreed.arguments.get(index, ()), "byval") is not None
                if leaf is not PTR:
                    integers.append(register)
                elif (
                    agreed.rights(index) & Right.ACCESS and "speculatable" not in agreed.attributes
                ):
                    key = cx.constant(64, cx.environment.marker(f"{name} {index} {lane}"))
                    rights = self._binding.rights(index) & ~(Right.WRITE * is_copied)
                    window = cx.compute(
                        pure_calls.choose_window, 64, register, key, behaviour, rights
                    )
                    digest = cx.compute(pure_calls.read_window, 64, digest, register, window)
                    windows.append((register, window))
                    integers.append(cx.is_null(register))
                elif Right.KEEP_ADDRESS in agreed.rights(index) and not is_copied:
                    integers.append(cx.compute(pointers.address_of, 64, register))
        for register in integers:
            for shift in range(0, cx.widths[register], 64):
                word = cx.binary("lshr", register, cx.like(register, shift)) if shift else register
                digest = cx.compute(pure_calls.absorb, 64, digest, cx.resize(word, 64))
        if agreed.effects & (Effect.OTHER | Effect.INACCESSIBLE):
            key = cx.constant(64, cx.environment.marker(name))
            cx.emit(pure_calls.choose_effects, 0, key, immediate=self._binding.effects)
            digest = cx.compute(pure_calls.read_unknown_memory, 64, digest)
            if self._callees.is_memory_shared:
                digest = cx.compute(pure_calls.read_visible_memory, 64, digest)
            cx.needs_world = True
        return digest, windows

    def _endings(self, digest: Register, behaviour: Register) -> None:
        cx, effects = self._cx, self._agreed.effects

        def avoids(ending: int) -> Register:
            return cx.negate(cx.compute(pure_calls.ends_by(ending), 1, digest, behaviour))

        if "speculatable" in self._agreed.attributes:
            return
        cx.require(
            avoids(pure_calls.HAS_UB), Status.UB, "the callee has UB, as it is not `speculatable`"
        )
        if Effect.NEVER_RETURNS in effects and not self._callees.must_progress:
            cx.environment.has_events = True
            goes_on = avoids(pure_calls.STAYS)
            if "noreturn" in self._agreed.attributes:
                goes_on = cx.negate(avoids(pure_calls.UNWINDS))
            with cx.unless(goes_on):
                reason = "it does not return, against `willreturn`"
                cx.emit(promises.have_effects(reason), immediate=Effect.NEVER_RETURNS)
                if Effect.NEVER_RETURNS not in self._own.effects and not cx.is_source:
                    cx.halt(Status.UB, reason)
                cx.event("a call that never ends")
                cx.halt(Status.RETURNED, "does not come back")
        if Effect.UNWINDS in effects:
            cx.environment.has_events = True
            cx.put(Control.UNWINDING, cx.negate(avoids(pure_calls.UNWINDS)))

    def _write_globals(self, digest: Register) -> None:
        cx = self._cx
        window = cx.constant(64, 1 << 8 | Right.WRITE)
        actions = cx.binary("and", cx.get(Control.ACTIONS), cx.constant(64, Effect.WRITES_OTHER))
        with cx.unless(cx.test("eq", actions, cx.like(actions, 0))):
            for item in cx.environment.source_globals:
                is_open = isinstance(item, GlobalVariable) and not (
                    item.is_local or item.is_constant
                )
                if (
                    is_open
                    and isinstance(item, GlobalVariable)
                    and size_of(item.value_type, cx.layout)
                ):
                    pointer = cx.constant(POINTER_WIDTH, cx.environment.pointer(item))
                    cx.emit(pure_calls.write_window, 0, digest, pointer, window)

    def _pure_result(
        self, name: str, leaf: Type, digest: Register, behaviour: Register
    ) -> Register:
        cx, width = self._cx, width_of(leaf)
        variation = cx.compute(pure_calls.variation, 64, digest, behaviour)
        if leaf is PTR:
            code = cx.parameter(Parameter(name, draws.CODE_WIDTH, Role.RESULT_POINTER, False))
            own = cx.environment.owners.setdefault(name, len(cx.environment.owners))
            base = cx.compute(draws.parameter_pointer, POINTER_WIDTH, code, immediate=own)
            offset = cx.resize(
                cx.binary("and", variation, cx.like(variation, 0xFF)), cx.address_width
            )
            offset = cx.binary("shl", offset, cx.like(offset, 6))
            result = cx.select(cx.is_null(base), base, cx.advance(base, offset))
        else:
            base = cx.parameter(
                Parameter(name, width, Role.RESULT, False, float_type=float_type_of(leaf))
            )
            result = cx.binary("add", base, cx.resize(variation, width, signed=True))
        if "noundef" in self._agreed.result:
            return result
        is_poison = cx.compute(pure_calls.ends_by(pure_calls.GIVES_POISON), 1, digest, behaviour)
        return cx.compute(control.restrict, width, result, cx.negate(is_poison))
