; RUN: opt -S -force-vector-width=2 -passes=loop-vectorize %s
declare void @inspect(ptr)

define void @f(ptr %a, i8 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v3, %bb1 ]
  %v1 = alloca i8, align 1
  %v2 = getelementptr ptr, ptr %a, i8 %v0
  store ptr %v1, ptr %v2, align 8
  %v3 = add i8 %v0, 1
  %v4 = icmp ult i8 %v3, %b
  br i1 %v4, label %bb1, label %bb2

bb2:
  call void @inspect(ptr %a)
  ret void
}
