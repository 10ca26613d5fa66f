; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a, i1 %b) {
entry:
  %v0 = add i8 %a, 3
  %v1 = mul i8 %v0, %a
  br i1 %b, label %bb1, label %bb3

bb1:
  br label %bb3

bb2:
  unreachable

bb3:
  %v2 = phi i8 [ %v1, %entry ], [ %v0, %bb1 ]
  ret i8 %v2
}

define i8 @f1(i8 %a, i1 %b) {
entry:
  %v0 = add i8 %a, 5
  %v1 = mul i8 %v0, %a
  br i1 %b, label %bb1, label %bb3

bb1:
  br label %bb3

bb2:
  unreachable

bb3:
  %v2 = phi i8 [ %v1, %entry ], [ 5, %bb1 ]
  ret i8 %v2
}
