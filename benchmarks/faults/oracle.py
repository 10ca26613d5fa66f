"""Faults that blind the oracle: each loses one rule of UB or poison, or one kind of input."""

from faults import Fault

_SEMANTICS = "llref.semantics"


def _lost(name: str, module: str, old: str, new: str) -> Fault:
    return Fault(name, f"{_SEMANTICS}.{module}", old, new)


def _never(name: str, module: str, call: str) -> Fault:
    """Makes the condition false with which a call such as `m.halt_if(b.eq(0)` begins."""
    head, _, condition = call.partition("(")
    return _lost(name, module, call, f"{head}(m.constant(0, 1) & ({condition})")


RULES = [
    _never("division by zero is defined", "operations.arithmetic", "m.halt_if(b.eq(0)"),
    _never(
        "signed division cannot overflow",
        "operations.arithmetic",
        "m.halt_if(b.eq(-1) & a.eq(a.signed_min())",
    ),
    _never("a shift may be too large", "operations.arithmetic", "poison_if(~b.ult(a.size())"),
    _never("`samesign` means nothing", "operations.arithmetic", "poison_if((a ^ b).slt(0)"),
    _lost(
        "a branch on poison is defined",
        "operations.control",
        'm.need_defined(condition, "branch on poison or undef")',
        "pass",
    ),
    _lost(
        "a switch on poison is defined", "lowering.bodies", "cx.emit(control.noundef, 0, value)", ""
    ),
    _lost(
        "a false assumption is defined",
        "lowering.intrinsics",
        'cx.require(arguments[0], Status.UB, "the assumption does not hold")',
        "",
    ),
    _lost("`nonnull` means nothing", "lowering.annotations", 'if "nonnull" in names', "if False"),
    _lost("`noundef` means nothing", "lowering.annotations", 'if "noundef" in names', "if False"),
    _lost(
        "`!range` means nothing",
        "lowering.annotations",
        'cx.module.attached(metadata, "range")',
        '""',
    ),
    _lost(
        "`nofpclass` means nothing",
        "lowering.annotations",
        'attribute_value(attributes, "nofpclass")',
        '""',
    ),
    _never("`inbounds` may leave the object", "operations.pointers", "poison_if(outside"),
    _lost(
        "`nuw` on an address means nothing", "operations.pointers", 'if "nuw" in flags', "if False"
    ),
    _never(
        "an access may be misaligned",
        "operations.memory",
        "m.halt_if(~pointer.is_aligned(m, terms >> 2)",
    ),
    _never(
        "a read-only object may be written",
        "operations.memory",
        "m.halt_if(~target.traits.has(WRITABLE)",
    ),
    _never(
        "a dead object may be accessed",
        "operations.memory",
        "m.halt_if(life.ule(writes.resize(64))",
    ),
    _never("no callee frees memory", "operations.memory", "m.halt_if(target.use()"),
    _never("the ranges of a memcpy may overlap", "operations.memory", "m.halt_if(overlap"),
    _never(
        "a block may be freed twice",
        "operations.heap",
        "m.halt_if(target.life.ule(Life.DORMANT) | target.use()",
    ),
    _never(
        "`noalias` means nothing",
        "operations.promises",
        "m.when(promise.terms.has(Term.NOALIAS) & (marks & conflict).eq(conflict)",
    ),
    _lost(
        "a float that does not fit an integer is no poison",
        "operations.floats",
        "poison_if(~fits, state) if",
        "state if",
    ),
]
INPUTS = [
    _lost("no argument is poison", "inputs", "column[0][unset] = POISON", "pass"),
    _lost(
        "no argument is near a constant",
        "inputs",
        "column[1][rows] = (low_words & mask)[picks]",
        "pass",
    ),
    _lost(
        "no float is near a constant",
        "inputs",
        "column[1][rows] = nearby[picks % len(nearby)]",
        "pass",
    ),
    _lost("pointer arguments are never close", "inputs", "(8 * (owners > 1), 3,", "(0, 3,"),
    _lost(
        "no pointer argument is null", "inputs", "3, 2, 3 * has_globals", "3, 0, 3 * has_globals"
    ),
    _lost("no pointer argument is a global", "inputs", "2, 3 * has_globals", "2, 0"),
    _lost(
        "no object ends at another", "inputs", "(mood > 0.14) & is_below", "(mood > 1) & is_below"
    ),
    _lost(
        "the outside supplies no poison",
        "operations.draws",
        "mood(m, Mood.POISON).eq(3)",
        "mood(m, Mood.POISON).eq(4)",
    ),
    _lost("every callee returns", "operations.events", "bits & STAYS + UNWINDS", "bits & UNWINDS"),
    _lost("no callee unwinds", "operations.events", "bits & STAYS + UNWINDS", "bits & STAYS"),
    _lost(
        "no callee writes a global", "operations.events", ".pick(WRITES_VISIBLE, 0)", ".pick(0, 0)"
    ),
    _lost(
        "no float is special on purpose",
        "floats.samples",
        "return rng.choice(special(format))",
        "return 0",
    ),
]
FAULTS = RULES + INPUTS
