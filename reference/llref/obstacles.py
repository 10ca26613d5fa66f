"""Why a check gathered too little evidence: the commonest cause, and the instruction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llref.counterexample import with_noise
from llref.semantics import describing
from llref.semantics.inputs import Assignment, Table
from llref.semantics.interpreter import SOURCE, Interpreter
from llref.semantics.jit.engine import Column
from llref.semantics.machine import UNCLEAR, UNSURE, WRONG, Status
from llref.semantics.program import Lowered
from llref.semantics.world import World
from llref.suspects import Results, interpreter_fuel
from miniopt.ir import Block

_MOST_ITERATIONS = 200
"""A run that is longer than this is not followed to its end just to describe it."""


class Obstacle(NamedTuple):
    words: str
    unsupported: str = ""
    """What is not modelled, if that is the obstacle."""


class FailedRuns:
    """Keeps inputs that gave no evidence, and interprets a few of them when asked for the cause."""

    def __init__(self, lowered: Lowered, interpreted: int) -> None:
        self._lowered, self._interpreted = lowered, interpreted
        self._sample: tuple[Table, Results] | None = None
        self._visits: dict[Block, tuple[Table, Results, int]] = {}

    def add_sample(self, table: Table, results: Results) -> None:
        self._sample = table, results

    def add_visit(self, block: Block, table: Table, results: Results, row: int) -> None:
        """Notes an input that reached a block but gave no evidence."""
        if block not in self._visits:
            self._visits[block] = table.take(np.array([row])), results[row : row + 1].copy(), 0

    def commonest_obstacle(self, blocks: Sequence[Block], reached: set[Block]) -> Obstacle:
        rows = [row for block, row in self._visits.items() if block not in reached]
        if self._sample and (not reached or (not rows and reached.isdisjoint(blocks))):
            rows = _commonest_sort(*self._sample)
        if rows:
            chosen = rows[:: len(rows) // self._interpreted + 1]
            return Counter(self._obstacle(*row) for row in chosen).most_common(1)[0][0]
        for block in blocks:
            if block in reached and not reached.issuperset(set(block.successors) & set(blocks)):
                return Obstacle(
                    f"no input went the other way at {describing.place(block.terminator)}"
                )
        return Obstacle("no input reached it" if reached else "no input was tried")

    def _obstacle(self, table: Table, results: Results, row: int) -> Obstacle:
        assignment: Assignment = table.assignment(self._lowered.parameters, row)
        iterations = int(results[row, Column.ITERATIONS])
        is_endless = results[row, Column.STATUS] == Status.OUT_OF_FUEL
        fuel = min(iterations, _MOST_ITERATIONS) if is_endless else interpreter_fuel(iterations)
        run, name = Interpreter(self._lowered, SOURCE, assignment, fuel), "source"
        if run.run() is Status.RETURNED and len(self._lowered.programs) > 1:
            run, name = with_noise(fuel, int(results[row, Column.NOISE]))(run), "target"
        if run.status is Status.OUT_OF_FUEL:
            return Obstacle(f"the {name} does not end in time, at {describing.place(run.place)}")
        if run.status is not Status.RETURNED:
            ending = describing.ending(run, World(run).pointer)
            unsupported = run.program.unsupported.get(run.index, "") * (
                run.status is Status.GAVE_UP
            )
            excuse = ", but a choice in the source may excuse that" * (
                name == "target" and run.status is Status.UB
            )
            return Obstacle(f"the {name} {ending}{excuse}", unsupported)
        if run.unclear:
            return Obstacle(
                f"the target cannot be followed at {describing.place(run.unclear[0])}: "
                f"{run.unclear[1]}"
            )
        if not (run.difference or run.unsure_at):
            return Obstacle(f"the {name} {describing.ending(run, World(run).pointer)}")
        where = run.difference.place if run.difference else run.unsure_at or run.place
        return Obstacle(
            f"the two differ at {describing.place(where)}, "
            "but a choice in the source may explain that"
        )


def _commonest_sort(table: Table, results: Results) -> list[tuple[Table, Results, int]]:
    """Gives the rows that end in the commonest way. Those on which the source ended come first.

    No block has run to its end, so a row on which both agree has stopped within the first.
    """
    status, ending = results[:, Column.STATUS], results[:, Column.TARGET_STATUS]
    sorts = status << 8 | ending << 6 | results[:, Column.DIFFERENCES] & WRONG + UNSURE + UNCLEAR
    is_failed = sorts != 0
    # An input on which the source has UB says least about what keeps the others from evidence.
    for is_telling in (
        is_failed & (status == Status.RETURNED),
        status == Status.GAVE_UP,
        status == Status.OUT_OF_FUEL,
        ~is_failed,
        is_failed,
    ):
        if is_telling.any():
            commonest = np.bincount(sorts[is_telling].astype(np.intp)).argmax()
            return [(table, results, row) for row in np.flatnonzero(sorts == commonest).tolist()]
    return []
