"""The files and the link that go with a bug report work in the tools that they are for."""

import base64
import json
import shlex
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

import llref
from optdiff.report.summary import Summary
from optdiff.targets import resolve
from optdiff.triage.alive_pair import alive_pair
from optdiff.triage.classify.exposure import impact_of
from optdiff.triage.hit import Hit
from optdiff.triage.reproducer import reproducer
from optdiff.triage.retesting import Retester
from optdiff.triage.store.corpus import Entry
from optdiff.triage.store.explorer_link import explorer_link
from optdiff.triage.store.impact import Impact
from optdiff.triage.store.lit_test import lit_test
from planted import KNOWN, UDIV, faulty, filed, function
from support import opt, optdiff

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def finding_of(name):
    finding = Entry.read(KNOWN / name).as_finding()
    run = finding.reduced.run_by(opt())
    return replace(finding, outputs={"opt": run.stdout or run.stderr})


def file_check(test, output, folder):
    """Whether LLVM's FileCheck accepts the output. A release from conda-forge lacks it."""
    tool = opt().tool("FileCheck") or Path(sys.prefix, "bin", "FileCheck")
    (folder / "test.ll").write_text(test)
    run = subprocess.run([tool, folder / "test.ll"], input=output, text=True, capture_output=True)
    assert run.returncode in (0, 1), run.stderr
    return run.returncode == 0


@pytest.mark.parametrize(
    "name",
    [
        "codegenprepare-wide-multiply",
        "function-attrs-returned-in-cycle",
        "iroutliner-merged-metadata",
        "iroutliner-skipped-selector",
        "loop-bound-split-207360",
        "scalar-evolution-borrowed-flag",
    ],
)
def test_the_lit_test_passes_on_the_wrong_output_and_on_no_other(name, tmp_path):
    finding = finding_of(name)
    test = lit_test(finding)
    opt_words = shlex.split(test.partition("\n")[0].removeprefix("; RUN: opt < %s").split("|")[0])
    run = opt().run([word for word in opt_words if word != "2>&1"], test)
    assert file_check(test, run.stdout + run.stderr * ("2>&1" in opt_words), tmp_path)
    assert not file_check(test, opt().run(["-S"], test).stdout, tmp_path)


def test_the_lit_test_of_a_crash_is_expected_to_fail_until_the_fix(tmp_path):
    test = lit_test(finding_of("loop-bound-split-crash"))
    assert "; XFAIL: *" in test
    assert file_check(test, opt().run(["-S"], test).stdout, tmp_path)


@pytest.mark.parametrize(
    "name", ["instcombine-stale-range", "iroutliner-merged-metadata", "select-optimize-samesign"]
)
def test_the_pair_is_refuted_on_its_own(name, tmp_path):
    finding = finding_of(name)
    pair = alive_pair(finding.reduced, finding.outputs["opt"], finding.failure, llref.FUZZ)
    assert opt().rejection(pair) is None
    (tmp_path / "src-tgt.ll").write_text(pair)
    assert optdiff("refines", "src-tgt.ll").code == 1
    assert alive_pair(finding.reduced, finding.reduced.source, finding.failure, llref.FUZZ) == ""


def test_the_link_holds_the_case_and_its_command():
    case = Entry.read(KNOWN / "codegenprepare-222309").case
    address, _, state = explorer_link(case).rpartition("/")
    [session] = json.loads(zlib.decompress(base64.urlsafe_b64decode(state)))["sessions"]
    assert (address, session["source"]) == ("https://godbolt.org/clientstate", case.source)
    assert tuple(shlex.split(session["compilers"][0]["options"])) == case.setup.arguments
    plugin = replace(case, setup=case.setup.with_flags("-load-pass-plugin=/my.so"))
    assert explorer_link(plugin) == ""


@pytest.mark.parametrize(
    ("name", "impact"),
    [
        ("scalar-evolution-falling-bound", Impact(True, (), True)),
        ("indvars-unused-step", Impact(True, (), False)),  # lli's interpreter dies on its output
        ("iroutliner-mirrored-compare", Impact(False, ("-ir-outlining-no-cost",), True)),
        ("codegenprepare-222309", Impact(False, (), False)),
    ],
)
def test_the_impact_of_a_bug(name, impact):
    entry = Entry.read(KNOWN / name)
    tester, hit = Retester(resolve(entry.target), opt()), Hit(entry.case, entry.failure)
    is_shown = bool(reproducer(opt(), entry.case, entry.failure))
    assert impact_of(tester, hit, entry.case, is_shown) == impact == entry.impact


def test_findings_are_listed_by_impact(tmp_path):
    names = ["scalar-evolution-falling-bound", "indvars-unused-step", "codegenprepare-222309"]
    names += ["iroutliner-mirrored-compare"]
    found = [Entry.read(KNOWN / name).as_finding().summary("", tmp_path) for name in sorted(names)]
    assert [one.id for one in Summary([], unrecorded=found).findings] == names


def test_a_bug_of_the_users_build_names_that_build_and_replays_on_it(tmp_path):
    build = faulty(tmp_path, UDIV)
    [found] = filed(build, tmp_path / "out", function("%r = udiv i8 %x, %y"))
    report = (found.path / "report.md").read_text().replace("\\", "")
    assert f"with the build {build}" in report and "with LLVM 22" not in report
    assert {"src-tgt.ll", "test.ll"} <= {path.name for path in found.path.iterdir()}
    assert optdiff("replay", found.path).code == 1
    assert optdiff("replay", found.path, "--opt", 22).code == 0
    assert optdiff("reduce", found.path, "--json").json["build"] == str(build)
    build.unlink()
    run = optdiff("replay", found.path)
    assert run.code == 2 and "which is gone; give --opt" in run.stderr
