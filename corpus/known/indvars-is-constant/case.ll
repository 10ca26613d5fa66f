; RUN: opt -S -passes=indvars %s
define i8 @f(i8 %a, ptr %b, ptr %c, i8 %d) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v3, %bb1 ]
  %v1 = call i1 @llvm.is.constant.i8(i8 %v0)
  %v2 = select i1 %v1, ptr %b, ptr %c
  %v3 = add i8 %v0, -1
  %v4 = icmp eq i8 %v0, 0
  br i1 %v4, label %bb2, label %bb1

bb2:
  %v5 = select i1 %v1, i8 %d, i8 %a
  %v6 = load i8, ptr %v2, align 1
  %v7 = add i8 %v6, %v5
  ret i8 %v7
}

declare i1 @llvm.is.constant.i8(i8)
