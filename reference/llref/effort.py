"""How hard a check tries."""

from dataclasses import dataclass

_THOROUGH_FUEL = 70_000  # it sees a 16-bit counter round


@dataclass(frozen=True)
class Effort:
    exhaustive_bits: int
    """Every input is tried when the arguments have at most this many bits."""
    samples: int
    """How many inputs are tried otherwise."""
    fuel: int
    """The most loop iterations and calls in one run of the source."""
    solver_seconds: float = 0
    rounds: int = 0
    """How often the inputs that reached new blocks are varied.

    A check that searches for blocks in this way also passes only if enough of them ran.
    """
    confirms: bool = True
    """Whether the interpreter must reproduce a plain mismatch that the JIT finds.

    Without that, the check ends at once with `Refinement.is_suspect`, which is no finding yet.
    """
    hint_fuel: int = _THOROUGH_FUEL
    """The fuel for an input that is known to have failed before."""
    endless_fuel: int = 1 << 22
    """A target that outlasts this where the source ended is taken not to end."""


FUZZ = Effort(exhaustive_bits=12, samples=1024, fuel=1024)
THOROUGH = Effort(
    exhaustive_bits=16, samples=16384, fuel=_THOROUGH_FUEL, solver_seconds=2, rounds=40
)
