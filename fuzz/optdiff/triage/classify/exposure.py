"""Finds out how exposed users are to a bug: which pipelines show it, and how plainly."""

import re
from dataclasses import replace
from functools import cache

from llref.upstream import Opt
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.setup import PLUGIN_FLAGS, Setup, flag_values
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Kind, Verdict, witnesses
from optdiff.targets.pipeline import PipelineTarget
from optdiff.triage.hit import Hit
from optdiff.triage.retesting import Retester, failure_in, rests_on_choice
from optdiff.triage.store.impact import Impact

_O2 = "default<O2>"
# These say how opt is run, and ask no pass to behave in an unusual way.
_PLAIN_FLAGS = frozenset({"S", "disable-output", "passes", *PLUGIN_FLAGS})


def impact_of(tester: Retester, hit: Hit, original: Case, lli_shows_it: bool) -> Impact | None:
    """Returns the impact of a reduced hit, or None if the fault is not opt's."""
    failure, setup = hit.failure, hit.case.setup
    if failure.verdict is not Verdict.UPSTREAM_BUG:
        return None
    hidden = _hidden_options(tester.opt, setup)
    flags = tuple(flag for flag in setup.arguments if hidden.intersection(flag_values([flag])))
    is_visible = lli_shows_it or failure.kind not in WRONG_RESULTS or _is_plain(tester, hit)
    if _fails_under_o2(tester, hit, setup.without(*hidden)):
        return Impact(True, flags, is_visible)
    was_o2 = original.setup.passes == _O2 and not _hidden_options(tester.opt, original.setup)
    return Impact(was_o2, flags, is_visible, needs_original=was_o2)


def default_level(opt: Opt, name: str) -> str:
    """Returns the lowest of -O2 and -O3 that runs a pass, or words to say that neither does."""
    for level in ("O2", "O3"):
        run = opt.run(
            [f"-passes=default<{level}>", "-print-pipeline-passes", "-disable-output"], ""
        )
        if any(step.name == name for step in pipelines.parse(run.stdout.strip())):
            return f"-{level}"
    return "neither -O2 nor -O3"


def _hidden_options(opt: Opt, setup: Setup) -> set[str]:
    unusual = setup.options.keys() - _PLAIN_FLAGS
    return unusual - _listed_options(opt) if unusual else set()


@cache
def _listed_options(opt: Opt) -> set[str]:
    return set(re.findall(r"^ +--?([\w.][-\w.+]*)", opt.run(["--help"], "").stdout, re.MULTILINE))


def _is_plain(tester: Retester, hit: Hit) -> bool:
    """Whether the target gives a definite wrong answer on an input without poison."""
    has_poison = any(None in input.values.values() for input in witnesses([hit.failure]))
    is_definite = hit.failure.kind in (Kind.WRONG_VALUE, Kind.NON_TERMINATION)
    return is_definite and not has_poison and not rests_on_choice(tester, hit)


def _fails_under_o2(tester: Retester, hit: Hit, setup: Setup) -> bool:
    failure = hit.failure
    setup = setup.without("disable-output").with_flags("-S", f"-passes={_O2}")
    whole = replace(tester, target=PipelineTarget(_O2), baseline=None, twin=False)
    [outcome] = whole.outcomes([Case(setup, hit.case.text)], [failure])
    is_wrong = failure.kind in WRONG_RESULTS or failure.kind is Kind.WRONG_ANALYSIS
    found = failure_in(
        outcome, failure.verdict, kinds=WRONG_RESULTS if is_wrong else [failure.kind]
    )
    return found is not None and stack_of(found) == stack_of(failure)
