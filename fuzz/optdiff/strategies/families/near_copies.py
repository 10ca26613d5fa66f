"""Code that occurs twice, equal or nearly so. A pass that merges the two must keep them apart."""

import re

from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.statements.branches import branch_condition

_DEFINED = re.compile(r"^(%v\d+) =", re.MULTILINE)
_DIFFERENCES = (
    (r" (?:nuw|nsw|exact|disjoint|nneg|samesign|inbounds|nnan|ninf|nsz|volatile)(?= )", ""),
    (r"= (add|sub|mul|shl) (?=[i<])", r"= \1 nsw "),
    (r" (?:range|nofpclass)\([^)]*\)", ""),
    (r", !(?:range|noundef) !\{[^}]*\}", ""),
    (r"(= load .*, align \d+)$", r"\1, !noundef !{}"),
    (r"(= (?:add|and|or|xor|mul) .*, -?\d*)\d$", r"\g<1>1"),
    (r"(icmp (?:samesign )?)s(?=[lg])", r"\1u"),
    (r"= zext (?:nneg )?", "= sext "),
    (r"= call ", "= notail call "),
    (r"(load .*, align )\d+", r"\g<1>1"),
)
"""Each row is a pattern in an instruction's text, and a replacement that leaves it valid."""


def slightly_changed(choices: Choices, text: str) -> str:
    """Makes one small change to some instructions' text, if any of `_DIFFERENCES` applies."""
    sites = [
        (found, replacement)
        for pattern, replacement in _DIFFERENCES
        for found in re.finditer(pattern, text, re.MULTILINE)
    ]
    if not sites:
        return text
    found, replacement = choices.pick(sites)
    return text[: found.start()] + found.expand(replacement) + text[found.end() :]


def similar_arms(e: Emitter) -> None:
    """Emits an if whose else is a copy of its then, for the passes that hoist and sink code."""
    choices = e.choices
    then, other, join = e.label("then"), e.label("else"), e.label("join")
    e.branch(branch_condition(e), then, other)
    e.enter(then)
    mark = len(e.scope)
    e.statements(choices.between(1, 5), plain=True)
    results = e.settle(mark, 2, any_type=True)
    text = "\n".join(then.lines)
    own = set(_DEFINED.findall(text))
    text = re.sub(r"%v\d+", lambda name: name[0] + ".copy" * (name[0] in own), text)
    e.jump(join)
    e.enter(other)
    other.lines += (slightly_changed(choices, text) if choices.chance(0.7) else text).splitlines()
    e.jump(join)
    e.enter(join)
    for value in results:
        e.phi(value).set(
            other, Val.of(value.name + ".copy" * (value.name in own), value.type, True)
        )
