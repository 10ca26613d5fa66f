"""Faults for the twin of SelectOptimize."""

from faults import Fault

TARGET = "select-optimize"
_BASE, _GROUPS, _LOOP, _REWRITE, _SCOPE, _SINKING, _SLICES = (
    f"miniopt.transforms.select_optimize.{name}"
    for name in (
        *("base_heuristics", "groups", "loop_heuristics"),
        *("rewrite", "scope", "sinking", "slices"),
    )
)

FAULTS = [
    Fault(
        "has no select-like or",
        _GROUPS,
        'case "add" | "sub" | "or" if',
        'case "add" | "sub" if',
        strict=True,
    ),
    Fault("loses the freeze", _REWRITE, "Branch(frozen, if_true", "Branch(condition, if_true"),
    Fault("swaps the arms", _REWRITE, "frozen, if_true, if_false)", "frozen, if_false, if_true)"),
    Fault("ignores an inverted condition", _GROUPS, "side != self.inverted", "side"),
    Fault(
        "does not look through a select that feeds another",
        _REWRITE,
        "resolved.get((value, side), value)",
        "value",
    ),
    Fault("takes a sext for 1", _REWRITE, '("zext", "lshr")', '("zext", "sext", "lshr")'),
    Fault("takes an ashr for 1", _REWRITE, '("zext", "lshr")', '("zext", "ashr", "lshr")'),
    Fault(
        "takes a sub from the indicator for a select",
        _GROUPS,
        '(1,) if instruction.opcode == "sub" else (0, 1)',
        "(0, 1)",
    ),
    Fault(
        "reads sgt -1 as a test for negative", _GROUPS, '("sgt", -1): True', '("sgt", -1): False'
    ),
    Fault("takes sle 0 for a sign test", _GROUPS, '("sle", -1): False', '("sle", 0): False'),
    Fault(
        "sinks a load past a store",
        _SINKING,
        ' and not any(_accesses(item, "write") for item in between)',
        "",
    ),
    Fault(
        "sinks a value that has other users",
        _SLICES,
        " or not value.has_one_use or ",
        " or ",
    ),
    Fault(
        "sinks a call with effects",
        _SINKING,
        "    if has_side_effects(instruction):\n        return False\n",
        "    if has_side_effects(instruction):\n        return isinstance(instruction, CallBase)\n",
    ),
    Fault(
        "calls a weight on the threshold predictable",
        _SCOPE,
        "sum(weights)) > threshold",
        "sum(weights)) >= threshold",
        strict=True,
    ),
    Fault(
        "ignores !unpredictable",
        _BASE,
        '"unpredictable" in group.first.metadata',
        "False",
        strict=True,
    ),
    Fault(
        "wants a cold operand one cycle dearer", _BASE, "cost >= limit", "cost > limit", strict=True
    ),
    Fault("wants four members in a latch", _BASE, "_GROUP = 3", "_GROUP = 4", strict=True),
    Fault(
        "forgets that a late condition delays a misprediction",
        _LOOP,
        "ready.get(condition, 0))",
        "0)",
        strict=True,
    ),
    Fault("drops the branch weights", _REWRITE, '["dbg", "prof", ', '["dbg", ', strict=True),
]
