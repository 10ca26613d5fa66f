"""A hit is a known bug only if it behaves as that bug does."""

import json
from pathlib import Path

import pytest

from llref.upstream import find_opt
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.targets import resolve
from optdiff.triage.causes import find_hits
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.classify.known import stock_release
from optdiff.triage.store.corpus import Corpus
from optdiff.triage.store.output_folder import Store
from planted import KNOWN
from support import optdiff, wrapper

pytestmark = pytest.mark.usefixtures("in_empty_folder")

UMAX = r"sed -E '/%umax[0-9]* = call/s/llvm\.umax/llvm.umin/'"
WITHOUT_POISON_ARGUMENTS = """\
define i8 @f(i8 noundef %a, i8 noundef %c) {
entry:
  %b = lshr i8 77, %c
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i8 [ %a, %entry ], [ %sum.next, %loop ]
  %sum.next = add i8 %sum, %b
  %i.next = add i8 %i, 1
  %again = icmp ult i8 %i.next, %a
  br i1 %again, label %loop, label %done
done:
  ret i8 %sum
}
"""
FOLDED_POISON = """\
define i8 @f(i8 noundef %a) {
entry:
  br label %next
next:
  %index = phi i16 [ 0, %entry ]
  %vector = insertelement <2 x i16> <i16 5, i16 6>, i16 %index, i16 0
  %lane = extractelement <2 x i16> %vector, i16 %index
  %narrow = trunc i16 %lane to i8
  %one = lshr i8 %a, 1
  %either = or i8 %one, %a
  %bit = and i8 %either, 1
  %set = icmp ne i8 %bit, 0
  %r = select i1 %set, i8 %narrow, i8 9
  ret i8 %r
}
"""
ANY_OF = """\
target triple = "x86_64-unknown-linux-gnu"
define i32 @f(ptr %p, i64 %wanted, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %found = phi i32 [ -1, %entry ], [ %now, %loop ]
  %wide = zext i8 %i to i64
  %at = getelementptr i64, ptr %p, i64 %wide
  %item = load i64, ptr %at
  %same = icmp eq i64 %item, %wanted
  %now = select i1 %same, i32 %found, i32 0
  %next = add i8 %i, 1
  %done = icmp eq i8 %n, %next
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %now
}
"""


def known(run):
    assert run.json["findings"], run.stderr
    return all(found["known"] for found in run.json["findings"])


def by_both_commands(case, passes, *build):
    """Whether `check` and `fuzz` take the case for known bugs alone."""
    check = optdiff("check", case, "-p", passes, *build, "--solver-timeout", 0, "--json")
    seeded = "--seeds", case, "--cases", 1, "--seed", 1, "-j", 1
    fuzz = optdiff("fuzz", passes, *seeded, *build, "--json")
    assert fuzz.code == (not known(fuzz))
    return known(check), known(fuzz)


def triaged(path, passes, build, out=None):
    """The summaries that the triage of both commands gives, without their workers."""
    target, tested, corpus = resolve(passes), find_opt(build), Corpus.load(Path("corpus"), print)
    case = Case.of(target.setup(tested.dialect), Path(path).read_text())
    hits = find_hits(target, tested, [case], Judge(target, tested).batch([case]))
    stock = stock_release(tested, corpus, True, print)
    summaries = Triage(tested, corpus, out and Store(out, print), stock=stock).file(target, hits)
    assert summaries
    return summaries


def is_known(path, passes, build):
    return all(found.known for found in triaged(path, passes, build))


@pytest.fixture
def no_stock_release(tmp_path, monkeypatch):
    """The planted build is then the first opt-22 on PATH, as if LLVM had shipped the fault."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")


@pytest.mark.usefixtures("no_stock_release")
@pytest.mark.parametrize("fault", [UMAX, "sed 's/= mul /= mul nuw /'"], ids=["value", "flag"])
def test_a_poison_bug_explains_no_failure_without_poison(fault, tmp_path):
    build = wrapper(tmp_path / "opt-22", after=fault)
    case = KNOWN / "indvars-unused-step" / "case.ll"
    assert not is_known(case, "indvars", build)


def test_poison_that_arises_inside_the_function_still_counts_as_poison():
    Path("f.ll").write_text(WITHOUT_POISON_ARGUMENTS)
    assert is_known("f.ll", "indvars", 22)


def test_an_input_that_the_stock_release_gets_right_is_never_known(tmp_path):
    case = KNOWN / "instcombine-200583" / "case.ll"
    assert is_known(case, "instcombine", wrapper(tmp_path / "same"))
    build = "--opt", wrapper(tmp_path / "opt", after="sed '/= call/s/llvm.cttz/llvm.ctlz/'")
    assert by_both_commands(case, "instcombine", *build) == (False, False)
    reduced = optdiff("reduce", case, *build, "--out", "reduced", "--json").json
    assert not reduced["known"]
    assert optdiff("replay", reduced["path"], *build).code == 1


def test_a_lookalike_has_its_own_finding_and_can_be_accepted(tmp_path):
    case = KNOWN / "indvars-unused-step" / "case.ll"
    [old] = triaged(case, "indvars", 22, Path("out"))
    build = wrapper(tmp_path / "opt", after=UMAX)
    [new] = triaged(case, "indvars", build, Path("out"))
    assert (old.known, new.known, new.kind) == (True, False, "wrong-value")
    assert json.loads((new.path / "finding.json").read_text())["kind"] == "wrong-value"
    assert optdiff("accept", new.path).code == 0
    assert is_known(case, "indvars", build)


def test_a_known_cause_may_fold_its_poison_into_a_value():
    """The index that the pass turns into poison picks an arm here, and the select is folded."""
    Path("f.ll").write_text(FOLDED_POISON)
    [found] = triaged("f.ll", "aggressive-instcombine", 22)
    assert (found.known, found.kind) == (True, "wrong-value")


def test_a_bug_with_poison_in_a_loop_is_known_in_another_shape():
    Path("f.ll").write_text(ANY_OF)
    [found] = triaged("f.ll", "loop-vectorize", 22)
    assert found.known and "any-of" in found.title
