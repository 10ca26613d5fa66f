"""The queries that the exit solvers take, and the limits that they return."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Extension, Recurrence
from miniopt.analysis.scev.proofs.prover import Prover
from miniopt.analysis.scev.proofs.wrapping import Wrapping
from miniopt.analysis.scev.ranges import SIGNED, Sign


class NoWrap(NamedTuple):
    """The assumption that adding the signed step does not wrap while the loop runs.

    It follows `SCEVWrapPredicate`.
    """

    recurrence: Recurrence
    sign: Sign


Assumption = Comparison | NoWrap


@dataclass(frozen=True)
class Limit:
    """Says how often the back edge is taken before a test ends the loop; None is unknown.

    An exact count implies both maxima, and either maximum the other. It follows `ExitLimit`.
    """

    exact: Expr | None = None
    constant_max: Const | None = None
    symbolic_max: Expr | None = None
    or_zero: bool = False
    """The count is the constant maximum or zero."""
    assumptions: tuple[Assumption, ...] = ()

    def __bool__(self) -> bool:
        return self.constant_max is not None

    @staticmethod
    def exactly(count: Expr, most: int | None = None, or_zero: bool = False) -> Limit:
        bound = count.context.constant(count.most() if most is None else most, count.width)
        count = count if bound.value else bound
        return Limit(count, bound, count, or_zero)

    @staticmethod
    def counted(count: int | None, counter: Expr) -> Limit:
        """Gives a count the counter's type if it fits, and else the type that LLVM solves in."""
        if count is None:
            return NO_LIMIT
        fits = counter.width > 1 and not count >> counter.width
        width = counter.width if fits else 3 * (counter.width + 1)
        return Limit.exactly(counter.context.constant(count, width))

    @staticmethod
    def at_most(bound: Const) -> Limit:
        return Limit(None if bound.value else bound, bound, bound)


NO_LIMIT = Limit()


class Control(Enum):
    """Says how far the end of a loop depends on one test."""

    PARTIAL = auto()  # the loop can end without it
    JOINT = auto()  # it must fail for the loop to end, and so must another
    SOLE = auto()  # the loop ends when it first fails, and in no other way


@dataclass(frozen=True)
class ExitQuery:
    """Describes one exit test to a solver, and gives it the proofs that it may use."""

    prover: Prover
    wrapping: Wrapping
    loop: Loop
    control: Control
    assumptions: list[Assumption] | None
    """A solver appends here what it has to assume. None means that it may assume nothing."""
    compares_pointers: bool = False

    @property
    def context(self) -> Context:
        return self.prover.translator.context

    @property
    def is_needed(self) -> bool:
        """Tells whether a defined run that leaves the loop has seen the test fail."""
        return self.control is not Control.PARTIAL

    @property
    def must_fail(self) -> bool:
        """Tells whether every defined run sees the test fail."""
        flow = self.context.flow
        return self.is_needed and flow.must_end(self.loop) and flow.has_no_abnormal_exits(self.loop)

    def guarded(self, expr: Expr) -> Expr:
        """This follows LLVM's `applyLoopGuards`."""
        return self.prover.guards(self.loop).apply(expr)

    def holds_on_entry(self, comparison: Comparison) -> bool:
        return self.prover.on_entry(self.loop, comparison)

    def affine(self, expr: Expr) -> Recurrence | None:
        mine = isinstance(expr, Recurrence) and expr.loop is self.loop and expr.is_affine
        return expr if mine and isinstance(expr, Recurrence) else None

    def assume_affine(self, expr: Expr) -> Recurrence | None:
        """Sees through extensions by assuming that what they extend does not wrap.

        It follows `convertSCEVToAddRecWithPredicates`.
        """
        assumptions = self.assumptions
        if assumptions is None:
            return None

        def widened(part: Expr) -> Expr:
            part = part if isinstance(part, Recurrence) else part.mapped(widened)
            if isinstance(part, Extension) and (narrow := self.affine(part.source)):
                assumptions.append(NoWrap(narrow, part.sign))
                start = narrow.start.resized(part.width, part.sign)
                return narrow.rebuilt((start, narrow.step.resized(part.width, SIGNED)))
            return part

        return self.affine(widened(expr))

    def with_flags(self, recurrence: Recurrence, flags: int) -> Recurrence:
        """Adds flags that hold until the test first fails, which a joint exit may outlast."""
        flags |= recurrence.flags
        owner = recurrence.owner if self.control is Control.SOLE else object()
        result = recurrence.context.recurrence(recurrence.operands, self.loop, flags, owner)
        assert isinstance(result, Recurrence)
        return result
