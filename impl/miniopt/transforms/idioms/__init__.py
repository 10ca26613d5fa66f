"""The folds of aggressive-instcombine that replace a whole idiom by a few instructions."""

from collections.abc import Callable

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.effects import intrinsic_name
from miniopt.ir import Function, Instruction, Value
from miniopt.transforms.idioms import bit_tests, bit_tricks, floats, tables

_Fold = Callable[[Instruction, DominatorTree], Value | None]
"""A fold emits the replacement of the instruction that ends its idiom, and leaves dead code."""

_FOLDS: dict[str, tuple[str, _Fold]] = {
    "and": ("bit-test", bit_tests.fold_any_or_all_bits),
    "icmp": ("shifted-zero-test", bit_tests.fold_shifts_in_zero_test),
    "phi": ("guarded-funnel-shift", bit_tricks.fold_guarded_funnel_shift),
    "lshr": ("population-count", bit_tricks.fold_population_count),
    "call": ("square-root", floats.fold_square_root),
    "smin": ("saturating-conversion", floats.fold_saturating_conversion),
    "smax": ("saturating-conversion", floats.fold_saturating_conversion),
    "load": ("uniform-table-load", tables.fold_uniform_load),
}


def fold_idioms(function: Function, dominators: DominatorTree) -> list[str]:
    """Folds the idioms and returns their names. It works upward, so it meets a chain at its end.

    It follows `foldUnusualPatterns`.
    """
    folded = []
    for block in filter(dominators.is_reachable, function.blocks):
        for instruction in block.instructions[::-1]:
            if (operation := intrinsic_name(instruction) or instruction.opcode) in _FOLDS:
                name, fold = _FOLDS[operation]
                if replacement := fold(instruction, dominators):
                    instruction.replace_all_uses_with(replacement)
                    folded.append(name)
    return folded
