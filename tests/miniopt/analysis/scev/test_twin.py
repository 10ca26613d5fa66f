"""The twin beside the real opt, with both held to execution."""

from random import Random

import pytest

import support
from miniopt.analysis.scev import Departure
from miniopt.ir import load_module, print_module
from optdiff.campaign.cases import CaseStream
from optdiff.compare.judge import Judge
from optdiff.model.verdict import Kind, Verdict
from optdiff.targets import resolve

NAME = "scalar-evolution"


def loop(step, test, start="%a", before="", attributes=""):
    return f"""
define void @f(i6 %a, i6 %b) {attributes} {{
entry:
  {before}
  br label %l
l:
  %i = phi i6 [ {start}, %entry ], [ %next, %l ]
  %next = {step}
  {test.replace("; ", chr(10))}
  br i1 %go, label %l, label %done
done:
  ret void
}}"""


def agreed(text):
    outcome = support.judged(NAME, text)
    assert outcome.verdict is Verdict.AGREE, outcome.failures or outcome.note
    assert outcome.outputs["twin"] == outcome.outputs["opt"]
    return outcome.outputs["twin"]


POSITIVE, NEGATIVE = "%s = and i6 %a, 31", "%s = or i6 %a, 32"


@pytest.mark.parametrize(
    ("text", "bounded"),
    [
        (loop("lshr i6 %i, 1", "%go = icmp ne i6 %i, 0"), True),
        (loop("shl i6 %i, 4", "%go = icmp ugt i6 %next, 3"), True),
        (loop("ashr i6 %i, 1", "%go = icmp ne i6 %i, 0", "%s", POSITIVE), True),
        (loop("ashr i6 %i, 2", "%go = icmp ne i6 %i, -1", "%s", NEGATIVE), True),
        (loop("lshr i6 %i, 1", "%p = lshr i6 %i, 3; %go = icmp ne i6 %p, 0"), True),
        (loop("ashr i6 %i, 1", "%go = icmp ne i6 %i, 0"), False),
        (loop("ashr i6 %i, 1", "%go = icmp ne i6 %i, 0", "%s", NEGATIVE), False),
        (
            loop("ashr i6 %i, 1", "%p = lshr i6 %i, 1; %go = icmp ne i6 %p, -1", "%s", NEGATIVE),
            False,
        ),
        (loop("lshr i6 %i, 1", "%p = lshr i6 %next, 1; %go = icmp ne i6 %p, 0"), False),
        (loop("lshr i6 %i, %b", "%go = icmp ne i6 %i, 0"), False),
        (loop("lshr i6 %i, 1", "%go = icmp ne i6 0, %i"), False),
        (loop("lshr i6 %i, 1", "%go = icmp ne i6 %i, 1"), False),
        (loop("udiv i6 %i, 2", "%go = icmp ne i6 %i, 0"), False),
    ],
)
def test_shift_recurrences(text, bounded):
    printed = agreed(text)
    assert ("constant max backedge-taken count is i6 6" in printed) == bounded
    assert "Unpredictable backedge-taken count" in printed


HALF_OF_LARGE = """%half = sdiv i6 %a, 2
  %large = icmp sgt i6 %a, 1
  call void @llvm.assume(i1 %large)"""
TABLE = "@table = constant [3 x ptr] [ptr @table, ptr @table, ptr null]\n"
LOOKUP = "%at = getelementptr ptr, ptr @table, i6 %i; %entry.i = load ptr, ptr %at"


def test_quadratic_counts_are_opts():
    """Simulation is turned off, so that each count comes from the equation."""
    random, functions = Random(1), []
    for number in range(150):
        start, step, growth, bound = (random.randint(-12, 12) for _ in range(4))
        test = f"%go = icmp {random.choice(['ne', 'slt', 'ult', 'sgt'])} i6 %i, {bound}"
        text = loop("add i6 %i, %by", f"%more = add i6 %by, {growth}; {test}", start)
        phi = f"  %by = phi i6 [ {step}, %entry ], [ %more, %l ]\n"
        functions.append(text.replace("  %next =", f"{phi}  %next =").replace("@f", f"@f{number}"))
    outcome = support.judged(NAME, "".join(functions), "-scalar-evolution-max-iterations=0")
    assert not outcome.failures
    assert outcome.outputs["twin"] == outcome.outputs["opt"]
    assert sum(function.fired for function in outcome.functions) > 75


@pytest.mark.parametrize(
    "text",
    [
        loop("add i6 %i, 1", "%go = icmp ne i6 %i, %b"),
        loop("add i6 %i, 3", "%go = icmp ne i6 %i, %b"),
        loop("add nuw i6 %i, 5", "%go = icmp ult i6 %i, %b"),
        loop("add nsw i6 %i, 1", "%go = icmp sle i6 %i, %b"),
        loop("add i6 %i, -1", "%go = icmp sgt i6 %i, %b"),
        loop("add i6 %i, -1", "%go = icmp uge i6 %i, %b", attributes="mustprogress"),
        loop("add i6 %i, 4", "%go = icmp ne i6 %i, %b", attributes="mustprogress"),
        loop("add nuw i6 %i, %b", "%go = icmp ult i6 %i, %a", "0", attributes="mustprogress"),
        loop("mul i6 %i, 3", "%go = icmp ne i6 %i, 17", "1"),
        loop("lshr i6 %i, 1", "%go = icmp ne i6 %i, 0", "9"),
        loop("add i6 %i, %one", "%go = icmp ult i6 %i, %b", "0")
        .replace(
            "  %next =", "  %stays = icmp ult i6 %i, %b\n  %one = zext i1 %stays to i6\n  %next ="
        )
        .replace("i1 %go", "i1 %stays"),
        loop("add i6 %i, 1", "%go = icmp slt i6 %next, %half", "0", HALF_OF_LARGE),
        loop("add i6 %i, 1", "%x = sitofp i6 %i to half; %go = fcmp olt half %x, 4.5", "0"),
        TABLE + loop("add i6 %i, 1", f"{LOOKUP}; %go = icmp ne ptr %entry.i, null", "0"),
        loop(
            "add i6 %i, 1",
            "%x = icmp ult i6 %i, %a; %y = icmp ne i6 %i, %b; %go = select i1 %x, i1 %y, i1 false",
            "0",
        ),
    ],
)
def test_exact_counts(text):
    assert "Loop %l: backedge-taken count is" in agreed(text)


COUNT_DOWN = loop("add nsw i6 %i, -3", "%go = icmp sgt i6 %i, %b")
FALLING_BOUND = loop(
    "add nuw i6 %i, 4",
    "%lower = add nsw i6 %end, -2; %go = icmp ult i6 %i, %end",
    "0",
).replace("  %next =", "  %end = phi i6 [ %a, %entry ], [ %lower, %l ]\n  %next =")
BORROWED = loop(
    "add i6 %i, 6", "%more = add nuw i6 %idle, 6; %go = icmp ult i6 %i, %b", "0"
).replace("  %next =", "  %idle = phi i6 [ 0, %entry ], [ %more, %l ]\n  %next =")
ENDLESS_INNER = """
define void @f(i6 %a, i1 %stay) {
entry:
  br label %outer
outer:
  %i = phi i6 [ 0, %entry ], [ %next, %latch ]
  %first = icmp eq i6 %i, 0
  br i1 %first, label %latch, label %inner
inner:
  br i1 %stay, label %inner, label %latch
latch:
  %next = add nuw i6 %i, 2
  %go = icmp ne i6 %next, %a
  br i1 %go, label %outer, label %done
done:
  ret void
}
"""
CLASSIFY = "-scalar-evolution-classify-expressions=1"


@pytest.mark.parametrize(
    ("text", "departure"),
    [
        (COUNT_DOWN, Departure.COUNT_DOWN),
        (FALLING_BOUND, Departure.FALLING_BOUND),
        (BORROWED, Departure.BORROWED_FLAG),
        (ENDLESS_INNER, Departure.ENDLESS_INNER),
    ],
)
def test_where_llvm_is_wrong_the_twin_is_right_and_names_the_cause(text, departure):
    outcome = support.judged(NAME, text, CLASSIFY)
    found = [(failure.verdict, failure.kind) for failure in outcome.failures]
    assert found == [(Verdict.UPSTREAM_BUG, Kind.WRONG_ANALYSIS)]
    assert departure in {remark.name for remark in outcome.remarks}
    for name, take_out in resolve(NAME).causes.items():
        module = load_module(text)
        take_out(module)
        verdict = support.judged(NAME, print_module(module), CLASSIFY).verdict
        assert (verdict is Verdict.UPSTREAM_BUG) == (name != departure)


@pytest.mark.parametrize("major", support.RELEASES[1:])
def test_check_reports_the_wrong_count_on_every_release(major, tmp_path):
    (tmp_path / "down.ll").write_text(COUNT_DOWN)
    result = support.optdiff("check", tmp_path / "down.ll", "--passes", NAME, "--opt", major)
    assert result.code == 1 and "wrong-analysis" in result.stdout


def test_an_opt_that_understates_a_bound_is_caught(tmp_path):
    opt = tmp_path / "opt"
    opt.touch(0o755)
    opt.write_text(
        f'#!/bin/sh\n{{ "{support.opt().path}" "$@" 2>&1 >&3 |\n'
        'sed "s/is i6 6/is i6 5/" >&2; } 3>&1\n'
    )
    (tmp_path / "shift.ll").write_text(loop("lshr i6 %i, 1", "%go = icmp ne i6 %i, 0"))
    result = support.optdiff("check", tmp_path / "shift.ll", "--passes", NAME, "--opt", opt)
    assert result.code == 1 and "taken 6 times" in result.stdout


@pytest.mark.parametrize(("major", "batches"), [(22, 3), (14, 1)])
def test_generated_cases(major, batches):
    target, opt = resolve(NAME), support.opt(major)
    source, judge = CaseStream(target, opt.dialect, 1), Judge(target, opt)
    outcomes = [o for index in range(batches) for o in judge.batch(source.batch(index))]
    assert not [f for o in outcomes for f in o.failures if f.verdict is Verdict.IMPL_BUG]
    assert not [o.note for o in outcomes if o.verdict is Verdict.UNSUPPORTED]
    assert all(o.remarks for o in outcomes if o.verdict is Verdict.UPSTREAM_BUG)
    fired = sum(o.fired for o in outcomes)
    assert fired >= 0.6 * len(outcomes)
    assert sum(o.matched for o in outcomes) >= (0.95 if major == 22 else 0.8) * fired


def test_a_long_row_of_loops_is_counted_to_its_start():
    blocks = (
        f"l{k}:\n  %i{k} = phi i4 [ 0, %b{k} ], [ %j{k}, %l{k} ]\n  %j{k} = add i4 %i{k}, 1\n"
        f"  %c{k} = icmp ult i4 %j{k}, %n\n  br i1 %c{k}, label %l{k}, label %b{k + 1}\nb{k + 1}:\n"
        for k in range(60)
    )
    body = "".join(f"  br label %l{k}\n{block}" for k, block in enumerate(blocks))
    assert "Unpredictable" not in agreed(f"define void @f(i4 %n) {{\nb0:\n{body}  ret void\n}}")
