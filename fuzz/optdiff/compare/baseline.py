"""Describes the build that the opt under test is compared with, and the flags that it gets."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from llref.upstream import Opt
from miniopt.context import UsageError
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.setup import PLUGIN_FLAGS, Setup, flag_values
from optdiff.targets.roles.running import MissingPass, Running

# opt takes an unknown flag that starts with a one-letter option, such as -p, for a group of those.
_UNKNOWN_FLAG = re.compile("Unknown command line argument|within a group|Cannot find option named")
_UNKNOWN_PASS = re.compile(r"unknown (?:[\w ]+ )?pass(?: name)? '([^']*)'")
_UNKNOWN_PARAMETER = re.compile(r"invalid .*parameter '([^']*)'")


@dataclass(frozen=True)
class Baseline:
    """A baseline never loads the plugin under test, as it would share that plugin's bugs."""

    opt: Opt
    flags: tuple[str, ...] = ()
    """Its own flags, each of which takes the place of a case's flag of the same name."""
    unknown_flags: tuple[str, ...] = ()
    """The names of the user's flags that only the opt under test, or its plugin, knows."""

    @staticmethod
    def of(opt: Opt, tested_flags: Sequence[str], own_flags: Sequence[str] = ()) -> Baseline:
        """Probes which flags a build knows. Raises UsageError if it refuses one of its own."""
        probe = ("-disable-output", "-passes=verify", *own_flags)
        if own_flags and (reason := opt.refusal(probe)):
            raise UsageError(f"the baseline, LLVM {opt.version}, refuses --baseline-flag: {reason}")
        unknown = (
            name
            for flag in tested_flags
            for name in flag_values([flag])
            if name not in PLUGIN_FLAGS and _UNKNOWN_FLAG.search(opt.refusal([*probe, flag]) or "")
        )
        return Baseline(opt, tuple(own_flags), tuple(unknown))

    @property
    def note(self) -> str:
        """Returns what a judgement says in place of a failure that was dropped."""
        return f"the baseline, LLVM {self.opt.version}, gets it wrong too"

    def case_for(self, target: Running, case: Case, tested: Opt) -> Case:
        """Returns a case of the opt under test, as this build is to run it."""
        case = replace(case, setup=self.setup_for(case.setup))
        return case if self.opt.dialect == tested.dialect else target.port(case, self.opt)

    def setup_for(self, setup: Setup) -> Setup:
        """Returns a setup without the flags and passes that only the build under test has."""
        return self._with_known_passes(self._setup(setup))

    def require(
        self, target: Running, say: Callable[[str], object], is_patch: bool = False
    ) -> None:
        """Raises MissingPass if it cannot run the target, unless a plugin or a patch adds that."""
        try:
            target.with_flags(self._setup(Setup(target.flags)).arguments).require(self.opt)
        except MissingPass as error:
            may_add = is_patch or flag_values(target.flags).keys() & PLUGIN_FLAGS
            if not may_add or not any(
                p.search(str(error)) for p in (_UNKNOWN_PASS, _UNKNOWN_PARAMETER)
            ):
                raise
            say(f"the baseline runs without what it lacks: {error}")

    def _with_known_passes(self, setup: Setup) -> Setup:
        """Leaves out each pass, or parameter of one, that this build says it does not know."""
        passes = setup.passes
        while passes:
            refusal = self.opt.refusal(["-disable-output", f"-passes={passes}", *self.flags])
            lacking = _UNKNOWN_PASS.findall(refusal or "")
            steps = pipelines.parse(passes)
            known = [step for step in steps if step.text not in lacking]
            for parameter in _UNKNOWN_PARAMETER.findall(refusal or ""):
                known = [_without_parameter(step, parameter) for step in known]
            if known == steps:
                break
            passes = pipelines.spell(known)
        if passes == setup.passes:
            return setup
        return setup.with_flags(f"-passes={passes or 'verify'}")

    def _setup(self, setup: Setup) -> Setup:
        return setup.without(*PLUGIN_FLAGS, *self.unknown_flags).with_flags(*self.flags)


def _without_parameter(step: pipelines.Step, parameter: str) -> pipelines.Step:
    name, _, inside = step.text.removesuffix(">").partition("<")
    # opt names a parameter without its `no-`, and sometimes without its value.
    unknown = re.compile(rf"(?:no-)?{re.escape(parameter)}(?:=.*)?")
    kept = ";".join(word for word in inside.split(";") if not unknown.fullmatch(word))
    return step if kept == inside else replace(step, text=f"{name}<{kept}>" if kept else name)
