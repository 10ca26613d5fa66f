; RUN: opt -S -force-vector-interleave=2 -prefer-predicate-over-epilogue=predicate-else-scalar-epilogue -prefer-inloop-reductions -passes=loop-vectorize %s
define i32 @f(i32 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i32 [ 0, %entry ], [ %v3, %bb1 ]
  %v1 = phi i32 [ 0, %entry ], [ %v2, %bb1 ]
  %v2 = add i32 %v1, %v0
  %v3 = add i32 %v0, 1
  %v4 = icmp eq i32 %v3, %a
  br i1 %v4, label %bb2, label %bb1

bb2:
  ret i32 %v2
}
