"""Masked and atomic accesses, scalable vectors, hints and the like, each in both directions."""

import pytest

import llref
from llref import Answer
from miniopt.ir import load_module
from pair_checks import FAILS, HOLDS, check, verdict

DECLARATIONS = """
@other.name = alias i32, ptr @g
@weak = extern_weak global i32
declare void @setter(ptr initializes((0, 4)))
@distances = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @h to i64), i64 ptrtoint (ptr @distances to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @g to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]
!0 = !{}
"""


def pairs(header, *bodies):
    return tuple(f"{header} {{ {body} }}" for body in bodies)


def masked_load(mask):
    call = f"@llvm.masked.load(ptr %p, <2 x i1> <i1 1, i1 {mask}>, <2 x i8> zeroinitializer)"
    return f"%v = call <2 x i8> {call}; %r = extractelement <2 x i8> %v, i32 0; ret i8 %r"


def scatter(*pointers):
    return (
        f"%u = insertelement <2 x ptr> poison, ptr {pointers[0]}, i32 0; "
        f"%v = insertelement <2 x ptr> %u, ptr {pointers[1]}, i32 1; call void @llvm.masked.scatter"
        "(<2 x i8> <i8 1, i8 2>, <2 x ptr> %v, <2 x i1> splat (i1 1)); ret void"
    )


def exchange(kind):
    return (
        f"%v = cmpxchg {kind} ptr %p, i32 %x, i32 5 monotonic monotonic; "
        "%r = extractvalue {i32, i1} %v, 1; ret i1 %r"
    )


SIZE = "%a = alloca [8 x i8]; %n = call i64 @llvm.objectsize(ptr %a, i1 0, i1 0, i1 0); ret i64 %n"
SAVED = "%s = call ptr @llvm.stacksave(); %a = alloca i8, i32 2; store i8 1, ptr %a"
RESTORE, RELOAD = "call void @llvm.stackrestore(ptr %s)", "%v = load i8, ptr %a"
SECOND = (
    "i32 @second(...) { %l = alloca ptr; call void @llvm.va_start(ptr %l); "
    "%a = va_arg ptr %l, i32; %b = va_arg ptr %l, i32; ret i32 %b } | i32 @f(i32 %x)"
)
START = "%l = alloca ptr; call void @llvm.va_start(ptr %l); %a = va_arg ptr %l, i32"
COPY = "call void @llvm.memcpy(ptr %p, ptr @table, i64 {}, i1 true); ret void"
ADDRESS = "%a = alloca [2 x i8]; store i16 513, ptr %a, align 1; %n = ptrtoint ptr %a to i64"
FROZEN = "store i8 1, ptr %p; %t = call ptr @llvm.invariant.start(i64 1, ptr %p)"
THAWED = f"{FROZEN}; call void @llvm.invariant.end(ptr %t, i64 1, ptr %p)"
GROUPED = "%v = load i8, ptr %p, !invariant.group !0; call void @any()"
GUARD = 'call void (i1, ...) @llvm.experimental.guard(i1 {}) [ "deopt"() ]'
CONSTRAINED = (
    "%r = call half @llvm.experimental.constrained.fadd(half %x, half {}, "
    'metadata !"round.{}", metadata !"fpexcept.ignore") strictfp; ret half %r'
)
PAIRS = {
    "an address survives a trip through integers": pairs(
        "i8 @f()",
        f"{ADDRESS}; %m = add i64 %n, 1; %q = inttoptr i64 %m to ptr; %v = load i8, ptr %q; ret i8 %v",
        "ret i8 2",
        "ret i8 1",
    ),
    "an address may be the index of a constant pointer": pairs(
        "i8 @f()",
        f"{ADDRESS}; %m = sub i64 %n, 7; %q = getelementptr i8, ptr inttoptr (i64 8 to ptr), i64 %m; "
        "%v = load i8, ptr %q; ret i8 %v",
        "ret i8 2",
        "ret i8 1",
    ),
    "a callee leaves an invariant object alone": pairs(
        "i8 @f(ptr %p)",
        f"{FROZEN}; call void @take(ptr %p); %v = load i8, ptr %p; ret i8 %v",
        f"{FROZEN}; call void @take(ptr %p); ret i8 1",
        "call void @take(ptr %p); ret i8 1",
    ),
    "an invariant ends": pairs(
        "i8 @f(ptr %p)",
        f"{THAWED}; call void @any(); %v = load i8, ptr %p; ret i8 %v",
        "store i8 1, ptr %p; call void @any(); %v = load i8, ptr %p; ret i8 %v",
        f"{THAWED}; call void @any(); ret i8 1",
    ),
    "loads of one invariant group agree": pairs(
        "i8 @f(ptr %p)",
        f"{GROUPED}; %w = load i8, ptr %p, !invariant.group !0; ret i8 %w",
        f"{GROUPED}; ret i8 %v",
        f"{GROUPED}; ret i8 0",
    ),
    "a volatile atomicrmw is an event": pairs(
        "i8 @f(ptr %p)",
        "%v = atomicrmw volatile add ptr %p, i8 0 monotonic; ret i8 %v",
        "%v = atomicrmw volatile or ptr %p, i8 0 monotonic; ret i8 %v",
        "%v = atomicrmw or ptr %p, i8 0 monotonic; ret i8 %v",
    ),
    "a guard may be widened but not weakened": pairs(
        "void @f(i1 noundef %a, i1 noundef %b)",
        f"{GUARD.format('%a')}; call void @any(); {GUARD.format('%b')}; ret void",
        f"%c = and i1 %a, %b; {GUARD.format('%c')}; call void @any(); ret void",
        f"{GUARD.format('%a')}; call void @any(); ret void",
    ),
    "constrained arithmetic in the default environment": pairs(
        "half @f(half %x) strictfp",
        CONSTRAINED.format("-0.0", "tonearest"),
        "ret half %x",
        CONSTRAINED.format("0.0", "tonearest"),
    ),
    "a table may hold distances": pairs(
        "ptr @f()",
        "ret ptr @h",
        "%r = call ptr @llvm.load.relative(ptr @distances, i32 0); ret ptr %r",
        "%r = call ptr @llvm.load.relative(ptr @distances, i32 4); ret ptr %r",
    ),
    "a callee keeps to the memory of the function that calls it": pairs(
        "void @f(ptr %p) memory(argmem: readwrite)",
        "store i8 1, ptr %p; call void @take(ptr %p); ret void",
        "store i8 2, ptr %p; store i8 1, ptr %p; call void @take(ptr %p); ret void",
        "call void @take(ptr %p); ret void",
    ),
    "a function without state may never return": pairs(
        "void @f()",
        "call void @any() noreturn memory(none); unreachable",
        "call void @any() noreturn memory(none); ret void",
        "call void @llvm.trap(); unreachable",
    ),
    "a masked-off lane is not accessed": pairs(
        "i8 @f(ptr %p)", masked_load(0), "%r = load i8, ptr %p; ret i8 %r", masked_load(1)
    ),
    "a scatter stores in order": pairs(
        "void @f(ptr %p, ptr %q)",
        scatter("%p", "%q"),
        "store i8 1, ptr %p; store i8 2, ptr %q; ret void",
        "store i8 2, ptr %q; store i8 1, ptr %p; ret void",
    ),
    "compressstore packs its lanes": pairs(
        "void @f(ptr %p)",
        "call void @llvm.masked.compressstore(<2 x i8> <i8 1, i8 2>, ptr %p, <2 x i1> <i1 0, i1 1>)"
        "; ret void",
        "store i8 2, ptr %p; ret void",
        "store i8 1, ptr %p; ret void",
    ),
    "the active lanes do not wrap": pairs(
        "<2 x i1> @f(i8 %n)",
        "%m = call <2 x i1> @llvm.get.active.lane.mask(i8 255, i8 %n); ret <2 x i1> %m",
        "ret <2 x i1> zeroinitializer",
        "%c = icmp ne i8 %n, 0; %m = insertelement <2 x i1> zeroinitializer, i1 %c, i32 1; "
        "ret <2 x i1> %m",
    ),
    "bits of a vector in memory": pairs(
        "void @f(ptr %p)",
        "store <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, ptr %p; ret void",
        "store i8 3, ptr %p; ret void",
        "store i8 192, ptr %p; ret void",
    ),
    "vscale has several values": pairs(
        "i32 @f()",
        "%r = call i32 @llvm.vector.reduce.add(<vscale x 2 x i32> splat (i32 1)); ret i32 %r",
        "%n = call i32 @llvm.vscale(); %r = shl i32 %n, 1; ret i32 %r",
        "ret i32 2",
    ),
    "vscale_range": pairs(
        "i32 @f() vscale_range(2,2)",
        "%n = call i32 @llvm.vscale(); ret i32 %n",
        "ret i32 2",
        "ret i32 1",
    ),
    "the index of a scalable part is scaled": pairs(
        "i8 @f()",
        "%s = call <vscale x 2 x i8> @llvm.stepvector(); %h = call <vscale x 1 x i8> "
        "@llvm.vector.extract(<vscale x 2 x i8> %s, i64 1); "
        "%r = extractelement <vscale x 1 x i8> %h, i32 0; ret i8 %r",
        "%n = call i8 @llvm.vscale(); ret i8 %n",
        "ret i8 1",
    ),
    "address spaces may alias": pairs(
        "i8 @f(ptr addrspace(1) %p, ptr %q)",
        "store i8 1, ptr addrspace(1) %p; store i8 2, ptr %q; "
        "%v = load i8, ptr addrspace(1) %p; ret i8 %v",
        "%c = addrspacecast ptr addrspace(1) %p to ptr; store i8 1, ptr %c; store i8 2, ptr %q; "
        "%v = load i8, ptr %c; ret i8 %v",
        "store i8 1, ptr addrspace(1) %p; store i8 2, ptr %q; ret i8 1",
    ),
    "atomicrmw": pairs(
        "i32 @f(ptr %p)",
        *(
            f"%v = atomicrmw {change} seq_cst; ret i32 %v"
            for change in ("or ptr %p, i32 -1", "xchg ptr %p, i32 -1", "nand ptr %p, i32 -1")
        ),
    ),
    "a weak exchange may fail": pairs(
        "i1 @f(ptr %p, i32 %x)",
        exchange(""),
        "%v = load atomic i32, ptr %p monotonic, align 4; %r = icmp eq i32 %v, %x; "
        "%n = select i1 %r, i32 5, i32 %v; store i32 %n, ptr %p; ret i1 %r",
        exchange("weak"),
    ),
    "a fence synchronizes": tuple(
        f"void @f() {attribute} {{ fence acquire; ret void }}"
        for attribute in ("", "nofree", "nosync")
    ),
    "only a shared object synchronizes": tuple(
        f"void @f(ptr %p) {attribute} {{ %s = alloca i8; store i8 0, ptr %p; "
        f"store atomic i8 0, ptr {place} seq_cst, align 1; ret void }}"
        for attribute, place in (("", "%s"), ("nosync", "%s"), ("nosync", "%p"))
    ),
    "objectsize": pairs("i64 @f()", SIZE, "ret i64 8", "ret i64 7"),
    "is.constant": pairs(
        "i8 @f(i8 %x)",
        "%c = call i1 @llvm.is.constant(i8 %x); %r = zext i1 %c to i8; ret i8 %r",
        "ret i8 0",
        "ret i8 2",
    ),
    "stackrestore ends allocas": pairs(
        "i8 @f()",
        f"{SAVED}; {RELOAD}; {RESTORE}; ret i8 %v",
        "ret i8 1",
        f"{SAVED}; {RESTORE}; {RELOAD}; ret i8 %v",
    ),
    "an invariant load outlasts a call": pairs(
        "i8 @f(ptr %p)",
        "%v = load i8, ptr %p, !invariant.load !0; call void @any(); %w = load i8, ptr %p; ret i8 %w",
        "%v = load i8, ptr %p; call void @any(); ret i8 %v",
        "call void @any(); ret i8 0",
    ),
    "a volatile copy": pairs("void @f(ptr %p)", COPY.format(8), COPY.format("8"), COPY.format(4)),
    "memset.pattern": pairs(
        "void @f(ptr align 4 %p)",
        "call void @llvm.experimental.memset.pattern(ptr %p, i16 258, i64 2, i1 false); ret void",
        "store i32 16908546, ptr %p; ret void",
        "store i16 258, ptr %p; ret void",
    ),
    "variable arguments reach a callee": pairs(
        SECOND, "%r = call i32 (...) @second(i32 1, i32 %x); ret i32 %r", "ret i32 %x", "ret i32 1"
    ),
    "the caller gives variable arguments": pairs(
        "i32 @f(...)",
        f"{START}; ret i32 %a",
        f"{START}; call void @llvm.va_end(ptr %l); ret i32 %a",
        f"{START}; %b = va_arg ptr %l, i32; ret i32 %b",
    ),
    "va_end ends a list": pairs(
        "void @f(...)",
        f"{START}; %b = va_arg ptr %l, i32; call void @llvm.va_end(ptr %l); ret void",
        "ret void",
        f"{START}; call void @llvm.va_end(ptr %l); %b = va_arg ptr %l, i32; ret void",
    ),
    "null may be valid": pairs(
        "i1 @f(ptr %p) null_pointer_is_valid",
        "%v = load i8, ptr %p; %c = icmp eq ptr %p, null; ret i1 %c",
        "%c = icmp eq ptr %p, null; ret i1 %c",
        "ret i1 false",
    ),
    "a callee initializes its argument": pairs(
        "void @f(ptr %p)",
        "store i64 -1, ptr %p; call void @setter(ptr %p); ret void",
        "store i64 -4294967296, ptr %p; call void @setter(ptr %p); ret void",
        "call void @setter(ptr %p); ret void",
    ),
    "an alias": pairs(
        "i32 @f()",
        "store i32 1, ptr @g; store i32 2, ptr @other.name; %v = load i32, ptr @g; ret i32 %v",
        "store i32 2, ptr @g; ret i32 2",
        "store i32 2, ptr @g; ret i32 1",
    ),
    "a weak symbol may be null": pairs(
        "i1 @f()",
        "%c = icmp eq ptr @weak, null; ret i1 %c",
        "%c = icmp ule ptr @weak, null; ret i1 %c",
        "ret i1 false",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_rule(name):
    source, right, wrong = PAIRS[name]
    assert verdict(source, right, DECLARATIONS) == HOLDS
    assert verdict(source, wrong, DECLARATIONS) == FAILS


def test_a_few_values_of_vscale_prove_nothing():
    source, right, wrong = PAIRS["vscale has several values"]
    result = check(source, right)
    assert result.answer is Answer.TESTED
    assert result.note.startswith("with vscale at 1, 2, 4: ")
    assert "vscale = 2" in check(source, wrong).counterexample.describe()


def test_a_volatile_copy_that_becomes_a_store_gives_no_answer():
    source, target = pairs(
        "void @f(ptr %p)", COPY.format(1), "store volatile i8 1, ptr %p; ret void"
    )
    assert check(source, target).answer is Answer.UNSUPPORTED


def test_another_rounding_mode_gives_no_answer():
    pair = pairs("half @f(half %x)", CONSTRAINED.format("-0.0", "dynamic"), "ret half %x")
    assert "round.dynamic" in check(*pair).note


@pytest.mark.parametrize(("index", "answer"), [(1 << 32, Answer.TESTED), (1, Answer.REFUTED)])
def test_an_index_may_be_narrower_than_a_pointer(index, answer):
    text = """target datalayout = "p:64:64:64:32"
        define ptr @f(ptr %p) {{
          %q = getelementptr ptr, ptr %p, i64 {}
          %r = load ptr, ptr %q
          ret ptr %r
        }}"""
    pair = (load_module(text.format(n)).function("f") for n in (0, index))
    assert llref.check_refinement(*pair).answer is answer


def test_a_poison_lane_that_passes_through_memory_raises_no_alarm():
    made = "%v = insertelement <2 x i4> poison, i4 %x, i64 0"
    spilled = "%m = alloca <2 x i4>; store <2 x i4> %v, ptr %m; %w = load <2 x i4>, ptr %m"
    source = f"<2 x i4> @f(i4 %x) {{ {made}; ret <2 x i4> %v }}"
    target = f"<2 x i4> @f(i4 %x) {{ {made}; {spilled}; ret <2 x i4> %w }}"
    assert check(source, target).counterexample is None


def test_the_token_of_an_invariant_may_become_poison():
    start = "%s = alloca i8; %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %s); ret ptr %t"
    assert check(*pairs("ptr @f()", start, "ret ptr poison")).counterexample is None


def test_an_inlined_callee_may_rely_on_dereferenceable_throughout():
    twice = "call void @take(ptr {0} %p); call void @take(ptr {0} %p); ret void"
    callee = f"void @twice(ptr %p) {{ {twice.format('')} }}"
    call = "call void @twice(ptr dereferenceable(4) %p); ret void"
    source, target = pairs("void @f(ptr %p)", call, twice.format("dereferenceable(4)"))
    assert verdict(f"{callee} | {source}", f"{callee} | {target}") == HOLDS
