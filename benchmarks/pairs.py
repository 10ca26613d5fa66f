"""`optdiff refines` beside another tool's verdicts on pairs of @src and @tgt.

The folder holds the .ll files and expected.tsv, whose rows are a file's name and `holds`, `fails`
or `holds-bounded`. The last holds only up to an unroll limit, so refuting it is no false alarm.
"""

import csv
import json
from collections import Counter
from pathlib import Path

import click

import harness

GRAVEST_FIRST = ("refuted", "unsupported", "inconclusive", "tested", "proved", "error")
ANSWERED = ("refuted", "tested", "proved")


def answer_for(path: Path) -> tuple[str, str]:
    done = harness.optdiff("refines", path, "--json")
    if not done.stdout:
        return "error", done.stderr
    rows = json.loads(done.stdout)["functions"]
    row = min(rows, key=lambda row: GRAVEST_FIRST.index(row["answer"]))
    return row["answer"], row["detail"]


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(report, opt, folder):
    """Decide each pair in FOLDER."""
    with (folder / "expected.tsv").open(newline="") as file:
        expected = {row[0]: row[1] for row in csv.reader(file, delimiter="\t") if row}
    counts, odd = Counter(), []
    for name, verdict in expected.items():
        answer, detail = answer_for(folder / name)
        harness.progress(f"{name}: {verdict}, {answer}")
        counts[verdict, answer] += 1
        if answer not in ANSWERED or (answer == "refuted") != (verdict == "fails"):
            odd.append([name, verdict, answer, " ".join(detail.split())[:100]])
    verdicts = sorted(set(expected.values()))
    rows = [[verdict, *(counts[verdict, a] for a in GRAVEST_FIRST)] for verdict in verdicts]
    report.table("Answers", ["expected", *GRAVEST_FIRST], rows)
    report.table("Unanswered or different", ["pair", "expected", "answer", "detail"], odd)
    report.figure("holds, but refuted", counts["holds", "refuted"], at_most=0)
    report.figure("fails, but proved", counts["fails", "proved"], at_most=0)
    if failing := list(expected.values()).count("fails"):
        refuted = counts["fails", "refuted"] / failing
        report.figure(f"refuted, of {failing} that fail", refuted, at_least=0.9, spec=".1%")
    answered = sum(n for (_, answer), n in counts.items() if answer in ANSWERED) / len(expected)
    report.figure(f"answered, of {len(expected)}", answered, at_least=0.9, spec=".1%")


if __name__ == "__main__":
    main()
