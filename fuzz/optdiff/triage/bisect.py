"""Which pass a failure comes from, and in which releases it was brought in and fixed."""

from collections.abc import Mapping

from llref.upstream import Opt
from optdiff.case import Case
from optdiff.targets.target import Target
from optdiff.triage import pipelines
from optdiff.triage.lab import Lab, failure_in
from optdiff.triage.reduction.passes import failing_prefix
from optdiff.verdict import Failure, Verdict

RELEASES = tuple(range(13, 23))


def guilty_step(target: Target, opt: Opt, case: Case, failure: Failure) -> tuple[str, str]:
    """The first pass after which the case is wrong, and the pipeline up to it."""
    lab = Lab(target, opt, twin=False)

    def fails(shorter: Case) -> bool:
        with shorter.setup.staged() as arguments:
            if opt.refusal(arguments):
                return False
        return failure_in(lab.alone(shorter, [failure]), failure.verdict) is not None

    steps = [] if target.has_twin else failing_prefix(opt, case, fails)
    if not steps:
        return target.name, case.setup.passes
    return steps[-1].name, pipelines.spell(steps)


def history(releases: Mapping[str, str], verdict: Verdict) -> tuple[str | None, str | None]:
    """The releases where the failure is new and where it is fixed, each None if none is.

    A release that gave no verdict is passed over, so the change may be in that one.
    """
    decided = [(major, w == verdict) for major, w in releases.items() if w in (verdict, "agree")]
    wrong = [index for index, (_, is_wrong) in enumerate(decided) if is_wrong]
    if not wrong:
        return None, None
    after = decided[wrong[-1] + 1 :]
    return decided[wrong[0]][0] if wrong[0] else None, after[0][0] if after else None
