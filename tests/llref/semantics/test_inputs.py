"""The sampled inputs of a `fuzz` run hold each kind that a miscompilation may need.

Each pair differs on one kind of input alone. Neither the search for blocks nor the solver helps.
"""

import pytest

import llref
from pair_checks import check

ARGUMENTS = {
    "poison": ("i32 %a", "%r = icmp ne i32 %a, %a"),
    "a constant of the program": ("i32 noundef %a", "%r = icmp eq i32 %a, 918273645"),
    "a float of the program": ("double noundef %a", "%r = fcmp oeq double %a, 1234.5625"),
    "a signalling NaN": ("double noundef %a", "%r = call i1 @llvm.is.fpclass(double %a, i32 1)"),
    "an infinity": ("double noundef %a", "%r = call i1 @llvm.is.fpclass(double %a, i32 4)"),
    "null": ("ptr noundef %a", "%r = icmp eq ptr %a, null"),
    "a global": ("ptr noundef %a", "%r = icmp eq ptr %a, @g"),
}
PAIRS = {
    "pointers that are close": (
        "i8 @f(ptr %a, ptr %b) { store i8 1, ptr %a; store i8 2, ptr %b; %r = load i8, ptr %a; "
        "ret i8 %r }",
        "i8 @f(ptr %a, ptr %b) { store i8 1, ptr %a; store i8 2, ptr %b; ret i8 1 }",
    ),
    "poison in memory": (
        "i32 @f() { %r = load i32, ptr @g; ret i32 %r }",
        "i32 @f() { %r = load i32, ptr @g, !noundef !{}; ret i32 %r }",
    ),
    "a callee that does not return": (
        "void @f() { call void @any() nounwind; ret void }",
        "void @f() { call void @any() nounwind willreturn; ret void }",
    ),
    "a callee that unwinds": (
        "void @f() { call void @any() willreturn; ret void }",
        "void @f() { call void @any() willreturn nounwind; ret void }",
    ),
    "a callee that writes a global": (
        "i32 @f() { store i32 1, ptr @g; call void @safe(); %r = load i32, ptr @g; ret i32 %r }",
        "i32 @f() { store i32 1, ptr @g; call void @safe(); ret i32 1 }",
    ),
}


def is_refuted(source, target):
    return check(source, target, llref.FUZZ).answer is llref.Answer.REFUTED


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_an_argument_is_sometimes(kind):
    parameter, test = ARGUMENTS[kind]
    header = f"i1 @f({parameter})"
    assert is_refuted(f"{header} {{ ret i1 false }}", f"{header} {{ {test}; ret i1 %r }}")


@pytest.mark.parametrize("kind", PAIRS)
def test_the_outside_sometimes_has(kind):
    assert is_refuted(*PAIRS[kind])
