"""The state that all expressions of one function share, above all the table of nodes."""

from collections.abc import Hashable
from typing import Any, TypeVar

from miniopt.analysis.known_bits import BitAnalysis, KnownBits
from miniopt.analysis.loops import Loop, LoopInfo
from miniopt.analysis.scev.addresses import placement_of
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.expressions.callbacks import Callbacks
from miniopt.analysis.scev.expressions.comparisons import Comparison
from miniopt.analysis.scev.expressions.nodes import Const, Expr, Factory, Recurrence, Unknown
from miniopt.analysis.scev.flow import Flow
from miniopt.analysis.scev.ranges import Range, Sign
from miniopt.ir import PTR, Argument, Cast, ConstantExpr, Function, IntType, Predicate, Type, Value

_E = TypeVar("_E", bound=Expr)

# Values, counts and exit values are defined in terms of one another without limit. Beyond this
# nesting the answer is "unknown", well before Python's stack runs out.
_MAX_DEPTH = 40


class _Nesting:
    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1


class Context(Factory):
    """Interns the expressions of one function. It is valid while the function is unchanged."""

    callbacks: Callbacks

    def __init__(self, function: Function) -> None:
        self.function = function
        self.loops = LoopInfo(function)
        self.dominators = self.loops.dominators
        self.bits = BitAnalysis(function, self.dominators)
        self.flow = Flow(function, self.loops, self.bits)
        self.departures: dict[tuple[Departure, Loop], None] = {}
        self.dependents: dict[Loop, list[Expr]] = {}
        """This lists, for each loop, the nodes that contain one of its recurrences."""
        self._nodes: dict[tuple[Any, ...], Any] = {}
        self._known_bits: dict[Value, KnownBits] = {}
        self._positions = {block: index for index, block in enumerate(self.dominators.order)}
        self._nesting = _Nesting()

    @property
    def is_too_deep(self) -> bool:
        return self._nesting.depth >= _MAX_DEPTH

    def deeper(self) -> _Nesting:
        return self._nesting

    def width_of(self, type: Type) -> int:
        """Returns the width of a type's expressions, or zero if it has none.

        It follows `isSCEVable` and `getTypeSizeInBits`.
        """
        if isinstance(type, IntType):
            return type.width
        layout = self.function.module.layout
        return layout.index_width * (type is PTR and layout.index_width == layout.pointer_width)

    def position(self, loop: Loop) -> int:
        """Returns a key that sorts a loop after those whose headers dominate its own."""
        return self._positions[loop.header]

    def existing(self, kind: type[_E], *fields: Hashable) -> _E | None:
        """This follows LLVM's `findExistingSCEVInCache`."""
        return self._nodes.get((kind, *fields))

    def intern(self, kind: type[_E], *fields: Any) -> _E:
        """Returns the node exactly as given. The caller must have simplified it."""
        node: _E | None = self._nodes.get((kind, *fields))
        if node is None:
            node = self._nodes[kind, *fields] = kind(self, *fields)
            for leaf in node.leaves:
                if isinstance(leaf, Recurrence):
                    self.dependents.setdefault(leaf.loop, []).append(node)
        return node

    def constant(self, value: int, width: int) -> Const:
        return self.intern(Const, value % (1 << width), width)

    def unknown(self, value: Value) -> Unknown:
        if (node := self.existing(Unknown, value)) is None:
            node = self._nodes[Unknown, value] = Unknown(self, value, len(self._nodes))
        return node

    def known_bits(self, value: Value) -> KnownBits:
        if value not in self._known_bits:
            if isinstance(value.type, IntType):
                self._known_bits[value] = self.bits.known(value)
            else:
                self._known_bits[value] = self._address_bits(value)
        return self._known_bits[value]

    def _address_bits(self, pointer: Value) -> KnownBits:
        layout = self.function.module.layout
        match pointer:
            case Cast("inttoptr", source) | ConstantExpr(opcode="inttoptr", operands=[source]):
                return self.bits.known(source).resized(layout.index_width, signed=False)
        return KnownBits(layout.index_width, placement_of(pointer, layout).alignment - 1, 0)

    def trailing_zeros(self, value: Value) -> int:
        """Counts the known zeros. For an argument, the assumptions that open the function count."""
        if (
            isinstance(value, Argument)
            and isinstance(value.type, IntType)
            and self.flow.assumptions
        ):
            return self.bits.known(value, self.function.entry.instructions[0]).trailing_zeros
        return self.known_bits(value).trailing_zeros

    def range_of(self, expr: Expr, sign: Sign) -> Range:
        return self.callbacks.range_of(expr, sign)

    def proves(self, predicate: Predicate, lhs: Expr, rhs: Expr) -> bool:
        return self.callbacks.holds(Comparison(predicate, lhs, rhs))

    def depart(self, departure: Departure, loop: Loop) -> None:
        self.departures[departure, loop] = None
