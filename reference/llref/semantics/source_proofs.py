"""What the solver can show about all of the source's runs."""

from __future__ import annotations

from contextlib import suppress
from typing import Self

from llref.semantics.choices import SingleUndefs
from llref.semantics.inputs import Assignment
from llref.semantics.interpreter import lanes_of
from llref.semantics.lowering.shapes import leaves
from llref.semantics.machine import FROM_UNDEF, WRONG, Control, Lane, Machine, Status
from llref.semantics.operations import regions
from llref.semantics.paths import OutOfTime, Path, Paths, variable_for
from llref.semantics.program import Lowered, Role
from llref.semantics.terms import term_of
from miniopt.ir import PTR

_ITERATIONS = 256
_FROM_OUTSIDE = (Control.DRAW_COUNT, Control.EVENTS)


def is_never_defined(lowered: Lowered, seconds: float) -> bool:
    """Says whether every path of the source has UB before the outside has any say in it."""
    source, paths = lowered.programs[0], Paths(lowered, seconds)
    function, roles = source.function, {parameter.role for parameter in lowered.parameters}
    if (
        not roles <= {Role.ARGUMENT, Role.POINTER, Role.SEED, Role.SETTINGS}
        or any(PTR in leaves(a.type) and (a.users or a.attributes) for a in function.arguments)
        or function.function_type.variadic
        or lowered.outside.visible
        or "null_pointer_is_valid" in function.attributes
        or any(step[0] is regions.hold_invariant for step in source.steps)  # it adds UB of its own
    ):
        return False
    first = Path(source, list(map(variable_for, lowered.parameters)), _ITERATIONS, paths)
    with suppress(OutOfTime):
        return all(
            path.status is Status.UB and not any(path.number(path.get(c)) for c in _FROM_OUTSIDE)
            for path in paths.follow(first)
        )
    return False


class _AnyChoice(SingleUndefs, Path):
    """A run of the source in which each freeze and each undef is a variable."""

    def fork(self) -> Self:
        other = super().fork()
        other.used = dict(self.used)
        return other

    def undef(self, width: int) -> Lane:
        return Lane(self.choose(width, self.constant(1, 1)).value, self.state(FROM_UNDEF))


class _FixedChoice(Path):
    """A run of the target that chooses as the interpreter does."""

    noise, choose = Machine.noise, Machine.choose


def no_choice_excuses(
    lowered: Lowered, assignment: Assignment, fuel: int, noise: int, seconds: float
) -> bool:
    """Says whether the target is wrong on this input and noise, whatever the source chooses."""
    paths, inputs = Paths(lowered, seconds), lanes_of(lowered, assignment)

    def is_wrong(target: Path) -> bool:
        if target.status is not Status.RETURNED:
            return target.status is Status.UB
        return paths.model(term_of(target.get(Control.DIFFERENCES).has(WRONG)) == 0) is None

    def is_refuted(source: Path) -> bool:
        has_doubts = term_of(source.get(Control.DOUBT)) != 0
        if source.status is not Status.RETURNED or paths.model(has_doubts) is not None:
            return False
        target = _FixedChoice(lowered.programs[1], inputs, fuel, paths, noise).enter_world(source)
        return all(map(is_wrong, paths.follow(target)))

    first = _AnyChoice(lowered.programs[0], inputs, fuel, paths)
    first.used = {}
    with suppress(OutOfTime):
        return all(map(is_refuted, paths.follow(first)))
    return False
