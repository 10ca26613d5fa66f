"""Edits of constants that others follow."""

from miniopt.ir import load_module, print_module
from optdiff.strategies.mutation.edits import constants

TWO_LENGTHS = """define <2 x i8> @f(<4 x i8> %x) {
  %a = add <4 x i8> %x, splat (i8 5)
  %b = shufflevector <4 x i8> %a, <4 x i8> %x, <2 x i32> <i32 0, i32 3>
  %r = xor <2 x i8> %b, splat (i8 6)
  ret <2 x i8> %r
}"""


def test_a_follower_that_lacks_the_lane_changes_as_a_whole():
    module = load_module(TWO_LENGTHS)
    whole = constants.constants(module.function("f"))
    constants.with_followers(whole[0], 9, whole, lane=3)
    text = print_module(module)
    assert "<i8 5, i8 5, i8 5, i8 9>" in text
    assert "xor <2 x i8> %b, splat (i8 10)" in text


def test_a_scalar_has_no_last_lane():
    module = load_module("define i8 @f(i8 %x) {\n  %r = add i8 %x, 5\n  ret i8 %r\n}")
    [uses] = constants.constants(module.function("f"))
    constants.assign(uses, 9, lane=-1)
    assert "add i8 %x, 9" in print_module(module)
