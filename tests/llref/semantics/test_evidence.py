"""An answer says how much was checked, and claims no more than that."""

from dataclasses import replace

import pytest

import llref
from llref import Answer
from pair_checks import SEARCHING, check

HASHED = (
    "%h = mul i64 %x, %x; %c = icmp eq i64 %h, 12345678987654321; br i1 %c, label %b0, label %out"
)


def behind(guard, count, result="0"):
    """A function with a chain of blocks that only some inputs enter."""
    chain = "".join(f"b{n}:; br label %b{n + 1}; " for n in range(count - 1))
    return f"i64 @f(i64 %x, ptr %p) {{ entry:; {guard}; {chain}b{count - 1}:; ret i64 {result}; out:; ret i64 0 }}"


def test_a_function_is_inconclusive_if_most_of_its_blocks_never_ran():
    result = check(behind(HASHED, 5), behind(HASHED, 5))
    assert result.answer is Answer.INCONCLUSIVE
    assert (result.coverage.reached, result.coverage.blocks) == (2, 7)
    assert "`br i1 %c, label %b0, label %out`" in result.note
    assert result.describe().endswith("2 of 7 blocks reached, not %b0, %b1, %b2 and 2 more")
    assert check(behind(HASHED, 5), behind(HASHED, 5), llref.FUZZ).answer is Answer.TESTED


def test_a_function_is_inconclusive_if_nothing_that_changed_ran():
    assert check(behind(HASHED, 1), behind(HASHED, 1)).answer is Answer.TESTED
    result = check(behind(HASHED, 1), behind(HASHED, 1, "1"))
    assert result.answer is Answer.INCONCLUSIVE
    assert result.note.startswith("nothing that changed ran")


def test_blocks_that_a_proof_shows_to_be_dead_do_not_count():
    text = behind("%c = icmp ult i8 %x, 0; br i1 %c, label %b0, label %out", 5).replace(
        "i64 %x, ptr %p", "i8 %x"
    )
    result = check(text, text)
    assert result.answer is Answer.PROVED
    assert "`undef` arguments" in result.note
    assert (result.coverage.reached, result.coverage.blocks) == (2, 2)


def test_inputs_are_varied_until_they_pass_a_series_of_checks_on_memory():
    checks = "".join(
        f"c{n}:; %a{n} = getelementptr i32, ptr %s, i64 {n}; %v{n} = load i32, ptr %a{n}; "
        f"%t{n} = icmp eq i32 %v{n}, {1000 * n + 42}; br i1 %t{n}, label %c{n + 1}, label %out; "
        for n in range(6)
    )
    guard = f"%s = load ptr, ptr %p; br label %c0; {checks}c6:; br label %b0"
    pair = behind(guard, 1), behind(guard, 1, "1")
    assert check(*pair, llref.FUZZ).answer is Answer.TESTED
    assert "i32 5042 at byte 20" in check(*pair).counterexample.describe()


def test_the_solver_reaches_a_block_behind_memory_but_claims_no_full_search():
    guard = "%v = load i32, ptr %p; %h = mul i32 %v, 2654435761; %c = icmp eq i32 %h, 99; br i1 %c, label %b0, label %out"
    assert check(behind(guard, 3), behind(guard, 3)).answer is Answer.INCONCLUSIVE
    result = check(behind(guard, 3), behind(guard, 3), replace(SEARCHING, solver_seconds=30))
    assert (result.answer, result.coverage.unreached) == (Answer.TESTED, ())
    assert "solver" not in result.note


def test_a_loop_over_a_long_argument_is_run_to_its_end():
    loop = """i8 @f(ptr %p) {{ e:; br label %l; l:; %i = phi i64 [0, %e], [%n, %l]; %s = phi i8 [0, %e], [%t, %l]
        %g = getelementptr inbounds i8, ptr %p, i64 %i; %v = load i8, ptr %g; %t = xor i8 %s, %v
        %n = add i64 %i, 1; %c = icmp eq i64 %n, {}; br i1 %c, label %x, label %l; x:; ret i8 %t }}"""
    assert check(loop.format(256), loop.format(256)).answer is Answer.TESTED
    assert check(loop.format(256), loop.format(255)).answer is Answer.REFUTED


def test_a_run_that_stops_in_a_call_does_not_vouch_for_the_rest_of_its_block():
    body = "void @f() {{ call void @any(); {}ret void }}"
    result = check(body.format(""), body.format('call void asm "", ""(); '))
    assert result.answer is Answer.UNSUPPORTED
    assert "inline assembly" in result.note


def test_runs_on_which_only_the_target_is_unclear_are_no_pass():
    plain = "i8 @f() { %p = alloca [1 x i8]; store i8 1, ptr %p; %v = load i8, ptr %p; ret i8 %v }"
    scoped = plain.replace("i8 1, ptr %p", "i8 1, ptr %p, !alias.scope !0").replace(
        "i8, ptr %p", "i8, ptr %p, !noalias !0"
    )
    result = check(plain, scoped + "; !0 = !{!1}; !1 = distinct !{!1, !2}; !2 = distinct !{!2}")
    assert result.answer is Answer.INCONCLUSIVE
    assert "the target cannot be followed at `%v = load" in result.note


@pytest.mark.parametrize(
    ("source", "is_proved"),
    [
        ("i64 @f(i64 %x) { %z = and i64 %x, 0; %r = udiv i64 1, %z; ret i64 %r }", True),
        ("i64 @f(i64 %x) { store i64 %x, ptr null; ret i64 0 }", True),
        # Each of these is defined for some caller that the inputs do not have.
        ("i64 @f(ptr %p) { store i8 0, ptr %p, align 4294967296; %q = getelementptr i8, ptr %p, i64 1099511627776; store i8 0, ptr %q; ret i64 0 }", False),
        ("i64 @f(i64 %x) { %v = load i8, ptr @g, align 64; ret i64 0 }", False),
        ("i64 @f(i64 %x) { store i64 %x, ptr addrspace(1) null; ret i64 0 }", False),
    ],
)  # fmt: skip
def test_a_source_that_is_never_defined_proves_the_refinement_but_passes_nothing(source, is_proved):
    target = source.partition("{")[0] + "{ unreachable }"
    result = check(source, target, replace(SEARCHING, solver_seconds=30))
    assert result.answer is (Answer.PROVED if is_proved else Answer.INCONCLUSIVE)
    assert result.note.startswith("nothing was tested") == is_proved
    assert not result.has_passed


def test_runs_that_all_end_early_are_described():
    text = "void @f(ptr %p) { call ptr @__memset_chk(ptr %p, i32 0, i64 9, i64 8); ret void }"
    result = check(text, text, declarations="declare ptr @__memset_chk(ptr, i32, i64, i64)\n")
    assert result.answer is Answer.INCONCLUSIVE
    assert "aborts at `" in result.note


def test_a_source_that_runs_too_long_is_compared_up_to_its_last_event():
    text = """void @f() {{ e:; br label %l; l:; %i = phi i64 [0, %e], [%n, %l], [0, %x]; %n = add i64 %i, 1
        %c = icmp eq i64 %n, 3000; br i1 %c, label %x, label %l
        x:; store i32 {}, ptr @g; call void @any(); br label %l }}"""
    effort = replace(SEARCHING, samples=8, fuel=8000)
    assert check(text.format(1), text.format(1), effort).has_passed
    assert check(text.format(1), text.format(2), effort).answer is Answer.REFUTED
