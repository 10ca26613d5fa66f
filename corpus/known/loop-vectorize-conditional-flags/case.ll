; RUN: opt -S -force-vector-width=2 -passes=loop-vectorize %s
define float @f(float %a, i1 %b, i8 %c) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v4, %bb3 ]
  %v1 = phi float [ %a, %entry ], [ %v3, %bb3 ]
  br i1 %b, label %bb2, label %bb3

bb2:
  %v2 = fadd ninf float %v1, %a
  br label %bb3

bb3:
  %v3 = phi float [ %v1, %bb1 ], [ %v2, %bb2 ]
  %v4 = add i8 %v0, 1
  %v5 = icmp eq i8 %c, %v4
  br i1 %v5, label %bb4, label %bb1

bb4:
  ret float %v3
}
