; RUN: opt -S -passes=loop-reduce %s
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

define void @f(i8 %a, i8 %b, i1 %c, ptr %d) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v1, %bb1 ]
  %v1 = add i8 %v0, %b
  br i1 %c, label %bb1, label %bb2

bb2:
  store i8 %v0, ptr %d, align 1
  ret void
}
