"""Asks git which test files a patch touches, and which functions in them."""

import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from miniopt.context import UsageError
from optdiff.campaign.settings import TouchedTest
from optdiff.model.symbols import NAME

_TRUNKS = tuple(
    f"refs/{place}/{name}"
    for place in ("remotes/upstream", "remotes/origin", "heads")
    for name in ("main", "master")
)
_UP_TO_HEAD = re.compile(r"\.{2,3}(?:HEAD)?$")
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DEFINITION = re.compile(rf'\s*define\b(?:[^@"]|"[^"]*")*@({NAME})')
_RUN_LINE = re.compile(r"\bRUN:")
_END = re.compile(r"[^;]*\}\s*(?:;.*)?$")
# A checkout's configuration must not run a program for us, or change the form of the output.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")


def touched_tests(
    folder: Path, revision: str | None, say: Callable[[str], object]
) -> tuple[TouchedTest, ...]:
    """Lists the .ll files that differ between a revision and the working tree, new ones included.

    The default revision is where the branch left the main one. If that, or the revision given, is
    HEAD and no test has changed since, the patch is taken to be the last commit.
    """
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top is None:
        raise UsageError(f"{folder} is not in a git checkout; run this in your checkout of LLVM")
    root = Path(top.removesuffix("\n"))
    if (head := _commit(root, "HEAD")) is None:
        raise UsageError(f"{root}: has no commit to compare with")
    base = _branch_point(root, head) if revision is None else _base(root, revision)
    tests = _changed_since(root, base)
    if not tests and base == head and (parent := _commit(root, "HEAD~1")):
        base, tests = parent, _changed_since(root, parent)
    since = (
        _git(root, "show", "-s", "--no-show-signature", "--format=%h (%s)", base) or ""
    ).strip()
    if not tests:
        raise UsageError(
            f"no .ll test has changed since {since}; "
            "give an earlier revision, or use `optdiff fuzz --seeds`"
        )
    names = ", ".join(str(Path(test.path).relative_to(root)) for test in tests)
    say(f"tests changed since {since}: {names}")
    return tests


def _git(folder: Path, *arguments: str) -> str | None:
    """Returns what git prints, or None if it answers no."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode and complaint and "not a git repository" not in complaint:
        raise UsageError(f"git {arguments[0]}: {complaint.splitlines()[0]}")
    return None if done.returncode else done.stdout.decode(errors="surrogateescape")


def _commit(root: Path, revision: str) -> str | None:
    found = _git(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return found and found.strip()


def _fork(root: Path, commit: str) -> str | None:
    found = _git(root, "merge-base", commit, "HEAD")
    return found and found.strip()


def _base(root: Path, revision: str) -> str:
    commit = _commit(root, _UP_TO_HEAD.sub("", revision))
    if commit is None:
        raise UsageError(f"{revision!r} names no commit in {root}; give one such as main or HEAD~1")
    return _fork(root, commit) or commit


def _branch_point(root: Path, head: str) -> str:
    """Returns the latest commit that HEAD shares with a main branch other than its own."""
    own = (_git(root, "symbolic-ref", "-q", "HEAD") or "").strip()
    trunks = (_commit(root, name) for name in _TRUNKS if name != own)
    forks = {fork for trunk in trunks if trunk and (fork := _fork(root, trunk))}
    latest = forks and _git(root, "merge-base", "--independent", *sorted(forks))
    return latest.split()[0] if latest else head


def _changed_since(root: Path, base: str) -> tuple[TouchedTest, ...]:
    def listed(*command: str) -> list[str]:
        return (_git(root, *command, "--", "*.ll") or "").split("\0")[:-1]

    new = listed("ls-files", "-z", "--others", "--exclude-standard")
    tests = [TouchedTest(str(root / name)) for name in new if _is_test(root / name)]
    for name in listed(*_DIFF, "-z", "--name-only", "--diff-filter=d", base):
        if (path := root / name).is_file():
            diff = _git(root, *_DIFF, "--text", "-U0", base, "--", f":(literal){name}") or ""
            tests.append(TouchedTest(str(path), _touched_functions(path, diff)))
    return tuple(sorted(tests, key=lambda test: test.path))


def _is_test(path: Path) -> bool:
    """Tells a new test from a scratch file, and from a finding that an earlier run saved."""
    if not path.is_file() or path.with_name("finding.json").exists():
        return False
    with path.open("rb") as file:
        return any(b"RUN:" in line for line in file)


def _changed_lines(diff: str) -> Iterator[int]:
    """Yields the numbers of the lines that were added or changed, or that precede a deletion."""
    for start, count in _HUNK.findall(diff):
        yield from range(int(start), int(start) + max(int(count or 1), 1))


def _touched_functions(path: Path, diff: str) -> tuple[str, ...]:
    """Names the functions whose bodies or preceding comments changed, or none if a RUN line did."""
    changed = set(_changed_lines(diff))
    names: dict[str, None] = {}
    current, is_touched = "", False
    text = path.read_bytes().decode("utf-8-sig", "replace")
    for number, line in enumerate(text.split("\n"), 1):
        if number in changed and _RUN_LINE.search(line):
            return ()
        if definition := _DEFINITION.match(line):
            current = definition[1]
        is_part = current or line.lstrip().startswith(";")
        is_touched |= number in changed and bool(is_part)
        if current and _END.match(line):
            names |= {current: None} if is_touched else {}
            current, is_touched = "", False
    return tuple(names)
