; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i1 %a) {
entry:
  %v0 = xor i1 %a, true
  br i1 %v0, label %bb2, label %bb1

bb1:
  ret i8 2

bb2:
  ret i8 1
}

define i8 @f1(i1 %a) {
entry:
  %v0 = xor i1 %a, false
  br i1 %v0, label %bb2, label %bb1

bb1:
  ret i8 2

bb2:
  ret i8 1
}
