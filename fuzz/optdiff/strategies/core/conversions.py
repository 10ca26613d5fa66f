"""Turns a value of any type into one of any other, so that every type can feed every statement."""

from optdiff.strategies.core.builder import Builder
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import FLOAT, I8, I32, POINTEE_BYTES, Kind, Type, integer


def convert(b: Builder, value: Val, type: Type) -> Val:
    """Emits a value of `type` that depends on `value`, and is poison only if that is."""
    choices, given = b.choices, value.type
    if given is type:
        return value
    if given.kind is Kind.AGGREGATE:
        return convert(b, b.extract(value, choices.below(len(given.fields))), type)
    if given.kind is Kind.POINTER:
        value.used = True
        loaded = b.load(type.element if type.is_plain_data else I32, value.name)
        return convert(b, loaded, type)
    if type.kind is Kind.AGGREGATE:
        index = choices.below(len(type.fields))
        return b.insert(b.constant(type, 0), convert(b, value, type.fields[index]), index)
    if type.kind is Kind.POINTER:
        base = b.constant(type)
        if value.risky:  # to use a pointer that is poison would be UB
            return base
        offset = b.binary("and", convert(b, value, I8), b.constant(8, POINTEE_BYTES - 1))
        return b.emit(type, f"getelementptr inbounds i8, {base}, {offset}", offset)
    if given.total_bits == type.total_bits and choices.chance(0.5):
        return b.cast("bitcast", value, type)
    return _with_lanes(b, _with_element(b, value, type.element), type)


def _with_element(b: Builder, value: Val, element: Type) -> Val:
    given = value.type
    type = given.with_element(element)
    if given is type:
        return value
    if given.kind is Kind.INTEGER:
        if type.kind is Kind.INTEGER:
            return b.resize(value, type.bits)
        return b.cast(b.choices.pick(("sitofp", "uitofp")), value, type)
    if type.kind is Kind.INTEGER:
        if type.bits == 1:
            return b.fcmp(b.choices.pick(("olt", "une", "uge")), value, b.constant(given, 0))
        name = b.choices.pick(("fptosi", "fptoui"))
        return b.call(f"llvm.{name}.sat.{type.suffix}.{given.suffix}", type, value)
    if given.bits == type.bits:  # no cast leads from half to bfloat
        value = b.cast("fpext", value, given.with_element(FLOAT))
    return b.cast("fpext" if value.type.bits < type.bits else "fptrunc", value, type)


def _with_lanes(b: Builder, value: Val, type: Type) -> Val:
    choices, lanes = b.choices, value.type.lanes
    if lanes == type.lanes:
        return value
    if not type.lanes:
        return b.extract(value, choices.below(lanes))
    if lanes:
        first = choices.pick((0, 0, type.lanes, 1))
        return b.shuffle(value, None, [(first + lane) % lanes for lane in range(type.lanes)])
    if choices.chance(0.5):
        return splat(b, value, type)
    return b.insert(b.constant(type, choices.below(3)), value, choices.below(type.lanes))


def splat(b: Builder, value: Val, type: Type) -> Val:
    """Emits a vector of `type` with `value` in every lane."""
    return b.shuffle(b.insert(Val.of("poison", type), value, 0), None, [0] * type.lanes)


def expose(b: Builder, value: Val) -> None:
    """Stores the value in a visible global of its own. For a pointer, it stores the pointee."""
    if value.type.kind is Kind.POINTER:
        value = convert(b, value, I32)
    elif value.width:
        value = b.resize(value, next((w for w in (8, 16, 32, 64) if w >= value.width), 128))
    name = f"@seen{len(b.unit.variables)}"
    b.unit.variables.append(f"{name} = global {value.type} zeroinitializer")
    b.effect(f"store {value}, ptr {name}", value)


def to_integers(b: Builder, value: Val) -> list[Val]:
    """Returns scalar integers that hold all of `value`, and exposes what integers would blur.

    One poison lane would hide a vector's other lanes, and a NaN's bits are no evidence.
    """
    type = value.type
    if value.width and not type.lanes:
        return [value]
    if type.kind is Kind.POINTER:
        return [convert(b, value, I32)]
    if type.kind is Kind.AGGREGATE:
        fields = [b.extract(value, index) for index in range(len(type.fields))]
        return [part for field in fields for part in to_integers(b, field)]
    if type.total_bits <= 64 and not value.risky and (value.width or b.choices.chance(0.3)):
        return [b.cast("bitcast", value, integer(type.total_bits))]
    expose(b, value)
    return []
