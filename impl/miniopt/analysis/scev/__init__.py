"""The twin of LLVM's ScalarEvolution: how often each loop's back edge is taken.

`translator` and `induction` turn values into the `expressions` that `algebra`, `division`,
`extremes` and `casts` keep in normal form. `bounds`, `wrapping`, `guards` and `prover` find facts
about those. `exits` solves each exit's test, `counting` joins the answers and `report` prints them.

It departs from LLVM 22 in the places that call `Evolution.depart`.
"""

from miniopt.analysis.scev.evolution import DEFAULT_ITERATIONS, Evolution
from miniopt.analysis.scev.report import Report, unquoted
from miniopt.context import PassContext, RemarkKind, UsageError
from miniopt.ir import Module

__all__ = ["FLAGS", "run"]

_CLASSIFY = "scalar-evolution-classify-expressions"
_ITERATIONS = "scalar-evolution-max-iterations"
FLAGS = (_CLASSIFY, _ITERATIONS)


def run(module: Module, context: PassContext) -> None:
    classify = context.flags.get(_CLASSIFY, "true").lower()
    if classify not in ("true", "1", "false", "0"):
        raise UsageError(f"-{_CLASSIFY} takes true or false, not '{classify}'")
    iterations = context.flags.get(_ITERATIONS, str(DEFAULT_ITERATIONS))
    if not iterations.isdecimal():
        raise UsageError(f"-{_ITERATIONS} takes a number, not '{iterations}'")
    for function in module.definitions:
        evolution = Evolution(function, int(iterations))
        report, printed, name = Report(evolution), context.printed, function.name
        title = f"Printing analysis 'Scalar Evolution Analysis' for function '{unquoted(name)}':"
        printed.append(title)
        if classify in ("true", "1"):
            printed += [f"Classifying expressions for: @{name}", *report.classification()]
        printed.append(f"Determining loop execution counts for: @{name}")
        for loop in evolution.loops.postorder():
            printed += report.counts(loop)
        evolution.note_unshared_flags()
        for (departure, loop), reason in evolution.departures.items():
            message = f"loop {loop.header.name}: {reason}"
            context.remark(RemarkKind.DEPARTURE, departure, name, message)
