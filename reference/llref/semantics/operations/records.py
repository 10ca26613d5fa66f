"""Rows of the machine's tables, with named fields."""

from __future__ import annotations

from typing import ClassVar, overload

from llref.semantics.machine import Machine, Table
from llref.semantics.words import Word


class Field:
    """One cell of a record. Reading it loads from the table, and assigning to it stores."""

    index: int

    def __set_name__(self, owner: type[Record], name: str) -> None:
        self.index = owner.size
        owner.size += 1

    @overload
    def __get__(self, record: None, owner: type) -> Field: ...

    @overload
    def __get__(self, record: Record, owner: type) -> Word: ...

    def __get__(self, record: Record | None, owner: type) -> Word | Field:
        if record is None:
            return self
        return record.machine.load(record.table, record.first_cell, self.index)

    def __set__(self, record: Record, value: Word | int) -> None:
        record.machine.store(
            record.table, record.first_cell, record.first_cell.like(value), self.index
        )


class Record:
    """The row of a table that has this number. A subclass lists its fields."""

    table: ClassVar[Table]
    size: ClassVar[int] = 0

    def __init__(self, m: Machine, number: Word | int) -> None:
        self.machine = m
        self.number = m.constant(number) if isinstance(number, int) else m.settle(number)
        self.first_cell = self.number * self.size


class Header(Record):
    """The first cells of a program's image, which say where its other parts are."""

    table = Table.IMAGE
    global_count = Field()
    globals = Field()
    """Where the `GLOBAL_FIELDS` of the first global are."""
    visible_count = Field()
    visibles = Field()
    """Where the numbers of the globals that the caller may point at are."""
    constant_count = Field()
    constants = Field()
    """Where the integers that the programs mention are."""
    floats = Field()
    """Where the floats that the outside supplies are, in a table for each format."""
    pointer_bytes = Field()
    address_bytes = Field()
    """How many of a pointer's bytes an index can change."""
    big_endian = Field()
    alignment = Field()
    """The greatest alignment that the source asks of the caller's pointers."""
    owned_objects = Field()
    """How many of the caller's objects belong to a parameter of the input."""


def header(m: Machine) -> Header:
    return Header(m, 0)
