"""How many of LLVM's own test files `optdiff check` takes as they stand."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import click
from click.testing import CliRunner

import harness
from optdiff.cli import main as optdiff


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sample", default=0, help="Take this many files at random.  [default: all]")
@click.option("--seed", default=0)
@click.option("--log", type=click.File("w", lazy=False), help="Write each file's fate here.")
def main(report, opt, folder, sample, seed, log):
    """Check the .ll files under FOLDER, such as llvm/test/Transforms, by their own RUN lines.

    A file counts as checked when opt ran on it and its functions got verdicts, of whatever kind.
    The files that this opt cannot read are left out. A function has an answer if it passed or
    failed.
    """
    files = sorted(folder.rglob("*.ll"))
    if sample:
        files = random.Random(seed).sample(files, min(sample, len(files)))
    fates, functions = Counter(), []
    for file in files:
        if opt.rejection(file.read_text(errors="replace")) is not None:
            continue
        fate, rows, said = _check(file, opt)
        fates[fate] += 1
        functions += rows
        if log:
            entry = {"file": str(file), "fate": fate, "stderr": said, "functions": rows}
            print(json.dumps(entry), file=log, flush=True)
    readable = fates.total()
    report.table("Files", ["fate", "files"], fates.most_common())
    verdicts = Counter(row["verdict"] for row in functions)
    report.table("Functions", ["verdict", "functions"], verdicts.most_common())
    harness.report_answers(report, functions, at_least=0.75)
    report.figure("files tried", len(files))
    report.figure("files that opt reads", readable)
    checked = fates["checked"] + fates["checked, but not by every line"]
    report.figure("checked", checked / max(readable, 1), at_least=0.85, spec=".1%")
    report.figure("tracebacks", fates["traceback"], at_most=0)


def _check(file, opt):
    arguments = [file, "--opt", opt.path, "--json", "--no-corpus", "--solver-timeout", 0]
    result = CliRunner().invoke(optdiff, ["check", *map(str, arguments)])
    if result.exception and not isinstance(result.exception, SystemExit):
        return "traceback", [], repr(result.exception)
    if "Traceback (most recent call last)" in result.output:
        return "traceback", [], result.output
    document = json.loads(result.stdout or "{}")
    if rows := document.get("functions", []):
        return (
            "checked" + ", but not by every line" * bool(document["skipped"]),
            rows,
            result.stderr,
        )
    reasons = "defines no function|refuses it|names no pass|not this file|requires|does not come"
    found = re.search(f"{reasons}|not opt|expects opt to fail|line to check$", result.stderr)
    return f"not checked: {found[0] if found else 'another reason'}", [], result.stderr


if __name__ == "__main__":
    main()
