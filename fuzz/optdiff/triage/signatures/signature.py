"""Defines what makes two hits the same bug. A finding's id is a digest of that alone."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property

from miniopt.ir import load_module
from optdiff.model.verdict import WRONG_RESULTS, Kind, Verdict
from optdiff.triage.signatures.focus import Focus
from optdiff.triage.signatures.shape import shape_of, shape_of_lanes


@dataclass(frozen=True)
class Signature:
    """A signature identifies a bug by exactly one of `cause`, `stack` and `essence`."""

    verdict: Verdict
    kind: Kind
    guilty: str
    """The pass at fault."""
    cause: str = ""
    """A twin's departure, whose removal from the case makes the failure vanish."""
    stack: str = ""
    essence: str = ""
    """The smallest IR that still goes wrong. Only the shape of its focus counts."""
    rewritten: tuple[int, ...] = ()
    """The places of the instructions in it that the pass changes."""
    difference: tuple[str, ...] = ()
    """The operations in which opt's and the twin's outputs differ.

    If any do, they replace the shape.
    """
    unlike: tuple[str, ...] = ()
    """The corpus entries that have this signature, but do not behave as the hit does."""
    unconfirmed: bool = False
    """Whether the failure was seen only once. A hit that repeats gets a finding of its own."""
    fault: str = ""
    """What a repair of the output has to undo, such as "keeps nsw on add"."""
    context: tuple[str, ...] = ()
    """The operations that the fault depends on. With the fault, they replace the shape."""
    blamed: tuple[int, ...] = ()
    """The places of the instructions in the essence that the repair concerns."""

    @property
    def focus(self) -> Focus:
        """Returns the part of the essence that the pass gets wrong."""
        return Focus.of(load_module(self.essence), self.blamed or self.rewritten)

    def names(self, other: Signature) -> bool:
        """Whether a hit with the other signature is this bug. With no fault here, shapes count."""
        return self.key == other.key or (not self.fault and self.key == other._by_shape.key)

    @cached_property
    def _by_shape(self) -> Signature:
        return replace(self, fault="", context=(), blamed=())

    @cached_property
    def key(self) -> tuple[str, ...]:
        marks = [f"unlike {name}" for name in self.unlike] + ["unconfirmed"] * self.unconfirmed
        return *self._plain_key(), *marks

    def _plain_key(self) -> tuple[str, ...]:
        """Leaves the pass out for a cause or a stack, since a faulty helper is one bug in all its
        users.
        """
        is_wrong = self.kind in WRONG_RESULTS or self.kind is Kind.WRONG_ANALYSIS
        if self.cause:
            return self.verdict, "miscompilation" if is_wrong else "breakdown", self.cause
        if self.stack:
            return self.verdict, self.kind, self.stack
        shape = self.difference or sorted(self.features)
        return self.verdict, "miscompilation" if is_wrong else self.kind, self.guilty, *shape

    @cached_property
    def features(self) -> frozenset[str]:
        """The fault with its context, or if there is none the shape of the essence."""
        if self.fault:
            return frozenset({self.fault, *self.context})
        return (shape_of_lanes if self.guilty == "slp-vectorizer" else shape_of)(self.focus)

    def id(self, attempt: int = 0) -> str:
        """Returns the finding's id.

        A later attempt serves when the first id's folder holds another bug.
        """
        return hashlib.sha256(json.dumps([*self.key, attempt]).encode()).hexdigest()[:8]
