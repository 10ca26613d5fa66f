"""Offers an assertion for users' own pytest and Hypothesis tests."""

from __future__ import annotations

import llref
from miniopt.ir import Function, InvalidIR, Module, load_module, print_module
from optdiff.targets.transform import DISCARDABLE


def assert_refines(
    source: str | Module,
    target: str | Module,
    *,
    thorough: bool = False,
    allow_undecided: bool = False,
) -> None:
    """Raises AssertionError unless each visible function of `target` refines that of `source`.

    The message holds a counterexample. A function that cannot be decided fails too, unless
    `allow_undecided`; within a Hypothesis test it rejects the example instead, so that a strategy
    that is mostly undecided fails Hypothesis's health check. `thorough` tries what `refines` does.
    """
    __tracebackhide__ = True
    if isinstance(source, Module) and source is target:
        raise ValueError("source and target are one object; keep the text from before the pass")
    before = _module(source)
    try:
        after = _module(target)
    except InvalidIR as error:
        raise AssertionError(f"the target is not valid IR: {error}") from None
    functions = [
        function
        for function in before.definitions
        if not function.is_local
        and (function.name in after.globals or function.linkage not in DISCARDABLE)
    ]
    if not functions:
        raise ValueError("the source defines no visible function, so nothing would be checked")
    effort = llref.THOROUGH if thorough else llref.FUZZ
    undecided = []
    for function in functions:
        result = llref.check_refinement(function, _namesake(function, after), effort)
        if example := result.counterexample:
            raise AssertionError(f"@{function.name}: {example.kind}\n{example.describe()}")
        if not result.has_passed:
            undecided.append(f"@{function.name}: {result.answer}: {result.describe()}")
    if undecided and not allow_undecided:
        import hypothesis

        if hypothesis.currently_in_test_context():
            hypothesis.reject()
        raise AssertionError("\n".join(undecided))


def _module(given: str | Module) -> Module:
    """Reads text, or prints a module and reads it back, which verifies it."""
    return load_module(given if isinstance(given, str) else print_module(given))


def _namesake(function: Function, module: Module) -> Function:
    found = module.function(function.name)
    if found is None or found.is_declaration or found.function_type is not function.function_type:
        raise AssertionError(f"the target has no @{function.name} of {function.function_type}")
    return found
