"""Writes a finding as a test for LLVM's own suite, in the manner of `update_test_checks.py`.

LLVM's custom is to commit a test with the wrong output and a FIXME first, so that the fix shows as
a change to the CHECK lines. Where opt gives no output, the test is expected to fail until the fix.
"""

import re
import shlex
from collections.abc import Iterator

from optdiff.model.symbols import NAME
from optdiff.model.verdict import WRONG_RESULTS, Kind, Verdict
from optdiff.triage.store.finding import Finding

_DEFINITION = re.compile(rf"^(define [^@\n]*@({NAME})\(.*\n)((?s:.*?))^\}}$", re.MULTILINE)
_LOCAL = re.compile(rf"^({NAME}):|%({NAME})")
_LABEL = re.compile(rf"^({NAME}):", re.MULTILINE)
_DEFINED = re.compile(rf"%({NAME})(?= = )")
_ARGUMENT = re.compile(rf" %({NAME})(?=[,)])")
_COMMENT = re.compile(r" +; (preds = |No predecessors).*")
# A promise that a pass gets wrong may lie outside of the function's body.
_TRAILER = re.compile(r"^(?:attributes #|!)\d+ = .*", re.MULTILINE)


def lit_test(finding: Finding) -> str:
    """Returns the text of the test, or "" if the fault is not opt's."""
    if finding.verdict is not Verdict.UPSTREAM_BUG or "opt" not in finding.outputs:
        return ""
    setup, source, output = finding.reduced.setup, finding.reduced.source, finding.outputs["opt"]
    is_printed = "disable-output" in setup.options
    run = f"; RUN: opt < %s {shlex.join(setup.arguments)}{' 2>&1' * is_printed} | FileCheck %s\n"
    title = " ".join(finding.title.split())
    head = f"{run}\n; FIXME: The output below is wrong. {title}\n\n"
    if finding.kind in WRONG_RESULTS:
        return f"{head}{_with_checks(source, output)}"
    if finding.kind is Kind.WRONG_ANALYSIS:
        lines = (
            f"; CHECK: {_literal(line.strip())}\n" for line in output.splitlines() if line.strip()
        )
        return f"{head}{source}\n{''.join(lines)}"
    labelled = source if is_printed else _DEFINITION.sub(_with_label, source)
    closing = "\n; CHECK-NOT: error\n" * is_printed
    return f"{run}; XFAIL: *\n\n; FIXME: {title}\n\n{labelled}{closing}"


def _with_label(definition: re.Match[str]) -> str:
    return f"{definition[1]}; CHECK-LABEL: @{definition[2]}(\n{definition[3]}}}"


def _with_checks(source: str, output: str) -> str:
    """Puts each function's checks at its top, as long as the output keeps the source's order."""
    remaining = [found[2] for found in _DEFINITION.finditer(source)]
    inside: dict[str, str] = {}
    after: list[str] = []
    for found in _DEFINITION.finditer(output):
        checks = "".join(f"{line}\n" for line in _checks(found))
        if found[2] in remaining and not after:
            inside[found[2]], remaining = checks, remaining[remaining.index(found[2]) + 1 :]
        else:
            after.append(checks)
    intrinsics = {*re.findall(r"^declare .*@llvm\..* (#\d+)$", output, re.MULTILINE)}
    trailer = [line for line in _TRAILER.findall(output) if line.split()[1] not in intrinsics]
    after += [f"; CHECK: {_literal(line)}\n" for line in trailer]
    text = _DEFINITION.sub(lambda f: f"{f[1]}{inside.get(f[2], '')}{f[3]}}}", source)
    return text + "\n" * bool(after) + "".join(after)


def _checks(definition: re.Match[str]) -> Iterator[str]:
    """Yields the checks of one function, in which its values and blocks may have any names."""
    header, body = definition[1].strip(), _COMMENT.sub("", definition[3])
    blocks = {*_LABEL.findall(body)}
    values = {*_DEFINED.findall(body), *_ARGUMENT.findall(header)}
    variables: dict[str, str] = {}

    def captured(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name not in blocks and name not in values:
            return found[0]
        is_new = name not in variables
        variable = variables.setdefault(name, _variable(name, variables))
        if name in values:
            return f"[[{variable}{':%.*' * is_new}]]"
        return (
            f"[[{variable}{':.*' * is_new}]]:" if found[1] else f"%[[{variable}{':.*' * is_new}]]"
        )

    opening = header.index(f"@{definition[2]}(") + len(definition[2]) + 2
    yield f"; CHECK-LABEL: {_literal(header[:opening])}"
    yield f"; CHECK-SAME: {_LOCAL.sub(captured, _literal(header[opening:]))}"
    follows = True
    for line in body.splitlines():
        if line:
            directive = "CHECK-NEXT:" if follows else "CHECK:     "
            yield f"; {directive}  {_LOCAL.sub(captured, _literal(line))}"
        follows = bool(line)
    yield ";"


def _variable(name: str, taken: dict[str, str]) -> str:
    variable = re.sub(r"\W", "_", name, flags=re.ASCII).upper()
    variable = variable if variable[0].isalpha() else f"TMP{variable}"
    while variable in taken.values():
        variable += "_"
    return variable


def _literal(text: str) -> str:
    """Escapes the brackets that would start a variable or a regular expression."""
    return re.sub(r"\[\[+|\{\{+", lambda found: "{{(" + re.escape(found[0]) + ")}}", text)
