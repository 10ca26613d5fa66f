"""The few functions that handlers call."""


def _division(operation: str) -> str:
    """At 128 bits LLVM would call a library that may not be loaded. Wider, it needs none."""
    return f"""
define internal i128 @{operation}128(i128 %a, i128 %b) {{
  %both = or i128 %a, %b
  %small = icmp ult i128 %both, {1 << 64}
  br i1 %small, label %quick, label %slow
quick:
  %a64 = trunc i128 %a to i64
  %b64 = trunc i128 %b to i64
  %r64 = {operation} i64 %a64, %b64
  %r = zext i64 %r64 to i128
  ret i128 %r
slow:
  %a129 = zext i128 %a to i129
  %b129 = zext i128 %b to i129
  %r129 = {operation} i129 %a129, %b129
  %s = trunc i129 %r129 to i128
  ret i128 %s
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


_ROUTINES = {
    **{f"@{kind}128(": _division(kind) for kind in ("udiv", "urem")},
    **{f"@copy{bits}(": _strided_copy(bits) for bits in (8, 64)},
}


def routines_for(code: str) -> str:
    return "".join(text for call, text in _ROUTINES.items() if call in code)
