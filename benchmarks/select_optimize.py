"""The twin of SelectOptimize, and its generator, against the real pass."""

import click

import harness
from miniopt.context import RemarkKind
from miniopt.transforms.select_optimize import FLAGS
from survey import survey

DEFAULTS, SELECT_LIKE = "fired: default thresholds", "fired: a select-like operation"
GOALS = {"fired": 0.5, "matched, of fired": 0.98, DEFAULTS: 0.5, SELECT_LIKE: 0.25}


def traits(case, outcome):
    """The twin's remarks speak for opt only where the two results are the same."""
    if case.setup.options.keys().isdisjoint(FLAGS):
        yield DEFAULTS
    for remark in outcome.remarks if outcome.matched else ():
        if remark.kind is RemarkKind.PASSED:
            yield f"fired: rule {remark.name}"
            if "select-like" in remark.message:
                yield SELECT_LIKE


@harness.benchmark
@click.option("--cases", default=20_000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(report, opt, cases, seed):
    """Fuzz select-optimize on one core, without seeds."""
    survey(report, opt, "select-optimize", cases, seed, traits=traits, goals=GOALS)


if __name__ == "__main__":
    main()
