"""Makes a target of any `-passes=` pipeline.

It has no twin, so opt is checked against its input.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from llref.upstream import Opt
from miniopt.context import UsageError
from miniopt.ir.dialect import Dialect
from optdiff.model.setup import Setup
from optdiff.targets.transform import TransformTarget

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_INSTCOMBINE = re.compile(r"(?<![-\w<])instcombine(?:<([^>]*)>)?(?![-\w])")
_NO_FIXPOINT = "no-verify-fixpoint"
_FIXPOINT_SINCE = 18
# opt runs these only for a machine.
_BACK_END = re.compile(
    r"codegenprepare|typepromotion|select-optimize|expand-(?:memcmp|large|fp|ir)|interleaved-"
)
_PREREQUISITES = {"codegenprepare": "require<profile-summary>,function(codegenprepare)"}


class PipelineTarget(TransformTarget):
    has_twin = False

    def __init__(self, passes: str) -> None:
        if not passes.strip():
            raise UsageError("the pipeline is empty; name a pass, such as instcombine")
        self.name, self.passes = passes, _PREREQUISITES.get(passes, passes)
        self._needs_triple = bool(_BACK_END.search(passes))
        # These look for likeness between functions, and would find it between cases.
        self.shares_module = not re.search("iroutliner|mergefunc|merge-func", passes)

    def varied_setups(self, dialect: Dialect) -> SearchStrategy[Setup]:
        from optdiff.strategies.passes import pipelines

        return pipelines.setups(self.setup(dialect), dialect, self._needs_triple)

    def missing_from(self, opt: Opt) -> str | None:
        triple = "x86_64-unknown-linux-gnu" * self._needs_triple
        return self.setup(opt.dialect).refusal_by(opt, triple)

    def programs(self, setup: Setup, dialect: Dialect) -> SearchStrategy[str]:
        from optdiff.strategies.passes import pipelines

        return pipelines.programs_for(self.passes, dialect)

    def respell(self, setup: Setup, dialect: Dialect) -> Setup:
        """Turns off instcombine's fixpoint check, since needing a second round is no
        miscompilation.
        """

        def spelled(found: re.Match[str]) -> str:
            options = [
                word for word in (found[1] or "").split(";") if word not in ("", _NO_FIXPOINT)
            ]
            if dialect.major >= _FIXPOINT_SINCE and "verify-fixpoint" not in options:
                options.append(_NO_FIXPOINT)
            return f"instcombine<{';'.join(options)}>" if options else "instcombine"

        passes = _INSTCOMBINE.sub(spelled, setup.passes)
        if passes != setup.passes:
            setup = setup.with_flags(f"-passes={passes}")
        return super().respell(setup, dialect)
