"""Holds the cost tables to `print<cost-model>`."""

import re
import subprocess
from itertools import count, permutations, product

import pytest

from llref.upstream import find_opt
from miniopt.analysis.costs import CostModel
from miniopt.analysis.processors import find_processor
from miniopt.context import UsageError
from miniopt.ir import load_module, print_instruction
from miniopt.pipeline import parse_arguments

WIDTHS = (1, 5, 8, 16, 24, 32, 33, 64, 65, 128, 256)
BASELINES = ["", "x86_64", "x86_64 x86-64", "aarch64", "aarch64 generic", "aarch64 neoverse-v2"]
OTHERS = [
    *(f"x86_64 {cpu}" for cpu in ("generic", "x86-64-v2", "x86-64-v3", "x86-64-v4")),
    *("x86_64 haswell", "x86_64 skylake", "aarch64 cortex-a53", "aarch64 apple-m1"),
    *(f"aarch64 neoverse-{name}" for name in ("n1", "n2", "v1")),
]


# On AArch64 an extension is free if its users can do it themselves.
USES = [
    *("shl {}, 3", "shl {}, %x32", "trunc {} to i8", "trunc {} to i16"),
    *(f"getelementptr [{size} x i8], ptr %p, {{}}" for size in (1, 2, 3, 6, 16, 32)),
    "getelementptr [8 x i32], ptr %p, i64 0, {}",
]


def integer_lines():
    names = count()
    for width in WIDTHS:
        t, x = f"i{width}", f"%x{width}"
        for opcode in ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "ashr", "xor"):
            yield from (f"{opcode} {t} {x}, {rhs}" for rhs in (x, 0, 1, 3, 4, -1, -4))
        yield from (f"icmp slt {t} {x}, 0", f"select i1 %x1, {t} {x}, {t} 1", f"freeze {t} {x}")
        yield from (f"load {t}, ptr %p", f"store {t} {x}, ptr %p", f"alloca {t}")
        yield from (f"ptrtoint ptr %p to {t}", f"inttoptr {t} {x} to ptr")
    for before, after in permutations(WIDTHS, 2):
        for opcode, source in product(["trunc"] if before > after else ["zext", "sext"], "xl"):
            cast, name = f"{opcode} i{before} %{source}{before} to i{after}", f"%c{next(names)}"
            yield f"{name} = {cast}\n freeze i{after} {name}"
    for opcode, use in product(("zext", "sext"), USES):
        name = f"%c{next(names)}"
        yield f"{name} = {opcode} i8 %x8 to i32\n {use.format(f'i32 {name}')}"


def intrinsic_lines():
    for width in WIDTHS[:-1]:
        t, x = f"i{width}", f"i{width} %x{width}"
        for name in ("umin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat"):
            yield f"call {t} @llvm.{name}({x}, {x})"
        for name in ("uadd", "ssub", "umul", "smul"):
            yield f"call {{{t}, i1}} @llvm.{name}.with.overflow({x}, {x})"
        for name, flag in product(("abs", "ctlz", "cttz"), "01"):
            yield f"call {t} @llvm.{name}({x}, i1 {flag})"
        for name in ["ctpop", "bitreverse"] + ["bswap"] * (width % 16 == 0):
            yield f"call {t} @llvm.{name}({x})"
        for name, low, amount in product(("fshl", "fshr"), (x, f"{t} %l{width}"), (x, f"{t} 3")):
            yield f"call {t} @llvm.{name}({x}, {low}, {amount})"
        yield from (f"call {result} @llvm.ucmp({x}, {x})" for result in ("i8", "i128"))


def other_lines():
    types = ("i8", "i32", "i128", "[3 x i8]", "{i8, i64}")
    for type, base, index in product(
        types, ("%p", "@g", "@own", "@near"), (0, 5, -256, -257, 4095, 4096, "%x64")
    ):
        yield f"getelementptr {type}, ptr {base}, i64 {index}"
    yield "getelementptr [4 x i32], ptr %p, i64 %x64, i64 %x64"
    yield "getelementptr [4 x i32], ptr %p, i64 1, i64 %x64"
    yield "getelementptr {i8, i64}, ptr %p, i64 0, i32 1"
    yield "%a = getelementptr i32, ptr %p, i64 %x64\n load i8, ptr %a"
    yield "%d = getelementptr i32, ptr %p, i64 %x64\n store i128 0, ptr %d"
    yield "%b = getelementptr i8, ptr %p, i64 4096\n store i32 0, ptr %b"
    yield "%c = insertvalue {i8, i8} poison, i8 %x8, 0\n extractvalue {i8, i8} %c, 0"
    yield from ("call void @h(i8 1, i8 2)", "call void %p(i8 1)", "call i32 @abs(i32 1)")
    yield from ("call void @llvm.assume(i1 %x1)", "bitcast i32 %x32 to float")
    yield "call void @llvm.memcpy(ptr %p, ptr @g, i64 8, i1 false)"
    yield "call void @llvm.memset(ptr %p, i8 0, i64 8, i1 false)"


def float_lines():
    for t in ("float", "double"):
        x = f"{t} %{t}"
        for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp olt"):
            yield f"{opcode} {x}, %{t}"
        yield from (f"fneg {x}", f"select i1 %x1, {x}, {x}", f"sitofp i32 %x32 to {t}")
        yield from (f"call {t} @llvm.{name}({x})" for name in ("fabs", "sqrt"))
        yield f"call {t} @llvm.fmuladd({x}, {x}, {x})"


@pytest.mark.parametrize("machine", BASELINES + OTHERS)
def test_costs_are_opts(machine):
    lines = [f"%l{width} = load i{width}, ptr %p" for width in WIDTHS]
    lines += [*integer_lines(), *intrinsic_lines(), *other_lines()]
    lines += float_lines() if machine in BASELINES else []
    parameters = ", ".join(f"i{width} %x{width}" for width in WIDTHS)
    body = "\n".join(lines)
    text = f"""
        @g = global i64 0
        @own = internal global i64 0
        @near = external dso_local global i64
        declare void @h(i8, i8)
        declare i32 @abs(i32)
        define void @f({parameters}, ptr %p, float %float, double %double) {{
        entry: {body}
          br label %next
        next: phi i8 [0, %entry]
          alloca i8
          switch i8 %x8, label %end []
        end: ret void
        }}"""
    flags = [f"-{k}={v}" for k, v in zip(("mtriple", "mcpu"), machine.split(), strict=False)]
    command = [find_opt("22").path, "-passes=print<cost-model>", "-cost-kind=all", *flags]
    printed = subprocess.run(
        [*command, "-disable-output"], input=text, capture_output=True, text=True, check=True
    ).stderr
    found = re.findall(r"costs of (?:(\d+)|\S+ CodeSize:(\d+) Lat:(\d+))", printed)
    module = load_module(text)
    parse_arguments(["-passes=select-optimize", *flags]).retarget(module)
    function = module.function("f")
    model = CostModel(function)
    wrong = [
        (print_instruction(instruction), model.cost(instruction), latency or both, size or both)
        for instruction, (both, size, latency) in zip(function.instructions(), found, strict=True)
        if model.cost(instruction) != (int(latency or both), int(size or both))
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("triple", ["aarch64", "x86_64"])
def test_latencies_of_common_vector_instructions_are_opts(triple):
    functions = []
    for number, t in enumerate(("<8 x i16>", "<4 x i32>", "<8 x i32>", "<2 x i64>", "<4 x float>")):
        x = f"{t} %x"
        opcodes = ("fmul", "fdiv", "fcmp one") if "float" in t else ("mul", "lshr", "icmp ult")
        lines = [f"{opcode} {x}, %y" for opcode in opcodes]
        lines += [f"extractelement {x}, i64 {index}" for index in (0, 1, "%i")]
        lines += [f"select i1 %c, {x}, {t} %y", "ret void"]
        body = "\n".join(lines)
        functions.append(f"define void @f{number}({x}, {t} %y, i1 %c, i64 %i) {{\n{body}\n}}")
    text = f'target triple = "{triple}"\n' + "\n".join(functions)
    arguments = ["-passes=print<cost-model>", "-cost-kind=latency", "-disable-output"]
    printed = find_opt("22").run(arguments, text).stderr
    ours = [
        (str(CostModel(function).cost(instruction).latency), print_instruction(instruction)[:60])
        for function in load_module(text).definitions
        for instruction in function.instructions()
    ]
    theirs = re.findall(r"cost of (\d+)", printed)
    assert [row for row, cost in zip(ours, theirs, strict=True) if row[0] != cost] == []


def test_unknown_cpu_is_named_with_the_known_ones():
    with pytest.raises(UsageError, match=r"unknown CPU 'z80' for aarch64; known: .*neoverse-v2"):
        find_processor("aarch64-linux-gnu", "z80")


def test_unknown_triple_is_named():
    with pytest.raises(UsageError, match="riscv64"):
        find_processor("riscv64")
