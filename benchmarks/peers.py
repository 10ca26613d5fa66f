"""Races optdiff's oracle against other tools on the same pairs of functions, for speed.py."""

import statistics
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

import harness
import llref
from llref.semantics.lowering import lower
from llref.upstream import Ending, Limits
from llref.upstream.process import run_limited
from miniopt.analysis.loops import LoopInfo
from miniopt.ir import Function, IntType, load_module
from miniopt.ir.structure import Matcher
from optdiff.compare.judge import Judge
from optdiff.model.stopwatch import cpu_seconds
from optdiff.targets import resolve

UNROLL = 2
WARM_UP_CASES = 500
COLUMNS = ["tool", "pairs", "decided", "CPU seconds", "median ms", "decided a CPU-second"]
Pair = tuple[str, str]


def loop_pairs(opt, passes: str, count: int, seed: int) -> list[Pair]:
    """Generated one-function programs with a loop, before and after the passes changed them."""
    pairs = []
    for batch in harness.batches(resolve(passes), opt, seed, 100 * count):
        for case in batch:
            before = load_module(case.source)
            [function, *helpers] = before.definitions
            if helpers or not LoopInfo(function).top_level:
                continue
            if (run := case.run_by(opt)).ending is not Ending.OK:
                continue
            after = load_module(run.stdout)
            if not Matcher(before, after).same(function, after.function(function.name)):
                pairs.append((case.source, run.stdout))
            if len(pairs) == count:
                return pairs
    raise click.ClickException(f"{passes} changes too few programs with loops")


def warm_up(opt, passes: str, seed: int) -> None:
    """Has the JIT load its handlers on other cases, as it does once in a whole run."""
    target = resolve(passes)
    for batch in harness.batches(target, opt, seed, WARM_UP_CASES):
        Judge(target, opt, twin=False).batch(batch)


def decided_by_optdiff(source: str, target: str) -> bool:
    [before], [after] = load_module(source).definitions, load_module(target).definitions
    answer = llref.check_refinement(before, after).answer
    before.module.release()
    after.module.release()
    return answer not in (llref.Answer.INCONCLUSIVE, llref.Answer.UNSUPPORTED)


def decided_by_alive(alive_tv: Path, seconds: float, source: str, target: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "src.ll"), Path(folder, "tgt.ll")
        for file, text in zip(files, (source, target), strict=True):
            file.write_text(text)
        bounds = f"--src-unroll={UNROLL}", f"--tgt-unroll={UNROLL}"
        timeout = f"--smt-to={seconds * 1000:.0f}"
        command = [alive_tv, "--disable-undef-input", *bounds, timeout, *files]
        printed = run_limited(list(map(str, command)), b"", Limits(seconds)).stdout
    return "  1 correct transformations" in printed or "  1 incorrect transformations" in printed


def run_by_llubi(llubi: Path, *modules: str) -> bool:
    """Whether llubi gets to the end of each module's `main`."""
    runs = [run_limited([str(llubi), "-"], text.encode(), Limits()) for text in modules]
    return all(run.code == 0 for run in runs)


def main_for(function: Function, target: Function) -> str | None:
    """Writes a `main` that calls the function on each of our inputs on which it is defined.

    llubi stops at the first UB, so it is spared the others. A function that takes anything but
    integers, or depends on the outside, gets no `main`.
    """
    if not all(isinstance(argument.type, IntType) for argument in function.arguments):
        return None
    try:
        sweep = llref.Executable(function).sweep(llref.FUZZ)
        if not lower(function, target).is_closed:
            return None
    except llref.Unsupported:
        return None
    lines = ["define i32 @main(i32 %count, ptr %words) {"]
    for row in (sweep.status == llref.Status.RETURNED).nonzero()[0]:
        values = sweep.table.assignment(sweep.lowered.parameters, row).values
        typed = zip(function.arguments, values, strict=False)
        listed = ", ".join(f"{a.type} {'poison' if v is None else v}" for a, v in typed)
        lines.append(f"  call {function.return_type} @{function.name}({listed})")
    return "\n".join([*lines, "  ret i32 0", "}"]) if len(lines) > 1 else None


def timed(name: str, decides: Callable[..., bool], pairs: Sequence[Pair]) -> list:
    decides(*pairs[0])  # imports, and the file cache
    times, decided = [], 0
    for pair in pairs:
        start = cpu_seconds()
        decided += decides(*pair)
        times.append(cpu_seconds() - start)
    if not decided:
        raise click.ClickException(f"{name} decided no pair; is the path right?")
    median = 1000 * statistics.median(times)
    return [name, len(pairs), decided, sum(times), median, decided / sum(times)]


def race_alive(report, pairs: Sequence[Pair], alive_tv: Path, seconds: float) -> None:
    """Both start from the text of the two modules. optdiff's solver is off, as it is in `fuzz`."""
    name = f"alive-tv, unroll {UNROLL}, {seconds:g} s a pair"
    ours = timed("optdiff", decided_by_optdiff, pairs)
    theirs = timed(name, partial(decided_by_alive, alive_tv, seconds), pairs)
    report.table("optdiff samples inputs, and Alive2 proves", COLUMNS, [ours, theirs])
    report.figure("times alive-tv's pairs a CPU-second", ours[-1] / theirs[-1], at_least=100)
    report.figure("the same for the median pair", theirs[-2] / ours[-2])


def race_llubi(report, pairs: Sequence[Pair], llubi: Path) -> None:
    """llubi only executes both sides. It is not charged for the inputs or for a comparison."""
    mains = {pair: main_for(*(load_module(text).definitions[0] for text in pair)) for pair in pairs}
    usable = [pair for pair in pairs if mains[pair]]
    programs = [tuple(f"{text}\n{mains[pair]}" for text in pair) for pair in usable]
    ours = timed("optdiff", decided_by_optdiff, usable)
    theirs = timed("llubi", partial(run_by_llubi, llubi), programs)
    empty = ("define i32 @main(i32 %count, ptr %words) {\n  ret i32 0\n}",) * 2
    starts = timed("llubi's two starts alone", partial(run_by_llubi, llubi), [empty] * len(usable))
    report.table("Both execute, on the same inputs", COLUMNS, [ours, theirs, starts])
    report.figure("times llubi's pairs a CPU-second", ours[-1] / theirs[-1])
    report.figure("the same without llubi's starts", (theirs[3] - starts[3]) / ours[3])
