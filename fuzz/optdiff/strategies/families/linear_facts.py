"""Chains of linear inequalities, followed by questions that they may or may not decide."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import integer
from optdiff.strategies.statements import conditions, integers
from optdiff.strategies.statements.expressions import plain_input

_DECIDABLE = (*integers.EXTREMES, *integers.THREE_WAY, "ssub", "usub.sat", "srem", "sdiv", "ashr")


class _Facts:
    def __init__(self, e: Emitter) -> None:
        choices = e.choices
        self._e, self._type = e, integer(max(e.width(), 4))
        self._terms = [plain_input(e, self._type, sure=True)]
        for _ in range(choices.below(3)):
            self._terms.append(plain_input(e, self._type, self._terms, sure=True))
        self._sign = choices.pick("su")

    def _constant(self) -> Val:
        """Draws a small constant, or one near a power of two at which a solver's own sums wrap."""
        e, width = self._e, self._type.bits
        bit = e.choices.pick((0, 0, 0, 0, width - 1, width - 2, min(31, width - 1), min(32, width)))
        base = (1 << bit) * e.choices.pick((1, 1, -1)) if bit else 0
        return e.constant(width, base + e.choices.pick((0, 0, 1, 1, -1, -1, 2, 3, -2)))

    def term(self) -> Val:
        """Picks a variable or an earlier term, or applies one more linear operation to it."""
        e, choices = self._e, self._e.choices
        term = choices.pick(self._terms)
        if choices.chance(0.5):
            return term
        flags = choices.pick((f"n{self._sign}w",) * 5 + ("nuw nsw", "nsw", "nuw", ""))
        match choices.below(8):
            case 0:
                term = e.binary(
                    "shl", term, e.constant(term.width, choices.below(term.width)), flags
                )
            case 1:
                term = e.binary("mul", term, self._constant(), flags)
            case 2:
                term = e.binary(
                    choices.pick(("add", "sub")), term, choices.pick(self._terms), flags
                )
            case 3:
                narrow = e.cast("trunc", term, term.width // 2, e.flags("trunc", 0.5))
                term = e.resize(narrow, term.width)
            case _:
                term = e.binary(choices.pick(("add", "add", "sub")), term, self._constant(), flags)
        self._terms.append(term)
        return term

    def inequality(self) -> Val:
        e, choices = self._e, self._e.choices
        lhs = self.term()
        rhs = self._constant() if choices.chance(0.4) else self.term()
        predicate = self._sign + choices.pick(("lt", "le", "gt", "ge"))
        if choices.chance(0.25):
            predicate = choices.pick(integers.PREDICATES)
        return integers.operate(e, predicate, lhs, rhs)

    def question(self) -> None:
        e = self._e
        if e.choices.chance(0.75):
            self.inequality()
        else:
            integers.operate(e, e.choices.pick(_DECIDABLE), self.term(), self.term())


def linear_facts(e: Emitter) -> None:
    """Emits one to three facts, as branches or assumptions, and then a few questions."""
    choices, facts, join = e.choices, _Facts(e), e.label("join")
    for _ in range(choices.between(1, 3)):
        fact = facts.inequality()
        if choices.chance(0.25):
            fact = conditions.connect(e, fact, facts.inequality())
        if choices.chance(0.15):
            e.assume(fact)
            continue
        known = e.label("known")
        e.branch(fact, *((known, join) if choices.chance(0.7) else (join, known)))
        e.enter(known)
    mark = len(e.scope)
    for _ in range(choices.between(2, 4)):
        facts.question()
    e.settle(mark, 2)
    e.jump(join)
    e.enter(join)
    e.merge()
