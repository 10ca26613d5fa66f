"""Finds the attributes and metadata that hold for a shared body, whichever region it replaces."""

import re
from collections.abc import Mapping, Sequence

from miniopt.ir import Attributes, Call, Instruction
from miniopt.transforms.ir_outliner.regions import Region

# These describe a function as a whole, and need not hold for a part of it.
_NOT_INHERITED = frozenset(
    {"allocsize", "allockind", "alignstack", "builtin", "nobuiltin", "convergent", "jumptable"}
    | {"naked", "nomerge", "noreturn", "nosync", "returns_twice", "speculatable", "willreturn"}
    | {"presplitcoroutine", "coro_only_destroy_when_complete", "coro_elide_safe", "memory"}
    | {"nofpclass", "nodivergencesource", "nocreateundeforpoison", '"thunk"'}
)
_KEPT_IF_ALL = frozenset(
    {"mustprogress", '"less-precise-fpmad"="true"', '"no-infs-fp-math"="true"'}
    | {'"no-nans-fp-math"="true"', '"no-signed-zeros-fp-math"="true"'}
)
_KEPT_IF_ANY = frozenset(
    {"noimplicitfloat", "speculative_load_hardening", "null_pointer_is_valid"}
    | {'"no-jump-tables"="true"', '"profile-sample-accurate"="true"'}
)
_ABOUT_CALLEES = frozenset({"nounwind", "nofree", "norecurse", "nocallback"})
_STACK_PROTECTION = ("ssp", "sspstrong", "sspreq")

_DEBUG_KINDS = frozenset({"dbg", "DIAssignID", "heapallocsite"})
_HINT_KINDS = frozenset({"prof", "unpredictable", "annotation", "nontemporal", "srcloc"})


def shared_attributes(regions: Sequence[Region]) -> Attributes:
    """Returns the attributes of the first region's function, as far as the others allow.

    It follows `constructFunctionDeclaration` and `mergeAttributesForOutlining`.
    """
    lists = [frozenset(region.function.attributes) for region in regions]
    everywhere, anywhere = frozenset.intersection(*lists), frozenset.union(*lists)
    kept = {a for a in lists[0] if a.partition("(")[0] not in _NOT_INHERITED}
    revoked = (kept & _KEPT_IF_ALL) - everywhere - {"mustprogress"}
    kept |= {attribute.replace('"true"', '"false"') for attribute in revoked}
    kept -= (_KEPT_IF_ALL - everywhere) | unshared_promises(regions)
    kept |= (_KEPT_IF_ANY & anywhere) | {"minsize", "optsize"}
    if kept.intersection(_STACK_PROTECTION):
        kept.difference_update(_STACK_PROTECTION)
        kept.add([level for level in _STACK_PROTECTION if level in anywhere][-1])
    if not regions[0].exit_count:
        kept.add("noreturn")
    return tuple(sorted(kept, key=lambda attribute: (attribute[0] == '"', attribute)))


def unshared_promises(regions: Sequence[Region]) -> frozenset[str]:
    """Returns the attributes about callees that the first region's function has and
    another lacks.
    """
    if not any(isinstance(i, Call) and not i.intrinsic for i in regions[0].instructions):
        return frozenset()
    promised = _ABOUT_CALLEES.intersection(regions[0].function.attributes)
    return frozenset(a for a in promised if any(a not in r.function.attributes for r in regions))


def shared_metadata(column: Sequence[Instruction]) -> Mapping[str, str]:
    """Returns the metadata for the instruction that replaces all of these, without a location."""
    dropped = _DEBUG_KINDS.union(unshared_metadata(column))
    return {kind: node for kind, node in column[0].metadata.items() if kind not in dropped}


def unshared_metadata(column: Sequence[Instruction]) -> list[str]:
    """Lists the kinds of metadata, such as "range", that hold for the first but not for all."""
    return [
        kind
        for kind in column[0].metadata
        if kind not in _DEBUG_KINDS | _HINT_KINDS
        and any(not _facts(column[0], kind) <= _facts(other, kind) for other in column)
    ]


def _facts(instruction: Instruction, kind: str) -> set[str]:
    """Returns what a node states. A loop's node also lists itself and a location, which are not."""
    if (node := instruction.metadata.get(kind)) is None:
        return set()
    if kind != "llvm.loop":
        return {node}
    text = instruction.function.module.node
    return {part for part in re.findall(r"!\d+", text(node))[1:] if "!DILocation" not in text(part)}
