"""Lists the intrinsics whose calls may be given other types, or turned into one another.

LLVM's parser may abort on a call with a signature that its intrinsic does not have, so no other
intrinsic's call is ever changed in either way.
"""

from collections.abc import Sequence

from miniopt.ir import IntType, Type, VectorType

_EXTREMA = ("umin", "umax", "smin", "smax")
_REDUCTIONS = ("add", "mul", "and", "or", "xor", *_EXTREMA)
FAMILIES = (
    (*_EXTREMA, *(f"{sign}{name}.sat" for name in ("add", "sub", "shl") for sign in "us")),
    ("abs", "ctlz", "cttz"),
    ("ctpop", "bitreverse"),
    ("fshl", "fshr"),
    ("scmp", "ucmp"),
    tuple(f"{sign}{name}.with.overflow" for name in ("add", "sub", "mul") for sign in "us"),
    ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "copysign"),
    ("fabs", "sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"),
    ("fma", "fmuladd"),
    ("fptoui.sat", "fptosi.sat"),
    tuple(f"vector.reduce.{name}" for name in _REDUCTIONS),
    tuple(f"vector.reduce.{name}" for name in ("fmin", "fmax", "fminimum", "fmaximum")),
    ("vector.reduce.fadd", "vector.reduce.fmul"),
)
"""The members of a family take the same operands."""
_OVERLOADED = frozenset(
    {"is.fpclass", "canonicalize", "ldexp", "vector.reverse", "bswap"}
    | {name for family in FAMILIES for name in family}
)


def takes(name: str, types: Sequence[Type]) -> bool:
    """Tells whether a call is valid after a consistent change of its types, the result's first."""
    lane = types[0].scalar
    width = lane.width if isinstance(lane, IntType) else 0
    if name == "bswap":
        return width % 16 == 0
    if name in ("scmp", "ucmp"):
        return width >= 2
    if name.startswith("vector."):
        return name in _OVERLOADED and isinstance(types[-1], VectorType)
    return name in _OVERLOADED
