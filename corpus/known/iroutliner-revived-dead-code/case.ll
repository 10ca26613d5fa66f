; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a) {
entry:
  ret i8 %a

bb1:
  %v0 = add i8 %v0, %a
  %v1 = mul i8 %v0, %a
  ret i8 %v1
}

define i8 @f1(i8 %a) {
entry:
  ret i8 %a

bb1:
  %v0 = add i8 %v0, %a
  %v1 = mul i8 %v0, %a
  ret i8 %v1
}
