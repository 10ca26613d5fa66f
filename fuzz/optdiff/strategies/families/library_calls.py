"""Calls to the C library: blocks on the heap, and functions on strings and bytes."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Region, Storage, Val
from optdiff.strategies.core.types import I8, I32, I64
from optdiff.strategies.statements import memory

_STRING_BYTES = 8
_BUFFER_BYTES = 64
_ALPHABET = ("a", "a", "b", "b", "A", "1", "\\00", "\\FF", " ")
_FORMATS = (
    ("%s", "s"),
    ("%c", "c"),
    ("a%%b", ""),
    ("ab", ""),
    ("", ""),
    ("%s%c", "sc"),
    ("%d", "c"),
)
_FUNCTIONS = {
    "strlen": "n:s",
    "strnlen": "n:sn",
    **dict.fromkeys(("strspn", "strcspn"), "n:ss"),
    "strcmp": "o:ss",
    **dict.fromkeys(("strncmp", "memcmp"), "o:ssn"),
    "bcmp": "z:ssn",
    **dict.fromkeys(("strchr", "strrchr"), "p:sc"),
    **dict.fromkeys(("memchr", "memrchr"), "p:scn"),
    **dict.fromkeys(("strstr", "strpbrk"), "p:ss"),
    **dict.fromkeys(("strcpy", "stpcpy", "strcat"), "p:ds"),
    **dict.fromkeys(("strncpy", "stpncpy", "strncat", "mempcpy"), "p:dsn"),
    "memccpy": "p:dscn",
    "strlcpy": "n:dsn",
    "atoi": "c:s",
    "sprintf": "c:df",
    "snprintf": "c:dnf",
}
"""This gives each function's result and, after the colon, its parameters.

s is a string, d a buffer to write, f a format with its arguments, n a size and c an `int`. Of a
result o only the sign counts, and of z only whether it is zero. p points into the first argument.
"""
_TYPES = {"n": "i64", **dict.fromkeys("coz", "i32"), **dict.fromkeys("sdfp", "ptr")}


def _literal(e: Emitter, characters: list[str]) -> str:
    name = f"@g{len(e.unit.variables)}"
    text = "".join(characters) + "\\00" * (_STRING_BYTES - len(characters))
    e.unit.variables.append(
        f'{name} = private unnamed_addr constant [{_STRING_BYTES} x i8] c"{text}"'
    )
    return name


def _buffer(e: Emitter, size: int) -> Region:
    """Adds an array on the stack that holds a short string, whose bytes come from the program."""
    region = memory.new_region(e, Storage.STACK, I8, size)
    e.effect(f"call {memory.memset(e)}(ptr {region.pointer}, i8 0, i64 {size}, i1 false)")
    e.store(e.value(e.choices.pick((8, 16, 32)), sure=True), region.pointer)
    e.regions.remove(region)  # any other statement might overwrite the end of the string
    e.regions.append(Region(region.pointer, I8, _STRING_BYTES // 2, Storage.STACK))
    return region


def _string(e: Emitter) -> str:
    """Draws a pointer to a string, with at least half of `_STRING_BYTES` after it."""
    choices = e.choices
    if choices.chance(0.3):
        return _buffer(e, _STRING_BYTES).pointer
    start = _literal(e, [choices.pick(_ALPHABET) for _ in range(choices.below(_STRING_BYTES - 1))])
    if choices.chance(0.7):
        return start
    index = memory.index_below(e, _STRING_BYTES // 2)
    return e.opaque(f"getelementptr inbounds i8, ptr {start}, {index}", index)


def _arguments(e: Emitter, kind: str) -> list[str]:
    choices = e.choices
    value: Val
    match kind:
        case "s":
            return [f"ptr {_string(e)}"]
        case "d":
            return [f"ptr {_buffer(e, _BUFFER_BYTES).pointer}"]
        case "f":
            format, kinds = choices.pick(_FORMATS)
            rest = [text for other in kinds for text in _arguments(e, other)]
            return [f"ptr {_literal(e, list(format))}", *rest]
        case "n":
            value = memory.index_below(e, _STRING_BYTES // 2)
            value = e.constant(64, _STRING_BYTES // 2) if choices.chance(0.2) else value
        case _:
            value = e.constant(32, choices.pick((0, 97, 98, 255, 256, 256 + 97, -1)))
            value = e.value(32, sure=True) if choices.chance(0.4) else value
    value.used = True
    return [str(value)]


def string_call(e: Emitter) -> None:
    """Calls a function on strings or bytes, and keeps as much of its result as C defines."""
    choices = e.choices
    name = choices.pick(tuple(_FUNCTIONS))
    result, kinds = _FUNCTIONS[name].split(":")
    arguments = [text for kind in kinds for text in _arguments(e, kind)]
    types = [_TYPES[kind] for kind in kinds] + ["..."] * ("f" in kinds)
    e.declare(name, _TYPES[result], *types)
    call = f"call {_TYPES[result]} ({', '.join(types)}) @{name}({', '.join(arguments)})"
    if result == "p":
        found = e.opaque(call)
        if choices.chance(0.5):
            e.emit(1, f"icmp eq ptr {found}, null")
        else:
            place = memory.at_offset(e, arguments[0].removeprefix("ptr "), choices.below(4))
            e.emit(1, f"icmp eq ptr {found}, {place}")
    elif result in "oz":
        predicate = choices.pick(("eq", "ne", "slt", "sgt") if result == "o" else ("eq", "ne"))
        e.emit(1, f"icmp {predicate} i32 {e.opaque(call)}, 0")
    else:
        e.emit(I64 if result == "n" else I32, call)
    if kinds[0] == "d":
        e.load(I64, arguments[0].removeprefix("ptr "))


def heap_block(e: Emitter) -> None:
    """Allocates a block, uses it like any other region, and mostly frees it."""
    choices, element = e.choices, memory.stored_type(e).element
    count = choices.pick((1, 2, 4))
    size = count * element.bits // 8
    if choices.chance(0.4):
        pointer = e.opaque(f"call {e.declare('calloc', 'ptr', 'i64', 'i64')}(i64 1, i64 {size})")
    else:
        pointer = e.opaque(f"call {e.declare('malloc', 'ptr', 'i64')}(i64 {size})")
        fill = f"ptr {pointer}, i8 {choices.pick((0, 0, 1, -1))}, i64 {size}, i1 false"
        e.effect(f"call {memory.memset(e)}({fill})")
    region = Region(pointer, element, count, Storage.STACK)
    for _ in range(choices.between(1, 3)):
        memory.store(e, region)
        e.statements(choices.below(3), plain=True)
        if choices.chance(0.1):
            callee = e.declare("realloc", "ptr", "ptr", "i64")
            pointer = e.opaque(f"call {callee}(ptr {region.pointer}, i64 {2 * size})")
            region = Region(pointer, element, count, Storage.STACK)
        memory.load(e, region)
    if choices.chance(0.8):
        e.effect(f"call {e.declare('free', 'void', 'ptr')}(ptr {region.pointer})")
