"""Runs a pass on a failing case whose values all have names, to see what it does wrong."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import llref
from miniopt.ir import InvalidIR, Module, load_module, parse_module, print_module
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, Verdict
from optdiff.triage.hit import Hit
from optdiff.triage.reduce import canonical
from optdiff.triage.reduce.stages import respelled
from optdiff.triage.retesting import Retester
from optdiff.triage.signatures.change import Change
from optdiff.triage.signatures.repairs import Repair, find_repair

COMPARED = WRONG_RESULTS | {Kind.DIVERGENCE}
"""The kinds of failure that leave an output to compare with the source."""


@dataclass(frozen=True)
class Rewrite:
    source: Module
    """The case under its canonical names."""
    failure: Failure
    effort: llref.Effort
    outputs: Mapping[str, str] = field(default_factory=dict)
    change: Change | None = None
    """It is None if the side that is wrong gives no module."""

    def repair(self, only: Collection[str] = ()) -> Repair | None:
        if self.change is None or self.failure.kind not in WRONG_RESULTS:
            return None
        return find_repair(self.change, self.failure, self.effort, only)

    def describe(self) -> str:
        """Returns what the pass does wrong as a phrase, or "" if that cannot be told."""
        if self.change is None:
            return ""
        return repair.describe(self.change) if (repair := self.repair()) else self.change.describe()


def rewrite_of(tester: Retester, hit: Hit) -> Rewrite:
    module, failure = respelled(hit, canonical.rename_locals, canonical.rename_globals)
    rewrite = Rewrite(module, failure, replace(tester.effort or llref.FUZZ, solver_seconds=0))
    if failure.kind not in COMPARED or not tester.target.transforms:
        return rewrite
    text = hit.case.setup.spelling(tester.opt.dialect).print(module)
    quick = replace(tester, baseline=None).hints_only
    rewrite = replace(rewrite, outputs=quick.alone(replace(hit.case, text=text)).outputs)
    with suppress(InvalidIR, KeyError):  # under other names, it may crash
        side = "twin" if failure.verdict is Verdict.IMPL_BUG else "opt"
        result = load_module(rewrite.outputs[side])
        source = parse_module(print_module(module))
        source.datalayout = result.datalayout  # opt may have inferred one
        rewrite = replace(rewrite, change=Change(source, result))
    return rewrite
