"""Calls. A function's registers are static, so a call that may re-enter it saves them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from llref.semantics.lowering import intrinsics
from llref.semantics.lowering.alias_metadata import SCOPE_KINDS
from llref.semantics.lowering.annotations import constrain, vet_function_attributes
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.promises import Promises
from llref.semantics.lowering.stand_ins import call_stand_in
from llref.semantics.lowering.values import lanes, scalar
from llref.semantics.machine import Status
from llref.semantics.operations import control
from llref.semantics.program import Label, Register, Unsupported
from miniopt.ir import CallBase, Function


@dataclass(frozen=True)
class Frame:
    """How a definition is entered and left."""

    entry: Label
    arguments: Sequence[Lanes]
    results: Lanes
    link: Register
    """It follows the results."""


@dataclass
class _IndirectCall:
    """A chain of comparisons, which grows as more functions have their address taken."""

    call: CallBase
    pointer: Register
    arguments: Sequence[Lanes]
    results: Lanes
    rest: Label
    after: Label
    tried: set[Function] = field(default_factory=set)


class Calls:
    def __init__(self, cx: Context) -> None:
        self._cx = cx
        self.promises = Promises(cx.environment)
        self.frames: dict[Function, Frame] = {}
        self.pending: list[Function] = []
        """The definitions that are called but not yet lowered."""
        self._indirect: list[_IndirectCall] = []

    def frame(self, function: Function) -> Frame:
        if function not in self.frames:
            cx = self._cx
            arguments = [cx.registers(argument.type) for argument in function.arguments]
            results = cx.registers(function.return_type)
            self.frames[function] = Frame(Label(), arguments, results, cx.register(64))
            self.pending.append(function)
        return self.frames[function]

    def lower(self, call: CallBase) -> Lanes:
        cx, callee = self._cx, call.callee
        name = intrinsics.base_name(callee.name) if isinstance(callee, Function) else ""
        if intrinsics.is_idle(name):
            return ()
        if call.bundles and name != "assume":
            raise Unsupported(f"the operand bundle {call.bundles[0][0]}")
        if call.metadata.keys() & SCOPE_KINDS and name.split(".")[0] not in ("lifetime", "assume"):
            raise Unsupported("the metadata !alias.scope or !noalias, on a call")
        arguments = [
            constrain(cx, lanes(cx, value), attributes)
            for value, attributes in zip(call.arguments, call.argument_attributes, strict=True)
        ]
        if name:
            return constrain(
                cx, intrinsics.lower(cx, call, name, arguments), call.result_attributes
            )
        vet_function_attributes(call.attributes, of_declaration=True)
        if isinstance(callee, Function):
            results = self._direct(call, callee, arguments)
        else:
            results = cx.registers(call.type)
            site = _IndirectCall(call, scalar(cx, callee), arguments, results, Label(), Label())
            self._indirect.append(site)
            cx.emit(control.noundef, 0, site.pointer)
            cx.emit_to(control.jump, site.rest)
            cx.bind(site.after)
        if "noreturn" in call.attributes:
            cx.halt(Status.UB, "a noreturn call returns")
        return constrain(cx, results, call.result_attributes)

    def extend_indirect_calls(self) -> None:
        cx = self._cx
        for site in self._indirect:
            for placed in list(cx.environment.objects.values()):
                callee = cx.module.function(placed.owner.name) if placed.owner else None
                fits = callee and callee.function_type is site.call.function_type
                if callee and fits and callee not in site.tried:
                    self._try(site, callee)

    def close_indirect_calls(self) -> None:
        cx = self._cx
        for site in self._indirect:
            cx.place = site.call
            cx.bind(site.rest)
            is_set = cx.test("ne", site.pointer, cx.like(site.pointer, 0))
            cx.require(is_set, Status.UB, "a call through null")
            cx.halt(Status.GAVE_UP, "the pointer is no function of the call's type")

    def _try(self, site: _IndirectCall, callee: Function) -> None:
        cx = self._cx
        site.tried.add(callee)
        cx.place = site.call
        cx.bind(site.rest)
        site.rest = Label()
        cx.emit_to(control.branch, site.rest, cx.test("ne", site.pointer, scalar(cx, callee)))
        listed = cx.module.attached(site.call.metadata, "callees")
        if listed and f"@{callee.name}" not in listed[:-1].replace(",", " ").split():
            cx.halt(Status.UB, "the callee is not in !callees")
        cx.copy(site.results, self._direct(site.call, callee, site.arguments))
        cx.emit_to(control.jump, site.after)

    def _direct(self, call: CallBase, callee: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx = self._cx
        if callee.function_type is not call.function_type:
            raise Unsupported(f"a call to @{callee.name} with another type than it has")
        if callee.convention != call.convention:
            cx.halt(Status.UB, "the calling conventions differ")
        if callee.blocks:
            return self._enter(call.function, callee, arguments)
        vet_function_attributes(callee.attributes, of_declaration=True)
        declared = zip(arguments, callee.arguments, strict=False)
        checked = [constrain(cx, registers, formal.attributes) for registers, formal in declared]
        results = call_stand_in(cx, call, callee, [*checked, *arguments[len(checked) :]])
        if "noreturn" in callee.attributes:
            cx.halt(Status.UB, "a noreturn function returns")
        return constrain(cx, results, callee.result_attributes)

    def _enter(self, caller: Function, callee: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx, frame, after = self._cx, self.frame(callee), Label()
        reenters = self.promises.may_reenter(caller, callee)
        if reenters:
            cx.emit(control.save)
        passed = [register for lanes_ in arguments[: len(frame.arguments)] for register in lanes_]
        cx.copy([register for lanes_ in frame.arguments for register in lanes_], passed)
        cx.emit_to(control.link, after, result=frame.link)
        cx.emit_to(control.lap, frame.entry)
        cx.bind(after)
        if reenters:
            cx.emit(control.restore, frame.link - len(frame.results), frame.link)
        return [cx.compute(control.copy, cx.widths[result], result) for result in frame.results]
