"""`show`, `replay` and `bisect`, and the files of a finding."""

import json
import shlex
import subprocess

import pytest

from planted import KNOWN
from support import RELEASES, opt, optdiff, wrapper

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_show_finds_a_finding_by_the_start_of_its_id(finding):
    shown = optdiff("show", finding.name[:4]).stdout
    assert (finding / "reduced.ll").read_text() in shown
    assert "input:  %a = i1 true" in shown
    assert "scalar 1 of the result: 1 in the source, 0 in the target." in shown


@pytest.mark.parametrize("command", ["show", "replay", "reduce", "bisect", "accept"])
def test_a_missing_or_damaged_finding_is_a_short_error(finding, command):
    (finding / "finding.json").write_text('{"format": 1}')
    damage = "finding.json: is damaged: Object missing required field `verdict`"
    for name, cause in ((finding, damage), ("0000", "no such finding")):
        run = optdiff(command, name)
        assert (run.code, run.stderr.count("\n")) == (2, 1)
        assert cause in run.stderr


def test_the_bug_report_has_what_a_maintainer_needs(finding):
    report = (finding / "report.md").read_text()
    assert report.startswith("# [instcombine] Replaces `smul.with.overflow` with")
    for part in ("A fuzzer", "LLVM 14.0", "opt -S -passes=instcombine reduced.ll", "input: "):
        assert part in report


def test_the_reproducer_needs_only_llvm(finding):
    first, expected, second, wrong = (finding / "reproducer.ll").read_text().splitlines()[:4]

    def printed(line):
        text = None
        for tool, *arguments in map(shlex.split, line[2:].split(" | ")):
            command = [opt(14).tool(tool), *arguments]
            text = subprocess.check_output(command, input=text, text=True, cwd=finding)
        return ["prints", *text.split()]

    assert printed(first) == expected.split()[1:] != wrong.split()[1:] == printed(second)


def test_replay_runs_on_the_findings_own_release_by_default(finding):
    assert (optdiff("replay", finding).code, optdiff("replay", finding, "--opt", 22).code) == (1, 0)


def test_a_verbose_replay_shows_opt_and_keeps_the_log(finding):
    run = optdiff("replay", finding, "--verbose", "--json")
    assert run.json["same"]
    assert "insertvalue" in run.stderr
    assert "insertvalue" in (finding / "replay.log").read_text()


def test_git_bisect_is_told_only_of_that_very_failure(finding, tmp_path):
    crashing = wrapper(tmp_path / "crashing", before='grep -q smul "$input" && kill -SEGV $$')
    builds = {15: 1, 16: 0, crashing: 125, tmp_path / "never-built": 125}
    assert {
        b: optdiff("replay", finding, "--git-bisect", "--opt", b).code for b in builds
    } == builds


def test_bisect_dates_the_outliners_phi_bug():
    result = optdiff("bisect", "iroutliner-54211", "--json").json
    assert (result["pass"], result["new_in"], result["fixed_in"]) == ("iroutliner", "14", "15")
    assert list(result["releases"]) == [str(major) for major in range(13, 23)]
    for major, word in result["releases"].items():
        absent = ["unavailable"] * (int(major) not in RELEASES)
        assert word in ["upstream-bug" if major == "14" else "agree", *absent]


def test_bisect_names_the_guilty_pass_of_a_pipeline():
    case, build = KNOWN / "instcombine-59876" / "case.ll", str(opt(16).path)
    choices = "--release", 15, "--build", build
    result = optdiff("bisect", case, "--passes", "default<O2>", *choices, "--json").json
    assert (result["pass"], result["builds"]) == ("instcombine", {build: "agree"})


def test_a_release_that_cannot_run_the_case_is_not_called_good():
    choices = "--release", 14, "--release", 19, "--release", 22, "--json"
    releases = optdiff("bisect", "codegenprepare-222309", *choices).json["releases"]
    assert releases == {"14": "no-such-pass", "19": "unreadable", "22": "upstream-bug"}


def test_a_release_without_the_attribute_of_a_call_is_not_called_good():
    result = optdiff("bisect", "function-attrs-argument-attribute", "--release", 16, "--json").json
    assert result["releases"] == {"16": "unreadable"}


def test_bisect_writes_its_verdicts_into_the_finding(finding):
    assert "fixed in 16" in optdiff("bisect", finding, "--release", 15, "--release", 16).stdout
    saved = json.loads((finding / "finding.json").read_text())
    assert saved["releases"] == {"15": "upstream-bug", "16": "agree"}
    assert "| 15 | **wrong** |\n| 16 | right |" in (finding / "report.md").read_text()


def test_a_crash_is_gone_even_if_its_case_never_ends():
    result = optdiff("bisect", "loop-bound-split-crash", "--release", 15, "--release", 16, "--json")
    assert result.json["releases"] == {"15": "agree", "16": "upstream-bug"}
