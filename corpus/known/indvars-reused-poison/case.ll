; RUN: opt -S -passes=indvars %s
define i1 @f(i1 %a, i1 %b, i1 %c) {
entry:
  %v0 = add i1 %a, %a
  %v1 = add i1 %b, %v0
  br label %bb1

bb1:
  %v2 = phi i1 [ %v1, %entry ], [ %v4, %bb2 ]
  %v3 = add i1 %b, %c
  br i1 %c, label %bb4, label %bb2

bb2:
  %v4 = add i1 %v2, %c
  br i1 %a, label %bb1, label %bb3

bb3:
  ret i1 %v4

bb4:
  ret i1 %v3
}
