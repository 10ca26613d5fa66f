"""Resolves the FINDING argument of `show`, `replay`, `reduce`, `bisect` and `accept`."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import llref
from llref.upstream import Opt
from miniopt.context import UsageError
from optdiff import targets
from optdiff.campaign.check.inputs import checks_of
from optdiff.cli import options
from optdiff.cli.options import Toolchain
from optdiff.compare.judge import Unreadable
from optdiff.targets.roles.running import MissingPass
from optdiff.targets.target import Target
from optdiff.triage.causes import find_causes, hits_in
from optdiff.triage.classify.diagnosis import own_build, with_evidence
from optdiff.triage.classify.known import Recogniser, stock_release
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.search import Budget
from optdiff.triage.replay import observe
from optdiff.triage.retesting import Retester
from optdiff.triage.store.corpus import Corpus, Entry, is_entry, user_corpus
from optdiff.triage.store.finding import RECORD, Finding
from optdiff.triage.store.output_folder import Store

_STORAGE = (
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        default="optdiff-out",
        show_default=True,
        metavar="DIR",
        help="The output folder in which a finding's id is looked up.",
    ),
    options.corpus,
    options.no_corpus,
)
passes = click.option(
    "--passes", metavar="TARGET", help="What an IR file fails under.  [default: its RUN line]"
)


@dataclass(frozen=True)
class Storage:
    """This says where findings and corpus entries are kept."""

    out: Path
    corpus_folder: Path
    no_corpus: bool

    @cached_property
    def corpus(self) -> Corpus:

        return Corpus() if self.no_corpus else Corpus.load(self.corpus_folder, options.say)

    def find(self, name: str) -> tuple[Finding, Path | None]:
        """Returns a finding with its folder.

        A corpus entry is given as a finding with no folder.
        """

        store = Store(self.out, options.say)
        try:
            folder = store.locate(name)
        except UsageError:
            entry = next((entry for entry in self.corpus.entries if entry.name == name), None)
            if entry is None:
                raise
            return entry.as_finding(), None
        if is_entry(folder):
            return Entry.read(folder).as_finding(), None
        return Finding.read(folder), folder


def storage(function: Callable[..., None]) -> Callable[..., None]:
    """Adds --out, --corpus and --no-corpus, as the parameter `storage`."""

    @functools.wraps(function)
    def gathered(out: Path, corpus: Path | None, no_corpus: bool, **given: Any) -> None:

        function(storage=Storage(out, corpus or user_corpus(), no_corpus), **given)

    return options.with_options(gathered, _STORAGE)


def is_loose_file(name: str, passes: str | None) -> bool:
    """Whether the argument is IR to be judged afresh, and not the name of something saved."""

    path = Path(name)
    if passes is not None or name == "-":
        return True
    return path.is_file() and path.name != RECORD and path.suffix not in (".json", ".md")


def opt_for(finding: Finding, toolchain: Toolchain) -> Opt:
    """Returns the opt that the user chose, or else the one that the finding was found on."""
    if finding.build and not toolchain.opt and not Path(finding.build).is_file():
        raise UsageError(f"{finding.id}: was found with {finding.build}, which is gone; give --opt")
    return toolchain.find(toolchain.opt or finding.build or finding.major)


def name_of(opt: Opt) -> str:
    """Returns the words for an opt in a message."""
    return own_build(opt) or f"LLVM {opt.version}"


def failing_file(
    name: str,
    passes: str | None,
    opts: Iterable[Opt],
    flags: tuple[str, ...],
    plugins: tuple[Path, ...],
    strict: bool = False,
) -> tuple[Target, Opt, Hit]:
    """Returns the first failure of a file, on the first of `opts` that has one."""

    asked = [] if passes is None else [targets.resolve(passes, flags, plugins)]
    reasons = []
    for opt in opts:
        try:
            for check in checks_of(Path(name), asked, opt, flags, plugins, options.say):
                tester = Retester(check.target, opt, effort=llref.THOROUGH)
                outcome = tester.alone(check.case)
                if hits := find_causes(tester, hits_in(check.case, outcome, strict)):
                    return check.target, opt, hits[0]
                reasons.append(f"{check.target.name} on LLVM {opt.version} gives {outcome.verdict}")
        except (MissingPass, Unreadable) as error:
            reasons.append(str(error))
    raise UsageError(f"{name}: does not fail: {'; '.join(reasons)}")


def reduced(
    tester: Retester, hit: Hit, storage: Storage, toolchain: Toolchain, steps: int
) -> Finding:
    """Returns the finding of a hit, which has a known bug's signature only if it is that bug."""

    stock = stock_release(tester.opt, storage.corpus, toolchain.offline, options.say)
    recogniser = Recogniser(storage.corpus, stock)
    [(tester, [hit])] = recogniser.split(tester, [hit])
    return with_evidence(tester, hit, recogniser.diagnose(tester, hit, Budget(steps)))


def failing_again(
    finding: Finding, toolchain: Toolchain, plugins: tuple[Path, ...]
) -> tuple[Target, Opt, Hit]:
    """Returns a finding's reduced case as a hit on the chosen opt."""

    target = targets.resolve(finding.target, toolchain.flags, plugins)
    opt = opt_for(finding, toolchain)
    seen = observe(target, opt, finding.reduced, finding.failure)
    if seen.case is None or seen.failure is None:
        raise UsageError(f"{finding.id}: does not fail on {name_of(opt)}: {seen.word}")
    return target, opt, Hit(seen.case, seen.failure, finding.signature.cause)
