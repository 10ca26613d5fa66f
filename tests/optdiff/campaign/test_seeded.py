"""With seeds and a baseline, a run spends its time where the two builds differ."""

from dataclasses import replace

import pytest

import support
from optdiff.campaign.batches import cases_in, work_in
from optdiff.campaign.plan import Plan
from optdiff.campaign.preparing import prepare
from optdiff.campaign.schedule import Batch
from optdiff.campaign.settings import Settings
from optdiff.campaign.totals import Totals
from optdiff.compare.baseline import Baseline
from optdiff.compare.differences import Differ, Effect
from optdiff.model.case import Case
from optdiff.model.setup import Setup
from optdiff.model.verdict import Verdict
from optdiff.targets import resolve

SEEDS = """\
declare i64 @strlen(ptr) nounwind
define i64 @other(ptr %p) {
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}
define i8 @folded(i8 %x, i8 %y) {
  %r = ashr i8 %x, %y
  ret i8 %r
}
"""
PAST_THE_CHECKLIST = 41


def patched(path, **faults):
    return replace(support.opt(), path=support.wrapper(path, **faults))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeded")
    (folder / "seeds.ll").write_text(SEEDS)
    opt = patched(folder / "opt", after="sed 's/= ashr/= lshr/'")
    settings = Settings(("dce",), 1, cases=1, seeds=(str(folder / "seeds.ll"),), no_corpus=True)
    return prepare(Plan(settings, opt, Baseline(support.opt())), lambda line: None).plan


def batch(index, start=0, stop=100):
    return Batch("dce", 0, index, start, stop)


def test_the_checklist_is_for_the_seeds_on_which_the_builds_differ(plan):
    assert [seed.function for seed in plan.selections["dce"].leading] == ["folded"]
    cases, work = cases_in(plan, batch(0)), work_in(plan, batch(0), None)
    assert "%r = ashr i8 %x, %y" in cases[0].text
    assert all("@folded" in case.text for case in cases)
    assert all("= ashr" in case.text for case in work.cases)
    assert work.counts.acted == len(work.cases) == 100 - work.counts.verdicts[Verdict.UNAFFECTED]
    assert 50 < work.counts.acted < 100


def test_random_mutants_descend_from_those_that_still_differ(plan):
    cases = cases_in(plan, batch(PAST_THE_CHECKLIST))
    lengths = [case.text.count("\n") for case in cases]
    assert sum(lengths[75:]) > sum(lengths[:25])
    assert sum("= ashr" in case.text for case in cases[75:]) > 15


def test_a_part_of_a_batch_is_the_same_on_any_worker_and_depends_on_the_seed(plan):
    whole, part = cases_in(plan, batch(PAST_THE_CHECKLIST)), batch(PAST_THE_CHECKLIST, 80, 85)
    assert cases_in(replace(plan), part) == whole[80:85]
    assert cases_in(replace(plan, settings=replace(plan.settings, seed=2)), part) != whole[80:85]


def test_a_library_function_keeps_its_name(plan):
    [seed] = plan.selections["dce"].remaining
    [case] = plan.seeded("dce").random_cases(seed, 0, 1, plan.differ("dce"))
    assert "@strlen(" in case.text


def test_a_crash_on_one_case_leaves_the_others_their_own_answers(tmp_path):
    def case(name, operation):
        text = f"define i8 @{name}(i8 %x) {{\n  %r = {operation} i8 %x, 3\n  ret i8 %r\n}}\n"
        return Case(Setup(("-S", "-passes=dce")), text)

    crash = 'grep -q "{}" "$input" && kill -SEGV $$'.format
    new = patched(tmp_path / "new", before=crash("mul\\|xor"), after="sed 's/%r/%renamed/'")
    old = patched(tmp_path / "old", before=crash("xor"))
    cases = [case("a", "add"), case("b", "mul"), case("c", "xor")]
    effects = Differ(resolve("dce"), new, Baseline(old)).effects(cases)
    assert effects == [Effect.NONE, Effect.ACTED, Effect.UNKNOWN]


def test_the_baseline_runs_without_the_passes_and_parameters_that_it_lacks():
    setup = Setup(("-S", "-passes=function(mine,sroa<preserve-cfg>,gvn<no-pre;brand-new>)"))
    passes = Baseline(support.opt()).setup_for(setup).passes
    assert passes == "function(sroa<preserve-cfg>,gvn<no-pre>)"


def test_a_patch_that_was_never_executed_is_unhealthy():
    idle = Totals(acted=0, verdicts={Verdict.UNAFFECTED: 5})
    assert "acted on no case" in idle.health_problem
    assert not (idle + Totals(acted=1, verdicts={Verdict.UNSUPPORTED: 1})).healthy
    assert (idle + Totals(acted=1, verdicts={Verdict.AGREE: 1})).healthy
