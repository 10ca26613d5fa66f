; RUN: opt -disable-output '-passes=print<scalar-evolution>' %s
define void @f(i8 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v2, %bb1 ]
  %v1 = phi i8 [ %a, %entry ], [ %v3, %bb1 ]
  %v2 = add nuw i8 %v0, 4
  %v3 = add i8 %v1, -2
  %v4 = icmp ult i8 %v0, %v1
  br i1 %v4, label %bb1, label %bb2

bb2:
  ret void
}
