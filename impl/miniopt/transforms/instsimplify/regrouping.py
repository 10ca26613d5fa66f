"""Rules for any operation: it may simplify once regrouped, or on each side of a select or phi."""

from collections.abc import Callable

from miniopt.analysis.shapes import operand_pairs
from miniopt.ir import COMMUTATIVE_OPCODES, BinaryOp, Instruction, Phi, Poison, Select, Value
from miniopt.transforms.instsimplify.simplifier import Simplifier

_DISTRIBUTES_OVER = {"mul": ("add",), "and": ("or", "xor"), "or": ("and",)}


def dominates_every_phi(value: Value) -> bool:
    """Tells whether it can be seen to dominate every phi without a dominator tree.

    It follows `valueDominatesPHI`.
    """
    if not isinstance(value, Instruction):
        return True
    return value.block is value.function.entry and not value.is_terminator


def regroup(s: Simplifier, opcode: str, lhs: Value, rhs: Value) -> Value | None:
    if s.budget < 0:
        return None
    if opcode in COMMUTATIVE_OPCODES:
        for group, other in ((lhs, rhs), (rhs, lhs)):
            if result := _reassociated(s, opcode, group, other):
                return result
        for inner in _DISTRIBUTES_OVER.get(opcode, ()):
            for group, other in ((lhs, rhs), (rhs, lhs)):
                if result := _distributed(s, opcode, inner, group, other):
                    return result
    if opcode in ("add", "sub", "xor"):
        return None  # different operands cannot give them the same result
    if result := _over_select(s, opcode, lhs, rhs):
        return result
    if isinstance(lhs, Phi):
        return over_phi(s, lhs, rhs, lambda there, value: there.binary(opcode, value, rhs))
    if isinstance(rhs, Phi):
        return over_phi(s, rhs, lhs, lambda there, value: there.binary(opcode, lhs, value))
    return None


def _reassociated(s: Simplifier, opcode: str, group: Value, other: Value) -> Value | None:
    """Tries (a op b) op c as a op (b op c), with a and b either way round.

    It follows `simplifyAssociativeBinOp`.
    """
    for a, b in operand_pairs(group, opcode):
        inner = s.binary(opcode, b, other)
        if result := inner and (group if inner is b else s.binary(opcode, a, inner)):
            return result
    return None


def _distributed(
    s: Simplifier, opcode: str, inner: str, group: Value, other: Value
) -> Value | None:
    """Tries (a inner b) op c as (a op c) inner (b op c). It follows `expandBinOp`."""
    for a, b in operand_pairs(group, inner)[:1]:
        left = s.binary(opcode, a, other)
        right = left and s.binary(opcode, b, other)
        if left and right:
            return group if {left, right} == {a, b} else s.binary(inner, left, right)
    return None


def _over_select(s: Simplifier, opcode: str, lhs: Value, rhs: Value) -> Value | None:
    """This follows LLVM's `threadBinOpOverSelect`."""
    select = lhs if isinstance(lhs, Select) else rhs
    if not isinstance(select, Select):
        return None
    arms = select.operands[1:]
    pairs = [(arm, rhs) if select is lhs else (lhs, arm) for arm in arms]
    first, second = (s.binary(opcode, *pair) for pair in pairs)
    if first is second or isinstance(first, Poison):
        return second
    if isinstance(second, Poison):
        return first
    if [first, second] == arms:
        return select
    # One arm may simplify to just what the other arm would compute.
    simplified, pair = (first, pairs[1]) if first else (second, pairs[0])
    if not (first and second) and isinstance(simplified, BinaryOp) and not simplified.flags:
        orders = (pair, pair[::-1]) if opcode in COMMUTATIVE_OPCODES else (pair,)
        if simplified.opcode == opcode and tuple(simplified.operands) in orders:
            return simplified
    return None


def over_phi(
    s: Simplifier, phi: Phi, other: Value, apply: Callable[[Simplifier, Value], Value | None]
) -> Value | None:
    """Returns the one result that an operation on the phi and `other` has along every edge.

    It follows `threadBinOpOverPHI`.
    """
    if not dominates_every_phi(other):
        return None  # it might be a later iteration's
    common = None
    for value, block in phi.incoming:
        if value is not phi:
            result = apply(s.at(block.terminator), value)
            if result is None or (common and result is not common):
                return None
            common = result
    return common
