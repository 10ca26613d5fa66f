"""Modules of functions that nearly repeat one another, for passes that match across functions.

The generator writes one function (`template`). It is copied, each copy is changed in a few small
ways (`variations`, `mixes`), and sometimes two copies are joined into one function (`splicing`).
"""

from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir import clone_function, load_module
from miniopt.ir.dialect import LATEST, Dialect
from optdiff.strategies.choices import Choices, from_choices
from optdiff.strategies.draft import Unit
from optdiff.strategies.near_duplicates.copies import Copy, delicate_instructions
from optdiff.strategies.near_duplicates.mixes import OF_LAYOUT, draw_mix
from optdiff.strategies.near_duplicates.splicing import splice
from optdiff.strategies.program import draw_style, write_function

__all__ = ["near_duplicates"]

_COPY_COUNTS = (2, 2, 2, 2, 3, 3, 3, 4)  # some bugs need a third region, and each costs a run
_SPLICE_CHANCE = 0.2


def near_duplicates(dialect: Dialect = LATEST, composites: bool = True) -> SearchStrategy[str]:
    """Valid modules in `dialect`, without `target` lines. Every `@fN` is visible.

    With `composites`, some have vectors and aggregates.
    """
    return from_choices(partial(_write_module, dialect=dialect, composites=composites))


def _write_module(choices: Choices, dialect: Dialect, composites: bool) -> str:
    unit = Unit(dialect)
    profile, enabled = draw_mix(choices, composites)
    write_function(choices, unit, draw_style(choices, profile), "f0")
    module = load_module(unit.render())
    module.directives.clear()
    template = module.definitions[-1]
    copies = [Copy(choices, dialect, template, delicate_instructions(template))]
    if choices.chance(0.4):
        choices.pick(OF_LAYOUT)(copies[0])
    for index in range(1, choices.pick(_COPY_COUNTS)):
        function, counterparts = clone_function(template, f"f{index}")
        delicate = {counterparts[instruction] for instruction in copies[0].delicate}
        copies.append(Copy(choices, dialect, function, delicate))
    for copy in copies:
        wanted = choices.pick((0, 0, 1, 2) if copy is copies[0] else (1, 1, 1, 2, 2, 3, 0))
        while choices.more(wanted > 0):
            choices.pick(enabled)(copy)
            choices.done()
            wanted -= 1
    if choices.chance(_SPLICE_CHANCE):
        splice(choices, copies[-2].function, copies[-1].function)
    return dialect.print(module)
