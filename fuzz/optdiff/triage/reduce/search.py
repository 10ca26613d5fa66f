"""Searches for a smaller case that fails in the same way."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import llref
from miniopt.ir import InvalidIR, Module, normalize, parse_module, print_module
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, Outcome, Verdict
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.canonical import read, size, weight
from optdiff.triage.reduce.edits import CUTTING, POLISHING, SHRINKING, Edit, Phase, apply
from optdiff.triage.retesting import Retester, departures, failure_in, length_of_run, run_on_witness

# A step is the work of making and judging one small candidate, about 3 ms. The other costs are
# in proportion, so that a budget means about the same time for any failure, on any machine.
_STEPS_FOR_A_START = 8
_STEPS_FOR_AN_ENDING = {Kind.CRASH: 40, Kind.HANG: 400, Kind.NON_TERMINATION: 10}
_CHARACTERS_A_STEP = 3000
# A round is the candidates that share a start of opt. It is short while edits succeed, since the
# rest of it is then out of date, and doubles each time that none does.
_SHORTEST_ROUND = 12
_LONGEST_ROUND = 96
_READABLE_SIZE = 24
_SHORT_RUN = 40  # it has room for a vector body of 32 lanes
_WHOLE_MODULE = frozenset({Kind.CRASH, Kind.HANG, Kind.INVALID_IR})
_ACCESS = re.compile(r"\b(?:load|store) ")
_UNDEF = re.compile(r"(?<![-\w$.%@\"])undef\b(?!:)")

_Place = tuple[int, int]
"""A place is the number of a phase, and an edit's position in it."""


@dataclass
class Budget:
    """A budget counts steps.

    Only `deadline`, a value of `time.monotonic`, can make two runs differ.
    """

    steps: int
    deadline: float | None = None
    spent: int = 0
    on_progress: Callable[[int], object] = lambda instructions: None
    """It is told the size of the best case after each round."""
    hurry: float | None = None
    """After this time, a case that is small enough to read is reduced no further."""
    instructions: int | None = None
    """The size of the best case so far."""

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    @property
    def is_used_up(self) -> bool:
        is_readable = self.instructions is not None and self.instructions <= _READABLE_SIZE
        is_hurried = self.hurry is not None and time.monotonic() > self.hurry
        return self.spent >= self.steps or self.is_late or (is_hurried and is_readable)


@dataclass(frozen=True)
class Goal:
    """A goal says what every accepted case has in common with the first."""

    verdict: Verdict
    kinds: frozenset[Kind]
    stack: str = ""
    cause: str = ""
    """A departure that the twin must still remark on."""
    allowed: frozenset[str] | None = None
    """The only departures that it may remark on: an edit could easily make another bug's case."""
    condition: Callable[[Hit], bool] | None = None
    """A further test of a case that fails as it should."""

    def met_by(self, outcome: Outcome) -> Failure | None:
        failure = failure_in(outcome, self.verdict, kinds=self.kinds)
        is_alike = failure is not None and stack_of(failure) == self.stack
        return failure if is_alike and self.allows(departures(outcome)) else None

    def allows(self, named: frozenset[str]) -> bool:
        """Whether a case may have these departures."""
        has_no_other = self.allowed is None or named <= self.allowed
        return has_no_other and (not self.cause or self.cause in named)


@dataclass(frozen=True)
class _Candidate:
    place: _Place
    edits: tuple[Edit, ...]
    weight: tuple[int, ...]
    size: int
    text: str
    case: Case


class Search:
    """This holds the best case so far, which fails as `goal` asks and never gains an `undef`."""

    def __init__(self, tester: Retester, best: Hit, goal: Goal, budget: Budget) -> None:
        self.tester = replace(tester.impatient, failures_only=goal.verdict is not Verdict.DIVERGE)
        self.best, self.goal, self.budget = best, goal, budget
        self._limit_fuel()
        self._judged: dict[Case, Outcome] = {}
        self._wants_determinism = _is_deterministic(best)

    def test(self, case: Case, like: Failure | None = None) -> Failure | None:
        """Returns a case's failure if it meets the goal.

        This spends steps, even past the budget.
        """
        self._judge([case], like or self.best.failure)
        return self._failure(case)

    def attempt(self, case: Case, like: Failure | None = None) -> bool:
        """Makes the case the best, if it fails as it should."""
        if failure := self.test(case, like):
            self.best = Hit(case, failure)
            self._limit_fuel()
        return failure is not None

    def _limit_fuel(self) -> None:
        """Keeps the failing run from growing long, since each smaller case is interpreted on it.

        Only with memory is a run of the usual fuel slow to interpret.
        """
        if self.best.failure.witness is not None and self.tester.target.transforms:
            least = _SHORT_RUN if _ACCESS.search(self.best.case.text) else llref.FUZZ.fuel
            if (self.tester.effort or llref.FUZZ).hint_fuel > least:
                self.tester = self.tester.within(max(length_of_run(self.best) + 2, least))

    def _judge(self, cases: Sequence[Case], like: Failure) -> None:
        fresh = [case for case in dict.fromkeys(cases) if case not in self._judged]
        if self.goal.cause and self.tester.target.has_twin and not self.tester.target.shares_module:
            # The twin tells in a fraction of the time of a start of opt that the cause is gone.
            self.budget.spent += len(fresh)
            gone = [case for case in fresh if not self.goal.allows(self.tester.departures_in(case))]
            self._judged |= dict.fromkeys(gone, Outcome(Verdict.INCONCLUSIVE))
            fresh = [case for case in fresh if case not in gone]
        outcomes = self.tester.outcomes(fresh, [like]) if fresh else []
        starts = bool(fresh) if self.tester.target.shares_module else len(fresh)
        self.budget.spent += _STEPS_FOR_A_START * starts
        for case, outcome in zip(fresh, outcomes, strict=True):
            self._judged[case] = replace(outcome, whole=None, functions=())
            self.budget.spent += 1 + len(case.text) // _CHARACTERS_A_STEP
            self.budget.spent += sum(_STEPS_FOR_AN_ENDING.get(f.kind, 0) for f in outcome.failures)

    def _failure(self, case: Case) -> Failure | None:
        failure = self.goal.met_by(self._judged[case])
        return failure if failure and self.accepts(Hit(case, failure)) else None

    def accepts(self, hit: Hit) -> bool:
        """Whether a failing case is as well defined as the first one was."""
        if _UNDEF.search(hit.case.text) and not _UNDEF.search(self.best.case.text):
            return False
        if self._wants_determinism and not _is_deterministic(hit):
            return False
        if self.goal.condition is None:
            return True
        self.budget.spent += _STEPS_FOR_A_START
        return self.goal.condition(hit)

    def shrink(self) -> bool:
        """Edits the IR until no edit helps. False if the budget ends first."""
        visited: set[str] = set()
        while self._sweep(CUTTING, visited):
            pass
        while self._sweep(SHRINKING, visited) or self._sweep(POLISHING, visited):
            pass
        return not self.budget.is_used_up

    def _sweep(self, phases: Sequence[Phase], visited: set[str]) -> bool:
        """Goes once through the phases, and says whether that has led to a case not yet visited."""
        is_breakdown = not self.goal.kinds.isdisjoint(_WHOLE_MODULE)
        shortest, longest = self._round_lengths(is_breakdown)
        before = text = print_module(module := read(self.best.case.source))
        visited.add(before)
        candidates = self._candidates(text, phases, (0, 0))
        length, instructions = shortest, size(module)
        while round := list(islice(candidates, length)):
            failing = self._first_breakdown(round) if is_breakdown else self._failing(round)
            both = sorted([*failing, *self._combined(text, failing)], key=lambda c: c.weight)
            length = min(2 * length, longest)
            if winner := next((c for c in both if self.attempt(c.case)), None):
                text, length, instructions = winner.text, shortest, winner.size
                candidates = self._candidates(text, phases, min(c.place for c in failing))
            self.budget.instructions = instructions
            self.budget.on_progress(instructions)
        # Some edits are undone: LLVM gives an access its alignment again, and typed pointers get
        # their casts back under other names. Going round such a circle would cost no steps.
        return text is not before and print_module(read(self.best.case.source)) not in visited

    def _round_lengths(self, is_breakdown: bool) -> tuple[int, int]:
        """Returns the fewest and the most candidates that are tried in one start of opt."""
        if not self.tester.target.shares_module or Kind.HANG in self.goal.kinds:
            return 1, 1
        if is_breakdown:
            return 1, _LONGEST_ROUND if self.goal.verdict is Verdict.UPSTREAM_BUG else 1
        return _SHORTEST_ROUND, _LONGEST_ROUND

    def _failing(self, candidates: Sequence[_Candidate]) -> list[_Candidate]:
        """Returns the candidates that meet the goal, or at least seem to, lightest first."""
        if self._is_slow_to_confirm:
            return sorted(self._suspects(candidates), key=lambda c: c.weight)
        self._judge([candidate.case for candidate in candidates], self.best.failure)
        failing = (c for c in candidates if self.goal.met_by(self._judged[c.case]))
        return sorted(failing, key=lambda c: c.weight)

    @property
    def _is_slow_to_confirm(self) -> bool:
        """Whether the interpreter would take longer over a round than one more start of opt."""
        has_inputs = self.best.failure.witness is not None and self.tester.target.transforms
        has_memory = bool(_ACCESS.search(self.best.case.text))
        return has_inputs and has_memory and not self.tester.target.has_twin

    def _suspects(self, candidates: Sequence[_Candidate]) -> list[_Candidate]:
        """Returns the candidates on which the JIT alone finds a wrong result."""
        cases, goal = [c.case for c in candidates], replace(self.goal, kinds=WRONG_RESULTS)
        outcomes = self.tester.unconfirming.outcomes(cases, [self.best.failure]) if cases else []
        self.budget.spent += _STEPS_FOR_A_START + len(cases)
        return [c for c, outcome in zip(candidates, outcomes, strict=True) if goal.met_by(outcome)]

    def _first_breakdown(self, candidates: Sequence[_Candidate]) -> list[_Candidate]:
        """Finds the first candidate on which opt breaks down as it should, by halving the round."""
        if len(candidates) == 1:
            return [c for c in candidates if self.test(c.case)]
        self.budget.spent += _STEPS_FOR_A_START + len(candidates)
        if not self.tester.breaks_down([candidate.case for candidate in candidates]):
            return []
        middle = len(candidates) // 2
        halves = map(self._first_breakdown, (candidates[:middle], candidates[middle:]))
        return next(filter(None, halves), [])

    def _combined(self, text: str, failing: Sequence[_Candidate]) -> list[_Candidate]:
        """Edits that work one by one mostly work together, which saves a round for each."""
        edits = [edit for one in failing for edit in one.edits if not edit.rewrites_module]
        sizes = sorted({n for n in (len(edits), len(edits) // 2, 3, 2) if 1 < n <= len(edits)})
        made = (self._candidate(text, (0, 0), edits[:n], failing[0].weight) for n in sizes)
        return self._failing([candidate for candidate in made if candidate])

    def _candidates(
        self, text: str, phases: Sequence[Phase], start: _Place
    ) -> Iterator[_Candidate]:
        module = parse_module(text)
        bound, made = weight(module), set()
        for number in range(start[0], len(phases)):
            for position, edit in enumerate(phases[number].edits(module)):
                if self.budget.is_used_up:
                    return
                if (number, position) < start:
                    continue
                self.budget.spent += len(text) // _CHARACTERS_A_STEP
                candidate = self._candidate(text, (number, position), [edit], bound)
                if candidate and candidate.text not in made:
                    made.add(candidate.text)
                    yield candidate

    def _candidate(
        self, text: str, place: _Place, edits: Sequence[Edit], bound: tuple[int, ...]
    ) -> _Candidate | None:
        try:
            lighter = weight(module := apply(text, edits))
        except (InvalidIR, LookupError, ValueError):  # the edits do not fit this IR, or each other
            return None
        if not size(module) or lighter >= bound:
            return None
        try:
            normalize(edited := print_module(module))
        except InvalidIR:
            return None
        case = self.tester.case_of(self.best.case.setup, module)
        return _Candidate(place, tuple(edits), lighter, size(module), edited, case)


def is_valid(module: Module) -> bool:
    try:
        normalize(print_module(module))
    except InvalidIR:
        return False
    return True


def _is_deterministic(hit: Hit) -> bool:
    """Whether the source has just one behaviour on the failing input, if there is such an input."""
    run = run_on_witness(hit.case, hit.failure, llref.THOROUGH.fuel)
    return run is None or run.deterministic
