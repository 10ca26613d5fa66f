"""`optdiff reduce`: small, still the same failure, and as well defined as before."""

import re
from pathlib import Path

import pytest

from llref import Input
from llref.upstream import find_opt
from miniopt.ir import load_module
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.targets import resolve
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.canonical import size
from optdiff.triage.reduce.search import Budget
from optdiff.triage.reduce.stages import reduce
from optdiff.triage.retesting import Retester
from planted import KNOWN, UDIV, faulty, function, reduced
from support import opt, optdiff, wrapper

pytestmark = pytest.mark.usefixtures("in_empty_folder")

CLUTTERED = """
@seen = global i32 0
declare void @log(i32)
define i32 @other(i32 %0) {
  ret i32 %0
}
define i32 @work(i32 %0, i32 %1, ptr %2) {
  %4 = load i32, ptr %2
  br label %5
5:
  %6 = phi i32 [ 0, %3 ], [ %10, %5 ]
  %7 = phi i32 [ %4, %3 ], [ %9, %5 ]
  %8 = udiv i32 %7, 3
  %9 = xor i32 %8, %1
  call void @log(i32 %6)
  %10 = add nuw i32 %6, 1
  %11 = icmp ult i32 %10, 4
  br i1 %11, label %5, label %12
12:
  store i32 %0, ptr @seen
  ret i32 %9
}
"""


def test_a_file_loses_all_that_its_failure_does_not_need(tmp_path):
    build = faulty(tmp_path, UDIV)
    command = "--passes", "function(dce,lower-expect)", "--opt-flag=-verify-each", "--opt", build
    result = reduced(tmp_path, CLUTTERED, *command)
    assert (result["instructions_before"], result["instructions"]) == (13, 2)
    assert (result["verdict"], result["kind"]) == ("upstream-bug", "wrong-value")
    assert result["reduced"].startswith("; RUN: opt -S -passes=dce %s\n")
    assert not re.search("undef|poison", result["reduced"])
    assert set(result["witness"]["values"].values()) <= {1, 2}
    assert (tmp_path / "case.ll").read_text() == CLUTTERED
    assert optdiff("replay", result["path"]).code == 1


def test_a_crash_is_reduced(tmp_path):
    build = wrapper(tmp_path / "opt", before='grep -q " srem " "$input" && kill -SEGV $$')
    text = function("%a = mul i8 %x, %y", "%b = srem i8 %a, 5", "%r = xor i8 %b, %x")
    result = reduced(tmp_path, text, "--passes", "dce", "--opt", build)
    assert (result["kind"], result["instructions"]) == ("crash", 2)


def test_a_failure_that_needs_a_long_run_is_kept(tmp_path):
    text = """
    define i16 @f(i16 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i16 [ 0, %entry ], [ %next, %loop ]
      %next = add i16 %i, 1
      %more = icmp ult i16 %next, 1100
      br i1 %more, label %loop, label %done
    done:
      %r = udiv i16 %next, 7
      ret i16 %r
    }
    """
    (tmp_path / "case.ll").write_text(text)
    build = "--opt", faulty(tmp_path, UDIV)
    run = optdiff("reduce", "case.ll", "--passes", "dce", "--steps", 1, *build, "--json")
    assert "1100" in run.json["reduced"]
    assert "budget ran out" in run.stderr
    assert optdiff("replay", run.json["id"], *build).code == 1
    again = optdiff("reduce", run.json["id"], *build, "--json").json
    assert (again["id"], again["instructions"], again["minimal"]) == (run.json["id"], 2, True)
    assert "1100" in (Path(again["path"]) / "original.ll").read_text()


def test_the_reproducer_sets_up_memory_lanes_and_callees(tmp_path):
    text = """
    @g = external global i8
    declare void @show_me(<2 x i8>)
    define void @f(ptr %p, <2 x i8> %v) {
      %a = load i8, ptr %p
      %b = load i8, ptr @g
      %lane = extractelement <2 x i8> %v, i32 1
      %c = udiv i8 %a, %b
      %d = sdiv i8 %c, %lane
      %w = insertelement <2 x i8> zeroinitializer, i8 %d, i32 0
      call void @show_me(<2 x i8> %w)
      ret void
    }
    """
    build = faulty(tmp_path, UDIV)
    (tmp_path / "lli").symlink_to(opt().tool("lli"))
    result = reduced(tmp_path, text, "--passes", "dce", "--opt", build, "--steps", 1)
    lines = (Path(result["path"]) / "reproducer.ll").read_text().splitlines()
    assert lines[1].startswith(";   prints") and lines[3].startswith(";   prints")
    assert lines[1] != lines[3]


def test_floats_are_reduced_and_reproduced(tmp_path):
    text = """
    define float @f(<2 x float> %v) {
      %a = fadd <2 x float> %v, <float 1.25, float 7.5>
      %b = fdiv <2 x float> %a, <float 3.5, float 3.5>
      %c = extractelement <2 x float> %b, i32 0
      ret float %c
    }
    """
    (tmp_path / "lli").symlink_to(opt().tool("lli"))
    build = faulty(tmp_path, "-e 's/= fdiv /= frem /'")
    folder = Path(reduced(tmp_path, text, "--passes", "dce", "--opt", build)["path"])
    assert re.search(r"fdiv float %\w+, %\w+\n  ret float", (folder / "reduced.ll").read_text())
    lines = (folder / "reproducer.ll").read_text().splitlines()
    assert lines[1].startswith(";   prints") and lines[1] != lines[3]


def shrunk(build, text, *flags):
    """Reduces a case in this process, under a pass that leaves it alone."""
    tester = Retester(resolve("lower-expect", flags), find_opt(build))
    case = Case.of(tester.target.setup(opt().dialect), text)
    return reduce(tester, Hit(case, tester.alone(case).failures[0]), Budget(5000)).reduced


def test_a_wrong_flag_needs_no_branch_to_show_it(tmp_path):
    text = """
    define void @f(i8 %x, i8 %y) {
      %sum = mul i8 %x, %y
      %c = icmp eq i8 %sum, 3
      br i1 %c, label %a, label %b
    a:
      ret void
    b:
      ret void
    }"""
    hit = shrunk(faulty(tmp_path, "'s/= mul /= mul nsw /'"), text)
    assert (hit.failure.kind, size(load_module(hit.case.source))) == ("more-poison", 2)


def test_lanes_floats_tables_and_flags_become_plain(tmp_path):
    text = """
    @t = internal global [2 x double] [double 1.5, double 7.25], align 16
    define <8 x double> @f(<8 x double> %v, { i32, ptr } %s) {
      %p = extractvalue { i32, ptr } %s, 1
      store ptr getelementptr (i8, ptr @t, i64 8), ptr %p
      %w = shufflevector <8 x double> %v, <8 x double> poison,
        <8 x i32> <i32 7, i32 1, i32 0, i32 3, i32 3, i32 2, i32 5, i32 4>
      %r = fdiv nnan ninf <8 x double> %w, splat (double 3.5)
      ret <8 x double> %r
    }"""
    build = faulty(tmp_path, "-E 's/= fdiv ([a-z ]*<)/= frem \\1/'")
    flags = "-force-vector-width=4", "-mtriple=x86_64", "-mattr=+avx2,+fma"
    case = shrunk(build, text, *flags).case
    assert case.setup.arguments == ("-S", "-passes=lower-expect")
    assert (
        re.search(r"\n  %v0 = fdiv <2 x float> %a, %\w\n  ret ", case.text)
        and "@t" not in case.text
    )


def test_a_file_that_does_not_fail_is_refused():
    run = optdiff("reduce", KNOWN / "instcombine-59876" / "case.ll")
    assert run.code == 2
    assert "does not fail: instcombine on LLVM 22" in run.stderr


def test_an_input_follows_the_names_of_its_case():
    names = {"%v": ["%a"], "%p": ["%b"], "@old": ["@g"]}
    before = Input({"v[1]": 1, "p": 2, "*%p+4": 3, "@old+8": 4, "@callee()": 5, "v2": 6})
    after = before.renamed(lambda name: names.get(name, [name]))
    assert after.values == {"a[1]": 1, "b": 2, "*%b+4": 3, "@g+8": 4, "@callee()": 5, "v2": 6}


@pytest.mark.parametrize(
    "text", ["gvn", "function<eager-inv>(loop(a,b),loop(c),sroa<x;y>),cgscc(devirt<4>(inline))"]
)
def test_a_pipeline_is_spelled_as_it_was_read(text):
    assert pipelines.spell(pipelines.parse(text)) == text


def test_it_ends_though_typed_pointers_bring_their_casts_back(tmp_path):
    text = """
        define void @f(i8 %byte, i8* %out) {
          %word = bitcast i8* %out to i16*
          %other = getelementptr i8, i8* %out, i64 8
          store i8 %byte, i8* %other
          store i16 0, i16* %word
          store volatile i8 0, i8* %out
          ret void
        }"""
    result = reduced(tmp_path, text, "--passes", "dse", "--opt", 14)
    assert result["kind"] == "wrong-value" and result["instructions"] <= 5


def test_a_failure_in_unreachable_code_gets_a_plainer_width(tmp_path):
    dead = """
        define i32 @NAME(i32 %a) {
          ret i32 %a
        dead:
          %x = add i32 %x, %a
          %y = mul i32 %x, %a
          ret i32 %y
        }"""
    text = dead.replace("NAME", "f") + dead.replace("NAME", "g")
    result = reduced(tmp_path, text, "--passes", "iroutliner", "--opt-flag=-ir-outlining-no-cost")
    assert result["kind"] == "invalid-ir" and "i32" not in result["reduced"]
