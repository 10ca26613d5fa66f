"""Confirms a suspected mismatch in the interpreter. Nothing else is ever reported."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import tee

from llref.semantics import describing
from llref.semantics.bytewise import BytewiseInterpreter
from llref.semantics.choices import count_of_ways, every_way, with_varied_undef
from llref.semantics.floats.formats import FORMATS
from llref.semantics.inputs import Assignment
from llref.semantics.interpreter import TARGET, Difference, Interpreter
from llref.semantics.lowering.harness import ENDING, RESULT
from llref.semantics.machine import POISON, UNDEF, Control, Lane, Status
from llref.semantics.naming import Input
from llref.semantics.operations import exposure, observations
from llref.semantics.operations.objects import Object
from llref.semantics.program import MAX_WIDTH, Lowered
from llref.semantics.world import World

_MOST_WAYS = 32
_LONG_WAYS, _ITERATIONS_A_WAY = 4, 128
"""Only a few ways may be long. A choice that steers a loop has ways without end, each slow."""
_SOLVER_SECONDS = 0.5
_INDENT = " " * len("input:  ")
RunTarget = Callable[[Interpreter], Interpreter]
"""Runs the target in the world that a run of the source has left."""


@dataclass(frozen=True)
class Counterexample:
    source: Interpreter
    target: Interpreter
    is_accepted: bool
    """Whether it only comes from poison spreading between bytes of memory, which LLVM accepts."""

    @property
    def kind(self) -> str:
        """The kind of failure: wrong-value, more-poison, new-ub or non-termination."""
        if difference := self.target.difference:
            is_poison = self.target.number(difference.seen.state) & POISON
            is_stopped = self.target.status is Status.RETURNED
            if is_stopped or difference.what == observations.EVENT:
                return "more-poison" if is_poison else "wrong-value"
        return "new-ub" if self.target.status is Status.UB else "non-termination"

    @property
    def input(self) -> Input:
        return Input.of(self.source.lowered, self.source.assignment)

    @property
    def has_poison(self) -> bool:
        """Whether the caller passes poison, in an argument or in memory."""
        return None in self.input.values.values()

    def describe(self) -> str:
        """Gives the input with its objects, both results, and where the two runs part."""
        world = World(self.target)
        world.arguments()  # objects are named in the order in which they are mentioned
        runs = {"source": self.source, "target": self.target}
        endings = [f"{name}: {describing.ending(run, world.pointer)}" for name, run in runs.items()]
        difference = self.target.difference if self.target.status is Status.RETURNED else None
        parting = self._parting(world, difference) if difference else []
        return "\n".join(["input:  " + f"\n{_INDENT}".join(world.describe()), *endings, *parting])

    def _parting(self, world: World, difference: Difference) -> list[str]:
        run, (expected, seen, what, address, place, origin) = self.target, difference
        lines = [f"The poison comes from {describing.place(origin)}."] if origin else []
        if what == observations.EVENT:
            names = [
                run.lowered.outside.events[run.number(lane.value)] for lane in (expected, seen)
            ]
            return [f"Where the source goes on with {names[0]}, the target has {names[1]}."]
        where = "at the end" if place == ENDING else f"at {describing.place(place)}"
        if what == exposure.PROVENANCE:
            return [f"The pointer {where} has the same address, but belongs to another object."]
        if run.number(seen.state) & UNDEF and run.number(expected.state) & UNDEF == 0:
            lines.append("The target's value varies with undef, and the source's does not.")
        if place == RESULT and address is None:
            return lines
        subject = world.byte(address) if address is not None else what or "a value"
        old, new = (self._shown(lane, what) for lane in (expected, seen))
        return [
            f"The outside sees {subject} {where}: {old} in the source, {new} in the target.",
            *lines,
        ]

    def _shown(self, lane: Lane, what: str) -> str:
        if what == exposure.ADDRESS and not self.target.number(lane.state):
            return hex(self.target.number(lane.value))
        type = what.removeprefix("a ")
        return describing.lane(self.target, lane, type if type in FORMATS else "")


def with_noise(fuel: int, noise: int, kind: type[Interpreter] = Interpreter) -> RunTarget:
    """Has the target take its choices from `noise`. It counts as endless if it outlasts `fuel`."""

    def run_target(source: Interpreter) -> Interpreter:
        target = kind(source.lowered, TARGET, source.assignment, fuel, noise).enter_world(source)
        target.run()
        return target

    return run_target


def confirm(
    lowered: Lowered,
    assignment: Assignment,
    fuel: int,
    noise: int,
    widest: int,
    varies_undef: bool = False,
) -> Counterexample | None:
    """Gives a counterexample if the target is wrong for every choice that the source can make.

    Each value of the source's freezes is tried up to `widest` bits. With `varies_undef`,
    the noise is what undef is varied to, to see whether it matters.
    """
    run_target = with_noise(fuel, noise)
    if varies_undef:
        run_target = lambda source: with_varied_undef(source, fuel, noise)  # noqa: E731
    for width in dict.fromkeys((0, widest)):
        runs = _refuted_ways(lowered, assignment, fuel, width, run_target, None)
        if len(runs) > 1 and lowered.programs[0].image:
            # One caller has to serve every way, so each runs again in a world that fits all.
            runs = _refuted_ways(lowered, assignment, fuel, width, run_target, runs[-1][0])
        if runs:
            source, target = runs[0]
            is_accepted = source.has_poison_in_memory and not _is_wrong(
                with_noise(fuel, noise, BytewiseInterpreter)(source)
            )
            return Counterexample(source, target, is_accepted and not varies_undef)
    return None


def confirm_by_solver(
    lowered: Lowered, assignment: Assignment, fuel: int, noise: int
) -> Counterexample | None:
    """Is like `confirm`, for choices too wide to try one by one in a function without memory.

    The interpreter shows the failure where all of them are zero, and the solver covers the rest.
    """
    source = next(every_way(lowered, assignment, fuel, MAX_WIDTH, None))
    if source.status is not Status.RETURNED or source.doubts:
        return None
    if not _is_wrong(target := with_noise(fuel, noise)(source)):
        return None
    from llref.semantics.source_proofs import no_choice_excuses

    is_confirmed = no_choice_excuses(lowered, assignment, fuel, noise, _SOLVER_SECONDS)
    return Counterexample(source, target, is_accepted=False) if is_confirmed else None


def _refuted_ways(
    lowered: Lowered,
    assignment: Assignment,
    fuel: int,
    widest: int,
    run_target: RunTarget,
    world: Interpreter | None,
) -> list[tuple[Interpreter, Interpreter]]:
    """Gives both runs for each way of the source's, or none unless the target fails on all."""
    runs: list[tuple[Interpreter, Interpreter]] = []
    ways, ahead = tee(_within_limits(every_way(lowered, assignment, fuel, widest, world), widest))
    for source in ways:
        if source is None:
            return []
        if world is not None:
            _keep_objects_alive(source)
        # A target that has no world to replay, and does not return, does so against every way.
        is_settled = runs and runs[0][1].status is not Status.RETURNED and not source.program.image
        if not _is_wrong(target := runs[0][1] if is_settled else run_target(source)):
            return []
        runs.append((source, target))
        # Before a slow target runs again, make sure that the source's ways can all be covered.
        if target.iterations > _ITERATIONS_A_WAY and None in ahead:
            return []
    return runs


def _within_limits(ways: Iterator[Interpreter], widest: int) -> Iterator[Interpreter | None]:
    """Yields the ways, and ends with None if one is no evidence or they take too long to cover."""
    most, iterations = max(_MOST_WAYS, 2 << widest), 0
    for count, way in enumerate(ways, 1):
        iterations += way.iterations
        is_too_long = count > _LONG_WAYS and iterations > most * _ITERATIONS_A_WAY
        is_too_many = count == most or (widest and count == 2 and count_of_ways(way) >= 2 * most)
        if way.status is not Status.RETURNED or way.doubts or is_too_many or is_too_long:
            yield None
            return
        yield way


def _keep_objects_alive(source: Interpreter) -> None:
    """Frees nothing, since an object that one way is done with may be used by another."""
    first = len(source.lowered.outside.globals) + 1
    for index in range(source.number(source.get(Control.CALLER_OBJECTS))):
        Object(source, first + index).freed_at = 0


def _is_wrong(target: Interpreter) -> bool:
    if target.status is Status.GAVE_UP:
        return False
    return target.status is not Status.RETURNED or target.difference is not None
