; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost -opaque-pointers %s
define i8 @f(i8 %a, i1 %b) {
entry:
  %v0 = add i8 %a, 2
  %v1 = mul i8 %v0, %a
  br i1 %b, label %bb1, label %bb3

bb1:
  br label %bb3

bb2:
  unreachable

bb3:
  %v2 = phi i8 [ %v1, %entry ], [ %v0, %bb1 ]
  %v3 = phi i8 [ %v1, %entry ], [ %v0, %bb1 ]
  %v4 = add i8 %v2, %v3
  ret i8 %v4
}

define i8 @f1(i8 %a, i1 %b) {
entry:
  %v0 = add i8 %a, 2
  %v1 = mul i8 %v0, %a
  br i1 %b, label %bb1, label %bb3

bb1:
  br label %bb3

bb2:
  unreachable

bb3:
  %v2 = phi i8 [ %v1, %entry ], [ %v0, %bb1 ]
  %v3 = phi i8 [ %v1, %entry ], [ %v0, %bb1 ]
  %v4 = add i8 %v2, %v3
  ret i8 %v4
}
