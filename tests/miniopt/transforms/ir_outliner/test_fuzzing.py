"""The generator, the twin and the oracle together."""

import re

import pytest

import support
import twin_cases
from optdiff.campaign.cases import CaseStream
from optdiff.compare.judge import Judge
from optdiff.model.verdict import Verdict
from optdiff.targets import resolve
from optdiff.triage.causes import find_hits

TARGET = resolve("iroutliner")


@pytest.mark.parametrize("major", support.RELEASES)
def test_every_release_reads_the_generated_modules(major):
    opt = support.opt(major)
    source = CaseStream(TARGET, opt.dialect, seed=major)
    for case in map(source.case, range(8)):
        assert opt.rejection(case.source, opt.dialect.flags) is None, case.text


def test_opt_fires_the_twin_matches_and_every_hit_has_a_cause():
    opt = support.opt()
    cases = list(map(CaseStream(TARGET, opt.dialect, seed=1).case, range(0, 1000, 10)))
    outcomes = [Judge(TARGET, opt).alone(case) for case in cases]
    fired = [outcome for outcome in outcomes if outcome.fired]
    right = [outcome for outcome in fired if outcome.verdict is not Verdict.UPSTREAM_BUG]
    branching = re.compile(r"^define internal .*@outlined_ir_func[^}]*\n  br i1 ", re.MULTILINE)
    assert len(fired) >= 0.7 * len(cases)
    assert sum(bool(branching.search(o.outputs["opt"])) for o in fired) >= len(fired) / 3
    assert sum(outcome.matched for outcome in right) >= 0.9 * len(right)
    assert [hit for hit in find_hits(TARGET, opt, cases, outcomes) if not hit.cause] == []


def test_the_phi_bug_is_found_on_14_and_its_case_passes_on_15():
    """The twin's remarks only pick the cases that hold no other bug, which keeps the test short."""
    old, fixed = support.opt(14), support.opt(15)
    cases = map(CaseStream(TARGET, old.dialect, seed=1).case, range(400))
    suspects = (case for case in cases if twin_cases.departures(case) == {"phi-order"})
    judged = ((case, Judge(TARGET, old).alone(case)) for case in suspects)
    case, outcome = next(pair for pair in judged if pair[1].verdict is Verdict.UPSTREAM_BUG)
    assert [hit.cause for hit in find_hits(TARGET, old, [case], [outcome])] == ["phi-order"]
    assert not Judge(TARGET, fixed).alone(TARGET.port(case, fixed)).findings()
