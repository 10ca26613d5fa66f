"""The .ll files beside the tests: each has a RUN line, and states what is expected in comments."""

import re
from pathlib import Path

import support
from optdiff.case import Case
from optdiff.judge import Judge
from optdiff.targets import resolve
from optdiff.verdict import Outcome

TARGET = resolve("iroutliner")


def examples(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parent / folder).glob("*.ll"))}


def directives(path: Path, name: str) -> list[str]:
    return re.findall(rf"^; {name}\b:? ?(.*)$", path.read_text(), re.MULTILINE)


def ported(path: Path, major: int = 22) -> Case:
    return TARGET.port(Case.read(path), support.opt(major))


def judge(case: Case, major: int = 22) -> Outcome:
    return Judge(TARGET, support.opt(major)).alone(case)
