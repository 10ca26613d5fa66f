"""The few functions that handlers call."""


def _division(operation: str) -> str:
    """At 128 bits LLVM would call a library that may not be loaded, and wider it goes bit by bit.

    This takes off a multiple of the divisor that the leading bits of both show to fit, and so
    finds some 30 bits of the quotient at a time.
    """
    return f"""
define internal i128 @{operation}128(i128 %a, i128 %b) {{
start:
  %b.zeros = call i128 @llvm.ctlz(i128 %b, i1 true)
  %b.shift = call i128 @llvm.usub.sat(i128 96, i128 %b.zeros)
  %b.high = lshr i128 %b, %b.shift
  %rounding = call i128 @llvm.umin(i128 %b.shift, i128 1)
  %b.rounded = add i128 %b.high, %rounding
  %b.lead = trunc i128 %b.rounded to i64
  br label %test
test:
  %urem = phi i128 [ %a, %start ], [ %less, %take ]
  %udiv = phi i128 [ 0, %start ], [ %more, %take ]
  %fits = icmp uge i128 %urem, %b
  br i1 %fits, label %take, label %done
take:
  %a.zeros = call i128 @llvm.ctlz(i128 %urem, i1 true)
  %a.shift = call i128 @llvm.usub.sat(i128 64, i128 %a.zeros)
  %a.high = lshr i128 %urem, %a.shift
  %a.lead = trunc i128 %a.high to i64
  %ratio = udiv i64 %a.lead, %b.lead
  %wide = zext i64 %ratio to i128
  %raised = shl i128 %wide, %a.shift
  %scaled = lshr i128 %raised, %b.shift
  %times = call i128 @llvm.umax(i128 %scaled, i128 1)
  %multiple = mul i128 %times, %b
  %less = sub i128 %urem, %multiple
  %more = add i128 %udiv, %times
  br label %test
done:
  ret i128 %{operation}
}}"""


def _strided_copy(bits: int) -> str:
    return f"""
define internal void @copy{bits}(ptr %to, i64 %to.gap, ptr %from, i64 %from.gap, i64 %count) {{
start:
  br label %test
test:
  %i = phi i64 [ 0, %start ], [ %next, %copy ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %copy, label %done
copy:
  %to.index = mul i64 %i, %to.gap
  %from.index = mul i64 %i, %from.gap
  %to.at = getelementptr i{bits}, ptr %to, i64 %to.index
  %from.at = getelementptr i{bits}, ptr %from, i64 %from.index
  %item = load i{bits}, ptr %from.at
  store i{bits} %item, ptr %to.at
  %next = add i64 %i, 1
  br label %test
done:
  ret void
}}"""


# No processor divides vectors of integers. Below 2**52, dividing them as doubles is exact.
_QUOTIENTS = f"""
define internal <8 x i64> @quotients(<8 x i64> %a, <8 x i64> %b) {{
  %both = or <8 x i64> %a, %b
  %large = icmp uge <8 x i64> %both, splat (i64 {1 << 52})
  %any = call i1 @llvm.vector.reduce.or(<8 x i1> %large)
  br i1 %any, label %slow, label %quick
quick:
  %x = sitofp <8 x i64> %a to <8 x double>
  %y = sitofp <8 x i64> %b to <8 x double>
  %ratio = fdiv <8 x double> %x, %y
  %floor = fptosi <8 x double> %ratio to <8 x i64>
  ret <8 x i64> %floor
slow:
  %quotient = udiv <8 x i64> %a, %b
  ret <8 x i64> %quotient
}}"""

_ROUTINES = {
    "@quotients(": _QUOTIENTS,
    **{f"@{kind}128(": _division(kind) for kind in ("udiv", "urem")},
    **{f"@copy{bits}(": _strided_copy(bits) for bits in (8, 64)},
}


def routines_for(code: str) -> str:
    return "".join(text for call, text in _ROUTINES.items() if call in code)
