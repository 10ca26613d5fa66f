"""The shipped corpus, and the user's on top of it."""

import json
import shutil
from dataclasses import replace

import pytest

import bugs_table
from optdiff.triage.replay import Status, replay_entry
from optdiff.triage.store.corpus import Corpus, Entry, Upstream
from planted import KNOWN, UDIV, faulty, function
from support import RELEASES, opt, optdiff

pytestmark = pytest.mark.usefixtures("in_empty_folder")

ENTRIES = Corpus.load(None, pytest.fail).entries


def impatient(major):
    """Gives opt a CPU second, which is a hundred times what a case of the corpus needs."""
    return replace(opt(major), limits=replace(opt(major).limits, seconds=1))


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_a_shipped_entry_does_what_it_says(entry):
    """On the latest release that has the bug, and on 22."""
    affected = [major for major in entry.affected if major in RELEASES and entry.is_known]
    for major in {*affected[-1:], 22}:
        replay = replay_entry(
            entry, impatient(major) if entry.failure.kind == "hang" else opt(major)
        )
        expected = Status.STILL_THERE if major in affected else Status.RIGHT
        assert replay.status is expected, replay.describe()


def test_the_manual_lists_every_known_bug_with_its_cause():
    assert all(entry.note for entry in ENTRIES)
    pages = bugs_table.current_pages()
    for path, text in pages.items():
        assert path.read_text() == text, "run `python tests/bugs_table.py`"
    page = "".join(pages.values())
    assert all(f"[{entry.name}]" in page for entry in ENTRIES if entry.is_known)


def test_an_entry_that_says_a_thread_exists_links_to_it():
    unlinked = (Upstream.UNREPORTED, Upstream.UNSEARCHED)
    assert all(bool(entry.link) == (entry.status not in unlinked) for entry in ENTRIES)


def test_an_entry_of_the_first_release_opens_and_knows_its_bug_by_shape(tmp_path):
    entry = next(entry for entry in ENTRIES if entry.name == "codegenprepare-222309")
    record = entry.write(tmp_path) / "entry.json"
    stored = json.loads(record.read_text())
    for key in ("status", "runs_in", "impact"):
        del stored[key]
    for form in stored["signatures"]:
        del form["fault"], form["context"], form["blamed"]
    record.write_text(json.dumps(stored))
    old = Entry.read(record.parent)
    assert (old.status, old.note, old.case) == ("reported", entry.note, entry.case)
    assert Corpus((old,)).match(entry.signatures[0], 22) is old


def test_no_two_entries_claim_one_form_on_one_release():
    claims = [(form.key, m) for e in ENTRIES for form in e.signatures for m in e.affected]
    assert len(claims) == len(set(claims))


@pytest.fixture
def only_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr("optdiff.triage.store.corpus.SHIPPED", tmp_path / "none")


def test_check_calls_a_bug_known_only_on_the_releases_listed(tmp_path):
    name = "dse-merged-volatile"
    command = "check", KNOWN / name / "case.ll", "--json"
    assert [found["known"] for found in optdiff(*command).json["findings"]] == [True]
    own = shutil.copytree(KNOWN / name, tmp_path / "corpus" / "known" / name) / "entry.json"
    own.write_text(json.dumps(json.loads(own.read_text()) | {"affected": [19]}))
    assert [found["known"] for found in optdiff(*command).json["findings"]] == [False]


@pytest.mark.usefixtures("only_the_users")
def test_an_accepted_bug_is_replayed_and_its_fix_announced(finding, tmp_path):
    link = "https://example.org/1"
    words = "--note", "true is -1", "--link", link, "--name", "tiny", "--affected", 16
    assert optdiff("accept", finding, *words).code == 0
    entry = json.loads((tmp_path / "corpus/known/tiny/entry.json").read_text())
    assert (entry["note"], entry["link"], entry["affected"]) == ("true is -1", link, [14, 16])
    assert (entry["status"], entry["runs_in"]) == ("reported", "-O2")
    assert entry["impact"] == optdiff("show", finding, "--json").json["impact"]
    assert optdiff("accept", finding, "--name", "tiny", "--status", "fixed").code == 0
    assert Corpus.load(tmp_path / "corpus", print).entries[0].status == "fixed"
    assert optdiff("show", finding, "--json").json["known_as"] == "tiny"
    runs = {major: optdiff("replay", "--opt", major) for major in (14, 15, 16)}
    assert [run.code for run in runs.values()] == [0, 1, 0]
    assert "still in LLVM 14" in runs[14].stdout
    assert "not listed as affected" in runs[15].stdout
    assert "FIXED in LLVM 16" in runs[16].stdout


@pytest.mark.usefixtures("only_the_users")
def test_a_regression_case_must_pass_and_excuses_nothing(tmp_path):
    build, case = faulty(tmp_path, UDIV), tmp_path / "case.ll"
    case.write_text(function("%r = udiv i8 %x, %y"))
    failing = case, "--passes", "dce", "--opt", build
    assert optdiff("accept", *failing).code == 0
    assert optdiff("accept", *failing, "--regression").code == 0
    assert not list((tmp_path / "corpus" / "known").iterdir())
    assert (optdiff("replay").code, optdiff("replay", "--opt", build).code) == (0, 1)
    assert not optdiff("check", *failing, "--json").json["findings"][0]["known"]


@pytest.mark.usefixtures("only_the_users")
@pytest.mark.parametrize(
    ("file", "text"),
    [("entry.json", "{"), ("entry.json", "[]"), ("case.ll", "; RUN: opt -passes=gvn %s\n")],
)
def test_a_damaged_entry_is_named_and_skipped_but_kept(tmp_path, file, text):
    for name in ("bad", "good"):
        shutil.copytree(KNOWN / "gvn-113997", tmp_path / "corpus" / "known" / name)
    (damaged := tmp_path / "corpus" / "known" / "bad" / file).write_text(text)
    run = optdiff("replay", "--json")
    assert [entry["name"] for entry in run.json["entries"]] == ["good"]
    assert f"bad/{file}" in run.stderr
    assert damaged.read_text() == text


def test_an_entry_cannot_be_written_outside_the_corpus(finding, tmp_path):
    assert optdiff("accept", finding, "--name", "../../elsewhere").code == 2
    assert not (tmp_path / "elsewhere").exists()
