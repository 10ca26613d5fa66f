; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
; A fast-math attribute that only the first function has is turned off.
; CHECK: "no-infs-fp-math"="false"

define i8 @f(i8 %a, i8 %b) "no-infs-fp-math"="true" {
  %x = add i8 %a, %b
  %y = mul i8 %x, %b
  ret i8 %y
}

define i8 @g(i8 %a, i8 %b) {
  %x = add i8 %a, %b
  %y = mul i8 %x, %b
  ret i8 %y
}
