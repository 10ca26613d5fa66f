"""`--baseline` drops a failure only where the other build has that very failure."""

from dataclasses import replace
from pathlib import Path

import pytest

from optdiff.compare.baseline import Baseline
from optdiff.compare.judge import Judge
from optdiff.model.case import Case
from optdiff.targets import resolve
from support import opt, optdiff, wrapper

BRANCHES = """\
define i8 @f(i1 noundef %c, i8 noundef %x) {
  %a = xor i8 %x, 5
  %b = ashr i8 %x, 2
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}
"""
XOR, ASHR = "-e 's/= xor/= or/'", "-e 's/= ashr/= lshr/'"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.ll").write_text(BRANCHES)


def build(name, **faults):
    return wrapper(Path(name).absolute(), **faults)


def check(new, old, *more, passes="dce"):
    builds = "--opt", new, "--baseline", old
    return optdiff("check", "f.ll", "-p", passes, *builds, "--no-corpus", "--json", *more)


@pytest.mark.parametrize("shared", [XOR, ASHR])
def test_a_shared_bug_hides_no_other_in_its_function(shared):
    run = check(build("new", after=f"sed {XOR} {ASHR}"), build("old", after=f"sed {shared}"))
    assert run.code == 1


def test_a_crash_is_shared_only_with_a_crash_at_the_same_place():
    def crashing(name, message):
        fail = f'echo "LLVM ERROR: {message}" >&2; kill -ABRT $$'
        return build(name, before=f'grep -q ashr "$input" && {{ {fail}; }}')

    new = crashing("new", "no room")
    assert check(new, crashing("same", "no room")).code == 0
    assert check(new, crashing("other", "no time")).code == 1
    assert (
        check(new, build("hangs", before='grep -q ashr "$input" && sleep 9'), "--timeout", 0.3).code
        == 1
    )


def test_a_baseline_that_crashes_on_one_case_still_serves_the_rest_of_a_batch():
    new = build("new", after=f"sed {XOR}")
    old = build(
        "old", before='grep -q "mul i8 %x, 93" "$input" && kill -SEGV $$', after=f"sed {XOR}"
    )
    target, other = resolve("dce"), "define i8 @g(i8 %x) {\n  %r = mul i8 %x, 93\n  ret i8 %r\n}\n"
    cases = [Case(target.setup(opt().dialect), text) for text in (BRANCHES, other)]
    judge = Judge(target, replace(opt(), path=new), baseline=Baseline(replace(opt(), path=old)))
    shared, _ = judge.batch(cases)
    assert (shared.verdict, shared.failures) == ("upstream-bug", ())


@pytest.fixture
def host():
    """An opt that is wrong with a plugin, which brings the pass `mine` and the flag `-mine-x`."""
    Path("Mine.so").touch()
    loads = 'edit=; case "$*" in *Mine.so*) edit="s/= xor/= or/"; set -- -S ;; esac'
    return build("host", before=loads, after='sed "$edit"')


@pytest.mark.parametrize("passes", ["dce", "mine"])
def test_the_plugin_under_test_is_loaded_on_one_side_only(host, passes):
    flags = "--opt-flag=-load-pass-plugin=Mine.so", "--opt-flag=-mine-x"
    assert check(host, host, *flags, passes=passes).code == 1
    both = *flags, "--baseline-flag=-load-pass-plugin=Mine.so"
    assert check(host, host, *both, passes=passes).code == 0


def test_fuzz_gives_the_baseline_its_own_flags(host):
    command = "fuzz", "dce", "--seeds", "f.ll", "--cases", 1, "-j", 1, "--no-corpus"
    command += "--opt", host, "--baseline", host, "--opt-flag=-load-pass-plugin=Mine.so"
    assert optdiff(*command).code == 1
    same = optdiff(*command, "--baseline-flag=-load-pass-plugin=Mine.so")
    assert same.code == 3 and "the patch acted on no case" in same.stdout


def test_a_wrong_baseline_flag_is_an_error():
    assert "-no-such-flag" in check(22, 22, "--baseline-flag=-no-such-flag").stderr
    run = optdiff("check", "f.ll", "-p", "dce", "--baseline-flag=-debugify")
    assert run.code == 2 and "needs --baseline" in run.stderr


def test_outputs_that_differ_are_no_failure_if_each_failing_input_is_shared():
    old = build("old", after=f"sed {XOR}")
    harmless = "-e 's/ashr i8 %x, 2/ashr i8 %x, 1\\n  %b = ashr i8 %half, 1/' -e 's/%b =/%half =/'"
    new = build("new", after=f"sed {XOR} {harmless}")
    assert check(new, 22).code == 1
    run = check(new, old)
    [row] = run.json["functions"]
    assert (run.code, row["verdict"], row["failures"]) == (0, "upstream-bug", [])
    assert "gets it wrong too" in row["note"]


TWO_LOOPS = """\
define void @f(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %i = phi i8 [ 0, %entry ], [ %i.next, %a ]
  %i.next = add i8 %i, 1
  %a.done = icmp eq i8 %i, 5
  br i1 %a.done, label %end, label %a
b:
  %j = phi i8 [ 0, %entry ], [ %j.next, %b ]
  %j.next = add i8 %j, 1
  %b.done = icmp eq i8 %j, 7
  br i1 %b.done, label %end, label %b
end:
  ret void
}
"""
FIVE, SEVEN = "-e 's/%i, 5/%i, 4/'", "-e 's/%j, 7/%j, 6/'"


@pytest.mark.parametrize(("shared", "own"), [(FIVE, "%b"), (SEVEN, "%a")])
def test_a_shared_wrong_trip_count_hides_none_on_another_input(shared, own):
    def miscounting(name, edits):
        return build(name, before=f'sed -i {edits} "$input"')

    Path("f.ll").write_text(TWO_LOOPS)
    new, old = miscounting("new", f"{FIVE} {SEVEN}"), miscounting("old", shared)
    [row] = check(new, old, passes="scalar-evolution").json["functions"]
    [failure] = row["failures"]
    assert f"Loop {own}:" in failure["detail"]
    assert check(old, old, passes="scalar-evolution").code == 0
