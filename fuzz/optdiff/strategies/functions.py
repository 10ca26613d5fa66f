"""The two ends of a function: its parameters, and its return."""

from optdiff.strategies import memory
from optdiff.strategies.choices import Choices
from optdiff.strategies.draft import Signature, Unit
from optdiff.strategies.emitter import Emitter, Style
from optdiff.strategies.scalars import range_attribute

EXHAUSTIVE_BITS = 12  # up to here, the oracle tries every input


def open_function(choices: Choices, unit: Unit, style: Style, promises: bool = True) -> Emitter:
    """An emitter in the entry block, with one to four parameters in scope.

    Without `promises`, they have no attributes that a caller could break.
    """
    e = Emitter(choices, unit, style)
    widths = [style.widths[0], *(e.width() for _ in range(choices.pick((1, 0, 1, 1, 2, 2))))]
    if choices.chance(0.25):
        widths.append(1)
    if style.narrow:
        widths = _narrowed(widths)
    for width in widths:
        if promises and style.annotated and width > 3 and choices.chance(0.2):
            # Without noundef, the values outside the range are poison rather than UB.
            e.argument(width, range_attribute(e, width)).risky = True
        else:
            e.argument(width, "noundef" if promises and choices.chance(0.3) else "")
    return e


def _narrowed(widths: list[int]) -> list[int]:
    """The first of `widths` that fit, the last of them cut short."""
    kept: list[int] = []
    for width in widths:
        if room := min(width, 8, EXHAUSTIVE_BITS - sum(kept)):
            kept.append(room)
    return kept


def close_function(e: Emitter, name: str, linkage: str = "", attributes: str = "") -> Signature:
    """Returns all that is still unused, and adds the function to the emitter's unit."""
    memory.read_back(e)
    e.ret((e.settle(0) or [e.value()])[0])
    width = max(value.width for _, value in e.returns)
    for block, value in e.returns:
        e.block = block
        if value.width < width:
            value = e.cast("zext", value, width)
        block.lines.append(f"ret {value}")
    e.blocks[0].lines[:0] = e.prologue
    parameters = ", ".join([text for text, _ in (*e.parameters, *e.pointers)])
    header = " ".join(
        filter(None, ("define", linkage, f"i{width} @{name}({parameters})", attributes))
    )
    body = "\n".join([block.render() for block in e.blocks])
    for block in e.blocks:
        block.release()
    e.unit.definitions.append(f"{header} {{\n{body}\n}}")
    widths = tuple(width for _, width in e.parameters)
    return Signature(name, width, widths, tuple(region for _, region in e.pointers))
