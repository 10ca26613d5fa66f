"""Faults to plant. Each module here lists `FAULTS`, and a twin's also names its `TARGET`.

A fault is an edit of the source. It is applied to a copy in memory, as the module is imported, so
the shipped code holds none. A test says which edits no longer fit the source.
"""

import sys
from dataclasses import dataclass
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path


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

    def misfit(self) -> str:
        """Says why the fault cannot be planted in today's source, or gives "" if it can."""
        if (spec := find_spec(self.module)) is None:
            return f"there is no {self.module}"
        try:
            compile(self.edit(Path(spec.origin).read_text()), self.module, "exec")
        except (ValueError, SyntaxError) as error:
            return str(error)
        return ""

    def plant(self) -> None:
        """Gives the module its fault when this process imports it."""
        assert self.module not in sys.modules
        sys.meta_path.insert(0, _Planter(self))


@dataclass(frozen=True)
class _Planter:
    """An import hook that gives one module its fault."""

    fault: Fault

    def find_spec(self, name, path, target=None):
        fault = self.fault
        if name != fault.module:
            return None

        class Loader(SourceFileLoader):
            def get_code(self, name):  # neither reads nor writes a .pyc
                return compile(fault.edit(self.get_source(name)), self.path, "exec")

        spec = PathFinder.find_spec(name, path)
        spec.loader = Loader(name, spec.origin)
        return spec
