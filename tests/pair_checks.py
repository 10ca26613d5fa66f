"""Checks pairs of functions that are written on one line each, with `; ` between instructions."""

from dataclasses import replace

import llref
from llref import Answer
from miniopt.ir import load_module

HOLDS, FAILS = "holds", "fails"
SEARCHING = replace(llref.THOROUGH, samples=2048, exhaustive_bits=10, solver_seconds=0)
DECLARATIONS = """
%pair = type { i32, i32 }
@g = global i32 0
@h = global i32 0
@table = constant [2 x i32] [i32 1, i32 2]
declare void @any()
declare void @take(ptr)
declare void @borrow(ptr captures(none))
declare void @safe() nounwind willreturn nofree nosync
declare void @reader() memory(read, inaccessiblemem: readwrite) nounwind willreturn
declare void @private() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @on_argument(ptr) memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @copied(ptr byval(i32))
declare i32 @next()
declare ptr @get()
declare noalias ptr @make()
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @total(i32) memory(none) nounwind willreturn speculatable
declare i32 @peek() memory(read) nounwind willreturn
declare void @update(ptr) memory(argmem: readwrite) nounwind willreturn
declare void @note(i32) memory(inaccessiblemem: write) nounwind willreturn
declare i32 @personality(...)
"""


def function(text, declarations=""):
    """Reads `header { body }`, after any helpers that end in `|`. The function is named @f."""
    definitions = (f"define {part.strip()}" for part in text.split("|"))
    lines = "\n".join(definitions).replace("; ", "\n").replace("{ ", "{\n").replace(" }", "\n}")
    return load_module(DECLARATIONS + declarations + lines).function("f")


def check(source, target, effort=SEARCHING, declarations="", **options):
    pair = function(source, declarations), function(target, declarations)
    return llref.check_refinement(*pair, effort, **options)


def verdict(source, target, declarations=""):
    result = check(source, target, declarations=declarations)
    if result.counterexample:
        assert "source: " in result.counterexample.describe()
        again = check(
            source,
            target,
            replace(SEARCHING, samples=0, exhaustive_bits=-1),
            declarations,
            hints=[result.counterexample.input],
        )
        assert again.answer is Answer.REFUTED, "the input must replay by its names alone"
        return FAILS
    return HOLDS if result.has_passed else result.describe()
