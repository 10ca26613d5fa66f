"""Each rule of refinement, with a pair that keeps it and a pair that breaks it."""

from dataclasses import replace

import pytest

import llref
from llref import Answer, Input
from miniopt.ir import load_module

OUTSIDE = """
@g = global i8 0
@hidden = internal global i8 0
declare void @effect(i8)
declare void @look(ptr)
declare i8 @pure(i8) memory(none) nounwind willreturn
declare i8 @next()
"""
COUNT = "e:\nbr label %l\nl:\n%i = phi i8 [0, %e], [%j, %l]\n%j = add i8 %i, {}\n"
COUNT += "%c = icmp eq i8 %i, %x\nbr i1 %c, label %out, label %l\nout:\nret i8 %x"
HOLDS = None


def check(source, target, header="i8 @f(i8 %x)", effort=llref.FUZZ, after=None, hints=()):
    texts = (
        f"{OUTSIDE}define {head} {{\n{body.replace('; ', chr(10))}\n}}"
        for head, body in ((header, source), (after or header, target))
    )
    return llref.check_refinement(*(load_module(t).function("f") for t in texts), effort, hints)


def kind_of(result):
    if result.answer in (Answer.PROVED, Answer.TESTED):
        return HOLDS
    return result.counterexample.kind if result.counterexample else result.answer


@pytest.mark.parametrize(
    ("source", "target", "forward", "backward"),
    [
        ("ret i8 %x", "%r = or i8 %x, 1; ret i8 %r", "wrong-value", "wrong-value"),
        ("%r = add nsw i8 %x, 1; ret i8 %r", "%r = add i8 %x, 1; ret i8 %r", HOLDS, "more-poison"),
        ("%r = and i8 %x, 0; ret i8 %r", "ret i8 0", HOLDS, "more-poison"),
        ("%r = udiv i8 1, %x; ret i8 poison", "ret i8 poison", HOLDS, "new-ub"),
        ("ret i8 %x", "%r = freeze i8 %x; ret i8 %r", HOLDS, "more-poison"),
        ("ret i8 undef", "ret i8 7", HOLDS, "wrong-value"),
        (COUNT.format(2), COUNT.format(1), HOLDS, "non-termination"),
        ("store i8 poison, ptr @g; ret i8 0", "ret i8 0", HOLDS, "more-poison"),
        ("store i8 0, ptr @g; ret i8 0", "ret i8 0", "wrong-value", "wrong-value"),
        ("store i8 1, ptr @hidden; ret i8 0", "ret i8 0", HOLDS, HOLDS),
        ("%r = load volatile i8, ptr @hidden; ret i8 0", "ret i8 0", "wrong-value", "wrong-value"),
        ("%r = call i8 @pure(i8 %x); ret i8 0", "ret i8 0", HOLDS, "new-ub"),
        ("%r = call i8 @next(); ret i8 0", "ret i8 0", "wrong-value", "wrong-value"),
        (
            "call void @effect(i8 poison); ret i8 0",
            "call void @effect(i8 3); ret i8 0",
            *(HOLDS, "more-poison"),
        ),
        (
            "%a = call i8 @next(); %b = call i8 @next(); ret i8 %a",
            "%a = call i8 @next(); %b = call i8 @next(); ret i8 %b",
            *("wrong-value", "wrong-value"),
        ),
        (
            "store i8 1, ptr @g; call void @effect(i8 0); store i8 2, ptr @g; ret i8 0",
            "call void @effect(i8 0); store i8 2, ptr @g; ret i8 0",
            *("wrong-value", "wrong-value"),
        ),
        (
            "%r = udiv i8 1, %x; call void @effect(i8 0); ret i8 %r",
            "call void @effect(i8 0); %r = udiv i8 1, %x; ret i8 %r",
            *(HOLDS, "new-ub"),
        ),
        (
            "%p = alloca i8; store i8 1, ptr %p; call void @look(ptr %p); ret i8 0",
            "%q = alloca i64; %p = alloca i8; store i8 1, ptr %p; call void @look(ptr %p); ret i8 0",
            *(HOLDS, HOLDS),
        ),
        (
            "%p = alloca i8; call void @look(ptr %p); ret i8 0",
            "%p = alloca i8; store i8 1, ptr %p; call void @look(ptr %p); ret i8 0",
            *(HOLDS, "wrong-value"),
        ),
    ],
)
def test_both_ways(source, target, forward, backward):
    assert kind_of(check(source, target)) == forward
    assert kind_of(check(target, source)) == backward


WIDE = "%f = {}; %g = {}; %r = trunc i64 %g to i8; ret i8 %r"
CHOICE = "%c = freeze i1 poison; br i1 %c, label %a, label %b; a:; ret i8 {}; b:; ret i8 {}"


@pytest.mark.parametrize(
    ("source", "target", "refuted"),
    [
        (CHOICE.format(1, 2), "ret i8 1", False),
        (CHOICE.format(1, 2), "ret i8 2", False),
        (CHOICE.format(1, 2), "ret i8 3", True),
        ("ret i8 1", CHOICE.format(2, 1), True),
        ("ret i8 1", CHOICE.format(1, 2), True),
        ("%f = freeze i8 poison; ret i8 %f", "ret i8 77", False),
        ("%f = freeze i8 poison; %r = shl i8 %f, 1; ret i8 %r", "ret i8 76", False),
        ("%f = freeze i8 poison; %r = shl i8 %f, 1; ret i8 %r", "ret i8 77", True),
        ("%f = freeze i8 poison; %r = add nsw i8 %f, 1; ret i8 %r", "ret i8 poison", False),
        ("%f = freeze i8 poison; %d = add i8 %f, 9; %r = udiv i8 1, %d; ret i8 0", "unreachable", False),
        ("%p = alloca i8; %r = ptrtoint ptr %p to i8; ret i8 %r", "ret i8 99", False),
        (WIDE.format("freeze i64 poison", "mul i64 %f, 3"), "ret i8 77", False),
        (WIDE.format("freeze i64 poison", "mul i64 %f, 6"), "ret i8 77", True),
        (WIDE.format("freeze i64 poison", "sub i64 %f, %f"), "ret i8 77", True),
        (WIDE.format("xor i64 undef, 1", "sub i64 %f, %f"), "ret i8 77", False),
        (WIDE.format("xor i64 undef, 1", "add i64 %f, 1"), "ret i8 undef", False),
        (WIDE.format("xor i64 undef, 1", "or i64 %f, 1"), "ret i8 undef", True),
        (WIDE.format("xor i64 undef, 1", "add i64 %f, 1"), "ret i8 poison", True),
        (WIDE.format("xor i64 undef, 1", "add nsw i64 %f, 1"), "ret i8 poison", False),
        (WIDE.format("freeze i64 poison", "udiv i64 0, %f"), "ret i8 77", False),
    ],
)  # fmt: skip
def test_a_choice_in_the_source_never_raises_an_alarm(source, target, refuted):
    result = check(source, target, "i8 @f()", replace(llref.THOROUGH, solver_seconds=0))
    assert (result.answer is Answer.REFUTED) == refuted


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("ptr %p, ptr %q)", "ptr %p, ptr %q)", "wrong-value"),
        ("ptr noalias %p, ptr %q)", "ptr noalias %p, ptr %q)", HOLDS),
        ("ptr noalias %p, ptr %q)", "ptr noalias readonly %p, ptr %q)", "new-ub"),
        ("ptr noalias %p, ptr %q)", "ptr noalias %p, ptr %q) memory(read)", "new-ub"),
        ("ptr noalias %p, ptr %q)", "ptr noalias initializes((0, 1)) %p, ptr %q)", HOLDS),
        ("ptr noalias %p, ptr %q)", "ptr noalias initializes((0, 2)) %p, ptr %q)", "new-ub"),
        ("ptr noalias %p, ptr %q)", "ptr noalias align 2 %p, ptr %q)", "new-ub"),
        ("ptr noalias %p, ptr %q)", "ptr noalias %p, ptr %q) noreturn", "new-ub"),
        ("ptr noalias %p, ptr %q)", "ptr noalias %p, ptr %q) speculatable", "unsupported"),
    ],
)
def test_pointer_arguments_and_their_attributes(before, after, expected):
    stores = "store i8 1, ptr %p; store i8 2, ptr %q; "
    source, target = stores + "%r = load i8, ptr %p; ret i8 %r", stores + "ret i8 1"
    assert kind_of(check(source, target, f"i8 @f({before}", after=f"i8 @f({after}")) == expected


def test_an_attribute_on_an_unused_argument_counts():
    assert kind_of(check("ret i8 0", "ret i8 0", after="i8 @f(i8 noundef %x)")) == "new-ub"


def test_a_source_that_breaks_its_promise_is_no_evidence():
    result = check("%r = load i8, ptr @g; ret i8 %r", "ret i8 5", "i8 @f() memory(none)")
    assert result.answer is Answer.INCONCLUSIVE
    assert "memory" in result.describe()


def test_a_slow_target_is_not_an_endless_one():
    slow = COUNT.format(1).replace("i8 [", "i16 [").replace("add i8", "add i16")
    assert kind_of(check("ret i8 %x", slow.replace("i8 %i, %x", "i16 %i, -1"))) == HOLDS


def test_only_full_cover_is_a_proof():
    assert check("ret i8 %x", "ret i8 %x").answer is Answer.PROVED
    assert check("ret i32 %x", "ret i32 %x", "i32 @f(i32 %x)").answer is Answer.TESTED
    assert check(COUNT.format(2), COUNT.format(2)).answer is Answer.TESTED
    assert check(*["%r = load i8, ptr @g; ret i8 %r"] * 2).answer is Answer.TESTED
    assert check("unreachable", "ret i8 0").answer is Answer.INCONCLUSIVE
    hidden = "%f = freeze i8 poison; %c = icmp eq i8 %f, 93; %r = zext i1 %c to i8; ret i8 %r"
    assert check("ret i8 0", hidden, "i8 @f()").answer is Answer.TESTED
    assert check("ret i8 0", hidden, "i8 @f()", llref.THOROUGH).answer is Answer.REFUTED


def test_the_solver_finds_a_needle_in_a_loop():
    loop = """e:; br label %l; l:; %i = phi i8 [0, %e], [%j, %l]; %h = phi i32 [%x, %e], [%k, %l]
        %k = mul i32 %h, 2654435761; %j = add i8 %i, 1; %c = icmp eq i8 %j, 3
        br i1 %c, label %out, label %l; out:; %r = icmp eq i32 %k, 123456789; ret i1 {}"""
    pair = loop.format("%r"), loop.format("false"), "i1 @f(i32 %x)"
    patient = replace(llref.THOROUGH, solver_seconds=30)
    assert check(*pair).answer is Answer.TESTED
    x = check(*pair, patient).counterexample.input.values["x"]
    assert x * 2654435761**3 % 2**32 == 123456789
    assert check(pair[0], pair[0], pair[2], patient).note.startswith("proved by the solver")


def test_a_counterexample_shows_the_input_both_results_and_the_cause():
    result = check("%r = add i8 %x, 1; ret i8 %r", "%r = add nsw i8 %x, 1; ret i8 %r")
    words = result.counterexample.describe()
    for part in ("%x = i8 127", "returns i8 -128", "returns poison", "`%r = add nsw i8 %x, 1`"):
        assert part in words


def test_the_first_failing_hint_is_reported():
    hints = [Input({"x": value}) for value in (0, 200, 1)]
    assert check("ret i8 %x", "ret i8 0", hints=hints).counterexample.input == hints[1]


@pytest.mark.parametrize(
    ("first", "second", "nodes"),
    [
        ("!alias.scope !0", "!noalias !0", "!0 = !{!1}; !1 = distinct !{!1, !2}; !2 = distinct !{!2}"),
        (
            *("!tbaa !0", "!tbaa !1"),
            '!0 = !{!2, !2, i64 0}; !1 = !{!3, !3, i64 0}; !2 = !{!"a", !4}; !3 = !{!"b", !4}; !4 = !{}',
        ),
    ],
)  # fmt: skip
def test_an_input_that_breaks_alias_metadata_is_no_evidence(first, second, nodes):
    def function(result):
        text = f"""define i8 @f(ptr %p, ptr %q) {{; store i8 1, ptr %p, {first}
            store i8 2, ptr %q, {second}; %r = load i8, ptr %p, {first}; ret i8 {result}; }}; {nodes}"""
        return load_module(text.replace("; ", "\n")).function("f")

    assert llref.check_refinement(function("%r"), function("1")).answer is Answer.TESTED
    assert llref.check_refinement(function("%r"), function("2")).answer is Answer.REFUTED
