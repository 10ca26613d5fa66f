"""Whether steering the generator by a twin's remarks or coverage shortens the time to a real bug.

A case is a tape of random numbers. Under steering, half of each batch is made from the tapes of
cases that showed a rare trait: a set of remarks, or a step from one line of the twin to another.
Departures are no traits, as a bug that is still unknown has none.
"""

import copy
import statistics
import sys
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path
from random import Random

import click

import harness
import miniopt
from miniopt.context import RemarkKind
from miniopt.ir import Function
from optdiff.case import Case
from optdiff.judge import Judge
from optdiff.stopwatch import cpu_seconds
from optdiff.strategies.batches import numbered
from optdiff.strategies.choices import Choices, example
from optdiff.targets import resolve
from optdiff.triage import sift
from optdiff.verdict import Verdict

TARGETS = ("aggressive-instcombine", "select-optimize", "iroutliner")
WAYS = ("none", "remarks", "coverage")
TWINS_CODE = tuple(str(Path(miniopt.__file__).parent / name) for name in ("analysis", "transforms"))


class Tape:
    """Plays its numbers, and then records new ones."""

    def __init__(self, numbers: list[float], rng: Random) -> None:
        self.numbers, self._rng, self._at = numbers, rng, count()

    def random(self) -> float:
        if (at := next(self._at)) == len(self.numbers):
            self.numbers.append(self._rng.random())
        return self.numbers[at]

    def getrandbits(self, bits: int) -> int:
        return int(self.random() * 2**53) * 0x9E3779B97F4A7C15**4 >> 53 & (1 << bits) - 1


def mutated(numbers: list[float], rng: Random) -> list[float]:
    """With a new ending, or with a few choices made again."""
    if rng.random() < 0.5:
        return numbers[: rng.randrange(len(numbers))]
    return [rng.random() if rng.random() < 4 / len(numbers) else n for n in numbers]


def traced(target, steps: dict[str, set]):
    """A target whose twin notes its steps, under the name of the function that it is working on."""
    current = set()

    def on_call(frame, event, argument):
        code, last = frame.f_code, 0
        if not code.co_filename.startswith(TWINS_CODE):
            return None
        given = frame.f_locals.get("function") if "function" in code.co_varnames else None
        if target.shares_module and isinstance(given, Function):
            nonlocal current
            current = steps[given.name]

        def on_line(frame, event, argument):
            nonlocal last
            current.add((code, last, last := frame.f_lineno))
            return on_line

        return on_line

    def twin(module, context):
        nonlocal current
        current = steps[module.definitions[-1].name]
        sys.settrace(on_call)
        try:
            target.twin(module, context)
        finally:
            sys.settrace(None)

    watched = copy.copy(target)
    watched.twin = twin
    return watched


def hunt(opt, name: str, way: str, seed: int, seconds: float) -> tuple[dict, int]:
    """For each cause the seconds and cases to its first hit, without triage; and all the cases."""
    target, rng, steps = resolve(name), Random(seed), defaultdict(set)
    judge = Judge(traced(target, steps) if way == "coverage" else target, opt)
    seen, examples, found, spent, cases = Counter(), {}, {}, 0.0, 0
    while spent < seconds:
        began = cpu_seconds()
        setup = example(target.setups(opt.dialect), f"{seed}/{cases}")
        build = target.programs(setup, opt.dialect).build
        tapes = [[] for _ in range(target.batch_size)]
        if seen:
            traits = rng.choices(list(seen), [n**-2 for n in seen.values()], k=len(tapes) // 2)
            tapes[::2] = [mutated(examples[trait], rng) for trait in traits]
        texts = [build(Choices(Tape(tape, rng))) for tape in tapes]
        batch = [Case(setup, numbered(text, number)) for number, text in enumerate(texts)]
        steps.clear()
        outcomes = judge.batch(batch)
        if any(outcome.verdict is Verdict.IMPL_BUG for outcome in outcomes):
            raise click.ClickException(f"the twin of {name} failed under steering by {way}")
        for tape, outcome in zip(tapes, outcomes, strict=True) if way != "none" else ():
            remarks = frozenset(
                r.name for r in outcome.remarks if r.kind is not RemarkKind.DEPARTURE
            )
            covered = set().union(*(steps[judgement.function] for judgement in outcome.functions))
            traits = {remarks} if way == "remarks" else covered
            seen.update(traits)
            examples.update(dict.fromkeys(traits, tape))
        spent, cases = spent + cpu_seconds() - began, cases + len(batch)
        for hit in sift(target, opt, batch, outcomes):
            found.setdefault(hit.cause, (spent, cases))
    found.pop("", None)
    return found, cases


@harness.benchmark
@click.argument("targets", nargs=-1, type=click.Choice(TARGETS))
@click.option("--seeds", default=8, show_default=True)
@click.option("--seconds", default=30.0, show_default=True, help="For each target, way and seed.")
def main(report, opt, targets, seeds, seconds):
    """Hunt the bugs of the TARGETS without steering, and with each kind of it."""
    rows = []
    for name in targets or TARGETS:
        harness.progress(name)
        hunts = {w: [hunt(opt, name, w, s + 1, seconds) for s in range(seeds)] for w in WAYS}
        bugs = {cause for runs in hunts.values() for found, _ in runs for cause in found}
        for way, runs in hunts.items():
            # A bug that is not found counts as found at the end.
            times = [
                min(f[bug][0], seconds) if bug in f else seconds for f, _ in runs for bug in bugs
            ]
            cases, found = (
                statistics.mean(c) for c in zip(*((n, len(f)) for f, n in runs), strict=True)
            )
            rows.append([name, way, round(cases), len(bugs), float(found), statistics.mean(times)])
    columns = ["target", "steering", "cases", "bugs seen", "found by a run", "mean seconds to one"]
    report.table("Steering", columns, rows)


if __name__ == "__main__":
    main()
