; RUN: opt -S -passes=newgvn %s
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i33 @f_1389(i33 %in1, i1 %in2) {
entry:
  br label %loop1

loop1:
  %v11 = phi i33 [ %in1, %entry ], [ %v38, %else6 ]
  %v13 = and i33 %v11, 31
  br i1 %in2, label %else6, label %then4

then4:
  ret i33 %v11

else6:
  %v38 = or disjoint i33 %v11, %v13
  br label %loop1
}
