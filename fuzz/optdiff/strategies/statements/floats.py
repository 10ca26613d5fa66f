"""Operations on floats and on vectors of floats, and the statement that applies them."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import DOUBLE, FLOAT, HALF, Kind, Type, integer

ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "fadd", "fmul", "frem")
EXTREMES = ("minnum", "maxnum", "minimum", "maximum", "copysign")
SIGNS = ("fneg", "fabs")
ROUNDINGS = ("floor", "ceil", "trunc.fp", "rint", "round", "roundeven", "sqrt", "canonicalize")
FUSED = ("fma", "fmuladd")
ACCUMULATING = ("fadd", "fadd", "fadd", "fmul", "fsub", *EXTREMES[:4])
_FAMILIES = (ARITHMETIC, EXTREMES, SIGNS, ROUNDINGS, FUSED)
SIBLINGS = {name: family for family in _FAMILIES for name in family}
"""This maps each operation that `operate` knows to those that can stand in its place."""

_RELATIONS = ("eq", "ne", "lt", "gt", "le", "ge")
PREDICATES = (*(order + relation for order in "ou" for relation in _RELATIONS), "ord", "uno")
_NAN, _INFINITE, _ZERO, _SUBNORMAL, _NEGATIVE, _POSITIVE = 0x3, 0x204, 0x60, 0x90, 0x3C, 0x3C0
_CLASSES = (_NAN, _NAN, _INFINITE, _ZERO, _SUBNORMAL, _NEGATIVE, _POSITIVE, 0x20, 0x40, 0x4, 0x200)
_ALL_CLASSES = 0x3FF
_EXCLUDED_CLASSES = (
    "nan",
    "inf",
    "nan inf",
    "nzero",
    "zero",
    "ninf nnorm nsub nzero",
    "sub",
    "pinf",
)
_CLASS_TEST_SINCE, _CLASS_ATTRIBUTE_SINCE, _LDEXP_SINCE, _NUMBER_EXTREMES_SINCE = 15, 17, 17, 20
_CAST_FLAGS_SINCE = 20


def arity(name: str) -> int:
    return 1 if name in SIGNS or name in ROUNDINGS else 3 if name in FUSED else 2


def operate(e: Emitter, name: str, *operands: Val, flags: str | None = None) -> Val:
    """Applies an operation in `SIBLINGS`, by default with the program's fast-math flags."""
    first = operands[0]
    flags = e.fast_math(first.type) if flags is None else flags
    if name in ARITHMETIC:
        return e.binary(name, first, operands[1], flags)
    if name == "fneg":
        text = f"fneg {flags}{flags and ' '}{first}"
        return e.emit(first.type, text, first, risky=bool(flags), opcode=name)
    intrinsic = name.removesuffix(".fp")  # the suffix tells `llvm.trunc` from the cast
    if name in EXTREMES[2:4] and e.unit.dialect.major >= _NUMBER_EXTREMES_SINCE:
        intrinsic += e.choices.pick(("", "", "num"))
    callee = f"llvm.{intrinsic}.{first.type.suffix}"
    return e.call(callee, first.type, *operands, claim=flags, opcode=name)


def compare(e: Emitter, lhs: Val, rhs: Val, sure: bool = False) -> Val:
    return e.fcmp(e.choices.pick(PREDICATES), lhs, rhs, "" if sure else e.fast_math(lhs.type))


def classify(e: Emitter, value: Val) -> Val:
    """Emits a test of the class of `value`, such as whether it is zero or a NaN."""
    choices, type = e.choices, value.type
    if e.unit.dialect.major < _CLASS_TEST_SINCE:
        return compare(e, value, value)
    classes = choices.pick(_CLASSES) | choices.pick((0, *_CLASSES))
    mask = e.constant(32, classes ^ choices.pick((0, 0, _ALL_CLASSES)))
    return e.call(f"llvm.is.fpclass.{type.suffix}", integer(1, type.lanes), value, mask)


def class_attribute(e: Emitter) -> str:
    """Draws a `nofpclass` attribute, or returns "" for a release that has no such attribute."""
    if e.unit.dialect.major < _CLASS_ATTRIBUTE_SINCE:
        return ""
    return f"nofpclass({e.choices.pick(_EXCLUDED_CLASSES)})"


def scale(e: Emitter, value: Val, exponent: Val) -> Val:
    """Emits `ldexp`, whose exponent has as many lanes as `value`."""
    if e.unit.dialect.major < _LDEXP_SINCE:
        return operate(e, "fmul", value, e.convert(exponent, value.type))
    name = f"llvm.ldexp.{value.type.suffix}.{exponent.type.suffix}"
    return e.call(name, value.type, value, exponent, claim=e.fast_math(value.type))


def other_format(e: Emitter, type: Type) -> Type:
    """Picks a float type of another size, with the same number of lanes."""
    formats = [format for format in (FLOAT, DOUBLE, HALF) if format.bits != type.bits]
    return type.with_element(e.choices.pick(formats))


def cast_opcode(e: Emitter, given: Type, type: Type) -> str:
    """Picks a cast to or from a float type. The two types differ in kind or in size."""
    if given.kind is type.kind:
        return "fpext" if given.bits < type.bits else "fptrunc"
    if given.bits == type.bits and e.choices.chance(0.5):
        return "bitcast"
    if type.kind is Kind.FLOAT:
        return e.choices.pick(("sitofp", "uitofp"))
    return e.choices.pick(("fptosi", "fptoui")) + e.choices.pick(("", "", "", ".sat"))


def cast(e: Emitter, value: Val, type: Type, opcode: str = "") -> Val:
    """Emits the cast that `cast_opcode` gave, or else draws one."""
    opcode, dialect, flags = opcode or cast_opcode(e, value.type, type), e.unit.dialect, ""
    if opcode.endswith(".sat"):
        return e.call(f"llvm.{opcode}.{type.suffix}.{value.type.suffix}", type, value)
    if opcode in ("fpext", "fptrunc") and dialect.major >= _CAST_FLAGS_SINCE:
        flags = e.fast_math(type)
    elif opcode == "uitofp" and dialect.trunc_flags:  # its `nneg` came in the same release
        flags = e.flags("zext")
    result = e.cast(opcode, value, type, flags)
    result.risky |= opcode in ("fptosi", "fptoui")
    return result


def any_float(e: Emitter, sure: bool = False) -> Val:
    """Picks a float or a vector of floats."""
    return e.such_that(lambda type: type.kind is Kind.FLOAT, FLOAT, sure)


def statement(e: Emitter) -> Val:
    choices, first = e.choices, any_float(e)
    match choices.below(13):
        case 12:
            return whole_numbers(e)
        case 0:
            return cast(e, first, other_format(e, first.type))
        case 1:
            width = choices.pick((e.width(), first.type.bits))
            return cast(e, first, integer(width, first.type.lanes))
        case 2:
            source = e.integers()
            return cast(e, source, source.type.with_element(first.type.element))
        case 3:
            return classify(e, first)
    family = choices.pick((ARITHMETIC,) * 5 + (EXTREMES, SIGNS) * 2 + (ROUNDINGS, FUSED))
    operands = [first, *(e.partner(first) for _ in range(arity(family[0]) - 1))]
    return operate(e, choices.pick(family), *(operands[::-1] if choices.chance(0.2) else operands))


def whole_numbers(e: Emitter) -> Val:
    """Computes with floats that come from integers, and turns the result into an integer again."""
    choices, type = e.choices, any_float(e).type.element

    def term(depth: int) -> Val:
        if depth:
            name = choices.pick(("fadd", "fsub", "fmul", "fneg"))
            return operate(e, name, *(term(choices.below(depth)) for _ in range(arity(name))))
        if choices.chance(0.3):
            return e.constant(type, e.constant(e.width()).literal)
        return cast(e, e.value(), type, choices.pick(("sitofp", "uitofp")))

    if choices.chance(0.3):
        return compare(e, term(1), term(choices.below(2)))
    return cast(e, term(2), integer(e.width()), choices.pick(("fptosi", "fptoui")))
