"""Divides a repeat into groups whose values correspond one to one.

Values and blocks are numbered by first mention, walking backwards from a repeat's end. Two runs
correspond when their walks give the same numbers, so grouping is a dictionary look-up and no pairs
are compared. Every tail of a repeat is a repeat too, and they all share one walk.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from miniopt.analysis.similarity.repeats import hash_slot, repeats
from miniopt.analysis.similarity.sequence import InstructionSequence
from miniopt.ir import Argument, Instruction, Value

# Like LLVM, we keep the operands of floating-point operations and of intrinsics in their order.
_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor"})

_Shapes = dict[tuple[int, ...], int]


class _Walk:
    """Numbers the values of ever longer runs that stop just before `end`.

    When a commutative operation mentions two new values, nothing says which is the first. They are
    tied until one of them is mentioned without the other, and that one gets the lower number.
    """

    def __init__(self, sequence: InstructionSequence, end: int, known: _Shapes) -> None:
        self._sequence, self._end, self._known = sequence, end, known
        self._numbers: dict[Value, int] = {}
        self._ties: dict[Value, Value] = {}
        self.shapes = [-1]
        """By length. Runs with equal shapes correspond."""
        self.input_counts = [0]
        """By length: the arguments and instructions from outside that the run uses."""
        self._inputs: set[Value] = set()
        self._defined: set[Value] = set()
        self._counts = [0]
        self._flips: dict[int, int] = {}
        """For each tie that the right operand won, the lower number, and the length by then."""

    def shape(self, length: int) -> int:
        while len(self.shapes) <= length:
            self._step(self._end - len(self.shapes))
        return self.shapes[length]

    def values_like(self, model: "_Walk", length: int) -> list[Value]:
        """The run's values, each at the index where `model` first mentions its counterpart.

        What is still tied within the run is settled by as much as the two share before it.
        """
        values = list(self._numbers)[: self._counts[length]]
        walked = range(min(len(self.shapes), len(model.shapes)))
        shared = bisect_left(walked, True, key=lambda n: self.shapes[n] != model.shapes[n])
        for low in self._flips_before(shared) ^ model._flips_before(shared):
            values[low : low + 2] = values[low : low + 2][::-1]
        return values

    def _flips_before(self, length: int) -> set[int]:
        return {low for low, when in self._flips.items() if when < length}

    def _step(self, position: int) -> None:
        instruction = self._sequence.instructions[position]
        operands = self._sequence.operands[position]
        place = (self._number(instruction.block), self._number(instruction))
        if instruction.opcode in _COMMUTATIVE:
            mentions = self._number_pair(*operands)
        else:
            mentions = [self._number(operand) for operand in operands]
        step = (self.shapes[-1], self._sequence.symbols[position], *place, *mentions)
        self.shapes.append(self._known.setdefault(step, len(self._known)))
        self._counts.append(len(self._numbers))
        self._defined.add(instruction)
        self._inputs.update(
            o for o in operands if isinstance(o, Argument | Instruction) and o not in self._defined
        )
        self._inputs.discard(instruction)
        self.input_counts.append(len(self._inputs))

    def _number(self, value: Value) -> int:
        numbers = self._numbers
        if value in self._ties:
            other = self._ties.pop(value)
            del self._ties[other]
            if numbers[other] < numbers[value]:
                numbers[value], numbers[other] = numbers[other], numbers[value]
                self._flips[numbers[value]] = len(self.shapes)
        return numbers.setdefault(value, len(numbers))

    def _number_pair(self, left: Value, right: Value) -> list[int]:
        if self._ties.get(left) is right:
            return sorted((self._numbers[left], self._numbers[right]))
        both_new = left not in self._numbers and right not in self._numbers and left is not right
        pair = sorted((self._number(left), self._number(right)))
        if both_new:
            self._ties[left], self._ties[right] = right, left
        return pair


@dataclass(frozen=True, eq=False)
class Candidate:
    """One member of a group."""

    start: int
    instructions: list[Instruction]
    values: list[Value]
    """Its instructions, their operands and their blocks. An index is a canonical number: in every
    member of the group it stands for the value that plays the same part."""
    mentioned: list[Value]
    """Its instructions and their operands, in the order in which a reader meets them."""


@dataclass(frozen=True, eq=False)
class Group:
    """Two or more runs of the same operations on corresponding values. They may overlap."""

    sequence: InstructionSequence
    length: int
    _walks: dict[int, _Walk]

    @property
    def starts(self) -> list[int]:
        return sorted(self._walks)

    @property
    def input_count(self) -> int:
        """The fewest values from outside, constants aside, that any member uses."""
        return min(walk.input_counts[self.length] for walk in self._walks.values())

    def candidate(self, start: int) -> Candidate:
        model = next(iter(self._walks.values()))
        span = slice(start, start + self.length)
        instructions = self.sequence.instructions[span]
        rows = [
            (*row, i) for row, i in zip(self.sequence.operands[span], instructions, strict=True)
        ]
        values = self._walks[start].values_like(model, self.length)
        return Candidate(start, instructions, values, list(dict.fromkeys(chain(*rows))))


def similar_groups(sequence: InstructionSequence) -> Iterator[Group]:
    """Longest first, and otherwise in LLVM's order."""
    known: _Shapes = {}
    walks: dict[int, _Walk] = {}
    for length, starts in repeats(sequence.symbols):
        by_shape: dict[int, dict[int, _Walk]] = {}
        for start in starts:
            end = start + length
            walk = walks.get(end) or walks.setdefault(end, _Walk(sequence, end, known))
            by_shape.setdefault(walk.shape(length), {})[start] = walk
        for _, members in sorted(enumerate(by_shape.values()), key=lambda row: hash_slot(row[0])):
            if len(members) > 1:
                yield Group(sequence, length, members)
