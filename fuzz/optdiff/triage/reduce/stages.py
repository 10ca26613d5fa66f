"""Reduces a hit in stages: Hypothesis's shrinker, the command, the IR, the names and the input."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import llref
from miniopt.ir import Function, Module, Value
from optdiff.model import pipelines
from optdiff.model.case import Case
from optdiff.model.stacks import stack_of
from optdiff.model.verdict import WRONG_RESULTS, Failure, Kind, Verdict, witnesses
from optdiff.triage.hit import Hit
from optdiff.triage.reduce import canonical, passes
from optdiff.triage.reduce.actions import drop_body, publish
from optdiff.triage.reduce.dead_code import DeadCode
from optdiff.triage.reduce.search import Budget, Goal, Search, is_valid
from optdiff.triage.retesting import Retester, departures, failure_in, rests_on_choice

DEFAULT_STEPS = 7000
"""This budget takes about 20 seconds. Most reductions end by themselves after a tenth of it."""
# Each of Hypothesis's candidates needs a start of opt to itself. Its first ones cut the most,
# and after those the edits on the IR give more for the time.
_HYPOTHESIS_STEPS = 12
# With a hang, every accepted candidate costs the whole limit. The result is confirmed under the
# user's own limit.
_HANG_SECONDS = 1.0
_INPUT_ROUNDS = 8
_NUMBERED = re.compile(r"^define .*%\d", re.MULTILINE)


@dataclass(frozen=True)
class Reduction:
    reduced: Hit
    essence: Hit
    """The case reduced further, with any kind of wrong result allowed.

    It identifies the bug better.
    """
    is_minimal: bool


def reduce(
    tester: Retester, hit: Hit, budget: Budget, condition: Callable[[Hit], bool] | None = None
) -> Reduction:
    """Reduces a hit that fails when judged alone. Each smaller case must also meet `condition`."""
    failure = hit.failure
    kinds = WRONG_RESULTS if failure.kind in WRONG_RESULTS else frozenset({failure.kind})
    goal = Goal(failure.verdict, kinds, stack_of(failure), hit.cause, condition=condition)
    if failure.verdict is Verdict.UPSTREAM_BUG:
        if tester.target.causes:
            goal = replace(goal, allowed=departures(tester.alone(hit.case, [failure])))
        else:
            tester = replace(tester, twin=False)
    if failure.kind is Kind.HANG:
        limits = replace(tester.opt.limits, seconds=min(tester.opt.limits.seconds, _HANG_SECONDS))
        tester = replace(tester, opt=replace(tester.opt, limits=limits))
    search = Search(tester, Hit(hit.case, failure), goal, budget)

    def attempt(case: Case) -> bool:
        return not budget.is_used_up and search.attempt(case)

    def keep_wrong_value() -> None:
        """A wrong value is the best evidence, and so is not traded for poison in a smaller case."""
        is_plain = search.best.failure.kind is Kind.WRONG_VALUE
        search.goal = replace(goal, kinds=frozenset({Kind.WRONG_VALUE})) if is_plain else goal

    keep_wrong_value()
    if hit.shrinker and not budget.is_used_up:
        attempt(hit.shrinker(attempt, _HYPOTHESIS_STEPS))
    attempt(_isolated(tester, search.best))
    _trim_command(search, goal, with_pipeline=True)
    keep_wrong_value()
    if _NUMBERED.search(search.best.case.text) and not budget.is_used_up:
        _respell(search, canonical.rename_locals)  # numbers would shift under the failing input
    is_minimal = search.shrink()
    # The smaller case may need less of the command, and then shrink further.
    if _trim_command(search, goal, pipelines.is_long(search.best.case.setup.passes)):
        keep_wrong_value()
        is_minimal = search.shrink()
    reduced = search.best
    if search.goal != goal and not hit.cause:
        search.goal = goal
        search.shrink()
    essence = search.best
    if essence.failure.kind is not reduced.failure.kind and not rests_on_choice(tester, reduced):
        search.best = reduced
    search.goal = replace(goal, kinds=frozenset({search.best.failure.kind}))
    if not budget.is_late:
        _respell(search, canonical.reorder, canonical.rename_locals, canonical.rename_globals)
        _simplify_input(search)
    return Reduction(search.best, essence, is_minimal)


def _trim_command(search: Search, any_kind: Goal, with_pipeline: bool) -> bool:
    """Minimises the pipeline and the flags, and says whether they have changed.

    The first pass that is wrong in any way is guilty, not one that folds its poison into a value.
    """
    tester, case, narrow = search.tester, search.best.case, search.goal

    def fails(candidate: Case) -> bool:
        if search.budget.is_used_up or not (failure := search.test(candidate)):
            return False
        # opt also exits on a command that is wrong.
        return failure.kind is not Kind.CRASH or not candidate.setup.refusal_by(tester.opt)

    if with_pipeline and not tester.target.has_twin and not search.budget.is_used_up:
        search.goal = any_kind
        case = passes.minimise_pipeline(tester.opt, case, fails)
        if (failure := search.test(case)) and failure.kind in narrow.kinds:
            search.goal = narrow
    case = passes.minimise_flags(case, fails)
    return case != search.best.case and search.attempt(case)


def _isolated(tester: Retester, hit: Hit) -> Case:
    """Keeps only the failing function and its callees, which removes most of a user's module."""
    module = canonical.read(hit.case.source)
    root = module.function(hit.failure.function)
    if root is None:
        return hit.case
    needed = [root]
    for function in needed:
        used = (value for item in function.instructions() for value in item.operands)
        needed += dict.fromkeys(v for v in used if isinstance(v, Function) and v not in needed)
    for function in module.definitions:
        if function not in needed:
            drop_body(function)
    publish(root)
    DeadCode(module).sweep(instructions=False)
    return tester.case_of(hit.case.setup, module) if is_valid(module) else hit.case


def _respell(search: Search, *changes: Callable[[Module], None]) -> None:
    """Makes changes that keep the meaning, each unless the bug depends on what it changes."""
    for change in changes:
        module, failure = respelled(search.best, change)
        if is_valid(module):
            search.attempt(search.tester.case_of(search.best.case.setup, module), failure)


def respelled(hit: Hit, *changes: Callable[[Module], None]) -> tuple[Module, Failure]:
    """Returns a hit's module after changes of names, and its failure under the new names."""
    module, failure = canonical.read(hit.case.source), hit.failure
    function = module.function(failure.function)
    before = _names(module, function)
    for change in changes:
        change(module)
    after = _names(module, function)
    names = {old: [after[value]] for value, old in before.items()}
    for input in witnesses([failure]):
        failure = replace(failure, witness=input.renamed(partial(_new_names, names)).to_json())
    return module, replace(failure, function=function.name if function else failure.function)


def _names(module: Module, function: Function | None) -> dict[Value, str]:
    """Returns the names of all globals and arguments that an input may mention."""
    names: dict[Value, str] = {item: f"@{item.name}" for item in module.globals.values()}
    unnamed = count()
    for argument in function.arguments if function else ():
        names[argument] = f"%{argument.name or next(unnamed)}"
    return names


def _new_names(names: Mapping[str, list[str]], old: str) -> list[str]:
    return names.get(old, [old])


def _simplify_input(search: Search) -> None:
    """Simplifies the failing input.

    The oracle reports the first hint that fails, so order matters.
    """
    effort = search.tester.effort or llref.FUZZ
    tester = replace(search.tester, effort=replace(effort, exhaustive_bits=0, samples=0))
    for _ in range(_INPUT_ROUNDS):
        case, failure = search.best.case, search.best.failure
        inputs = [
            replace(failure, witness=_with_value(input, name, new).to_json())
            for input in witnesses([failure])
            for name, old in input.values.items()
            for new in _simpler(old, is_argument=name in input.arguments)
        ]
        if not inputs:
            return
        [outcome] = tester.outcomes([case], inputs)
        found = failure_in(outcome, failure.verdict, failure.function, [failure.kind])
        if not found or found.witness not in [other.witness for other in inputs]:
            return
        if not search.accepts(Hit(case, found)):
            return
        search.best = Hit(case, found)


def _with_value(input: llref.Input, name: str, value: int | None) -> llref.Input:
    values = {**input.values, name: value}
    if value is None:
        del values[name]
    return llref.Input(values)


def _simpler(value: int | None, is_argument: bool) -> Iterator[int | None]:
    """Yields simpler values. None leaves memory or a call's result at its default."""
    if value is None:
        yield from (0, 1)
    else:
        yield from [None] * (not is_argument)
        top = 1 << value.bit_length() >> 1
        lower = {0, 1, 2, 3, top, value - top, value & 0xFF, value & value - 1, value // 2}
        yield from sorted(new for new in lower if new < value)
