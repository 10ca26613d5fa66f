"""Runs every benchmark in this folder at full size, one after another."""

import subprocess
import sys
from pathlib import Path

import click

SCRIPTS = {
    path.stem: path
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if "\n@harness.benchmark" in path.read_text()
}
FOLDER = click.Path(exists=True, file_okay=False)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SCRIPTS)))
@click.option("--skip", multiple=True, type=click.Choice(list(SCRIPTS)), help="May repeat.")
@click.option("--opt", metavar="PATH|MAJOR", help="The opt to measure.  [default: 22]")
@click.option("--known-bugs", type=FOLDER, help="The folder that known_bugs needs.")
@click.option("--pairs", type=FOLDER, help="The folder that pairs needs.")
@click.option("--run-lines", type=FOLDER, help="The folder of LLVM's tests that run_lines needs.")
@click.option("--llvm-tests", type=FOLDER, help="LLVM's llvm/test, for the benchmarks that use it.")
@click.option("--programs", type=FOLDER, help="The folder of real IR that programs needs.")
@click.option("--versus", type=click.Path(exists=True, dir_okay=False), help="Another optdiff.")
@click.option("--alive-tv", type=click.Path(exists=True, dir_okay=False), help="For speed.")
@click.option("--llubi", type=click.Path(exists=True, dir_okay=False), help="For speed.")
def main(names, skip, opt, known_bugs, pairs, run_lines, llvm_tests, programs, versus, **peers):
    """Run the benchmarks NAMES, by default all. Exits 1 if one fails or misses a goal."""
    arguments = {
        "known_bugs": known_bugs and [known_bugs],
        "pairs": pairs and [pairs],
        "run_lines": run_lines and [run_lines],
        "upstream_tests": llvm_tests and [llvm_tests],
        "mutated_tests": llvm_tests and [Path(llvm_tests) / "Transforms"],
        "mutants": ["--llvm-tests", llvm_tests] if llvm_tests else [],
        "programs": programs and [programs],
        "versus": versus and [versus],
        "speed": [f"--{name.replace('_', '-')}={path}" for name, path in peers.items() if path],
    }
    endings = {}
    for name in names or SCRIPTS:
        given = arguments.get(name, [])
        if name in skip or given is None:
            endings[name] = "skipped" if name in skip else f"needs --{name.replace('_', '-')}"
            continue
        click.echo(f"\n## {name}\n")
        command = [sys.executable, SCRIPTS[name], *given, *(["--opt", opt] if opt else [])]
        endings[name] = "FAILED" if subprocess.run(command).returncode else "met its goals"
    click.echo("".join(f"\n{name}: {ending}" for name, ending in endings.items()))
    sys.exit("FAILED" in endings.values())


if __name__ == "__main__":
    main()
