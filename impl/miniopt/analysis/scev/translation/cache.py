"""The part of the translator that remembers the expression of each value."""

from abc import ABC, abstractmethod

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.context import Context
from miniopt.analysis.scev.expressions.nodes import Expr, Recurrence
from miniopt.ir import ICmp, Phi, Value

# A value whose expression has more nodes stays unknown, which bounds the work on each value.
LARGEST_EXPRESSION = 160


class Translations(ABC):
    """`Translator` completes it. The rules for phis and selects see only this part."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._known: dict[Value, Expr] = {}
        self._dependents: dict[Loop | Value, list[Value]] = {}

    @abstractmethod
    def of(self, value: Value) -> Expr: ...

    def comparison(self, test: ICmp, truth: bool) -> Comparison | None:
        """Returns the comparison that holds when the test gives that answer."""
        if not self.context.width_of(test.lhs.type):
            return None
        predicate = test.predicate if truth else test.predicate.inverse
        return Comparison(predicate, self.of(test.lhs), self.of(test.rhs))

    def record(self, value: Value, expr: Expr | None) -> Expr:
        if expr is None or expr.size > LARGEST_EXPRESSION:
            expr = self.context.unknown(value)
        self._known[value] = expr
        for leaf in expr.leaves:
            source = leaf.loop if isinstance(leaf, Recurrence) else leaf.value
            self._dependents.setdefault(source, []).append(value)
        return expr

    def forget(self, source: Loop | Value) -> None:
        """Drops the expressions that contain a loop's recurrences, or one unknown.

        It follows `forgetMemoizedResults`.
        """
        for value in self._dependents.pop(source, ()):
            self._known.pop(value, None)

    def forget_unknown(self, phi: Phi) -> None:
        """Drops all that took the phi for an unknown, now that it is known to be a recurrence."""
        self.forget(phi)
        self.context.callbacks.forget_counts(phi)
