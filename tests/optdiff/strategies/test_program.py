"""The general generator gives varied and mostly defined programs, and they shrink."""

import re
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import find

import llref
from miniopt.ir import load_module
from optdiff.strategies import Feature, Profile, Val, programs
from optdiff.strategies.core.drawing import example
from optdiff.strategies.passes.pass_profiles import EVERYTHING, profiles_for


@cache
def all_programs():
    return "".join(example(programs(EVERYTHING), f"all {n}") for n in range(400))


def test_the_programs_use_all_that_the_oracle_models():
    text = all_programs()
    words = "phi switch unreachable freeze select samesign disjoint nneg exact range alloca"
    words += " volatile memcpy memset assume lifetime with.overflow shufflevector extractvalue"
    words += " fadd fcmp nnan nofpclass fptosi masked atomicrmw is.fpclass"
    assert [word for word in (*words.split(), "i1 ", "i33", "i128") if word not in text] == []


def test_most_inputs_are_defined():
    functions = (load_module(example(programs(), f"ub {n}")).function("f") for n in range(60))
    effort = replace(llref.FUZZ, exhaustive_bits=0)
    checks = [llref.check_refinement(function, function, effort) for function in functions]
    assert sum(c.defined_inputs for c in checks) > 0.75 * sum(c.inputs for c in checks)


def test_hypothesis_shrinks_a_program():
    text = find(programs(), lambda text: " xor " in text)
    assert len(list(load_module(text).function("f").instructions())) < Profile().size[0]


@pytest.mark.parametrize("type", ["float", "ptr", "<4 x i", "{ "])
def test_every_kind_of_type_passes_through_phis_selects_and_calls(type):
    text = all_programs()
    for pattern in ("= phi (?:n.. )*TYPE", "= select .*, TYPE", r"@helper\d\(.*TYPE"):
        assert re.search(pattern.replace("TYPE", re.escape(type)), text), pattern


def test_every_family_writes_valid_programs():
    for index, profile in enumerate(dict.fromkeys(profiles_for("default<O2>"))):
        for number in range(6):
            assert load_module(example(programs(profile), f"{index} {number}")).function("f")


def test_a_snippet_written_for_integers_gets_only_integers():
    def snippet(e):
        x = e.value()
        wide = e.emit(64, f"sext {e.resize(x, 8)} to i64", x)
        e.binary("add", wide, e.operand(wide.width))
        e.icmp("eq", Val("1", "i8", 8), e.value(8))

    profile = replace(EVERYTHING, always=frozenset(Feature), snippets=((snippet, 30),))
    for number in range(20):
        assert load_module(example(programs(profile), f"snippet {number}")).function("f")
