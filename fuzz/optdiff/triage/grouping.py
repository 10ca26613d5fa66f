"""Files hits under findings: one for each bug, at a cost that falls as the bug recurs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from llref.upstream import Opt
from miniopt.context import UsageError
from optdiff import targets
from optdiff.case import Case
from optdiff.targets.target import Target
from optdiff.triage import pipelines
from optdiff.triage.corpus import Corpus, Entry
from optdiff.triage.finding import Finding
from optdiff.triage.hits import Hit
from optdiff.triage.identity import (
    Diagnosis,
    confirm,
    diagnose,
    finding_of,
    quick_signature,
    signature_by_difference,
    steps_to_blame,
    title_of,
)
from optdiff.triage.known import suspects
from optdiff.triage.lab import Lab, failure_in
from optdiff.triage.lookalikes import LAYERS, Lookalike
from optdiff.triage.reduction.search import Budget, Specimen
from optdiff.triage.reduction.stages import DEFAULT_STEPS, Reduction
from optdiff.triage.signature import Signature
from optdiff.triage.stacks import stack_of
from optdiff.triage.store import Store
from optdiff.verdict import Kind, Verdict

# Hits that nothing explains may take this many steps of reduction, and more with the root of
# their number. A flood then takes an ever smaller share of the run, but is still sampled.
_FIRST_STEPS = 2 * DEFAULT_STEPS
_STEPS_BY_ROOT = 1000
_STEPS_TO_BLAME = 200  # about a dozen starts of opt


@dataclass(frozen=True)
class Sighting:
    """One hit of a finding."""

    id: str
    target: str
    verdict: Verdict
    kind: Kind
    known: bool
    title: str
    path: Path


@dataclass
class _Experience:
    """What has been learnt from the hits of one side of one target."""

    hits: int = 0
    steps: int = 0
    lookalikes: list[Lookalike] = field(default_factory=list)
    latest_new: dict[Kind, Sighting] = field(default_factory=dict)

    @property
    def can_afford_more(self) -> bool:
        return self.steps < _FIRST_STEPS + _STEPS_BY_ROOT * math.isqrt(self.hits)


@dataclass
class Triage:
    """Learns as it goes, and can be pickled. The same hits in one order give the same result."""

    opt: Opt
    corpus: Corpus
    store: Store
    baseline: Opt | None = None
    steps: int = DEFAULT_STEPS
    """For the reduction of one hit."""
    _filed: dict[tuple[str, ...], Sighting] = field(default_factory=dict)
    _experience: dict[tuple[str, Verdict], _Experience] = field(default_factory=dict)
    _differences: dict[Case, Signature | None] = field(default_factory=dict)
    """Of the hits at hand."""

    def file(
        self, target: Target, hits: Sequence[Hit], deadline: float | None = None
    ) -> list[Sighting]:
        """Confirms, groups, reduces and saves the hits of a batch.

        Gives a sighting for each bug in each hit. Past `deadline`, a value of `time.monotonic`,
        nothing more is reduced.
        """
        lab, sightings = Lab(target, self.opt, self.baseline), []
        is_users = len(hits) == 1 and hits[0].shrinker is None and hits[0].whole is None
        lab = lab.seeing(hits[0]) if is_users else lab.suited_to(hits)
        unnamed: dict[Verdict, list[Hit]] = {}
        for hit in hits:
            if signature := quick_signature(lab, hit):
                sightings += self._file_named(lab, hit, signature, deadline)
            else:
                unnamed.setdefault(hit.failure.verdict, []).append(hit)
        for verdict, rest in unnamed.items():
            experience = self._experience.setdefault((target.name, verdict), _Experience())
            sightings += self._file_unnamed(lab, rest, experience, deadline)
        return sightings

    def keep(self, target: str, hit: Hit) -> Sighting:
        """Saves a hit as it is. Nothing is run, so this is for a case that kills its process."""
        case, failure = hit.case, hit.failure
        stack = stack_of(failure) or f"the process ended without a trace in {target}"
        signature = Signature(failure.verdict, failure.kind, target, stack=stack)
        id, saved = self.store.place(signature, lambda finding: True)
        title = title_of(signature, failure)
        finding = Finding(id, target, title, signature, case, case, failure, {}, self.opt.version)
        return self._sighting(target, saved or finding)

    def adopt(self, lab: Lab, finding: Finding) -> Finding:
        """Saves a finding that has been reduced already, unless its bug has one."""
        entry = self.corpus.match(finding.signature, self.opt.major)
        named = entry.signatures[0] if entry else finding.signature
        id, _ = self.store.place(named, lambda saved: self._still_fails(lab, saved))
        finding = _with_entry(replace(finding, id=id), entry)
        self.store.add(finding)
        return finding

    def _confirm(self, lab: Lab, hit: Hit) -> Hit | None:
        confirmed = confirm(lab, hit)
        if confirmed is None:
            what = f"{lab.target.name}: one {hit.failure.verdict} ({hit.failure.kind})"
            self.store.warn(f"{what} did not happen again, and is not saved")
        return confirmed

    def _file_named(
        self, lab: Lab, hit: Hit, signature: Signature, deadline: float | None
    ) -> list[Sighting]:
        if sighting := self._filed.get(signature.key):
            return [sighting]
        confirmed = self._confirm(lab, hit)
        return [self._save(lab, confirmed, signature, deadline)] if confirmed else []

    def _file_unnamed(
        self, lab: Lab, hits: list[Hit], experience: _Experience, deadline: float | None
    ) -> list[Sighting]:
        sightings: list[Sighting] = []
        experience.hits += len(hits)
        hits = [hit for hit in hits if not self._differs_alike(lab, hit, sightings)]
        for lookalike in list(experience.lookalikes):
            hits = self._recognise(lab, hits, lookalike, experience, sightings, deadline)
        while hits:
            hit, *hits = hits
            for _ in range(LAYERS):
                if signature := quick_signature(lab, hit):  # without a pattern, it may crash
                    sightings += self._file_named(lab, hit, signature, deadline)
                    break
                presumed = experience.latest_new.get(hit.failure.kind)
                late = Budget(self.steps, deadline).is_late
                if presumed and (late or not experience.can_afford_more):
                    sightings.append(presumed)  # never a known bug, so the run is red either way
                    break
                if (examined := self._examine(lab, hit, experience, deadline)) is None:
                    break
                sighting, learnt = examined
                sightings.append(sighting)
                hits = [hit for hit in hits if not self._differs_alike(lab, hit, sightings)]
                if learnt is None:
                    break
                hits = self._recognise(lab, hits, learnt, experience, sightings, deadline)
                [rest] = learnt.test(lab, [hit])
                if rest is None or rest is hit:
                    break
                hit = rest  # it fails without this bug too
        self._differences.clear()
        return sightings

    def _differs_alike(self, lab: Lab, hit: Hit, sightings: list[Sighting]) -> bool:
        """Adds a sighting if opt and the twin differ just as on a case that has been reduced."""
        if hit.case not in self._differences:
            self._differences[hit.case] = signature_by_difference(lab, hit)
        signature = self._differences[hit.case]
        sighting = self._filed.get(signature.key) if signature else None
        if sighting is None or sighting.known:  # that takes more: a new bug may add no operation
            return False
        sightings.append(sighting)
        return True

    def _recognise(
        self,
        lab: Lab,
        hits: Sequence[Hit],
        lookalike: Lookalike,
        experience: _Experience,
        sightings: list[Sighting],
        deadline: float | None,
    ) -> list[Hit]:
        """Adds a sighting for each hit that the lookalike explains, and gives the other hits."""
        rest, expected = [], self._filed[lookalike.key]
        for hit, residue in zip(hits, lookalike.test(lab, hits), strict=True):
            if residue is not None or lookalike not in experience.lookalikes:
                rest.append(residue or hit)
            elif Budget(self.steps, deadline).is_late:
                sightings.append(expected)
            elif _blames_another_pass(lab, hit, lookalike.signature, experience):
                rest.append(hit)
            elif not lookalike.claim():
                sightings.append(expected)
            elif confirmed := self._confirm(lab, replace(hit, shrinker=None)):
                budget = Budget(self.steps, deadline)
                diagnosis = diagnose(lab, confirmed, budget)
                if budget.is_late or self._is_same_bug(diagnosis.signature, lookalike.signature):
                    sightings.append(expected)
                else:
                    experience.lookalikes.remove(lookalike)
                    sightings.append(self._note(lab, confirmed, diagnosis, experience, budget))
        return rest

    def _is_same_bug(self, one: Signature, other: Signature) -> bool:
        entry, others = (self.corpus.match(form, self.opt.major) for form in (one, other))
        return one.key == other.key or (entry is not None and entry is others)

    def _examine(
        self, lab: Lab, hit: Hit, experience: _Experience, deadline: float | None
    ) -> tuple[Sighting, Lookalike | None] | None:
        """Reduces and files one hit, and learns what others of its bug look like."""
        if (confirmed := self._confirm(lab, hit)) is None:
            return None
        budget = Budget(self.steps, deadline)
        diagnosis = diagnose(lab, confirmed, budget)
        if budget.is_late and diagnosis.signature.essence and not diagnosis.reduction.is_minimal:
            # Half reduced, it has a shape of its own, and would pass for one more new bug.
            guess = self._known_by_pattern(lab, confirmed)
            if guess := guess or experience.latest_new.get(hit.failure.kind):
                return guess, None
        sighting = self._note(lab, confirmed, diagnosis, experience, budget)
        learnt = Lookalike.of(diagnosis.signature, diagnosis.form)
        if learnt is None:
            return sighting, None
        # One that is there already keeps its count of claims, and so its place among the checks.
        if learnt not in experience.lookalikes:
            experience.lookalikes.append(learnt)
        return sighting, experience.lookalikes[experience.lookalikes.index(learnt)]

    def _known_by_pattern(self, lab: Lab, hit: Hit) -> Sighting | None:
        """The known bug without whose pattern the hit passes."""
        for form in suspects(lab, self.corpus, hit):
            lookalike = Lookalike.of(form, form)
            if lookalike and lookalike.test(lab, [hit]) == [None]:
                return self._filed.get(form.key) or self._save(lab, hit, form, None)
        return None

    def _note(
        self, lab: Lab, hit: Hit, diagnosis: Diagnosis, experience: _Experience, budget: Budget
    ) -> Sighting:
        experience.steps += budget.spent
        signature = diagnosis.signature
        sighting = self._filed.get(signature.key) or self._save(
            lab, hit, signature, None, diagnosis
        )
        if not sighting.known:
            experience.latest_new[hit.failure.kind] = sighting
        return sighting

    def _save(
        self,
        lab: Lab,
        hit: Hit,
        signature: Signature,
        deadline: float | None,
        diagnosis: Diagnosis | None = None,
    ) -> Sighting:
        """Saves the first hit of a bug, unless an earlier run has."""
        entry = self.corpus.match(signature, self.opt.major)
        # Every form in which the corpus knows a bug is the same finding.
        named = entry.signatures[0] if entry else signature
        id, finding = self.store.place(named, lambda saved: self._still_fails(lab, saved))
        if finding is None:
            if diagnosis is None and entry:
                diagnosis = _from_corpus(lab, hit, signature, entry)
            diagnosis = diagnosis or diagnose(lab, hit, Budget(self.steps, deadline))
            guilty = diagnosis.signature.guilty
            diagnosis = replace(diagnosis, signature=replace(signature, guilty=guilty))
            finding = replace(finding_of(lab, hit, diagnosis), id=id)
        finding = _with_entry(finding, entry)
        sighting = self._filed[signature.key] = self._sighting(lab.target.name, finding)
        return sighting

    def _still_fails(self, lab: Lab, saved: Finding) -> bool:
        """Whether a case that was saved for another release serves for this one."""
        if saved.opt == self.opt.version:
            return True
        try:
            if saved.target != lab.target.name:
                lab = replace(lab, target=targets.resolve(saved.target))
            outcome = lab.alone(lab.target.port(saved.reduced, self.opt), [saved.failure])
        except UsageError:
            return False
        return failure_in(outcome, saved.verdict) is not None

    def _sighting(self, target: str, finding: Finding) -> Sighting:
        self.store.add(finding)
        what = finding.verdict, finding.kind, bool(finding.known_as), finding.title
        return Sighting(finding.id, target, *what, self.store.folder(finding.id))


def _blames_another_pass(lab: Lab, hit: Hit, expected: Signature, experience: _Experience) -> bool:
    """In a long pipeline, taking a common pattern out may upset some other pass's bug."""
    passes = hit.case.setup.passes
    is_long = "<O" in passes or sum(not step.is_idle for step in pipelines.parse(passes)) > 1
    if expected.cause or not is_long or not experience.can_afford_more:
        return False
    experience.steps += _STEPS_TO_BLAME
    return any(step.name != expected.guilty for step in steps_to_blame(lab, hit)[-1:])


def _with_entry(finding: Finding, entry: Entry | None) -> Finding:
    if entry is None:
        return replace(finding, known_as="")
    releases = finding.releases or entry.as_finding().releases
    return replace(finding, title=entry.title, known_as=entry.name, releases=releases)


def _from_corpus(lab: Lab, hit: Hit, signature: Signature, entry: Entry) -> Diagnosis | None:
    """A known bug is not reduced again if the corpus has a case that fails alike."""
    if entry.target != lab.target.name:
        return None
    case = lab.target.port(entry.case, lab.opt)
    [outcome] = lab.outcomes([case], [entry.failure])
    if (failure := failure_in(outcome, hit.failure.verdict, kinds=[hit.failure.kind])) is None:
        return None
    specimen = Specimen(case, failure)
    return Diagnosis(signature, Reduction(specimen, specimen, is_minimal=True))
