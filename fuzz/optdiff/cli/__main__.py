"""`python -m optdiff.cli`."""

from optdiff.cli import main

if __name__ == "__main__":
    main(prog_name="optdiff")
