"""Tells what part poison plays in a failure. A bug that needs poison explains no other kind."""

from __future__ import annotations

from dataclasses import replace

import llref
from miniopt.ir import (
    load_module,
)
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, witnesses
from optdiff.triage.hit import Hit
from optdiff.triage.retesting import Retester, failure_in, optimized, rests_on_choice
from optdiff.triage.signatures.restrictions import forbid_poison
from optdiff.triage.store.corpus import Entry

_PLAIN_KINDS = frozenset({Kind.WRONG_VALUE, Kind.NON_TERMINATION})


def needs_poison(entry: Entry) -> bool:
    """Whether its input has a poison argument. Reduction takes out any that is not needed."""
    return any(None in input.arguments.values() for input in witnesses([entry.failure]))


def _shows_only_as_poison_or_ub(entry: Entry) -> bool:
    kinds = {entry.failure.kind, *(form.kind for form in entry.signatures)}
    return kinds <= WRONG_RESULTS - _PLAIN_KINDS


def beyond_poison(tester: Retester, hit: Hit, entry: Entry) -> Failure | None:
    """Returns a failure of the hit's function that the entry's poison cannot account for.

    That is a definite wrong value where the bug only makes poison or UB, or any failure on a run
    without poison where the bug needs some. The first does not count if the hit has a cause: the
    failure vanishes without that, so the pass has only folded its own poison into a value.
    """
    failure = hit.failure
    is_too_plain = (
        failure.kind in _PLAIN_KINDS and not hit.cause and _shows_only_as_poison_or_ub(entry)
    )
    if failure.kind not in WRONG_RESULTS or not (is_too_plain or needs_poison(entry)):
        return None
    hints = witnesses([failure])
    source = load_module(hit.case.source).function(failure.function)
    result = optimized(tester, hit)
    if not hints or source is None or result is None:
        return failure  # the function is gone, or cannot be called as before
    if is_too_plain and not rests_on_choice(tester, hit):
        return failure
    if not needs_poison(entry):
        return None
    for function in source.module.definitions:
        forbid_poison(function)
    found = llref.check_refinement(
        source, result, tester.effort or llref.FUZZ, hints
    ).counterexample
    if found is None:
        return None
    # The input may be one on which the baseline is wrong too, so the tester has the last word.
    suspect = replace(failure, witness=found.input.to_json())
    [outcome] = tester.hints_only.outcomes([hit.case], [suspect])
    return failure_in(outcome, failure.verdict, failure.function)
