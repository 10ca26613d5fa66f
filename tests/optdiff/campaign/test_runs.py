"""Whole runs: their results, their exit codes, and what they do when stopped."""

import json
import signal
from collections import Counter

import psutil
import pytest

from optdiff.campaign.record import Run
from optdiff.report import summary
from support import optdiff, wrapper


def test_a_run_goes_on_after_a_finding_and_saves_it(reference):
    _, document, out = reference
    sound, wrong = document["targets"].values()
    assert (document["format"], document["seed"]) == (1, 1)
    assert sound["cases"] == sound["fired"] == sound["matched"] == sound["verdicts"]["agree"] == 60
    [finding] = document["findings"]
    assert 1 < finding["hits"] == wrong["verdicts"]["impl-bug"] == 60 - wrong["matched"]
    saved = json.loads((out / finding["path"] / "finding.json").read_text())
    assert (saved["id"], saved["hits"]) == (finding["id"], finding["hits"])


def test_shards_on_two_workers_add_up_to_the_run_of_one(fuzz, reference):
    arguments, whole, _ = reference
    assert fuzz(*arguments, "--shard", "1/2", "--jobs", 2).code == 1
    assert fuzz(*arguments, "--shard", "2/2").code == 1
    assert fuzz.results(summary.load([fuzz.out], pytest.fail).to_json()) == fuzz.results(whole)


def test_a_real_target_runs_on_the_seed_that_it_prints(tmp_path):
    run = optdiff("fuzz", "aggressive-instcombine", "--cases", 8, "-j", 1, "--out", tmp_path)
    [record] = tmp_path.glob("runs/*.json")
    assert f"seed {json.loads(record.read_text())['settings']['seed']}," in run.stderr
    assert run.stdout.splitlines()[2].split()[:2] == ["aggressive-instcombine", "8"]


def test_a_corrupting_opt_is_an_upstream_bug_unless_the_baseline_is_as_bad(fuzz, tmp_path):
    bad = wrapper(tmp_path / "opt", after="sed 's/= xor/= or/'")
    arguments = ("sound", "--cases", 20, "--seed", 1, "--opt", bad)
    run = fuzz(*arguments, "--baseline", 22, "--fail-fast")
    assert (run.code, [f["verdict"] for f in run.json["findings"]]) == (1, ["upstream-bug"])
    assert run.stderr.index("new failure in sound") < run.stderr.index("\nnew finding ")
    assert (run.json["gaps"], run.json["runs"][0]["failed_fast"]) == ([], True)
    resumed = fuzz("--resume").json
    assert resumed["findings"][0]["hits"] == resumed["targets"]["sound"]["verdicts"]["upstream-bug"]
    run = fuzz(*arguments, "--baseline", bad)
    assert (run.code, run.json["findings"]) == (0, [])


def test_prove_finds_in_a_given_seed_what_sampling_misses(fuzz, tmp_path):
    seed = tmp_path / "needle.ll"
    seed.write_text(
        "define i1 @f(i32 %x) {\n  %m = mul i32 %x, 2654435761\n"
        "  %r = icmp ule i32 %m, 305419896\n  ret i1 %r\n}\n"
    )
    bad = wrapper(tmp_path / "opt", after="sed 's/icmp ule/icmp ult/'")
    arguments = ("sound", "--cases", 1, "--seeds", seed, "--opt", bad)
    assert fuzz(*arguments).code == 0
    run = fuzz(*arguments, "--prove")
    assert [f["verdict"] for f in run.json["findings"]] == ["upstream-bug"]


@pytest.mark.parametrize("target", ["raises", "segfaults"])
def test_a_twin_that_dies_costs_its_case_and_becomes_a_finding(fuzz, target):
    run = fuzz(target, "--cases", 20, "--seed", 1)
    verdicts = +Counter(run.json["targets"][target]["verdicts"])
    assert (run.code, verdicts) == (1, {"agree": 19, "impl-bug": 1})
    [finding] = run.json["findings"]
    assert finding["kind"] == "crash"
    assert "xor" in (fuzz.out / finding["path"] / "original.ll").read_text()


def test_a_run_with_a_time_budget_ends_by_itself(fuzz):
    run = fuzz("sound", "--time", "1s")
    assert run.code == 0
    assert run.json["targets"]["sound"]["cases"] >= 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_with_its_summary(fuzz, number):
    process = fuzz.start("sound", "--time", "1h")
    fuzz.await_cases(5)
    descendants = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    document = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, document["interrupted"]) == (130, True)
    assert document["targets"]["sound"] == fuzz.record()["targets"]["sound"]["totals"]
    fuzz.await_end_of(descendants)


def test_a_killed_run_is_resumed_to_the_same_results(fuzz, reference):
    arguments, whole, _ = reference
    process = fuzz.start(*arguments)
    fuzz.await_cases(30)
    descendants = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGSTOP)
    assert "is still going on" in fuzz("--resume").stderr
    process.kill()
    fuzz.await_end_of(descendants)
    assert not fuzz.record()["finished"]

    changed = fuzz("--resume", "--seed", 2)
    assert changed.code == 2
    assert "--seed was 1 and is now 2" in changed.stderr
    assert "opt was LLVM 22" in fuzz("--resume", "--opt", 19).stderr
    assert fuzz.results(fuzz("--resume").json) == fuzz.results(whole)
    assert fuzz.results(fuzz("--resume").json) == fuzz.results(whole)


def test_a_worker_that_is_killed_from_outside_costs_nothing(fuzz, reference):
    arguments, whole, _ = reference
    process = fuzz.start(*arguments)
    fuzz.await_cases(5)
    [worker] = [child for child in psutil.Process(process.pid).children() if child.name() != "sh"]
    worker.kill()
    assert fuzz.results(json.loads(process.communicate(timeout=120)[0])) == fuzz.results(whole)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-pass"], "unknown pass name 'no-such-pass'"),
        (["dce", "--opt-flag=-no-such-flag"], "-no-such-flag"),
        (["dce", "--opt", "/bin/true"], "is not LLVM's opt"),
        (["dce", "--time", "1m", "--cases", 5], "give --time or --cases, not both"),
        (["dce", "--time", "soon"], "is not a length of time"),
        (["dce", "--shard", "3/2"], "is not I/N"),
        (["dce", "--shard", "1/4", "--cases", 3], "too few for 4 shards"),
        (["dce", "--seeds", "missing.ll"], "missing.ll"),
        (["dce", "--scheduler", "nonsense://x"], "unknown address scheme"),
        (["--resume"], "has no run to resume"),
        (["dce", "--out", "/dev/null/out"], "cannot write /dev/null/out"),
    ],
)
def test_bad_usage_gets_one_message(fuzz, arguments, message):
    run = fuzz(*arguments)
    assert (run.code, run.stdout) == (2, "")
    assert message in run.stderr


def test_a_full_disk_is_a_clear_error(fuzz, monkeypatch):
    monkeypatch.setattr("optdiff.campaign.runs.new_id", lambda: "run")
    (fuzz.out / "runs").mkdir(parents=True)
    (fuzz.out / "runs" / "run.part").symlink_to("/dev/full")
    run = fuzz("sound", "--cases", 5)
    assert run.code == 2
    assert f"cannot write {fuzz.out}" in run.stderr
    assert "No space left on device" in run.stderr


def test_the_record_has_the_time_that_each_target_took(reference):
    [path] = reference[2].glob("runs/*.json")
    assert all(progress.seconds > 0 for progress in Run.load(path).targets.values())
