"""Generates the setups and the programs for a pipeline that has no twin."""

import re
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from optdiff.model.pipelines import parse
from optdiff.model.setup import Setup, flag_values
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.drawing import from_choices
from optdiff.strategies.passes.pass_options import FLAGS_BY_PASS, MACHINES, NEEDS_COSTS, Machine
from optdiff.strategies.passes.pass_profiles import profiles_for
from optdiff.strategies.program import write_program


def setups(plain: Setup, dialect: Dialect, needs_triple: bool) -> SearchStrategy[Setup]:
    """Adds a machine and hidden flags to the arguments of `plain`, where those leave them open."""
    return from_choices(
        partial(_draw_setup, plain=plain, dialect=dialect, needs_triple=needs_triple)
    )


def _draw_setup(choices: Choices, plain: Setup, dialect: Dialect, needs_triple: bool) -> Setup:
    given, machine = plain.options.keys(), Machine()
    if given.isdisjoint(("mtriple", "march", "data-layout")):
        needs_triple = needs_triple or bool(re.search(NEEDS_COSTS, plain.passes))
        machines = [m for m in MACHINES if m.triple or not needs_triple]
        machine = choices.pick([m for m in machines if _suits(m, plain, dialect)] or machines)
    names = dict.fromkeys(step.name for step in parse(plain.passes))
    open_flags = (
        f for name in names for f in FLAGS_BY_PASS.get(name, ()) if given.isdisjoint(flag_values(f))
    )
    flags = [flag for flag in map(choices.pick, open_flags) if flag and dialect.takes_flags(flag)]
    if given.isdisjoint(("mcpu", "mattr")):
        flags += filter(None, [choices.pick(machine.processors)])
    return Setup((*plain.arguments, *flags), (), machine.datalayout, machine.triple)


def _suits(machine: Machine, plain: Setup, dialect: Dialect) -> bool:
    """Whether the machine knows the processor and features that the user has named, if any."""
    named = [
        f"-{name}={plain.options[name]}" for name in ("mcpu", "mattr") if name in plain.options
    ]
    return not named or bool(
        machine.triple and dialect.takes_flags(f"-mtriple={machine.triple}", *named)
    )


def programs_for(pipeline: str, dialect: Dialect) -> SearchStrategy[str]:
    profiles = profiles_for(pipeline)
    return from_choices(lambda choices: write_program(choices, choices.pick(profiles), dialect))
