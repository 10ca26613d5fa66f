"""Faults to plant in the twins. Each module here has `TARGET`, a target's name, and `FAULTS`.

A fault is an edit of a twin's source. It is applied to a copy in memory, as the module is
imported, so the shipped code holds none. `python benchmarks/power.py --check` says which edits no
longer fit the source.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    name: str
    """What goes wrong, as in "keeps nsw on a narrowed add"."""
    module: str
    """Such as "miniopt.transforms.select_optimize"."""
    old: str
    """Text that stands exactly once in the module's source."""
    new: str
    strict: bool = False
    """Whether it only loses an optimization or precision, so that only `--strict` can see it."""

    def edit(self, source: str) -> str:
        if (count := source.count(self.old)) != 1:
            raise ValueError(f"its text stands {count} times in {self.module}")
        return source.replace(self.old, self.new)
