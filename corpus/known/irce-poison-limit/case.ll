; RUN: opt -S -passes=irce %s
define void @f(i8 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v1, %bb3 ]
  %v1 = add i8 %v0, 1
  call void @may_exit(i8 %v0)
  %v2 = icmp ult i8 %v0, %a
  br i1 %v2, label %bb3, label %bb2

bb2:
  ret void

bb3:
  %v3 = icmp ult i8 %v1, 1
  br i1 %v3, label %bb1, label %bb4

bb4:
  ret void
}

declare void @may_exit(i8)
