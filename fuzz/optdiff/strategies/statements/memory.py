"""Statements on memory. Every access is in bounds, and every byte is set before it is read."""

from miniopt.ir.dialect import Pointers
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Feature
from optdiff.strategies.core.ir_text import Region, Storage, Val
from optdiff.strategies.core.types import I8, Kind, Type, integer
from optdiff.strategies.statements.conditions import condition
from optdiff.strategies.statements.integers import value_range

_BYTE_WIDTHS = (8, 16, 32, 64)
_MAX_POINTERS = 2
_UPDATES = ("add", "xchg", "sub", "and", "or", "xor", "nand", "max", "umin")


def byte_width(e: Emitter) -> int:
    width = e.width()
    return width if width in _BYTE_WIDTHS else e.choices.pick((8, 32, 16))


def stored_type(e: Emitter, most_bytes: int = 64) -> Type:
    """Picks a type that any memory can hold, of at most `most_bytes` bytes."""
    type = e.any_type()
    if not type.is_plain_data:
        type = integer(byte_width(e))
    return next(t for t in (type, type.element, I8) if t.total_bits <= 8 * most_bytes)


def _elements(e: Emitter, element: Type, count: int) -> str:
    """Draws an array's initializer, repeating a short pattern so that long ones stay cheap."""
    pattern = [str(e.constant(element)) for _ in range(min(count, e.choices.pick((4, 8, 1, 3))))]
    return f"[{', '.join((pattern * count)[:count])}]"


def new_region(e: Emitter, storage: Storage, element: Type, count: int) -> Region:
    """Adds an array. `count` must be a power of two, so that a mask keeps an index in bounds."""
    choices = e.choices
    array, align = f"[{count} x {element}]", element.bits // 8
    match storage:
        case Storage.STACK:
            pointer = f"%m{len(e.regions)}"
            _allocate(e, pointer, element, count)
        case Storage.ARGUMENT:
            pointer = f"%p{len(e.pointers)}"
        case Storage.GLOBAL | Storage.TABLE:
            pointer = f"@g{len(e.unit.variables)}"
            if storage is Storage.TABLE:
                kind = choices.pick(("private unnamed_addr constant", "internal constant"))
            else:
                kind = choices.pick(("global", "global", "internal global"))
            first = f"{array} {_elements(e, element, count)}" if count > 1 else e.constant(element)
            e.unit.variables.append(f"{pointer} = {kind} {first}, align {align}")
    region = Region(pointer, element, count, storage)
    e.regions.append(region)
    if storage is Storage.ARGUMENT:
        promise = "noalias " if choices.chance(0.4) and not e.is_helper else ""
        attributes = f"{promise}noundef align {align} dereferenceable({region.size})"
        e.pointers.append((f"ptr {attributes} {pointer}", region))
    return region


def _allocate(e: Emitter, pointer: str, type: Type, count: int) -> None:
    align = type.bits // 8
    e.prologue.insert(0, f"{pointer} = alloca {f'[{count} x {type}]' if count > 1 else type}")
    if count > 4:
        fill = f"ptr {pointer}, {e.constant(8)}, i64 {count * align}, i1 false"
        e.prologue.append(f"call {memset(e)}({fill})")
        return
    arguments = [value for _, value in e.parameters if value.type is type]
    for index in range(count):
        cell = f"{pointer}.{index}" if index else pointer
        if index:
            e.prologue.append(f"{cell} = getelementptr {type}, ptr {pointer}, i64 {index}")
        given = arguments and e.choices.chance(0.5)
        first = e.choices.pick(arguments) if given else e.constant(type)
        e.prologue.append(f"store {first}, ptr {cell}, align {align}")
    e.count += count


def memset(e: Emitter) -> str:
    return e.declare("llvm.memset.p0.i64", "void", "ptr", "i8", "i64", "i1")


def region_in(e: Emitter, storage: Storage, least: int = 1) -> Region:
    """Picks or adds a region of at least `least` elements. Reusing regions makes accesses alias."""
    found = [r for r in e.regions if r.storage is storage and r.count >= least]
    if storage is Storage.ARGUMENT and (e.is_helper or len(e.pointers) >= _MAX_POINTERS):
        return e.choices.pick(found) if found else region_in(e, Storage.STACK, least)
    if found and not e.choices.chance(0.25):
        return e.choices.pick(found)
    counts = (4, 8, 16) if storage is Storage.TABLE else (1, 1, 2, 4)
    type = stored_type(e)
    least = max(least, 1 << (type.lanes - 1).bit_length() if type.lanes else 1)
    return new_region(e, storage, type.element, max(least, e.choices.pick(counts)))


def any_region(e: Emitter, least: int = 1, writable: bool = True) -> Region:
    """Picks or adds a region in any kind of storage that the program's features allow."""
    features = e.style.features
    storages = [Storage.STACK]
    if Feature.GLOBALS in features:
        storages += [Storage.GLOBAL] * 2
    if Feature.POINTER_ARGUMENTS in features:
        storages += [Storage.ARGUMENT] * 2
    if Feature.TABLES in features and not writable:
        storages.append(Storage.TABLE)
    return region_in(e, e.choices.pick(storages), least)


def address_flags(e: Emitter) -> str:
    """Draws flags for a `getelementptr` that stays in bounds and does not step backward."""
    flags = ("inbounds ", "", "inbounds ", "inbounds nuw ", "nusw ")
    return e.choices.pick(flags if e.unit.dialect.gep_flags else flags[:3])


def element(e: Emitter, region: Region, index: Val) -> str:
    """Emits the address of one element, in one of the spellings that front ends use."""
    flags = address_flags(e)
    if e.choices.chance(0.4):
        path = f"[{region.count} x {region.element}], ptr {region.pointer}, i64 0, {index}"
    else:
        path = f"{region.element}, ptr {region.pointer}, {index}"
    return e.opaque(f"getelementptr {flags}{path}", index)


def index_below(e: Emitter, count: int) -> Val:
    """Draws a constant or variable i64 below `count`, which is a power of two."""
    if e.choices.chance(0.45):
        return e.constant(64, e.choices.below(count))
    value = e.loops[-1].counter if e.loops and e.choices.chance(0.5) else e.value(0, sure=True)
    if value.width < count.bit_length():
        return e.cast("zext", value, 64)
    masked = e.binary("and", value, e.constant(value.width, count - 1))
    return e.cast("zext", masked, 64) if masked.width < 64 else e.resize(masked, 64)


def at_offset(e: Emitter, pointer: str, offset: int) -> str:
    """Emits the address that lies `offset` bytes after `pointer`."""
    return (
        e.opaque(f"getelementptr inbounds i8, ptr {pointer}, i64 {offset}") if offset else pointer
    )


def _address(e: Emitter, region: Region) -> str:
    return element(e, region, index_below(e, region.count)) if region.count > 1 else region.pointer


def _place(e: Emitter, region: Region) -> tuple[str, Type, int]:
    """Draws a pointer, a type and an alignment: an element, one of two, or punned bytes."""
    choices = e.choices
    kind = choices.below(10)
    if kind == 8 or (kind > 5 and e.style.other_types and choices.chance(0.6)):
        type = stored_type(e, region.size)
        if kind == 8 and not type.lanes:
            type = integer(choices.pick([w for w in _BYTE_WIDTHS if w <= 8 * region.size]))
        align = choices.pick((1, region.width // 8))
        offset = choices.below(region.size - type.total_bits // 8 + 1) // align * align
        return at_offset(e, region.pointer, offset), type, align
    pointer = _address(e, region)
    if kind == 9:
        peers = [r for r in e.regions if r.width == region.width and r.storage is not Storage.TABLE]
        other, test = _address(e, choices.pick(peers or [region])), condition(e, sure=True)
        pointer = e.opaque(f"select {test}, ptr {pointer}, ptr {other}", test)
    return pointer, region.element, region.width // 8


def load(e: Emitter, region: Region) -> Val:
    pointer, type, align = _place(e, region)
    volatile = "volatile " if region.storage is not Storage.TABLE and e.choices.chance(0.03) else ""
    text = f"load {volatile}{type}, ptr {pointer}, align {align}"
    claimed = e.style.annotated and e.choices.chance(0.2) and e.unit.dialect.range_attribute
    if claimed and type.kind is Kind.INTEGER:  # before the attribute, leaving the range was UB
        low, high = value_range(e, type.bits)
        text += f", !range !{{{type.element} {low}, {type.element} {high}}}"
    elif e.style.annotated and e.choices.chance(0.05):
        text += ", !noundef !{}"
    return e.emit(type, text, risky=claimed)


def store(e: Emitter, region: Region) -> None:
    choices = e.choices
    pointer, type, align = _place(e, region)
    value = e.constant(type) if choices.chance(0.25) else e.value(type, choices.chance(0.7))
    is_atomic = Feature.POINTERS in e.style.features and choices.chance(0.1)
    if is_atomic and type is integer(8 * align) and e.unit.dialect.pointers is Pointers.OPAQUE:
        ordering = choices.pick(("monotonic", "seq_cst"))
        e.emit(type, f"atomicrmw {choices.pick(_UPDATES)} ptr {pointer}, {value} {ordering}", value)
        return
    volatile = "volatile " if choices.chance(0.04) else ""
    e.effect(f"store {volatile}{value}, ptr {pointer}, align {align}", value)


def _access(e: Emitter, storage: Storage) -> None:
    region = region_in(e, storage)
    if e.choices.chance(0.5):
        store(e, region)
    else:
        load(e, region)


def stack_access(e: Emitter) -> None:
    if e.choices.chance(0.1):
        _temporary(e)
    else:
        _access(e, Storage.STACK)


def global_access(e: Emitter) -> None:
    _access(e, Storage.GLOBAL)


def argument_access(e: Emitter) -> None:
    _access(e, Storage.ARGUMENT)


def table_lookup(e: Emitter) -> None:
    load(e, region_in(e, Storage.TABLE))


def _temporary(e: Emitter) -> None:
    """Passes a value through an alloca that lives between two lifetime markers."""
    value, pointer = e.anything(), f"%t{e.count}"
    e.prologue.insert(0, f"{pointer} = alloca {value.type}")
    types, arguments = ["ptr"], f"ptr {pointer}"
    if not e.unit.dialect.unsized_lifetimes:
        types, arguments = ["i64", "ptr"], f"i64 -1, {arguments}"
    e.effect(f"call {e.declare('llvm.lifetime.start.p0', 'void', *types)}({arguments})")
    e.effect(f"store {value}, ptr {pointer}", value)
    e.emit(value.type, f"load {value.type}, ptr {pointer}", value)
    e.effect(f"call {e.declare('llvm.lifetime.end.p0', 'void', *types)}({arguments})")


def transfer(e: Emitter) -> None:
    """Emits a memset, a memcpy between two regions, or a memmove that may overlap."""
    choices = e.choices
    target = any_region(e, 2)
    source = any_region(e, 2, writable=False) if choices.chance(0.6) else None
    most = min(target.size, (source or target).size)
    size = most if choices.chance(0.4) else choices.between(1, most)
    length = e.constant(64, size)
    if choices.chance(0.15):
        length = e.intrinsic("umin", e.value(64, sure=True), length)
    destination = at_offset(e, target.pointer, choices.below(target.size - size + 1))
    if source is None:
        byte = e.operand(8)
        e.effect(f"call {memset(e)}(ptr {destination}, {byte}, {length}, i1 false)", byte, length)
        return
    origin = at_offset(e, source.pointer, choices.below(source.size - size + 1))
    apart = source is not target and Storage.STACK in (source.storage, target.storage)
    name = "memcpy" if apart or source.storage is Storage.TABLE else "memmove"
    callee = e.declare(f"llvm.{name}.p0.p0.i64", "void", "ptr", "ptr", "i64", "i1")
    e.effect(f"call {callee}(ptr {destination}, ptr {origin}, {length}, i1 false)", length)


def read_back(e: Emitter) -> None:
    """Loads from each alloca, as what was stored there would otherwise reach no result."""
    for region in e.regions[:]:
        if region.storage is Storage.STACK:
            e.load(region.element, _address(e, region), region.width // 8)
