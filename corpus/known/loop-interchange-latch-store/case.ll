; RUN: opt -S -passes=loop-interchange %s
define void @f(ptr %a, i32 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i32 [ 0, %entry ], [ %v5, %bb5 ]
  br label %bb2

bb2:
  %v1 = phi i32 [ 2, %bb1 ], [ %v3, %bb4 ]
  br label %bb3

bb3:
  br i1 false, label %bb3, label %bb4

bb4:
  %v2 = getelementptr [52 x [52 x i32]], ptr %a, i32 0, i32 %v1, i32 %v0
  store i32 %b, ptr %v2, align 4
  %v3 = add i32 %v1, -1
  %v4 = icmp eq i32 0, %v3
  br i1 %v4, label %bb5, label %bb2

bb5:
  %v5 = add i32 %v0, 1
  %v6 = icmp eq i32 2, %v5
  br i1 %v6, label %bb6, label %bb1

bb6:
  ret void
}
