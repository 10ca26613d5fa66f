"""Runs the part of a loop that follows from constants alone."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

from miniopt.analysis.float_folding import number_of
from miniopt.analysis.loops import Loop
from miniopt.analysis.tables import fold_with_memory
from miniopt.ir import (
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantInt,
    ExtractValue,
    FCmp,
    GetElementPtr,
    ICmp,
    Instruction,
    Load,
    Phi,
    Select,
    Value,
)

# As in LLVM, a longer chain of instructions between a phi and its use is not followed.
_MAX_CHAIN = 32

_FOLDABLE = (BinaryOp, ICmp, FCmp, Select, Cast, GetElementPtr, Load, ExtractValue, Call)
# These flags leave a floating-point result open, so that no one value can be counted on.
_LOOSE_FLAGS = frozenset({"nsz", "reassoc", "contract", "arcp", "fast"})
_State = Mapping[Value, Constant | None]


def first_iteration_where(loop: Loop, test: Value, answer: bool, limit: int) -> int | None:
    """Simulates a test that is computed from one phi of the header and from constants.

    It follows `computeExitCountExhaustively`.
    """
    inputs = _inputs(loop, test, all_evolve=True)
    if inputs is None or len(inputs) != 1 or len(inputs[0].operands) != 2:
        return None
    seen = set()
    for iteration, state in enumerate(islice(_states(loop, inputs), limit)):
        result, phis = _evaluate(test, dict(state)), tuple(state.values())
        if not isinstance(result, ConstantInt) or phis in seen:
            return None
        if result.value == answer:
            return iteration
        seen.add(phis)
    return None


def value_on_iteration(loop: Loop, phi: Phi, iteration: int) -> Constant | None:
    """This follows LLVM's `getConstantEvolutionLoopExitValue`."""
    return next((s[phi] for s in islice(_states(loop, [phi]), iteration, None)), None)


def _inputs(loop: Loop, value: Value, all_evolve: bool = False) -> list[Phi] | None:
    """Returns the header's phis that the value is computed from, if all else in it is constant.

    With `all_evolve`, each instruction on the way must depend on a phi. It follows
    `getConstantEvolvingPHIOperands`.
    """
    phis, seen, level = [], {value}, [value]
    for _ in range(_MAX_CHAIN + 2):
        following = []
        for item in level:
            if isinstance(item, Phi) and item.block is loop.header:
                phis.append(item)
            elif isinstance(item, Instruction) and _can_fold(loop, item):
                if all_evolve and all(isinstance(o, Constant) for o in item.operands):
                    return None
                following += [o for o in dict.fromkeys(item.operands) if o not in seen]
                seen.update(item.operands)
            elif not isinstance(item, Constant):
                return None
        level = following
    return None if level else phis


def _can_fold(loop: Loop, instruction: Instruction) -> bool:
    """This follows LLVM's `canConstantEvolve`."""
    return instruction.block in loop and isinstance(instruction, _FOLDABLE)


def _states(loop: Loop, wanted: list[Phi]) -> Iterator[_State]:
    """Yields, for each iteration, the wanted phis and all that feed them. None is no constant."""
    latch = loop.latch
    if latch is None:
        return
    phis, updates = list(wanted), {}
    for phi in phis:
        feeding = _inputs(loop, phi.value_from(latch))
        updates[phi] = None if feeding is None else phi.value_from(latch)
        phis += [other for other in feeding or () if other not in phis]
    state: dict[Value, Constant | None] = {}
    for phi in phis:
        start, *others = {value for value, block in phi.incoming if block is not latch}
        state[phi] = start if isinstance(start, Constant) and not others else None
    while True:
        yield state
        values = dict(state)
        state = {phi: _evaluate(new, values) if new else None for phi, new in updates.items()}


def _evaluate(value: Value, values: dict[Value, Constant | None]) -> Constant | None:
    """This follows LLVM's `EvaluateExpression`."""
    if isinstance(value, Constant):
        return value
    if value not in values:
        assert isinstance(value, Instruction)
        operands = [_evaluate(operand, values) for operand in value.operands]
        known = [operand for operand in operands if operand is not None]
        values[value] = determined_value(value, known) if len(known) == len(operands) else None
    return values[value]


def determined_value(instruction: Instruction, operands: list[Constant]) -> Constant | None:
    """Folds an instruction, unless it may give another result each time that it runs."""
    result = fold_with_memory(instruction, operands)
    if isinstance(instruction, BinaryOp) and (number := number_of(result)) is not None:
        return None if math.isnan(number) or instruction.flags & _LOOSE_FLAGS else result
    return result
