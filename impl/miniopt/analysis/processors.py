"""The processors whose costs and tuning are known, and which of them a function is built for."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from miniopt.context import UsageError
from miniopt.ir import Function, attribute_value


class Architecture(StrEnum):
    NONE = "no target"
    X86_64 = "x86_64"
    AARCH64 = "aarch64"


@dataclass(frozen=True)
class Processor:
    architecture: Architecture
    mispredict_penalty: int
    """The penalty is in cycles."""
    features: frozenset[str]
    """These have LLVM's names. By default only those that bear on a cost or a select are listed."""


SELECT_OPT = "enable-select-opt"
PREDICTABLE_SELECT_EXPENSIVE = "predictable-select-expensive"

_BIT_COUNTS = ("popcnt", "lzcnt", "bmi")
_OUT_OF_ORDER = (SELECT_OPT, PREDICTABLE_SELECT_EXPENSIVE)
# Each CPU's mispredict penalty and features. The empty name is what a bare triple gets.
_CPUS: dict[Architecture, dict[str, tuple[int, tuple[str, ...]]]] = {
    Architecture.X86_64: {
        "": (10, ()),
        "generic": (16, ()),
        "x86-64": (16, ()),
        "x86-64-v2": (16, ("popcnt",)),
        "x86-64-v3": (16, _BIT_COUNTS),
        "x86-64-v4": (14, _BIT_COUNTS),
        "haswell": (16, _BIT_COUNTS),
        "skylake": (14, _BIT_COUNTS),
    },
    Architecture.AARCH64: {
        "": (10, (SELECT_OPT,)),
        "generic": (10, (SELECT_OPT,)),
        "neoverse-n1": (11, (*_OUT_OF_ORDER, "fullfp16")),
        "neoverse-n2": (10, (*_OUT_OF_ORDER, "sve", "fullfp16")),
        "neoverse-v1": (11, (*_OUT_OF_ORDER, "sve", "fullfp16")),
        "neoverse-v2": (10, (*_OUT_OF_ORDER, "sve", "fullfp16")),
        "cortex-a53": (9, ()),
        "apple-m1": (16, ("fullfp16",)),
    },
}
_ARCHITECTURES = {
    **dict.fromkeys(("x86_64", "amd64"), Architecture.X86_64),
    **dict.fromkeys(("aarch64", "arm64"), Architecture.AARCH64),
}


def processor_of(function: Function) -> Processor:
    """Finds the processor from the module's triple and the function's attributes.

    Raises `UsageError` if it is unknown.
    """
    cpu, tune, features = (
        attribute_value(function.attributes, name) or ""
        for name in ("target-cpu", "tune-cpu", "target-features")
    )
    return find_processor(function.module.triple, cpu, tune, features)


@lru_cache(maxsize=64)
def find_processor(triple: str, cpu: str = "", tune: str = "", features: str = "") -> Processor:
    """Looks up a processor. `features` is spelled as for `-mattr`, such as `+popcnt,-bmi`."""
    name = triple.partition("-")[0]
    if name in ("", "unknown"):
        return Processor(Architecture.NONE, 0, frozenset())
    if name not in _ARCHITECTURES:
        raise UsageError(f"no cost table for the triple '{triple}'; known: x86_64, aarch64")
    architecture = _ARCHITECTURES[name]
    processor = _listed(architecture, cpu)
    tuned = _listed(architecture, tune or cpu)
    present = set(processor.features.difference(_OUT_OF_ORDER))
    present |= tuned.features.intersection(_OUT_OF_ORDER)
    for feature in filter(None, features.split(",")):
        (present.discard if feature[0] == "-" else present.add)(feature.lstrip("+-"))
    if architecture is Architecture.X86_64:  # there these two follow the CPU, not a feature
        present.update(_OUT_OF_ORDER)
    return replace(tuned, features=frozenset(present))


def _listed(architecture: Architecture, cpu: str) -> Processor:
    cpus = _CPUS[architecture]
    if cpu not in cpus:
        known = ", ".join(filter(None, cpus))
        raise UsageError(f"unknown CPU '{cpu}' for {architecture}; known: {known}")
    penalty, features = cpus[cpu]
    return Processor(architecture, penalty, frozenset(features))
