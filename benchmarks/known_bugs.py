"""Whether `optdiff check` tells the releases that have a bug from those that do not.

Each .ll file in the folder opens with comments such as these:

    ; passes: loop-unroll
    ; flags: -mtriple=x86_64-linux-gnu
    ; wrong-on: 13 14
    ; right-on: 19 22
"""

import re
import shlex
from pathlib import Path

import click

import harness
from llref.upstream import installed

EXITS = {"wrong-on": 1, "right-on": 0}


@harness.benchmark
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--release", "wanted", type=int, multiple=True, help="By default, all installed.")
def main(report, opt, folder, wanted):
    """Check each file in FOLDER on each release that its header names."""
    majors = wanted or [release.major for release in installed()]
    rows, right = [], dict.fromkeys(EXITS, 0)
    tried = dict(right)
    for path in sorted(folder.glob("*.ll")):
        header = dict(re.findall(r"^; ([-a-z]+):[ \t]*(.*)", path.read_text(), re.MULTILINE))
        flags = [f"--opt-flag={flag}" for flag in shlex.split(header.get("flags", ""))]
        cells = dict.fromkeys(majors, "")
        for key, expected in EXITS.items():
            for major in set(majors) & set(map(int, header[key].split())):
                command = ["check", path, "--passes", header["passes"], "--opt", major, *flags]
                code = harness.optdiff(*command).returncode
                tried[key] += 1
                right[key] += code == expected
                cells[major] = str(code) if code == expected else f"{code}, NOT {expected}"
        rows.append([path.stem, *cells.values()])
        harness.progress(f"{path.stem}: {cells}")
    if not any(tried.values()):
        raise click.UsageError(f"no file in {folder} names a release that is installed")
    report.table("Exit codes of check", ["bug", *map(str, majors)], rows)
    for key, expected in EXITS.items():
        report.figure(
            f"exits {expected} on a {key} release", right[key], at_least=tried[key], spec="d"
        )


if __name__ == "__main__":
    main()
