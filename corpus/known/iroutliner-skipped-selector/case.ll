; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a, i1 %b) {
entry:
  %v0 = xor i8 %a, 5
  br i1 %b, label %bb1, label %bb2

bb1:
  %v1 = add i8 %a, 1
  br label %bb3

bb2:
  %v2 = mul i8 %v0, 3
  br label %bb4

bb3:
  ret i8 %v1

bb4:
  ret i8 0
}

define i8 @f1(i8 %a, i1 %b) {
entry:
  %v0 = xor i8 %a, 5
  br i1 %b, label %bb1, label %bb2

bb1:
  %v1 = add i8 %a, 1
  br label %bb3

bb2:
  %v2 = mul i8 %v0, 3
  br label %bb4

bb3:
  ret i8 0

bb4:
  ret i8 %v2
}
