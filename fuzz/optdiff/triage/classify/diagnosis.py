"""Works out which bug a hit is, and makes its finding."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache

import llref
from llref.upstream import DEFAULT_MAJOR, Opt
from llref.upstream.discovery import locate
from miniopt.ir import load_module, print_module
from optdiff import targets
from optdiff.compare.judge import Unreadable
from optdiff.model.case import Case
from optdiff.model.pipelines import Step
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, Verdict
from optdiff.triage.alive_pair import alive_pair
from optdiff.triage.causes import find_causes, without_cause
from optdiff.triage.classify.exposure import impact_of
from optdiff.triage.classify.rewrites import COMPARED, rewrite_of
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.passes import failing_prefix, last_pass
from optdiff.triage.reduce.search import Budget
from optdiff.triage.reduce.stages import reduce
from optdiff.triage.retesting import Retester, failure_in, is_cleared
from optdiff.triage.signatures.difference import difference
from optdiff.triage.signatures.focus import has_loop, instructions, rewritten
from optdiff.triage.signatures.shape import label, operations
from optdiff.triage.signatures.signature import Signature
from optdiff.triage.store.finding import Finding

_SYMPTOMS = {
    Kind.WRONG_VALUE: "Wrong result",
    Kind.MORE_POISON: "Result becomes poison",
    Kind.NEW_UB: "Undefined behaviour introduced",
    Kind.NON_TERMINATION: "Function no longer ends",
    Kind.WRONG_ANALYSIS: "Wrong analysis result",
    Kind.INVALID_IR: "Invalid IR",
    Kind.CRASH: "Crash",
    Kind.HANG: "Hang",
    Kind.DIVERGENCE: "Twin differs from opt",
}
_CONSEQUENCES = {
    Kind.WRONG_VALUE: "which changes the result",
    Kind.MORE_POISON: "which makes the result poison",
    Kind.NEW_UB: "which introduces UB",
    Kind.NON_TERMINATION: "so the function no longer ends",
}
_TITLE_OPERATIONS = 4


def confirm(tester: Retester, hit: Hit) -> Hit | None:
    """Returns the hit as it fails on its own, or else with its whole batch, or else None."""
    for case in filter(None, (hit.case, hit.whole)):
        try:
            outcome = tester.alone(case, [hit.failure])
        except Unreadable:
            continue
        verdict, function = hit.failure.verdict, hit.failure.function
        same_kind = failure_in(outcome, verdict, function, [hit.failure.kind])
        if failure := same_kind or failure_in(outcome, verdict, function):
            return replace(hit, failure=failure) if case is hit.case else Hit(case, failure)
    return None


def quick_signature(tester: Retester, hit: Hit) -> Signature | None:
    """Returns the signature of a hit that needs no reducing to have one."""
    failure, stack = hit.failure, stack_of(hit.failure)
    if not hit.cause and not stack:
        return None
    guilty = guilty_pass(tester, hit.case)
    return Signature(failure.verdict, failure.kind, guilty, hit.cause, "" if hit.cause else stack)


def guilty_pass(tester: Retester, case: Case) -> str:
    """Names the pass at fault, for a case whose pipeline has been cut off after that pass."""
    return (
        tester.target.name
        if tester.target.has_twin
        else last_pass(case.setup) or tester.target.name
    )


def steps_to_blame(tester: Retester, hit: Hit) -> list[Step]:
    """Returns the start of a pipeline, up to the first pass after which the case is wrong."""

    def fails(shorter: Case) -> bool:
        if shorter.setup.refusal_by(tester.opt):
            return False
        [outcome] = tester.outcomes([shorter], [hit.failure])
        return failure_in(outcome, hit.failure.verdict, hit.failure.function) is not None

    return [] if tester.target.has_twin else failing_prefix(tester.opt, hit.case, fails)


def diagnose(
    tester: Retester, hit: Hit, budget: Budget, condition: Callable[[Hit], bool] | None = None
) -> Finding:
    """Reduces a confirmed hit to a finding, which lacks its outputs until `with_evidence`."""
    reduction = reduce(tester, hit, budget, condition)
    reduced, shape = reduction.reduced, None
    causes = iter(()) if hit.cause or budget.is_late else _causes_of(tester, reduced)
    signature = quick_signature(tester, replace(reduced, cause=next(causes, hit.cause)))
    if signature is None or not (hit.cause or signature.stack):  # its other hits need a pattern
        shape = signature_by_shape(tester, reduction.essence)
        if shape.fault and shape.kind is not reduced.failure.kind:
            # The essence may have slipped from a plain wrong value into a bug with poison.
            shape = signature_by_shape(tester, reduced)
        signature = signature or shape
    finding = new_finding(tester.target.name, tester.opt, signature, hit, reduced)
    return replace(finding, is_minimal=True, shape=shape) if reduction.is_minimal else finding


def new_finding(target: str, opt: Opt, signature: Signature, hit: Hit, reduced: Hit) -> Finding:
    title, cases = title_of(signature, reduced.failure), (hit.case, reduced.case)
    id = signature.id()
    finding = Finding(id, target, title, signature, *cases, reduced.failure, {}, opt.version)
    return replace(finding, build=own_build(opt))


@cache
def own_build(opt: Opt) -> str:
    """Returns the path of an opt, unless it is the one that its major release's number finds."""
    stock = locate(opt.major)
    return "" if stock and stock.path.samefile(opt.path) else str(opt.path)


def with_signature(finding: Finding, signature: Signature) -> Finding:
    title = title_of(signature, finding.failure, finding.action)
    return replace(finding, id=signature.id(), signature=signature, title=title)


def signature_by_shape(tester: Retester, reduced: Hit, faults: Collection[str] = ()) -> Signature:
    """Returns the signature of a case as it stands. With `faults`, only those are looked for."""
    case, failure = reduced.case, reduced.failure
    named = rewrite_of(tester, reduced)
    signature = Signature(
        failure.verdict, failure.kind, guilty_pass(tester, case), essence=print_module(named.source)
    )
    if (change := named.change) is None:
        return signature
    signature = replace(signature, rewritten=rewritten(change.source, change.result))
    if _has_peer(tester) and (differing := difference(named.outputs)):
        return replace(signature, difference=differing)
    if (repair := named.repair(faults)) is None:
        return signature
    blamed = tuple(map(instructions(change.source).index, repair.originals))
    context = tuple(sorted(repair.context(change)))
    return replace(signature, fault=repair.fault, context=context, blamed=blamed)


def _has_peer(tester: Retester) -> bool:
    """Whether the twin's output is comparable.

    Older releases differ from it in much besides the bug.
    """
    return tester.target.has_twin and tester.target.transforms and tester.opt.major >= DEFAULT_MAJOR


def signature_by_difference(tester: Retester, hit: Hit) -> Signature | None:
    """Returns an unreduced hit's signature, which is its bug's if the outputs differ in nothing
    else.
    """
    failure = hit.failure
    if not _has_peer(tester) or failure.kind not in COMPARED:
        return None
    differing = difference(tester.alone(hit.case, [failure]).outputs)
    signature = Signature(failure.verdict, failure.kind, tester.target.name, difference=differing)
    return signature if differing else None


def _causes_of(tester: Retester, reduced: Hit) -> Iterator[str]:
    """Returns the causes that a twin finds in a reduced case, and that account for its failure.

    A pipeline has no twin, but its guilty pass may have one, or may rely on an analysis that does.
    """
    case, failure = reduced.case, reduced.failure
    if failure.verdict is not Verdict.UPSTREAM_BUG:
        return
    has_loops = has_loop(load_module(case.source))
    twins = [tester.target] if tester.target.has_twin else map(targets.resolve, targets.TWINS)
    for twin in twins:
        is_guilty = twin.name == guilty_pass(tester, case)
        is_asked = not twin.transforms and failure.kind in WRONG_RESULTS and has_loops
        if not twin.causes or not (is_guilty or is_asked) or twin.missing_from(tester.opt):
            continue
        own = twin.setup(tester.opt.dialect).arguments
        theirs = case if is_guilty else replace(case, setup=replace(case.setup, arguments=own))
        twins_tester = Retester(twin, tester.opt)
        [outcome] = twins_tester.outcomes([theirs], [failure])
        if wrong := failure_in(outcome, Verdict.UPSTREAM_BUG):
            [hit] = find_causes(twins_tester, [(Hit(theirs, wrong), outcome)])
            without = without_cause(tester, twin, case, hit.cause) if hit.cause else None
            if without and is_cleared(tester.outcomes([without], [failure])[0], failure.verdict):
                yield hit.cause


def with_evidence(tester: Retester, hit: Hit, finding: Finding) -> Finding:
    """Judges the reduced case once more, alone, for its outputs. If it passes, the hit stays."""
    # This loads NumPy and the JIT, which a process that only hands out work does not need.
    from optdiff.triage.reproducer import reproducer

    outcome, wanted = tester.alone(finding.reduced, [finding.failure]), finding.failure
    failure = failure_in(outcome, hit.failure.verdict, wanted.function, [wanted.kind])
    if failure is None:
        finding, failure = replace(finding, reduced=hit.case, is_minimal=False), hit.failure
        outcome = tester.alone(hit.case, [failure])
    program = reproducer(tester.opt, finding.reduced, failure) if tester.target.transforms else ""
    finding = replace(finding, failure=failure, outputs=outcome.outputs, reproducer=program)
    if failure.kind in WRONG_RESULTS:
        action = rewrite_of(tester, Hit(finding.reduced, failure)).describe()
        output = outcome.outputs.get("twin" if failure.verdict is Verdict.IMPL_BUG else "opt", "")
        pair = alive_pair(finding.reduced, output, failure, tester.effort or llref.FUZZ)
        finding = replace(finding, action=action, pair=pair)
    impact = impact_of(tester, Hit(finding.reduced, failure), hit.case, lli_shows_it=bool(program))
    finding = replace(finding, impact=impact)
    return with_signature(replace(finding, original=hit.case), finding.signature)


def title_of(signature: Signature, failure: Failure, action: str = "") -> str:
    """Returns a title that says what the pass does wrong, or else how it breaks down and where."""
    in_twin = failure.verdict is Verdict.IMPL_BUG
    if action:
        words = f"The twin {action}" if in_twin else action[0].upper() + action[1:]
        words += f", {_CONSEQUENCES[failure.kind]}"
    else:
        words = _SYMPTOMS[failure.kind] + " in the twin" * in_twin
    if not signature.essence:
        words += f": {signature.cause or signature.stack}"
    elif not action:
        labels = list(dict.fromkeys(map(label, operations(signature.focus.code))))
        words += f" on {', '.join(labels[:_TITLE_OPERATIONS])}" if labels else ""
    if signature.unlike:
        words += f" (not the known {', '.join(signature.unlike)})"
    return f"[{signature.guilty}] {words}{' (unconfirmed)' * signature.unconfirmed}"
