"""What single instructions give, as the LangRef has it."""

import pytest

import llref
from llref import Status
from miniopt.context import UsageError
from miniopt.ir import load_module

UB = "UB"
MEMORY = "%p = alloca [2 x i16], align 2\n %q = getelementptr i8, ptr %p, i64 2\n"
NULL = "%s = alloca ptr\n store ptr null, ptr %s\n"


def run(body, *arguments, header="i8 @f()", rest=""):
    type = header.split(" @")[0].split(")")[-1].replace("noundef", "")
    text = f"{rest}\ndefine {header} {{\n{body}\nret {type} %r\n}}"
    return llref.run_function(load_module(text).function("f"), arguments)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = add i8 127, 1", 128),
        ("%r = add nsw i8 127, 1", "poison"),
        ("%r = add nuw i8 127, 1", 128),
        ("%r = add nuw i8 255, 1", "poison"),
        ("%r = sub nuw i8 0, 1", "poison"),
        ("%r = sub nsw i8 0, -128", "poison"),
        ("%r = mul nsw i8 -64, 2", 128),
        ("%r = mul nsw i8 -128, -1", "poison"),
        ("%r = mul nuw i8 16, 16", "poison"),
        ("%r = shl nsw i8 64, 1", "poison"),
        ("%r = shl nuw i8 64, 1", 128),
        ("%r = shl i8 0, 8", "poison"),
        ("%r = ashr exact i8 -3, 1", "poison"),
        ("%r = sdiv i8 -7, 2", 253),
        ("%r = srem i8 -7, 2", 255),
        ("%r = sdiv exact i8 -7, 2", "poison"),
        ("%r = sdiv i8 -128, -1", UB),
        ("%r = srem i8 -128, -1", UB),
        ("%r = udiv i8 1, 0", UB),
        ("%r = udiv i8 1, poison", UB),
        ("%r = udiv i8 poison, 1", "poison"),
        ("%r = or disjoint i8 3, 1", "poison"),
        ("%r = and i8 poison, 0", "poison"),
        ("%r = zext nneg i4 -1 to i8", "poison"),
        ("%r = trunc nuw i16 256 to i8", "poison"),
        ("%r = trunc nsw i16 -128 to i8", 128),
        ("%r = trunc nsw i16 128 to i8", "poison"),
        ("%c = icmp samesign ult i8 1, -1\n%r = zext i1 %c to i8", "poison"),
        ("%r = select i1 true, i8 1, i8 poison", 1),
        ("%r = select i1 poison, i8 1, i8 1", "poison"),
        ("%r = freeze i8 5", 5),
        ("%r = call i8 @llvm.abs(i8 -128, i1 true)", "poison"),
        ("%r = call i8 @llvm.ctlz(i8 0, i1 false)", 8),
        ("%r = call i8 @llvm.cttz(i8 0, i1 true)", "poison"),
        ("%r = call i8 @llvm.fshl(i8 1, i8 128, i8 9)", 3),
        ("%r = call i8 @llvm.fshr(i8 1, i8 128, i8 8)", 128),
        ("%r = call i8 @llvm.ssub.sat(i8 -100, i8 100)", 128),
        ("%r = call i8 @llvm.ushl.sat(i8 1, i8 8)", "poison"),
        ("%r = call i8 @llvm.scmp(i16 -1, i16 1)", 255),
        ("%r = call range(i8 0, 2) i8 @llvm.ctpop(i8 3)", "poison"),
        ("%r = call noundef range(i8 0, 2) i8 @llvm.ctpop(i8 3)", UB),
        ("call void @llvm.assume(i1 false)\n%r = add i8 0, 0", UB),
        ("br i1 poison, label %a, label %a\na:\n%r = add i8 0, 0", UB),
        ("switch i8 poison, label %a []\na:\n%r = add i8 0, 0", UB),
        ("%r = extractelement <2 x i8> <i8 poison, i8 2>, i32 1", 2),
        ("%r = extractelement <2 x i8> <i8 1, i8 2>, i32 2", "poison"),
        ("%r = bitcast <2 x i4> <i4 1, i4 2> to i8", 0x21),
        ("%r = call i8 @llvm.vector.reduce.smax(<2 x i8> <i8 -1, i8 2>)", 2),
        (MEMORY + "%r = load i8, ptr %p", "undef"),
        (MEMORY + "store i32 66051, ptr %p, align 2\n%r = load i8, ptr %q", 1),
        (MEMORY + "store i16 poison, ptr %q\n%r = load i8, ptr %q", "poison"),
        (MEMORY + "store i32 0, ptr %q, align 2\n%r = add i8 0, 0", UB),
        (MEMORY + "%r = load i8, ptr %p, align 4", UB),
        (MEMORY + "store i8 9, ptr %p\n%r = load i8, ptr %p, !range !{i8 0, i8 9}", "poison"),
        (MEMORY + "%r = load i8, ptr %p, !noundef !{}", UB),
        (MEMORY + "call void @llvm.memcpy(ptr %q, ptr %p, i64 2, i1 0)\n%r = add i8 0, 0", 0),
        (MEMORY + "call void @llvm.memset(ptr %p, i8 7, i64 4, i1 0)\n%r = load i8, ptr %q", 7),
        (MEMORY + "call void @llvm.lifetime.end(ptr %p)\nstore i8 0, ptr %p\n%r = or i8 0, 0", UB),
        ("%r = load i8, ptr null", UB),
        (MEMORY + "%b = getelementptr nuw i8, ptr %q, i64 -2\n%r = load i8, ptr %b", UB),
        (MEMORY + "%b = getelementptr nusw i8, ptr %q, i64 -2\n%r = load i8, ptr %b", "undef"),
        (NULL + "%l = load ptr, ptr %s, !nonnull !{}\n%r = ptrtoint ptr %l to i8", "poison"),
        (NULL + "%l = load ptr, ptr %s\n%r = ptrtoint ptr %l to i8", 0),
    ],
)
def test_instruction(body, expected):
    result = run(body)
    assert (UB if result.status is Status.UB else result.value) == expected


@pytest.mark.parametrize(("flag", "expected"), [("", 5), ("inbounds", None)])
def test_an_address_may_leave_its_object_only_without_inbounds(flag, expected):
    body = f"""{MEMORY}store i8 5, ptr %p
        %far = getelementptr {flag} i8, ptr %p, i64 9
        %back = getelementptr i8, ptr %far, i64 -9
        %r = load i8, ptr %back"""
    assert run(body).value == expected


def test_big_endian_memory():
    body = MEMORY + "store i16 258, ptr %p\n%r = load i8, ptr %p"
    assert [run(body, rest=f'target datalayout = "{order}"').value for order in "eE"] == [2, 1]


def test_phis_take_their_values_at_once():
    body = """e:
        br label %l
        l:
        %r = phi i8 [1, %e], [%b, %l]
        %b = phi i8 [2, %e], [%r, %l]
        %again = phi i1 [true, %e], [false, %l]
        br i1 %again, label %l, label %x
        x:"""
    assert run(body).value == 2


def test_recursion_through_a_table_of_functions():
    rest = """
        @table = internal constant [2 x ptr] [ptr @same, ptr @fib]
        define internal i32 @same(i32 %n) { ret i32 %n }
        define internal i32 @fib(i32 %n) {
          %a = sub i32 %n, 1
          %b = sub i32 %n, 2
          %x = call i32 @f(i32 %a)
          %y = call i32 @f(i32 %b)
          %s = add i32 %x, %y
          ret i32 %s
        }"""
    body = """%large = icmp ugt i32 %n, 1
        %index = zext i1 %large to i64
        %at = getelementptr ptr, ptr @table, i64 %index
        %callee = load ptr, ptr %at
        %r = call i32 %callee(i32 %n)"""
    assert run(body, "10", header="i32 @f(i32 %n)", rest=rest).value == 55


def test_an_alloca_dies_with_its_function():
    rest = "define ptr @g() {\n%p = alloca i8\nstore i8 1, ptr %p\nret ptr %p\n}"
    assert run("%p = call ptr @g()\n%r = load i8, ptr %p", rest=rest).status is Status.UB


def test_ub_names_its_place_and_the_poison_behind_it():
    body = MEMORY + "%a = add nsw i8 %x, 1\nstore i8 %a, ptr %p\n%b = load i8, ptr %p\n"
    words = run(body + "%r = udiv i8 1, %b", "127", header="i8 @f(i8 %x)").describe()
    assert "`%r = udiv i8 1, %b`" in words
    assert "comes from `%a = add nsw i8 %x, 1`" in words


def test_a_branch_is_not_blamed_for_the_poison_of_a_phi():
    words = run("br label %next\nnext:\n%r = phi i8 [poison, %0]").describe()
    assert words == "poison, from a constant"


@pytest.mark.parametrize("arguments", [(), ("1", "2"), ("256",), ("-129",), ("one",)])
def test_bad_arguments(arguments):
    with pytest.raises(UsageError, match="%x"):
        run("%r = add i8 %x, 0", *arguments, header="i8 @f(i8 %x)")


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("%r = fptosi fp128 0xL00000000000000000000000000000000 to i8", "fp128"),
        (MEMORY + "%r = load i8, ptr %p, !novel !{}", "!novel"),
        ("%r = call i8 @llvm.smul.fix(i8 1, i8 1, i32 1)", "llvm.smul.fix"),
        ('%r = call i8 asm "", "=r"()', "inline assembly"),
        ("%r = call i8 @f() returns_twice", "returns_twice"),
        ('%r = call i8 @f() [ "deopt"() ]', "deopt"),
        ("%r = trunc i2000 0 to i8", "i2000"),
    ],
)
def test_what_is_not_modelled_is_named(body, named):
    with pytest.raises(llref.Unsupported, match=named):
        run(body)
