"""Calls. A function's registers are static, so a call that may re-enter it saves them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from llref.semantics.lowering import (
    accesses,
    allocators,
    float_calls,
    intrinsics,
    library_calls,
    variadics,
)
from llref.semantics.lowering.alias_metadata import SCOPE_KINDS
from llref.semantics.lowering.annotations import constrain, vet_function_attributes
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.contracts import UnknownCallees
from llref.semantics.lowering.effects import (
    ACCESSIBLE,
    CallGraph,
    abi_of,
    is_known,
)
from llref.semantics.lowering.promises import Promises
from llref.semantics.lowering.unknown_calls import UnknownCall
from llref.semantics.lowering.values import lanes, scalar
from llref.semantics.machine import Control, Status
from llref.semantics.operations import control, pointers
from llref.semantics.operations.objects import CALLERS
from llref.semantics.operations.promises import Effect
from llref.semantics.program import Label, Register, Unsupported
from miniopt.ir import Attributes, CallBase, Function, Invoke, VectorType, attribute_value

_WITH_BUNDLES = ("assume", "experimental.guard", "experimental.deoptimize")


@dataclass(frozen=True)
class Frame:
    """How a definition is entered and left."""

    entry: Label
    arguments: Sequence[Lanes]
    results: Lanes
    link: Register
    """It follows the results."""


@dataclass(frozen=True)
class Site:
    """A call, with what it needs to know of the function that it is in."""

    call: CallBase
    first_alloca: Register | None
    """The number of the function's first object in memory, if it has any."""
    unwind: Callable[[], None]
    """Emits the jump that an exception takes from here."""


@dataclass
class _IndirectCall:
    """A chain of comparisons, which grows as more functions have their address taken."""

    site: Site
    pointer: Register
    arguments: Sequence[Lanes]
    results: Lanes
    rest: Label
    after: Label
    tried: set[Function] = field(default_factory=set)


class Calls:
    def __init__(self, cx: Context, callees: UnknownCallees) -> None:
        self._cx, self._callees = cx, callees
        self.graph = CallGraph()
        self.frames: dict[Function, Frame] = {}
        self.pending: deque[Function] = deque()
        """The definitions that are called but not yet lowered, the nearest to the root first."""
        self._indirect: list[_IndirectCall] = []

    def frame(self, function: Function) -> Frame:
        if function not in self.frames:
            cx = self._cx
            arguments = [cx.registers(argument.type) for argument in function.arguments]
            results = cx.registers(function.return_type)
            self.frames[function] = Frame(Label(), arguments, results, cx.register(64))
            self.pending.append(function)
        return self.frames[function]

    def lower(self, site: Site) -> Lanes:
        cx, call, callee = self._cx, site.call, site.call.callee
        name = intrinsics.base_name(callee.name) if isinstance(callee, Function) else ""
        if intrinsics.is_idle(name):
            return ()
        if name.startswith(float_calls.CONSTRAINED):
            results = float_calls.lower_constrained(cx, call, name)
            return constrain(cx, results, call.result_attributes, type=call.type)
        if call.bundles and name not in _WITH_BUNDLES:
            raise Unsupported(f"the operand bundle {call.bundles[0][0]}")
        # Once the callee is inlined, LLVM relies on `dereferenceable` throughout its body.
        lasting = isinstance(call.callee, Function) and not call.callee.is_declaration
        arguments = [
            constrain(cx, lanes(cx, value), attributes, lasting, value.type)
            for value, attributes in zip(call.arguments, call.argument_attributes, strict=True)
        ]
        if float_calls.is_modelled_here(call, name):
            results = float_calls.lower(cx, call, name, arguments)
            return constrain(cx, results, call.result_attributes, type=call.type)
        if name:
            results = self._intrinsic(site, name, arguments)
            return constrain(cx, results, call.result_attributes, type=call.type)
        vet_function_attributes(call.attributes, of_declaration=True)
        if isinstance(callee, Function):
            results = self._direct(site, callee, arguments)
        else:
            results = cx.registers(call.type)
            chain = _IndirectCall(site, scalar(cx, callee), arguments, results, Label(), Label())
            for listed in _listed_callees(cx, call):
                scalar(cx, listed)  # this gives it an address, which an input can then hold
            cx.emit(control.noundef, 0, chain.pointer)
            cx.emit_to(control.jump, chain.rest)
            cx.bind(chain.after)
            self._indirect.append(chain)
        if "noreturn" in call.attributes:
            cx.halt(Status.UB, "a noreturn call returns")
        results = hold_to_returned(cx, call.argument_attributes, arguments, results)
        return constrain(cx, results, call.result_attributes, type=call.type)

    def _intrinsic(self, site: Site, name: str, arguments: Sequence[Lanes]) -> Lanes:
        if not name.startswith("mem") or (first := _avoided_allocas(site)) is None:
            return intrinsics.lower(self._cx, site.call, name, arguments)
        promises = Promises(self._cx, (), ACCESSIBLE, first)
        results = intrinsics.lower(self._cx, site.call, name, arguments)
        promises.close(site.call.type, results)
        return results

    def extend_indirect_calls(self) -> None:
        cx = self._cx
        owners = (
            [placed.owner for placed in cx.environment.globals.values()] if self._indirect else []
        )
        for chain in self._indirect:
            for owner in owners:
                callee = cx.module.function(owner.name)
                fits = callee and callee.function_type is chain.site.call.function_type
                if callee and fits and callee not in chain.tried:
                    self._try(chain, callee)

    def close_indirect_calls(self) -> None:
        """Ends each chain with the case of a function that the module knows nothing of."""
        cx = self._cx
        for chain in self._indirect:
            cx.place = chain.site.call
            cx.bind(chain.rest)
            with cx.attempt():
                cx.require(cx.negate(cx.is_null(chain.pointer)), Status.UB, "a call through null")
                is_foreign = cx.compute(pointers.has_trait(CALLERS), 1, chain.pointer)
                cx.require(
                    is_foreign, Status.GAVE_UP, "the pointer is no function of the call's type"
                )
                if "callees" in chain.site.call.metadata:
                    cx.halt(Status.UB, "the callee is not in !callees")
                cx.copy(chain.results, self._unknown(chain.site, chain.pointer, chain.arguments))
                cx.emit_to(control.jump, chain.after)

    def _try(self, chain: _IndirectCall, callee: Function) -> None:
        cx, call = self._cx, chain.site.call
        chain.tried.add(callee)
        cx.place = call
        cx.bind(chain.rest)
        chain.rest = Label()
        addresses = (cx.resize(pointer, 64) for pointer in (chain.pointer, scalar(cx, callee)))
        cx.emit_to(control.branch, chain.rest, cx.test("ne", *addresses))
        if "callees" in call.metadata and callee not in _listed_callees(cx, call):
            cx.halt(Status.UB, "the callee is not in !callees")
        with cx.attempt():
            cx.copy(chain.results, self._direct(chain.site, callee, chain.arguments))
            cx.emit_to(control.jump, chain.after)

    def _direct(self, site: Site, callee: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx, call = self._cx, site.call
        if callee.function_type is not call.function_type:
            raise Unsupported(f"a call to @{callee.name} with another type than it has")
        if callee.convention != call.convention:
            cx.halt(Status.UB, "the calling conventions differ")
        if _passes_differently(call, callee):
            cx.halt(Status.UB, "the call and the callee pass a value in different ways")
        takes_vectors = any(isinstance(v.type, VectorType) for v in (call, *call.arguments))
        if takes_vectors and not cx.is_source and callee.name in cx.environment.vector_variants:
            raise Unsupported(f"@{callee.name}, a vector variant of another function")
        if callee is not call.callee and float_calls.is_in_library(callee):
            raise Unsupported(f"the library function @{callee.name}, called through a pointer")
        if is_known(callee):
            return self._enter(site, callee, arguments)
        vet_function_attributes(callee.attributes, of_declaration=True)
        declared = self._callees.declared(callee)
        lists = [declared.arguments.get(index, ()) for index in range(len(arguments))]
        checked = [
            constrain(cx, registers, listed, lasting=False, type=value.type)
            for value, registers, listed in zip(call.arguments, arguments, lists, strict=True)
        ]
        results = self._declared(site, callee, checked)
        if "noreturn" in declared.attributes:
            cx.halt(Status.UB, "a noreturn function returns")
        results = hold_to_returned(cx, lists, checked, results)
        return constrain(cx, results, declared.result, type=call.type)

    def _declared(self, site: Site, callee: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx, call = self._cx, site.call
        if allocator := allocators.allocator_of(call, callee):
            return allocators.lower(cx, call, callee, allocator, arguments)
        if model := library_calls.model_of(cx, call, callee):
            avoided = _avoided_allocas(site)
            return library_calls.lower(cx, call, callee, model, arguments, avoided, self._run_model)
        library_calls.vet_unknown(cx, call, callee)
        return self._unknown(site, callee, arguments)

    def _run_model(self, model: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx, frame, after = self._cx, self.frame(model), Label()
        cx.copy(_flat(frame.arguments), _flat(arguments))
        cx.emit_to(control.link, after, result=frame.link)
        cx.emit_to(control.jump, frame.entry)
        cx.bind(after)
        return [cx.compute(control.copy, cx.widths[result], result) for result in frame.results]

    def _unknown(
        self, site: Site, callee: Function | Register, arguments: Sequence[Lanes]
    ) -> Lanes:
        cx, call = self._cx, site.call
        unknown = UnknownCall(cx, self._callees, call, callee)
        by_value = any(attribute_value(listed, "byval") for listed in call.argument_attributes)
        promises = Promises(cx, (), ACCESSIBLE, None if by_value else _avoided_allocas(site))
        if isinstance(call, Invoke):
            promises.catch_exceptions()
        results = unknown.lower(arguments)
        declared = callee.attributes if isinstance(callee, Function) else ()
        if unknown.may_unwind:
            self._pass_on_exception(site, promises, call.attributes + declared)
        promises.close(call.type, results)
        return results

    def _enter(self, site: Site, callee: Function, arguments: Sequence[Lanes]) -> Lanes:
        cx, call, after = self._cx, site.call, Label()
        if cx.is_source and call.metadata.keys() & SCOPE_KINDS:
            raise Unsupported("the metadata !alias.scope or !noalias, on a call to a definition")
        frame = self.frame(callee)
        formals = list(zip(callee.arguments, arguments, call.argument_attributes, strict=False))
        by_value = any(attribute_value(formal.attributes, "byval") for formal in callee.arguments)
        spills = variadics.reads_arguments(callee)
        first_copy = cx.get(Control.OBJECT_COUNT) if by_value or spills else None
        copies = [
            accesses.pass_by_value(cx, given, formal.attributes) for formal, given, _ in formals
        ]
        possible = self.graph.effects(callee)
        avoided = _avoided_allocas(site) if possible & ACCESSIBLE and not by_value else None
        promises = Promises(cx, call.attributes, possible, avoided)
        if isinstance(call, Invoke):
            promises.catch_exceptions()
        passed = [
            promises.argument(formal.type, copy, attributes, is_inherited=not cx.is_source)
            for (formal, _, attributes), copy in zip(formals, copies, strict=True)
        ]
        if reenters := self.graph.may_reenter(call.function, callee):
            cx.emit(control.save)
        if spills:
            cx.copy([variadics.array_of(cx, callee)], [variadics.spill(cx, call, arguments)])
        cx.copy(_flat(frame.arguments), _flat(passed))
        cx.emit_to(control.link, after, result=frame.link)
        cx.emit_to(control.iterate, frame.entry)
        cx.bind(after)
        if reenters:
            cx.emit(control.restore, frame.link - len(frame.results), frame.link)
        if first_copy is not None:
            cx.emit(pointers.release_allocas, 0, first_copy)
        if Effect.UNWINDS in possible:
            self._pass_on_exception(site, promises, call.attributes)
        results = [cx.compute(control.copy, cx.widths[result], result) for result in frame.results]
        promises.close(call.type, results)
        return results

    def _pass_on_exception(self, site: Site, promises: Promises, attributes: Attributes) -> None:
        cx = self._cx
        with cx.unless(cx.negate(cx.get(Control.UNWINDING, 1))):
            if "nounwind" in attributes:
                cx.halt(Status.UB, "it unwinds, against `nounwind`")
            promises.unwind()
            site.unwind()


def hold_to_returned(
    cx: Context, attributes: Sequence[Attributes], arguments: Sequence[Lanes], results: Lanes
) -> Lanes:
    """Gives a call's results, which must be the argument that is marked `returned`, if one is."""
    for listed, registers in zip(attributes, arguments, strict=False):
        if "returned" in listed and list(registers) != list(results):
            if [cx.widths[r] for r in registers] != [cx.widths[r] for r in results]:
                raise Unsupported("the attribute returned, on an argument of another type")
            checked = [cx.register(cx.widths[result]) for result in results]
            for new, result, argument in zip(checked, results, registers, strict=True):
                compared = 64 if cx.widths[new] == pointers.POINTER_WIDTH else cx.widths[new]
                cx.emit(control.same_as_returned, new, result, argument, other_width=compared)
            return checked
    return results


def _passes_differently(call: CallBase, callee: Function) -> bool:
    """Says whether their ABI attributes conflict. LLVM takes what a call omits from the callee."""
    actual = map(abi_of, (call.result_attributes, *call.argument_attributes))
    formal = map(abi_of, (callee.result_attributes, *(a.attributes for a in callee.arguments)))
    return any(one - other and other - one for one, other in zip(actual, formal, strict=False))


def _listed_callees(cx: Context, call: CallBase) -> list[Function]:
    words = (cx.module.attached(call.metadata, "callees") or "")[:-1].replace(",", " ").split()
    return [found for word in words if (found := cx.module.function(word.removeprefix("@")))]


def _avoided_allocas(site: Site) -> Register | None:
    """Gives the first of the objects that a call may not access because it is marked `tail`."""
    return site.first_alloca if site.call.tail in ("tail", "musttail") else None


def _flat(arguments: Sequence[Lanes]) -> list[Register]:
    return [register for registers in arguments for register in registers]
