"""A program that shows a miscompilation under `lli`, for a reader who has only LLVM's tools."""

import re
import shlex
import signal
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import llref
from llref.upstream import Ending, Opt
from llref.upstream.process import Finished, run_limited
from miniopt.ir import InvalidIR, Module, print_module
from optdiff.model.case import Case
from optdiff.model.verdict import WRONG_RESULTS, Failure, Verdict, witnesses
from optdiff.triage.lli_harness import LliHarness
from optdiff.triage.reduce.canonical import read

# The interpreter lacks most intrinsics, but unlike the JIT it runs a module for any processor.
_ENGINES = ((), ("-force-interpreter",))
_FLOAT_TYPE = re.compile(r"\b(?:half|b?float|double)\b")
_SECONDS = 2.0  # the source is known to end within the oracle's fuel


def reproducer(opt: Opt, case: Case, failure: Failure) -> str:
    """The case with a `main` that prints its results, or "" unless `lli` prints two answers.

    It is kept only after both commands have been run. Poison is seldom visible in this way.
    """
    lli = opt.tool("lli")
    is_opts = failure.verdict is Verdict.UPSTREAM_BUG and failure.kind in WRONG_RESULTS
    if not (lli and is_opts):
        return ""
    # Only the bits of a float show that one NaN has become another.
    for shows_bits in (False, True) if _FLOAT_TYPE.search(case.text) else (False,):
        program = _program(case, failure, shows_bits)
        if program and (text := _if_answers_differ(opt, lli, case, program)):
            return text
    return ""


def _if_answers_differ(opt: Opt, lli: Path, case: Case, program: Module) -> str:
    dialect = case.setup.spelling(opt.dialect)
    text, setup = dialect.print(program), case.setup
    with setup.staged() as arguments:
        optimized = opt.run(arguments, text)
    limits = replace(opt.limits, seconds=_SECONDS)
    for engine in _ENGINES if optimized.ending is Ending.OK else ():
        flags = (*dialect.flags, *engine)
        if (before := run_limited([str(lli), *flags], text.encode(), limits)).code == 0:
            after = run_limited([str(lli), *flags], optimized.stdout.encode(), limits)
            if _is_beyond(engine, after) or (after.code, after.stdout) == (0, before.stdout):
                continue
            return _commands(setup.arguments, flags, before, after) + text
    return ""


def _is_beyond(engine: Sequence[str], run: Finished) -> bool:
    """Whether lli itself has failed on the program, which says nothing of the program.

    The interpreter dies on a `freeze` and on most intrinsics, so only its divisions by zero count.
    """
    if engine:
        return run.code not in (0, None, -signal.SIGFPE)
    return run.code == 1 or "LLVM ERROR" in run.stderr


def _program(case: Case, failure: Failure, shows_bits: bool) -> Module | None:
    """None unless the oracle finds it defined: `lli` runs native code, and UB proves nothing."""
    module, inputs = read(case.source), witnesses([failure])
    function = module.function(failure.function)
    if function is None or not inputs or " asm " in case.text:
        return None
    try:
        harness = LliHarness(function, inputs[0], shows_bits)
        source = print_module(module)
        main = read(source + harness.for_oracle()).function("main")
        assert main is not None
        if not llref.Executable(main).run(llref.Input({})).deterministic:
            return None
        return read(source + harness.for_lli())
    except (InvalidIR, llref.Unsupported):  # as when the case has a `main` of its own
        return None


def _commands(
    arguments: Sequence[str], flags: Sequence[str], before: Finished, after: Finished
) -> str:
    lli = shlex.join(["lli", *flags])
    opt = shlex.join(["opt", *(argument.replace("%S/", "") for argument in arguments)])
    ending = "does not end" if after.code is None else "crashes"
    return (
        f"; {lli} reproducer.ll\n;   {_printed(before)}\n"
        f"; {opt} reproducer.ll | {lli}\n;   {_printed(after) if after.code == 0 else ending}\n\n"
    )


def _printed(run: Finished) -> str:
    return f"prints {' '.join(run.stdout.split()) or 'nothing'}"
