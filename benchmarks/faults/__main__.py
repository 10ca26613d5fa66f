"""Fuzzes a twin with one fault planted: `python -m faults TABLE INDEX OPT SEED`, for power.py.

After each batch it prints a line of JSON, and goes on when it has read a line.
"""

import json
import sys
from importlib import import_module
from itertools import count


def _main(table_name: str, index: str, opt_path: str, seed: str) -> None:
    table = import_module(f"faults.{table_name}")
    fault = table.FAULTS[int(index)]
    fault.plant()

    from llref.upstream import find_opt
    from optdiff.campaign.cases import CaseStream
    from optdiff.compare.judge import Judge
    from optdiff.model.stopwatch import cpu_seconds
    from optdiff.model.verdict import Verdict
    from optdiff.targets import resolve

    target, opt = resolve(table.TARGET), find_opt(opt_path)
    source, judge = CaseStream(target, opt.dialect, int(seed)), Judge(target, opt)
    for batch in count():
        first = batch * target.batch_size
        hits = [
            (first + place, failure.verdict, failure.kind)
            for place, outcome in enumerate(judge.batch(source.batch(batch)))
            for failure in outcome.findings(fault.strict)
            if failure.verdict is not Verdict.UPSTREAM_BUG
        ]
        progress = {"cases": first + target.batch_size, "seconds": cpu_seconds(), "hits": hits}
        print(json.dumps(progress), flush=True)
        if not sys.stdin.readline():
            return


_main(*sys.argv[1:])
