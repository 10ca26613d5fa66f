"""Defines the target `aggressive-instcombine`, under datalayouts with different native widths."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING

from miniopt.analysis.dominators import DominatorTree
from miniopt.ir import Builder, Freeze, Module, clone_function
from miniopt.ir.dialect import Dialect
from miniopt.transforms.trunc_instcombine import Departure, narrow_truncs
from optdiff.model.setup import Setup
from optdiff.targets.transform import TransformTarget

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# x86-64's, none, AArch64's, and those of 32-, 16- and 8-bit machines; last, widths so small that
# every input can be tried.
_LAYOUTS = (
    *("n8:16:32:64", "n8:16:32:64", "", "", "n32:64", "n32"),
    *("n8:16:32", "n8:16", "n8", "n4:8:12:16:24"),
)


def _shield_truncs(departure: Departure, module: Module) -> None:
    """Puts a freeze, which ends a graph, under each trunc that LLVM gets wrong."""
    for function in module.definitions:
        # The trouble may only arise once other truncs are narrowed, so a copy is put through that.
        # A narrowed instruction hands its name on, which leads back to the original.
        copy, copies = clone_function(function, "copy")
        originals = list(function.instructions())
        for place, original in enumerate(originals):
            copies[original].name = str(place)
        for decision in narrow_truncs(copy, DominatorTree(copy)):
            if decision.departure is departure:
                cast = originals[int(decision.graph.trunc.name)]
                cast.set_operand(0, Builder(cast).insert(Freeze(cast.operands[0])))
        for instruction in copy.instructions():
            instruction.drop_operands()
        del module.globals[copy.name]


class AggressiveInstCombine(TransformTarget):
    name = passes = "aggressive-instcombine"
    twin_mostly_matches = True
    causes = MappingProxyType({kind.value: partial(_shield_truncs, kind) for kind in Departure})

    def varied_setups(self, dialect: Dialect) -> SearchStrategy[Setup]:
        from optdiff.strategies import from_choices

        base = self.base_setup(dialect)
        setups = [replace(base, datalayout=layout) for layout in _LAYOUTS]
        setups[0] = replace(setups[0], triple="x86_64-unknown-linux-gnu")  # for the square roots
        return from_choices(lambda choices: choices.pick(setups))

    def programs(self, setup: Setup, dialect: Dialect) -> SearchStrategy[str]:
        from optdiff.strategies.passes.aggressive_instcombine import programs

        return programs(setup, dialect)


TARGET = AggressiveInstCombine()
