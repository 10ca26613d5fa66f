"""The strategies give valid, varied and mostly defined programs, and they shrink."""

import re
from dataclasses import replace

import pytest
from hypothesis import find

import llref
import support
from miniopt.context import UsageError
from miniopt.ir import load_module
from optdiff.batching import bundles
from optdiff.judge import Judge
from optdiff.strategies import Profile, programs
from optdiff.strategies.batches import Source
from optdiff.strategies.choices import example
from optdiff.strategies.pipelines import EVERYTHING
from optdiff.strategies.seeds import load_seeds
from optdiff.targets import resolve
from optdiff.verdict import Verdict


def source(major=22, seed=1, **seeds):
    return Source(resolve("default<O2>"), support.opt(major).dialect, seed, load_seeds(**seeds))


@pytest.mark.parametrize("major", support.RELEASES[1:])
def test_each_release_reads_its_programs_and_mutants(major):
    opt = support.opt(major)
    for whole, _ in bundles([case for index in range(2) for case in source(major).batch(index)]):
        assert opt.rejection(whole.source) is None


def test_a_case_depends_on_the_seed_and_its_number_alone():
    assert source().batch(1)[7] == source().case(107) != source(seed=2).case(107)


def test_the_programs_use_all_that_the_oracle_models():
    text = "".join(example(programs(EVERYTHING), f"all {n}") for n in range(300))
    words = "phi switch unreachable freeze select samesign disjoint nneg exact range alloca"
    words += " volatile memcpy memset assume lifetime with.overflow shufflevector extractvalue"
    assert [word for word in (*words.split(), "i1 ", "i33", "i128") if word not in text] == []


def test_most_inputs_are_defined():
    functions = (load_module(example(programs(), f"ub {n}")).function("f") for n in range(60))
    effort = replace(llref.FUZZ, exhaustive_bits=0)
    checks = [llref.check_refinement(function, function, effort) for function in functions]
    assert sum(c.defined_inputs for c in checks) > 0.75 * sum(c.inputs for c in checks)


def test_hypothesis_shrinks_a_program():
    text = find(programs(), lambda text: " xor " in text)
    assert len(list(load_module(text).function("f").instructions())) < Profile().size[0]


def test_a_campaigns_case_shrinks_from_where_it_stands():
    cases = source(shipped=False)
    number = next(n for n, case in enumerate(cases.batch(0)) if " select " in case.text)
    small = cases.shrink(number, lambda case: " select " in case.text, steps=300)
    assert " select " in small.text
    assert len(small.text) < len(cases.case(number).text) / 2


def test_a_given_seed_is_tried_as_it_is_and_then_mutated(tmp_path):
    body = "%a = mul nsw i32 %x, 12345\n %b = xor i32 %a, %y\n %c = lshr i32 %b, 3\n ret i32 %c"
    (tmp_path / "mine.ll").write_text(f"define i32 @mine(i32 %x, i32 %y) {{\n {body}\n}}")
    (tmp_path / "broken.ll").write_text("define")
    warnings = []
    first, *mutants = source(paths=[tmp_path], warn=warnings.append).batch(0)[::2]
    assert "mul nsw i32 %x, 12345" in first.text
    assert len({re.sub(r"@mine\w+", "", case.text) for case in mutants}) > 40
    assert all(load_module(case.source).definitions for case in mutants)
    assert "broken.ll" in warnings[0]


def test_seeds_that_cannot_be_run_are_refused(tmp_path):
    (tmp_path / "real.ll").write_text("define float @f(float %x) {\n ret float %x\n}")
    with pytest.raises(UsageError, match="floating point"):
        load_seeds([tmp_path])


@pytest.mark.parametrize(
    "pipeline", ["default<O3>", "instcombine", "loop-mssa(licm)", "codegenprepare"]
)
def test_a_pipelines_output_is_understood(pipeline):
    target, opt = resolve(pipeline), support.opt()
    outcomes = Judge(target, opt).batch(Source(target, opt.dialect, 1).batch(0, 60))
    verdicts = [outcome.verdict for outcome in outcomes]
    assert verdicts.count(Verdict.AGREE) >= 52
    assert Verdict.UPSTREAM_BUG not in verdicts or pipeline == "codegenprepare"  # it has real bugs
