; RUN: opt -disable-output '-passes=print<scalar-evolution>' %s
define void @f(i4 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i4 [ 0, %entry ], [ %v2, %bb1 ]
  %v1 = phi i4 [ 0, %entry ], [ %v3, %bb1 ]
  %v2 = add nuw i4 %v0, 6
  %v3 = add i4 %v1, 6
  %v4 = icmp ult i4 %v1, %a
  br i1 %v4, label %bb1, label %bb2

bb2:
  ret void
}
