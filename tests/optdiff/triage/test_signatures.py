"""The difference between a source and its output names the fault, for titles and for grouping."""

import pytest

import llref
from miniopt.ir import load_module
from optdiff.model.verdict import Failure, Kind, Verdict
from optdiff.targets import resolve
from optdiff.triage.bisect import Bisection
from optdiff.triage.classify.diagnosis import signature_by_shape
from optdiff.triage.hit import Hit
from optdiff.triage.replay import Observation
from optdiff.triage.retesting import Retester
from optdiff.triage.signatures import nans
from optdiff.triage.signatures.change import Change
from optdiff.triage.signatures.repairs import find_repair
from optdiff.triage.store.corpus import Entry
from planted import KNOWN
from support import opt

MASK = "%m = and i8 %x, 7", "%r = call i8 @llvm.fshl.i8(i8 %y, i8 %y, i8 range(i8 0, 8) %m)"
CHOICE = "%c = icmp eq i8 %x, 0", "%r = select i1 %c, i8 1, i8 %y"
COUNT = "%n = call i8 @llvm.ctlz.i8(i8 range(i8 1, 0) %x, i1 false)"
BRANCH = "br i1 %c, label %a, label %b", "a:", "br label %b", "b:"


def module(lines):
    body = "\n".join(lines)
    return load_module(f"define i8 @f(i8 %x, i8 %y) {{\nentry:\n{body}\nret i8 %r\n}}")


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (["%r = add i8 %x, %y"], ["%r = add nsw i8 %x, %y"], "adds `nsw` to `add`"),
        (MASK, [MASK[1].replace("%m", "%x")], "drops `and` but keeps `range` on `fshl`"),
        (
            [CHOICE[0], COUNT, "%r = select i1 %c, i8 8, i8 %n"],
            [COUNT.replace("%n = call", "%r = call range(i8 0, 9)")],
            "drops `icmp eq` and `select` but keeps `range` on `ctlz`",
        ),
        (["%r = sub i8 %x, %y"], ["%r = sub i8 %y, %x"], "swaps the operands of `sub`"),
        (["%r = shl nuw i8 %x, 3"], ["%r = shl nuw i8 %x, 2"], "changes a constant of `shl`"),
        (["%r = sdiv i8 %x, 2"], ["%r = ashr i8 %x, 1"], "replaces `sdiv` with `ashr`"),
        (
            CHOICE,
            [CHOICE[0], *BRANCH, "%r = phi i8 [ 1, %a ], [ %y, %entry ]"],
            "turns `select` into a branch on what may be poison",
        ),
    ],
)
def test_the_words_for_a_wrong_rewrite(before, after, words):
    change = Change(module(before), module(after))
    repair = find_repair(change, Failure(Verdict.UPSTREAM_BUG, Kind.NEW_UB, "f", ""), llref.FUZZ)
    assert (repair.describe(change) if repair else change.describe()) == words


def test_the_last_place_where_a_freeze_helps_names_the_fault():
    logical = module(["%c = icmp eq i8 %x, 0", "%r = select i1 %c, i8 0, i8 %y"])
    steps = "%c = icmp ne i8 %x, 0", "%m = sext i1 %c to i8", "%n = xor i8 %y, 0"
    change = Change(logical, module([*steps, "%r = and i8 %m, %n"]))
    failure = Failure(Verdict.UPSTREAM_BUG, Kind.MORE_POISON, "f", "")
    assert find_repair(change, failure, llref.FUZZ).fault == "lets poison through and"


@pytest.mark.parametrize(("right", "fault"), [("-0.0", nans.FAULT), ("1.0", None)])
def test_an_output_may_be_right_but_for_the_bits_of_a_nan(right, fault):
    source, result = (
        load_module(f"define float @f(float %x) {{\n{body}\n}}")
        for body in ("ret float %x", f"%r = fadd float %x, {right}\nret float %r")
    )
    witness = llref.Input({"x": 0x7FC00000}).to_json()
    failure = Failure(Verdict.UPSTREAM_BUG, Kind.WRONG_VALUE, "f", "", witness)
    repair = find_repair(Change(source, result), failure, llref.FUZZ)
    assert (repair and repair.fault) == fault


def test_a_release_that_fails_in_another_way_is_not_affected():
    finding = Entry.read(KNOWN / "instcombine-200583").as_finding()
    seen = {
        major: Observation(finding.verdict, failure=Failure(finding.verdict, kind, "f", ""))
        for major, kind in (("11", Kind.CRASH), ("12", Kind.NEW_UB))
    }
    affected = Bisection(seen, {}, None, None).noted_in(finding).affected
    assert 12 in affected and 11 not in affected


def key_of(name, text=None, major=22):
    entry = Entry.read(KNOWN / name)
    tester = Retester(resolve(entry.target), opt(major))
    case = type(entry.case)(entry.case.setup, text or entry.case.text)
    return signature_by_shape(tester, Hit(case, tester.alone(case).failures[0])).key


@pytest.mark.parametrize("costly", ["sdiv i8 %x, 3", "call i8 @llvm.ssub.sat.i8(i8 %x, i8 %y)"])
def test_what_makes_a_pass_fire_does_not_split_its_bug(costly):
    text = f"""
        define i8 @f(i8 %x, i8 %y) {{
          %c = icmp samesign ult i8 %x, 3
          %slow = {costly}
          %r = select i1 %c, i8 %slow, i8 %x
          ret i8 %r
        }}"""
    assert key_of("codegenprepare-222309", text) == key_of("codegenprepare-222309")


def test_two_bugs_of_one_pass_that_need_one_repair_stay_apart():
    one, other = (key_of(f"jump-threading-{n}", major=14) for n in ("45301", "unfolded-select"))
    assert "branches on poison" in one and "branches on poison" in other and one != other


def test_a_vector_that_is_built_lane_by_lane_does_not_hide_that_only_a_nan_varies():
    lanes = (
        "%a = insertelement <2 x float> poison, float %x, i64 0\n"
        "%b = insertelement <2 x float> %a, float %x, i64 1\n"
    )
    source, result = (
        load_module(f"define <2 x float> @f(float %x) {{\n{lanes}{end}\n}}")
        for end in (
            "ret <2 x float> %b",
            "%r = fmul <2 x float> %b, splat (float 1.0)\nret <2 x float> %r",
        )
    )
    witness = llref.Input({"x": 0x7FC00000}).to_json()
    failure = Failure(Verdict.UPSTREAM_BUG, Kind.WRONG_VALUE, "f", "", witness)
    assert nans.only_varies_nans(Change(source, result), failure, llref.FUZZ)
