"""Calls to internal helpers and to declared functions."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Guard
from optdiff.strategies.core.ir_text import Signature, Storage, Val
from optdiff.strategies.core.types import Kind
from optdiff.strategies.statements import memory
from optdiff.strategies.statements.functions import close_function, open_function, value_attribute

_MAX_HELPERS = 2
_EFFECTS = {
    "pure": ("memory(none)", "readnone"),
    "observe": ("memory(inaccessiblemem: readwrite)", "inaccessiblememonly"),
    "inspect": ("memory(argmem: read)", "argmemonly readonly"),
    "update": ("memory(argmem: readwrite)", "argmemonly"),
}
"""This gives each kind of declared function's memory effects, in the newer and older spelling."""


def _declared(e: Emitter, kind: str, result: str, *parameters: str) -> str:
    """Declares a function. A `kind` that is not in `_EFFECTS` gets no attributes."""
    attributes = ""
    if kind in _EFFECTS:
        attributes = f"nounwind willreturn {_EFFECTS[kind][not e.unit.dialect.memory_attribute]}"
    name = ".".join((kind, result, *parameters)).translate(str.maketrans("<>[]{},", "vvaass_", " "))
    return e.declare(name, result, *parameters, attributes=attributes)


def _followed(e: Emitter, value: Val) -> Val:
    """Replaces a pointer by its pointee, as one that comes back from outside would not be safe."""
    return e.convert(value, 32) if value.type.kind is Kind.POINTER else value


def observe_by_call(e: Emitter, value: Val) -> None:
    value = _followed(e, value)
    e.effect(f"call {_declared(e, 'observe', 'void', value.type)}({value})", value)


def through_call(e: Emitter, value: Val, kind: str = "") -> Val:
    """Passes `value` through a declared function, which may or may not have side effects."""
    value = _followed(e, value)
    kind = kind or e.choices.pick(("pure", "observe", "unknown"))
    return _call(e, _declared(e, kind, value.type, value.type), value, [value])


def _call(e: Emitter, callee: str, like: Val, values: list[Val], *pointers: str) -> Val:
    """Emits a call whose result has the type of `like`. An annotated program adds attributes."""
    claims = [
        value_attribute(e, value.type) if e.style.annotated and e.choices.chance(0.15) else ""
        for value in (like, *values)
    ]
    arguments = [
        f"{v.type} {c}{c and ' '}{v.name}" for v, c in zip(values, claims[1:], strict=True)
    ]
    text = f"call {claims[0]}{claims[0] and ' '}{callee}({', '.join([*arguments, *pointers])})"
    return e.emit(like.type, text, *values, risky=like.risky or any(claims))


def declared_call(e: Emitter) -> None:
    value = _followed(e, e.anything(e.choices.chance(0.7)))
    match e.choices.pick(("pure", "pure", "observe", "unknown", "inspect", "update")):
        case "observe":
            observe_by_call(e, value)
        case "inspect" | "update" as kind:
            pointer = f"ptr {memory.any_region(e).pointer}"
            _call(e, _declared(e, kind, value.type, "ptr"), value, [], pointer)
        case kind:
            through_call(e, value, kind)


def open_helper(e: Emitter, pointer_chance: float = 0.3) -> Emitter:
    """Returns an emitter for a new function in the same style, which may have read a parameter."""
    choices = e.choices
    inner = open_function(choices, e.unit, e.style, is_helper=True)
    inner.depth = 1
    if choices.chance(pointer_chance):
        element = memory.stored_type(e).element
        region = memory.new_region(inner, Storage.ARGUMENT, element, choices.pick((1, 1, 2)))
        memory.load(inner, region)
        if choices.chance(0.3):
            memory.store(inner, region)
    return inner


def new_helper(e: Emitter, pointer_chance: float = 0.3, linkage: str = "internal") -> Signature:
    """Adds a function of a few statements, which may call the earlier helpers."""
    inner = open_helper(e, pointer_chance)
    inner.statements(e.choices.between(2, 10))
    attributes = e.choices.pick(("", "", "noinline", "alwaysinline"))
    helper = close_function(inner, f"helper{len(e.unit.helpers)}", linkage, attributes)
    e.unit.helpers.append(helper)
    e.count += inner.count // 2
    return helper


def call_helper(e: Emitter, helper: Signature, pointer: str = "") -> Val:
    """Calls a function of this signature with any arguments, by its name or through `pointer`."""
    choices, sure = e.choices, e.style.guard is not Guard.NONE
    values = [e.constant(t) if choices.chance(0.3) else e.value(t, sure) for t in helper.parameters]
    pointers = []
    for wanted in helper.regions:
        fitting = [
            region
            for region in e.regions
            if region.width == wanted.width
            and region.count >= wanted.count
            and region.storage is not Storage.TABLE
        ]
        fitting = fitting or [memory.new_region(e, Storage.STACK, wanted.element, wanted.count)]
        pointers.append(f"ptr {choices.pick(fitting).pointer}")
    like = Val.of("", helper.result, risky=bool(e.style.flag_chance))
    return _call(e, f"{helper.result} {pointer or '@' + helper.name}", like, values, *pointers)


def helper_call(e: Emitter) -> None:
    """Calls an internal function. Each calls only earlier ones, so there is no recursion."""
    choices, helpers = e.choices, e.unit.helpers
    if not e.is_helper and len(helpers) < _MAX_HELPERS and (not helpers or choices.chance(0.3)):
        new_helper(e)
    if helpers:
        call_helper(e, choices.pick(helpers))
