"""Folds funnel shifts and bit counts that are written out by hand."""

from collections.abc import Iterator

from miniopt.analysis.dominators import DominatorTree
from miniopt.analysis.known_bits import RuleQuery
from miniopt.analysis.shapes import equals, operand_pairs, width_of
from miniopt.ir import BinaryOp, Branch, Builder, Freeze, ICmp, Instruction, Phi, Value
from miniopt.transforms.emitting import mangled


def fold_guarded_funnel_shift(phi: Instruction, dominators: DominatorTree) -> Value | None:
    """Drops the branch that keeps a rotation by 0 from shifting by the whole width.

    guard:  br (n == 0), join, shift shift:  s = a << n | b >> (width - n) join:   phi [a, guard],
    [s, shift]          =>  fshl(a, b, n) It follows `foldGuardedFunnelShift`.
    """
    assert isinstance(phi, Phi)
    if len(phi.operands) != 2:
        return None
    for (shifted, shift_block), (kept, guard) in (phi.incoming, phi.incoming[::-1]):
        for name, high, low, amount in _funnel_shifts(shifted):
            branch = guard.terminator
            match branch:
                case Branch(ICmp("eq", tested, zero), phi.block, otherwise) if (
                    kept is (high if name == "fshl" else low)
                    and (tested, otherwise) == (amount, shift_block)
                    and equals(zero, 0)
                    and all(dominators.is_available(half, branch) for half in (high, low))
                ):
                    builder = Builder(phi.block.first_non_phi)
                    halves = [_frozen_if_needed(half, kept, builder) for half in (high, low)]
                    return _intrinsic(builder, name, *halves, amount)
    return None


def _funnel_shifts(value: Value) -> Iterator[tuple[str, Value, Value, Value]]:
    for left, right in operand_pairs(value, "or") if value.has_one_use else ():
        match left, right:
            case BinaryOp("shl", high, up), BinaryOp("lshr", low, down):
                if _is_rest_of_width(down, up):
                    yield "fshl", high, low, up
                if _is_rest_of_width(up, down):
                    yield "fshr", high, low, down


def _is_rest_of_width(value: Value, amount: Value) -> bool:
    width = width_of(value)
    match value:
        case BinaryOp("sub", whole, part) if width.bit_count() == 1:
            return part is amount and equals(whole, width)
    return False


def _frozen_if_needed(half: Value, kept: Value, builder: Builder) -> Value:
    """Freezes the other half, whose poison the branch kept out of a shift by 0."""
    if half is kept or RuleQuery(None, None).is_never_poison(half):
        return half
    return builder.insert(Freeze(half))


def fold_population_count(end: Instruction, _: DominatorTree) -> Value | None:
    """Matches sums of bits over pairs, nibbles and bytes, which a multiplication gathers.

    It follows `tryToRecognizePopCount`.
    """
    width = width_of(end)
    if width % 8 or not 8 < width <= 128 or not equals(end.operands[1], width - 8):
        return None

    def inside(value: Value | None, opcode: str, number: int) -> Value | None:
        """Returns x from `x opcode constant`: a shift by `number`, or else `number` in
        each byte.
        """
        number *= 1 if opcode == "lshr" else (1 << width) // 255
        match value:
            case BinaryOp(_, x, constant) if value.opcode == opcode and equals(constant, number):
                return x
        return None

    def halved(value: Value, shift: int, mask: int) -> Value | None:
        return inside(inside(value, "and", mask), "lshr", shift)

    byte_sums = inside(inside(end.operands[0], "mul", 0x01), "and", 0x0F)
    for nibbles, upper in operand_pairs(byte_sums, "add"):
        halves = operand_pairs(nibbles, "add") if inside(upper, "lshr", 4) is nibbles else []
        for low, high in halves:
            match pairs := inside(low, "and", 0x33):
                case BinaryOp("sub", x, odd):
                    if halved(high, 2, 0x33) is pairs and halved(odd, 1, 0x55) is x:
                        return _intrinsic(Builder(end), "ctpop", x)
    return None


def _intrinsic(builder: Builder, name: str, *arguments: Value) -> Value:
    type = arguments[0].type
    return builder.call_named(f"llvm.{name}.{mangled(type)}", type, arguments)
