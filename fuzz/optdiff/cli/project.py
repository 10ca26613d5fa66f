"""Defaults for options, from `[tool.optdiff]` in the nearest pyproject.toml.

Its keys are the options of `fuzz`. `[tool.optdiff.fuzz]` and `[tool.optdiff.nightly]` hold keys
for that command alone. Other commands take the keys that say where things are.
"""

import difflib
import tomllib
from pathlib import Path
from typing import Any

import click

from miniopt.context import UsageError

_CAMPAIGNS = ("fuzz", "nightly")
_SHARED = ("opt", "timeout", "memory", "offline", "plugin", "corpus", "out")
_OWN_OUT = ("check", "generate")  # their --out is no run's
_BUDGETS = ("time", "cases")
_PER_RUN = ("resume", "json")


def project_defaults(name: str, command: click.Command) -> dict[str, Any]:
    """A `default_map` for the subcommand of this name."""
    path, table = _nearest_table()
    own = {campaign: table.pop(campaign, {}) for campaign in _CAMPAIGNS}.get(name, {})
    if not isinstance(own, dict):
        raise UsageError(f"{path}: tool.optdiff.{name} must be a table")
    if own.keys() & _BUDGETS:
        table = {key: value for key, value in table.items() if key not in _BUDGETS}
    parameters = {_key(p): p for p in command.params if _key(p) not in _PER_RUN}
    if name not in _CAMPAIGNS:
        shared = {*_SHARED} - ({"out"} if name in _OWN_OUT else set())
        table = {key: table[key] for key in table.keys() & shared & parameters.keys()}
    defaults = {}
    for key, value in (table | own).items():
        if key not in parameters:
            close = difflib.get_close_matches(key, parameters, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise UsageError(f"{path}: [tool.optdiff] has no setting {key}{hint}")
        try:
            defaults[str(parameters[key].name)] = _checked(parameters[key], value, path.parent)
        except click.BadParameter as error:
            raise UsageError(f"{path}: [tool.optdiff] {key}: {error.message}") from None
    return defaults


def _nearest_table() -> tuple[Path, dict[str, Any]]:
    paths = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    path = next((path for path in paths if path.is_file()), None)
    # A project that does not use optdiff may be as broken as it likes.
    if path is None or b"optdiff" not in path.read_bytes():
        return Path(), {}
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return path, dict(document.get("tool", {}).get("optdiff", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}: {error}") from None


def _key(parameter: click.Parameter) -> str:
    return max(parameter.opts, key=len).removeprefix("--")


def _checked(parameter: click.Parameter, value: object, folder: Path) -> object:
    """As it would be typed, with a path taken from the file's folder."""
    repeats = parameter.multiple or parameter.nargs == -1
    words = []
    for item in value if isinstance(value, list) and repeats else [value]:
        if isinstance(item, list | dict):
            raise click.BadParameter("takes one value" + (" or a list of them" if repeats else ""))
        word = str(item)
        names_a_binary = parameter.name in ("opt", "baseline") and "/" in word
        if isinstance(parameter.type, click.Path) or names_a_binary:
            word = str(folder / Path(word).expanduser())
        parameter.type.convert(word, parameter, None)
        words.append(word)
    return words if repeats else words[0]
