"""Proves comparisons from the branches and assumptions that lead to a place."""

from collections.abc import Iterable, Iterator

from miniopt.analysis.loops import Loop
from miniopt.analysis.scev.expressions.comparisons import (
    Comparison,
    decided,
    follows_by_ranges,
    is_evident,
    normalize,
    same_value,
)
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Recurrence, constant_difference
from miniopt.analysis.scev.flow import Condition, conjuncts
from miniopt.analysis.scev.proofs.guards import Guards
from miniopt.analysis.scev.proofs.operations import Operations
from miniopt.analysis.scev.ranges import NUW, SIGNED, UNSIGNED
from miniopt.analysis.scev.translation.translator import Translator
from miniopt.ir import ConstantInt, ICmp, Predicate

# Proofs start proofs, through the casts and sums that they build. Deeper ones rarely succeed.
_MAX_DEPTH = 4


class Prover:
    """Proves comparisons. An answer of False means only that no proof was found."""

    def __init__(self, translator: Translator) -> None:
        self.translator, self._context = translator, translator.context
        self._guards: dict[Loop, Guards] = {}
        self._depth = 0

    def holds(self, goal: Comparison) -> bool:
        """Proves the goal wherever its operands are defined. It follows `isKnownPredicate`."""
        goal = normalize(goal)
        if is_evident(goal) or self.by_induction(goal):
            return True
        predicate, lhs, rhs = goal
        return (
            predicate is Predicate.ULT
            and rhs.is_non_negative
            and self.holds(Comparison(Predicate.SGE, lhs, lhs.constant(0)))
            and self.holds(goal.asking(Predicate.SLT))
        )

    def by_induction(self, goal: Comparison) -> bool:
        """Proves the goal on entry to the last loop that it mentions, and after each iteration.

        It follows `isKnownViaInduction`.
        """
        predicate, *sides = goal
        loops = [r.loop for side in goal[1:] for r in side.leaves if isinstance(r, Recurrence)]
        if not loops:
            return False
        loop = max(loops, key=self._context.position)
        first, following = [], []
        for side in goal[1:]:
            if isinstance(side, Recurrence) and side.loop is loop:
                first.append(side.start)
                following.append(side + side.step)
            elif side.is_available_before(loop):
                first.append(side)
                following.append(side)
        return (
            len(first) == len(sides)
            and self.on_backedge(loop, Comparison(predicate, *following))
            and self.on_entry(loop, Comparison(predicate, *first))
        )

    def on_entry(self, loop: Loop, goal: Comparison) -> bool:
        """This follows LLVM's `isLoopEntryGuardedByCond`."""
        if is_evident(goal):
            return True
        conditions = self._context.flow.entry_conditions(loop)
        if self._follows(goal, self._facts(conditions), loop):
            return True
        if not goal.is_strict or goal.predicate is Predicate.NE:
            return False
        # One source may show a <= b, and another that they differ.
        halves = Predicate(goal.predicate[:2] + "e"), Predicate.NE
        return all(
            is_evident(half) or self._follows(half, self._facts(conditions), loop)
            for half in map(goal.asking, halves)
        )

    def on_backedge(self, loop: Loop, goal: Comparison) -> bool:
        """This follows LLVM's `isLoopBackedgeGuardedByCond`."""
        return is_evident(goal) or self._follows(goal, self._backedge_facts(loop), None)

    def _backedge_facts(self, loop: Loop) -> Iterator[Comparison]:
        yield from self._facts(self._context.flow.backedge_conditions(loop))
        if count := self._context.callbacks.latch_count(loop):
            steps = count.constant(0), count.constant(1)
            # The loop may be left early, but never outlives the count.
            counter = self._context.recurrence(steps, loop, NUW)
            yield Comparison(Predicate.ULT, counter, count)

    def guards(self, loop: Loop) -> Guards:
        if loop not in self._guards:
            conditions = reversed(self._context.flow.entry_conditions(loop))
            self._guards[loop] = Guards(self._facts(conditions))
        return self._guards[loop]

    def forget_guards(self, loop: Loop) -> None:
        self._guards.pop(loop, None)

    def _facts(self, conditions: Iterable[Condition]) -> Iterator[Comparison]:
        translator = self.translator
        for condition in conditions:
            for value, truth in conjuncts(condition):
                if isinstance(value, ConstantInt) and value.value != truth:
                    yield decided(False, translator.of(value))
                elif isinstance(value, ICmp) and (fact := translator.comparison(value, truth)):
                    yield fact
                    if "samesign" in value.flags and not fact.predicate.is_equality:
                        yield fact.asking(_other_sign(fact.predicate))

    def _follows(self, goal: Comparison, facts: Iterable[Comparison], entered: Loop | None) -> bool:
        if self._depth >= _MAX_DEPTH:
            return False
        self._depth += 1
        proved = any(self._implies(fact, goal, entered) for fact in facts)
        self._depth -= 1
        return proved

    def _implies(self, fact: Comparison, goal: Comparison, entered: Loop | None) -> bool:
        """This follows LLVM's `isImpliedCond`."""
        width = goal.lhs.width
        if width < fact.lhs.width:
            fits = not fact.predicate.is_signed and not any(s.most() >> width for s in fact[1:])
            if fits and self._implies(fact.resized(width), goal, entered):
                return True
        width = max(width, fact.lhs.width)
        fact, goal = normalize(fact.resized(width)), normalize(goal.resized(width))
        if goal.truth or fact.truth is False:
            return True
        if goal.truth is False or fact.truth:
            return False
        if goal.lhs is fact.rhs or goal.rhs is fact.lhs:
            if isinstance(goal.rhs, Const):
                fact = fact.swapped
            else:
                goal = goal.swapped
        versions = [fact, *self._on_first_iteration(fact, entered)]
        return any(follows_by_ranges(f, goal) or self._by_operands(f, goal) for f in versions)

    def _on_first_iteration(self, fact: Comparison, entered: Loop | None) -> list[Comparison]:
        """Applies a test that every iteration of an outer loop passes to the recurrence's start.

        It follows `isImpliedCondOperandsViaAddRecStart`.
        """
        predicate, lhs, rhs = fact
        if entered and isinstance(lhs, Recurrence) and rhs.is_available_before(lhs.loop):
            latch, dominates = lhs.loop.latch, self._context.dominators.dominates
            if latch and lhs.loop.encloses(entered) and dominates(entered.header, latch):
                return [Comparison(predicate, lhs.start, rhs)]
        return []

    def _by_operands(self, fact: Comparison, goal: Comparison) -> bool:
        """This follows LLVM's `isImpliedCondBalancedTypes`."""
        if fact.predicate is Predicate.NE and not goal.predicate.is_equality:
            return any(self._by_operands(sharper, goal) for sharper in _sharpened(fact, goal))
        if goal.predicate.is_equality:
            if goal.predicate is Predicate.NE and fact.is_strict and not fact.predicate.is_equality:
                return self._by_order(fact, goal.asking(fact.predicate))
            same = same_value(fact.lhs, goal.lhs) and same_value(fact.rhs, goal.rhs)
            return same and fact.predicate is goal.predicate
        if fact.predicate is Predicate.EQ:
            return not goal.is_strict and self._by_order(fact.asking(goal.predicate), goal)
        if fact.predicate is _other_sign(goal.predicate):
            if _same_sign(fact.lhs, fact.rhs):
                return self._by_order(fact.asking(goal.predicate), goal)
            top = goal.ascending.rhs
            agree = top.is_non_negative if goal.sign is SIGNED else top.is_negative
            return agree and self._by_order(fact, goal.asking(fact.predicate))
        is_alike = goal.predicate in (fact.predicate, fact.predicate.swapped)
        return is_alike and self._by_order(fact, goal)

    def _by_order(self, fact: Comparison, goal: Comparison) -> bool:
        """Proves a goal whose sides lie outside the fact's. Both have one sign and strictness.

        It follows `isImpliedCondOperandsHelper` and `isImpliedCondOperandsViaNoOverflow`.
        """
        (_, a, b), (_, low, high) = fact.ascending, goal.ascending
        at_most = goal.sign.at_most
        if is_evident(Comparison(at_most, low, a)) and is_evident(Comparison(at_most, b, high)):
            return True
        if fact.is_strict and Operations(self.translator, fact).imply(goal):
            return True
        if not (fact.is_strict and isinstance(a, Recurrence) and b.is_available_before(a.loop)):
            return False
        # Adding one constant to both sides keeps their order, unless only the greater wraps.
        offset = constant_difference(low, a)
        if not offset or offset != constant_difference(high, b):
            return False
        limit = b.constant(goal.sign.lowest(b.width) - offset)
        return self.on_entry(a.loop, Comparison(goal.sign.less, b, limit))


def _other_sign(predicate: Predicate) -> Predicate:
    return Predicate(("u" if predicate.is_signed else "s") + predicate[1:])


def _same_sign(a: Expr, b: Expr) -> bool:
    return (a.is_non_negative and b.is_non_negative) or (a.is_negative and b.is_negative)


def _sharpened(fact: Comparison, goal: Comparison) -> list[Comparison]:
    """Derives from `x != c` that x lies above c, if c is its lower bound."""
    sign = SIGNED if goal.predicate.is_signed else UNSIGNED
    _, value, excluded = fact
    if not excluded.equals(value.least(sign)):
        return []
    above = Comparison(sign.greater if goal.is_strict else sign.at_least, value, excluded)
    return [above] if goal.is_strict else [above._replace(rhs=excluded + 1)]
