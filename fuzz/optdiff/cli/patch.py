"""Defines `optdiff patch`, which fuzzes around the tests that a patch to LLVM touches."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from optdiff.cli import options
from optdiff.cli.fuzz import Campaign, run_options


@click.command("patch")
@click.argument("revision", required=False, metavar="[REV]")
@run_options
def command(revision: str | None, **given: Any) -> None:
    """Test a patch to LLVM, starting from the tests that it touches.

    Run it in the checkout, with --opt for the build that has the patch and --baseline for one that
    does not. The patch is all that changed since REV, committed or not. By default REV is where
    the branch left the main one. The passes and flags come from the tests' RUN lines.
    """
    from optdiff.campaign.checkout import touched_tests

    campaign = Campaign.of(given)
    tests = {"tests": touched_tests(Path.cwd(), revision, options.say)}
    campaign = replace(campaign, chosen=campaign.chosen | tests, typed=campaign.typed | tests)
    campaign.run(default_time=60)
