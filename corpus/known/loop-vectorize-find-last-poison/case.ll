; RUN: opt -S -passes=loop-vectorize %s
define i8 @f(ptr %a, i8 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v6, %bb1 ]
  %v1 = phi i8 [ 0, %entry ], [ %v5, %bb1 ]
  %v2 = getelementptr i8, ptr %a, i8 %v0
  %v3 = load i8, ptr %v2, align 1
  %v4 = icmp eq i8 %v3, %b
  %v5 = select i1 %v4, i8 %v0, i8 %v1
  %v6 = add i8 %v0, 1
  %v7 = icmp eq i8 %v6, 2
  br i1 %v7, label %bb2, label %bb1

bb2:
  ret i8 %v5
}
