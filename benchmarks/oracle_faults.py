"""Plants each fault of faults/oracle.py, and runs the oracle's tests until one of them fails."""

import re
import subprocess
import sys
from pathlib import Path

import click

import harness
from faults.oracle import FAULTS

BENCHMARKS = Path(__file__).parent
TESTS = BENCHMARKS.parent / "tests" / "llref" / "semantics"
# A run ends at its first failure, so the files that check the most in the least time come first.
FIRST = ("meaning", "inputs", "world", "refinement", "promises", "floats", "library")
PLANTED_PYTEST = """
import sys, pytest
from faults.oracle import FAULTS
FAULTS[int(sys.argv[1])].plant()
sys.exit(pytest.main(sys.argv[2:]))
"""


def failing_test(index: int) -> str:
    """Returns the first test that fails with the fault planted, or "" if all pass."""
    files = dict.fromkeys([*(TESTS / f"test_{n}.py" for n in FIRST), *sorted(TESTS.glob("test_*"))])
    command = [sys.executable, "-c", PLANTED_PYTEST, str(index), "-x", "-q", "--tb=no", *files]
    done = subprocess.run(command, cwd=BENCHMARKS, capture_output=True, text=True)
    failed = re.search(r"^FAILED \S*?(test_\w+\.py::\w+)", done.stdout, re.MULTILINE)
    if done.returncode and not failed:
        raise click.ClickException(f"the tests did not run:\n{done.stdout}{done.stderr}")
    return failed[1] if failed else ""


@harness.benchmark
@click.option("--only", multiple=True, help="Only the faults whose name holds this. May repeat.")
def main(report, opt, only):
    """Show that the tests catch each fault that is planted in the oracle."""
    rows = []
    for index, fault in enumerate(FAULTS):
        if not only or any(text in fault.name for text in only):
            rows.append([fault.name, failing_test(index) or "SURVIVED"])
            harness.progress(": ".join(rows[-1]))
    report.table("Faults in the oracle", ["fault", "first failing test"], rows)
    report.figure("faults planted", len(rows))
    report.figure("survivors", sum(test == "SURVIVED" for _, test in rows), at_most=0)


if __name__ == "__main__":
    main()
