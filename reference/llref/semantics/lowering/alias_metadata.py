"""`!tbaa`, `!alias.scope` and `!noalias` on loads, stores and the intrinsics on memory."""

import re

from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.context import Context
from llref.semantics.operations import aliasing, regions
from llref.semantics.program import Register, Unsupported
from miniopt.ir import Instruction

SCOPE_KINDS = ("alias.scope", "noalias")
_NODE = re.compile(r"!\d+")


def note_access(
    cx: Context, access: Instruction, pointer: Register, size: Register, writes: bool
) -> None:
    if not access.metadata:
        return
    if "llvm.access.group" in access.metadata and any(
        "llvm.loop.parallel_accesses" in text for text in cx.module.metadata.values()
    ):
        raise Unsupported("the metadata !llvm.access.group, for a loop that is marked parallel")
    if "invariant.load" in access.metadata:
        _hold_invariant(cx, pointer, size)
    if node := cx.module.attached(access.metadata, "tbaa"):
        _note_type(cx, node, pointer, size)
    within, apart = (_scopes(cx, cx.module.attached(access.metadata, k)) for k in SCOPE_KINDS)
    if within or apart:
        operation = aliasing.scoped_access(writes)
        cx.emit(operation, 0, pointer, size, immediate=apart << aliasing.SCOPE_BITS | within)


def note_contents(cx: Context, access: Instruction, pointer: Register, size: Register) -> None:
    """Follows a load or a store, once its bytes are in memory."""
    if "invariant.group" in access.metadata:
        cx.emit(aliasing.grouped_access, 0, pointer, size)


def _hold_invariant(cx: Context, pointer: Register, size: Register) -> None:
    cx.environment.is_closed = False  # the check is stricter than the LangRef, so it proves nothing
    cx.emit(regions.hold_invariant, 0, pointer, size)


def _number(cx: Context, kind: str, key: object) -> int:
    numbers = cx.access_tags.setdefault(kind, {})
    return numbers.setdefault(key, len(numbers) + 1)


def _scopes(cx: Context, node: str | None) -> int:
    numbers = (_number(cx, "scope", scope) for scope in _NODE.findall(node or ""))
    return sum({1 << number % aliasing.SCOPE_BITS for number in numbers})


def _note_type(cx: Context, node: str, pointer: Register, size: Register) -> None:
    base, accessed = map(cx.module.node, _NODE.findall(node)[:2])
    offset, *others = numbers_in(node)
    has_size = not accessed.startswith('!{!"')  # a type of the newer format starts with its parent
    if any(others[has_size:]):
        _hold_invariant(cx, pointer, size)
    if has_size and len(_NODE.findall(accessed)) > 1:
        raise Unsupported("!tbaa on an access to a whole struct")
    if '"omnipotent char"' not in accessed:
        path = 0 if base == accessed else _number(cx, "path", (base, offset))
        tag = path << 32 | _number(cx, "type", accessed)
        cx.emit(aliasing.typed_access, 0, pointer, size, immediate=tag)
