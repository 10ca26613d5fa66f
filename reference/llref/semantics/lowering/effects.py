"""What attributes allow a call to do, and what a function's code may do."""

import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_

from llref.semantics.lowering.limits import reachable
from llref.semantics.operations.promises import Effect, Right
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    PTR,
    Alloca,
    Argument,
    Attributes,
    CallBase,
    Cast,
    ConstantExpr,
    Function,
    GetElementPtr,
    Global,
    ICmp,
    Instruction,
    MemoryAccess,
    Other,
    Value,
    Zero,
    attribute_value,
)

ACCESSIBLE = Effect.ARGUMENTS | Effect.OTHER
TRAP_EFFECTS = Effect.WRITES_INACCESSIBLE | Effect.NEVER_RETURNS
NO_EFFECT = Effect(0)
_VOLATILE_EFFECTS = Effect.INACCESSIBLE | Effect.SYNCHRONIZES | Effect.NEVER_RETURNS
_RULED_OUT = {
    "nounwind": Effect.UNWINDS,
    "willreturn": Effect.NEVER_RETURNS,
    "nofree": Effect.FREES,
    "nosync": Effect.SYNCHRONIZES,
    # It has no effect besides its result.
    "speculatable": Effect.ALL
    ^ (Effect.READS_ARGUMENTS | Effect.READS_OTHER | Effect.READS_INACCESSIBLE),
}
_LOCATIONS = {
    "argmem": Effect.READS_ARGUMENTS,
    "inaccessiblemem": Effect.READS_INACCESSIBLE,
    "": Effect.READS_OTHER,
}
"""The effect of reading each location of `memory(...)`. The next bit is that of writing it."""
_ACCESSES = {"none": 0, "read": 1, "write": 2, "readwrite": 3}
_RIGHTS_LOST = {
    "readnone": Right.ACCESS | Right.FREE,
    "readonly": Right.WRITE | Right.FREE,
    "writeonly": Right.READ,
    "nofree": Right.FREE,
}
_KEPT = Right.KEEP_READ | Right.KEEP_WRITE | Right.KEEP_ADDRESS
_CAPTURED = {
    "address": Right.KEEP_ADDRESS,
    "read_provenance": Right.KEEP_READ | Right.READ,
    "provenance": Right.ALL & ~Right.KEEP_ADDRESS,
}
_ABI = ("signext", "zeroext", "inreg", "byval", "sret")


@lru_cache(maxsize=1024)
def allowed_effects(attributes: Attributes) -> Effect:
    """Gives what all of these function attributes together leave a call free to do."""
    allowed = int(Effect.ALL)
    for text in attributes:
        allowed &= ~int(_RULED_OUT.get(text, 0))
        if text.startswith("memory("):
            entries = (entry.rpartition(": ") for entry in text[7:-1].split(", "))
            table = {location: _ACCESSES[access] for location, _, access in entries}
            for location, reading in _LOCATIONS.items():
                allowed &= ~((3 ^ table.get(location, table.get("", 0))) * int(reading))
    return Effect(allowed)


@lru_cache(maxsize=1024)
def captured(attributes: Attributes) -> tuple[Right, Right]:
    """Gives the rights that a pointer argument has after the call, and those if it is returned."""
    kept = returned = Right.ALL
    for text in attributes:
        if text.startswith("captures("):
            always, _, by_return = text[9:-1].partition("ret:")
            kept &= _components(always)
            returned &= _components(always) | _components(by_return)
    return kept, returned


def _components(text: str) -> Right:
    return reduce(or_, (_CAPTURED.get(word.strip(), Right(0)) for word in text.split(",")))


@lru_cache(maxsize=1024)
def granted_rights(attributes: Attributes) -> Right:
    """Gives what the attributes of a pointer argument let the callee do with it."""
    rights = Right.ALL & (captured(attributes)[0] | ~_KEPT)
    for text in attributes:
        rights &= ~_RIGHTS_LOST.get(text, Right(0))
    return rights


@lru_cache(maxsize=1024)
def abi_of(attributes: Attributes) -> frozenset[str]:
    """Gives the attributes that say how a value is passed."""
    return frozenset(name for name in _ABI if attribute_value(attributes, name) is not None)


def base_of(pointer: Value) -> Value:
    """Gives what a pointer is an offset from."""
    while True:
        match pointer:
            case GetElementPtr() | ConstantExpr(opcode="getelementptr"):
                pointer = pointer.operands[0]
            case Cast(source=source) if source.type is PTR:
                pointer = source
            case _:
                return pointer


def reveals_address(result: Value) -> bool:
    """Says whether a result is plainly made from an address that `captures` keeps back.

    Other uses of an address are not held to `captures`, since LLVM adds some that cannot change
    what a function does, such as the vectorizer's checks for overlap.
    """
    while isinstance(result, Cast) and result.opcode in ("zext", "sext", "trunc"):
        result = result.source
    if not (isinstance(result, ICmp) or (isinstance(result, Cast) and result.opcode == "ptrtoint")):
        return False
    bases = {base_of(operand) for operand in result.operands}
    if len(bases) < len(result.operands) or not all(
        isinstance(b, Argument | Global | Zero) for b in bases
    ):
        return False
    is_null_test = any(isinstance(base, Zero) for base in bases)
    for base in bases:
        kept = attribute_value(base.attributes, "captures") if isinstance(base, Argument) else None
        if kept is not None and "address" not in re.findall(r"\w+", kept):
            # Older releases do not count a null test of a pointer that is valid or null.
            is_excused = "address_is_null" in kept or " dereferenceable" in " " + " ".join(
                getattr(base, "attributes", ())
            )
            if not (is_null_test and is_excused):
                return True
    return False


def words_of(instruction: Other) -> list[str]:
    """Gives the opcode, the keywords and the types of an instruction that is kept as text."""
    return " ".join(instruction.pieces).replace(",", " ").split()


def alignment_of_atomic(instruction: Other) -> int:
    return int(words_of(instruction)[-1])


def is_known(callee: Value) -> bool:
    """Says whether a call to it runs a body in the module that no linker can replace."""
    return isinstance(callee, Function) and bool(callee.blocks) and not callee.is_interposable


class CallGraph:
    """The definitions that a function may come to run, and the effects that each may have."""

    def __init__(self) -> None:
        self._callees: dict[Function, list[Function]] = {}
        self._effects: dict[Function, Effect] = {}
        self._has_indirect: set[Function] = set()
        self._reached: dict[Function, set[Function]] = {}
        self._has_cycle = False

    def effects(self, function: Function) -> Effect:
        """Gives at least all that the function and its callees can do outside their own allocas."""
        if function not in self._effects:
            self._summarize(function)
        return self._effects[function]

    def may_reenter(self, caller: Function, callee: Function) -> bool:
        self.effects(callee)
        if not (self._has_cycle or self._has_indirect):
            return False
        if callee not in self._reached:
            self._reached[callee] = set(depth_first(callee, self._callees.__getitem__)[0])
        reached = self._reached[callee]
        return caller in reached or not reached.isdisjoint(self._has_indirect)

    def is_recursive(self, function: Function) -> bool:
        self.effects(function)
        callees = self._callees[function]
        return function in self._has_indirect or any(self.may_reenter(function, c) for c in callees)

    def _summarize(self, root: Function) -> None:
        known = set(self._effects)
        reachable(root, self._scan)
        order = depth_first(root, lambda f: [c for c in self._scan(f) if c not in known])[1]
        for function in order:
            self._has_cycle |= not known.issuperset(self._callees[function])
            known.add(function)
        is_changing = True
        while is_changing:
            is_changing = False
            for function in order:
                before = self._effects[function]
                for callee in self._callees[function]:
                    self._effects[function] |= self._effects[callee]
                is_changing |= self._has_cycle and self._effects[function] != before

    def _scan(self, function: Function) -> list[Function]:
        if function not in self._callees:
            self._callees[function], effects = [], NO_EFFECT
            for item in function.instructions():
                if item.opcode in ("load", "store", "call", "invoke", "resume"):
                    effects |= self._effects_of(item)
                elif item.opcode in ("atomicrmw", "cmpxchg", "fence", "va_arg"):
                    effects |= _accessing(item.operands[:1]) | Effect.SYNCHRONIZES
                    if isinstance(item, Other) and "volatile" in words_of(item):
                        effects |= Effect.INACCESSIBLE
            self._effects[function] = effects
        return self._callees[function]

    def _effects_of(self, item: Instruction) -> Effect:
        if isinstance(item, MemoryAccess):
            return _accessing([item.pointer]) | (_VOLATILE_EFFECTS if item.flags else NO_EFFECT)
        if not isinstance(item, CallBase):
            return Effect.UNWINDS
        callee = item.callee
        if not isinstance(callee, Function):
            self._has_indirect.add(item.function)
            return Effect.ALL
        if item.intrinsic:
            pointers = (value for value in item.arguments if value.type.scalar is PTR)
            return TRAP_EFFECTS if item.calls("trap", "ubsantrap") else _accessing(pointers)
        if not is_known(callee):
            effects = allowed_effects(item.attributes + callee.attributes)
            return effects | ACCESSIBLE if effects & ACCESSIBLE else effects
        self._callees[item.function].append(callee)
        return NO_EFFECT


def _accessing(pointers: Iterable[Value]) -> Effect:
    return NO_EFFECT if all(isinstance(base_of(p), Alloca) for p in pointers) else ACCESSIBLE
