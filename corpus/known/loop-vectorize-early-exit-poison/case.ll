; RUN: opt -S -force-vector-width=2 -passes=loop-vectorize %s
define void @f(i1 %a, i8 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v1, %bb2 ]
  br i1 %a, label %bb4, label %bb2

bb2:
  %v1 = add i8 %v0, 1
  %v2 = icmp eq i8 %v1, %b
  br i1 %v2, label %bb3, label %bb1

bb3:
  ret void

bb4:
  ret void
}
