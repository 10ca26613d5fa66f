; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i16 @scaled_rem(i16 noundef %v) {
top:
  %den = mul nsw i16 %v, 32767
  %num = shl nsw i16 %v, 15
  %out = srem i16 %num, %den
  ret i16 %out
}
