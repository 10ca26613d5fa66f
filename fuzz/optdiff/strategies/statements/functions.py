"""Writes the two ends of a function: its parameters and its return."""

from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Signature, Unit, Val
from optdiff.strategies.core.style import Style
from optdiff.strategies.core.types import POINTEE_BYTES, Kind, Type, integer
from optdiff.strategies.statements import floats, integers, memory

EXHAUSTIVE_BITS = 12  # up to here, the oracle tries every input


def open_function(
    choices: Choices, unit: Unit, style: Style[Emitter], is_helper: bool = False
) -> Emitter:
    """Returns an emitter at the start of a new function, whose first parameter is an integer."""
    e = Emitter(choices, unit, style)
    e.is_helper = is_helper
    widths = [style.widths[0], *(e.width() for _ in range(choices.pick((1, 0, 1, 1, 2, 2))))]
    if choices.chance(0.25):
        widths.append(1)
    if style.narrow:
        widths = _narrowed(widths)
    for width in widths:
        add_parameter(e, integer(width))
    if style.other_types and not style.narrow:
        for _ in range(choices.between(1, 3) - is_helper):
            add_parameter(e, choices.pick(style.other_types))
    return e


def _narrowed(widths: list[int]) -> list[int]:
    """Keeps as many of `widths` as fit in `EXHAUSTIVE_BITS`, shortening the last of them."""
    kept: list[int] = []
    for width in widths:
        if room := min(width, 8, EXHAUSTIVE_BITS - sum(kept)):
            kept.append(room)
    return kept


def add_parameter(e: Emitter, type: Type) -> Val:
    """Adds a parameter with attributes. A helper's have none whose violation would be UB."""
    if type.kind is Kind.POINTER:
        return e.argument(type, e.choices.pick(("", f"dereferenceable({POINTEE_BYTES})")))
    # The first parameter of a helper stays safe to branch on.
    if e.style.annotated and (e.parameters or not e.is_helper) and e.choices.chance(0.2):
        claim = value_attribute(e, type)
        value = e.argument(type, claim)
        value.risky = bool(claim)
        return value
    return e.argument(type, "noundef" if not e.is_helper and e.choices.chance(0.3) else "")


def value_attribute(e: Emitter, type: Type) -> str:
    """Draws an attribute that makes some values of `type` poison, if there is one for that type."""
    if type.kind is Kind.FLOAT:
        return floats.class_attribute(e)
    return (
        integers.range_attribute(e, type.bits)
        if type.kind is Kind.INTEGER and type.bits > 3
        else ""
    )


def close_function(e: Emitter, name: str, linkage: str = "", attributes: str = "") -> Signature:
    """Makes the return value depend on all unused values, and adds the function to the unit."""
    memory.read_back(e)
    for _, parameter in e.parameters:  # to store an input as it came would show nothing
        parameter.used |= bool(e.style.observe or parameter.type.lanes or not parameter.width)
    # If every value has been shown, one more use after a loop would only stop loop passes.
    last = (e.settle(0, any_type=not e.returns) or [e.scope[0] if e.style.observe else e.value()])[
        0
    ]
    e.ret(e.convert(last, 32) if last.type.kind is Kind.POINTER else last)  # it might dangle
    return finish_function(e, name, linkage, attributes)


def finish_function(e: Emitter, name: str, linkage: str = "", attributes: str = "") -> Signature:
    """Adds the function to the unit, once every path has its `Emitter.ret`."""
    result = max((value for _, value in e.returns), key=lambda value: value.width).type
    for block, value in e.returns:
        e.block = block
        if value.type is not result:
            value = e.cast("zext", value, result)
        block.lines.append(f"ret {value}")
    e.blocks[0].lines[:0] = e.prologue
    parameters = ", ".join([text for text, _ in (*e.parameters, *e.pointers)])
    header = " ".join(
        filter(None, ("define", linkage, f"{result} @{name}({parameters})", attributes))
    )
    body = "\n".join([block.render() for block in e.blocks])
    for block in e.blocks:
        block.release()
    e.unit.definitions.append(f"{header} {{\n{body}\n}}")
    types = tuple(value.type for _, value in e.parameters)
    return Signature(name, result, types, tuple(region for _, region in e.pointers))
