"""The mechanical faults of `benchmarks/mutants.py`."""

import sys
from importlib import import_module

import pytest

import support

SOURCE = """
def admits(a, b, rest):
    label = rest or "none"
    if a > 0 and not (b > 5 or any(item < 0 for item in rest)):
        return label
    return None
"""


@pytest.fixture
def conditions(tmp_path, monkeypatch):
    (tmp_path / "sample_check.py").write_text(SOURCE)
    for folder in (tmp_path, support.ROOT / "benchmarks"):
        monkeypatch.syspath_prepend(folder)
    yield import_module("conditions")
    del sys.modules["sample_check"]


def test_each_operand_is_negated_and_dropped_but_a_choice_of_values_is_not(conditions):
    changes = {}
    for condition, change in conditions.faults_in("sample_check"):
        changes.setdefault(condition.text, set()).add(change.value)
    assert changes["a > 0"] == {"negated", "always true"}
    assert changes["b > 5"] == {"negated", "always false"}
    assert changes["item < 0"] == {"negated", "always true", "always false"}
    assert "rest" not in changes and len(changes) == 6


def test_a_probe_overrules_one_condition_and_only_meanwhile(conditions):
    admits = import_module("sample_check").admits
    found = {c.text: c for c, _ in conditions.faults_in("sample_check")}
    with conditions.probed([found["item < 0"]], lambda index, value: False):
        assert admits(1, 1, [-1]) == [-1]
        assert admits(1, 6, [-1]) is None
    assert admits(1, 1, [-1]) is None
