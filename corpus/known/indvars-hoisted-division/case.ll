; RUN: opt -S -passes=indvars %s
target triple = "x86_64-unknown-linux-gnu"

define i16 @f(i16 %a, i1 %b) local_unnamed_addr {
entry:
  %v0 = or i16 %a, 1
  br label %bb1

bb1:
  %v1 = phi i16 [ 0, %entry ], [ %v5, %bb2 ]
  %v2 = phi i16 [ %a, %entry ], [ %v4, %bb2 ]
  br i1 %b, label %bb2, label %bb3

bb2:
  %v3 = udiv i16 %a, %v0
  %v4 = add i16 %v3, %v2
  %v5 = add i16 %v1, -1
  %v6 = icmp eq i16 %v5, 0
  br i1 %v6, label %bb3, label %bb1

bb3:
  ret i16 %v2
}
