; RUN: opt -S -passes=loop-flatten %s
define void @f(i64 %a, ptr %b) {
entry:
  %v0 = icmp eq i64 %a, 0
  br i1 %v0, label %bb4, label %bb1

bb1:
  %v1 = phi i64 [ 0, %entry ], [ %v9, %bb3 ]
  %v2 = mul i64 %v1, %a
  br label %bb2

bb2:
  %v3 = phi i64 [ 0, %bb1 ], [ %v7, %bb2 ]
  %v4 = add i64 %v2, %v3
  %v5 = getelementptr inbounds i8, ptr %b, i64 %v4
  %v6 = load i8, ptr %v5, align 1
  call void @visit(i8 %v6)
  %v7 = add i64 %v3, 1
  %v8 = icmp ult i64 %v7, %a
  br i1 %v8, label %bb2, label %bb3

bb3:
  %v9 = add i64 %v1, 1
  %v10 = icmp ult i64 %v9, %a
  br i1 %v10, label %bb1, label %bb4

bb4:
  ret void
}

declare void @visit(i8)
