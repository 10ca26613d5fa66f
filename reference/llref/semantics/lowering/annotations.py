"""Attributes and metadata: those that make a value poison or UB, and those that mean nothing.

Whatever is in none of the lists here is unsupported.
"""

import re
from collections.abc import Iterable
from functools import lru_cache, reduce

from llref.semantics.lowering import floats
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.shapes import size_of
from llref.semantics.machine import Status
from llref.semantics.operations import control, pointers
from llref.semantics.operations.objects import PINNED, WRITABLE
from llref.semantics.program import Register, Unsupported
from miniopt.ir import VOID, Attributes, Instruction, Module, Type, attribute_value, parse_module
from miniopt.ir.partial_reading import UNKNOWN_SYNTAX

# These steer code generation, inlining or instrumentation.
_HINTS = """
    alwaysinline builtin cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot
    inlinehint jumptable minsize nobuiltin nocf_check nodivergencesource noduplicate
    noimplicitfloat noinline nomerge nonlazybind nooutline noprofile noredzone nosanitize_bounds
    nosanitize_coverage optdebug optforfuzzing optnone optsize safestack sanitize_address
    sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread shadowcallstack skipprofile
    speculative_load_hardening ssp sspreq sspstrong strictfp uwtable alignstack vscale_range
"""
# No unknown function calls back into the module, and an endless source is no evidence.
_ALWAYS_TRUE = "nocallback mustprogress"
_CHECKED = "null_pointer_is_valid memory noreturn norecurse willreturn nounwind nofree nosync"
_FUNCTION = frozenset(f"{_HINTS} {_ALWAYS_TRUE} {_CHECKED}".split())
_DECLARATION = _FUNCTION | {"speculatable", "allockind", "allocsize"}
_VALUE = frozenset(
    """
    zeroext signext noext inreg immarg nofree dead_on_unwind dead_on_return writable
    noundef nonnull range align dereferenceable dereferenceable_or_null sret byval
    noalias returned readonly writeonly readnone captures initializes nofpclass allocptr allocalign
    """.split()  # noqa: SIM905
)
_VALUE_METADATA = ("nonnull", "align", "dereferenceable", "dereferenceable_or_null", "noundef")
_METADATA = frozenset(
    """
    dbg prof unpredictable llvm.loop annotation nosanitize nontemporal srcloc irr_loop DIAssignID
    make.implicit heapallocsite pcsections memprof callsite callee_type inline_history
    range tbaa tbaa.struct callees alias.scope noalias invariant.load llvm.access.group mmra
    invariant.group fpmath
    """.split()  # noqa: SIM905
).union(_VALUE_METADATA)
_NAME = re.compile(r"\w*")
_NUMBER = re.compile(r"(?<![\w!])(?:-?\d+|true|false)")


@lru_cache(maxsize=1024)
def _names(attributes: Attributes) -> frozenset[str]:
    """Gives the names of the attributes, without those that are strings."""
    return frozenset(name for text in attributes for name in _NAME.findall(text)[:1] if name)


def _vet(attributes: Attributes, known: frozenset[str]) -> None:
    if unknown := _names(attributes) - known:
        raise Unsupported(f"the attribute {min(unknown)}")


def vet_function_attributes(attributes: Attributes, of_declaration: bool = False) -> None:
    if syntax := attribute_value(attributes, UNKNOWN_SYNTAX):
        raise Unsupported(f"syntax that LLVM 22 does not read: {syntax[1:-1]}")
    _vet(attributes, _DECLARATION if of_declaration else _FUNCTION)


def vet_metadata(kinds: Iterable[str]) -> None:
    for kind in kinds:
        if kind not in _METADATA:
            raise Unsupported(f"the metadata !{kind}")


def numbers_in(text: str) -> list[int]:
    spelled = {"true": "1", "false": "0"}
    return [int(spelled.get(word, word)) for word in _NUMBER.findall(text)]


def pointee(module: Module, attributes: Attributes) -> Type | None:
    """Gives the type in `sret(...)` or `byval(...)`."""
    spelling = attribute_value(attributes, "sret") or attribute_value(attributes, "byval")
    if not spelling:
        return None
    if type := module.named_types.get(spelling.removeprefix("%")):
        return type
    if "%" in spelling:
        raise Unsupported(f"sret or byval of {spelling}")
    return parse_module(f"@x = external global {spelling}\n").variables[0].value_type


def assured_bytes(module: Module, attributes: Attributes) -> int:
    """Gives how many bytes a pointer must reach, if it is not null."""
    size = max(
        int(attribute_value(attributes, name) or 0)
        for name in ("dereferenceable", "dereferenceable_or_null")
    )
    type = pointee(module, attributes)
    return max(size, size_of(type, module.layout)) if type else size


def assured_alignment(module: Module, attributes: Attributes) -> int:
    """Gives a pointer's `align`, or else the alignment of its `sret` or `byval` type."""
    if stated := attribute_value(attributes, "align"):
        return int(stated)
    type = pointee(module, attributes)
    return module.layout.align_of(type) if type and size_of(type, module.layout) else 1


def constrain(
    cx: Context, registers: Lanes, attributes: Attributes, lasting: bool = True, type: Type = VOID
) -> Lanes:
    """Gives an argument or a result as the attributes on it leave it.

    LLVM takes `dereferenceable` to be `lasting`, except where a value is only passed to a
    declaration. The value's `type` is needed for `nofpclass`.
    """
    if not attributes:
        return registers
    _vet(attributes, _VALUE)
    if attribute_value(attributes, "dead_on_return"):
        raise Unsupported("the attribute dead_on_return with a size")
    if classes := attribute_value(attributes, "nofpclass"):
        registers = floats.without_classes(cx, type, registers, classes)
    return [_constrain(cx, register, attributes, lasting) for register in registers]


def constrain_by_metadata(cx: Context, registers: Lanes, instruction: Instruction) -> Lanes:
    metadata = instruction.metadata
    if "fpmath" in metadata:
        registers = floats.as_inexact(cx, instruction.type, registers)
    if bounds := cx.module.attached(metadata, "range"):
        registers = [_within(cx, register, numbers_in(bounds)) for register in registers]
    attributes = tuple(
        " ".join([kind, *map(str, numbers_in(cx.module.node(metadata[kind])))])
        for kind in _VALUE_METADATA
        if kind in metadata
    )
    return constrain(cx, registers, attributes)


def is_aligned(cx: Context, pointer: Register, alignment: int) -> Register:
    return cx.compute(pointers.is_aligned, 1, pointer, immediate=alignment)


def is_nonnull(cx: Context, pointer: Register) -> Register:
    return cx.negate(cx.is_null(pointer))


def _constrain(cx: Context, register: Register, attributes: Attributes, lasting: bool) -> Register:
    names = _names(attributes)
    if "range" in names:
        register = _within(cx, register, numbers_in(attribute_value(attributes, "range") or ""))
    if "nonnull" in names:
        register = _restrict(cx, register, is_nonnull(cx, register))
    if "align" in names:
        alignment = int(attribute_value(attributes, "align") or 1)
        register = _restrict(cx, register, is_aligned(cx, register, alignment))
    if "noundef" in names:
        cx.emit(control.noundef, 0, register)
    if not names.isdisjoint(("dereferenceable", "dereferenceable_or_null", "sret", "byval")):
        size = cx.constant(64, assured_bytes(cx.module, attributes))
        traits = PINNED * lasting | WRITABLE * (not names.isdisjoint(("writable", "sret")))
        reaches = cx.compute(pointers.is_dereferenceable, 1, register, size, immediate=traits)
        if names.isdisjoint(("dereferenceable", "sret", "byval")):
            reaches = cx.binary("or", reaches, cx.is_null(register))
        cx.require(reaches, Status.UB, "the pointer is not dereferenceable")
    if "sret" in names:
        aligned = is_aligned(cx, register, assured_alignment(cx.module, attributes))
        cx.require(aligned, Status.UB, "the `sret` pointer is misaligned")
    return register


def _restrict(cx: Context, register: Register, condition: Register) -> Register:
    return cx.compute(control.restrict, cx.widths[register], register, condition)


def _within(cx: Context, register: Register, bounds: list[int]) -> Register:
    tests = [
        cx.test(
            "ult", cx.binary("sub", register, cx.like(register, low)), cx.like(register, high - low)
        )
        for low, high in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    return _restrict(cx, register, reduce(lambda a, b: cx.binary("or", a, b), tests))
