"""The changes that tell the outliner's copies apart."""

from random import Random

from miniopt.ir import load_module, print_module
from miniopt.ir.dialect import LATEST
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.passes.iroutliner import variations
from optdiff.strategies.passes.iroutliner.copies import Copy

CLASS_TEST = """define i1 @f(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 927)
  ret i1 %r
}"""
JOIN = """define i8 @f(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %out
side:
  br label %out
out:
  %r = phi i8 [ %x, %entry ], [ %y, %side ]
  ret i8 %r
}"""


def varied(text, variation, seed=0):
    """Returns the changed module, once LLVM has verified it."""
    module = load_module(text)
    variation(Copy(Choices(Random(seed)), LATEST, module.function("f"), set()))
    return print_module(load_module(print_module(module)))


def test_another_immediate_is_still_one_that_the_intrinsic_takes():
    for seed in range(10):
        assert "i32 927" not in varied(CLASS_TEST, variations.other_constant, seed)


def test_a_phi_may_keep_the_order_of_its_values_and_not_of_its_blocks():
    assert "[ %x, %side ], [ %y, %entry ]" in varied(JOIN, variations.swap_phi_blocks)
