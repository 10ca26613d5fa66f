"""Assembles the layers into the analysis of one function."""

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.exits.counting import Counter
from miniopt.analysis.scev.exits.scopes import Scopes
from miniopt.analysis.scev.expressions.builders import Builders
from miniopt.analysis.scev.expressions.callbacks import Callbacks
from miniopt.analysis.scev.expressions.nodes import Expr, Recurrence
from miniopt.analysis.scev.proofs.bounds import Bounds
from miniopt.analysis.scev.proofs.prover import Prover
from miniopt.analysis.scev.proofs.wrapping import Wrapping
from miniopt.analysis.scev.translation.translator import Translator
from miniopt.ir import Function

DEFAULT_ITERATIONS = 100
# Up to this many loops are counted in LLVM's order, which bears on what is known of each.
_MAX_LOOPS_IN_LLVM_ORDER = 8


class Evolution:
    """Analyses a function, which must not change meanwhile. `max_iterations` limits simulation."""

    def __init__(self, function: Function, max_iterations: int = DEFAULT_ITERATIONS) -> None:
        self.context = context = Builders(function)
        self.loops, self.width_of = context.loops, context.width_of
        self.translator = Translator(context)
        prover = Prover(self.translator)
        wrapping = Wrapping(context, prover)
        self.scopes = Scopes(self.translator, max_iterations)
        self.counter = counter = Counter(prover, wrapping, self.scopes)
        context.callbacks = Callbacks(
            range_of=Bounds(self.translator).range_of,
            holds=prover.holds,
            never_wraps=wrapping.never_wraps,
            extend_recurrence=wrapping.extend_recurrence,
            infer_wrap_flags=wrapping.infer_wrap_flags,
            exact_count=lambda loop: counter.of(loop).exact,
            max_count=lambda loop: counter.of(loop).constant_max,
            latch_count=counter.latch_count,
            forget_counts=counter.forget,
        )

    def prepare(self) -> None:
        """Counts a long sequence of loops from the first on, since each may ask about the one
        before.
        """
        loops = self.loops.postorder()
        for loop in (
            sorted(loops, key=self.context.position)
            if len(loops) > _MAX_LOOPS_IN_LLVM_ORDER
            else ()
        ):
            self.counter.of(loop)

    def departures(self) -> list[tuple[Departure, Loop]]:
        """Counts every loop, and returns the places where LLVM is wrong and was not followed."""
        for loop in self.loops.postorder():
            self.counter.assuming(loop)
        self._note_unshared_flags()
        return list(self.context.departures)

    def _note_unshared_flags(self) -> None:
        """Records where LLVM would merge recurrences that have one shape but different flags."""
        for loop, nodes in self.context.dependents.items():
            flags_by_shape: dict[tuple[Expr, ...], int] = {}
            for node in (n for n in nodes if isinstance(n, Recurrence) and n.loop is loop):
                if flags_by_shape.setdefault(node.operands, node.flags) != node.flags:
                    self.context.depart(Departure.BORROWED_FLAG, loop)
