"""Calls that allocate and free, known by their names or by the attribute `allockind`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from llref.semantics.lowering import accesses, library
from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import allowed_effects, is_known
from llref.semantics.lowering.environment import mentioned_globals
from llref.semantics.lowering.limits import reachable
from llref.semantics.machine import CHOSEN, Status
from llref.semantics.operations import arithmetic, control, heap, pointers
from llref.semantics.operations.objects import Life
from llref.semantics.operations.pointers import POINTER_WIDTH
from llref.semantics.operations.promises import Effect
from llref.semantics.program import Register, Unsupported
from miniopt.ir import PTR, VOID, CallBase, Function, Global, IntType, attribute_value

_ALIGNMENT = 16
"""What `malloc` and `new` assure."""
_ALLOCATING_MODELS = ("strdup", "strndup", "posix_memalign")
_NEW = re.compile(r"_Zn[wa][jm](St11align_val_t)?(RKSt9nothrow_t)?(?:12__hot_cold_t)?")
_DELETE = re.compile(r"_Zd[la]Pv[jm]?(?:St11align_val_t)?(?:RKSt9nothrow_t)?")


@dataclass(frozen=True)
class Allocator:
    """What a call does to the heap. The numbers are indices of its arguments."""

    sizes: tuple[int, ...] = ()
    """The factors of the new block's size. A call without any only frees."""
    freed: int | None = None
    alignment: int | None = None
    is_zeroed: bool = False
    may_fail: bool = True
    is_removable: bool = True


_NAMED = {
    "malloc": Allocator((0,)),
    "calloc": Allocator((0, 1), is_zeroed=True),
    "aligned_alloc": Allocator((1,), alignment=0),
    "memalign": Allocator((1,), alignment=0),
    "realloc": Allocator((1,), freed=0),
    "reallocarray": Allocator((1, 2), freed=0),
    "free": Allocator(freed=0),
}


def allocator_of(call: CallBase, callee: Function) -> Allocator | None:
    """Gives what a call to a declaration does to the heap, or None if it is no allocator."""
    attributes = call.attributes + callee.attributes
    kinds = re.findall(r"\w+", attribute_value(attributes, "allockind") or "")
    sizes = tuple(numbers_in(attribute_value(attributes, "allocsize") or ""))
    is_builtin = library.is_builtin(call, callee)
    if new := _NEW.fullmatch(callee.name):
        is_removable = is_builtin or bool(kinds)
        found = Allocator((0,), None, 1 if new[1] else None, False, bool(new[2]), is_removable)
    elif is_builtin and _DELETE.fullmatch(callee.name):
        found = _NAMED["free"]
    elif callee.name in _NAMED and (is_builtin or "nobuiltin" not in callee.attributes):
        # LLVM gives such a declaration `allockind`, which holds whatever the call says.
        found = _NAMED[callee.name]
    elif kinds or sizes:
        found = Allocator(
            sizes,
            _marked(call, callee, "allocptr") if {"free", "realloc"} & set(kinds) else None,
            _marked(call, callee, "allocalign"),
            "zeroed" in kinds,
            is_removable=bool(kinds),
        )
    else:
        return None
    if not _fits(found, call):
        raise Unsupported(f"the allocator @{callee.name}, whose size or signature is not known")
    return found


def _marked(call: CallBase, callee: Function, attribute: str) -> int | None:
    pairs = enumerate(zip(call.argument_attributes, callee.arguments, strict=False))
    return next((i for i, (own, formal) in pairs if attribute in own + formal.attributes), None)


def _fits(allocator: Allocator, call: CallBase) -> bool:
    types = dict(enumerate(value.type for value in call.arguments))
    numbers = [i for i in (*allocator.sizes, allocator.alignment) if i is not None]
    return (
        call.type is (PTR if allocator.sizes else VOID)
        and all(isinstance(types.get(index), IntType) for index in numbers)
        and (
            bool(allocator.sizes) if allocator.freed is None else types.get(allocator.freed) is PTR
        )
    )


def lower(
    cx: Context, call: CallBase, callee: Function, allocator: Allocator, arguments: Sequence[Lanes]
) -> Lanes:
    cx.environment.is_closed = False
    old = None if allocator.freed is None else arguments[allocator.freed][0]
    allowed = allowed_effects(call.attributes + callee.attributes)
    if allocator.sizes and Effect.WRITES_INACCESSIBLE not in allowed:
        raise Unsupported(f"the allocator @{callee.name}, which is said to keep no state")
    if old is not None:
        cx.emit(control.noundef, 0, old)
        if Effect.WRITES_ARGUMENTS not in allowed:
            cx.require(cx.is_null(old), Status.UB, "it frees memory, against `memory`")
    if not allocator.sizes:
        assert old is not None
        _free(cx, old)
        return ()
    factors = [cx.resize(arguments[index][0], 64) for index in allocator.sizes]
    if cx.is_source and library.is_named(callee.name):
        for factor in factors:  # LLVM gives the library's allocators `noundef`
            cx.emit(control.noundef, 0, factor)
    size, *counts = (cx.compute(heap.plain_size, 64, factor) for factor in factors)
    overflows = cx.constant(1, 0)
    for count in counts:
        overflows = cx.compute(arithmetic.overflows("mul", "nuw"), 1, size, count)
        size = cx.binary("mul", size, count)
    if not allocator.is_removable:
        cx.environment.has_events = True
        cx.event(f"a call to @{callee.name}")
        cx.observe(size)
    promised = call.result_attributes + callee.result_attributes
    may_fail = allocator.may_fail and "nonnull" not in promised and _allocate_alike(cx)
    result = cx.register(POINTER_WIDTH)
    # Even an allocation that cannot succeed may be removed, so then its failure is a choice.
    cx.copy([result], [cx.constant(POINTER_WIDTH, 0, 0 if may_fail else CHOSEN)])
    fails = cx.compute(heap.fails, 1, size) if may_fail else cx.constant(1, 0)
    with cx.unless(cx.binary("or", fails, overflows)):
        least = int(attribute_value(promised, "align") or 1) if cx.is_source else 1
        wanted = None if allocator.alignment is None else arguments[allocator.alignment][0]
        cx.copy([result], [_new_block(cx, size, wanted, least)])
        if allocator.is_zeroed:
            cx.emit(heap.zero, 0, result)
        if old is not None:
            with cx.unless(cx.is_null(old)):
                kept = cx.compute(heap.kept_bytes, 64, old, size)
                accesses.move(cx, result, old, kept, may_overlap=False)
            _free(cx, old)
    return (result,)


def _new_block(cx: Context, size: Register, wanted: Register | None, least: int) -> Register:
    if wanted is None:
        wanted = cx.constant(64, _ALIGNMENT)
    allocate = pointers.allocate(Life.ALIVE, True)
    block = cx.compute(allocate, POINTER_WIDTH, size, immediate=heap.MOST_ALIGNMENT)
    least = cx.environment.heap_alignment = max(cx.environment.heap_alignment, least)
    if least > heap.MOST_ALIGNMENT:
        raise Unsupported(f"an allocation that is aligned to over {heap.MOST_ALIGNMENT}")
    cx.emit(heap.assure_alignment, 0, block, cx.resize(wanted, 64), immediate=least)
    return block


def _free(cx: Context, pointer: Register) -> None:
    cx.environment.has_events = True
    with cx.unless(cx.is_null(pointer)):
        marker = cx.environment.marker("the freeing of a block that the outside knows")
        cx.emit(heap.free, 0, pointer, immediate=marker)


def _allocate_alike(cx: Context) -> bool:
    """Says whether the programs have the same allocations, so that an input can make one fail.

    LLVM may remove an allocation and act as if it had succeeded, so otherwise all must succeed.
    """
    environment = cx.environment
    if environment.allocate_alike is None:
        first, *others = map(_allocation_sites, environment.functions)
        environment.allocate_alike = all(sites == first for sites in others)
    return environment.allocate_alike


def _allocation_sites(root: Global) -> Counter[tuple[str, str]]:
    """Counts each function's calls that allocate, and those to definitions, which may."""
    sites: Counter[tuple[str, str]] = Counter()
    for function in reachable(root, mentioned_globals):
        for call in function.instructions() if isinstance(function, Function) else ():
            if isinstance(call, CallBase) and not call.intrinsic:
                caller, callee = "" if function is root else function.name, call.callee
                if not isinstance(callee, Function) or is_known(callee):
                    sites[caller, callee.name * isinstance(callee, Function)] += 1
                elif _may_allocate(call, callee):
                    sites[caller, "an allocator"] += 1
    return sites


def _may_allocate(call: CallBase, callee: Function) -> bool:
    try:
        allocator = allocator_of(call, callee)
    except Unsupported:
        return True
    return bool(allocator.sizes) if allocator else callee.name in _ALLOCATING_MODELS
