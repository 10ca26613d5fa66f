"""Joins the builders of each kind of node into one context."""

from miniopt.analysis.scev.expressions.algebra import Algebra
from miniopt.analysis.scev.expressions.casts import Casts
from miniopt.analysis.scev.expressions.division import Division
from miniopt.analysis.scev.expressions.min_max import MinMaxBuilder


class Builders(Algebra, Division, MinMaxBuilder, Casts):
    """The builders call one another only through `nodes.Factory`, which this class completes."""
