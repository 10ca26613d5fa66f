"""Puts a transform's twin through written and generated cases. Import it as `twin_cases`.

In a folder `cases`, the comments before each function hold any of:

    ; CHECK: text       the result has this text, after that of the CHECK before
    ; CHECK-NOT: text   the result does not have this text
    ; REMARK: name      the twin gives this remark
    ; UNCHANGED         the pass does not fire; without this line it must

In a folder `bugs`, a file has `; BUG: kind on MAJOR...`, and `; DEPARTURE: name` if 22 has the bug.
"""

import json
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import llref
import support
from miniopt.context import RemarkKind
from miniopt.ir import load_module, print_function
from miniopt.pipeline import parse_arguments
from optdiff.campaign.cases import CaseStream
from optdiff.compare.judge import Judge
from optdiff.model.case import Case, setups_in
from optdiff.model.verdict import Outcome, Verdict
from optdiff.targets import name_for, resolve
from optdiff.triage.causes import find_hits

_DIRECTIVE = re.compile(r"^; (CHECK|CHECK-NOT|REMARK|UNCHANGED|BUG|DEPARTURE)\b(?!-):? ?(.*)", re.M)


def files(test: str, folder: str) -> list[Path]:
    found = sorted((Path(test).parent / folder).glob("*.ll"))
    assert found
    return found


def check_case(path: Path) -> None:
    """Under each RUN line, every function is sound, is opt's, and is as its comments say."""
    text = path.read_text()
    sections = re.findall(r"(.*?)^define [^@]*@([\w.]+)", text, re.M | re.S)
    for setup in setups_in(text, path):
        outcome = Judge(resolve(name_for(setup)), support.opt()).alone(Case.of(setup, text))
        assert outcome.verdict is Verdict.AGREE, outcome.failures or outcome.note
        result = load_module(outcome.outputs["twin"])
        for (comments, name), judgement in zip(sections, outcome.functions, strict=True):
            directives = _DIRECTIVE.findall(comments)
            assert directives, f"nothing is expected of @{name}"
            assert judgement.fired != (("UNCHANGED", "") in directives), name
            whole = rest = print_function(result.function(name))
            for kind, expected in directives:
                if kind == "CHECK":
                    assert expected in rest, whole
                    rest = rest.partition(expected)[2]
                elif kind == "CHECK-NOT":
                    assert expected not in whole, whole
                elif kind == "REMARK":
                    assert expected in [remark.name for remark in judgement.remarks], name


def check_bug(path: Path, releases: tuple[int, ...]) -> None:
    """Just the listed releases go wrong, the twin is right, and its departure explains why."""
    directives = dict(_DIRECTIVE.findall(path.read_text()))
    kind, _, *affected = directives["BUG"].split()
    departure, written = directives.get("DEPARTURE"), Case.read(path)
    target = resolve(name_for(written.setup))
    for major in releases:
        opt = support.opt(major)
        case = target.port(written, opt)
        [outcome] = Judge(target, opt, llref.THOROUGH).batch([case])
        hits = find_hits(target, opt, [case], [outcome])
        found = [(hit.failure.verdict, hit.failure.kind, hit.cause) for hit in hits]
        expected = [(Verdict.UPSTREAM_BUG, kind, departure or "")] * (str(major) in affected)
        assert found == expected, (major, outcome.note)
    assert departures(written) == {departure} - {None}


def departures(case: Case) -> set[str]:
    context = parse_arguments(case.setup.arguments).run(load_module(case.source))
    return {remark.name for remark in context.remarks if remark.kind is RemarkKind.DEPARTURE}


def fuzz(target, cases: int, each=None, major=22, fixed_since=False) -> list[Outcome]:
    """Takes `each` cases of a batch. Only opt may be wrong, and only for a cause that is known.

    With `fixed_since`, the release has bugs of its own, for which the twin has no departure.
    """
    opt, outcomes = support.opt(major), []
    source, each = CaseStream(target, opt.dialect, seed=1), min(each or target.batch_size, cases)
    for index in range(cases // each):
        batch = source.batch(index, each)
        judged = Judge(target, opt).batch(batch)
        for hit in find_hits(target, opt, batch, judged):
            assert hit.failure.verdict is Verdict.UPSTREAM_BUG, hit.failure.detail
            assert hit.cause or fixed_since, hit.case.file_text
        outcomes += judged
    assert all(outcome.verdict is not Verdict.UNSUPPORTED for outcome in outcomes)
    return outcomes


def impl_bugs_with(table: str, fault: str) -> set[str]:
    """The kinds of impl-bug in the first of five batches that has any, with a fault planted."""
    options = {"cwd": support.ROOT / "benchmarks", "text": True}
    listing = f"from faults.{table} import FAULTS\nfor f in FAULTS: print(f.name)"
    names = subprocess.check_output([sys.executable, "-c", listing], timeout=300, **options)
    index = names.splitlines().index(fault)
    command = [sys.executable, "-m", "faults", table, str(index), str(support.opt().path), "1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options, **pipes) as child:
        for line in islice(child.stdout, 5):
            hits = json.loads(line)["hits"]
            if kinds := {kind for _, verdict, kind in hits if verdict == Verdict.IMPL_BUG}:
                return kinds
            print(file=child.stdin, flush=True)
    return set()
