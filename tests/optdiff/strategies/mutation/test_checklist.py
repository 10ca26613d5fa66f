"""The checklist asks a reviewer's questions of a test, and all its mutants are valid."""

import re
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from miniopt.ir import load_module
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.mutation import checklist
from optdiff.strategies.mutation.mutants import mutant
from optdiff.strategies.mutation.seeds import seeds_in

SEEDS = """
define i32 @integers(i32 %x, i32 %y) {
  %a = lshr i32 %x, 31
  %b = xor i32 %y, -2147483648
  %r = or i32 %a, %b
  ret i32 %r
}
define i8 @clamp(i8 %x) {
  %c = icmp sgt i8 %x, 9
  %r = select i1 %c, i8 %x, i8 10
  ret i8 %r
}
define <2 x i16> @lanes(<2 x i8> %x) {
  %w = zext <2 x i8> %x to <2 x i16>
  %m = and <2 x i16> %w, splat (i16 127)
  %r = call <2 x i16> @llvm.ctlz(<2 x i16> %m, i1 false)
  ret <2 x i16> %r
}
define float @floats(float %x) {
  %r = fmul fast float %x, 0x47EFFFFFE0000000
  ret float %r
}
define i32 @memory(ptr %p, i1 %c) {
entry:
  %a = load i32, ptr %p, align 4
  br i1 %c, label %then, label %end
then:
  store i32 0, ptr %p, align 4
  br label %end
end:
  ret i32 %a
}
declare double @sqrt(double)
declare void @use(i64)
define { i64, i1 } @mixed(ptr %p, double %d, i64 %n, <4 x i32> %v) {
entry:
  %slot = alloca i64, i64 %n
  %root = call double @sqrt(double %d)
  %bits = bitcast double %root to i64
  %field = getelementptr inbounds { i8, i64 }, ptr %p, i64 %n, i32 1
  %old = atomicrmw add ptr %field, i64 %bits seq_cst
  %mirror = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %mirror)
  switch i32 %sum, label %end [ i32 1, label %one  i32 3, label %end ]
one:
  %swapped = call i64 @llvm.bswap(i64 %old)
  call void @use(i64 %swapped)
  br label %end
end:
  %m = phi i64 [ %swapped, %one ], [ 7, %entry ], [ 7, %entry ]
  %r = call { i64, i1 } @llvm.sadd.with.overflow(i64 %m, i64 %n)
  ret { i64, i1 } %r
}
"""


@cache
def seed(name):
    found = next(one for one in seeds_in(load_module(SEEDS), "")[0] if one.function == name)
    return replace(found, is_portable=True)


def mutants(name, kinds):
    """Makes the mutants of those items of a seed's checklist that have these kinds of edit."""
    items = checklist.items(seed(name), 0, 10**6)
    chosen = (item for item in items if " ".join(s.kind.__name__ for s in item) == kinds)
    return (checklist.mutant_for(seed(name), item) for item in chosen)


@pytest.mark.parametrize(
    ("name", "kinds", "pattern"),
    [
        ("integers", "widths", r"lshr i65 %x, 64.*xor i65 %y, -18446744073709551616"),
        ("integers", "widths", r"lshr i7 %x, 6.*xor i7 %y, -64"),
        ("integers", "to_boolean logical_forms", r"select i1 %b, i1 true, i1 %a"),
        ("integers", "to_vectors poison_lanes", r"lshr <2 x i32> %x, <i32 31, i32 poison>"),
        ("integers", "to_vectors differing_lanes", r"<i32 31, i32 1>"),
        ("integers", "flags_everywhere", r"lshr exact.*or disjoint"),
        ("integers", "single_flags extreme_constants", r"-1\n.*or disjoint"),
        ("integers", "constant_pairs", r"%x, 0\n.*%y, 2147483647"),
        ("integers", "extra_uses", r"call void @extra.use\S*\(i32 %a\)"),
        ("integers", "commuted", r"or i32 %b, %a"),
        ("clamp", "boundary_constants", r"sgt i8 %x, 127.*i8 -128"),
        ("clamp", "commuted", r"sle i8 %x, 9.*i8 10, i8 %x"),
        ("clamp", "predicates", r"icmp uge"),
        ("clamp", "other_operands", r"i8 %other, i8 10"),
        ("clamp", "to_vectors scalar_conditions", r"select i1 %other, <2 x i8>"),
        ("lanes", "shapes", r"and i16 %w, 127.*@llvm.ctlz.i16"),
        ("lanes", "scalable", r"zext <vscale x 2 x i8>"),
        ("lanes", "widths", r"<2 x i16> %x to <2 x i32>.*i32 32767"),
        ("lanes", "single_flags", r"%m, i1 true"),
        ("floats", "single_flags", r"fmul nnan ninf float"),
        ("floats", "float_types", r"half %x, 0xH7BFF"),
        ("floats", "boundary_constants", r"%x, -0.0"),
        ("floats", "attributes", r"nofpclass\(nan\) %x"),
        ("memory", "accesses", r"load volatile"),
        ("memory", "accesses", r"store i32 0, ptr %p, align 1"),
        ("memory", "metadata", r"align 4, !range"),
        ("memory", "interruptions", r"store i8 93, ptr %other"),
        ("memory", "edges", r"br i1 %c, label %then, label %then"),
    ],
)
def test_the_checklist_asks(name, kinds, pattern):
    assert any(re.search(pattern, one.text, re.DOTALL) for one in mutants(name, kinds))


def test_a_seed_with_memory_is_tried_in_the_other_byte_order():
    assert "E" in [one.datalayout for one in mutants("memory", "layouts")]


def test_every_single_edit_of_a_mixed_function_is_valid_and_nearly_all_differ():
    items = [item for item in checklist.items(seed("mixed"), 0, 700) if len(item) == 1]
    made = [checklist.mutant_for(seed("mixed"), item) for item in items]
    assert None not in made
    assert len(set(made)) > 0.9 * len(made) > 200


def test_random_mutants_of_mutants_are_valid_and_follow_from_their_choices():
    def lineage(key):
        choices, line = Choices(Random(key)), [seed("mixed")]
        for _ in range(15):
            line.append(mutant(choices, line[-1], [seed("integers")]))
        return line

    line = lineage(1)
    assert line == lineage(1) != lineage(2)
    assert len(set(line)) == len(line) and all(load_module(one.text) for one in line)
