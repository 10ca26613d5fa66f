"""One group of selects and select-like operations, with the operands that may sink into it.

Operands are written first and kept out of the scope, so that each has one use whatever is put
between them and the group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from miniopt.transforms.select_optimize.options import Options
from optdiff.strategies import calls, debug_info, memory, scalars
from optdiff.strategies.draft import Val
from optdiff.strategies.emitter import Emitter

# The chance of each shape on which LLVM 22 emits invalid IR. Such a case stops its whole batch,
# and finding it there costs as much as a hundred other cases.
RARE = 0.001
_STEPS = (
    "udiv",
    "add",
    "mul",
    "xor",
    "urem",
    "sdiv",
    "shl",
    "srem",
    "umin",
    "load",
    "cast",
    "cast",
)
_COSTLY_STEPS = ("udiv", "urem", "load", "mul", "sdiv", "udiv", "add", "xor")
_SIGN_TESTS = (("slt", 0), ("sgt", -1), ("sle", -1), ("sge", 0))
_NEAR_SIGN_TESTS = (("sle", 0), ("sgt", 0), ("slt", -1), ("sge", -1))


@dataclass(frozen=True)
class Steering:
    options: Options
    """The batch's thresholds, for weights to land on both sides of."""
    operations: float
    """The chance that a member is select-like rather than a select."""
    records: bool
    """Whether the function has debug information."""


@dataclass(frozen=True)
class Test:
    condition: Val
    signed: Val | None = None
    """The value whose sign the condition tests, or nearly tests."""


def hidden(e: Emitter, mark: int, value: Val) -> Val:
    """Takes the used values from `scope[mark]` on, and `value`, away from other statements."""
    value.used = True
    e.scope[mark:] = [other for other in e.scope[mark:] if not other.used]
    return value


def chain(e: Emitter, start: Val, length: int, costly: bool = False) -> Val:
    """A value of the same width, `length` operations away from `start`."""
    mark, value, width = len(e.scope), start, start.width
    for _ in range(length):
        match e.choices.pick(_COSTLY_STEPS if costly else _STEPS):
            case "sdiv" | "srem" if width < 3:  # most divisors are -1 here, so most inputs overflow
                value = e.binary("udiv", value, e.constant(width, -1))
            case "load":
                value = e.resize(_lookup(e, value), width)
            case "cast" if e.choices.chance(0.3):
                value = calls.through_call(e, value)
            case "cast" if e.choices.chance(0.3):
                value = e.freeze(value)
            case "cast":
                value = e.resize(e.resize(value, e.width()), width)
            case "udiv" | "urem" | "sdiv" | "srem" as name if width > 3 and e.choices.chance(0.7):
                value = e.binary(name, value, e.constant(width, e.choices.pick((3, 7, 5, 4))))
            case name:
                shared = e.scope[0] if e.scope[0].width == width else e.constant(width)
                operand = shared if e.choices.chance(0.4) else e.constant(width)
                value = scalars.operate(e, name, value, operand)
    return hidden(e, mark, value) if length else value


def _lookup(e: Emitter, index: Val) -> Val:
    region = memory.any_region(e)
    if region.count == 1 or index.risky or e.choices.chance(0.3):
        loaded = memory.load(e, region)
        return e.binary("xor", e.resize(loaded, index.width), index)
    inside = e.binary("and", e.resize(index, 64), e.constant(64, region.count - 1))
    return e.emit(region.width, f"load i{region.width}, ptr {memory.element(e, region, inside)}")


def operand(e: Emitter, width: int) -> Val:
    length = e.choices.pick((0, 0, 1, 1, 2, 2, 3))
    return chain(e, e.value(width), length, e.choices.chance(0.5)) if length else e.operand(width)


def test_of(e: Emitter, value: Val | None = None) -> Test:
    """On `value`, if one is given. Nothing keeps poison out: a select may take it."""
    choices = e.choices
    if choices.chance(0.3):
        value = value or e.value()
        predicate, bound = choices.pick(_NEAR_SIGN_TESTS if choices.chance(0.25) else _SIGN_TESTS)
        flags = e.flags("icmp", 0.02)
        return Test(e.icmp(predicate, value, e.constant(value.width, bound), flags), value)
    if value is None:
        return Test(scalars.condition(e))
    predicate = choices.pick(scalars.PREDICATES[2:])
    return Test(e.icmp(predicate, value, e.operand(value.width), e.flags("icmp")))


def weights(e: Emitter, options: Options, lopsided: bool = False) -> str:
    """A select's metadata. Most weights are on a threshold, or one step to either side."""
    choices = e.choices
    scale, nudge = choices.pick((1, 1, 10, 40_000_000)), choices.pick((0, 1, 1, -1))
    match choices.below(10):
        case _ if lopsided:
            pair = 1, choices.pick((100, 2000, 2**32 - 1))
        case 0 | 1:
            return ""
        case 2 | 3 | 4:
            light = (100 - options.predictable_percent) * scale
            pair = light, max(100 * scale - light + nudge, 0)
        case 5 | 6:
            light = min(options.cold_percent, 50) * scale
            pair = light, 100 * scale - light + nudge
        case 7:
            pair = choices.pick(((1, 2000), (1, 2**32 - 1), (0, 1), (2**31, 2**32 - 1), (0, 0)))
        case _:
            pair = choices.between(1, 3), choices.between(1, 30)
    first, second = pair[::-1] if choices.chance(0.5) else pair
    origin = '!"expected", ' if e.unit.dialect.major >= 19 and choices.chance(0.05) else ""
    text = f'!prof !{{!"branch_weights", {origin}i32 {first}, i32 {second}}}'
    return text + ", !unpredictable !{}" if choices.chance(0.04) else text


class GroupWriter:
    """Draws the operands when it is made. `write` may follow at any place that they dominate.

    Outside inner loops the first member's weights decide, so an `eager` group starts with a select
    whose weights are lopsided.
    """

    def __init__(
        self, e: Emitter, steering: Steering, widths: Sequence[int], eager: bool = False
    ) -> None:
        self._e, self._steering, self._eager = e, steering, eager
        self._operands = [
            (operand(e, width), None)
            if width > 1 and (index or not eager) and e.choices.chance(steering.operations)
            else (operand(e, width), operand(e, width))
            for index, width in enumerate(widths)
        ]
        """Two for a select, and one for a select-like operation."""

    def write(self, test: Test, carried: Sequence[Val] = ()) -> list[Val]:
        """Gives the members, unused. Each of `carried` takes the place of a member's operand."""
        e, choices = self._e, self._e.choices
        negated = self._negate(test) if choices.chance(0.2) else None
        members: list[Val] = []
        for index, (first, second) in enumerate(self._operands):
            first = self._replace(first, carried[index]) if index < len(carried) else first
            fed = [member for member in members if member.width == first.width]
            feeder = choices.pick(fed[::-1]) if fed and choices.chance(0.4) else None
            condition = negated if negated and choices.chance(0.6) else test.condition
            if choices.chance(0.08):
                condition = self._negate(test)
            if second is None:
                base = self._replace(first, feeder) if feeder else first
                members.append(self._operation(test, condition, base))
            else:
                second = self._replace(second, feeder) if feeder else second
                members.append(self._select(condition, first, second, self._eager and not index))
            if feeder and not choices.chance(0.3 if _is_select(feeder) else 4 * RARE):
                feeder.used = False  # so it gets a second use
            self._annotate()
        last = members[-1].origin
        if last and last[0] == "or" and choices.chance(0.8):  # it counts only before a jump
            following = e.label()
            e.jump(following)
            e.enter(following)
        return members

    def _replace(self, old: Val, new: Val) -> Val:
        """An operand that is left out still has to reach the result."""
        if old.literal is None and old not in self._e.scope:
            old.used = False
            self._e.scope.append(old)
        return new

    def _negate(self, test: Test) -> Val:
        e = self._e
        lhs, rhs = (test.condition, e.constant(1, 1))[:: e.choices.pick((1, 1, 1, -1))]
        return hidden(e, len(e.scope), e.binary("xor", lhs, rhs))

    def _select(self, condition: Val, first: Val, second: Val, lopsided: bool) -> Val:
        e = self._e
        if first.width > 1 and e.choices.chance(0.04):  # an indicator as a plain operand
            first = self._replace(first, self._extend(condition, first.width))
        elif first.width == 1 and e.choices.chance(8 * RARE):
            first = self._replace(first, condition)
        arms = (second, first) if e.choices.chance(0.5) else (first, second)
        return e.select(condition, *arms, metadata=weights(e, self._steering.options, lopsided))

    def _extend(self, condition: Val, width: int) -> Val:
        e = self._e
        opcode = e.choices.pick(("zext", "zext", "sext"))
        return hidden(e, len(e.scope), e.cast(opcode, condition, width, e.flags(opcode, 0.02)))

    def _operation(self, test: Test, condition: Val, base: Val) -> Val:
        e, choices, width = self._e, self._e.choices, base.width
        if test.signed and test.signed.width == width and choices.chance(0.85):
            amount = e.constant(width, width - 1 - choices.chance(0.05))
            mark = len(e.scope)
            shift = e.binary(choices.pick(("lshr", "ashr")), test.signed, amount)
            indicator = shift if choices.chance(0.05) else hidden(e, mark, shift)
        else:
            indicator = self._extend(condition, width)
        if choices.chance(RARE):
            base = self._replace(base, self._extend(condition, width))
        opcode = choices.pick(("add", "add", "add", "sub", "sub", "or", "or", "or", "or", "xor"))
        swapped = choices.chance(0.1 if opcode == "sub" else 0.5)
        operands = (indicator, base) if swapped else (base, indicator)
        return e.binary(opcode, *operands, flags=e.flags(opcode))

    def _annotate(self) -> None:
        if self._steering.records and self._e.choices.chance(0.6):
            debug_info.record(self._e)
        elif self._e.choices.chance(0.01):
            debug_info.probe(self._e)


def _is_select(value: Val) -> bool:
    return value.origin is not None and value.origin[0] == "select"


def member_widths(e: Emitter, counts: Sequence[int] = (1, 1, 2, 2, 3, 4)) -> list[int]:
    """Members mostly share a width, so that they can feed each other."""
    main = e.width()
    others = (main, main, main, main, e.width(), 1)
    return [main, *(e.choices.pick(others) for _ in range(e.choices.pick(counts) - 1))]


def obstacle(e: Emitter) -> None:
    """What an operand may have to pass on its way to the group."""
    match e.choices.below(8):
        case 5 | 6 if e.regions:
            memory.store(e, memory.any_region(e))
        case 7:
            e.statements(2, plain=True)


def group(e: Emitter, steering: Steering) -> None:
    widths = member_widths(e)
    writer = GroupWriter(e, steering, widths, eager=e.choices.chance(0.7))
    obstacle(e)
    members = writer.write(test_of(e, e.value(widths[0]) if e.choices.chance(0.4) else None))
    conditions = [member for member in members if member.width == 1]
    if conditions and e.choices.chance(0.5):  # a group whose condition another one computes
        GroupWriter(e, steering, member_widths(e, (1, 2))).write(Test(conditions[0]))
