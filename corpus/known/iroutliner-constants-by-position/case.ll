; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a) {
entry:
  %v0 = add i8 3, 5
  %v1 = sub i8 %a, 3
  ret i8 %v1
}

define i8 @f1(i8 %a) {
entry:
  %v0 = add i8 3, 5
  %v1 = sub i8 %a, 5
  ret i8 %v1
}
