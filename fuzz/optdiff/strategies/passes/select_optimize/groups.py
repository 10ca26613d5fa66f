"""One group of selects and select-like operations, with the operands that may sink into it.

Operands are written first and kept out of the scope, so that each has one use whatever is put
between them and the group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from miniopt.transforms.select_optimize.options import Options
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import I1, Kind, Type, integer
from optdiff.strategies.passes.select_optimize import config
from optdiff.strategies.statements import calls, conditions, debug_info, floats, integers, memory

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
class BatchSettings:
    options: Options
    """These are the batch's thresholds. Branch weights are drawn on both sides of them."""
    operations: float
    """The chance that a member is select-like rather than a select."""
    records: bool
    """This says whether the function has debug information."""


@dataclass(frozen=True)
class Test:
    condition: Val
    signed: Val | None = None
    """The value whose sign the condition tests, or nearly tests."""


def out_of_scope(e: Emitter, mark: int, value: Val) -> Val:
    """Takes `value` and the used values in `scope[mark:]` out of scope, so they get no
    more uses.
    """
    value.used = True
    e.scope[mark:] = [other for other in e.scope[mark:] if not other.used]
    return value


def chain(e: Emitter, start: Val, length: int, costly: bool = False) -> Val:
    """Emits a value of the same type, `length` operations away from `start`."""
    mark, value, width = len(e.scope), start, start.width
    for _ in range(length):
        match e.choices.pick(_COSTLY_STEPS if costly else _STEPS):
            case _ if value.type.kind is Kind.FLOAT:
                value = floats.operate(
                    e, e.choices.pick(floats.ARITHMETIC), value, e.constant(value.type)
                )
            case _ if not width:
                value = e.convert(chain(e, e.convert(value, 8), 1, costly), value.type)
            case name if value.type.lanes:
                name = name if name in integers.SIBLINGS else "sub"
                value = integers.operate(e, name, value, e.constant(value.type))
            case "sdiv" | "srem" if width < 3:  # most divisors are -1 here, so most inputs overflow
                value = e.binary("udiv", value, e.constant(width, -1))
            case "load":
                value = e.resize(_lookup(e, value), width)
            case "cast" if e.choices.chance(config.CALL_IN_CHAIN):
                value = calls.through_call(e, value)
            case "cast" if e.choices.chance(config.FREEZE_IN_CHAIN):
                value = e.freeze(value)
            case "cast":
                value = e.resize(e.resize(value, e.width()), width)
            case "udiv" | "urem" | "sdiv" | "srem" as name if width > 3 and e.choices.chance(
                config.CONSTANT_DIVISOR
            ):
                value = e.binary(name, value, e.constant(width, e.choices.pick((3, 7, 5, 4))))
            case name:
                shared = e.scope[0] if e.scope[0].width == width else e.constant(width)
                operand = shared if e.choices.chance(config.SHARED_OPERAND) else e.constant(width)
                value = integers.operate(e, name, value, operand)
    return out_of_scope(e, mark, value) if length else value


def _lookup(e: Emitter, index: Val) -> Val:
    region = memory.any_region(e)
    if region.count == 1 or index.risky or e.choices.chance(config.LOAD_AT_ANY_INDEX):
        loaded = memory.load(e, region)
        return e.binary("xor", e.convert(loaded, index.type), index)
    inside = e.binary("and", e.resize(index, 64), e.constant(64, region.count - 1))
    return e.convert(e.load(region.element, memory.element(e, region, inside)), index.type)


def operand(e: Emitter, type: Type) -> Val:
    if e.choices.chance(config.FROZEN_OPERAND):
        # The oracle tells the choices of a freeze apart only if it has few of them.
        mark = len(e.scope)
        return out_of_scope(e, mark, e.convert(e.freeze(e.resize(e.value(), 2)), type))
    length = e.choices.pick((0, 0, 1, 1, 2, 2, 3))
    return chain(e, e.value(type), length, e.choices.chance(0.5)) if length else e.operand(type)


def test_of(e: Emitter, value: Val | None = None) -> Test:
    """Draws a condition, on `value` if one is given. It may be poison, which a select allows."""
    choices = e.choices
    if value and value.type.kind is Kind.FLOAT and not value.type.lanes:
        return Test(floats.compare(e, value, e.operand(value.type)))
    if value and not is_integer(value.type):
        value = e.convert(value, e.width())
    if choices.chance(config.SIGN_TEST):
        value = value or e.value()
        predicate, bound = choices.pick(
            _NEAR_SIGN_TESTS if choices.chance(config.NEAR_SIGN_TEST) else _SIGN_TESTS
        )
        flags = e.flags("icmp", config.SAMESIGN_TEST)
        return Test(e.icmp(predicate, value, e.constant(value.width, bound), flags), value)
    if value is None:
        return Test(conditions.condition(e))
    predicate = choices.pick(integers.PREDICATES[2:])
    return Test(e.icmp(predicate, value, e.operand(value.width), e.flags("icmp")))


def weights(e: Emitter, options: Options, biased: bool = False) -> str:
    """Draws a select's metadata. Most weights are on a threshold, or one step to either side."""
    choices = e.choices
    scale, nudge = choices.pick((1, 1, 10, 40_000_000)), choices.pick((0, 1, 1, -1))
    match choices.below(10):
        case _ if biased:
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
    origin = (
        '!"expected", '
        if e.unit.dialect.major >= 19 and choices.chance(config.EXPECTED_WEIGHTS)
        else ""
    )
    text = f'!prof !{{!"branch_weights", {origin}i32 {first}, i32 {second}}}'
    return text + ", !unpredictable !{}" if choices.chance(config.UNPREDICTABLE) else text


class GroupWriter:
    """Emits a group's operands when it is created. `write` may follow wherever they dominate.

    Outside inner loops the first member's weights decide, so `starts_biased` makes that member a
    select with heavily biased weights.
    """

    def __init__(
        self, e: Emitter, batch: BatchSettings, types: Sequence[Type], starts_biased: bool = False
    ) -> None:
        self._e, self._steering, self._eager = e, batch, starts_biased
        self._operands = [
            (operand(e, type), None)
            if is_integer(type)
            and type.bits > 1
            and (index or not starts_biased)
            and e.choices.chance(batch.operations)
            else (operand(e, type), operand(e, type))
            for index, type in enumerate(types)
        ]
        """A select has two operands here, and a select-like operation has one."""

    def write(self, test: Test, carried: Sequence[Val] = ()) -> list[Val]:
        """Emits the members and returns them unused.

        Each of `carried` replaces one member's operand.
        """
        e, choices = self._e, self._e.choices
        negated = self._negate(test) if choices.chance(config.GROUP_WITH_NEGATION) else None
        members: list[Val] = []
        for index, (first, second) in enumerate(self._operands):
            first = self._replace(first, carried[index]) if index < len(carried) else first
            fed = [member for member in members if member.type is first.type]
            feeder = (
                choices.pick(fed[::-1])
                if fed and choices.chance(config.MEMBER_FEEDS_MEMBER)
                else None
            )
            condition = (
                negated if negated and choices.chance(config.NEGATED_MEMBER) else test.condition
            )
            if choices.chance(config.OWN_NEGATION):
                condition = self._negate(test)
            if second is None:
                base = self._replace(first, feeder) if feeder else first
                members.append(self._operation(test, condition, base))
            else:
                second = self._replace(second, feeder) if feeder else second
                members.append(self._select(condition, first, second, self._eager and not index))
            if feeder and not choices.chance(
                0.3 if _is_select(feeder) else 4 * config.INVALID_OUTPUT
            ):
                feeder.used = False  # so it gets a second use
            self._annotate()
        last = members[-1].origin
        if (
            last and last[0] == "or" and choices.chance(config.JUMP_AFTER_OR)
        ):  # it counts only before a jump
            following = e.label()
            e.jump(following)
            e.enter(following)
        return members

    def _replace(self, old: Val, new: Val) -> Val:
        """Returns `new`, and puts `old` back in scope because it still has to reach the result."""
        if not old.is_constant and old not in self._e.scope:
            old.used = False
            self._e.scope.append(old)
        return new

    def _negate(self, test: Test) -> Val:
        e = self._e
        lhs, rhs = (test.condition, e.constant(1, 1))[:: e.choices.pick((1, 1, 1, -1))]
        return out_of_scope(e, len(e.scope), e.binary("xor", lhs, rhs))

    def _select(self, condition: Val, first: Val, second: Val, biased: bool) -> Val:
        e = self._e
        if (
            is_integer(first.type) and first.width > 1 and e.choices.chance(config.INDICATOR_AS_ARM)
        ):  # an indicator as a plain operand
            first = self._replace(first, self._extend(condition, first.width))
        elif first.type is I1 and e.choices.chance(8 * config.INVALID_OUTPUT):
            first = self._replace(first, condition)
        arms = (second, first) if e.choices.chance(0.5) else (first, second)
        metadata = weights(e, self._steering.options, biased)
        return e.select(condition, *arms, metadata=metadata, flags=e.fast_math(first.type))

    def _extend(self, condition: Val, width: int) -> Val:
        e = self._e
        opcode = e.choices.pick(("zext", "zext", "sext"))
        return out_of_scope(
            e, len(e.scope), e.cast(opcode, condition, width, e.flags(opcode, 0.02))
        )

    def _operation(self, test: Test, condition: Val, base: Val) -> Val:
        e, choices, width = self._e, self._e.choices, base.width
        if (
            test.signed
            and test.signed.width == width
            and choices.chance(config.SIGN_SHIFT_INDICATOR)
        ):
            amount = e.constant(width, width - 1 - choices.chance(config.SHIFT_OFF_BY_ONE))
            mark = len(e.scope)
            shift = e.binary(choices.pick(("lshr", "ashr")), test.signed, amount)
            indicator = (
                shift if choices.chance(config.SHARED_INDICATOR) else out_of_scope(e, mark, shift)
            )
        else:
            indicator = self._extend(condition, width)
        if choices.chance(config.INVALID_OUTPUT):
            base = self._replace(base, self._extend(condition, width))
        opcode = choices.pick(("add", "add", "add", "sub", "sub", "or", "or", "or", "or", "xor"))
        swapped = choices.chance(0.1 if opcode == "sub" else 0.5)
        operands = (indicator, base) if swapped else (base, indicator)
        return e.binary(opcode, *operands, flags=e.flags(opcode))

    def _annotate(self) -> None:
        if self._steering.records and self._e.choices.chance(config.DEBUG_RECORD):
            debug_info.record(self._e)
        elif self._e.choices.chance(config.PSEUDO_PROBE):
            debug_info.probe(self._e)


def is_integer(type: Type) -> bool:
    return type.kind is Kind.INTEGER and not type.lanes


def _is_select(value: Val) -> bool:
    return value.origin is not None and value.origin[0] == "select"


def member_types(e: Emitter, counts: Sequence[int] = (1, 1, 2, 2, 3, 4)) -> list[Type]:
    """Draws the members' types. Most are equal, so that members can feed each other."""
    main = e.any_type() if e.choices.chance(config.MEMBER_OF_OTHER_TYPE) else integer(e.width())
    others = (main, main, main, main, e.any_type(), I1)
    return [main, *(e.choices.pick(others) for _ in range(e.choices.pick(counts) - 1))]


def obstacle(e: Emitter) -> None:
    """Sometimes emits a store or other code that an operand has to pass in order to sink."""
    match e.choices.below(8):
        case 5 | 6 if e.regions:
            memory.store(e, memory.any_region(e))
        case 7:
            e.statements(2, plain=True)


def group(e: Emitter, batch: BatchSettings) -> None:
    types = member_types(e)
    writer = GroupWriter(
        e, batch, types, starts_biased=e.choices.chance(config.BIASED_FIRST_SELECT)
    )
    obstacle(e)
    members = writer.write(
        test_of(e, e.value(types[0]) if e.choices.chance(config.TEST_OF_MEMBER_WIDTH) else None)
    )
    conditions = [member for member in members if member.type is I1]
    if conditions and e.choices.chance(0.5):  # a group whose condition another one computes
        GroupWriter(e, batch, member_types(e, (1, 2))).write(Test(conditions[0]))
