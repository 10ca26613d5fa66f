"""How often each twin gives opt's result on generated cases, and why it does not on the others."""

from collections import Counter

import click

import harness
from miniopt.context import RemarkKind
from optdiff.compare.judge import Judge
from optdiff.model.verdict import Outcome, Verdict
from optdiff.targets import TWINS, resolve
from optdiff.triage.causes import find_hits

GOAL = 0.995
MATCHED, WRONG, DEPARTED, OTHER = "matched", "opt is wrong", "a departure", "no departure"
VERDICTS = (Verdict.IMPL_BUG, Verdict.UPSTREAM_BUG, Verdict.INCONCLUSIVE, Verdict.UNSUPPORTED)


def fate(outcome: Outcome) -> str | None:
    """Says whether the two sides match or why not. It is None if neither does anything."""
    if outcome.verdict is Verdict.UPSTREAM_BUG:
        return WRONG
    if not outcome.fired and not outcome.failures:
        return None
    if outcome.matched and not outcome.failures:
        return MATCHED
    return DEPARTED if any(r.kind is RemarkKind.DEPARTURE for r in outcome.remarks) else OTHER


@harness.benchmark
@click.argument("twins", nargs=-1, type=click.Choice(list(TWINS)))
@click.option("--cases", default=20_000, show_default=True, help="For each twin.")
@click.option("--seed", default=1, show_default=True)
def main(report, opt, twins, cases, seed):
    """Judge the generated cases of the TWINS, by default all.

    A twin cannot match a result that is shown to be wrong, so the rates leave those cases out. A
    departure also makes it differ where the bug happens to do no harm, or no input shows it.
    """
    rows, causes = [], Counter()
    for twin in twins or TWINS:
        target, tally = resolve(twin), Counter()
        judge = Judge(target, opt)
        for batch in harness.batches(target, opt, seed, cases):
            outcomes = judge.batch(batch)
            tally.update(map(fate, outcomes))
            tally.update(fired=sum(outcome.fired for outcome in outcomes))
            for outcome in outcomes:
                tally.update({f.verdict for f in outcome.failures} or [outcome.verdict])
            for hit in find_hits(target, opt, batch, outcomes):
                causes[twin, str(hit.cause)] += 1
                if not hit.cause:
                    harness.progress(f"{hit.failure.detail}\n{hit.case.file_text}")
        columns = ("fired", MATCHED, WRONG, DEPARTED, OTHER, *VERDICTS)
        rows.append([twin, cases, *(tally[column] for column in columns)])
        for name, misses in (("matched", (DEPARTED, OTHER)), ("where none departs", (OTHER,))):
            share = tally[MATCHED] / max(sum(tally[key] for key in (MATCHED, *misses)), 1)
            report.figure(f"{twin}: {name}", share, at_least=GOAL, spec=".2%")
        report.figure(f"{twin}: hits without a known cause", causes[twin, ""], at_most=0)
    report.table("Cases", ["twin", "cases", *map(str, columns)], rows)
    hits = ([twin, cause or "none", number] for (twin, cause), number in sorted(causes.items()))
    report.table("Hits", ["twin", "cause", "cases"], hits)


if __name__ == "__main__":
    main()
