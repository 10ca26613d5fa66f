"""Makes seeds of LLVM's test files, each with the passes and flags of a RUN line.

The files are read as `check` reads them, so a RUN line can ask no more of opt here than there.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from llref.upstream import Opt
from miniopt.context import UsageError
from miniopt.ir import load_module
from optdiff.campaign.check.inputs import checks_of
from optdiff.campaign.settings import TouchedTest
from optdiff.model.run_lines import Skipped, read_script
from optdiff.strategies.mutation.seeds import Seed, seeds_in


def seeds_of(
    test: TouchedTest,
    opt: Opt,
    flags: Sequence[str],
    plugins: Sequence[Path],
    warn: Callable[[str], object],
    gaps: list[str],
) -> list[Seed]:
    """Returns a seed for each function under each RUN line.

    What goes untested is told to `warn`, and added to `gaps` if the patch touched it.
    """
    path, seeds = Path(test.path), []
    for check in checks_of(path, (), opt, flags, plugins, warn, gaps):
        setup = check.case.setup
        usable, unusable = seeds_in(load_module(check.case.source), path.stem)
        for seed in usable:
            is_touched = not test.functions or seed.function in test.functions
            seeds.append(
                replace(seed, setup=setup, target=check.target.name, is_touched=is_touched)
            )
        for name, reason in unusable.items():
            line = f"{path}: @{name} is left out: {reason}"
            if (not test.functions or name in test.functions) and line not in gaps:
                gaps.append(line)
                warn(line)
    return seeds


def seeds_of_all(
    tests: Sequence[TouchedTest],
    opt: Opt,
    flags: Sequence[str],
    plugins: Sequence[Path],
    warn: Callable[[str], object],
) -> tuple[tuple[Seed, ...], list[str]]:
    """Returns the seeds of a patch's tests, and what the tests ask for that cannot be checked."""
    seeds: list[Seed] = []
    gaps: list[str] = []
    for test in tests:
        try:
            seeds += seeds_of(test, opt, flags, plugins, warn, gaps)
        except UsageError as error:
            message = str(error).replace("; give --passes", "")
            warn(f"leaving out {message}")
            if _runs_opt(Path(test.path)):
                gaps.append(message.partition("\n")[0])
    if not seeds:
        raise UsageError("no changed test has a function that opt runs on and optdiff can execute")
    return tuple(dict.fromkeys(seeds)), gaps


def _runs_opt(path: Path) -> bool:
    """Tells a test that could not be used from one that is for another tool, such as `llc`."""
    script = read_script(path.read_text(encoding="utf-8-sig", errors="replace"))
    return any(not isinstance(entry, Skipped) or entry.is_gap for entry in script)
