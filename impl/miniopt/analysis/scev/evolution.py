"""The analysis of one function: its table of nodes, and the parts that call on one another."""

from collections.abc import Hashable
from types import TracebackType
from typing import Any, TypeVar

from miniopt.analysis.known_bits import BitAnalysis
from miniopt.analysis.loops import Loop, LoopInfo
from miniopt.analysis.scev.algebra import Algebra
from miniopt.analysis.scev.bounds import Bounds, Multiples
from miniopt.analysis.scev.casts import Casts
from miniopt.analysis.scev.counting import Counter
from miniopt.analysis.scev.departures import Departure
from miniopt.analysis.scev.division import Division
from miniopt.analysis.scev.expressions import Const, Expr, Recurrence, Unknown
from miniopt.analysis.scev.extremes import Extremes
from miniopt.analysis.scev.flow import Flow
from miniopt.analysis.scev.prover import Prover
from miniopt.analysis.scev.scopes import Scopes
from miniopt.analysis.scev.translator import Translator
from miniopt.analysis.scev.unknowns import Unknowns
from miniopt.analysis.scev.wrapping import Wrapping
from miniopt.ir import PTR, Function, IntType, Phi, Type, Value

_E = TypeVar("_E", bound=Expr)

DEFAULT_ITERATIONS = 100
# Values, counts and exit values are defined in terms of one another without limit. Beyond this
# nesting the answer is "unknown", well before Python's stack runs out.
_DEEPEST = 40
# Up to this many loops are counted in LLVM's order, which bears on what is known of each.
_LONGEST_ROW = 8


class _Nesting:
    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.depth -= 1


class Evolution:
    """Valid while the function is unchanged. `most_iterations` limits simulation."""

    def __init__(self, function: Function, most_iterations: int = DEFAULT_ITERATIONS) -> None:
        self.function = function
        self.most_iterations = most_iterations
        self.loops = LoopInfo(function)
        self.dominators = self.loops.dominators
        self.bits = BitAnalysis(function, self.dominators)
        self.algebra, self.division = Algebra(self), Division(self)
        self.extremes, self.casts = Extremes(self), Casts(self)
        self.bounds, self.multiples, self.unknowns = Bounds(self), Multiples(self), Unknowns(self)
        self.flow, self.prover, self.wrapping = Flow(self), Prover(self), Wrapping(self)
        self.translator, self.scopes, self.counter = Translator(self), Scopes(self), Counter(self)
        self._departures: dict[tuple[Departure, Loop], None] = {}
        self._nodes: dict[tuple[Any, ...], Any] = {}
        self._dependents: dict[Loop, list[Expr]] = {}
        self._positions = {block: index for index, block in enumerate(self.dominators.order)}
        self._nesting = _Nesting()

    @property
    def is_too_deep(self) -> bool:
        return self._nesting.depth >= _DEEPEST

    def deeper(self) -> _Nesting:
        return self._nesting

    def width_of(self, type: Type) -> int:
        """Zero for a type that has no expressions."""
        if isinstance(type, IntType):
            return type.width
        layout = self.function.module.layout
        return layout.index_width * (type is PTR and layout.index_width == layout.pointer_width)

    def position(self, loop: Loop) -> int:
        """A loop comes after those whose headers dominate its own."""
        return self._positions[loop.header]

    def existing(self, kind: type[_E], *fields: Hashable) -> _E | None:
        return self._nodes.get((kind, *fields))

    def intern(self, kind: type[_E], *fields: Any) -> _E:
        """The node exactly as given. Those who call this have simplified it."""
        node: _E | None = self._nodes.get((kind, *fields))
        if node is None:
            node = self._nodes[kind, *fields] = kind(self, *fields)
            for leaf in node.leaves:
                if isinstance(leaf, Recurrence):
                    self._dependents.setdefault(leaf.loop, []).append(node)
        return node

    def constant(self, value: int, width: int) -> Const:
        return self.intern(Const, value % (1 << width), width)

    def unknown(self, value: Value) -> Unknown:
        if (Unknown, value) not in self._nodes:
            serial = len(self._nodes)
            self._nodes[Unknown, value] = Unknown(self, value, self.width_of(value.type), serial)
        node: Unknown = self._nodes[Unknown, value]
        return node

    def forget_loop(self, loop: Loop) -> None:
        """Its count is now known, so more can be said of whatever varies in it."""
        for node in self._dependents.get(loop, ()):
            node.ranges.clear()
        self.translator.forget(loop)
        self.scopes.forget()

    def forget_unknown(self, phi: Phi) -> None:
        """The phi has turned out to be a recurrence."""
        self.translator.forget(phi)
        self.counter.forget(phi)

    def depart(self, departure: Departure, loop: Loop) -> None:
        self._departures[departure, loop] = None

    def prepare(self) -> None:
        """Counts a long row of loops from the first on, as each asks about the one before it."""
        loops = self.loops.postorder()
        for loop in sorted(loops, key=self.position) if len(loops) > _LONGEST_ROW else ():
            self.counter.of(loop)

    def survey(self) -> list[tuple[Departure, Loop]]:
        """Counts every loop, and gives the places where LLVM is wrong and was not followed."""
        for loop in self.loops.postorder():
            self.counter.assuming(loop)
        self._note_unshared_flags()
        return list(self._departures)

    def _note_unshared_flags(self) -> None:
        """Records where LLVM would have one recurrence with flags that only some of it earned."""
        for loop, nodes in self._dependents.items():
            flags_by_shape: dict[tuple[Expr, ...], int] = {}
            for node in (n for n in nodes if isinstance(n, Recurrence) and n.loop is loop):
                if flags_by_shape.setdefault(node.operands, node.flags) != node.flags:
                    self.depart(Departure.BORROWED_FLAG, loop)
