"""Straight-line code in nearly isomorphic lanes, which the SLP vectorizer turns into vectors.

A *bundle* is a list of scalars, one for each lane. The grammar builds bundles from bundles, and now
and then lets one lane step out of line.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import I1, I32, Kind, Type, integer, vector
from optdiff.strategies.families.arrays import Array, element_type, new_array
from optdiff.strategies.statements import conditions, floats, integers, loops, vectors
from optdiff.strategies.statements.branches import branch_condition
from optdiff.strategies.statements.expressions import plain_input

Bundle = list[Val]

_INTEGER_OPERATIONS = (
    *(*integers.ARITHMETIC, *integers.BITWISE, "add") * 4,
    *integers.SHIFTS * 3,
    *(*integers.DIVISIONS, *integers.EXTREMES, "abs", "abs", "ctpop", "ctlz", "fshl", "uadd.sat"),
)
_FLOAT_OPERATIONS = (*floats.ARITHMETIC[:6] * 3, *floats.EXTREMES, *floats.SIGNS, "fmuladd", "sqrt")
_BINARY = (*integers.ARITHMETIC, *integers.BITWISE, *integers.SHIFTS)
_REDUCTIONS = ("add", "add", "add", "mul", *integers.BITWISE, *integers.EXTREMES)
_COUNTS = (4,) * 8 + (2,) * 4 + (8, 8, 3, 6, 5)
_MAX_STRIDE = 3
_NOISE = (0.0, 0.0, 0.05, 0.1, 0.25)
_MAX_INSTRUCTIONS = 60  # past this, a tree only gets leaves


class Lanes:
    """Grows bundles. `run_of` emits the address of a run of elements of the given type."""

    def __init__(self, e: Emitter, run_of: Callable[[Type], str], with_blocks: bool) -> None:
        choices = e.choices
        self._e, self._run_of, self._with_blocks = e, run_of, with_blocks
        self._noise = choices.pick(_NOISE)
        self._narrowing = choices.pick((0, 0, 0.5, 0.9))
        """The chance that integers are extended from narrower ones, and truncated in the end."""
        self._earlier: list[Bundle] = []
        self._end = e.count + _MAX_INSTRUCTIONS

    def _deviates(self) -> bool:
        return bool(self._noise) and self._e.choices.chance(self._noise)

    def bundle(self, type: Type, count: int, depth: int) -> Bundle:
        e, choices = self._e, self._e.choices
        earlier = [old for old in self._earlier if old[0].type is type]
        if earlier and choices.chance(0.2):
            result = self._reordered(choices.pick(earlier), count)
        elif count > 2 and self._deviates():  # fewer distinct values than lanes
            result = self._reordered(self.bundle(type, (count + 1) // 2, depth), count)
        elif type is I1:
            result = self._conditions(count, depth - 1)
        elif depth <= 0 or e.count > self._end:
            result = self._leaves(type, count)
        else:
            result = self._operations(type, count, depth - 1)
        self._earlier.append(result)
        if self._deviates():
            result = result[:]
            stray = (e.constant(type), e.value(type), choices.pick(result), e.poison(type))
            result[choices.below(count)] = choices.pick(stray)
        return result

    def _reordered(self, old: Bundle, count: int) -> Bundle:
        choices = self._e.choices
        if len(old) == count and choices.chance(0.5):
            return old
        return [old[lane or 0] for lane in vectors.lane_order(choices, len(old), count)]

    def _places(self, count: int) -> list[int]:
        """Draws each lane's element in a run: in order, reversed, shuffled or with gaps."""
        choices = self._e.choices
        match choices.below(12):
            case 0:
                return list(range(count))[::-1]
            case 1 | 2:
                return sorted(range(count), key=lambda _: choices.below(64))
            case 3:
                return [lane * choices.pick((2, _MAX_STRIDE)) for lane in range(count)]
        return list(range(count))

    def _addresses(self, type: Type, count: int) -> list[str]:
        e, run = self._e, self._run_of(type)
        path = f"getelementptr inbounds {type}, ptr {run}, i64"
        return [e.opaque(f"{path} {place}") if place else run for place in self._places(count)]

    def _leaves(self, type: Type, count: int) -> Bundle:
        e, choices = self._e, self._e.choices
        if type.kind is Kind.INTEGER and type.bits > 8 and choices.chance(self._narrowing):
            source = integer(choices.pick([w for w in (8, 8, 16, 32, 1) if w < type.bits]))
            return self._cast(self.bundle(source, count, choices.below(2)), type)
        kind = choices.below(10)
        if kind < 6 and type.is_plain_data:
            return [e.load(type, at, type.bits // 8) for at in self._addresses(type, count)]
        if kind < 8:
            length = choices.pick((count, count, 4, 2 * count))
            sources = [plain_input(e, vector(type, length)) for _ in range(choices.between(1, 2))]
            order = vectors.lane_order(choices, length, count, len(sources))
            return [e.extract(sources[(n or 0) // length], (n or 0) % length) for n in order]
        scalars = [plain_input(e, type) for _ in range(choices.pick((1, 1, 2, count)))]
        return (scalars * count)[:count]

    def _second(self, type: Type, count: int, depth: int) -> Bundle:
        """Draws a further operand, which is often made of constants."""
        e = self._e
        if e.choices.chance(0.6):
            return self.bundle(type, count, depth - e.choices.below(2))
        if e.choices.chance(0.4):
            return [e.constant(type)] * count
        return [e.constant(type) for _ in range(count)]

    def _operations(self, type: Type, count: int, depth: int) -> Bundle:
        e, choices = self._e, self._e.choices
        match choices.below(14):
            case 0 | 1:
                first, second = self.bundle(type, count, depth), self._second(type, count, depth)
                triples = zip(self.bundle(I1, count, depth), first, second, strict=True)
                return [e.select(*triple, flags=e.fast_math(type)) for triple in triples]
            case 2 | 3:
                source = choices.pick((element_type(e), integer(choices.pick((8, 16, 32, 64)))))
                return self._cast(self.bundle(source, count, depth), type)
            case 4 if self._with_blocks:
                return choices.pick((self._joined, self._carried))(type, count, depth)
        return self._combine(self.bundle(type, count, depth), depth)

    def _combine(self, first: Bundle, depth: int) -> Bundle:
        """Applies one operation to each lane, or two that alternate. A lane may skip it."""
        e, choices, type = self._e, self._e.choices, first[0].type
        is_float = type.kind is Kind.FLOAT
        module = floats if is_float else integers
        names = [choices.pick(_FLOAT_OPERATIONS if is_float else _INTEGER_OPERATIONS)]
        if choices.chance(0.25):
            names.append(
                choices.pick(_BINARY if names[0] in _BINARY else module.SIBLINGS[names[0]])
            )
        others = [self._second(type, len(first), depth) for _ in range(module.arity(names[0]) - 1)]
        result = []
        for lane, operands in enumerate(zip(first, *others, strict=True)):
            name = choices.pick(names) if self._deviates() else names[lane % len(names)]
            if self._deviates():
                result.append(operands[0])
            else:
                result.append(module.operate(e, name, *operands[:: -1 if self._deviates() else 1]))
        return result

    def _cast(self, source: Bundle, type: Type) -> Bundle:
        e, given = self._e, source[0].type
        if given is type or (given.kind is type.kind and given.bits == type.bits):
            return [e.convert(value, type) for value in source]
        if Kind.FLOAT in (given.kind, type.kind):
            opcode = floats.cast_opcode(e, given, type)
            return [floats.cast(e, value, type, opcode) for value in source]
        opcodes = ["trunc"] * 2 if given.bits > type.bits else ["zext", "sext"]
        usual = e.choices.below(2)
        picked = [opcodes[usual ^ self._deviates()] for _ in source]
        return [e.cast(o, value, type, e.flags(o)) for o, value in zip(picked, source, strict=True)]

    def _conditions(self, count: int, depth: int) -> Bundle:
        e, choices, type = self._e, self._e.choices, element_type(self._e)
        if depth > 0 and choices.chance(0.25):
            name = choices.pick(conditions.CONNECTIVES)
            sides = self.bundle(I1, count, depth), self.bundle(I1, count, depth - 1)
            return [conditions.connect(e, lhs, rhs, name) for lhs, rhs in zip(*sides, strict=True)]
        predicates = floats.PREDICATES if type.kind is Kind.FLOAT else integers.PREDICATES
        usual, result = choices.pick(predicates), []
        sides = self.bundle(type, count, depth), self._second(type, count, depth)
        for lhs, rhs in zip(*sides, strict=True):
            predicate = choices.pick(predicates) if self._deviates() else usual
            if self._deviates():  # the same test, spelled the other way round
                predicate, lhs, rhs = predicate.translate(str.maketrans("lg", "gl")), rhs, lhs
            if type.kind is Kind.FLOAT:
                result.append(e.fcmp(predicate, lhs, rhs, e.fast_math(type)))
            else:
                result.append(integers.operate(e, predicate, lhs, rhs))
        return result

    def _joined(self, type: Type, count: int, depth: int) -> Bundle:
        """Emits an if, and a phi for each lane."""
        e, skipped = self._e, self._second(type, count, depth)
        then, join, known = e.label("then"), e.label("join"), len(self._earlier)
        e.branch(branch_condition(e), then, join)
        e.enter(then)
        computed = self.bundle(type, count, depth)
        last = e.block
        e.jump(join)
        e.enter(join)
        del self._earlier[known:]
        phis = [e.phi(value) for value in skipped]
        for phi, value in zip(phis, computed, strict=True):
            phi.set(last, value)
        e.merge()
        return list(phis)

    def _carried(self, type: Type, count: int, depth: int) -> Bundle:
        """Emits a loop that carries a value for each lane."""
        starts, known = self._second(type, count, depth), len(self._earlier)
        if self._e.loops:
            return starts

        def body(phis: Sequence[Val]) -> Bundle:
            self._earlier.append(list(phis))
            return self._combine(self._reordered(list(phis), count), depth)

        results = loops.loop(self._e, starts, body)
        del self._earlier[known:]
        return results

    # The roots, from which the vectorizer starts

    def _root(self, type: Type, count: int, depth: int) -> Bundle:
        choices = self._e.choices
        if type.kind is Kind.INTEGER and 1 < type.bits < 64 and choices.chance(self._narrowing):
            wide = integer(choices.pick((32, 64)) if type.bits < 32 else 64)
            return self._cast(self.bundle(wide, count, depth), type)
        return self.bundle(type, count, depth)

    def store(self, type: Type, count: int, depth: int) -> None:
        values = self._root(type, count, depth)
        for value, address in zip(values, self._addresses(type, count), strict=True):
            self._e.store(value, address, type.bits // 8)

    def build_vector(self, type: Type, count: int, depth: int) -> None:
        e, whole_type = self._e, vector(type, count + self._deviates())
        whole = e.operand(whole_type) if self._deviates() else Val.of("poison", whole_type)
        values = self._root(type, count, depth)
        for value, place in zip(values, self._places(count), strict=True):
            whole = e.insert(whole, value, place % whole_type.lanes)

    def reduce(self, type: Type, count: int, depth: int) -> None:
        """Folds the lanes into one value, as a chain or as a tree. Some operands may repeat."""
        e, choices = self._e, self._e.choices
        type = choices.pick((type, type, type, I1, I32))
        values = self._root(type, max(count, 4), depth)[:]
        if choices.chance(0.3):
            values += [choices.pick(values) for _ in range(choices.pick((1, 2, count)))]
        if choices.chance(0.3):
            values.insert(choices.below(len(values)), e.operand(type))
        step, is_chain = self._reduction_step(type), choices.chance(0.7)
        while len(values) > 1:
            values.insert(0 if is_chain else len(values), step(values.pop(0), values.pop(0)))

    def _reduction_step(self, type: Type) -> Callable[[Val, Val], Val]:
        e, choices = self._e, self._e.choices
        if type.kind is Kind.FLOAT:
            name = choices.pick((*floats.EXTREMES[:4], "fadd"))
            flags = "reassoc nsz" if name == "fadd" else choices.pick(("nnan", e.fast_math(type)))
            return lambda a, b: floats.operate(e, name, a, b, flags=flags)
        if type is I1:
            names = choices.pick((("and", "and then"), ("or", "or else"), ("xor", "add")))
            usual = choices.below(2)
            return lambda a, b: conditions.connect(e, a, b, names[usual ^ self._deviates()])
        name = choices.pick(_REDUCTIONS)
        if name in integers.EXTREMES and choices.chance(0.4):
            predicate = name[0] + ("lt" if name.endswith("min") else "gt")
            return lambda a, b: e.select(e.icmp(predicate, a, b), a, b)
        return lambda a, b: integers.operate(e, name, a, b)


def straight_lanes(e: Emitter) -> None:
    """Emits one to three trees of bundles, which may share values and memory."""
    choices, count = e.choices, e.choices.pick(_COUNTS)
    arrays: list[Array] = []

    def run_of(type: Type) -> str:
        fitting = [array for array in arrays if array.element is type]
        if not fitting or (len(fitting) < 2 and choices.chance(0.6)):
            fitting = [new_array(e, type, (64,), overlap_chance=0.2)]
            arrays.extend(fitting)
        array, start = choices.pick(fitting), choices.pick((0, 0, 0, count, 1, 2 * count))
        return array.address(e, [e.constant(64, start)]) if start else array.pointer

    lanes = Lanes(e, run_of, with_blocks=True)
    for _ in range(choices.pick((1, 1, 1, 2, 2, 3))):
        root = choices.pick((lanes.store,) * 3 + (lanes.reduce,) * 2 + (lanes.build_vector,))
        root(element_type(e), count, choices.pick((1, 1, 2, 2, 3)))
        if choices.chance(0.3):
            e.statements(1, plain=True)  # its operands get a user outside the tree
