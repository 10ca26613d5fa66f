"""The knobs of the grammar of loop nests, and their settings for each kind of loop pass."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Step(Enum):
    """A kind of statement in a loop's body."""

    ASSIGN = auto()
    FILL = auto()
    """It stores a value that is the same in every iteration."""
    COPY = auto()
    RECURSIVE = auto()
    """It assigns an element from an earlier or later one of the same array."""
    CONDITIONAL = auto()
    GROUP = auto()
    """It assigns several neighbouring elements in each iteration, as for an array of structs."""
    EXIT = auto()
    ANY = auto()
    """It is any statement of the general generator."""


# The oracle pays for every iteration of every input.
_SINGLE, _DOUBLE, _TRIPLE = ((8,), (8,), (16,)), ((4, 4), (4, 4), (4, 8)), ((2, 4, 4), (4, 2, 4))
_USUAL = (Step.ASSIGN,) * 9 + (Step.CONDITIONAL,) * 3 + (Step.GROUP,) * 2


@dataclass(frozen=True)
class NestShape:
    """In a tuple to pick from, repeat an entry to give it weight."""

    trip_limits: tuple[tuple[int, ...], ...] = (*_SINGLE, *_DOUBLE, *_TRIPLE)
    """Each gives a nest's depth, and the most iterations at each level as a power of two."""
    adjacent: tuple[int, ...] = (1, 1, 1, 2)
    """How many loops follow one another, mostly with the same counter."""
    steps: tuple[Step, ...] = (*_USUAL, *Step)
    step_counts: tuple[int, ...] = (1, 1, 1, 2, 2, 3, 0)
    required: tuple[Step, ...] = ()
    """Each innermost loop has these statements too, anywhere among the others."""
    recurrences: tuple[int, ...] = (0, 0, 0, 1, 1, 2)
    """How many values the innermost loop carries. It has one at least if it has no statement."""
    reductions: float = 0.15
    """The chance that such a value is a plain reduction for certain."""
    widths: tuple[int, ...] = (64,) * 6 + (32,) * 3 + (16, 8)
    """The counters have one of these."""
    imperfect: float = 0.25
    """The chance of a statement before an inner loop, and again of one after it."""
    dependence: float = 0.3
    """The chance that an access takes an array that the nest also accesses the other way."""
    overlap: float = 0.3
    """The chance that an array is a parameter without `noalias`."""
    offset: float = 0.35
    """The chance that a constant is added to a subscript, which gives a dependence its distance."""
    odd_subscript: float = 0.15
    """The chance that a subscript is scaled, reversed, constant, a sum, or loaded from memory."""
    odd_counter: float = 0.3
    """The chance that a counter does not count up from zero by one."""
    symbolic: float = 0.55
    """The chance that a trip count depends on the input."""
    hidden_range: float = 0.5
    """The chance that such a count is spelled so that analyses cannot bound it."""
    shared_operands: float = 0.6
    """The chance that a statement may use the values that earlier statements loaded."""
    transposed: float = 0.3
    """The chance that the innermost loop steps through the first subscript, not the last."""
    flat: float = 0.1
    """The chance that arrays have one dimension, and subscripts such as `i * n + j`."""
    irregularity: float = 0.4
    """This is the `Counter.irregularity` of each loop."""


ANY = NestShape()
VECTORIZABLE = NestShape(
    # A vector body takes 4 to 32 iterations at a time.
    trip_limits=((32,),) * 8 + ((64,),) * 2 + ((2, 16),),
    adjacent=(1,),
    steps=(*_USUAL * 2, Step.RECURSIVE, Step.ANY, Step.FILL),
    step_counts=(1, 1, 1, 2, 0, 0),
    dependence=0.2,
    transposed=0.1,
    irregularity=0.3,
)
SEARCH = replace(
    VECTORIZABLE, steps=(Step.EXIT,), step_counts=(1,), recurrences=(0, 0, 0, 1), symbolic=0.2
)
PERFECT = NestShape(
    trip_limits=(*_DOUBLE * 2, *_TRIPLE),
    adjacent=(1,),
    steps=(Step.ASSIGN,) * 7 + (Step.RECURSIVE,) * 2 + (Step.CONDITIONAL, Step.COPY),
    step_counts=(1, 1, 1, 2),
    recurrences=(0, 0, 0, 1),
    reductions=0.8,
    widths=(64,) * 12 + (32,) * 5 + (16, 8),
    imperfect=0.06,
    dependence=0.25,
    offset=0.25,
    overlap=0.03,
    odd_subscript=0.04,
    odd_counter=0.15,
    hidden_range=0.1,
    symbolic=0.3,
    transposed=0.8,
    flat=0.03,
    irregularity=0.1,
)
FLAT = replace(
    PERFECT,
    transposed=0,
    flat=0.95,
    odd_counter=0.05,
    odd_subscript=0.02,
    imperfect=0.03,
    symbolic=0.5,
)
ADJACENT = replace(
    PERFECT,
    trip_limits=(*_SINGLE * 3, *_DOUBLE),
    adjacent=(2, 2, 2, 3),
    transposed=0.1,
    step_counts=(1, 1, 2),
    dependence=0.4,
)
SEPARABLE = replace(
    VECTORIZABLE,
    trip_limits=(*_SINGLE * 3, (2, 8)),
    steps=(Step.ASSIGN, Step.COPY) * 3 + (Step.RECURSIVE, Step.RECURSIVE, Step.CONDITIONAL),
    step_counts=(1, 1, 2, 2, 3),
    required=(Step.RECURSIVE,),
    recurrences=(0, 0, 0, 1),
    dependence=0.03,
    odd_subscript=0.03,
    overlap=0.15,
    shared_operands=0.15,
    odd_counter=0.1,
    irregularity=0.1,
)
BULK = replace(
    ANY,
    trip_limits=(*_SINGLE * 3, *_DOUBLE),
    steps=(Step.FILL,) * 6 + (Step.COPY,) * 6 + (Step.ASSIGN, Step.GROUP, Step.CONDITIONAL),
    step_counts=(1, 1, 2),
    recurrences=(0, 0, 0, 1),
    overlap=0.1,
    dependence=0.15,
    odd_subscript=0.08,
    odd_counter=0.2,
    transposed=0.1,
    flat=0.4,
    widths=PERFECT.widths,
)
