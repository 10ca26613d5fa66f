"""Finds which pass a failure comes from, and which releases brought it in and fixed it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from llref.upstream import Opt
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Failure
from optdiff.targets.target import Target
from optdiff.triage.classify.diagnosis import steps_to_blame
from optdiff.triage.hit import Hit
from optdiff.triage.replay import UNAVAILABLE, Observation, observe
from optdiff.triage.retesting import Retester
from optdiff.triage.store.finding import Finding

RELEASES = tuple(range(13, 23))

ANOTHER_FAILURE = "another-failure"


@dataclass(frozen=True)
class Bisection:
    releases: dict[str, Observation]
    """What each major release does, oldest first."""
    builds: dict[str, Observation]
    guilty: str | None
    """The first pass after which the case is wrong. None if it fails nowhere."""
    pipeline: str | None
    """The pipeline up to and including the guilty pass."""

    @property
    def _decided(self) -> list[tuple[str, bool]]:
        """Lists the releases that gave a verdict. A change may lie in one that is left out."""
        seen = self.releases.items()
        return [(major, not one.is_gone) for major, one in seen if one.failure or one.is_gone]

    @property
    def new_in(self) -> str | None:
        """Returns the first wrong release, if an earlier one is right."""
        wrong = [major for major, is_wrong in self._decided if is_wrong]
        return wrong[0] if wrong and not self._decided[0][1] else None

    @property
    def fixed_in(self) -> str | None:
        """Returns the first right release after the last wrong one."""
        decided = self._decided
        last = max((n for n, (_, is_wrong) in enumerate(decided) if is_wrong), default=len(decided))
        return next((major for major, _ in decided[last + 1 :]), None)

    def noted_in(self, finding: Finding) -> Finding:
        """Adds the verdicts to a finding.

        Those of an earlier bisection stay where this one has none.
        """
        family = WRONG_RESULTS if finding.kind in WRONG_RESULTS else {finding.kind}
        words = {
            major: ANOTHER_FAILURE
            if seen.failure and seen.failure.kind not in family
            else seen.word
            for major, seen in self.releases.items()
        }
        merged = words | dict(finding.releases)
        merged |= {major: word for major, word in words.items() if word != UNAVAILABLE}
        stacks = [stack_of(seen.failure) for seen in self.releases.values() if seen.failure]
        own = finding.signature
        return replace(
            finding, releases=dict(sorted(merged.items(), key=lambda pair: int(pair[0])))
        ).with_aliases(replace(own, stack=stack) for stack in stacks if stack and own.stack)

    def to_json(self) -> dict[str, Any]:
        everything = self.releases | self.builds
        return {
            "pass": self.guilty,
            "pipeline": self.pipeline,
            "releases": {major: seen.word for major, seen in self.releases.items()},
            "builds": {path: seen.word for path, seen in self.builds.items()},
            "reasons": {name: seen.summary for name, seen in everything.items() if seen.summary},
            "new_in": self.new_in,
            "fixed_in": self.fixed_in,
        }


def bisect(
    target: Target,
    case: Case,
    failure: Failure,
    releases: Mapping[str, Opt | str],
    builds: Mapping[str, Opt],
) -> Bisection:
    """Tries the case on each release and build.

    A string in place of an opt says why it is missing.
    """
    opts = {name: opt for name, opt in {**releases, **builds}.items() if not isinstance(opt, str)}
    seen = {name: observe(target, opt, case, failure) for name, opt in opts.items()}
    guilty = pipeline = None
    for name, one in reversed(seen.items()):
        if one.case and one.failure:
            hit = Hit(one.case, one.failure)
            steps = steps_to_blame(Retester(target, opts[name]).seeing(hit), hit)
            guilty = steps[-1].name if steps else target.name
            pipeline = pipelines.spell(steps) or one.case.setup.passes
            break
    return Bisection(
        {name: seen.get(name) or Observation(UNAVAILABLE, str(o)) for name, o in releases.items()},
        {name: seen[name] for name in builds},
        guilty,
        pipeline,
    )
