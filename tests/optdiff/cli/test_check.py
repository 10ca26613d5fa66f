"""`optdiff check` on files as users have them."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

import llref
from miniopt.ir import load_module
from optdiff.campaign.check.pacing import Pace
from optdiff.model.verdict import Judgement, Verdict
from optdiff.report.checks import CheckLog
from support import optdiff, wrapper

SOUND = """\
define i8 @sound(i8 %x) {
  %r = add i8 %x, 0
  ret i8 %r
}
"""
FLIP = """\
define i8 @flip(i8 %x) {
  %r = xor i8 %x, 5
  ret i8 %r
}
"""
REAL = """\
define fp128 @real(fp128 %x) {
  %r = fneg fp128 %x
  ret fp128 %r
}
"""
C = """\
static int square(int x) { return x * x; }
unsigned char average(unsigned char a, unsigned char b) { return (a + b + 1) >> 1; }
int sum(unsigned char n) { int s = 0; for (int i = 0; i < (n & 7); i++) s += square(i); return s; }
__float128 half(__float128 x) { return x / 2; }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sound.ll").write_text(SOUND)
    Path("both.ll").write_text(SOUND + FLIP)


@pytest.fixture
def bad(tmp_path):
    return wrapper(tmp_path / "opt", after="sed 's/= xor/= or/'")


def verdicts(run):
    return {row["function"]: row["verdict"] for row in run.json["functions"]}


def test_a_pass_says_how_strong_it_is():
    run = optdiff("check", "sound.ll", "--passes", "instsimplify")
    assert run.code == 0
    assert "@sound: agree: proved" in run.stdout


def test_what_cannot_be_modelled_is_named_and_the_rest_is_checked():
    run = optdiff("check", "-", "--passes", "instsimplify", "--json", stdin=SOUND + REAL)
    assert (run.code, verdicts(run)) == (3, {"sound": "agree", "real": "unsupported"})
    assert "fp128" in run.json["functions"][1]["note"]
    assert run.json["targets"]["instsimplify"]["fired"] == 1


def test_a_failure_is_pinned_on_its_function_and_nothing_is_written(bad):
    run = optdiff("check", "both.ll", "-p", "instsimplify", "--opt", bad, "--json", "--no-corpus")
    assert (run.code, verdicts(run)) == (1, {"sound": "agree", "flip": "upstream-bug"})
    [found] = run.json["findings"]
    assert (found["kind"], found["known"], found["path"]) == ("wrong-value", False, "both.ll")
    assert not Path("optdiff-out").exists()


def test_a_saved_and_accepted_bug_is_known_but_still_fails(bad):
    arguments = ("check", "both.ll", "-p", "instsimplify", "--opt", bad)
    [found] = optdiff(*arguments, "--out", "out", "--json").json["findings"]
    assert "xor" in Path("out", found["path"], "reduced.ll").read_text()
    assert optdiff("accept", Path("out", found["path"]), "--note", "planted").code == 0
    run = optdiff(*arguments)
    assert run.code == 1
    assert "@flip: upstream-bug (wrong-value), a known bug" in run.stdout


def test_a_baseline_keeps_only_regressions(bad):
    arguments = ("check", "both.ll", "-p", "instsimplify", "--opt", bad, "--no-corpus")
    assert optdiff(*arguments, "--baseline", 22).code == 1
    run = optdiff(*arguments, "--baseline", bad)
    assert run.code == 0
    assert "gets it wrong too" in run.stdout


def test_a_crash_is_a_finding_of_the_module(tmp_path):
    crashing = wrapper(tmp_path / "opt", before='grep -q @flip "$input" && kill -SEGV $$')
    run = optdiff("check", "both.ll", "-p", "dce", "--opt", crashing, "--no-corpus")
    assert run.code == 1
    assert "the module: upstream-bug (crash)" in run.stdout


def test_a_bad_file_in_a_folder_does_not_stop_the_others():
    Path("broken.ll").write_text("define i8 @f(")
    run = optdiff("check", ".", "-p", "instsimplify", "--json")
    assert (run.code, len(run.json["functions"])) == (2, 3)
    assert run.json["errors"][0].startswith("broken.ll:1:")


def test_run_lines_name_the_passes():
    Path("lit.ll").write_text(f"; RUN: opt < %s -passes=instcombine -S | FileCheck %s\n{SOUND}")
    assert list(optdiff("check", "lit.ll", "--json").json["targets"]) == ["instcombine"]


def test_a_file_without_functions_is_no_success():
    assert optdiff("check", "-", "-p", "dce", stdin="@g = global i8 0\n").code == 3


@pytest.mark.parametrize(("output", "level"), [("-S", "-O0"), ("-c", "-O2")])
def test_what_clang_writes(output, level):
    command = ["clang-22", "-xc", "-", "-emit-llvm", "-g", output, level, "-o", "program"]
    subprocess.run([*command, "-Xclang", "-disable-O0-optnone"], input=C.encode(), check=True)
    passes = ("-p", "default<O2>", "-p", "aggressive-instcombine", "--solver-timeout", 0)
    run = optdiff("check", "program", *passes, "--json")
    assert run.code == 3
    assert verdicts(run).items() >= {"average": "agree", "sum": "agree"}.items()
    assert verdicts(run)["half"] == "unsupported"


def test_a_pass_plugin_reaches_opt_by_its_whole_path(tmp_path):
    Path("Mine.so").touch()
    spy = wrapper(tmp_path / "opt", before=f'echo "$*" >>{tmp_path}/seen; set -- -S')
    flags = ("--opt-flag=-load-pass-plugin", "--opt-flag=Mine.so")
    assert optdiff("check", "sound.ll", "-p", "mine", "--opt", spy, *flags).code == 0
    assert f"-load-pass-plugin={tmp_path}/Mine.so -S -passes=mine" in Path("seen").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.ll", "-p", "dce"], "missing.ll: No such file"),
        (["sound.ll"], "give --passes"),
        (["sound.ll", "-p", "no-such-pass"], "unknown pass name 'no-such-pass'"),
        (["sound.ll", "-p", "dce", "--opt", "/bin/true"], "is not LLVM's opt"),
        (["sound.ll", "-p", "dce", "--opt-flag=-disable-output"], "not -disable-output"),
        (["sound.ll", "-p", "dce", "--opt-flag=stray"], "is no flag"),
    ],
)
def test_bad_usage_gets_one_message(arguments, message):
    run = optdiff("check", *arguments)
    assert (run.code, run.stdout) == (2, "")
    assert message in run.stderr


def test_a_finding_has_the_same_id_whether_or_not_it_is_saved(bad):
    Path("again.ll").write_text(FLIP.replace("flip", "other"))
    arguments = "both.ll", "again.ll", "-p", "dce", "--opt", bad, "--no-corpus", "--json"
    [unsaved] = optdiff("check", *arguments, "--jobs", 2).json["findings"]
    [saved] = optdiff("check", *arguments, "--jobs", 1, "--out", "out").json["findings"]
    assert (unsaved["id"], unsaved["hits"]) == (saved["id"], 2)


def test_a_pass_that_kills_its_process_costs_only_that_file():
    Path("kills.py").write_text(
        "import os, optdiff\n"
        "@optdiff.python_pass('kills')\n"
        "def kills(module):\n"
        "    print('looking')\n"
        "    if module.function('flip'):\n"
        "        os.abort()\n"
    )
    given = "-p", "kills", "--plugin", "kills.py", "--no-corpus", "--jobs", 1, "--json"
    run = optdiff("check", "both.ll", "sound.ll", *given)
    assert (run.code, verdicts(run)) == (1, {"": "impl-bug", "sound": "agree"})
    [found] = run.json["findings"]
    assert found["kind"] == "crash" and "kills.py" in found["title"]
    assert "looking" in run.stderr


SAME_TWICE = """\
define i8 @f(i8 %x) unnamed_addr {
  %a = mul i8 %x, %x
  %b = xor i8 %a, 5
  ret i8 %b
}
define i8 @g(i8 %x) unnamed_addr {
  %a = mul i8 %x, %x
  %b = xor i8 %a, 5
  ret i8 %b
}
"""
ESCAPING_ALLOCA = """\
declare void @take(ptr)
define void @g() safestack {
  %a = alloca i32
  call void @take(ptr %a)
  ret void
}
"""


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (SAME_TWICE, ("-p", "mergefunc", "--opt-flag=-mergefunc-use-aliases"), "became an alias"),
        (ESCAPING_ALLOCA, ("-p", "safe-stack", "--opt-flag=-mtriple=x86_64"), "does not declare"),
    ],
    ids=["alias", "runtime"],
)
def test_an_alias_or_a_runtimes_variable_that_a_pass_adds_is_no_alarm(text, options, reason):
    Path("f.ll").write_text(text)
    run = optdiff("check", "f.ll", *options, "--json")
    assert (run.code, verdicts(run)["g"]) == (3, "unsupported")
    assert reason in run.json["functions"][-1]["note"]


def test_only_the_functions_that_are_named_are_checked(bad):
    command = "check", "both.ll", "sound.ll", "-p", "instsimplify", "--opt", bad, "--json"
    run = optdiff(*command, "--function", "@sound", "--function", "absent", "-j", 1)
    assert [row["function"] for row in run.json["functions"]] == ["sound", "sound"]
    assert (run.code, run.json["errors"]) == (2, ["no file that was checked defines @absent"])


def test_workers_share_a_large_file_and_ctrl_c_keeps_the_results_so_far(monkeypatch):
    Path("many.ll").write_text("".join(SOUND.replace("sound", f"f{n}") for n in range(48)))
    add_early = CheckLog.add_early

    def interrupting(log, early):
        if early.judgement.function == "f30":
            raise KeyboardInterrupt
        return add_early(log, early)

    monkeypatch.setattr(CheckLog, "add_early", interrupting)
    run = optdiff("check", "many.ll", "-p", "instsimplify", "-j", 2)
    assert re.findall(r"@f(\d+): agree", run.stdout) == [str(n) for n in range(30)]
    assert run.code == 130 and "30 agree; interrupted" in run.stdout


def test_the_solver_has_one_budget_for_all_functions(monkeypatch):
    clock, told = itertools.count(step=60), []  # each function takes all that it is given
    monkeypatch.setattr("optdiff.campaign.check.pacing.time.process_time", lambda: next(clock))
    functions = load_module("".join(SOUND.replace("sound", f"f{n}") for n in range(50))).functions
    pace, given = Pace([function.name for function in functions], 10, told.append), []
    for function in pace.select(functions):
        given.append(pace.effort(llref.THOROUGH).solver_seconds)
        pace.judged(Judgement(function.name, Verdict.AGREE, fired=True, note="tested"))
    assert sum(given) == pytest.approx(10) and min(given) > 0
    assert all("--solver-budget" in judgement.note for judgement in told)


def test_a_pass_that_needs_a_machine_takes_the_files_own():
    Path("x86.ll").write_text(f'target triple = "x86_64-unknown-linux-gnu"\n{SOUND}')
    run = optdiff("check", "x86.ll", "sound.ll", "-p", "safe-stack", "-j", 1, "--json")
    assert verdicts(run) == {"sound": "agree"}
    assert [error.partition(":")[0] for error in run.json["errors"]] == ["sound.ll"]
