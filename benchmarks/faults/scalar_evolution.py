"""Faults for the twin of ScalarEvolution."""

from faults import Fault

TARGET = "scalar-evolution"


def _fault(name: str, module: str, old: str, new: str, strict: bool = False) -> Fault:
    return Fault(name, f"miniopt.analysis.scev.{module}", old, new, strict)


FAULTS = [
    _fault(
        "bounds no shift recurrence (the seed's change undone)",
        "exits",
        "if not limit and settles_on_exit(",
        "if False and settles_on_exit(",
        strict=True,
    ),
    _fault(
        "a negative ashr settles at zero",
        "shifts",
        "settled = 0 if start.is_non_negative else -1",
        "settled = 0",
    ),
    _fault(
        "takes an ashr of unknown sign to be positive",
        "shifts",
        "            return False\n        settled = 0 if start.is_non_negative else -1",
        "            pass\n        settled = -1 if start.is_negative else 0",
    ),
    _fault("peels a shift of another kind", "shifts", "peeled.opcode != update.opcode", "False"),
    _fault("accepts a shift by zero", "shifts", "amount > 0", "amount >= 0"),
    _fault(
        "bounds a shift by one less than its width",
        "exits",
        "evolution.constant(width, width)",
        "evolution.constant(width - 1, width)",
    ),
    _fault(
        "rounds a falling distance up as LLVM does",
        "inequalities",
        "        count = safe\n",
        "        pass\n",
    ),
    _fault(
        "forgets that a rising counter may step over the top",
        "inequalities",
        "if not promised and end.most(sign)",
        "if False and end.most(sign)",
    ),
    _fault(
        "takes the first test to pass",
        "inequalities",
        "        end = end.maximum(start, sign)\n",
        "",
    ),
    _fault(
        "rounds a rising distance down",
        "inequalities",
        "return divide_up(end - start, stride), if_entered",
        "return (end - start) // stride, if_entered",
    ),
    _fault(
        "lets a falling bound wrap",
        "inequalities",
        "has_room = counter.start.least(sign) + 1 - drop >= sign.lowest(end.width)",
        "has_room = True",
    ),
    _fault(
        "takes any even stride to hit its bound",
        "equalities",
        "if evolution.multiples.trailing_zeros(target) < twos:",
        "if False:",
    ),
    _fault(
        "takes every loop to be finite",
        "flow",
        'if "willreturn" in attributes:',
        'if "noreturn" not in attributes:',
    ),
    _fault(
        "reads a guard on its false edge as true",
        "flow",
        "yield condition, if_true is target",
        "yield condition, True",
    ),
    _fault(
        "counts an exit that some laps skip",
        "counting",
        "if evolution.dominators.dominates(block, latch)",
        "if True",
    ),
    _fault(
        "gives an exact count though one exit is unknown",
        "exits",
        "if len(counts) == len(limits) else None",
        "if counts else None",
    ),
    _fault(
        "takes the trip multiple of the back edges",
        "counting",
        "else count + 1\n",
        "else count\n",
    ),
    _fault(
        "simulates one lap too many",
        "simulation",
        "            return iteration\n",
        "            return iteration + 1\n",
    ),
    _fault(
        "extends a recurrence that may wrap",
        "casts",
        "if wrapping.never_wraps(narrow, sign):",
        "if True:",
    ),
    _fault(
        "makes a <= b strict without room for b + 1",
        "comparisons",
        "elif not lower and high.most(sign) < sign.highest(high.width):",
        "elif not lower:",
    ),
    _fault(
        "reads a select's minimum as a maximum",
        "choices",
        "return low.minimum(high, test.sign) + offset",
        "return low.maximum(high, test.sign) + offset",
    ),
    _fault(
        "uses no guard for the constant maximum",
        "equalities",
        "most = min(question.guarded(distance).most(), distance.most())",
        "most = distance.most()",
        strict=True,
    ),
]
