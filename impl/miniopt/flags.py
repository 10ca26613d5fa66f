"""Reads the values of opt's flags, from `PassContext.flags`. A bad value is a `UsageError`."""

import math
from collections.abc import Mapping

from miniopt.context import UsageError


def switch(flags: Mapping[str, str], name: str, default: bool = False) -> bool:
    text = flags.get(name, str(default)).lower()
    if text not in ("true", "1", "false", "0"):
        raise UsageError(f"-{name} takes true or false, not '{flags[name]}'")
    return text in ("true", "1")


def unsigned(flags: Mapping[str, str], name: str, default: int) -> int:
    text = flags.get(name, str(default))
    if not text.isdecimal() or len(text) > 10 or int(text) >> 32:
        raise UsageError(f"-{name} takes a whole number from 0 to {2**32 - 1}, not '{text}'")
    return int(text)


def real(flags: Mapping[str, str], name: str, default: float) -> float:
    try:
        if math.isfinite(value := float(flags.get(name, default))):
            return value
    except ValueError:
        pass
    raise UsageError(f"-{name} takes a finite number, not '{flags[name]}'")
