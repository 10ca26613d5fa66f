; RUN: opt -S -passes=loop-reduce %s
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

define void @f(i8 %a, ptr %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v4, %bb1 ]
  %v1 = icmp eq i8 0, %v0
  %v2 = icmp samesign eq i8 %v0, %a
  %v3 = zext i1 %v2 to i8
  store i8 %v3, ptr %b, align 1
  %v4 = add i8 %v0, 1
  br i1 %v1, label %bb1, label %bb2

bb2:
  ret void
}
