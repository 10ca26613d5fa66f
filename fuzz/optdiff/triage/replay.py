"""Runs a saved case again, on any opt, and says what has become of its failure."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from llref.upstream import Opt
from miniopt.context import UsageError
from miniopt.ir import load_module
from miniopt.ir.downgrade import loses_promises
from optdiff import targets
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import ACCEPTED_GAP, Failure, Kind, Verdict
from optdiff.targets.target import Target
from optdiff.triage.causes import is_gone
from optdiff.triage.hit import Hit
from optdiff.triage.retesting import Retester, failure_in
from optdiff.triage.store.corpus import Entry

UNREADABLE, NO_SUCH_PASS, UNAVAILABLE = "unreadable", "no-such-pass", "unavailable"
# A release takes an intrinsic that it does not know for any other declared function.
_THREE_WAY = re.compile(r"@llvm\.[su]cmp\.")


@dataclass(frozen=True)
class Observation:
    """An observation is what one opt does with a case that is known to have failed."""

    word: str
    """The verdict on the side that was wrong, or a word for why there is none."""
    reason: str = ""
    case: Case | None = None
    """The case as it was given to that opt."""
    failure: Failure | None = None
    is_same: bool = False
    """Whether it is that very failure."""
    is_accepted: bool = False
    """Whether the failure is a gap that LLVM accepts, which a run counts but does not report."""

    @property
    def is_gone(self) -> bool:
        return self.failure is None and self.word in (Verdict.AGREE, Verdict.DIVERGE)

    @property
    def summary(self) -> str:
        """Returns a few words to go with `word`."""
        if self.failure:
            return f"{self.failure.kind}{'' if self.is_same else ', which is another failure'}"
        return "" if self.is_gone else self.reason.partition("\n")[0]

    def to_json(self) -> dict[str, Any]:
        kind = self.failure and self.failure.kind
        facts = {"verdict": self.word, "kind": kind, "same": self.is_same, "detail": self.reason}
        return facts | {"accepted": self.is_accepted}


def observe(target: Target, opt: Opt, saved: Case, expected: Failure) -> Observation:
    try:
        case = target.port(saved, opt)
        case = replace(case, setup=case.setup.with_flags(*target.flags))
        missing = target.missing_from(opt) if target.has_twin else None
        if refusal := missing or case.setup.refusal_by(opt):
            return Observation(NO_SUCH_PASS, refusal)
        tester = Retester(target, opt, twin=expected.verdict is not Verdict.UPSTREAM_BUG)
        outcome = tester.suited_to([Hit(saved, expected)]).alone(case, [expected])
        if failure_in(outcome, expected.verdict) is None:  # it takes more to say that it is gone
            outcome = tester.thorough.alone(case, [expected])
    except UsageError as error:
        return Observation(UNREADABLE, str(error))
    verdict = expected.verdict
    alike = failure_in(outcome, verdict, kinds=[expected.kind])
    if failure := alike or failure_in(outcome, verdict):
        is_same = alike is not None and _frames(failure) == _frames(expected)
        return Observation(verdict, failure.detail, case, failure, is_same)
    if outcome.accepted and (gap := _accepted_on_input(tester.thorough, case, expected)):
        detail = f"{gap.detail}\nThis is no finding: {ACCEPTED_GAP}."
        return Observation(verdict, detail, case, gap, gap.kind is expected.kind, is_accepted=True)
    if case.text != saved.text and loses_promises(load_module(saved.source), opt.dialect):
        return Observation(UNREADABLE, "it lacks a flag or an attribute that the case uses")
    if _THREE_WAY.search(case.text) and not opt.dialect.three_way_compare:
        return Observation(UNREADABLE, "it lacks an intrinsic that the case uses")
    if is_gone(expected, outcome):
        return Observation(Verdict.AGREE, "", case)
    notes = (j.note for j in outcome.functions if j.function == expected.function)
    word = outcome.verdict if outcome.verdict is Verdict.UNSUPPORTED else Verdict.INCONCLUSIVE
    return Observation(word, next(notes, outcome.note), case)


def _accepted_on_input(tester: Retester, case: Case, expected: Failure) -> Failure | None:
    """Returns the accepted gap that the saved input shows.

    A gap on another input is not this failure.
    """
    gaps = tester.hints_only.alone(case, [expected]).accepted
    return next((gap for gap in gaps if gap.verdict is expected.verdict), None)


def watch(opt: Opt, seen: Observation) -> str:
    """Runs opt once more with its output on stderr, and gives the log.

    That run has no limits, so it is made only for a case that is known to end without a crash.
    The log of a crash or a hang is the one that was taken under them.
    """
    import subprocess_tee

    if seen.case is None:
        return ""
    with tempfile.TemporaryDirectory(prefix="optdiff-") as name:
        seen.case.write(source := Path(name) / "case.ll")
        command = [str(opt.path), *seen.case.setup.arguments_in(source.parent), str(source)]
        print(heading := f"$ {shlex.join(command)}", file=sys.stderr)
        if seen.failure and seen.failure.kind in (Kind.CRASH, Kind.HANG):
            return f"{heading}\n{seen.failure.detail}\n"
        run = subprocess_tee.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    return f"{heading}\n{run.stdout}{run.stderr}"


def _frames(failure: Failure) -> str:
    """Returns the stack of a crash without addresses, which differ from build to build."""
    return re.sub(r"0x[0-9a-f]+", "", stack_of(failure))


class Status(StrEnum):
    STILL_THERE = "still-there"
    FIXED = "fixed"  # listed as affected, but right
    RIGHT = "right"
    WRONG = "wrong"  # a regression case, or a release that is not listed as affected
    UNDECIDED = "undecided"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Replay:
    entry: Entry
    opt: str
    status: Status
    observation: Observation

    @property
    def is_failure(self) -> bool:
        """Whether it fails the replay.

        An entry that cannot be decided guards nothing, so it does.
        """
        return self.status in (Status.WRONG, Status.UNDECIDED)

    def to_json(self) -> dict[str, Any]:
        facts = {"name": self.entry.name, "known": self.entry.is_known, "status": self.status}
        return facts | self.observation.to_json()

    def describe(self) -> str:
        seen, release = self.observation, f"LLVM {self.opt}"
        match self.status:
            case Status.STILL_THERE if seen.is_accepted:
                return f"still in {release}: {ACCEPTED_GAP}"
            case Status.STILL_THERE:
                return f"known bug, still in {release}"
            case Status.FIXED:
                return f"known bug, FIXED in {release}, which is listed as affected"
            case Status.RIGHT:
                return f"right in {release}"
            case Status.WRONG:
                why = "is not listed as affected" if self.entry.is_known else "must pass it"
                return f"{seen.word}, though {release} {why}:\n{seen.reason}"
        return f"{seen.word}: {seen.reason}"


def replay_entry(entry: Entry, opt: Opt, plugins: Sequence[Path] = ()) -> Replay:
    seen = observe(targets.resolve(entry.target, plugins=plugins), opt, entry.case, entry.failure)
    is_listed = entry.is_known and opt.major in entry.affected
    if seen.failure:
        status = Status.STILL_THERE if is_listed or seen.is_accepted else Status.WRONG
    elif seen.is_gone:
        status = Status.FIXED if is_listed else Status.RIGHT
    else:
        status = Status.SKIPPED if seen.word in (UNREADABLE, NO_SUCH_PASS) else Status.UNDECIDED
    return Replay(entry, opt.version, status, seen)
