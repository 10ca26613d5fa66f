"""Hits of one bug are one finding, and a known bug hides no other."""

import re
from collections import Counter

import pytest

from llref.upstream import find_opt
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import Failure, Kind, Verdict
from optdiff.targets import resolve
from optdiff.triage.causes import find_hits
from optdiff.triage.classify.grouping import Triage
from optdiff.triage.store.corpus import Corpus
from optdiff.triage.store.output_folder import Store
from planted import ASHR, KNOWN, UDIV, faulty, filed, function
from support import judged, opt, optdiff, wrapper

pytestmark = pytest.mark.usefixtures("in_empty_folder")

DIVIDES = function("%a = add i8 %x, 9", "%r = udiv i8 %a, %y", name="divides")
DIVIDES_TOO = function("%a = udiv i8 %y, 3", "%r = mul i8 %a, %x", name="divides_too")
SHIFTS = function("%a = ashr i8 %x, 2", "%r = sub i8 %y, %a", name="shifts")
BOTH = function("%a = ashr i8 %x, 2", "%r = udiv i8 %a, %y", name="both")
INVERTED = r"'s/= freeze i1 \(%[a-z0-9.]*\)/= xor i1 \1, true/'"
CHOICE = """
define i8 @f(i8 %x, i8 %y, i1 %c) {{
  %slow = udiv i8 %x, %y
  %r = select i1 %c, i8 {}, i8 %y, !prof !0
  ret i8 %r
}}
!0 = !{{!"branch_weights", i32 {}, i32 {}}}
"""


def test_two_bugs_of_one_pass_and_kind_are_two_findings_whatever_the_order(tmp_path):
    build = faulty(tmp_path, UDIV, ASHR)
    summaries = filed(build, tmp_path / "one", DIVIDES, SHIFTS, DIVIDES_TOO)
    assert {found.kind for found in summaries} == {Kind.WRONG_VALUE}
    assert Counter(s.title for s in summaries) == {
        "[lower-expect] Replaces `udiv` with `urem`, which changes the result": 2,
        "[lower-expect] Replaces `ashr` with `lshr`, which changes the result": 1,
    }
    another_night = filed(build, tmp_path / "two", DIVIDES_TOO)
    assert another_night[0].id == summaries[0].id


@pytest.fixture
def corpus(tmp_path):
    """In which the fault with udiv is known."""
    [found] = filed(faulty(tmp_path, UDIV), tmp_path / "first", DIVIDES)
    assert optdiff("accept", found.path).code == 0
    return tmp_path / "corpus"


def test_a_known_bug_does_not_hide_one_that_feeds_it(corpus, tmp_path):
    build = faulty(tmp_path, UDIV, ASHR)
    summaries = filed(build, tmp_path / "out", DIVIDES_TOO, BOTH, corpus=corpus)
    assert {(s.title.split("`")[1], s.known) for s in summaries} == {
        ("udiv", True),
        ("ashr", False),
    }


def test_without_time_to_reduce_a_known_bug_stays_known_and_a_new_one_new(corpus, tmp_path):
    build = faulty(tmp_path, UDIV, ASHR)
    summaries = filed(build, tmp_path / "out", DIVIDES_TOO, BOTH, corpus=corpus, deadline=0)
    assert [found.known for found in summaries] == [True, False]


def test_a_twins_remark_does_not_excuse_a_second_bug(tmp_path):
    target, case = resolve("iroutliner"), Case.read(KNOWN / "iroutliner-merged-nsw" / "case.ll")

    def verdicts(build):
        hits = find_hits(target, build, [case], Judge(target, build).batch([case]))
        triage = Triage(build, Corpus.load(None, print), Store(tmp_path / "out", print), steps=50)
        return [found.known for found in triage.file(target, hits)]

    assert verdicts(opt()) == [True]
    assert verdicts(find_opt(faulty(tmp_path, "'s/= xor /= or /'"))) == [False]


def test_under_a_twin_one_fault_is_one_finding_however_the_pass_came_to_fire(tmp_path):
    target, build = resolve("select-optimize"), find_opt(faulty(tmp_path, INVERTED))
    setup = target.setup(build.dialect).with_flags("-mtriple=x86_64-linux-gnu")
    ways = {"%x": (1, 1000), "%slow": (1, 9)}  # predictable; a costly operand that is cold
    cases = [Case.of(setup, CHOICE.format(arm, *weights)) for arm, weights in ways.items()]
    hits = find_hits(target, build, cases, Judge(target, build).batch(cases))
    filing = (Triage(build, Corpus(), Store(tmp_path / "out", print)) for _ in hits)
    [[one], [other]] = (
        triage.file(target, [hit]) for triage, hit in zip(filing, hits, strict=True)
    )
    assert one.id == other.id


def test_a_failure_that_needs_its_batch_is_saved_whole(tmp_path):
    before = 'grep -q udiv "$input" && grep -q ashr "$input" && kill -SEGV $$'
    build = wrapper(tmp_path / "opt", before=before)
    [found] = filed(build, tmp_path / "out", DIVIDES, SHIFTS, deadline=0)
    original = (found.path / "original.ll").read_text()
    assert "@divides" in original and "@shifts" in original


def test_a_damaged_finding_is_passed_over_and_kept(tmp_path, capsys):
    build = faulty(tmp_path, UDIV)
    [first] = filed(build, tmp_path / "out", DIVIDES)
    (first.path / "reduced.ll").write_text("")
    [second] = filed(build, tmp_path / "out", DIVIDES)
    assert str(first.path / "reduced.ll") in capsys.readouterr().out
    assert (first.path / "reduced.ll").read_text() == ""
    assert "udiv" in (second.path / "reduced.ll").read_text()


def test_a_real_stack_is_the_same_in_two_runs_and_two_passes():
    text = """
    define void @f(ptr %p, i8 %step) {
    entry:
      br label %loop
    loop:
      %i = phi i8 [ 0, %entry ], [ %next, %loop ]
      %v = load i8, ptr %p
      store i8 %v, ptr %p
      %next = add i8 %i, %step
      br i1 false, label %loop, label %done
    done:
      ret void
    }
    """
    passes = "loop-vectorize", "loop-load-elim"
    outcomes = (judged(name, text, "-opaque-pointers", major=14) for name in passes)
    [stack] = {stack_of(outcome.failures[0]) for outcome in outcomes}
    named = "llvm::MemoryDepChecker::isDependent < llvm::MemoryDepChecker::areDepsSafe"
    assert re.fullmatch(rf"{named}|0x... < 0x...", stack)  # conda-forge's build prints no names


@pytest.mark.parametrize(
    ("log", "stack"),
    [
        ('opt: x.cpp:9: void f(): Assertion `N && "empty"\' failed.', 'N && "empty"'),
        ("LLVM ERROR: cannot select %x.1 in 'f'", "cannot select _ in _"),
        (
            "0  libLLVM.so 0x00007f0000000786 llvm::sys::PrintStackTrace(int) + 54\n"
            "1  libLLVM.so 0x00007f00000004f4\n2  libc.so.6  0x00007f0000000050\n"
            "3  libLLVM.so 0x00007f0000000a0a\n"
            "4  libLLVM.so 0x00007f0000000111 llvm::GVNPass::run(llvm::Function&) + 3\n",
            "0xa0a < llvm::GVNPass::run",
        ),
        ('  File "/a/b/rewrite.py", line 3, in fold\nKeyError: 7', "KeyError in fold (rewrite.py)"),
        ("opt: signal 11", ""),
    ],
)
def test_a_stack_keeps_only_what_names_the_place(log, stack):
    assert stack_of(Failure(Verdict.UPSTREAM_BUG, Kind.CRASH, "", log)) == stack
