"""Recurrences whose value is a pointer.

They may point anywhere, so they stay out of scope, where every pointer is safe to follow.
"""

from miniopt.ir.dialect import Pointers
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import POINTER
from optdiff.strategies.passes.scalar_evolution import config
from optdiff.strategies.passes.scalar_evolution.recurrences import FALLING, RISING, Recurrence
from optdiff.strategies.statements import memory
from optdiff.strategies.statements.loops import small

_TYPE = "[40 x i32]"


def _pointer(e: Emitter, text: str, *operands: Val) -> Val:
    return Val.of(e.opaque(text, *operands), POINTER)


def _array(e: Emitter) -> Val:
    choices = e.choices
    kind, name = choices.below(8), f"@array{len(e.unit.variables)}"
    if kind == 7:
        count = choices.pick((e.constant(32, 1), e.constant(32, 2), small(e, 32)))
        return _pointer(e, f"alloca {_TYPE}, {count}", count)
    if kind == 6:
        address = e.value(choices.pick((8, 16, 64)), sure=True)
        return _pointer(e, f"inttoptr {address} to ptr", address)
    linkage = choices.pick(("", "", "weak ", "internal "))
    definition = (
        f"external global {_TYPE}" if kind == 5 else f"{linkage}global {_TYPE} zeroinitializer"
    )
    e.unit.variables.append(f"{name} = {definition}")
    inside = f"getelementptr inbounds ({_TYPE}, ptr {name}, i64 0, i64 2)"
    return Val.of(inside if kind == 4 else name, POINTER)


def through_array(e: Emitter, _: int) -> Recurrence:
    """Draws a pointer that steps through part of an array, up to an end address."""
    choices, array = e.choices, _array(e)
    element = choices.pick(("i8", "i32", "i16", "{ i8, i16 }", "[2 x i8]"))
    rising, width = choices.chance(config.RISING_POINTER), choices.pick((32, 64))
    flags = memory.address_flags(e) if rising else choices.pick(("inbounds ", ""))

    def address(base: Val, index: Val) -> Val:
        field = ", i32 1" * (element[0] != "i" and choices.chance(config.FIELD_ADDRESS))
        return _pointer(e, f"getelementptr {flags}{element}, {base}, {index}{field}", index)

    is_variable = choices.chance(config.VARIABLE_LENGTH)
    length = small(e, width) if is_variable else e.constant(width, choices.below(16))
    start, end = (array, address(array, length))[:: 1 if rising else -1]
    step = e.constant(width, choices.pick((1, 1, 2)) * (1 if rising else -1))
    base = array if choices.chance(config.SLIP) else None
    predicate = choices.pick(RISING if rising else FALLING)
    return Recurrence(start, lambda here: address(base or here, step), predicate, end)


def through_list(e: Emitter, width: int) -> Recurrence:
    """Draws a pointer that follows the links of a constant list. Only simulation counts it."""
    if e.unit.dialect.pointers is Pointers.TYPED:
        return through_array(e, width)
    choices, name = e.choices, f"@list{len(e.unit.variables)}"
    length = choices.between(1, 5)
    flags = choices.pick(("inbounds ", "inbounds ", ""))
    nodes = [f"getelementptr {flags}(ptr, ptr {name}, i64 {index})" for index in range(length)]
    last = choices.pick(("null", "null", choices.pick(nodes)))
    links = ", ".join(f"ptr {node}" for node in (*nodes[1:], last))
    kind = choices.pick(("constant",) * 5 + ("global",))
    e.unit.variables.append(f"{name} = {kind} [{length} x ptr] [{links}]")
    start, end = Val.of(name, POINTER), Val.of(choices.pick((last, nodes[-1])), POINTER)
    return Recurrence(start, lambda here: _pointer(e, f"load ptr, {here}"), "ne", end)
