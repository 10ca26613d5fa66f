"""Grows expression trees from the root down, by a grammar over all numeric types.

A fold looks for a few instructions that share operands. So one tree uses only a few kinds of
operation, and its leaves, constants and subtrees recur.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from optdiff.strategies.core.conversions import splat
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Feature
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import DOUBLE, FLOAT, HALF, Kind, Type, integer, vector
from optdiff.strategies.statements import conditions, floats, integers, vectors
from optdiff.strategies.statements.functions import add_parameter

_MAX_PARAMETERS = 8
_MAX_CONNECTIVES = 2  # they do not count toward the depth
_FLOATS_BY_SIZE = {16: HALF, 32: FLOAT, 64: DOUBLE}
# Each list names the rules that give one kind of type. Repetition gives weight.
_INTEGER_RULES = (
    *(*integers.ARITHMETIC, *integers.BITWISE, "add", "and") * 4,
    *integers.SHIFTS * 3,
    *(*integers.DIVISIONS, *integers.EXTREMES, *integers.UNARY, "abs", "fshl", "fshr"),
    *(*integers.SATURATING[:4], "ushl.sat", "ucmp", "scmp", "freeze", "from float"),
    *("select",) * 10,
    *("resize",) * 9,
    *("from condition", "negate") * 3,
)
_FLOAT_RULES = (
    *floats.ARITHMETIC * 3,
    *floats.EXTREMES * 2,
    *floats.SIGNS * 5,
    *(*floats.ROUNDINGS, *floats.FUSED, "ldexp"),
    *("select",) * 12,
    *("from float", "from integer") * 4,
)
_CONDITION_RULES = (
    *("compare",) * 10,
    *conditions.CONNECTIVES,
    "negate",
    "select",
    "resize",
    "test",
)
_LANE_RULES = ("shuffle", "shuffle", "shuffle", "insert", "splat", "bitcast")
_SCALAR_RULES = ("extract", "extract", "reduce", "bitcast")


class Grammar:
    """A grammar grows related expressions, whose leaves come from `leaf`."""

    def __init__(
        self, e: Emitter, leaf: Callable[[Type], Val], types: Sequence[Type], vectors: float = 0
    ) -> None:
        """Casts and compares lead to `types`. `vectors` is the share of rules that move lanes."""
        choices = e.choices
        self._e, self._leaf, self._types, self._vectors = e, leaf, types, vectors
        self._connectives = 0
        self._terms: dict[Type, list[Val]] = {}
        self._constants: dict[Type, list[Val]] = {}
        self._orders: dict[tuple[int, int, int], list[int | None]] = {}
        count = choices.pick((2, 3, 3, 4, 8))
        self._rules = {
            Kind.INTEGER: [choices.pick(_INTEGER_RULES) for _ in range(count)],
            Kind.FLOAT: [choices.pick(_FLOAT_RULES) for _ in range(count)],
        }

    def term(self, type: Type, depth: int) -> Val:
        """Emits an expression of `type`, whose tree is at most `depth` operations deep."""
        choices = self._e.choices
        if depth <= 0:
            return self._leaf(type)
        earlier = self._terms.setdefault(type, [])
        if earlier and choices.chance(0.25):
            result = self._like(choices.pick(earlier[-3:]), depth - 1)
        elif self._vectors and choices.chance(self._vectors):
            result = self._move_lanes(type, depth - 1)
        elif type.bits == 1 and self._connectives >= _MAX_CONNECTIVES:
            result = self._apply("compare", type, 0)
        elif type.bits == 1:
            result = self._apply(choices.pick(_CONDITION_RULES), type, depth - 1)
        else:
            result = self._apply(choices.pick(self._rules[type.kind]), type, depth - 1)
        earlier.append(result)
        return result

    def _operand(self, type: Type, depth: int, constant_chance: float = 0) -> Val:
        e, choices = self._e, self._e.choices
        if constant_chance and choices.chance(constant_chance):
            known = self._constants.setdefault(type, [])
            if not known or choices.chance(0.6):
                known.append(e.constant(type))
                return known[-1]
            return choices.pick(known)
        if (earlier := self._terms.get(type)) and choices.chance(0.15):
            return choices.pick(earlier)
        return self.term(type, depth - choices.pick((0, 0, 1, 2)))

    def _operands(self, type: Type, depth: int, count: int) -> list[Val]:
        """Draws operands of which one, mostly the first, is no constant."""
        found = [self._operand(type, depth, 0.5 * bool(index)) for index in range(count)]
        return found[::-1] if self._e.choices.chance(0.2) else found

    def _like(self, old: Val, depth: int) -> Val:
        """Repeats an operation with one operand replaced, as in `x * z + y * z`."""
        e = self._e
        name, operands = old.origin or ("", ())
        if name not in integers.SIBLINGS and name not in floats.SIBLINGS and name != "select":
            return old
        changed, index = list(operands), e.choices.below(len(operands))
        changed[index] = self._operand(
            operands[index].type, depth - 1, 0.8 * operands[index].is_constant
        )
        if name == "select":
            return e.select(changed[0], changed[1], changed[2], flags=e.fast_math(old.type))
        result = (floats if name in floats.SIBLINGS else integers).operate(e, name, *changed)
        return e.convert(result, old.type)

    def _other(self, type: Type, kind: Kind | None = None) -> Type:
        """Picks a type of the grammar's, of `kind` if that is given, with the lanes of `type`."""
        options = [t.element for t in self._types if t.bits > 1 and kind in (None, t.kind)]
        default = _FLOATS_BY_SIZE.get(type.bits, FLOAT) if kind is Kind.FLOAT else integer(32)
        return type.with_element(self._e.choices.pick(options or [default]))

    def _apply(self, rule: str, type: Type, depth: int) -> Val:
        e, choices = self._e, self._e.choices
        match rule:
            case "select":
                # The arms come first, so that the condition can test their parts.
                arms = [self._operand(type, depth, chance) for chance in (0.15, 0.4)]
                lanes = type.lanes if choices.chance(0.8) else 0
                test = self.term(integer(1, lanes), max(depth, 1))
                first, second = arms[::-1] if choices.chance(0.5) else arms
                return e.select(test, first, second, flags=e.fast_math(type))
            case "compare":
                lhs, rhs = self._operands(self._other(type), depth, 2)
                return conditions.compare_values(e, lhs, rhs)
            case "test":
                tested = self._other(type)
                if tested.kind is Kind.FLOAT:
                    return floats.classify(e, self._operand(tested, depth))
                return integers.operate(
                    e, choices.pick(integers.CHECKED), *self._operands(tested, depth, 2)
                )
            case _ if type.bits == 1 and rule in conditions.CONNECTIVES:
                self._connectives += 1
                first, second = (self.term(type, max(depth, 1)) for _ in range(2))
                return conditions.connect(e, first, second, rule)
            case "negate":
                value = self._operand(type, depth)
                if type.bits == 1 or choices.chance(0.5):
                    return e.binary("xor", value, e.constant(type, -1))
                return integers.operate(e, "sub", e.constant(type, 0), value)
            case "freeze":
                return e.freeze(self._operand(type, depth))
            case "ldexp":
                exponent = self._operand(integer(32, type.lanes), depth - 1, 0.5)
                return floats.scale(e, self._operand(type, depth), exponent)
            case "resize" | "from condition" | "from float" | "from integer":
                return self._cast(rule, type, depth)
        module = floats if type.kind is Kind.FLOAT else integers
        operands = self._operands(type, depth, module.arity(rule))
        result: Val = module.operate(e, rule, *operands)
        return result

    def _cast(self, rule: str, type: Type, depth: int) -> Val:
        e, choices = self._e, self._e.choices
        is_from_float = rule == "from float" and Feature.FLOATS in e.style.features
        source = self._other(type, Kind.FLOAT if is_from_float else Kind.INTEGER)
        if rule == "from condition":
            source, depth = integer(1, type.lanes), max(depth, 1)
        elif source.kind is type.kind and source.bits == type.bits:
            width = choices.pick((min(type.bits * 2, 64), type.bits // 2))
            source = integer(width, type.lanes) if width != type.bits else integer(8, type.lanes)
            source = floats.other_format(e, type) if type.kind is Kind.FLOAT else source
        elif source.kind is not type.kind and type.bits in _FLOATS_BY_SIZE and choices.chance(0.4):
            same = integer(type.bits) if type.kind is Kind.FLOAT else _FLOATS_BY_SIZE[type.bits]
            source = type.with_element(same)
        value = self._operand(source, depth + choices.chance(0.5) if depth else 0)
        if Kind.FLOAT in (source.kind, type.kind):
            return floats.cast(e, value, type)
        opcode = "trunc" if source.bits > type.bits else choices.pick(("zext", "sext"))
        return e.cast(opcode, value, type, e.flags(opcode))

    def _move_lanes(self, type: Type, depth: int) -> Val:
        e, choices, lanes = self._e, self._e.choices, type.lanes
        whole = vector(type.element, choices.pick([t.lanes for t in self._types if t.lanes] or [4]))
        match choices.pick(_LANE_RULES if lanes else _SCALAR_RULES):
            case "shuffle":
                given, sources = vectors.other_length(choices, lanes), choices.between(1, 2)
                operands = self._operands(vector(type.element, given), depth, sources)
                key = given, lanes, sources
                if key not in self._orders or choices.chance(0.4):
                    self._orders[key] = vectors.lane_order(choices, *key)
                return e.shuffle(
                    operands[0], operands[1] if sources > 1 else None, self._orders[key]
                )
            case "insert":
                base = e.poison(type) if choices.chance(0.15) else self._operand(type, depth, 0.4)
                return e.insert(
                    base, self._operand(type.element, depth), vectors.lane_index(e, lanes)
                )
            case "splat":
                return splat(e, self._operand(type.element, depth), type)
            case "extract":
                return e.extract(self._operand(whole, depth), vectors.lane_index(e, whole.lanes))
            case "reduce":
                return vectors.reduce(e, self._operand(whole, depth))
        return e.cast("bitcast", self._operand(vectors.same_size(choices, type), depth), type)


def expression(e: Emitter) -> Val:
    """Emits a tree over up to three values of each type, mostly parameters."""
    choices, type = e.choices, e.any_type()
    if type.kind not in (Kind.INTEGER, Kind.FLOAT):
        type = integer(e.width())
    leaves: dict[Type, list[Val]] = {}

    def leaf(wanted: Type) -> Val:
        known = leaves.setdefault(wanted, [])
        if known and not choices.chance(0.5 / len(known) ** 2):
            return choices.pick(known)
        known.append(plain_input(e, wanted, known))
        return known[-1]

    types = [type] * 3 + [
        t for t in (e.any_type(), e.any_type()) if t.kind in (Kind.INTEGER, Kind.FLOAT)
    ]
    has_vectors = any(other.lanes for other in types)
    grammar = Grammar(e, leaf, types, choices.pick((0, 0.2, 0.4, 0.5)) if has_vectors else 0)
    root = integer(1, type.lanes) if choices.chance(0.25) else type
    return grammar.term(root, choices.pick((2, 2, 3, 3, 4)))


def plain_input(e: Emitter, type: Type, taken: Sequence[Val] = (), sure: bool = False) -> Val:
    """Picks a value of which the optimizer knows little, and adds a parameter if there is none."""
    plain = [v for v in e.scope if v.type is type and not v.origin and v not in taken]
    plain = [value for value in plain if not (sure and value.risky)]
    if plain and e.choices.chance(0.8):
        return e.choices.pick(plain)
    if e.style.narrow or e.is_helper or len(e.parameters) >= _MAX_PARAMETERS:
        return e.value(type, sure)
    return e.argument(type) if sure else add_parameter(e, type)
