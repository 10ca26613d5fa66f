"""The passes that need a special shape of program get it, and only real changes count as fired."""

import pytest

import support
from miniopt.ir import load_module
from optdiff.campaign.cases import CaseStream
from optdiff.compare.batching import bundles
from optdiff.targets import resolve
from optdiff.targets.changes import Change, Changes


def changes_under(pipeline, batches=4, size=8, flags=()):
    """Runs opt on a few cases of several batches, and yields the change in each with the output."""
    target, opt = resolve(pipeline).with_flags(flags), support.opt()
    for index in range(batches):
        for whole, _ in bundles(CaseStream(target, opt.dialect, 1).batch(index, size)):
            run = whole.run_by(opt)
            source = load_module(whole.source)
            changes = Changes(source, load_module(run.stdout), pipeline)
            for function in source.definitions:
                if function.name.startswith("f_"):
                    yield changes.of(function.name), run.stdout


@pytest.mark.parametrize(
    ("pipeline", "trace"),
    [
        ("loop-vectorize", "vector.body"),
        ("slp-vectorizer", "shufflevector"),
        ("loop-interchange", ".split"),
        ("loop-flatten", "flatten.tripcount"),
        ("loop-distribute", ".ldist"),
        ("loop-idiom", "llvm.memcpy"),
        ("dfa-jump-threading", ".jt"),
        ("tailcallelim", "tailrecurse"),
        ("argpromotion", ".val"),
    ],
)
def test_the_pass_really_transforms_its_cases(pipeline, trace):
    results = list(changes_under(pipeline))
    assert sum(change is Change.TRANSFORMED for change, _ in results) >= len(results) / 6
    assert any(trace in output for _, output in results)


def test_a_loop_pass_that_does_nothing_never_fires():
    changes = {change for change, _ in changes_under("no-op-loop", batches=2, size=40)}
    assert changes == {Change.NONE, Change.CANONICALISED}


def test_canonicalising_is_the_work_of_lcssa_itself():
    assert Change.TRANSFORMED in {change for change, _ in changes_under("lcssa", batches=1)}


def test_merging_two_equal_functions_counts():
    assert Change.MERGED in {change for change, _ in changes_under("mergefunc", 6, size=1)}


def setups(pipeline, major=22, flags=()):
    stream = CaseStream(resolve(pipeline).with_flags(flags), support.opt(major).dialect, 1)
    return [stream.setup(index) for index in range(16)]


def test_batches_differ_in_processor_and_flags():
    drawn = setups("loop-vectorize")
    assert len({setup.options.get("force-vector-width") for setup in drawn}) >= 3
    assert len({setup.options.get("mcpu") for setup in drawn}) >= 3


def test_the_users_flags_are_kept_and_meet_no_flag_that_opt_refuses_with_them():
    for setup in setups("loop-unroll", flags=["-unroll-peel-count=3", "-mcpu=slm"]):
        assert setup.options["unroll-peel-count"] == "3"
        assert "unroll-count" not in setup.options
        assert (setup.options["mcpu"], setup.triple[:7]) == ("slm", "x86_64-")


def test_a_flag_that_the_release_lacks_is_left_out():
    def names(major):
        return {name for setup in setups("loop-interchange", major) for name in setup.options}

    assert "loop-interchange-profitabilities" in names(22) - names(14)
