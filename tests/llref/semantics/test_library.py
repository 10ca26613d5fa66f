"""The heap and the C library: each rule has a pair that holds and one that fails."""

import ctypes
import random

import pytest

from llref import Answer
from pair_checks import FAILS, HOLDS, check, verdict

LIBRARY = r"""
@hello = constant [6 x i8] c"hello\00"
@line = constant [7 x i8] c"hello\0A\00"
@percent.s = constant [3 x i8] c"%s\00"
@percent.d = constant [3 x i8] c"%d\00"
@percent.x = constant [3 x i8] c"%x\00"
@minus = constant [4 x i8] c"-12\00"
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare ptr @aligned_alloc(i64, i64)
declare i32 @posix_memalign(ptr, i64, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin
declare ptr @own_alloc(i64, i64 allocalign) allockind("alloc,zeroed,aligned") allocsize(0)
declare void @own_free(i64, ptr allocptr) allockind("free")
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @puts(ptr)
declare double @strtod(ptr, ptr)
declare i32 @atexit(ptr)
"""
NEW = "%q = call ptr @malloc(i64 4)"
IS_NULL = "%c = icmp eq ptr %q, null"


def void(*lines, header="void @f(ptr %p)"):
    return f"{header} {{ {'; '.join(lines)}{'; ret void' * header.startswith('void')} }}"


def giving(type, *lines):
    return void(*lines, header=f"{type} @f(ptr %p, i32 %x)")


def free(pointer):
    return f"call void @free(ptr {pointer})"


def compared(call, test):
    return giving("i1", f"%r = call i32 {call}", f"%c = icmp {test}", "ret i1 %c")


def returned(type, call):
    return giving(type, f"%r = call {type} {call}", f"ret {type} %r")


def printing(*arguments):
    return void(f"call i32 (ptr, ...) @printf({', '.join(arguments)})", header="void @f(i32 %x)")


NEW_AND_DELETE = "%q = call ptr @_Znwm(i64 4) {0}; call void @_ZdlPv(ptr %q) {0}"
OWN = "%q = call ptr @own_alloc(i64 4, i64 4); %v = load i32, ptr %q"
GROWN = "%q = call ptr @realloc(ptr %p, i64 8); %v = load i8, ptr %q; ret i8 %v"
SIZED = "void @f(ptr %p, i64 %n)"
MEMCMP = "@memcmp(ptr %p, ptr @hello, i64 4)"
PAIRS = {
    "an allocation is removed": (
        giving("i1", NEW, IS_NULL, free("%q"), "ret i1 %c"),
        giving("i1", "ret i1 false"),
        giving("i1", "ret i1 true"),
    ),
    "nobuiltin on a call does not keep an allocation": (
        giving("i1", f"{NEW} nobuiltin", IS_NULL, "ret i1 %c"),
        giving("i1", "ret i1 false"),
        giving("i1", "ret i1 true"),
    ),
    "an allocation that stays may fail": (
        giving("i1", NEW, "store ptr %q, ptr %p", IS_NULL, "ret i1 %c"),
        giving("i1", NEW, IS_NULL, "store ptr %q, ptr %p", "ret i1 %c"),
        giving("i1", NEW, "store ptr %q, ptr %p", "ret i1 false"),
    ),
    "a store to an allocation that escapes": (
        giving("ptr", NEW, "store i32 0, ptr %q", "ret ptr %q"),
        giving("ptr", "%q = call ptr @calloc(i64 1, i64 4)", "ret ptr %q"),
        giving("ptr", NEW, "ret ptr %q"),
    ),
    "the caller's block is freed": (
        void("store i8 1, ptr %p", free("%p")),
        void(free("%p")),
        void("%x = add i8 0, 0"),
    ),
    "a block that a callee has kept is freed": (
        void(NEW, "call void @take(ptr %q)", free("%q")),
        void(NEW, "call void @take(ptr %q)", free("%q"), free("null")),
        void(NEW, "call void @take(ptr %q)"),
    ),
    "a load moves past free": (
        giving("i8", "%v = load i8, ptr %p", free("%p"), "ret i8 %v"),
        giving("i8", "%v = load i8, ptr %p", "%w = load i8, ptr %p", free("%p"), "ret i8 %w"),
        giving("i8", free("%p"), "%v = load i8, ptr %p", "ret i8 %v"),
    ),
    "a block is freed twice": (void(NEW, free("%q")), void(NEW), void(NEW, free("%q"), free("%q"))),
    "nofree": (
        void(free("%p")),
        void(free("%p"), header="void @f(ptr captures(none) %p)"),
        void(free("%p"), header="void @f(ptr %p) nofree"),
    ),
    "realloc keeps the bytes": (
        giving("i8", "store i8 7, ptr %p", GROWN),
        giving("i8", "store i8 7, ptr %p", GROWN.replace("i8 %v", "i8 7")),
        giving("i8", GROWN),
    ),
    "aligned_alloc": tuple(
        void("%q = call ptr @aligned_alloc(i64 64, i64 64)", f"store i8 0, ptr %q, align {n}")
        for n in (1, 64, 128)
    ),
    "posix_memalign may fail": tuple(
        giving("i32", "%r = call i32 @posix_memalign(ptr %p, i64 32, i64 4)", *last)
        for last in (["ret i32 %r"], ["%s = and i32 %r, 15", "ret i32 %s"], ["ret i32 0"])
    ),
    "only the builtin new may be removed": (
        void(NEW_AND_DELETE.format("builtin"), "call ptr @_Znwm(i64 8)"),
        void("call ptr @_Znwm(i64 8)"),
        void(NEW_AND_DELETE.format("builtin")),
    ),
    "allockind": (
        giving("i32", OWN, "call void @own_free(i64 4, ptr %q)", "ret i32 %v"),
        giving("i32", "ret i32 0"),
        giving("i32", "ret i32 1"),
    ),
    "strlen": (
        giving("i1", "%n = call i64 @strlen(ptr %p)", "%c = icmp eq i64 %n, 0", "ret i1 %c"),
        giving("i1", "%n = load i8, ptr %p", "%c = icmp eq i8 %n, 0", "ret i1 %c"),
        giving("i1", "%n = load i8, ptr %p", "%c = icmp sle i8 %n, 0", "ret i1 %c"),
    ),
    "nobuiltin": (
        returned("i64", "@strlen(ptr @hello) nobuiltin"),
        returned("i64", "@strlen(ptr @hello) nobuiltin cold"),
        giving("i64", "ret i64 5"),
    ),
    "inputs hold the string that is compared": (
        compared("@strcmp(ptr %p, ptr @hello)", "eq i32 %r, 0"),
        compared("@strncmp(ptr %p, ptr @hello, i64 6)", "eq i32 %r, 0"),
        compared("@strncmp(ptr %p, ptr @hello, i64 5)", "eq i32 %r, 0"),
    ),
    "memcmp reads past the end of a string": (
        compared("@strcmp(ptr %p, ptr @hello)", "eq i32 %r, 0"),
        compared("@strcmp(ptr dereferenceable(1) %p, ptr @hello)", "eq i32 %r, 0"),
        compared("@memcmp(ptr %p, ptr @hello, i64 6)", "eq i32 %r, 0"),
    ),
    "only the sign of memcmp counts": (
        returned("i32", "@memcmp(ptr @line, ptr @hello, i64 6)"),
        giving("i32", "ret i32 10"),
        giving("i32", "ret i32 -1"),
    ),
    "bcmp has no sign": (
        returned("i32", MEMCMP),
        giving("i32", f"%r = call i32 {MEMCMP}", "%s = mul i32 %r, 3", "ret i32 %s"),
        returned("i32", MEMCMP.replace("mem", "b")),
    ),
    "strchr finds the terminator": (
        returned("ptr", "@strchr(ptr @hello, i32 %x)"),
        returned("ptr", "@memchr(ptr @hello, i32 %x, i64 6)"),
        returned("ptr", "@memchr(ptr @hello, i32 %x, i64 5)"),
    ),
    "strtod": (
        returned("double", "@strtod(ptr @minus, ptr null)"),
        giving("double", "ret double -12.0"),
        giving("double", "ret double 12.0"),
    ),
    "attributes bind a model": tuple(
        returned("ptr", f"@strcpy(ptr {attribute} %p, ptr @hello)")
        for attribute in ("", "writeonly", "readonly")
    ),
    "a fortified copy keeps its check": (
        void("call ptr @__memcpy_chk(ptr %p, ptr @hello, i64 %n, i64 5)", header=SIZED),
        void("call ptr @__memcpy_chk(ptr %p, ptr @line, i64 %n, i64 5)", header=SIZED),
        void("call ptr @memcpy(ptr %p, ptr @hello, i64 %n)", header=SIZED),
    ),
    "printf becomes puts": (
        printing("ptr @line"),
        void("call i32 @puts(ptr @hello)", header="void @f(i32 %x)"),
        void("call i32 @puts(ptr @line)", header="void @f(i32 %x)"),
    ),
    "a decimal is exact": (
        printing("ptr @percent.d", "i32 -12"),
        printing("ptr @minus"),
        printing("ptr @percent.d", "i32 12"),
    ),
    "another conversion depends on its argument": (
        printing("ptr @percent.x", "i32 %x"),
        printing("ptr @percent.x", "i32 %x", "i32 0"),
        printing("ptr @percent.x", "i32 0"),
    ),
    "sprintf becomes strcpy": (
        void("call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @percent.s, ptr @hello)"),
        void("call ptr @strcpy(ptr %p, ptr @hello)"),
        void("call ptr @memcpy(ptr %p, ptr @hello, i64 5)"),
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_rule(name):
    source, right, wrong = PAIRS[name]
    assert verdict(source, right, LIBRARY) == HOLDS
    assert verdict(source, wrong, LIBRARY) == FAILS


def test_the_magnitude_of_a_comparison_raises_no_alarm():
    call = "%r = call i32 @memcmp(ptr @line, ptr @hello, i64 6)"
    source, target = void(call, "store i32 %r, ptr %p"), void("store i32 10, ptr %p")
    assert check(source, target, declarations=LIBRARY).answer is Answer.INCONCLUSIVE


def test_poison_that_decides_a_comparison_raises_no_alarm():
    compared = "%r = call i32 @memcmp(ptr %a, ptr @hello, i64 1); %c = icmp slt i32 %r, 999"
    source, target = (
        f"i1 @f() {{ %a = alloca [1 x i8]; store i8 poison, ptr %a; {body} }}"
        for body in ("ret i1 true", f"{compared}; ret i1 %c")
    )
    assert check(source, target, declarations=LIBRARY).answer is Answer.INCONCLUSIVE


def test_a_failed_allocation_is_described():
    source, _, wrong = PAIRS["an allocation that stays may fail"]
    found = check(source, wrong, declarations=LIBRARY).counterexample
    assert "allocation 1 fails" in found.describe()


def test_a_function_that_llvm_folds_is_never_taken_as_unknown():
    source = void("call i32 @atexit(ptr %p)")
    assert verdict(source, void("%x = add i8 0, 0"), LIBRARY) == (
        "the library function @atexit; 0 of 1 block reached, not %0"
    )


# In a signature, s is a string, c a character, n a length, b a base and 0 a null pointer.
SIGNATURES = {
    "strlen": "i64 s", "strnlen": "i64 sn", "strcmp": "i32 ss", "strncmp": "i32 ssn",
    "memcmp": "i32 ssn", "strspn": "i64 ss", "strcspn": "i64 ss", "atoi": "i32 s",
    "strtol": "i64 s0b", "strtoul": "i64 s0b", "strchr": "ptr sc", "strrchr": "ptr sc",
    "memchr": "ptr scn", "strstr": "ptr ss", "strpbrk": "ptr ss",
}  # fmt: skip


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_model_agrees_with_the_c_library_of_this_machine(name):
    type, letters = SIGNATURES[name].split()
    real, chance = getattr(ctypes.CDLL(None), name), random.Random(name)
    real.restype = {"i32": ctypes.c_int32, "i64": ctypes.c_int64, "ptr": ctypes.c_void_p}[type]
    kinds = {"s": "ptr", "0": "ptr", "c": "i32", "b": "i32", "n": "i64"}
    declarations, lines = [f"declare {type} @{name}({', '.join(map(kinds.get, letters))})"], []
    for case in range(24):
        given, spelled = [], []
        for letter in letters:
            if letter == "s":
                text = chance.choice(["", "", "-", "0", " 0x"]) + "".join(
                    chance.choices("019f", k=chance.randrange(4))
                )
                given.append(ctypes.create_string_buffer(text.encode(), 8))
                spelled.append(f"@s{len(declarations)}")
                padded = text + r"\00" * (8 - len(text))
                declarations.append(f'{spelled[-1]} = constant [8 x i8] c"{padded}"')
            else:
                options = {"c": [0, 48, 49, 256 + 57], "n": range(8), "b": [0, 2, 10, 16], "0": [0]}
                number = chance.choice(options[letter])
                given.append(ctypes.c_int64(number))
                spelled.append("null" if letter == "0" else number)
        expected = real(*given)
        typed = ", ".join(f"{kinds[k]} {value}" for k, value in zip(letters, spelled, strict=True))
        if type == "ptr":
            offset = expected and expected - ctypes.addressof(given[0])
            expected = f"getelementptr (i8, ptr {spelled[0]}, i64 {offset})" if expected else "null"
        elif name.endswith("cmp"):
            test = "eq" if not expected else "slt" if expected < 0 else "sgt"
            expected = 0
        test = test if name.endswith("cmp") else "eq"
        lines += [
            f"%r{case} = call {type} @{name}({typed})",
            f"%c{case} = icmp {test} {type} %r{case}, {expected}",
            f"%all{case + 1} = and i1 %all{case}, %c{case}",
        ]
    source = void("%all0 = or i1 true, true", *lines, "ret i1 %all24", header="i1 @f()")
    assert verdict(source, "i1 @f() { ret i1 true }", "\n".join(declarations) + "\n") == HOLDS
