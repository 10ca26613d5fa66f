"""Functions that call one another: recursion, near duplicates, and calls through pointers."""

from dataclasses import replace

from miniopt.ir.dialect import Pointers
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Signature, Val
from optdiff.strategies.core.types import Kind
from optdiff.strategies.families.near_copies import slightly_changed
from optdiff.strategies.statements import calls, floats, integers
from optdiff.strategies.statements.branches import branch_condition
from optdiff.strategies.statements.functions import finish_function

_MAX_DEPTH = 7  # one less than a power of two, as it is a mask
_MAX_FUNCTIONS = 4
_ACCUMULATING = ("add", "add", "mul", "xor", "or", "and", "sub", "shl", "umax")


def _has_room(e: Emitter) -> bool:
    return not e.is_helper and not e.loops and len(e.unit.helpers) < _MAX_FUNCTIONS


def recursion(e: Emitter) -> None:
    """Adds and calls a function that calls itself, or two that call each other.

    The first parameter falls with each call. The call is in tail position, or its result is
    combined with another value, or other statements follow it.
    """
    if not _has_room(e):
        return
    choices, inner = e.choices, calls.open_helper(e)
    inner.result = type = choices.pick(
        [v.type for _, v in inner.parameters if v.type.kind is not Kind.POINTER]
    )
    name = f"helper{len(e.unit.helpers)}"
    counter = inner.scope[0]
    left = inner.binary("and", counter, inner.constant(counter.width, _MAX_DEPTH))
    base, again = inner.label("base"), inner.label("again")
    inner.branch(inner.icmp("eq", left, inner.constant(left.width, 0)), base, again)
    for block in (base, again):
        inner.enter(block)
        mark = len(inner.scope)
        inner.statements(choices.below(4))
        if block is base:
            inner.ret((inner.settle(mark) or [inner.operand(type)])[0])
            continue
        arguments = [inner.binary("sub", left, inner.constant(left.width, 1))]
        arguments += [inner.value(value.type) for _, value in inner.parameters[1:]]
        other = inner.convert((inner.settle(mark) or [inner.operand(type)])[0], type)
        pointers = [f"ptr {region.pointer}" for _, region in inner.pointers]
        text = f"call {type} @{name}.next({', '.join([*map(str, arguments), *pointers])})"
        inner.ret(_after_call(inner, inner.emit(type, text, *arguments), other))
    helper = finish_function(inner, name, "internal", choices.pick(("", "", "noinline")))
    e.unit.helpers.append(helper)
    text = e.unit.definitions.pop()
    callee = name
    if choices.chance(0.2):
        callee = f"{name}.mutual"
        copy = slightly_changed(choices, text).replace(f"@{name}(", f"@{callee}(")
        e.unit.definitions.append(copy.replace(f"@{name}.next(", f"@{name}("))
    e.unit.definitions.append(text.replace(f"@{name}.next(", f"@{callee}("))
    calls.call_helper(e, helper)


def _after_call(e: Emitter, result: Val, other: Val) -> Val:
    choices = e.choices
    if choices.chance(0.15):
        e.statements(choices.between(1, 2), plain=True)
    if choices.chance(0.4) or result.type.kind is Kind.AGGREGATE:
        return other if choices.chance(0.2) else result
    operands = (result, other) if choices.chance(0.5) else (other, result)
    if result.type.kind is Kind.FLOAT:
        return floats.operate(e, choices.pick(floats.ACCUMULATING), *operands)
    return integers.operate(e, choices.pick(_ACCUMULATING), *operands)


def _similar_helpers(e: Emitter) -> list[Signature]:
    """Adds two or three functions of one signature, which are equal or differ in one place."""
    choices = e.choices
    helpers = [calls.new_helper(e, linkage=choices.pick(("internal", "internal", "", "private")))]
    original, name = e.unit.definitions[-1], helpers[0].name
    for index in range(choices.pick((1, 1, 2))):
        helpers.append(replace(helpers[0], name=f"{name}.{index}"))
        text = slightly_changed(choices, original) if choices.chance(0.5) else original
        e.unit.definitions.append(text.replace(f"@{name}(", f"@{helpers[-1].name}("))
    return helpers


def near_duplicates(e: Emitter) -> None:
    if _has_room(e):
        for helper in _similar_helpers(e):
            calls.call_helper(e, helper)


def indirect_call(e: Emitter) -> None:
    """Calls one of several similar functions, chosen by a select or from a constant table."""
    if not _has_room(e) or e.unit.dialect.pointers is not Pointers.OPAQUE:
        return
    helpers = _similar_helpers(e)
    first, second = (f"ptr @{helper.name}" for helper in helpers[:2])
    test = branch_condition(e)
    if e.choices.chance(0.5):
        pointer = e.opaque(f"select {test}, {first}, {second}", test)
    else:
        table = f"@g{len(e.unit.variables)}"
        e.unit.variables.append(f"{table} = internal constant [2 x ptr] [{first}, {second}]")
        index = e.cast("zext", test, 64)
        cell = e.opaque(f"getelementptr inbounds [2 x ptr], ptr {table}, i64 0, {index}", index)
        pointer = e.opaque(f"load ptr, ptr {cell}")
    calls.call_helper(e, helpers[0], pointer)


def by_reference(e: Emitter) -> None:
    """Adds a function that reads its argument through a pointer, and calls it once or twice."""
    if _has_room(e):
        helper = calls.new_helper(e, pointer_chance=1)
        for _ in range(e.choices.between(1, 2)):
            calls.call_helper(e, helper)


def call_after_join(e: Emitter) -> None:
    """Emits a call whose arguments depend on the path that led to it."""
    if _has_room(e):
        helper = calls.new_helper(e, pointer_chance=0)
        then, join = e.label("then"), e.label("join")
        starts = [e.operand(type) for type in helper.parameters]
        e.branch(branch_condition(e), then, join)
        e.enter(then)
        e.jump(join)
        e.enter(join)
        for start in starts:
            e.phi(start).set(then, e.constant(start.type))
        calls.call_helper(e, helper)
