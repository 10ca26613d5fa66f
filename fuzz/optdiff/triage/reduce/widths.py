"""Changes a type throughout a module. The text is rewritten, since a type occurs everywhere."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from miniopt.ir import (
    FLOAT_WIDTHS,
    Cast,
    ConstantAggregate,
    ConstantInt,
    ConstantText,
    ExtractElement,
    FloatType,
    InsertElement,
    IntType,
    Module,
    ShuffleVector,
    Value,
    VectorType,
    constant_int,
    lanes_of,
    parse_module,
    print_module,
)
from optdiff.triage.reduce.canonical import (
    PLAIN_FLOAT,
    WIDTH_ORDER,
    values_of,
    width_rank,
    widths_of,
)
from optdiff.triage.reduce.constants import PLAIN_NUMBERS, number
from optdiff.triage.signatures.focus import instructions

_FLOAT = "(?:half|b?float|double)"
_LANE = rf"(?:i\d+|{_FLOAT})"
_VECTOR_REWRITES = (
    (rf"splat \({_LANE} (\S+)\)", r"\1"),
    (rf"<{_LANE} ([-+.\w]+)(?:, {_LANE} [-+.\w]+)*>", r"\1"),
    (r"<\d+ x (i\d+)> zeroinitializer", r"\1 0"),
    (r"(<\d+ x i\d+> %\S+), zeroinitializer", r"\1, 0"),
    (r"= extractelement <\d+ x (i\d+)> (\S+), .*", r"= add \1 \2, 0"),
    (r"= insertelement <\d+ x i\d+> \S+, (i\d+ \S+), .*", r"= add \1, 0"),
    (r"= shufflevector <\d+ x (i\d+)> (\S+), .*", r"= add \1 \2, 0"),
    (rf"= (?:extractelement|shufflevector) <\d+ x ({_FLOAT})> (\S+), .*", r"= freeze \1 \2"),
    (rf"= insertelement <\d+ x {_FLOAT}> \S+, ({_FLOAT} \S+), .*", r"= freeze \1"),
    (rf"<\d+ x ({_FLOAT})> zeroinitializer", r"\1 0.0"),
    (rf"(<\d+ x {_FLOAT}> %\S+), zeroinitializer", r"\1, 0.0"),
    (rf"<\d+ x ({_LANE}|ptr)>", r"\1"),
    (r"\.v\d+((?:i|b?f)\d+)\b", r".\1"),
)


def type_changes(module: Module) -> Iterator[Callable[[Module], None]]:
    """Yields each change to a plainer type: fewer lanes, a preferred width, or `float`."""
    types = {value.type for value in values_of(module)}
    if counts := {type.count for type in types if isinstance(type, VectorType)}:
        yield drop_lanes
    for count in sorted(counts, reverse=True):
        fewer = sorted(new for new in {2, 3, count // 2} if 1 < new < count)
        yield from (partial(set_lanes, count, new) for new in fewer)
    for old in sorted(widths_of(module) - {1}, reverse=True):  # conditions stay i1
        preferred = (new for new in WIDTH_ORDER if width_rank(new) < width_rank(old))
        yield from (partial(set_width, old, new) for new in preferred)
    floats = {type.scalar for type in types if isinstance(type.scalar, FloatType)} - {PLAIN_FLOAT}
    yield from (partial(use_float, type) for type in sorted(floats, key=str))


def set_width(old: int, new: int, module: Module) -> None:
    """Changes one integer type to another. A constant that is tied to the width follows it."""
    landmarks = {old - 1: new - 1, old: new}
    for offset in (-1, 0, 1, 2):
        landmarks[((1 << old - 1) + offset) % (1 << old)] = (1 << new - 1) + offset
    for function in module.definitions if new < old else ():
        for instruction in function.instructions():
            for index, value in enumerate(instruction.operands):
                if isinstance(value, ConstantInt) and value.type.width == old:
                    scaled = constant_int(new, landmarks.get(value.value, value.value))
                    instruction.set_operand(index, constant_int(old, scaled.signed))
    _rewrite(module, lambda line: re.sub(rf"(?<![%@\w])i{old}\b", f"i{new}", line))


def use_float(old: FloatType, module: Module) -> None:
    """Changes a floating-point type to `float`. That fails on a constant that is not plain."""
    spellings = {
        _literal(number(old, value)): _literal(number(PLAIN_FLOAT, value))
        for value in PLAIN_NUMBERS
    }
    spellings |= {old.name: "float"}
    suffix = "bf16" if old.name == "bfloat" else f"f{FLOAT_WIDTHS[old.name]}"

    def changed(line: str) -> str:
        line = re.sub(rf"(\.(?:v\d+)?){suffix}\b", r"\1f32", line)
        return re.sub(r"[-+%@.\w]+", lambda word: spellings.get(word[0], word[0]), line)

    _rewrite(module, changed)


def _literal(value: Value) -> str:
    assert isinstance(value, ConstantText)
    return value.text


def _mend(cast: Cast) -> None:
    """Removes or reverses a cast that a change of type has made invalid."""
    source, result = cast.source.type.scalar, cast.type.scalar
    if cast.opcode == "bitcast":
        return
    if source is result:
        cast.replace_all_uses_with(cast.source)
        cast.erase()
    elif isinstance(source, IntType) and isinstance(result, IntType):
        is_reversed = (source.width > result.width) != (cast.opcode == "trunc")
        if is_reversed:
            cast.opcode, cast.flags = "zext" if cast.opcode == "trunc" else "trunc", frozenset()


def set_lanes(old: int, new: int, module: Module) -> None:
    """Shortens the vectors of one length. The number of a lane that is lost wraps around."""

    def wrapped(index: Value) -> Value:
        if not isinstance(index, ConstantInt):
            return index
        return constant_int(index.type, index.value // old * new + index.value % old % new)

    for item in instructions(module):
        source = item.operands[0].type if item.operands else None
        if not isinstance(source, VectorType) or source.count != old:
            continue
        if isinstance(item, ExtractElement | InsertElement):
            item.set_operand(len(item.operands) - 1, wrapped(item.operands[-1]))
        elif isinstance(item, ShuffleVector) and (lanes := lanes_of(item.mask)):
            item.mask = ConstantAggregate(item.mask.type, tuple(map(wrapped, lanes)))  # type: ignore[arg-type]

    def shortened(constant: re.Match[str]) -> str:
        lanes = constant[1].split(", ")
        return f"<{', '.join(lanes[:new])}>" if len(lanes) == old else constant[0]

    def changed(line: str) -> str:
        line = re.sub(rf"(?<=\.v){old}(?=[ibfp])|\b{old}(?= x \w+>)", str(new), line)
        return re.sub(rf"<((?:{_LANE}|ptr) [^<>]*)>", shortened, line)

    _rewrite(module, changed)


def drop_lanes(module: Module) -> None:
    """Makes every vector of integers or floats its first lane."""

    def scalar(line: str) -> str:
        for pattern, replacement in _VECTOR_REWRITES:
            line = re.sub(pattern, replacement, line)
        return line

    _rewrite(module, scalar)


def _rewrite(module: Module, change: Callable[[str], str]) -> None:
    lines: list[str] = []
    for line in print_module(module).splitlines():
        line = line if line.startswith("target ") or '!{!"' in line else change(line)
        if not (line.startswith("declare ") and line in lines):
            lines.append(line)
    vars(module).update(vars(parse_module("\n".join(lines) + "\n")))
    for item in module.globals.values():
        item.module = module
    for cast in [item for item in instructions(module) if isinstance(item, Cast)]:
        _mend(cast)
