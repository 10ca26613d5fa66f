; RUN: opt -S -passes=loop-predication %s
define void @f(i8 %a, i8 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v2, %bb1 ]
  %v1 = icmp ult i8 %v0, %a
  call void (i1, ...) @llvm.experimental.guard(i1 %v1) [ "deopt"() ]
  %v2 = add i8 %v0, 1
  %v3 = icmp ult i8 %v2, %b
  br i1 %v3, label %bb1, label %bb2

bb2:
  ret void
}

declare void @llvm.experimental.guard(i1, ...)
