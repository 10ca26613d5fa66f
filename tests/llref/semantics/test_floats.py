"""What may and may not be done to floating-point code."""

from dataclasses import replace

import pytest

import llref
import support
from llref import Answer
from miniopt.context import UsageError
from miniopt.ir import load_module
from pair_checks import FAILS, HOLDS, SEARCHING, check, function, verdict

QNAN, NEGATIVE_QNAN, PAYLOAD, SNAN = "0x7FF8000000000000", "0xFFF8000000000000", "0x7FFC000000000000", "0x7FF4000000000000"  # fmt: skip
HEADER = "float @f(float %x, float %y, ptr %p)"
NAN = "%r = fdiv float 0.0, 0.0"
STORED = "store float %r, ptr %p; ret float 0.0"
FMULADD = "%r = call float @llvm.fmuladd(float %x, float %x, float %y)"


def body(code, header=HEADER):
    return f"{header} {{ {code if 'ret ' in code else code + '; ret float %r'} }}"


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        # A NaN result is any of a set, and nothing else.
        (NAN, f"ret float {QNAN}", HOLDS),
        (NAN, f"ret float {NEGATIVE_QNAN}", HOLDS),
        (NAN, f"ret float {PAYLOAD}", FAILS),
        (NAN, "ret float 1.0", FAILS),
        (NAN, "ret float poison", FAILS),
        (f"ret float {QNAN}", NAN, FAILS),
        (f"%r = fadd float {SNAN}, 1.0", f"ret float {PAYLOAD}", HOLDS),
        (f"%r = fadd float {PAYLOAD}, 1.0", f"ret float {SNAN}", FAILS),
        ("%r = fmul float %x, 1.0", "ret float %x", HOLDS),
        ("ret float %x", "%r = fmul float %x, 1.0", FAILS),
        ("%r = fadd float %x, %y", "%r = fadd float %y, %x", HOLDS),
        ("%r = fsub float -0.0, %x", "%r = fneg float %x", HOLDS),
        ("%r = fneg float %x", "%r = fsub float -0.0, %x", FAILS),
        ("%r = fdiv float %x, %x", "ret float 1.0", FAILS),
        ("%n = fdiv float 0.0, 0.0; %r = call float @llvm.fabs(float %n)", f"ret float {NEGATIVE_QNAN}", FAILS),
        ("%n = fdiv float 0.0, 0.0; %b = bitcast float %n to i32; %h = lshr i32 %b, 30; %r = uitofp i32 %h to float", "ret float 2.0", FAILS),
        (f"{NAN}; {STORED}", f"store float {NEGATIVE_QNAN}, ptr %p; ret float 0.0", HOLDS),
        (f"{NAN}; {STORED}", "store float 1.0, ptr %p; ret float 0.0", FAILS),
        (f"{NAN}; {STORED}", "store float 0x7FF0000000000000, ptr %p; ret float 0.0", FAILS),
        (f"{NAN}; store float %r, ptr %p; %l = load float, ptr %p; ret float %l", f"store float {QNAN}, ptr %p; ret float 1.0", FAILS),
        # Zeros
        ("%r = fadd float %x, -0.0", "ret float %x", HOLDS),
        ("%r = fadd float %x, 0.0", "ret float %x", FAILS),
        ("%r = fadd nsz float %x, 0.0", "ret float %x", HOLDS),
        ("%r = call float @llvm.fabs(float %x)", "%r = call nsz float @llvm.fabs(float %x)", HOLDS),
        ("%r = fadd float %x, %y", "%r = fadd nsz float %x, %y", FAILS),
        ("%z = fmul nsz float %x, %y; %r = fadd float %z, 0.0", "%r = fmul nsz float %x, %y", FAILS),
        ("%z = fmul nsz float %x, 0.0; %r = fdiv float 1.0, %z", "%z = fmul float %x, -0.0; %r = fdiv float 1.0, %z", HOLDS),
        ("%r = call float @llvm.minnum(float 0.0, float -0.0)", "ret float 0.0", HOLDS),
        ("%r = call float @llvm.minimum(float 0.0, float -0.0)", "ret float 0.0", FAILS),
        # Poison
        ("%r = fdiv nnan float %x, %x", "ret float 1.0", HOLDS),
        ("%r = fneg float %x", "%r = fneg nnan float %x", FAILS),
        ("%r = fmul float %x, %y", "%r = fmul ninf float %x, %y", FAILS),
        ("%r = select nnan i1 true, float %x, float %y", "%r = select nnan i1 true, float %x, float 0.0", HOLDS),
        ("br label %b; b: %r = phi float [ %x, %0 ]", "br label %b; b: %r = phi nnan float [ %x, %0 ]", FAILS),
        ("%r = call float @llvm.fabs(float %x)", "%r = call nofpclass(ninf nnorm nsub nzero) float @llvm.fabs(float %x)", HOLDS),
        ("%r = call float @llvm.fabs(float %x)", "%r = call nofpclass(sub) float @llvm.fabs(float %x)", FAILS),
        # Rewrites
        ("%s = fadd reassoc nsz float %x, %y; %r = fsub reassoc nsz float %s, %y", "ret float %x", HOLDS),
        ("%s = fadd float %x, %y; %r = fsub float %s, %y", "ret float %x", FAILS),
        ("%r = fadd reassoc float %x, %y", "%r = fadd reassoc nnan float %x, %y", FAILS),
        (FMULADD, "%r = call float @llvm.fma(float %x, float %x, float %y)", HOLDS),
        (FMULADD, "%m = fmul float %x, %x; %r = fadd float %m, %y", HOLDS),
        ("%r = call float @llvm.fma(float %x, float %x, float %y)", FMULADD, FAILS),
        # The caller's memory has the special values too.
        ("%l = load float, ptr %p; %r = fadd float %l, 0.0", "%r = load float, ptr %p", FAILS),
        ("%l = load float, ptr %p; %c = fcmp ogt float %l, 12.5; %r = uitofp i1 %c to float", "%l = load float, ptr %p; %c = fcmp oge float %l, 12.5; %r = uitofp i1 %c to float", FAILS),
    ],
)  # fmt: skip
def test_pairs(source, target, expected):
    assert verdict(body(source), body(target)) == expected


def declaring(declaration, code):
    """`function` writes `define` before each part, so the declaration follows an empty helper."""
    return f"void @helper() {{ ret void }}; declare {declaration} | {body(code)}"


def test_an_unknown_function_returns_special_values():
    call = "%v = call float @get.float()"
    source, target = (
        declaring("float @get.float()", f"{call}; %c = fcmp {predicate} float %v, 1.0; %r = uitofp i1 %c to float")
        for predicate in ("olt", "ult")
    )  # fmt: skip
    assert "gives float" in check(source, target).counterexample.describe()


def test_an_exact_library_function_is_computed():
    source = declaring("float @floorf(float)", "%r = call float @floorf(float %x)")
    assert verdict(source, body("%r = call float @llvm.floor(float %x)")) == HOLDS
    assert verdict(source, body("%r = call float @llvm.trunc(float %x)")) == FAILS
    source = declaring("float @fminf(float, float)", "%r = call float @fminf(float %x, float %y)")
    assert verdict(source, body("%r = call nsz float @llvm.minnum(float %x, float %y)")) == HOLDS


@pytest.mark.parametrize(
    "code",
    [
        "%s = call float @sinf(float 0.0)",
        "%s = call float @llvm.sin(float 0.0)",
        "%w = fpext float %x to fp128; %s = fptrunc fp128 %w to float",
    ],
)
def test_what_is_not_modelled_costs_only_its_own_path(code):
    branch = "%c = fcmp olt float %y, 0.0; br i1 %c, label %odd, label %plain"
    source = declaring(
        "float @sinf(float)", f"{branch}; odd: {code}; ret float %s; plain: ret float %y"
    )
    assert not check(
        source, body(f"{branch}; odd: ret float 0.0; plain: ret float %y")
    ).counterexample
    assert verdict(source, body(f"{branch}; odd: ret float 0.0; plain: ret float %x")) == FAILS


def test_an_inexact_value_ends_only_the_runs_that_select_it():
    code = "%c = fcmp olt float %y, 0.0; %s = call float @llvm.{}(float %x); %t = fneg float %s; %r = select i1 %c, float %t, float {}"
    source = body(code.format("sin", "%y"))
    result = check(source, body(code.format("cos", "%y")))
    assert (
        result.answer is Answer.TESTED and "no run went past the intrinsic llvm.cos" in result.note
    )
    assert verdict(source, body(code.format("sin", "%x"))) == FAILS
    assert (
        check(*(body(f"%r = call float @llvm.{name}(float %x)") for name in ("sin", "cos"))).answer
        is Answer.UNSUPPORTED
    )


def test_subnormals_are_no_evidence_where_they_may_be_flushed():
    source = "%c = call i1 @llvm.is.fpclass(float %x, i32 240); %r = uitofp i1 %c to float"
    target = "%c = fcmp oeq float %x, 0.0; %r = uitofp i1 %c to float"
    flushing = f'{HEADER} "denormal-fp-math"="preserve-sign"'
    assert verdict(body(source, flushing), body(target, flushing)) == HOLDS
    assert verdict(body(source), body(target)) == FAILS


SUM = """
define float @f(ptr %p, i64 %n) {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %sum = phi float [ 0.0, %start ], [ %more, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %item = load float, ptr %at
  %more = fadd float %sum, %item
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %loop, !llvm.loop !0
end:
  ret float %more
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 WIDTH}
"""


def test_a_sum_may_be_reordered_only_where_vectorization_is_forced():
    hinted, plain = (SUM.replace("WIDTH", width) for width in ("4", "0"))
    vectorized = load_module(support.run_opt(hinted, "-S", "-passes=loop-vectorize")).function("f")
    answers = [
        llref.check_refinement(load_module(text).function("f"), vectorized, SEARCHING).answer
        for text in (hinted, plain)
    ]
    assert answers == [Answer.TESTED, Answer.REFUTED]
    forcing = (
        "--passes",
        "loop-vectorize",
        "--opt-flag=-force-vector-width=4",
        "--solver-timeout",
        0,
    )
    run = support.optdiff("check", "-", "--no-corpus", *forcing, stdin=plain)
    assert run.code == 0 and "unchanged" not in run.stdout


def test_a_vector_variant_is_not_taken_for_another_callee():
    text = """
    declare float @one(float) memory(none)
    declare <1 x float> @all(<1 x float>)
    define float @source(float %x) {
      %r = call float @one(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N1v_one(all)"
      ret float %r
    }
    define float @target(float %x) {
      %v = bitcast float %x to <1 x float>
      %w = call <1 x float> @all(<1 x float> %v)
      %r = bitcast <1 x float> %w to float
      ret float %r
    }"""
    assert "vector variant" in llref.check_refinement(*load_module(text).definitions).note


def test_a_lone_half_is_tried_in_full():
    source, target = "%r = fmul half %x, 2.0", "%r = fadd half %x, %x"
    pair = (f"half @f(half %x) {{ {code}; ret half %r }}" for code in (source, target))
    result = check(*pair, replace(llref.THOROUGH, solver_seconds=0))
    assert (result.answer, result.inputs) == (Answer.PROVED, 65537)


def test_the_solver_finds_the_one_float_that_matters():
    source = "i1 @f(float %x) { %s = fadd float %x, 1234.5; %c = fcmp oeq float %s, 7777.25; ret i1 %c }"  # fmt: skip
    target = "i1 @f(float %x) { ret i1 false }"
    assert check(source, target).answer is Answer.TESTED
    assert check(source, target, replace(SEARCHING, solver_seconds=30)).answer is Answer.REFUTED


@pytest.mark.parametrize(
    ("type", "word", "shown"),
    [
        ("float", "0.1", "0.1"),
        ("half", "1e9", "inf"),
        ("double", "-0", "-0.0"),
        ("bfloat", "-nan", "-nan (0xFFC0)"),
        ("float", "0x7f800001", "snan (0x7F800001)"),
        ("x86_fp80", "1", "0x3FFF8000000000000000"),
    ],
)
def test_floats_are_read_and_shown(type, word, shown):
    identity = function(f"{type} @f({type} %x) {{ ret {type} %x }}")
    assert llref.run_function(identity, [word]).describe() == f"{type} {shown}"


@pytest.mark.parametrize("word", ["true", "0x1", "1e", "--1", ""])
def test_a_word_that_is_no_float_is_refused(word):
    with pytest.raises(UsageError, match="%x is a float"):
        llref.run_function(function("float @f(float %x) { ret float %x }"), [word])
