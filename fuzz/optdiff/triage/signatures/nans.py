"""Recognises an output that is right but for the sign or payload of a NaN.

No small repair mends that, and any code that shows a NaN's bits gives such a bug another shape.
"""

from __future__ import annotations

import llref
from miniopt.ir import Function, parse_module, print_module
from optdiff.model.verdict import Failure, Kind, witnesses
from optdiff.triage.signatures.change import Change
from optdiff.triage.signatures.focus import instructions
from optdiff.triage.signatures.restrictions import forbid_nans

FAULT = "lets the bits of a NaN vary"
# These may give any NaN. A pass pads a lane with whichever arithmetic its neighbour has.
_CHOOSING = {
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem"), "arithmetic"),
    **{cast: cast for cast in ("fpext", "fptrunc")},
}


def choosing_operations(change: Change) -> frozenset[str]:
    """Returns the kinds of operation that the pass has made or changed, and that pick a NaN."""
    made = (item for item in instructions(change.result) if not change.has_kept(item))
    return frozenset(_CHOOSING[item.opcode] for item in made if item.opcode in _CHOOSING)


def only_varies_nans(change: Change, failure: Failure, effort: llref.Effort) -> bool:
    """Whether a choice makes the output wrong, and it is right wherever no value is a NaN."""
    hints, result = witnesses([failure]), change.result.function(failure.function)
    if failure.kind is not Kind.WRONG_VALUE or not (hints and choosing_operations(change)):
        return False
    source = parse_module(print_module(change.source)).function(failure.function)
    if not (source and result and result.blocks and result.function_type is source.function_type):
        return False
    for function in source.module.definitions:
        forbid_nans(function)
    passes = llref.check_refinement(source, result, effort, hints).has_passed
    return passes and _makes_choice(result, hints[0])


def _makes_choice(function: Function, input: llref.Input) -> bool:
    try:
        return not llref.Executable(function).run(input).deterministic
    except llref.Unsupported:
        return False
