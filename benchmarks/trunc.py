"""The twin of aggressive-instcombine, and its generator, against the real pass."""

import click

import harness
from survey import survey

KINDS = ("phi-cycle", "select", "shift", "division")
GOALS = {
    "median instructions": 40,
    "fired": 0.6,
    "matched, of fired": 0.99,
    **{f"fired: narrowed-{kind}": 0.1 for kind in KINDS},
    "a loop runs twice or more": 0.6,
    "defined inputs": 0.8,
}


def traits(case, outcome):
    """The twin's remarks speak for opt only where the two results are the same."""
    names = (remark.name for remark in outcome.remarks if outcome.matched)
    return (f"fired: {name}" for name in names if name.startswith("narrowed-"))


@harness.benchmark
@click.option("--cases", default=20_000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(report, opt, cases, seed):
    """Fuzz aggressive-instcombine on one core, without seeds."""
    survey(report, opt, "aggressive-instcombine", cases, seed, traits=traits, goals=GOALS)


if __name__ == "__main__":
    main()
