"""Where LLVM 22 states a false count, and the twin does not."""

from enum import StrEnum


class Departure(StrEnum):
    COUNT_DOWN = "count-down-overflows"
    FALLING_BOUND = "falling-bound-wraps"
    BORROWED_FLAG = "borrowed-wrap-flag"


REASONS = {
    Departure.COUNT_DOWN: "rounding its distance up may overflow",
    Departure.FALLING_BOUND: "its falling bound may wrap before the two meet",
    Departure.BORROWED_FLAG: "two of its recurrences have one shape but not the same flags",
}
