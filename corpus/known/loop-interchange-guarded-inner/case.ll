; RUN: opt -S -passes=loop-interchange %s
define void @f(i1 %a, ptr %b, i8 %c, i8 %d) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v5, %bb3 ]
  br i1 %a, label %bb2, label %bb3

bb2:
  %v1 = phi i8 [ 0, %bb1 ], [ %v3, %bb2 ]
  %v2 = getelementptr [16 x [16 x i32]], ptr %b, i8 0, i8 %v1, i8 %v0
  %v3 = add i8 %v1, 1
  %v4 = icmp eq i8 %c, %v3
  br i1 %v4, label %bb3, label %bb2

bb3:
  %v5 = add i8 %v0, 1
  %v6 = icmp eq i8 %d, %v5
  br i1 %v6, label %bb4, label %bb1

bb4:
  ret void
}
