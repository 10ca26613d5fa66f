"""Holds code to the attributes that speak of a whole call, such as `memory` and `captures`.

They are checked by looking at the code. A run that comes to an instruction which may break one
gives up; only a store that is sure to break one is UB.
"""

from collections.abc import Iterator
from typing import cast

from llref.semantics.lowering.effects import (
    Access,
    Effect,
    Region,
    allowed,
    allowed_through,
    may_escape,
    origins,
    through,
)
from llref.semantics.lowering.environment import Environment
from llref.semantics.lowering.initialization import early_uses
from llref.semantics.lowering.intrinsics import base_name
from llref.semantics.lowering.stand_ins import StandIn
from llref.semantics.machine import Status
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    PTR,
    Alloca,
    Argument,
    Attributes,
    CallBase,
    Function,
    InsertElement,
    InsertValue,
    Instruction,
    Load,
    Return,
    Store,
)

Breach = tuple[Status, str]
_ANYTHING = frozenset((region, Access.READWRITE) for region in Region)
_COPY = {0: Access.WRITE, 1: Access.READ}
_INTRINSICS = {"memset": {0: Access.WRITE}, "memcpy": _COPY, "memmove": _COPY}


class Promises:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._summaries: dict[Function, frozenset[Effect]] = {}
        self._reached: dict[Function, set[Function | None]] = {}

    def reached(self, function: Function) -> set[Function | None]:
        """The definitions that it may come to run, itself among them. None is an indirect call."""
        if function not in self._reached:
            root = cast("Function | None", function)
            self._reached[function] = set(depth_first(root, _callees)[0])
        return self._reached[function]

    def is_recursive(self, function: Function) -> bool:
        return any(callee and self.may_reenter(function, callee) for callee in _callees(function))

    def breaches(self, function: Function) -> dict[Instruction, Breach]:
        found: dict[Instruction, Breach] = {}
        pointers = [a for a in function.arguments if a.type is PTR and a.attributes]
        restricted = pointers or any(text.startswith("memory(") for text in function.attributes)
        for instruction in function.instructions():
            if restricted and (breach := self._of_function(function, instruction)):
                found[instruction] = breach
            elif isinstance(instruction, CallBase) and (broken := self._of_call(instruction)):
                found[instruction] = _doubt(broken)
        for argument in pointers:
            found = dict.fromkeys(early_uses(argument), _doubt("initializes")) | found
        return found

    def may_reenter(self, caller: Function, callee: Function) -> bool:
        return not self.reached(callee).isdisjoint((caller, None))

    def _of_function(self, function: Function, instruction: Instruction) -> Breach | None:
        for where, access in self._effects(instruction):
            if access not in _permitted(function.attributes, where):
                if isinstance(instruction, Store) and _is_forbidden(instruction):
                    return Status.UB, "an attribute rules out this write"
                return _doubt("memory, readonly or writeonly")
        for argument in _escaping(instruction):
            if not may_escape(argument.attributes, by_return=isinstance(instruction, Return)):
                return _doubt("captures")
        return None

    def _of_call(self, call: CallBase) -> str:
        """The attribute of the call or of its callee that may not hold."""
        callee, caller = call.callee, call.function
        if base_name(callee.name):
            on_stack = call.tail == "tail" and self._touches_stack(call)
            return "tail" * on_stack
        declared = callee if isinstance(callee, Function) else None
        attributes = call.attributes + (declared.attributes if declared else ())
        # A definition's own attributes are checked where its code is lowered.
        is_promised = call.attributes or not declared or not declared.blocks
        for where, access in self._of_callee(call) if is_promised else ():
            limit = allowed(attributes, where if isinstance(where, Region) else Region.ARGUMENTS)
            if isinstance(where, int):
                limit &= allowed_through(_argument_attributes(call, where))
            if access not in limit:
                return "memory, readonly or writeonly"
        if declared and declared.blocks:
            if "norecurse" in caller.attributes and caller in self.reached(declared):
                return "norecurse"
            if self._narrows(call, declared):
                return "captures, readonly or writeonly"
        if call.tail in ("tail", "musttail") and self._touches_stack(call):
            return "tail"
        return "noalias" * self._may_alias(call)

    def _narrows(self, call: CallBase, callee: Function) -> bool:
        """Whether the call says more about a pointer than the callee's code bears out."""
        for argument, attributes in zip(callee.arguments, call.argument_attributes, strict=False):
            if not attributes:
                continue
            used = (access for where, access in self._summary(callee) if where is argument)
            if any(access not in allowed_through(attributes) for access in used):
                return True
            if not may_escape(attributes) and may_escape(argument.attributes):
                escapes = (i for i in callee.instructions() if argument in _escaping(i))
                if any(not may_escape(attributes, isinstance(i, Return)) for i in escapes):
                    return True
        return False

    def _touches_stack(self, call: CallBase) -> bool:
        return any(
            isinstance(origin, Alloca)
            for where, _ in self._of_callee(call)
            if isinstance(where, int)
            for origin in origins(call.operands[where])
        )

    def _may_alias(self, call: CallBase) -> bool:
        """With `noalias` in the source, no two arguments of the whole run share a buffer."""
        pointers = {i: value for i, value in enumerate(call.arguments) if value.type is PTR}
        lone = [index for index in pointers if "noalias" in _argument_attributes(call, index)]
        if not lone or all(Access.WRITE not in access for _, access in self._of_callee(call)):
            return False
        for index in lone:
            own = origins(pointers[index])
            others = [o for i, value in pointers.items() if i != index for o in origins(value)]
            if not all(isinstance(o, Alloca | Argument) and o not in others for o in own):
                return True
        return False

    def _effects(self, instruction: Instruction) -> Iterator[Effect]:
        match instruction:
            case Load() | Store():
                access = Access.READ if isinstance(instruction, Load) else Access.WRITE
                yield from through(instruction.pointer, access)
                if instruction.flags:
                    yield Region.INACCESSIBLE, Access.READWRITE
            case CallBase():
                for where, access in self._of_callee(instruction):
                    if isinstance(where, int):
                        yield from through(instruction.operands[where], access)
                    else:
                        yield where, access

    def _of_callee(self, call: CallBase) -> list[tuple[int | Region, Access]]:
        """A number stands for the memory behind that argument."""
        callee = call.callee
        pointers = [i for i, argument in enumerate(call.arguments) if argument.type.scalar is PTR]
        if name := base_name(callee.name):
            return list(_INTRINSICS.get(name.removesuffix(".inline"), {}).items())
        if isinstance(callee, Function) and not callee.blocks:
            stand_in = StandIn.of(callee, self._environment)
            regions = (Region.OTHER, Region.INACCESSIBLE)
            return [
                *((region, access) for region in regions if (access := stand_in.may(region))),
                *((index, access) for index in pointers if (access := stand_in.may_through(index))),
            ]
        found: list[tuple[int | Region, Access]] = []
        for where, access in self._summary(callee) if isinstance(callee, Function) else _ANYTHING:
            if isinstance(where, Argument):
                index = where.function.arguments.index(where)
                found += [(index, access)] * (index in pointers)
            elif where is Region.ARGUMENTS:
                found += [(index, access) for index in pointers]
            else:
                found.append((where, access))
        return found

    def _summary(self, function: Function) -> frozenset[Effect]:
        """Less what its own attributes rule out: a run that gets there goes no further."""
        if function not in self._summaries:
            self._summaries[function] = frozenset()  # a recursive call adds nothing new
            effects = (effect for i in function.instructions() for effect in self._effects(i))
            self._summaries[function] = frozenset(
                (where, permitted)
                for where, access in effects
                if (permitted := access & _permitted(function.attributes, where))
            )
        return self._summaries[function]


def _doubt(attribute: str) -> Breach:
    return Status.GAVE_UP, f"it may break the attribute {attribute}"


def _callees(function: Function | None) -> list[Function | None]:
    """The definitions that it calls. None stands for an indirect call."""
    called = (
        (i.callee for i in function.instructions() if isinstance(i, CallBase)) if function else ()
    )
    return [
        callee if isinstance(callee, Function) else None
        for callee in called
        if not isinstance(callee, Function) or callee.blocks
    ]


def _permitted(attributes: Attributes, where: Argument | Region) -> Access:
    if isinstance(where, Argument):
        return allowed(attributes, Region.ARGUMENTS) & allowed_through(where.attributes)
    return allowed(attributes, where)


def _is_forbidden(store: Store) -> bool:
    attributes = store.function.attributes
    read_only = all(Access.WRITE not in allowed(attributes, region) for region in Region)
    return all(
        Access.WRITE not in allowed_through(origin.attributes) or read_only
        if isinstance(origin, Argument)
        else read_only and not isinstance(origin, Instruction)
        for origin in origins(store.pointer)
    )


def _argument_attributes(call: CallBase, index: int) -> Attributes:
    parameters = call.callee.arguments if isinstance(call.callee, Function) else []
    declared = parameters[index].attributes if index < len(parameters) else ()
    return call.argument_attributes[index] + declared


def _escaping(instruction: Instruction) -> list[Argument]:
    """The arguments whose provenance the instruction may hand on."""
    match instruction:
        case Store() | Return():
            values = instruction.operands[:1]
        case InsertValue() | InsertElement():
            values = [instruction.value]
        case CallBase() if not base_name(instruction.callee.name):
            values = [
                value
                for index, value in enumerate(instruction.arguments)
                if may_escape(_argument_attributes(instruction, index))
            ]
        case _:
            return []
    found = (origin for value in values if value.type is PTR for origin in origins(value))
    return [origin for origin in found if isinstance(origin, Argument)]
