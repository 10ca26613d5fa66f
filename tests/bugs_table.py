"""Writes docs/bugs.md, and the README's count of bugs, from corpus/known.

Run it as `python tests/bugs_table.py`. It also resolves a merge conflict in docs/bugs.md.
"""

import re
import textwrap
from collections import Counter
from itertools import groupby
from pathlib import Path

from llref.upstream import DEFAULT_MAJOR
from optdiff.triage.store.corpus import Corpus, Entry, Upstream
from optdiff.triage.store.impact import rank_of

ROOT = Path(__file__).parents[1]
_COUNT = re.compile(r"^- \[\d+ known bugs\]\(docs/bugs\.md\).*\n(?:  .*\n)*", re.MULTILINE)
# Each status has its heading, and its words in the count.
_STATUSES = {
    Upstream.UNREPORTED: ("No report found", "seem unreported"),
    Upstream.UNSEARCHED: ("Not yet searched for", "have not been searched for"),
    Upstream.REPORTED: ("Reported", "are reported"),
    Upstream.FIXED: ("Fixed since", "are fixed since"),
    Upstream.PASS_REMOVED: ("In a pass that has been removed since", "are in a pass since removed"),
    Upstream.ACCEPTED_GAP: ("Gaps that LLVM accepts", "are gaps that LLVM accepts"),
}
_OPENING = f"""\
# Known bugs in LLVM

These bugs ship in `corpus/known/`. On a listed release, `fuzz` counts their hits and stays green,
and `check` reports them as known. On any other release the same failure is new. A release that is
not listed either gets the case right or cannot run it: `optdiff bisect ENTRY` says which, and
`optdiff show ENTRY` prints the case and its failing input.

LLVM {DEFAULT_MAJOR} has {{total}} of them: {{counts}}.

The causes and the statuses are model-written, from the cases, from what `opt` makes of them, and
from searching a copy of LLVM's tracker. A search can miss a report.

"Pass runs in" names the default pipeline that has the pass. "Case shows" has `-O2` if the case also
fails under plain `default<O2>`, then how the fault shows, and then any hidden flags that the case
needs. It shows *plainly* in plain execution or as a crash, a hang or invalid IR, and otherwise only
*as poison* or UB.
"""
_COLUMNS = "Entry", "Releases", "Pass runs in", "Case shows", "Fault", "Cause", "Upstream"
_CLOSING = """
## Adding one

Bisect and accept the finding from the root of the repository, as [Triage](triage.md#known-bugs)
describes. Then write this page and the README's count again; a test holds both to the corpus:

```sh
python tests/bugs_table.py
```
"""


def _spans(majors: tuple[int, ...]) -> str:
    runs = [[m for _, m in run] for _, run in groupby(enumerate(majors), lambda p: p[1] - p[0])]
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _shows(entry: Entry) -> str:
    if (impact := entry.impact) is None:
        return ""
    flags = (f"`{flag.partition('=')[0]}`" for flag in impact.hidden_flags)
    how = "plainly" if impact.is_visible else "as poison"
    return ", ".join([*["`-O2`"] * impact.under_o2, how, *flags])


def _row(entry: Entry) -> str:
    link = f"[{entry.link.rstrip('/').rpartition('/')[2]}]({entry.link})" if entry.link else ""
    words = (" ".join(text.split()).replace("|", "\\|") for text in (entry.title, entry.note))
    name = f"[{entry.name}](../corpus/known/{entry.name}/case.ll)"
    cells = name, _spans(entry.affected), entry.runs_in, _shows(entry), *words, link
    return f"| {' | '.join(cells)} |\n"


def _section(heading: str, entries: list[Entry]) -> str:
    rows = map(_row, sorted(entries, key=lambda entry: (rank_of(entry.impact), entry.name)))
    head = f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|\n"
    return f"\n## {heading} ({len(entries)})\n\n{head}{''.join(rows)}" if entries else ""


def current_pages() -> dict[Path, str]:
    """Returns the text that each of the two pages should have."""
    corpus = Corpus.load(None, print)
    current = corpus.known_on(DEFAULT_MAJOR)
    older = [entry for entry in corpus.entries if entry.is_known and entry not in current]
    tally = Counter(entry.status for entry in current)
    *most, last = (f"{tally[key]} {words}" for key, (_, words) in _STATUSES.items() if tally[key])
    counts = f"{', '.join(most)} and {last}" if most else last
    page = _OPENING.format(total=len(current), counts=counts)
    for status, (heading, _) in _STATUSES.items():
        page += _section(heading, [entry for entry in current if entry.status is status])
    page += _section(f"Only before LLVM {DEFAULT_MAJOR}", older) + _CLOSING
    line = (
        f"- [{len(current)} known bugs](docs/bugs.md) in LLVM {DEFAULT_MAJOR}, each with a case: "
    )
    line = textwrap.fill(f"{line}{counts}.", 105, subsequent_indent="  ") + "\n"
    readme, replaced = _COUNT.subn(line, (ROOT / "README.md").read_text())
    assert replaced == 1, "the README has lost its line on the known bugs"
    return {ROOT / "docs" / "bugs.md": page, ROOT / "README.md": readme}


if __name__ == "__main__":
    for path, text in current_pages().items():
        path.write_text(text)
