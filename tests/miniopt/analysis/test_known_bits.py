"""The twin's bit analysis, folding and simplification must never claim what is not so."""

from itertools import product
from random import Random

import pytest

import llref
import support
from miniopt.analysis.known_bits import BitAnalysis, KnownBits, arithmetic
from miniopt.ir import BinaryOp, IntType, load_module, splat
from miniopt.ir.structure import Matcher
from miniopt.transforms.instsimplify import simplify_function
from optdiff.strategies import Profile, programs
from optdiff.strategies.core.drawing import example
from optdiff.strategies.passes.aggressive_instcombine.bounds import bounded
from optdiff.strategies.passes.aggressive_instcombine.simplifiable import simplifiable_chain
from optdiff.strategies.statements import integers

WIDTH = 3
STATES = [
    KnownBits(WIDTH, zeros, ones)
    for zeros, ones in product(range(1 << WIDTH), repeat=2)
    if not zeros & ones
]
NONE = frozenset()


def members(known):
    return [n for n in range(1 << WIDTH) if not n & known.zeros and not ~n & known.ones]


def signed(n):
    return n - (n >> WIDTH - 1 << WIDTH)


def shift(opcode):
    return lambda a, b: arithmetic.shift(opcode, a, b, NONE, nonzero=False)


RULES = {
    "add": (lambda a, b: arithmetic.add_or_sub("add", a, b), lambda x, y: x + y),
    "sub": (lambda a, b: arithmetic.add_or_sub("sub", a, b), lambda x, y: x - y),
    "add nuw": (
        lambda a, b: arithmetic.add_or_sub("add", a, b, frozenset({"nuw"})),
        lambda x, y: x + y if x + y < 8 else None,
    ),
    "sub nsw": (
        lambda a, b: arithmetic.add_or_sub("sub", a, b, frozenset({"nsw"})),
        lambda x, y: x - y if -4 <= signed(x) - signed(y) < 4 else None,
    ),
    "mul": (arithmetic.multiply, lambda x, y: x * y),
    "udiv": (
        lambda a, b: arithmetic.quotient("udiv", a, b, False),
        lambda x, y: x // y if y else None,
    ),
    "sdiv": (
        lambda a, b: arithmetic.quotient("sdiv", a, b, False),
        lambda x, y: int(signed(x) / signed(y)) if y and (x, y) != (4, 7) else None,
    ),
    "urem": (lambda a, b: arithmetic.remainder("urem", a, b), lambda x, y: x % y if y else None),
    "srem": (
        lambda a, b: arithmetic.remainder("srem", a, b),
        lambda x, y: x - int(signed(x) / signed(y)) * y if y and (x, y) != (4, 7) else None,
    ),
    "shl": (shift("shl"), lambda x, y: x << y if y < WIDTH else None),
    "ashr": (shift("ashr"), lambda x, y: signed(x) >> y if y < WIDTH else None),
    "smin": (lambda a, b: arithmetic.extremum("smin", a, b), lambda x, y: min(x, y, key=signed)),
    "sadd.sat": (
        lambda a, b: arithmetic.saturating("add", a, b, signed=True),
        lambda x, y: max(min(signed(x) + signed(y), 3), -4),
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_rule_covers_every_result(name):
    rule, compute = RULES[name]
    for a, b in product(STATES, repeat=2):
        results = {compute(x, y) for x, y in product(members(a), members(b))} - {None}
        assert {result % (1 << WIDTH) for result in results} <= set(members(rule(a, b))), (a, b)


def small_programs(snippets, count):
    profile = Profile(weights={}, required=snippets, size=(0, 0), narrow_chance=1, widths=(4, 6))
    return [example(programs(profile), str(number)) for number in range(count)]


def holds(text, changed):
    [source], [target] = load_module(text).definitions, changed.definitions
    result = llref.check_refinement(source, target, llref.FUZZ)
    assert result.counterexample is None, f"{text}\n{result.describe()}"
    return result.defined_inputs > 0


def test_known_bits_and_sign_bits_hold_on_every_input():
    """Each value is forced to be what the analysis says, which must change nothing."""
    claims = 0
    for text in small_programs(
        (lambda e: bounded(e, 8, e.choices.between(1, 6)), simplifiable_chain), 200
    ):
        module = load_module(text)
        [function] = module.definitions
        analysis = BitAnalysis(function)
        values = [i for i in function.instructions() if isinstance(i.type, IntType) and i.users]
        facts = [(value, analysis.known(value), analysis.sign_bits(value)) for value in values]
        for value, known, sign_bits in facts:
            users, forced = list(value.users), value
            siblings = value.block.instructions
            place = siblings[max(siblings.index(value) + 1, len(value.block.phis))]
            steps = ("shl", sign_bits - 1), ("ashr", sign_bits - 1), ("and", known.umax)
            for opcode, number in (*steps, ("or", known.ones)):
                forced = BinaryOp(opcode, forced, splat(value.type, number)).insert_before(place)
            for user in users:
                for index, operand in enumerate(user.operands):
                    if operand is value:
                        user.set_operand(index, forced)
        claims += holds(text, module) * sum(not known.is_unknown for _, known, _ in facts)
    assert claims > 300


def test_simplification_refines():
    changed = 0
    for text in small_programs((simplifiable_chain, simplifiable_chain, simplifiable_chain), 250):
        before, after = load_module(text), load_module(text)
        simplify_function(after.function("f"))
        if not Matcher(before, after).same(before.function("f"), after.function("f")):
            changed += holds(text, after)
    assert changed > 120


def test_constants_fold_as_in_llvm():
    random, functions = Random(1), []
    opcodes = [*integers.ARITHMETIC, *integers.DIVISIONS, *integers.SHIFTS, *integers.BITWISE]
    intrinsics = [
        *integers.EXTREMES,
        *integers.SATURATING[:4],
        *integers.UNARY[:5],
        *integers.FUNNELS,
    ]
    for number, name in enumerate((opcodes + intrinsics) * 12):
        width = random.choice((1, 4, 8, 65))
        t, top = f"i{width}", 1 << width - 1
        a, b, c = (
            random.choice((0, 1, -1, top, top - 1, random.randrange(2 * top))) for _ in "abc"
        )
        rest = [f"{t} {b}", f"{t} {c}"][: 2 if name[:3] == "fsh" else name not in integers.UNARY]
        rest = [f"i1 {b % 2}"] if name in ("abs", "ctlz", "cttz") else rest
        call = f"call {t} @llvm.{name}({', '.join([f'{t} {a}', *rest])})"
        body = f"{name} {t} {a}, {b}" if name in opcodes else call
        functions.append(f"define {t} @f{number}() {{\n%r = {body}\nret {t} %r\n}}")
    text = "\n".join(functions)
    ours, theirs = load_module(text), load_module(support.run_opt(text, "-passes=instsimplify"))
    for function, written in zip(ours.definitions, functions, strict=True):
        simplify_function(function)
        assert Matcher(ours, theirs).same(function, theirs.function(function.name)), written
