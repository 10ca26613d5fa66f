; RUN: opt -S -passes=loop-vectorize %s
define void @f(ptr %a, i8 %b, i1 %c, ptr %d) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v2, %bb3 ]
  %v1 = getelementptr i8, ptr %a, i8 %v0
  store i8 %b, ptr %v1, align 1
  br i1 %c, label %bb2, label %bb3

bb2:
  store i8 %b, ptr %d, align 1
  br label %bb3

bb3:
  %v2 = add i8 %v0, 1
  %v3 = icmp eq i8 %v2, %b
  br i1 %v3, label %bb4, label %bb1

bb4:
  ret void
}
