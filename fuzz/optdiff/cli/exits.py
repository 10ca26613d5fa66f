"""The exit codes that every command shares."""

from enum import IntEnum


class Exit(IntEnum):
    CLEAN = 0
    FINDING = 1
    USAGE = 2
    UNDECIDED = 3
    INTERRUPTED = 130
