"""Edits of alignment, volatility, metadata and attributes, which a rewrite may not always keep."""

from collections.abc import Iterator
from functools import partial

from miniopt.ir import (
    Alloca,
    Attributes,
    CallBase,
    FloatType,
    Function,
    Instruction,
    IntType,
    Load,
    MemoryAccess,
    PointerType,
    Type,
    constant_int,
)
from optdiff.strategies.core.constants import signed
from optdiff.strategies.mutation import sites
from optdiff.strategies.mutation.literals import bits_of
from optdiff.strategies.mutation.sites import Edit

_BULK_ACCESSES = ("memcpy", "memmove", "memset")
_LARGE_ALIGNMENT = 32
# These attributes state a fact, so a function without one is still valid and callable as before.
_FACTS = (
    "noundef", "range", "nofpclass", "nonnull", "align", "dereferenceable", "noalias",
    "dereferenceable_or_null", "initializes",
    "captures", "readonly", "readnone", "writeonly", "writable", "returned", "memory",
    "nounwind", "willreturn", "nofree", "nosync", "mustprogress", "speculatable",
)  # fmt: skip


def accesses(function: Function) -> Iterator[Edit]:
    """Lowers and raises each alignment, and makes each access volatile or no longer so."""
    for item in function.instructions():
        if isinstance(item, MemoryAccess | Alloca):
            for align in dict.fromkeys((1, 2 * item.align, _LARGE_ALIGNMENT)):
                if align != item.align and align <= 1 << 32:
                    yield partial(setattr, item, "align", align)
        if isinstance(item, MemoryAccess):
            yield partial(setattr, item, "flags", item.flags ^ {"volatile"})
        elif sites.operation(item) in _BULK_ACCESSES:
            yield partial(item.set_operand, 3, constant_int(1, not bits_of(item.operands[3])))


def _ranges(type: Type) -> list[tuple[int, int]]:
    """Returns the bounds that say "not zero", "not negative" and "small"."""
    if not isinstance(scalar := type.scalar, IntType) or scalar.width == 1:
        return []
    bounds = [(1, 0), (0, signed(1 << scalar.width - 1, scalar.width))]
    return bounds + [(0, 4)] * (scalar.width > 3)


def _attach(instruction: Instruction, kind: str, node: str | None) -> None:
    others = {name: text for name, text in instruction.metadata.items() if name != kind}
    instruction.metadata = others | ({kind: node} if node else {})


def metadata(function: Function) -> Iterator[Edit]:
    for item in function.instructions():
        options: list[tuple[str, str | None]] = [(kind, None) for kind in item.metadata]
        if isinstance(item, Load):
            lane = item.type.scalar
            options += [("range", f"!{{{lane} {a}, {lane} {b}}}") for a, b in _ranges(lane)]
            facts = [("noundef", "!{}"), ("invariant.load", "!{}")]
            if isinstance(item.type, PointerType):
                facts += [
                    ("nonnull", "!{}"),
                    ("align", "!{i64 8}"),
                    ("dereferenceable", "!{i64 8}"),
                ]
            options += [(kind, node) for kind, node in facts if kind not in item.metadata]
        for kind, node in options:
            yield partial(_attach, item, kind, node)


def _name(attribute: str) -> str:
    return attribute.partition("(")[0].partition(" ")[0]


def _variants(attributes: Attributes, type: Type | None) -> Iterator[Attributes]:
    """Drops each fact, and adds each fact that a value of this type can have."""
    for old in attributes:
        if _name(old) in _FACTS:
            yield tuple(attribute for attribute in attributes if attribute != old)
    match type and type.scalar:
        case IntType() as lane:
            facts = ["noundef", *(f"range({lane} {a}, {b})" for a, b in _ranges(lane))]
        case FloatType():
            facts = ["noundef", *(f"nofpclass({kind})" for kind in ("nan", "inf", "nzero"))]
        case PointerType() if type is not None and type.scalar is type:
            facts = ["noundef", "nonnull", "align 8", "dereferenceable(1)", "dereferenceable(16)"]
        case _:
            facts = []
    for new in facts:
        if new not in attributes:
            yield (*(old for old in attributes if _name(old) != _name(new)), new)


def _of_field(owner: object, field: str, type: Type | None = None) -> Iterator[Edit]:
    for attributes in _variants(getattr(owner, field), type):
        yield partial(setattr, owner, field, attributes)


def attributes(function: Function) -> Iterator[Edit]:
    """Edits the facts about the function, its calls, and the unknown functions that it calls."""
    calls = [item for item in function.instructions() if isinstance(item, CallBase)]
    yield from _of_field(function, "attributes")
    yield from _of_field(function, "result_attributes", function.return_type)
    for argument in function.arguments:
        yield from _of_field(argument, "attributes", argument.type)
    for call in calls:
        yield from _of_field(call, "attributes")
        yield from _of_field(call, "result_attributes", call.type)
        for use in sites.uses_in(call):
            groups, place = call.argument_attributes, use.place
            for group in _variants(groups[place], use.value.type):
                changed = (*groups[:place], group, *groups[place + 1 :])
                yield partial(setattr, call, "argument_attributes", changed)
    for callee in dict.fromkeys(call.callee for call in calls if not call.intrinsic):
        if isinstance(callee, Function) and callee.is_declaration:
            yield from _of_field(callee, "attributes")
            for parameter in callee.arguments:
                yield from _of_field(parameter, "attributes")
