; RUN: opt -disable-output '-passes=print<scalar-evolution>' %s
define void @f(i8 %a, i1 %b, i8 %c) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v2, %bb3 ]
  %v1 = icmp ult i8 0, %v0
  br i1 %v1, label %bb2, label %bb3

bb2:
  br i1 %b, label %bb2, label %bb3

bb3:
  %v2 = add nuw i8 %v0, 2
  %v3 = icmp eq i8 %c, %v2
  br i1 %v3, label %bb4, label %bb1

bb4:
  ret void
}
