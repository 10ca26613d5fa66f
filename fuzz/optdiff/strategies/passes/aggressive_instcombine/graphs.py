"""Wide expressions under a `trunc`, most of which can be narrowed and some of which nearly can."""

from collections.abc import Sequence
from enum import Enum, auto

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.passes.aggressive_instcombine import bounds, config
from optdiff.strategies.statements import branches, conditions, integers, loops


class Need(Enum):
    """Says what must be known about a node before its user can be narrowed."""

    NOTHING = auto()
    UNSIGNED = auto()
    """The node must fit in the narrow type as an unsigned number."""
    SIGNED = auto()


# The operations that keep what is needed, and a few that may need one more bit or many.
_OPERATIONS = {
    Need.NOTHING: (
        *("add", "add", "sub", "mul", "and", "or", "xor", "select", "select"),
        *("shl", "lshr", "ashr", "udiv", "urem"),
    ),
    Need.UNSIGNED: ("and", "or", "xor", "select", "lshr", "udiv", "urem", "add", "shl", "mul"),
    Need.SIGNED: ("and", "or", "xor", "select", "ashr", "ashr", "add", "sub", "shl", "mul"),
}
_DEMANDING = ("udiv", "urem", "udiv", "urem", "shl", "lshr", "ashr")


class Graph:
    """Writes one expression graph.

    Its nodes stay out of scope, as other users would keep them wide.
    """

    def __init__(self, e: Emitter, wide: int, narrow: int, result: int) -> None:
        self.e, self.choices = e, e.choices
        self.wide, self.result = wide, result
        self.narrow = narrow
        """The width that the nodes are meant to need, which may be more than the `result` has."""
        self.nodes: list[tuple[Val, Need]] = []
        """These are the nodes that dominate the emitter's position."""
        self.needs_assumed_leaf = self.choices.chance(config.LATE_ASSUMPTION)
        """This says whether an operand is yet to come whose bound is assumed only near the
        `trunc`.
        """
        self.assumed: tuple[Val, int] | None = None
        """That operand's source, and the bits that it will be assumed to fit in."""

    def keep(self, value: Val, need: Need = Need.NOTHING) -> Val:
        if value in self.e.scope:
            self.e.scope.remove(value)
        self.nodes.append((value, need))
        return value

    def expression(self, size: int, need: Need = Need.NOTHING, inner: Val | None = None) -> Val:
        """Emits about `size` operations, on top of `inner` if that is given."""
        choices = self.choices
        if size <= 0:
            return inner or self._leaf(need)
        kind = choices.below(24)
        if kind == 22 and inner is None:
            return self._diamond(size, need)
        if kind == 23 and choices.chance(config.THROUGH_VECTOR):
            return self._through_vector(size, need, inner)
        name = choices.pick(_DEMANDING if self.needs_assumed_leaf else _OPERATIONS[need])
        if name in ("lshr", "ashr", "udiv", "urem"):
            need = Need.SIGNED if name == "ashr" else Need.UNSIGNED
            inner = inner and self._cut_down(inner, need)
        first = self.expression(size - 1 - (share := choices.below(size) // 2), need, inner)
        if name in integers.SHIFTS:
            second = self._amount()
        elif name in integers.DIVISIONS:
            second = self._divisor(share)
        else:
            second = (
                self._constant(need)
                if choices.chance(config.CONSTANT_OPERAND)
                else self.expression(share, need)
            )
            if choices.chance(config.SWAPPED_OPERANDS):
                first, second = second, first
        return self.keep(self._operation(name, first, second), need)

    def _operation(self, name: str, first: Val, second: Val) -> Val:
        e = self.e
        if name != "select":
            return e.binary(name, first, second, e.flags(name))
        weights = (
            '!prof !{!"branch_weights", i32 1, i32 9}'
            if self.choices.chance(config.WEIGHTED_SELECT)
            else ""
        )
        return e.select(conditions.condition(e, sure=True), first, second, weights)

    def _constant(self, need: Need) -> Val:
        e = self.e
        if need is Need.NOTHING or self.choices.chance(config.OVERSIZED_CONSTANT):
            return e.constant(self.wide)
        value = e.constant(self.narrow).literal or 0
        return e.constant(self.wide, value if need is Need.SIGNED else value % (1 << self.narrow))

    def _cut_down(self, value: Val, need: Need) -> Val:
        """Masks a value, most of the time, so that it meets `need`."""
        if (value, need) in self.nodes or self.choices.chance(config.UNMASKED_INNER_VALUE):
            return value
        mask = (1 << self.narrow >> (need is Need.SIGNED)) - 1
        return self.keep(self.e.binary("and", value, self.e.constant(self.wide, mask)), need)

    def _leaf(self, need: Need) -> Val:
        e, choices, kind = self.e, self.choices, self.choices.below(20)
        if (
            need is not Need.NOTHING
            and self.needs_assumed_leaf
            and choices.chance(config.ASSUMED_LEAF)
        ):
            return self._bounded(self.narrow - (need is Need.SIGNED), need)
        earlier = [node for node, kept in self.nodes if need in (kept, Need.NOTHING)]
        if kind >= 17 and earlier:
            return choices.pick(earlier)
        if kind == 16:
            return (
                self._constant(need) if choices.chance(config.CONSTANT_LEAF) else e.value(self.wide)
            )
        if kind >= (13 if need is Need.NOTHING else 6):
            return self._bounded(self.narrow - (need is Need.SIGNED), need)
        width = self.narrow if kind < 3 else e.width()
        if width == self.wide or (need is not Need.NOTHING and width > self.narrow):
            width = choices.between(1, self.narrow)
        signed = choices.chance({Need.NOTHING: 0.4, Need.UNSIGNED: 0.05, Need.SIGNED: 0.9}[need])
        source = e.constant(width) if choices.chance(config.EXTENDED_CONSTANT) else e.value(width)
        leaf = self._cast(source, signed, need)
        if choices.chance(0.15 if width == self.narrow else 0.02):
            e.scope.append(leaf)  # so that it may get users outside
        return leaf

    def _cast(self, source: Val, signed: bool, need: Need) -> Val:
        opcode = "trunc" if source.width > self.wide else "sext" if signed else "zext"
        return self.keep(self.e.cast(opcode, source, self.wide, self.e.flags(opcode)), need)

    def _bounded(self, bits: int, need: Need) -> Val:
        """Emits a leaf that is known to fit in `bits`, though its source is wider."""
        e, choices = self.e, self.choices
        bits = max(bits + choices.pick((0, 0, 0, 0, 0, -1, -1, -2, 1)), 1)
        width = choices.pick((e.width(), bits + 1, bits + 4, 2 * bits, self.wide + 8))
        width = max(width, bits + 2)
        width += width == self.wide
        if self.needs_assumed_leaf:
            source = e.value(width, sure=True)
            if choices.chance(
                config.SCALED_ASSUMED_VALUE
            ):  # so that small arguments land on both sides of the bound
                step = e.constant(width, 1 << max(bits - 2, 0))
                source = e.binary("mul", e.resize(e.scope[0], width), step)
            self.needs_assumed_leaf, self.assumed = False, (source, bits)
        else:
            source = bounds.bounded(e, width, bits)
        return self._cast(
            source, need is Need.SIGNED or choices.chance(config.SIGN_EXTENDED_BOUND), need
        )

    def _amount(self) -> Val:
        choices, narrow = self.choices, self.narrow
        if self.needs_assumed_leaf or choices.chance(config.VARIABLE_SHIFT_AMOUNT):
            return self._bounded(narrow.bit_length() - 1, Need.UNSIGNED)
        amount = choices.pick((choices.below(narrow),) * 8 + (narrow - 1, narrow))
        return self.e.constant(self.wide, amount)

    def _divisor(self, size: int) -> Val:
        e, choices = self.e, self.choices
        if self.needs_assumed_leaf:
            return self._bounded(self.narrow, Need.UNSIGNED)
        if choices.chance(config.CONSTANT_DIVISOR):
            return e.constant(self.wide, self._constant(Need.UNSIGNED).literal or 1)
        divisor = self.expression(size, Need.UNSIGNED)
        if divisor.risky or divisor.literal == 0:  # poison would make most inputs undefined
            divisor = self._cast(e.value(self.narrow, sure=True), False, Need.UNSIGNED)
        one = e.constant(self.wide, choices.pick((1, 1, 1 << self.narrow >> 1)))
        return self.keep(e.binary("or", divisor, one), Need.UNSIGNED)

    def _diamond(self, size: int, need: Need) -> Val:
        """Emits a phi at a join, to which a switch or a dead block may add edges."""
        e, choices = self.e, self.choices
        default = self.expression(size // 2, need)
        arm, join = e.label("then"), e.label("join")
        kind = choices.below(8)
        if kind == 7:
            e.jump(join)
        elif kind > 4:
            cases = [(key, join if key else arm) for key in range(choices.between(1, 4), -1, -1)]
            e.switch(e.value(0, sure=True), join, cases)
        else:
            e.branch(branches.branch_condition(e), arm, join)
        e.enter(arm)
        outer = self.nodes[:]
        # Only where no path leads may an instruction use itself.
        itself = Val(f"%v{e.count}", default.type, self.wide)
        if kind == 7 and choices.chance(config.SELF_USE):
            value = self.keep(e.binary("add", itself, default))
        else:
            value = self.expression((size - 1) // 2, need)
        self.nodes, last = outer, e.block
        e.jump(join)
        e.enter(join)
        e.merge()
        phi = e.phi(default)
        phi.set(last, value)
        return self.keep(phi, need)

    def _through_vector(self, size: int, need: Need, inner: Val | None) -> Val:
        e, choices = self.e, self.choices
        vector = self.vector(self.expression(size - 1, need, inner), need)
        indices = [node for node, _ in self.nodes if node.literal is None]
        if indices and choices.chance(config.NODE_AS_LANE_INDEX):
            index = e.binary("and", choices.pick(indices), e.constant(self.wide, 1))
            self.keep(index, Need.UNSIGNED)
            vector = self._with_lane(vector, index)
        elif choices.chance(config.VARIABLE_LANE_INDEX):
            index = e.binary("and", e.value(8, sure=True), e.constant(8, 1))
        else:
            index = e.constant(32, choices.below(2))
        return self.keep(
            e.emit(self.wide, f"extractelement {vector}, {index}", vector, index), need
        )

    def _with_lane(self, vector: Val, lane: Val) -> Val:
        place = self.choices.below(2)
        name = self.e.opaque(f"insertelement {vector}, {lane}, i32 {place}", vector, lane)
        return Val(name, vector.type, vector.width, vector.risky or lane.risky)

    def vector(self, lane: Val, need: Need) -> Val:
        """Emits a vector of two wide lanes, one of them computed from `lane`."""
        e, choices, type = self.e, self.choices, f"<2 x i{self.wide}>"

        def constant(lanes: Sequence[Val]) -> Val:
            text = f"<{', '.join(map(str, lanes))}>"
            return Val(text, f"<2 x {lanes[0].type}>", lanes[0].width)

        if choices.chance(0.5):
            base = constant([self._constant(need), self._constant(need)])
        else:
            narrow = constant([e.constant(self.narrow), e.constant(self.narrow)])
            narrow = self._with_lane(narrow, e.value(self.narrow))
            opcode = "sext" if need is Need.SIGNED else "zext"
            base = Val(e.opaque(f"{opcode} {narrow} to {type}"), type, self.wide, narrow.risky)
        vector = self._with_lane(base, lane)
        opcode = choices.pick(("xor", "add", "and", "shl", "lshr", "ashr", "udiv"))
        small = [e.constant(self.wide, choices.between(1, min(self.narrow, 3))) for _ in range(2)]
        name = e.opaque(f"{opcode} {vector}, {constant(small).name}")
        return Val(name, type, self.wide, vector.risky)

    def cycle(self, size: int) -> Val:
        """Emits a loop that carries one or two phis through expressions, and returns its result."""
        e, choices = self.e, self.choices
        need = choices.pick((Need.NOTHING, Need.NOTHING, Need.UNSIGNED, Need.SIGNED))
        starts = [self.expression(0, need) for _ in range(choices.pick((1, 1, 1, 2)))]
        outer = self.nodes[:]

        def body(phis: Sequence[Val]) -> list[Val]:
            for phi in phis:
                self.keep(phi, need)
            mark = len(e.scope)
            e.loops[-1].counter.used = False
            e.statements(choices.below(5))
            updates = [self.expression(size, need, phi) for phi in phis[::-1]]
            if choices.chance(config.TRUNC_IN_CYCLE):  # the cycle passes through a trunc of its own
                updates[0] = self._cast(self._trunc(updates[0]), choices.chance(0.5), need)
            for value in e.scope[mark:]:
                value.used = True
            return updates

        results = loops.loop(e, starts, body)
        hidden = {node for node, _ in self.nodes}
        e.scope[:] = [value for value in e.scope if value not in hidden]
        self.nodes = outer
        first, *rest = (self.keep(result, need) for result in results)
        return self.keep(e.binary("xor", first, rest[0]), need) if rest else first

    def _trunc(self, value: Val) -> Val:
        return self.e.cast("trunc", value, self.result, self.e.flags("trunc"))

    def finish(self, root: Val) -> None:
        """Emits the `trunc`, and any pending assumption before it, after it, or on another path."""
        e, choices = self.e, self.choices
        if not self.assumed or self.assumed[0] not in e.scope:
            self._trunc(root)
            if choices.chance(config.USER_OUTSIDE_GRAPH) and self.nodes:
                outsider = choices.pick(self.nodes)[0]
                e.icmp("ult", outsider, e.constant(self.wide))
            return
        value, bits = self.assumed
        then, join = e.label("then"), e.label("join")
        holds = bounds.fits(e, value, bits)
        e.branch(holds, then, join)
        e.enter(then)
        place = choices.below(4)
        if place == 1:
            self._trunc(root)
        e.assume(holds)
        if place in (0, 2):
            self._trunc(root)
        e.jump(join)
        e.enter(join)
        e.merge()
        if place == 3:
            self._trunc(root)
