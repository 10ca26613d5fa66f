"""The faults of `benchmarks/faults` are edits of the source, and so go stale as it changes."""

from importlib import import_module

import pytest

import support

TABLES = sorted(path.stem for path in (support.ROOT / "benchmarks/faults").glob("[!_]*.py"))


@pytest.mark.parametrize("table", TABLES)
def test_each_fault_fits_the_source(table, monkeypatch):
    monkeypatch.syspath_prepend(support.ROOT / "benchmarks")
    problems = {fault.name: fault.misfit() for fault in import_module(f"faults.{table}").FAULTS}
    assert problems
    assert {name: problem for name, problem in problems.items() if problem} == {}
