; RUN: opt -S -passes=loop-vectorize %s
target triple = "x86_64-unknown-linux-gnu"

define i8 @f(i8 %a, i8 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v4, %bb1 ]
  %v1 = phi i8 [ %a, %entry ], [ %v3, %bb1 ]
  %v2 = icmp ult i8 %b, -1
  %v3 = select i1 %v2, i8 %b, i8 %v1
  %v4 = add i8 %v0, 1
  %v5 = icmp eq i8 %b, %v4
  br i1 %v5, label %bb2, label %bb1

bb2:
  ret i8 %v3
}
