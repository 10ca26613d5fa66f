"""The JIT and the solver are held to the interpreter, and the interpreter to lli."""

import re
import subprocess
from dataclasses import replace

import pytest
import z3
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import llref
import support
from llref import Answer, Input, Status
from llref.counterexample import with_noise
from llref.semantics.inputs import inputs_for
from llref.semantics.interpreter import SOURCE, Interpreter
from llref.semantics.jit.engine import Column
from llref.semantics.jit.sweep import Native
from llref.semantics.lowering import lower
from llref.semantics.terms import Term, term_of
from llref.semantics.words import ARITHMETIC, RELATIONS, SCANS, Number
from llref.suspects import is_wrong
from miniopt.ir import Builder, IntType, Return, constant_int, load_module
from optdiff.strategies import Feature, Guard, programs
from optdiff.strategies.core.drawing import example
from optdiff.strategies.passes.pass_profiles import EVERYTHING

FEW = replace(llref.FUZZ, exhaustive_bits=0, samples=32)
OUTSIDE = (Feature.GLOBALS, Feature.POINTER_ARGUMENTS, Feature.DECLARED_CALLS)


def return_an_integer(e):
    e.result = e.type(max(e.style.widths + tuple(value.width for _, value in e.returns)))


INTEGER_RESULT = replace(EVERYTHING, required=(return_an_integer,))
CLOSED = replace(
    INTEGER_RESULT,
    weights={f: weight for f, weight in EVERYTHING.weights.items() if f not in OUTSIDE},
    observers=(None,),
    guards=(Guard.FULL, Guard.DIVISORS),
    widths=(8, 16, 32, 64, 1, 4, 7, 12, 24, 33, 65),
)


def reporting(text):
    """@f, made to pass its result to the hooks, where a sweep can see it."""
    function = load_module(text).function("f")
    type = function.return_type
    names = ", ".join(f"{a.type} %{a.name}" for a in function.arguments)
    wrapper = f"""
        declare void @llref.flag(i64)
        declare i1 @llref.defined.{type}({type})
        define void @report({names}) {{
          %r = call {type} @f({names})
          %defined = call i1 @llref.defined.{type}({type} %r)
          %wide = zext {type} %r to i192
          %high = lshr i192 %wide, 64
          %both = xor i192 %wide, %high
          %low = trunc i192 %both to i64
          %shown = select i1 %defined, i64 %low, i64 12345
          call void @llref.flag(i64 %shown)
          ret void
        }}"""
    return llref.Executable(load_module(text + wrapper).function("report"))


@settings(max_examples=60)
@given(programs(INTEGER_RESULT))
def test_the_jit_agrees_with_the_interpreter(text):
    executable = reporting(text)
    sweep = executable.sweep(FEW)
    for row in range(1, 32, 6):
        if sweep.status[row] != Status.OUT_OF_FUEL:
            run = executable.run(sweep.input(row))
            assert (run.status, run.flags) == (sweep.status[row], sweep.flags[row])


BINARY = [
    *(f"{op} {flag}" for op in ("add", "sub", "mul", "shl") for flag in ("", "nuw", "nsw")),
    *(f"{op} {flag}" for op in ("udiv", "sdiv", "lshr", "ashr") for flag in ("", "exact")),
    *("urem", "srem", "or disjoint"),
]


@pytest.mark.parametrize("width", [1, 7, 63, 64, 65, 128, 130])
def test_each_operation_at_the_edges_of_the_containers(width):
    t = f"i{width}"
    calls = [f"{name}.{t}({t} %a, {t} %b)" for name in ("smin", "sadd.sat", "sshl.sat")]
    calls += [f"{name}.{t}({t} %a, i1 true)" for name in ("ctlz", "cttz", "abs")]
    calls += [f"bitreverse.{t}({t} %a)", f"fshr.{t}({t} %a, {t} %b, {t} %b)"]
    lines = [f"{op} {t} %a, %b" for op in BINARY] + [f"call {t} @llvm.{call}" for call in calls]
    for line in lines:
        executable = reporting(f"define {t} @f({t} %a, {t} %b) {{\n%r = {line}\nret {t} %r\n}}")
        sweep = executable.sweep(FEW)
        for row in range(0, 32, 2):
            run = executable.run(sweep.input(row))
            assert (run.status, run.flags) == (sweep.status[row], sweep.flags[row]), line


def test_the_interpreter_agrees_with_lli_on_defined_runs():
    definitions, declarations, calls, expected = [], set(), [], []
    for number in range(220):
        text = example(programs(CLOSED), f"lli {number}")
        for name in ("@f(", "@helper", "@g", "@seen", "@pointee"):
            text = text.replace(name, f"@n{number}.{name[1:]}")
        function = load_module(text).function(f"n{number}.f")
        has_state = re.search(r"\.(g|pointee)\d+ = global", text)
        if has_state or not all(isinstance(a.type, IntType) for a in function.arguments):
            continue
        executable, type = llref.Executable(function), function.return_type
        declarations |= {line for line in text.split("\n") if line.startswith("declare")}
        definitions += [line for line in text.split("\n") if not line.startswith("declare")]
        sweep = executable.sweep(FEW)
        for input in map(sweep.input, (1, 2, 5, 6)):
            run = executable.run(input, fuel=500)
            if run.deterministic and run.value != "poison" and None not in input.values.values():
                arguments = ", ".join(
                    f"{a.type} {input.values[a.name]}" for a in function.arguments
                )
                n = len(expected)
                calls += [
                    f"%r{n} = call {type} @{function.name}({arguments})",
                    f"%w{n} = zext {type} %r{n} to i192",
                    f"%l{n} = trunc i192 %w{n} to i64",
                    f"call i32 (ptr, ...) @printf(ptr @format, i64 %l{n})",
                ]
                expected.append(run.value % 2**64)
    main = ['@format = constant [6 x i8] c"%llu\\0A\\00"', "declare i32 @printf(ptr, ...)"]
    main += ["define i32 @main() {", *calls, "ret i32 0", "}"]
    module = "\n".join([*definitions, *sorted(declarations), *main])
    lli = [support.opt().tool("lli"), "-O0"]
    printed = subprocess.run(lli, input=module, capture_output=True, text=True, check=True).stdout
    assert len(expected) > 120
    assert list(map(int, printed.split())) == expected


@settings(max_examples=40)
@given(st.sampled_from([1, 3, 8, 65]), st.integers(-70, 70), st.integers(-70, 70))
def test_terms_compute_what_numbers_do(width, a, b):
    x, y = Number(a, width), Number(b, width)
    term = Term(term_of(x), width)
    pairs = [(x.apply(op, y), term.apply(op, y)) for op in ARITHMETIC if y.value or op[0] != "u"]
    pairs += [(y.test(relation, x), y.test(relation, term)) for relation in RELATIONS]
    pairs += [(x.scan(scan), term.scan(scan)) for scan in SCANS]
    pairs += [(x.sign_extend(w), term.sign_extend(w)) for w in (2, 70)]
    pairs += [(x.resize(w) >> 1 & 6, term.resize(w) >> 1 & 6) for w in (2, 70)]
    for number, word in pairs:
        assert z3.simplify(term_of(word)).as_long() == number.value


def test_the_solver_finds_what_the_sweep_finds():
    """With no input swept, only the solver can tell a function from its spoilt copy."""
    small = replace(CLOSED, size=(4, 8), narrow_chance=1.0, loop_chance=0.0)
    solver_alone = llref.Effort(exhaustive_bits=-1, samples=0, fuel=1024, solver_seconds=20)
    refuted = 0
    for number in range(12):
        text = example(programs(small), f"solver {number}")
        source, target = (load_module(text).function("f") for _ in range(2))
        end = next(i for i in target.instructions() if isinstance(i, Return))
        spoilt = Builder(end).binary("or", end.value, constant_int(end.value.type, number % 2))
        end.set_operand(0, spoilt)
        swept = llref.check_refinement(source, target)
        if swept.answer in (Answer.PROVED, Answer.REFUTED):
            solved = llref.check_refinement(source, target, solver_alone)
            assert (solved.answer is Answer.REFUTED) == (swept.answer is Answer.REFUTED), text
            refuted += solved.answer is Answer.REFUTED
    assert refuted >= 2


def test_an_input_survives_json():
    input = Input({"x": 2**100, "y": None, "@g+4": 3})
    assert Input.from_json(input.to_json()) == input


@settings(max_examples=40)
@given(programs(INTEGER_RESULT))
def test_both_engines_let_a_function_replay_its_own_world(text):
    """Where no choice bears on it, a copy of the source must agree with it in every world."""
    try:
        lowered = lower(*(load_module(text).function("f") for _ in range(2)))
    except llref.Unsupported:
        reject()
    table = inputs_for(lowered, 0, 64)
    results = Native(lowered.programs).sweep(table, 64)
    for row in range(3, len(table), 20):
        source = Interpreter(lowered, SOURCE, table.assignment(lowered.parameters, row), 64)
        if Status.OUT_OF_FUEL not in (source.run(), results[row, Column.STATUS]):
            assert source.status == results[row, Column.STATUS]
        if source.status is Status.RETURNED and not source.doubts:
            target = with_noise(64, 0)(source)
            assert (target.status, target.difference) == (Status.RETURNED, None)
    assert not is_wrong(results[results[:, Column.DOUBT] == 0]).any()
