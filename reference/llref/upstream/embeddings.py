"""Reads the vectors that `opt -passes='print<ir2vec>'` prints."""

import re
from dataclasses import dataclass

_SECTION = re.compile(r"^IR2Vec embeddings for function ", re.MULTILINE)
_NUMBERS = re.compile(r"(?:-?(?:\d+\.\d+|inf|nan) +)+")


@dataclass(frozen=True)
class PrintedVectors:
    """Of one function, in layout order. A vector is its numbers as printed, a space apart."""

    function: str
    blocks: tuple[str, ...]
    instructions: tuple[str, ...]


def read_embeddings(printed: str) -> list[PrintedVectors]:
    """An entry for each function that has blocks, in the module's order."""
    found = []
    for section in _SECTION.split(printed)[1:]:
        head, _, rest = section.partition("\nBasic block vectors:\n")
        blocks, _, instructions = rest.partition("Instruction vectors:\n")
        if blocks:
            function = read_vector(head)
            found.append(PrintedVectors(function, _vectors(blocks), _vectors(instructions)))
    return found


def read_vector(text: str) -> str:
    """The one vector in the text."""
    return "".join(_vectors(text))


def _vectors(text: str) -> tuple[str, ...]:
    """Those that end a line. An instruction's own brackets hold more than numbers."""
    tails = (line[:-1].rpartition(" [ ")[2] for line in text.split("\n") if line.endswith(" ]"))
    return tuple(
        tail.replace("-0.00 ", "0.00 ").replace("-nan", "nan").replace("  ", " ").rstrip()
        for tail in tails
        if _NUMBERS.fullmatch(tail)
    )
