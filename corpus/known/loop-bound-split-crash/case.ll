; RUN: opt -S -passes=loop-bound-split %s
define void @f(i8 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v3, %bb2 ]
  br label %bb2

bb2:
  %v1 = phi i8 [ %a, %bb1 ], [ %v5, %bb3 ], [ %v5, %bb4 ]
  %v2 = icmp ult i8 %v1, %a
  %v3 = add i8 %v0, 1
  br i1 %v2, label %bb3, label %bb1

bb3:
  %v4 = icmp eq i8 %v0, 0
  %v5 = add i8 %v1, 1
  br i1 %v4, label %bb4, label %bb2

bb4:
  br label %bb2
}
