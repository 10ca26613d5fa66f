"""Writes `report.md`, a bug report for the user to review. Nothing is ever sent anywhere."""

import re
import shlex
from functools import cache
from typing import TYPE_CHECKING

from optdiff.model.verdict import Verdict
from optdiff.triage.store.explorer_link import explorer_link
from optdiff.triage.store.finding import Finding
from optdiff.triage.store.lit_test import lit_test

if TYPE_CHECKING:
    from jinja2 import Environment

_NOISE = re.compile(
    r"^(; ModuleID = |source_filename = |; Function Attrs: ).*\n| +; (preds = |No predecessors).*",
    re.MULTILINE,
)
_MARKUP = re.compile(r"(`[-\w .,:!()]+`)|[\\`*<>&]|\](?=\()|(?<!\w)_")


@cache
def templates(package: str) -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"fenced": _fenced, "plain": _plain, "tidy": tidy}
    return environment


def bug_report(finding: Finding) -> str:
    template = templates("optdiff.triage.store").get_template("report.md.jinja")
    link, test = link_of(finding), lit_test(finding)
    return template.render(finding=finding, command=command_of(finding), link=link, test=test)


def link_of(finding: Finding) -> str:
    """Returns the finding's link to Compiler Explorer, if the fault is opt's."""
    is_upstream = finding.verdict is Verdict.UPSTREAM_BUG
    return explorer_link(finding.reduced) if is_upstream else ""


def command_of(finding: Finding) -> str:
    """Returns the opt command that shows the bug when it is run in the finding's folder."""
    arguments = (argument.replace("%S/", "") for argument in finding.reduced.setup.arguments)
    return shlex.join([finding.build or "opt", *arguments, "reduced.ll"])


def tidy(output: str) -> str:
    """Removes the lines that opt adds to every module."""
    return _NOISE.sub("", output).strip("\n")


def _fenced(text: str, language: str = "") -> str:
    """Returns a fence longer than any run of backticks inside, so that nothing in it is markup."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def _plain(text: str) -> str:
    """Escapes all markup but the code spans around plain words, which titles have."""
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))
