"""Defines the three facts by which a maintainer judges how much a bug matters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Impact:
    under_o2: bool
    """Whether the case also fails under `default<O2>`, with no hidden flag."""
    hidden_flags: tuple[str, ...]
    """The flags that the case needs and `opt --help` does not list."""
    is_visible: bool
    """Whether it shows without a model of poison and UB: in plain execution, or as a breakdown."""
    needs_original: bool = False
    """Whether it is only the case before reduction that fails under `default<O2>`."""

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Returns a key by which the bug that users are likeliest to meet sorts first."""
        return not self.under_o2, bool(self.hidden_flags), not self.is_visible

    def __str__(self) -> str:
        return "; ".join(
            [
                "fails under plain -O2" if self.under_o2 else "does not fail under plain -O2",
                f"needs {' '.join(self.hidden_flags)}" if self.hidden_flags else "no hidden flag",
                "shows in plain execution" if self.is_visible else "shows only as poison or UB",
            ]
        )


def rank_of(impact: Impact | None) -> tuple[bool, ...]:
    """Returns the key to sort by. A finding whose impact is not known comes last."""
    return (impact is None, *(impact.rank if impact else ()))
