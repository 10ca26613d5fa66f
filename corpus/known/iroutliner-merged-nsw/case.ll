; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @strict(i8 %p, i8 %q) {
top:
  %s = add nsw i8 %p, %q
  %m = mul i8 %s, %q
  %x = xor i8 %m, %p
  ret i8 %x
}
define i8 @loose(i8 %p, i8 %q) {
top:
  %s = add i8 %p, %q
  %m = mul i8 %s, %q
  %x = xor i8 %m, %p
  ret i8 %x
}
