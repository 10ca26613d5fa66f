"""Defines what a target compares: a module, and what opt and the twin each made of it."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from llref.upstream import Opt
from miniopt.context import Remark
from miniopt.ir import Function, Module, normalize, print_module
from optdiff.model.setup import Setup
from optdiff.model.stopwatch import Stopwatch
from optdiff.model.verdict import Judgement

if TYPE_CHECKING:
    from llref import Effort, Input


class InvalidOutput(Exception):
    """The twin left its module invalid."""


@dataclass(frozen=True)
class Output:
    """An output is what one side made of a module."""

    module: Module
    """The transformed module or, for an analysis, the source."""
    printed: str = ""
    """opt's stderr, or the twin's `context.printed`."""
    remarks: Sequence[Remark] = ()
    settled: Collection[str] = ()
    """The names of functions that will not be executed, and so need not be verified."""

    def remarks_on(self, function: str) -> tuple[Remark, ...]:
        return tuple(self._by_function.get(function, ()))

    def verify(self) -> None:
        """Raises InvalidOutput unless the module is valid IR. Call it before executing a twin's."""
        if self._problem:
            raise InvalidOutput(self._problem)

    @cached_property
    def _problem(self) -> str:
        part = copy.copy(self.module)
        part.globals = {k: item for k, item in part.globals.items() if k not in self.settled}
        # The part is also invalid if it mentions something that is left out.
        return _problem_of(part) and _problem_of(self.module)

    @cached_property
    def _by_function(self) -> dict[str, list[Remark]]:
        grouped: dict[str, list[Remark]] = {}
        for remark in self.remarks:
            grouped.setdefault(remark.function, []).append(remark)
        return grouped


def _problem_of(module: Module) -> str:
    try:
        normalize(print_module(module))
    except Exception as error:  # a mangled module may not even print
        return f"{type(error).__name__}: {error}"
    return ""


class Watch:
    """A watch follows a comparison function by function. This one leaves it as it is."""

    def select(self, functions: list[Function]) -> list[Function]:
        """Returns those of a transform's functions that are to be judged."""
        return functions

    def effort(self, usual: Effort) -> Effort:
        """Returns the effort for the function that is being judged."""
        return usual

    def judged(self, judgement: Judgement) -> Judgement:
        """Hears of a function's result as soon as it is there, and may add to its note."""
        return judgement


@dataclass(frozen=True)
class Trial:
    """A trial is one module with the outputs of both sides.

    It may hold the functions of many cases.
    """

    setup: Setup
    opt: Opt
    source: Module
    upstream: Output
    twin: Output | None
    """The twin's output.

    It is None if there is no twin, or it has not run yet, or it has failed.
    """
    effort: Effort
    hints: Sequence[Input] = ()
    """Inputs to try first."""
    alone: bool = False
    """Whether the module is one case that a person will look at, not a batch."""
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    """Wrap execution in `stage("oracle")`; the rest counts as "compare"."""
    baseline: Module | None = None
    """What another build made of the source. An input on which it is wrong too is no failure."""
    baseline_printed: str | None = None
    """What another build printed for an analysis, which is to be used in the same way."""
    failures_only: bool = False
    """Whether only failures are of interest, so that an unchanged function need not be executed."""
    watch: Watch = field(default_factory=Watch)
