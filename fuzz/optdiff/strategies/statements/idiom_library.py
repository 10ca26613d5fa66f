"""The expressions that programmers write and optimizers look for, which chance seldom builds.

Holes: x, y and z are values of one width, W; b and c are conditions; C and D are any constants;
K and L are shift amounts. `wide` and `swide` extend, and `fit` and `sfit` cast to W.
"""

from optdiff.strategies.statements import integers
from optdiff.strategies.statements.terms import Term, flagged, hole, one_of

x, y, z, b, c, C, D, K, L, W = map(hole, "xyzbcCDKLW")
eq, ne, ult, slt, ugt, sgt, ule, sle, uge, sge = map(one_of, integers.PREDICATES)
udiv, urem, sdiv, srem = map(one_of, integers.DIVISIONS)
umin, umax, smin, smax = map(one_of, integers.EXTREMES)
absolute, ctpop, ctlz, cttz, bitreverse, bswap = map(one_of, integers.UNARY)
ashr, select, freeze = map(one_of, ("ashr", "select", "freeze"))
wide, swide, fit, sfit, half = map(one_of, ("wide", "swide", "fit", "sfit", "half"))
nsw, nuw, exact = map(flagged, ("nsw", "nuw", "exact"))
unwrapped = flagged("nsw", "nuw", "nuw nsw")

_BINARY = (*integers.ARITHMETIC, *integers.BITWISE, *integers.SHIFTS)
_ANY = (*_BINARY, *_BINARY, *integers.DIVISIONS, *integers.EXTREMES, *integers.SATURATING[:4])
op, op2 = one_of(*_ANY), one_of(*_ANY[::-1])
cmp, cmp2 = one_of(*integers.PREDICATES), one_of(*integers.PREDICATES[::-1])
bit, bit2 = one_of(*integers.BITWISE), one_of(*integers.BITWISE[::-1])
shift, shift2 = one_of(*integers.SHIFTS), one_of(*integers.SHIFTS[::-1])
extreme, extreme2 = one_of(*integers.EXTREMES), one_of(*integers.EXTREMES[::-1])
scale, scale2 = one_of("mul", "shl"), one_of("shl", "mul")
test, plus, right = one_of("eq", "ne"), one_of("add", "sub"), one_of("lshr", "ashr")
divide, unary = one_of(*integers.DIVISIONS), one_of(*integers.UNARY)
saturate, overflows = one_of(*integers.SATURATING), one_of(*integers.CHECKED)
funnel, order = one_of(*integers.FUNNELS), one_of(*integers.THREE_WAY)
join, either = one_of("or", "add", "xor"), one_of("and", "or", "and then", "or else")
extend, extend2 = one_of("wide", "swide"), one_of("swide", "wide")
number, count = one_of("fit", "sfit"), one_of("ctlz", "cttz", "ctpop")

POWER, LOW, MIN = 1 << K, (1 << K) - 1, 1 << W - 1
MAX, ONES = MIN - 1, MIN * 2 - 1
SIGN, NEGATIVE, IS_ZERO = ashr(x, W - 1), slt(x, 0), eq(x, 0)
LOWEST_BIT, SUM, DIFFERENCE, INNER = x & -x, x + y, x - y, op(x, C)

ALGEBRA: tuple[Term, ...] = (
    op(op2(x, C), D),
    op(unwrapped(plus(x, C)), D),
    op(C, op2(D, x)),
    op(op2(x, y), x),
    op(op2(x, z), op2(y, z)),
    op(op2(z, x), op2(z, y)),
    op(op2(x, C), op2(x, D)),
    op(op2(x, C), op2(y, C)),
    op(op2(x, y), bit(x, y)),
    op(~x, op2(~y, z)),
    op(-x, op2(y, C)),
    op(nsw(-x), nsw(-y)),
    -op(x, op2(y, C)),
    ~op(~x, y),
    bit(bit2(x, ~y), ~bit(y, z)),
    bit(bit2(x, y), bit(~x, y)),
    plus(unwrapped(scale(x, C)), unwrapped(scale2(x, D))),
    divide(unwrapped(scale(x, C)), unwrapped(scale2(x, D))),
    divide(nsw(scale(x, C)), nsw(scale2(x, D))),
    divide(unwrapped(scale(x, y)), unwrapped(scale2(x, z))),
    divide(unwrapped(scale(x, C)), D),
    divide(unwrapped(unwrapped(x * C) + D), C),
    divide(x, select(b, POWER, 1 << L)),
    divide(x, POWER << y),
    scale(exact(right(x, K)), C),
    exact(udiv(x, C)) * D,
    x - divide(x, y) * y,
    urem(x, C) + urem(udiv(x, C), D) * C,
    x * x + (x * 2 + y) * y,
    extreme(extreme2(x, C), D),
    extreme(unwrapped(x + C), D),
    extreme(unwrapped(plus(x, y)), unwrapped(plus(x, z))),
    op(extreme(x, y), extreme2(x, y)),
    saturate(saturate(x, C), D),
    unary(op(x, C)),
    op(unary(x), C),
    unary(op(unary(x), y)),
    op(freeze(unwrapped(plus(x, C))), y),
)
SHIFTS: tuple[Term, ...] = (
    shift(shift2(x, K), L),
    shift(shift2(x, y), y),
    shift(unwrapped(x << K), L),
    shift(exact(right(x, K)), L),
    shift(op(shift2(x, K), C), K),
    shift(op(shift2(x, K), y), K),
    shift(C, unwrapped(x + K)),
    shift(shift2(x, y), W - 1 - y),
    bit(shift(C, x), shift(D, x + K)),
    join(x << K, x >> W - K),
    (x << (z & W - 1)) | (y >> (-z & W - 1)),
    select(eq(z, 0), x, (x << z) | (y >> W - z)),
    funnel(funnel(x, x, K), y, L),
    x & (1 << y) - 1,
    (x & ~(-1 << y)) << W - y,
    x & (-1 >> y),
    ((x & LOW) ^ POWER >> 1) - (POWER >> 1),
    (x & C) | (y & ~C),
    ((x ^ y) & z) ^ y,
    x + LOW & -POWER,
    select(eq(x & LOW, 0), x, x + POWER & -POWER),
    ashr(x + (SIGN >> W - K), K),
)
BITS: tuple[Term, ...] = (
    op(count(LOWEST_BIT), C),
    op(ctlz(LOWEST_BIT), W - 1),
    select(IS_ZERO, W, ctlz(LOWEST_BIT) ^ W - 1),
    select(IS_ZERO, C, W - 1 - ctlz(LOWEST_BIT)),
    select(IS_ZERO, W, count(x)),
    select(IS_ZERO, C, op(count(x), D)),
    select(ugt(x, 1), 1 << W - ctlz(x - 1), 1),
    select(IS_ZERO, 0, 1 << W - 1 - ctlz(x)),
    count(~x & x - 1),
    count(x | -x),
    count(shift(C, x)),
    count(x) >> K,
    cmp(count(x), K),
    either(ne(x, 0), eq(x & x - 1, 0)),
    either(test(x, 0), cmp(ctpop(x), 2)),
    cmp(x ^ x - 1, x - 1),
    test(LOWEST_BIT, x),
    test(x & C, D & C),
    test(shift(x, K) & C, D),
    test(x & shift(C, y), 0),
    test(shift(x, y) & shift2(z, K - y), 0),
    either(test(x & C, 0), test(x & D, 0)),
    either(test(x & C, C & D), cmp(x, POWER)),
    either(test(x & y, y), test(x & z, z)),
    either(test(x & (1 << y), 0), test(x & (1 << z), 0)),
    select(eq(x & C, 0), x >> y & 1, 1),
    select(test(x & POWER, 0), y, bit(y, 1 << L)),
    select(test(x & POWER, 0), C, D),
    select(test(x & POWER, 0), x | POWER, x & ~POWER),
    (x | x >> K | x >> L) & 1,
)
COMPARES: tuple[Term, ...] = (
    cmp(op(x, C), D),
    cmp(op(C, x), D),
    cmp(unwrapped(scale(x, C)), D),
    cmp(unwrapped(plus(x, C)), D),
    cmp(exact(right(x, K)), D),
    cmp(op(op2(x, C), D), 0),
    cmp(op(x, y), x),
    cmp(op(x, y), C),
    cmp(op(x, z), op(y, z)),
    cmp(unwrapped(plus(x, C)), unwrapped(plus(y, D))),
    cmp(op(x, C), op2(x, D)),
    cmp(unary(x), C),
    cmp(order(x, y), C),
    cmp(select(b, C, x), D),
    either(cmp(x, C), cmp2(x, D)),
    either(cmp(x + C, D), cmp2(x, C)),
    either(cmp(x, y), cmp2(x, y)),
    either(cmp(x, C), cmp(y, C)),
    either(sge(x, 0), slt(x, y & MAX)),
    either(test(y, 0), cmp(op(x, y), x)),
    either(b, either(cmp(x, C), c)),
    bit(cmp(x, C), cmp2(y, D)),
    ult(x + POWER, POWER * 2),
    test(ashr(x << K, K), x),
    test(udiv(x * y, x), y),
    ult(udiv(-1, x), y),
    either(ne(x, 0), overflows(x, y)),
    overflows(unwrapped(x + C), D),
    test(divide(x, C), D),
)
SELECTS: tuple[Term, ...] = (
    select(cmp(x, C), INNER, D),
    select(cmp(x, C), op(x, D), op(C, D)),
    select(cmp(x, C), op(x, y), y),
    select(test(x, C), op(y, x), op2(y, z)),
    select(test(x, y), op(x, y), op2(x, y)),
    select(cmp(x, y), x, y),
    select(cmp(x, C), x, C + 1),
    select(cmp(x, y), op(x, z), op(y, z)),
    select(cmp(x, y), nsw(DIFFERENCE), nsw(y - x)),
    select(cmp(x, y), DIFFERENCE, 0),
    select(NEGATIVE, nsw(-x), x),
    (x ^ SIGN) - SIGN,
    x + SIGN ^ SIGN,
    op(SIGN, y),
    select(NEGATIVE, op(x, C), op2(x, C)),
    select(ult(SUM, x), -1, SUM),
    select(ult(~x, y), -1, SUM),
    select(ugt(x, C), -1, x + ~C),
    select(overflows(x, y), select(NEGATIVE, MIN, MAX), plus(x, y)),
    select(slt(x, C), C, select(sgt(x, D), D, x)),
    select(ult(x + C, D), x, select(NEGATIVE, -C, D - C - 1)),
    select(eq(x, y), 0, select(cmp(x, y), -1, 1)),
    select(cmp(x, y), -1, fit(ne(x, y))),
    select(b, op(x, y), op(x, z)),
    select(b, unwrapped(plus(x, y)), x),
    select(b, select(c, x, y), y),
    select(either(b, c), x, select(b, y, z)),
    op(select(b, x, C), select(b, D, y)),
    op(select(b, C, D), x),
    op(number(b), x),
    op(number(cmp(x, C)), number(cmp2(x, D))),
    (sfit(b) & x) | (~sfit(b) & y),
    select(slt(srem(x, POWER), 0), srem(x, POWER) + POWER, srem(x, POWER)),
)
WIDENED: tuple[Term, ...] = (
    fit(op(extend(x), extend(y))),
    fit(op(op2(extend(x), extend2(y)), C)),
    fit(right(extend(x) * extend(y), W)),
    fit(right(extend(x) + extend(y) + 1, 1)),
    fit(smin(smax(plus(swide(x), swide(y)), -MIN), MAX)),
    fit(umin(wide(x) + wide(y), ONES)),
    fit(wide(x) << K | wide(x) >> W - K),
    fit(unary(extend(x))),
    fit(shift(wide(x) << W | wide(y), K)),
    ugt(op(wide(x), wide(y)), ONES),
    ugt(plus(swide(x), swide(y)) + MIN, ONES),
    cmp(extend(x), extend2(y)),
    cmp(op(extend(x), C), D),
    op(extend(unwrapped(plus(x, C))), D),
    extend(op(x, C)),
    op(number(half(x)), x),
    number(op(half(shift(x, K)), C)),
    cmp(half(shift(x, K)), C),
    select(cmp(x, C), extend(x), C),
)
IDIOMS = (*ALGEBRA, *SHIFTS, *BITS, *COMPARES, *SELECTS, *WIDENED)
