; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a, i1 %b, i1 %c) {
entry:
  %v0 = add i8 %a, 1
  br i1 %b, label %bb1, label %bb3

bb1:
  br i1 %c, label %bb3, label %bb4

bb2:
  unreachable

bb3:
  %v1 = phi i8 [ %v0, %entry ], [ %a, %bb1 ]
  br label %bb4

bb4:
  %v2 = phi i8 [ %a, %bb1 ], [ %v0, %bb3 ]
  ret i8 %v2
}

define i8 @f1(i8 %a, i1 %b, i1 %c) {
entry:
  %v0 = add i8 %a, 1
  br i1 %b, label %bb1, label %bb3

bb1:
  br i1 %c, label %bb3, label %bb4

bb2:
  unreachable

bb3:
  %v1 = phi i8 [ %v0, %entry ], [ %a, %bb1 ]
  %v2 = freeze i8 %v1
  br label %bb4

bb4:
  %v3 = phi i8 [ %a, %bb1 ], [ %v0, %bb3 ]
  ret i8 %v3
}
