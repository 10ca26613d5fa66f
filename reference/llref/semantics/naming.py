"""Inputs by name, as they are stored and shown, and their translation to and from assignments.

| Name | Value |
|---|---|
| `x`, `v[2]` | An argument, or a scalar of one. A pointer is a code (see `operations.draws`) |
| `*%p+8`, `*#5-4`, `@g+4` | What a load finds in `%p`'s object, the caller's sixth, or a global |
| `... as pointer` | The same for a load of a pointer |
| `... after event 2` | The same once the second event has overwritten the object |
| `*event 2`, `*event 2 result 0` | What the second event does, and returns |
| `*event 2 output 4096` | What it writes through its handles |
| `@f()`, `@f() behaviour` | The same for an unknown function without effects |
| `*random` | The seed of all that is not listed |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from llref.semantics.inputs import Assignment, Setting
from llref.semantics.machine import POISON, SPACE_BITS, Space
from llref.semantics.operations.draws import AS_POINTER
from llref.semantics.operations.objects import MAX_CALLER_OBJECTS, anchor, room
from llref.semantics.program import Lowered, Outside, Role
from llref.semantics.words import Number

_WORD = (1 << 64) - 1
_POINTER = " as pointer"
_MEMORY = re.compile(
    r"(\*%.+?|\*#\d{1,3}|@.+?)([-+]\d+)?( as pointer)?(?: after event (\d+))?", re.S
)
_EVENT = re.compile(r"\*event (\d+)(?: (result|output) (\d+))?( as pointer)?")
_EVENT_SPACES = {None: Space.BEHAVIOUR, "result": Space.RESULT, "output": Space.OUTPUT}
_KEY = re.compile(r'(\*(?=%)|)([%@]?(?:"[^"]*"|[-\w$.]+))(.*)', re.S)


class _Key(NamedTuple):
    """The parts of a name in an input."""

    is_memory: bool
    """Whether it names the object behind a pointer argument."""
    subject: str
    """The `%argument` or `@global` that it concerns. It is empty for events and the seed."""
    rest: str

    @staticmethod
    def parse(name: str) -> _Key:
        if (found := _KEY.fullmatch(name)) is None:
            return _Key(False, "", name)
        return _Key(bool(found[1]), "%" * (found[2][0] not in "%@") + found[2], found[3])

    def __str__(self) -> str:
        return (
            f"*{self.subject}" if self.is_memory else self.subject.removeprefix("%")
        ) + self.rest


@dataclass(frozen=True)
class Input:
    values: Mapping[str, int | None]
    """Unsigned numbers by name, where None is poison. What is left out is zero or null."""

    @property
    def arguments(self) -> dict[str, int | None]:
        """The values of the arguments and their lanes, without memory or the results of calls."""
        return {name: value for name, value in self.values.items() if name[:1] not in "*@"}

    def renamed(self, names: Callable[[str], Iterable[str]]) -> Input:
        """Renames each `%argument` and `@global` to all of its `names`. Lanes and memory follow."""
        values = {}
        for name, value in self.values.items():
            key = _Key.parse(name)
            for subject in names(key.subject) if key.subject else [""]:
                values[str(key._replace(subject=subject))] = value
        return Input(values)

    def to_json(self) -> dict[str, Any]:
        return {"values": dict(self.values)}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Input:
        values = dict(data["values"])
        if not all(value is None or isinstance(value, int) for value in values.values()):
            raise ValueError("an input holds something other than numbers and null")
        return Input(values)

    @staticmethod
    def of(lowered: Lowered, assignment: Assignment) -> Input:
        pairs = zip(lowered.parameters, assignment.values, strict=True)
        values = {p.name: value for p, value in pairs if p.role.is_argument or value}
        for setting in assignment.settings:
            if name := _name_of(lowered.outside, setting):
                values[name] = None if setting.state & POISON else setting.value
        return Input(values)

    def assignment(self, lowered: Lowered) -> Assignment:
        """Leaves out the names that mean nothing to these programs."""
        rest, values = dict(self.values), []
        for parameter in lowered.parameters:
            value = 0 if parameter.role is Role.SETTINGS else rest.pop(parameter.name, 0)
            value = value if parameter.role.is_argument else value or 0
            values.append(value and value & (1 << parameter.width) - 1)
        settings = [
            Setting(*place, (value or 0) & _WORD, POISON * (value is None))
            for name, value in rest.items()
            if (place := _place_of(lowered.outside, name))
        ]
        return Assignment(values, settings)


def anchor_of(outside: Outside, index: int) -> int:
    """Gives the address from which offsets in one of the caller's objects count."""
    address = anchor(Number(outside.address_bytes, 64), Number(index, 64))
    assert isinstance(address, Number)
    return address.value


def _origins(outside: Outside) -> dict[str, int]:
    owned = {f"*%{name}": anchor_of(outside, index) for index, name in enumerate(outside.owners)}
    return dict(outside.globals[number - 1] for number in outside.visible) | owned


def _locate(outside: Outside, address: int) -> tuple[str, int] | None:
    """Gives the name of the visible object that an address is in, and the offset."""
    reach = room(Number(outside.address_bytes, 64))
    assert isinstance(reach, Number)
    first, lower = (
        anchor_of(outside, 0) - reach.value,
        address & (1 << 8 * outside.address_bytes - 1) - 1,
    )
    if lower >= first:
        index = (lower - first) // (2 * reach.value)
        name = f"*%{outside.owners[index]}" if index < len(outside.owners) else f"*#{index}"
        return name, address - anchor_of(outside, index)
    below = [(start, name) for name, start in _origins(outside).items() if start <= address]
    return (max(below)[1], address - max(below)[0]) if below else None


def _name_of(outside: Outside, setting: Setting) -> str | None:
    event, kind = divmod(setting.space, 1 << SPACE_BITS)
    pointer, space = _POINTER * bool(kind & AS_POINTER), kind & ~AS_POINTER
    if space != Space.INITIAL:
        word = next(word for word, known in _EVENT_SPACES.items() if known == space)
        return f"*event {event}" + f" {word} {setting.key}" * bool(word) + pointer
    if (found := _locate(outside, setting.key)) is None:
        return None
    name, offset = found
    return name + f"{offset:+}" * bool(offset) + pointer + f" after event {event}" * bool(event)


def _place_of(outside: Outside, name: str) -> tuple[int, int] | None:
    """Gives the space and the key of a draw."""
    if found := _EVENT.fullmatch(name):
        event, space, key, pointer = found[1], _EVENT_SPACES[found[2]], int(found[3] or 0), found[4]
    elif found := _MEMORY.fullmatch(name):
        origin = _origins(outside).get(found[1])
        if found[1].startswith("*#") and int(found[1][2:]) < MAX_CALLER_OBJECTS:
            origin = anchor_of(outside, int(found[1][2:]))
        if origin is None:
            return None
        event, space, key, pointer = found[4], Space.INITIAL, origin + int(found[2] or 0), found[3]
    else:
        return None
    return (int(event or 0) << SPACE_BITS | space | AS_POINTER * bool(pointer)) & _WORD, key & _WORD
