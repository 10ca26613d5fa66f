"""The machines and hidden flags under which LLVM's own tests run each pass.

A cost model declines most small programs. These flags overrule it, or choose among a pass's
strategies. None of them lets a pass assume what it has not proved.
"""

from collections.abc import Mapping
from dataclasses import dataclass

_X86 = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
_AARCH64 = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"


@dataclass(frozen=True)
class Machine:
    """Releases before 17 do not infer the datalayout from the triple, so a machine has both."""

    datalayout: str = ""
    triple: str = ""
    processors: tuple[str, ...] = ("",)
    """A batch picks one of these flags. Every release from 13 on knows each processor."""


_X86_PROCESSORS = ("x86-64-v2", "x86-64-v3", "x86-64-v3", "x86-64-v4", "znver2", "skylake")
_AARCH64_PROCESSORS = ("", "", "", "-mcpu=cortex-a57", "-mcpu=neoverse-n1", "-mattr=+sve")
MACHINES = (
    *(Machine(), Machine(), Machine("e-n8:16:32:64"), Machine("E-n32:64")),
    *[Machine(_X86, "x86_64-unknown-linux-gnu", ("", "", *(f"-mcpu={p}" for p in _X86_PROCESSORS)))]
    * 3,
    Machine(_AARCH64, "aarch64-unknown-linux-gnu", _AARCH64_PROCESSORS),
)
NEEDS_COSTS = r"slp-|loop-vectorize|vector-combine|load-store-vec|loop-reduce"
"""These passes do next to nothing unless a triple gives them a cost model."""


def _values(name: str, *values: object, absent: int = 1) -> tuple[str, ...]:
    """Returns the spellings of one flag to pick from, of which `absent` leave it out."""
    return ("",) * absent + tuple(f"-{name}={value}" for value in values)


def _switch(name: str, one_in: int) -> tuple[str, ...]:
    return ("",) * (one_in - 1) + (f"-{name}",)


FLAGS_BY_PASS: Mapping[str, tuple[tuple[str, ...], ...]] = {
    "loop-vectorize": (
        _values("force-vector-width", 2, 4, 4, 4, 8, 1, absent=3),
        _values("force-vector-interleave", 1, 1, 2, 2, 3, absent=2),
        # Without this, a forced width also lets the pass reorder floating-point sums.
        _values("hints-allow-reordering", "false", "false", "false"),
        _values(
            "prefer-predicate-over-epilogue",
            *("predicate-else-scalar-epilogue", "predicate-dont-vectorize"),
            absent=6,
        ),
        _values("force-tail-folding-style", "data", "data-without-lane-mask", absent=10),
        _values("epilogue-vectorization-force-VF", 2, absent=5),
        _switch("enable-interleaved-mem-accesses", 2),
        _switch("enable-masked-interleaved-mem-accesses", 4),
        _switch("enable-early-exit-vectorization", 2),
        _switch("prefer-inloop-reductions", 4),
        _switch("prefer-predicated-reduction-select", 6),
        _switch("force-ordered-reductions", 3),
        _switch("force-widen-divrem-via-safe-divisor", 6),
        _switch("vectorizer-maximize-bandwidth", 8),
    ),
    "slp-vectorizer": (
        _values("slp-threshold", -5, -20, -100, -99999, -99999, absent=2),
        _switch("slp-vectorize-non-power-of-2", 5),
        _switch("slp-vectorize-hor-store", 8),
        _values("slp-min-reg-size", 16, 32, absent=6),
    ),
    "loop-interchange": (
        _values("cache-line-size", 64, 64),
        _values("loop-interchange-threshold", -1000, -1000),
        _values("loop-interchange-profitabilities", *("ignore",) * 4, "vectorize"),
    ),
    "loop-unroll-and-jam": (
        _switch("allow-unroll-and-jam", 1),
        _values("unroll-and-jam-count", 2, 2, 3, 4, absent=0),
    ),
    "loop-distribute": (
        _switch("enable-loop-distribute", 1),
        _switch("loop-distribute-non-if-convertible", 4),
    ),
    "loop-fusion": (_values("loop-fusion-peel-max-count", 3, absent=2),),
    "loop-flatten": (
        _values("loop-flatten-cost-threshold", 6, 20),
        _values("loop-flatten-widen-iv", "false", absent=2),
    ),
    "loop-unroll": (
        _switch("unroll-runtime", 2),
        _switch("unroll-allow-partial", 3),
        # opt refuses to have both.
        _values("unroll-count", 2, 3, 4, absent=3) + _values("unroll-peel-count", 1, 2, absent=3),
        _values("unroll-runtime-epilog", "true", "false", absent=2),
        _switch("unroll-runtime-multi-exit", 3),
    ),
    "indvars": (_values("replexitval", "always", "noharduse", absent=3),),
    "irce": (_switch("irce-skip-profitability-checks", 1),),
    "licm": (_switch("licm-control-flow-hoisting", 6),),
    "simple-loop-unswitch": (_switch("enable-nontrivial-unswitch", 2),),
    "dfa-jump-threading": (_values("dfa-cost-threshold", 200, 1000),),
    "jump-threading": (_values("jump-threading-threshold", 20, absent=3),),
    "simplifycfg": (
        *(_switch(name, 3) for name in ("hoist-common-insts", "sink-common-insts")),
        *(
            _switch(name, 3)
            for name in ("switch-to-lookup", "switch-range-to-icmp", "forward-switch-cond")
        ),
        _values("phi-node-folding-threshold", 8, absent=3),
    ),
    "ipsccp": (_switch("force-specialization", 3),),
    "chr": (_switch("force-chr", 1),),
}
"""This maps the name of a pass to its flags. A batch picks one spelling of each."""
