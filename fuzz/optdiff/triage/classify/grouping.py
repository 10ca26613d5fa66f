"""Files hits under findings: one for each bug, at a cost that falls as the bug recurs."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from llref.upstream import Opt
from miniopt.context import UsageError
from miniopt.ir import load_module
from optdiff import targets
from optdiff.compare.baseline import Baseline
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, Verdict
from optdiff.targets.target import Target
from optdiff.triage.classify.diagnosis import (
    confirm,
    new_finding,
    own_build,
    quick_signature,
    signature_by_difference,
    signature_by_shape,
    steps_to_blame,
    with_evidence,
    with_signature,
)
from optdiff.triage.classify.known import Recogniser
from optdiff.triage.classify.patterns import BUGS_IN_A_CASE, BugPattern
from optdiff.triage.events import Confirmed, Listener, Reducing, ignore
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.canonical import size
from optdiff.triage.reduce.search import Budget
from optdiff.triage.reduce.stages import DEFAULT_STEPS
from optdiff.triage.retesting import Retester, failure_in
from optdiff.triage.signatures.signature import Signature
from optdiff.triage.store.corpus import Corpus, Entry
from optdiff.triage.store.finding import Finding
from optdiff.triage.store.output_folder import Store
from optdiff.triage.store.summary import FindingSummary

# Hits that nothing explains may take this many steps of reduction, and more with the root of
# their number. A flood then takes an ever smaller share of the run, but is still sampled.
# A reduction that leads to a bug which has been filed before counts several times.
_FIRST_STEPS = 2 * DEFAULT_STEPS
_STEPS_BY_ROOT = 1000
_COST_OF_A_REPEAT = 3
_STEPS_TO_BLAME = 200  # about a dozen starts of opt
_TIMEOUTS_FOR_A_HANG = 3  # it is run to be confirmed, and again for its finding


@dataclass
class _History:
    """A history holds what has been learnt from the hits of one side of one target."""

    hits: int = 0
    steps: int = 0
    patterns: list[BugPattern] = field(default_factory=list)
    repaired: Counter[Signature] = field(default_factory=Counter)
    """The signatures of the findings that have a fault, with the hits that each has claimed."""
    latest_new: dict[Kind, FindingSummary] = field(default_factory=dict)

    @property
    def can_afford_more(self) -> bool:
        return self.steps < _FIRST_STEPS + _STEPS_BY_ROOT * math.isqrt(self.hits)


@dataclass(frozen=True)
class _Group:
    """These are the unnamed hits of one side in one batch, and what they have been filed under."""

    tester: Retester
    history: _History
    deadline: float | None
    summaries: list[FindingSummary]


@dataclass
class Triage:
    """Triage learns from each hit, and can be pickled.

    The same hits in order give the same result.
    """

    opt: Opt
    corpus: Corpus
    store: Store | None
    """Where findings are saved. Without one, they are only named."""
    baseline: Baseline | None = None
    steps: int = DEFAULT_STEPS
    """The budget for the reduction of one hit."""
    stock: Opt | None = None
    """The release that a build of the user's is compared with before a hit counts as known."""
    listener: Listener = ignore
    hurry: float | None = None
    """After this value of `time.monotonic`, a hit whose cause is known is only roughly reduced,
    and the checks of hits that a pattern or a repair explains wait for a later hit."""
    _filed: dict[tuple[str, ...], FindingSummary] = field(default_factory=dict)
    _announced: set[tuple[str, Verdict, Kind]] = field(default_factory=set)
    _histories: dict[tuple[str, Verdict, bool], _History] = field(default_factory=dict)
    _differences: dict[Case, Signature | None] = field(default_factory=dict)
    """A cache of the signatures by difference of the hits that are being filed."""

    def file(
        self, target: Target, hits: Sequence[Hit], deadline: float | None = None
    ) -> list[FindingSummary]:
        """Confirms, groups, reduces and saves the hits of a batch.

        Gives a summary for each bug in each hit. Past `deadline`, a value of `time.monotonic`,
        nothing more is reduced.
        """
        tester = Retester(target, self.opt, self.baseline)
        summaries: list[FindingSummary] = []
        wait = _TIMEOUTS_FOR_A_HANG * self.opt.limits.seconds
        if deadline is not None and time.monotonic() + wait > deadline:
            hangs = [hit for hit in hits if hit.failure.kind is Kind.HANG]
            summaries += [self._keep_unconfirmed(tester, hit) for hit in hangs]
            hits = [hit for hit in hits if hit.failure.kind is not Kind.HANG]
        is_users = len(hits) == 1 and hits[0].shrinker is None and hits[0].whole is None
        tester = tester.seeing(hits[0]) if is_users else tester.suited_to(hits)
        for own_tester, own_hits in self._recogniser.split(tester, hits):
            unnamed: dict[Verdict, list[Hit]] = {}
            for hit in own_hits:
                if signature := quick_signature(own_tester, hit):
                    summaries.append(self._file_named(own_tester, hit, signature, deadline))
                else:
                    unnamed.setdefault(hit.failure.verdict, []).append(hit)
            for verdict, rest in unnamed.items():
                key = target.name, verdict, own_tester.is_beyond_stock
                history = self._histories.setdefault(key, _History())
                self._file_unnamed(_Group(own_tester, history, deadline, summaries), rest)
        return summaries

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(self.corpus, self.stock)

    @property
    def _is_hurried(self) -> bool:
        return self.hurry is not None and time.monotonic() > self.hurry

    def keep(self, target: Target, hit: Hit) -> FindingSummary:
        """Saves a hit as it is. Nothing is run, so it may be a case that kills its process."""
        failure, name, tester = hit.failure, target.name, Retester(target, self.opt)
        stack = stack_of(failure) or _without_stack(name, failure)
        signature = Signature(
            failure.verdict, failure.kind, name, stack=stack, unconfirmed=not hit.is_confirmed
        )
        id, saved = self._place(signature, lambda finding: True)
        finding = replace(new_finding(name, self.opt, signature, hit, hit), id=id)
        entry = self._recogniser.entry_for(tester, signature) if signature.unconfirmed else None
        return self._add(name, _with_entry(saved or finding, entry))

    def adopt(self, tester: Retester, finding: Finding) -> Finding:
        """Saves a finding that has been reduced already, unless its bug has one."""
        entry = self._recogniser.entry_for(tester, finding.signature)
        named = entry.signatures[0] if entry else finding.signature
        id, _ = self._place(named, lambda saved: self._still_fails(tester, saved))
        finding = _with_entry(replace(finding, id=id), entry)
        self._add(finding.target, finding)
        return finding

    def _keep_unconfirmed(self, tester: Retester, hit: Hit) -> FindingSummary:
        """Saves the very module in which the failure was seen, which may be its whole batch."""
        seen = replace(hit, case=hit.whole or hit.case, is_confirmed=False)
        return self.keep(tester.target, seen)

    def _file_named(
        self, tester: Retester, hit: Hit, signature: Signature, deadline: float | None
    ) -> FindingSummary:
        signature = self._recogniser.settle(tester, hit, signature)
        if summary := self._filed.get(signature.key):
            return summary
        confirmed = confirm(tester, hit)
        if confirmed is None and not self._recogniser.entry_for(tester, signature):
            return self._keep_unconfirmed(tester, hit)
        return self._save(tester, confirmed or hit, signature, deadline)

    def _file_unnamed(self, group: _Group, hits: list[Hit]) -> None:
        """Files hits that have neither a cause nor a stack, and reduces as few as it can."""
        tester, history, summaries = group.tester, group.history, group.summaries
        history.hits += len(hits)
        hits = [hit for hit in hits if not self._differs_alike(group, hit)]
        for pattern in list(history.patterns):
            hits = self._match_pattern(group, hits, pattern)
        while hits:
            hit, *hits = hits
            for _ in range(BUGS_IN_A_CASE):
                if signature := quick_signature(tester, hit):  # without a pattern, it may crash
                    summaries.append(self._file_named(tester, hit, signature, group.deadline))
                    break
                if repaired := self._needs_same_repair(group, hit):
                    summaries.append(repaired)
                    break
                presumed = history.latest_new.get(hit.failure.kind)
                late = Budget(self.steps, group.deadline).is_late
                if presumed and (late or not history.can_afford_more):
                    summaries.append(presumed)  # never a known bug, so the run is red either way
                    break
                summary, learnt = self._reduce_and_file(group, hit)
                summaries.append(summary)
                hits = [hit for hit in hits if not self._differs_alike(group, hit)]
                if learnt is None:
                    break
                if learnt in history.patterns:
                    hits = self._match_pattern(group, hits, learnt)
                [rest] = learnt.test(tester, [hit])
                if rest is None or rest is hit:
                    break
                hit = rest  # it fails without this bug too
        self._differences.clear()

    def _differs_alike(self, group: _Group, hit: Hit) -> bool:
        """Files a hit if opt and the twin differ on it just as on a case that has been reduced."""
        if hit.case not in self._differences:
            self._differences[hit.case] = signature_by_difference(group.tester, hit)
        signature = self._differences[hit.case]
        summary = self._filed.get(signature.key) if signature else None
        if summary is None or summary.known:  # that takes more: a new bug may add no operation
            return False
        group.summaries.append(summary)
        return True

    def _needs_same_repair(self, group: _Group, hit: Hit) -> FindingSummary | None:
        """Returns the finding whose fault this hit has too, unless it is due for a check."""
        tester, history = group.tester, group.history
        if not history.repaired or hit.failure.kind not in WRONG_RESULTS:
            return None
        own = signature_by_shape(tester, hit, {form.fault for form in history.repaired})
        for form in history.repaired if own.fault else ():
            if form.features <= own.features and self._recogniser.behaves_as(tester, hit, form):
                if self._is_hurried:
                    return self._filed[form.key]
                history.repaired[form] += 1
                return None if _is_sampled(history.repaired[form]) else self._filed[form.key]
        return None

    def _budget(self, tester: Retester, hit: Hit, deadline: float | None) -> Budget:
        before = size(load_module(hit.case.source))
        name = tester.target.name
        budget = Budget(self.steps, deadline, hurry=self.hurry if hit.cause else None)
        return replace(budget, on_progress=lambda now: self.listener(Reducing(name, before, now)))

    def _announce(self, tester: Retester, hit: Hit) -> None:
        """Tells of the first failure of each kind that cannot be a known bug."""
        key = tester.target.name, hit.failure.verdict, hit.failure.kind
        if key not in self._announced and (
            tester.is_beyond_stock or not self._recogniser.could_know(tester, hit)
        ):
            self._announced.add(key)
            self.listener(Confirmed(tester.target.name, hit.failure))

    def _match_pattern(self, group: _Group, hits: Sequence[Hit], pattern: BugPattern) -> list[Hit]:
        """Files each hit that the pattern explains, and returns the other hits."""
        tester, history, signature, rest = group.tester, group.history, pattern.signature, []
        for hit, residue in zip(hits, pattern.test(tester, hits), strict=True):
            budget, summary = Budget(self.steps, group.deadline), self._filed[pattern.key]
            if (
                residue is not None
                or pattern not in history.patterns
                or not self._recogniser.behaves_as(tester, hit, signature)
                or (not budget.is_late and _blames_another_pass(group, hit, signature))
            ):
                rest.append(residue or hit)
                continue
            # A sample of these hits is reduced all the same, to see whether the pattern holds.
            is_sampled = not (budget.is_late or self._is_hurried) and pattern.claim()
            if is_sampled and (confirmed := confirm(tester, replace(hit, shrinker=None))):
                budget = self._budget(tester, confirmed, group.deadline)
                reduced = self._recogniser.diagnose(tester, confirmed, budget)
                is_same = self._recogniser.is_same_bug(tester, reduced.signature, signature)
                if not budget.is_late and not is_same:
                    history.patterns.remove(pattern)
                    summary = self._record(group, confirmed, reduced, budget)
            group.summaries.append(summary)
        return rest

    def _reduce_and_file(self, group: _Group, hit: Hit) -> tuple[FindingSummary, BugPattern | None]:
        """Reduces and files one hit, and learns what others of its bug look like."""
        tester, history = group.tester, group.history
        if (confirmed := confirm(tester, hit)) is None:
            return self._keep_unconfirmed(tester, hit), None
        self._announce(tester, confirmed)
        budget = self._budget(tester, confirmed, group.deadline)
        reduced = self._recogniser.diagnose(tester, confirmed, budget)
        if budget.is_late and reduced.signature.essence and not reduced.is_minimal:
            # Half reduced, it has a shape of its own, and would pass for one more new bug.
            if form := self._recogniser.by_pattern(tester, confirmed):
                return self._filed.get(form.key) or self._save(tester, confirmed, form), None
            if guess := history.latest_new.get(hit.failure.kind):
                return guess, None
        summary = self._record(group, confirmed, reduced, budget)
        learnt = BugPattern.of(reduced.signature, reduced.shape)
        if learnt is None:
            return summary, None
        if (
            reduced.signature.fault
            and not summary.known
            and not pipelines.is_long(hit.case.setup.passes)
        ):
            return summary, learnt  # its repair recognises the other hits more surely
        # One that is there already keeps its count of claims, and so its place among the checks.
        if learnt not in history.patterns:
            history.patterns.append(learnt)
        return summary, history.patterns[history.patterns.index(learnt)]

    def _record(self, group: _Group, hit: Hit, reduced: Finding, budget: Budget) -> FindingSummary:
        summary = self._filed.get(reduced.signature.key)
        is_repeat = summary is not None and not summary.known
        group.history.steps += budget.spent * (_COST_OF_A_REPEAT if is_repeat else 1)
        summary = summary or self._save(group.tester, hit, reduced.signature, reduced=reduced)
        if not summary.known:
            group.history.latest_new[hit.failure.kind] = summary
        # In a pipeline, another pass may need the repair of a known bug, and must not pass for it.
        repaired, form = group.history.repaired, reduced.signature
        may_claim = not (summary.known and pipelines.is_long(hit.case.setup.passes))
        if form.fault and may_claim and all(other.key != form.key for other in repaired):
            repaired[form] = 0
        return summary

    def _save(
        self,
        tester: Retester,
        hit: Hit,
        signature: Signature,
        deadline: float | None = None,
        reduced: Finding | None = None,
    ) -> FindingSummary:
        """Saves the first hit of a bug, unless an earlier run has."""
        entry = self._recogniser.entry_for(tester, signature)
        # Every form in which the corpus knows a bug is the same finding.
        named = entry.signatures[0] if entry else signature
        id, finding = self._place(named, lambda saved: self._still_fails(tester, saved))
        if finding is None:
            if reduced is None and entry:
                reduced = _from_corpus(tester, hit, signature, entry)
            if reduced is None:
                self._announce(tester, hit)
                budget = self._budget(tester, hit, deadline)
                reduced = self._recogniser.diagnose(tester, hit, budget)
            guilty = reduced.signature.guilty
            finding = with_signature(reduced, replace(signature, guilty=guilty))
            finding = replace(with_evidence(tester, hit, finding) if self.store else finding, id=id)
        finding = _with_entry(finding, entry)
        summary = self._filed[signature.key] = self._add(tester.target.name, finding)
        return summary

    def _still_fails(self, tester: Retester, saved: Finding) -> bool:
        """Whether a case that was saved for another release serves for this one."""
        if (saved.opt, saved.build) == (self.opt.version, own_build(self.opt)):
            return True
        try:
            if saved.target != tester.target.name:
                tester = replace(tester, target=targets.resolve(saved.target))
            outcome = tester.alone(tester.target.port(saved.reduced, self.opt), [saved.failure])
        except UsageError:
            return False
        return failure_in(outcome, saved.verdict) is not None

    def _place(
        self, signature: Signature, serves: Callable[[Finding], bool]
    ) -> tuple[str, Finding | None]:
        return self.store.place(signature, serves) if self.store else (signature.id(), None)

    def _add(self, target: str, finding: Finding) -> FindingSummary:
        if self.store is None:
            return finding.summary(target, Path())
        self.store.add(finding)
        self.listener(summary := finding.summary(target, self.store.folder(finding.id)))
        return summary


def _is_sampled(claims: int) -> bool:
    """Whether a hit that has been claimed is reduced as a check: the 2nd, 8th, 32nd and so on."""
    return claims.bit_count() == 1 and claims.bit_length() % 2 == 0


def _blames_another_pass(group: _Group, hit: Hit, expected: Signature) -> bool:
    """Whether another pass is at fault, and removing the pattern only hid its bug by chance."""
    is_long = pipelines.is_long(hit.case.setup.passes)
    if expected.cause or not is_long or not group.history.can_afford_more:
        return False
    group.history.steps += _STEPS_TO_BLAME
    return any(step.name != expected.guilty for step in steps_to_blame(group.tester, hit)[-1:])


def _without_stack(target: str, failure: Failure) -> str:
    if failure.kind is Kind.CRASH or failure.verdict is Verdict.IMPL_BUG:
        return f"the process ended without a trace in {target}"
    return f"seen once in {target}"


def _with_entry(finding: Finding, entry: Entry | None) -> Finding:
    if entry is None:
        return replace(finding, known_as="")
    releases = finding.releases or entry.as_finding().releases
    return replace(finding, title=entry.title, known_as=entry.name, releases=releases)


def _from_corpus(tester: Retester, hit: Hit, signature: Signature, entry: Entry) -> Finding | None:
    """Makes a known bug's finding from the corpus's case, which saves a reduction."""
    if entry.target != tester.target.name:
        return None
    case = tester.target.port(entry.case, tester.opt)
    [outcome] = tester.outcomes([case], [entry.failure])
    if (failure := failure_in(outcome, hit.failure.verdict, kinds=[hit.failure.kind])) is None:
        return None
    finding = new_finding(tester.target.name, tester.opt, signature, hit, Hit(case, failure))
    return replace(finding, is_minimal=True)
