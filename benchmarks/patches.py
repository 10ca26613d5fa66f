"""How soon `fuzz --seeds --baseline` finds each fault of the plugin in peephole/.

The seeds are the positive tests of all its folds, and the baseline is the plugin without the fold
in question. The time is that of the whole command on one worker, reduction included. Then the
correct plugin is fuzzed, against an opt without it, and must give no finding.

This needs clang++ and LLVM's headers, of the same release as opt.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import click

import harness
from miniopt.context import UsageError
from optdiff.model.stopwatch import cpu_seconds

FOLDER = Path(__file__).parent / "peephole"
FAULTS = [
    name
    for path in sorted(FOLDER.glob("folds/*.inc"))
    for name in re.findall(r"^FOLD\((\w+)\)", path.read_text(), re.MULTILINE)
]
GOAL_SECONDS = 20
MOST_CASES = 5000  # this takes well over GOAL_SECONDS


def build(opt, library: Path) -> None:
    config, compiler = opt.tool("llvm-config"), opt.tool("clang++")
    if not config or not compiler:
        raise UsageError(f"the plugin needs llvm-config and clang++ beside {opt.path.resolve()}")
    flags = subprocess.check_output([config, "--cxxflags"], text=True).split()
    source = FOLDER / "Peephole.cpp"
    subprocess.run([compiler, *flags, "-shared", "-fPIC", source, "-o", library], check=True)


def fuzz(opt, library: Path, *arguments) -> tuple[dict, float]:
    """Returns the JSON of a run on the plugin, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as out:
        start = cpu_seconds()
        done = harness.optdiff(
            *("fuzz", "peephole", "--seeds", FOLDER / "tests.ll", "--opt", opt.path),
            *("--baseline", opt.path, f"--opt-flag=-load-pass-plugin={library}"),
            *("--jobs", 1, "--json", "--out", out, *arguments),
        )
    if not done.stdout:
        raise UsageError(done.stderr)
    return json.loads(done.stdout), cpu_seconds() - start


@harness.benchmark
@click.argument("faults", nargs=-1, type=click.Choice(FAULTS))
@click.option("--library", type=click.Path(path_type=Path), help="Built there unless it exists.")
@click.option("--seed", default=1, show_default=True)
@click.option("--green", default=600, show_default=True, help="Seconds for the correct plugin.")
@click.option("--no-faults", is_flag=True, help="Run only the correct plugin.")
def main(report, opt, faults, library, seed, green, no_faults):
    """Plant FAULTS, by default all, one at a time."""
    with tempfile.TemporaryDirectory() as folder:
        library = (library or Path(folder) / "Peephole.so").absolute()
        if not library.exists():
            build(opt, library)
        if not no_faults:
            find_faults(report, opt, library, faults or FAULTS, seed)
        if green:
            result, seconds = fuzz(opt, library, "--seed", seed, "--time", green)
            totals = result["targets"]["peephole"]
            report.figure("correct plugin: findings", len(result["findings"]), at_most=0)
            report.figure("correct plugin: healthy", int(totals["healthy"]), at_least=1)
            report.figure("correct plugin: cases", totals["cases"])
            report.figure("correct plugin: cases acted on", totals["acted"])
            report.figure("correct plugin: CPU seconds", seconds)


def find_faults(report, opt, library: Path, faults, seed: int) -> None:
    rows, times = [], []
    for name in faults:
        result, seconds = fuzz(
            *(opt, library, "--seed", seed, "--cases", MOST_CASES, "--fail-fast"),
            f"--opt-flag=-peephole-fault={name}",
            f"--baseline-flag=-load-pass-plugin={library}",
            f"--baseline-flag=-peephole-without={name}",
        )
        totals = result["targets"]["peephole"]
        new = [f for f in result["findings"] if not f["known"] and f["verdict"] == "upstream-bug"]
        times += [seconds] * bool(new)
        title = new[0]["title"] if new else "MISSED"
        rows.append([name, totals["cases"], totals["acted"], seconds, result["seconds"], title])
        harness.progress(" ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in rows[-1]))
    report.table("Faults", ["fault", "cases", "acted on", "CPU s", "wall s", "finding"], rows)
    in_time = sum(seconds <= GOAL_SECONDS for seconds in times)
    report.figure(f"faults found within {GOAL_SECONDS} s", in_time, at_least=len(faults))
    report.figure("slowest fault that was found, CPU seconds", max(times, default=0.0))


if __name__ == "__main__":
    main()
