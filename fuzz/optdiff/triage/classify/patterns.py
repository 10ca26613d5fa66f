"""Recognises further hits of a bug that no twin names, without reducing each of them.

The cause of such a bug is the pattern of its reduced case. A hit is the same bug if it has that
pattern and passes once the pattern is taken out. A pattern can be too common to mean much, so
some of the hits that it claims are reduced all the same, and one that disagrees ends its use.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from miniopt.ir import Builder, Freeze, GlobalVariable, Instruction, IntType, Module, zero
from optdiff.model.verdict import WRONG_RESULTS, Kind
from optdiff.triage.causes import is_gone, take_out
from optdiff.triage.hit import Hit
from optdiff.triage.reduce.actions import new_argument
from optdiff.triage.retesting import Retester, failure_in, is_cleared
from optdiff.triage.signatures.focus import instructions
from optdiff.triage.signatures.shape import Pattern, operation, operations, pattern_of
from optdiff.triage.signatures.signature import Signature

BUGS_IN_A_CASE = 3
"""The most bugs that are looked for in one case."""
_TELLING_DETAIL = 3
_CERTAIN = frozenset(Kind) - {Kind.NON_TERMINATION}


@dataclass
class BugPattern:
    signature: Signature = field(compare=False)
    key: tuple[str, ...]
    pattern: Pattern
    needs: frozenset[str]
    """The operations in the focus of the reduced case."""
    loops: bool
    claims: int = field(default=0, compare=False)

    @staticmethod
    def of(signature: Signature, form: Signature | None) -> BugPattern | None:
        """Learns a bug's pattern from `form`, the signature of one of its reduced cases."""
        if form is None or not form.essence:
            return None
        focus = form.focus
        if (pattern := pattern_of(focus)) is None:
            return None
        needs = frozenset(map(operation, operations(focus.code)))
        if form.blamed and (flags := focus.changed[0].flags):  # the flag tells more than the rest
            opcode = focus.changed[0].opcode
            pattern, needs = Pattern(flags=flags, opcode=opcode), frozenset()
        return BugPattern(signature, signature.key, pattern, needs, focus.loops)

    def claim(self) -> bool:
        """Counts one more hit, and says whether that one is to be reduced as a check.

        A pattern that asks little, or leaves out a loop, is trusted later and checked more often.
        """
        self.claims += 1
        if self.loops or self.pattern.detail < _TELLING_DETAIL:
            return self.claims == 2 or math.isqrt(self.claims) ** 2 == self.claims
        return self.claims.bit_count() == 1 and self.claims.bit_length() % 2 == 1  # 1, 4, 16...

    def remove_from(self, module: Module) -> None:
        """Takes as little as will do: the flags, or the optimizer's sight of the value, or it."""
        code = instructions(module)
        if not self.needs.issubset(map(operation, code)):
            return
        for site in [item for item in code if self.pattern.matches(item)]:
            if self.pattern.flags:
                site.flags -= self.pattern.flags
            elif self.loops:
                _hide(site)
            else:
                _cut_out(site)

    def test(self, tester: Retester, hits: Sequence[Hit]) -> list[Hit | None]:
        """Retests hits without the pattern.

        It gives None for each that then passes, and else what fails.
        """
        kind, verdict = self.signature.kind, self.signature.verdict
        family = WRONG_RESULTS if kind in WRONG_RESULTS else {kind}
        variants = {
            index: case
            for index, hit in enumerate(hits)
            if hit.failure.verdict is verdict and hit.failure.kind in family
            if (case := take_out(tester, hit.case, self.remove_from))
        }
        results: list[Hit | None] = list(hits)
        failures = [hits[index].failure for index in variants]
        outcomes = tester.impatient.retried([*variants.values()], failures)
        for (index, case), outcome in zip(variants.items(), outcomes, strict=True):
            was, scope = hits[index].failure, hits[index].scope
            if is_cleared(outcome, verdict, scope) or (not was.function and is_gone(was, outcome)):
                results[index] = None
            elif failure := failure_in(outcome, verdict, scope, _CERTAIN | {was.kind}):
                results[index] = Hit(case, failure, scope=scope)
        return results


def _cut_out(site: Instruction) -> None:
    """Replaces a value by an argument.

    Its operands are stored, so that a bug in them still shows.
    """
    module = site.function.module
    for value in site.operands:
        if isinstance(value, Instruction) and isinstance(value.type.scalar, IntType):
            kept = GlobalVariable(f"kept.{len(module.globals)}")
            kept.value_type, kept.initializer = value.type, zero(value.type)
            Builder(site).store(value, module.add(kept))
    site.replace_all_uses_with(new_argument(site.function, site.type))
    site.erase()


def _hide(site: Instruction) -> None:
    """Keeps the value, so that loops still end."""
    barrier = Freeze(site).insert_after(site)
    site.replace_all_uses_with(barrier)
    barrier.set_operand(0, site)
