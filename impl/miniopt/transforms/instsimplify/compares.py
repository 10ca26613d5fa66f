"""Rules for integer comparisons. A constant operand is `b`."""

from miniopt.analysis.effects import intrinsic_name
from miniopt.analysis.folding import MIN_MAX_INTRINSICS, uniform_int
from miniopt.analysis.implication import decided_on_entry, implies_order
from miniopt.analysis.intervals import Interval
from miniopt.analysis.shapes import applied_to, complemented, equals, operand_pairs, width_of
from miniopt.ir import I1, BinaryOp, Call, Cast, ICmp, Phi, Poison, Predicate, Select, Value, splat
from miniopt.ir.opcodes import EXTENSION_OPCODES
from miniopt.transforms.instsimplify.ranges import possible_values
from miniopt.transforms.instsimplify.regrouping import over_phi
from miniopt.transforms.instsimplify.simplifier import Simplifier


def compare(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `simplifyICmpInst`."""
    boolean = a.type.with_scalar(I1)
    if isinstance(b, Poison):
        return Poison(boolean)
    for rule in _RULES:
        result = rule(s, predicate, a, b)
        if result is not None:
            return splat(boolean, result) if isinstance(result, bool) else result
    return None


def _of_booleans(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `simplifyICmpOfBools`."""
    bound = uniform_int(b)
    if width_of(a) > 1 or bound is None:
        return None
    region = Interval.satisfying(predicate, bound)
    return None if region.size != 1 else a if region.has(1) else complemented(a)


def _with_constant(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    """This follows LLVM's `simplifyICmpWithZero` and `simplifyICmpWithConstant`."""
    bound = uniform_int(b)
    if bound is None:
        return None
    region, width = Interval.satisfying(predicate, bound), width_of(a)
    possible = possible_values(a, predicate.is_signed)
    if bound.value == 0:
        known, sign = s.known(a), 1 << width - 1
        is_nonzero = s.query.is_nonzero(a)
        if is_nonzero:
            possible.append(Interval.between(width, 1, -1))
        if predicate.is_signed and known.is_negative:
            possible.append(Interval.between(width, sign, -1))
        elif predicate.is_signed and known.is_non_negative and width > 1:
            possible.append(Interval.between(width, is_nonzero, sign - 1))
    answers = (interval.decides(region) for interval in possible)
    return next((answer for answer in answers if answer is not None), None)


def _of_extensions(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | bool | None:
    if not isinstance(a, Cast) or a.opcode not in EXTENSION_OPCODES:
        return None
    narrow = predicate
    if a.opcode == "zext" and predicate.is_signed:
        narrow = Predicate(f"u{predicate[1:]}")
    if isinstance(b, Cast) and b.opcode == a.opcode and b.source.type is a.source.type:
        return s.deeper.compare(narrow, a.source, b.source)
    bound = uniform_int(b)
    if bound is None:
        return None
    bits = width_of(a.source)
    least = -1 << bits - 1 if a.opcode == "sext" else 0
    values = Interval.between(width_of(a), least, least + (1 << bits) - 1)
    if values.has(bound.value):
        return s.deeper.compare(narrow, a.source, splat(a.source.type, bound.value))
    decided = values.decides(Interval.satisfying(predicate, bound))
    if decided is not None:
        return decided
    # The bound lies between the extensions of the numbers that are negative and of the others.
    sign_test = Predicate.SLT if predicate[1] == "g" else Predicate.SGE
    return s.deeper.compare(sign_test, a.source, splat(a.source.type, 0))


def _of_sums(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | None:
    """Cancels a term that both sides have, where no wrapping can change the answer.

    It follows `simplifyICmpWithBinOp`.
    """

    def terms(value: Value) -> list[tuple[Value, Value]]:
        flag = "nsw" if predicate.is_signed else "nuw"
        cancels = isinstance(value, BinaryOp) and (predicate.is_equality or flag in value.flags)
        return [*(operand_pairs(value, "add") if cancels else ()), (value, splat(a.type, 0))]

    for x, rest in terms(a):
        for y, other in terms(b):
            if x is y and (result := s.deeper.compare(predicate, rest, other)):
                return result
    return None


def _with_own_operand(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    """This follows LLVM's `simplifyICmpWithBinOpOnLHS`, `simplifyICmpWithMinMax` and
    `simplifyICmpWithIntrinsicOnLHS`.
    """
    for asked, x, y in ((predicate, a, b), (predicate.swapped, b, a)):
        order = Predicate.EQ if x is y else _order(x, y)
        if order and (implied := implies_order(order, asked)) is not None:
            return implied
    return None


def _order(result: Value, operand: Value) -> Predicate | None:
    """Returns how an operation's result is sure to compare with one of its operands."""
    match result:
        case BinaryOp("or") if operand in result.operands:
            return Predicate.UGE
        case BinaryOp("and") if operand in result.operands:
            return Predicate.ULE
        case BinaryOp("urem", _, divisor) if divisor is operand:
            return Predicate.ULT
        case BinaryOp("lshr" | "udiv" | "urem", lhs) if lhs is operand:
            return Predicate.ULE
        case Call() if operand in result.arguments:
            name = intrinsic_name(result)
            if name in MIN_MAX_INTRINSICS:
                return Predicate(name[0] + ("le" if name.endswith("min") else "ge"))
            if name == "uadd.sat":
                return Predicate.UGE
            if name == "usub.sat" and result.operands[0] is operand:
                return Predicate.ULE
    return None


def _of_set_bits(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    """Decides `(x | y) < x`, which holds just when y sets the sign bit."""
    for asked, result, x in ((predicate, a, b), (predicate.swapped, b, a)):
        if asked in (Predicate.SLT, Predicate.SGE) and (y := applied_to(result, "or", x)):
            if s.known(x).is_negative or s.known(y).is_non_negative:
                return asked is Predicate.SGE
            if s.known(x).is_non_negative and s.known(y).is_negative:
                return asked is Predicate.SLT
    return None


def _of_masks(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    """Compares two `and`s or two `or`s of one value, where one mask is a subset of the other."""
    if predicate[1:] in ("ge", "lt"):
        predicate, a, b = predicate.swapped, b, a
    match a, b:
        case BinaryOp("and" | "or" as op, x, p), BinaryOp(other, y, q) if op == other and x is y:
            few, many = uniform_int(p), uniform_int(q)
            if few and many and not few.value & ~many.value and not predicate.is_equality:
                same_sign = (few.signed < 0) == (many.signed < 0)
                return predicate[1:] == "le" if same_sign or not predicate.is_signed else None
    return None


def _of_different_values(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    """This follows LLVM's `isKnownNonEqual`."""
    if not predicate.is_equality:
        return None
    x, y = s.known(a), s.known(b)
    steps = [applied_to(p, opcode, q) for p, q in ((a, b), (b, a)) for opcode in ("add", "xor")]
    if x.zeros & y.ones or x.ones & y.zeros or any(map(s.query.is_nonzero, filter(None, steps))):
        return predicate is Predicate.NE
    return None


def _by_branch(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> bool | None:
    return decided_on_entry(s.query.at, predicate, a, b)


def _over_select(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `threadCmpOverSelect`."""
    if not isinstance(a, Select):
        predicate, a, b = predicate.swapped, b, a
    if not isinstance(a, Select):
        return None
    s, condition = s.deeper, a.condition
    results = []
    for arm, truth in ((a.if_true, 1), (a.if_false, 0)):
        result = s.compare(predicate, arm, b)
        same = isinstance(condition, ICmp) and (
            (condition.predicate, condition.lhs, condition.rhs)
            in ((predicate, arm, b), (predicate.swapped, b, arm))
        )
        if result is condition or (result is None and same):
            result = splat(condition.type, truth)
        if result is None:
            return None
        results.append(result)
    first, second = results
    if first is second:
        return first
    if condition.type is not first.type:
        return None
    if equals(first, 1) and equals(second, 0):
        return condition
    return complemented(condition) if equals(first, 0) and equals(second, 1) else None


def _over_phi(s: Simplifier, predicate: Predicate, a: Value, b: Value) -> Value | None:
    """This follows LLVM's `threadCmpOverPHI`."""
    if not isinstance(a, Phi):
        predicate, a, b = predicate.swapped, b, a
    if not isinstance(a, Phi):
        return None
    return over_phi(s.deeper, a, b, lambda there, value: there.compare(predicate, value, b))


_RULES = (
    _with_own_operand,
    _of_booleans,
    _with_constant,
    _of_extensions,
    _of_sums,
    _of_set_bits,
    _of_masks,
    _of_different_values,
    _by_branch,
    _over_select,
    _over_phi,
)
