"""Finds the guilty pass, and cuts the pipeline and the flags down to what it needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from llref.upstream import Ending, Opt
from miniopt.ir import InvalidIR, load_module
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.pipelines import Step
from optdiff.model.setup import Setup

Attempt = Callable[[Case], bool]
"""Whether a case still fails in the same way."""
_NEEDED_FLAGS = ("S", "disable-output", "passes", "load-pass-plugin")


def with_steps(case: Case, steps: Sequence[Step]) -> Case:
    return replace(case, setup=case.setup.with_flags(f"-passes={pipelines.spell(steps)}"))


def last_pass(setup: Setup) -> str:
    busy = [step for step in pipelines.parse(setup.passes) if not step.is_idle]
    return busy[-1].name if busy else setup.passes


def failing_prefix(opt: Opt, case: Case, fails: Attempt) -> list[Step]:
    """Returns a start of the pipeline that fails, though it would not without its last pass."""
    steps = pipelines.parse(case.setup.passes)
    if "<O" in case.setup.passes:
        run = case.run_by(opt, "-print-pipeline-passes", "-disable-output")
        spelled_out = pipelines.parse(run.stdout.strip()) if run.ending is Ending.OK else []
        if spelled_out and fails(with_steps(case, spelled_out)):
            steps = spelled_out
    passing, failing = sum(1 for _ in takewhile(lambda step: step.is_idle, steps)), len(steps)
    while failing - passing > 1:
        middle = (passing + failing) // 2
        if fails(with_steps(case, steps[:middle])):
            failing = middle
        else:
            passing = middle
    return steps[:failing]


def minimise_pipeline(opt: Opt, case: Case, fails: Attempt) -> Case:
    """Runs the guilty pass alone if it can: on the case, or on what the passes before it leave."""
    steps = failing_prefix(opt, case, fails)
    if not steps:  # the pass is named by a flag
        return case
    if len(steps) > 1:
        starts = (case, _advanced(opt, case, steps[:-1]))
        alone = (with_steps(start, steps[-1:]) for start in starts if start)
        if single := next(filter(fails, alone), None):
            case, steps = single, steps[-1:]
    size = len(steps) // 2
    while size:
        for end in range(len(steps) - 1, 0, -size):
            fewer = steps[: max(end - size, 0)] + steps[end:]
            if fails(with_steps(case, fewer)):
                steps = fewer
        size //= 2
    if len(steps) == 1:
        ways = ([way] for way in pipelines.plainer(steps[0]))
        steps = next((way for way in ways if fails(with_steps(case, way))), steps)
    return with_steps(case, steps)


def _advanced(opt: Opt, case: Case, steps: Sequence[Step]) -> Case | None:
    run = with_steps(case, steps).run_by(opt)
    try:
        text = case.setup.spelling(opt.dialect).print(load_module(run.stdout))
    except InvalidIR:
        return None
    return Case.of(case.setup, text) if run.ending is Ending.OK else None


def minimise_flags(case: Case, fails: Attempt) -> Case:
    """Drops all flags at once if it can, or else each in turn, and then each feature of -mattr."""
    names = [name for name in case.setup.options if name not in _NEEDED_FLAGS]
    if len(names) > 1 and fails(bare := _without(case, *names)):
        return bare
    for name in names:
        if fails(fewer := _without(case, name)):
            case = fewer
    for feature in (features := case.setup.options.get("mattr", "").split(",")):
        rest = [other for other in features if other != feature]
        fewer = replace(case, setup=case.setup.with_flags(f"-mattr={','.join(rest)}"))
        if rest and fails(fewer):
            case, features = fewer, rest
    return case


def _without(case: Case, *names: str) -> Case:
    setup = case.setup.without(*names)
    mentioned = tuple(file for file in setup.files if f"%S/{file[0]}" in setup.run_line)
    return replace(case, setup=replace(setup, files=mentioned))
