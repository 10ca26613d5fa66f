"""`optdiff patch` takes its seeds, passes and flags from the tests that git says have changed."""

import subprocess
from pathlib import Path

import pytest

from miniopt.context import UsageError
from optdiff.campaign.checkout import touched_tests
from support import optdiff, wrapper

RUN = "; RUN: opt -passes=dce -S %s | FileCheck %s\n"


def function(name, operation="add"):
    body = f"  %r = {operation} i8 %x, 3\n  ret i8 %r\n"
    return f"\n; CHECK-LABEL: @{name}(\ndefine i8 @{name}(i8 %x) {{\n{body}}}\n"


def git(*arguments):
    identity = "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", ".")
    git("commit", "-m", "Change")


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    (tmp_path / "llvm").mkdir()
    monkeypatch.chdir(tmp_path / "llvm")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    git("init", "-b", "main")
    for name in ("a.ll", "b c.ll", "d.ll", "same.ll"):
        Path(name).write_text(RUN + function("old", "ashr"))
    commit()


def touched(revision=None):
    tests = touched_tests(Path.cwd(), revision, lambda line: None)
    return {Path(test.path).name: test.functions for test in tests}


def test_a_patch_is_all_that_changed_since_the_branch_left_main():
    git("switch", "-c", "mine")
    append("a.ll", function("committed"))
    commit()
    append("b c.ll", function("staged"))
    git("add", ".")
    Path("d.ll").write_text(Path("d.ll").read_text().replace("@old(\n", "@old(i8\n"))
    Path("new.ll").write_text(RUN + function("new"))
    Path("scratch.ll").write_text(function("scratch"))
    Path("same.ll").unlink()
    uncommitted = {"b c.ll": ("staged",), "d.ll": ("old",), "new.ll": ()}
    assert touched() == touched("main") == {"a.ll": ("committed",)} | uncommitted
    assert touched("HEAD") == uncommitted


def test_with_nothing_else_the_patch_is_the_last_commit():
    append("a.ll", "; RUN: opt -passes=gvn -S %s\n" + function("f"))
    commit()
    assert touched() == touched("HEAD~1..HEAD") == {"a.ll": ()}


def test_what_is_no_patch_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"no \.ll test has changed since \w+ \(Change\)"):
        touched()
    for revision in ("nonsense", "--output=file"):
        with pytest.raises(UsageError, match="names no commit"):
            touched(revision)
    with pytest.raises(UsageError, match="not in a git checkout"):
        touched_tests(tmp_path, None, print)
    Path("llc.ll").write_text("; RUN: llc %s\n" + function("f"))
    run = optdiff("patch", "--out", tmp_path / "out")
    assert run.code == 2 and "no changed test has a function" in run.stderr


def test_a_run_counts_the_cases_on_which_the_patch_acted(tmp_path):
    lines = f"; RUN: opt -passes=dce -S -stats -info-output-file={tmp_path}/written %s\n"
    Path("new.ll").write_text(lines + function("f", "lshr"))
    build = wrapper(tmp_path / "opt", after="sed 's/= lshr i8/= lshr exact i8/'")
    command = "patch", "--baseline", 22, "-j", 1, "--no-corpus", "--json"
    run = optdiff(*command, "--opt", build, "--cases", 1)
    assert (run.code, run.json["targets"]["dce"]["acted"]) == (1, 1)
    assert not (tmp_path / "written").exists()
    assert optdiff(*command, "--opt", build, "--resume").code == 1
    idle = optdiff(*command, "--cases", 20)
    assert idle.code == 3 and "the patch acted on 0 of 20 cases" in idle.stderr
