"""The .ll files beside this one. Each has a RUN line, and says in comments what is expected.

cases/     the twin does what opt does: CHECK lines in order, or UNCHANGED
bugs/      one for each departure, with the releases that it is WRONG-ON
reported/  public reproducers, with their own headers
"""

import re
from pathlib import Path

import pytest

import llref
import support
from miniopt.context import PassContext, RemarkKind
from miniopt.ir import load_module, print_module
from miniopt.transforms.ir_outliner.departures import Bug
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.model.verdict import Verdict
from optdiff.targets import resolve
from optdiff.targets.iroutliner.causes import REMOVALS
from optdiff.triage.causes import find_hits

HERE = Path(__file__).parent
TARGET = resolve("iroutliner")


def each_in(folder):
    paths = sorted((HERE / folder).glob("*.ll"))
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


def directives(path, name):
    return re.findall(rf"^; {name}\b:? ?(.*)$", path.read_text(), re.MULTILINE)


def releases(path, name):
    [line] = directives(path, name)
    return [int(major) for major in line.split()]


def judge(case, major=22):
    """The outcome, and the causes of its hits."""
    opt = support.opt(major)
    case = TARGET.port(case, opt)
    outcome = Judge(TARGET, opt).alone(case)
    return outcome, [hit.cause for hit in find_hits(TARGET, opt, [case], [outcome])]


def departures(outcome):
    return {remark.name for remark in outcome.remarks if remark.kind is RemarkKind.DEPARTURE}


@each_in("cases")
def test_the_twin_does_what_opt_does(path):
    outcome, _ = judge(Case.read(path))
    assert outcome.verdict is Verdict.AGREE, (outcome.note, outcome.failures)
    checks = directives(path, "CHECK")
    assert bool(checks) != bool(directives(path, "UNCHANGED"))
    assert outcome.fired == outcome.matched == bool(checks)
    rest = outcome.outputs["twin"]
    for check in checks:
        _, found, rest = rest.partition(check)
        assert found, check


def test_every_departure_has_an_example_and_a_removal():
    assert {path.stem for path in (HERE / "bugs").glob("*.ll")} == set(Bug) == set(REMOVALS)


@each_in("bugs")
def test_a_bug_is_named_on_just_the_releases_that_have_it(path):
    wrong_on = releases(path, "WRONG-ON")
    for major in support.RELEASES:
        outcome, causes = judge(Case.read(path), major)
        assert departures(outcome) == {path.stem}
        assert causes == [path.stem] * (major in wrong_on), major
        assert all(failure.verdict is not Verdict.IMPL_BUG for failure in outcome.failures)


@each_in("bugs")
def test_the_twin_is_right_where_opt_is_not(path):
    case = Case.read(path)
    source, outlined = load_module(case.source), load_module(case.source)
    TARGET.twin(outlined, PassContext(case.setup.options))
    verified = load_module(print_module(outlined))
    for function in source.definitions:
        check = llref.check_refinement(function, verified.function(function.name))
        assert check.answer in (llref.Answer.PROVED, llref.Answer.TESTED), check.describe()


def test_a_dead_phi_that_takes_a_value_of_its_own_region_is_left_alone():
    function = """
        define i8 @NAME() {
          ret i8 0
        dead:
          %before = phi i8 [ %after, %source ]
          %after = add i8 %before, 1
          ret i8 %after
        source:
          br label %dead
        }"""
    text = function.replace("NAME", "f") + function.replace("NAME", "g")
    outcome, causes = judge(Case.of(Case.read(HERE / "bugs/merged-flags.ll").setup, text))
    assert causes == [Bug.REVIVED_DEAD_CODE]
    assert [failure.verdict for failure in outcome.failures] == [Verdict.UPSTREAM_BUG]


def test_a_named_bug_does_not_answer_for_another_in_the_same_region():
    text = """
        define i8 @f(i8 %a, i8 %b) {
          %c = icmp slt i8 %a, %b
          %x = zext i1 %c to i8
          %y = add nsw i8 %x, %a
          ret i8 %y
        }
        define i8 @g(i8 %a, i8 %b) {
          %c = icmp sgt i8 %b, %a
          %x = zext i1 %c to i8
          %y = add i8 %x, %a
          ret i8 %y
        }"""
    outcome, causes = judge(Case.of(Case.read(HERE / "bugs/merged-flags.ll").setup, text))
    assert departures(outcome) == {Bug.MERGED_FLAGS, Bug.MIRRORED_COMPARE}
    assert causes == [Bug.MIRRORED_COMPARE]


def test_a_harmless_departure_is_not_blamed_for_a_fault_that_has_no_name(tmp_path):
    case = Case.read(HERE / "bugs/merged-flags.ll")
    faulty = support.wrapper(tmp_path / "opt", after="sed 's/= mul/= xor/'")
    arguments = ("--opt", faulty, "--opt-flag=-ir-outlining-no-cost", "--json")
    case.write(tmp_path / "case.ll")
    checked = support.optdiff("check", tmp_path / "case.ll", "--passes", "iroutliner", *arguments)
    assert checked.code == 1
    assert not all(finding["known"] for finding in checked.json["findings"])


@each_in("reported")
def test_check_fails_on_the_releases_of_the_report(path):
    flags = [f"--opt-flag={flag}" for flag in directives(path, "flags")]
    flags += ["--solver-timeout=0", "--jobs=1"]
    for name, code in (("wrong-on", 1), ("right-on", 0)):
        for major in releases(path, name):
            checked = support.optdiff("check", path, "-p", "iroutliner", "--opt", major, *flags)
            assert checked.code == code, (major, checked.stdout, checked.stderr)


def test_a_wrong_value_in_a_group_that_the_twin_refuses_has_its_own_cause():
    text = """
        define i1 @f(i1 %a, i1 %b) {
          br label %first
        dead:
          %x = add i1 %a, %x
          %y = sub i1 %x, true
          br label %first
        first:
          br label %last
        other:
          %z = add i1 %z, %a
          %r = sub i1 %z, %b
          ret i1 %r
        last:
          ret i1 false
        }"""
    outcome, causes = judge(Case.of(Case.read(HERE / "bugs/merged-flags.ll").setup, text))
    assert Bug.REVIVED_DEAD_CODE in departures(outcome)
    assert causes == [Bug.LIFTED_EXIT_CODE]


def test_an_immediate_lifted_with_a_commuted_constant_has_its_cause():
    text = """
        define void @f(i8 %a, i1 %b) {
          %x = xor i1 true, %b
          %y = call i8 @llvm.ctlz.i8(i8 %a, i1 true)
          ret void
        }
        define void @g(i8 %a, i1 %b) {
          %x = xor i1 %b, true
          %y = call i8 @llvm.ctlz.i8(i8 %a, i1 true)
          ret void
        }
        declare i8 @llvm.ctlz.i8(i8, i1)"""
    _, causes = judge(Case.of(Case.read(HERE / "bugs/merged-flags.ll").setup, text))
    assert causes == [Bug.LIFTED_IMMEDIATE]
