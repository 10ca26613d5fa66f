"""Confirms a suspected mismatch in the interpreter. Nothing else is ever reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from llref.semantics import describing
from llref.semantics.inputs import Input
from llref.semantics.interpreter import Interpreter, every_way
from llref.semantics.machine import POISON, WRONG, Status, compare
from llref.semantics.operations.control import freeze
from llref.semantics.program import Lowered, Program, Role

_MOST_WAYS = 32


@dataclass(frozen=True)
class Counterexample:
    kind: str
    """wrong-value, more-poison, new-ub or non-termination."""
    input: Input
    _lowered: Lowered
    _source: Interpreter
    _target: Interpreter

    def describe(self) -> str:
        """The input, both results, and where they part."""
        source, target, parameters = self._source, self._target, self._lowered.parameters
        lines = [
            f"input:  {describing.given(parameters, self.input.for_parameters(parameters))}",
            f"source: {describing.ending(source)}",
            f"target: {describing.ending(target)}",
        ]
        if target.status is Status.RETURNED:
            lines += _parting(source, target)
        return "\n".join(lines)


def confirm(
    lowered: Lowered, values: Sequence[int | None], fuel: int, noise: int, patient: bool
) -> Counterexample | None:
    """The target takes its choices from `noise`. It must be wrong for every choice of the source's.

    `fuel` is what the target must outlast to count as endless.
    """
    found = _confirm(lowered, values, fuel, noise, patient)
    pairs = zip(lowered.parameters, values, strict=True)
    plain = [None if parameter.role is Role.ENVIRONMENT else value for parameter, value in pairs]
    if found and plain != list(values):
        simpler = _confirm(lowered, plain, fuel, noise, patient)
        return simpler if simpler and simpler.kind == found.kind else found
    return found


def enumerable_width(source: Program, patient: bool) -> int:
    """Up to what width each value of a freeze is worth trying, a run for each; 0 for none."""
    widths = (step[6] for step in source.steps if step[0] is freeze)
    return max((width for width in widths if width <= (8 if patient else 3)), default=0)


def _confirm(
    lowered: Lowered, values: Sequence[int | None], fuel: int, noise: int, patient: bool
) -> Counterexample | None:
    source_program, target_program = lowered.programs
    target = Interpreter(target_program, values, fuel, noise)
    if target.run() is Status.GAVE_UP:
        return None
    for widest in dict.fromkeys((0, enumerable_width(source_program, patient))):
        runs, most = [], max(_MOST_WAYS, 2 << widest)
        for source in islice(every_way(source_program, values, fuel, widest), most):
            if not _refutes(source, target):
                break
            runs.append(source)
        else:
            if len(runs) < most:
                input = Input.of(lowered.parameters, values)
                return Counterexample(_kind(runs[0], target), input, lowered, runs[0], target)
    return None


def _refutes(source: Interpreter, target: Interpreter) -> bool:
    if source.status is not Status.RETURNED or source.doubts:
        return False
    return target.status is not Status.RETURNED or _first_difference(source, target) is not None


def _first_difference(source: Interpreter, target: Interpreter) -> int | None:
    """Each event starts with a marker, so observations line up until one differs."""
    pairs = zip(source.observations, target.observations, strict=False)
    for index, (expected, seen) in enumerate(pairs):
        if expected.lane.value.width != seen.lane.value.width:
            return None
        if source.number(compare(expected.lane, seen.lane)) & WRONG:
            return index
    shorter, longer = sorted((len(source.observations), len(target.observations)))
    return shorter if shorter < longer else None


def _kind(source: Interpreter, target: Interpreter) -> str:
    if target.status is not Status.RETURNED:
        return "new-ub" if target.status is Status.UB else "non-termination"
    seen = target.observations[_first_difference(source, target) :][:1]
    return "more-poison" if seen and target.number(seen[0].lane.state) & POISON else "wrong-value"


def _parting(source: Interpreter, target: Interpreter) -> list[str]:
    index = _first_difference(source, target)
    assert index is not None
    if index == min(len(source.observations), len(target.observations)):
        return ["One of them goes on where the other has stopped."]
    expected, seen = source.observations[index], target.observations[index]
    if all(run.observations[index].place != "the result" for run in (source, target)):
        byte = "" if seen.offset is None else f"byte {target.number(seen.offset)} of "
        lines = [
            f"The {name} shows {describing.lane(run, shown.lane)} at {byte}"
            f"{describing.place(shown.place)}."
            for name, run, shown in (("source", source, expected), ("target", target, seen))
        ]
    else:
        lines = []
    if target.number(seen.lane.state) & POISON:
        lines.append(f"The poison comes from {describing.place(target.observed_origins[index])}.")
    return lines
