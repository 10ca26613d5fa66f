"""Tells on which cases a patch acts: those of which the two builds make different things.

Nothing is executed here. Without a baseline, the other side is opt running no pass, so the answer
is whether the passes change a case.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from llref.upstream import Ending, Opt, OptRun
from miniopt.ir import InvalidIR, Module, load_module
from miniopt.ir.partial_reading import normalize_with_stubs
from miniopt.ir.reader import parse_module
from miniopt.ir.structure import Matcher
from optdiff.compare.baseline import Baseline
from optdiff.compare.batching import bundles
from optdiff.compare.deadline import Deadline
from optdiff.model.case import Case
from optdiff.targets.roles.generating import Generating

_WORD = re.compile(r"[-\w.$]+")


class Effect(Enum):
    NONE = auto()
    ACTED = auto()
    UNKNOWN = auto()
    """Neither build gave an output, or the one under test could not read the case."""


@dataclass(eq=False)
class _Output:
    """This is one run of one build, on a module that may hold many cases."""

    run: OptRun
    functions: frozenset[str]

    @cached_property
    def module(self) -> Module | None:
        for read in (load_module, lambda text: parse_module(normalize_with_stubs(text))):
            with suppress(InvalidIR):
                return read(self.run.stdout)
        return None

    @cached_property
    def printed(self) -> dict[str, list[str]]:
        """Deals the lines that an analysis printed out to the function that was named last."""
        lines: dict[str, list[str]] = {}
        owner = ""
        for line in self.run.stderr.splitlines():
            owner = next((word for word in _WORD.findall(line) if word in self.functions), owner)
            lines.setdefault(owner, []).append(line)
        return lines


_Share = tuple[_Output, list[str]]
"""A case's share of a run is the functions that it defines."""


@dataclass
class Differ:
    target: Generating
    opt: Opt
    baseline: Baseline | None
    deadline: Deadline | None = None
    """If there is one, CutOffError is raised when the opt under test does not end before it."""
    _known: dict[Case, Effect] = field(default_factory=dict)

    def effects(self, cases: Sequence[Case]) -> list[Effect]:
        """Returns the effect on each case. No case is run twice."""
        new = [case for case in dict.fromkeys(cases) if case not in self._known]
        ours, theirs = (self._shares(new, run) for run in (self._run_tested, self._run_other))
        matchers: dict[tuple[_Output, _Output], Matcher] = {}
        for case, (one, names), (other, _) in zip(new, ours, theirs, strict=True):
            self._known[case] = self._effect(one, other, names, matchers)
        return [self._known[case] for case in cases]

    def _run_tested(self, case: Case) -> OptRun:
        return self.deadline.run(self.opt, case) if self.deadline else case.run_by(self.opt)

    def _run_other(self, case: Case) -> OptRun:
        if self.baseline is None:
            return replace(case, setup=case.setup.with_flags("-passes=verify")).run_by(self.opt)
        return self.baseline.case_for(self.target, case, self.opt).run_by(self.baseline.opt)

    def _shares(self, cases: Sequence[Case], run: Callable[[Case], OptRun]) -> list[_Share]:
        """Runs one build, and splits each module on which it fails until one case is left."""
        if len(cases) > 1 and not self.target.shares_module:
            return [share for case in cases for share in self._shares([case], run)]
        shares: dict[int, _Share] = {}
        for whole, bundle in bundles(cases):
            output, members = _Output(run(whole), frozenset(bundle.owners)), bundle.members
            if output.run.ending is Ending.OK or len(members) == 1:
                shares |= {member: (output, []) for member in members}
                for name, member in bundle.owners.items():
                    shares[member][1].append(name)
                continue
            # Halving a module that hangs would wait out the limit at every level.
            size = 1 if output.run.ending is Ending.HANG else (len(members) + 1) // 2
            for start in range(0, len(members), size):
                part = members[start : start + size]
                shares.update(zip(part, self._shares([cases[n] for n in part], run), strict=True))
        return [shares[member] for member in range(len(cases))]

    def _effect(
        self,
        ours: _Output,
        theirs: _Output,
        names: Sequence[str],
        matchers: dict[tuple[_Output, _Output], Matcher],
    ) -> Effect:
        endings = ours.run.ending, theirs.run.ending
        if endings[0] is Ending.UNREADABLE or Ending.OK not in endings:
            return Effect.UNKNOWN
        if endings[0] is not endings[1]:
            return Effect.ACTED
        if not self.target.transforms:
            is_same = all(
                ours.printed.get(name) == theirs.printed.get(name) for name in ("", *names)
            )
        elif ours.run.stdout == theirs.run.stdout:
            is_same = True
        elif (left := ours.module) and (right := theirs.module):
            matcher = matchers.setdefault((ours, theirs), Matcher(left, right))
            kept = [name for name in names if name in left.globals or name in right.globals]
            is_same = all(map(matcher.same_named, kept))
        else:
            return Effect.ACTED if left or theirs.module else Effect.UNKNOWN
        return Effect.NONE if is_same else Effect.ACTED
