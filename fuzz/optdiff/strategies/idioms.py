"""Idioms."""

from optdiff.strategies.draft import Val
from optdiff.strategies.emitter import Emitter
from optdiff.strategies.scalars import echo


def idiom(e: Emitter) -> Val:
    return echo(e)
