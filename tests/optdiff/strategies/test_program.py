"""The general generator gives varied and mostly defined programs, and they shrink."""

from dataclasses import replace

from hypothesis import find

import llref
from miniopt.ir import load_module
from optdiff.strategies import Profile, programs
from optdiff.strategies.core.drawing import example
from optdiff.strategies.passes.pass_profiles import EVERYTHING


def test_the_programs_use_all_that_the_oracle_models():
    text = "".join(example(programs(EVERYTHING), f"all {n}") for n in range(300))
    words = "phi switch unreachable freeze select samesign disjoint nneg exact range alloca"
    words += " volatile memcpy memset assume lifetime with.overflow shufflevector extractvalue"
    assert [word for word in (*words.split(), "i1 ", "i33", "i128") if word not in text] == []


def test_most_inputs_are_defined():
    functions = (load_module(example(programs(), f"ub {n}")).function("f") for n in range(60))
    effort = replace(llref.FUZZ, exhaustive_bits=0)
    checks = [llref.check_refinement(function, function, effort) for function in functions]
    assert sum(c.defined_inputs for c in checks) > 0.75 * sum(c.inputs for c in checks)


def test_hypothesis_shrinks_a_program():
    text = find(programs(), lambda text: " xor " in text)
    assert len(list(load_module(text).function("f").instructions())) < Profile().size[0]
