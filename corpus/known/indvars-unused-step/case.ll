; RUN: opt -S -passes=indvars %s
define i8 @f(i8 %a, i8 %b) local_unnamed_addr {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v3, %bb1 ]
  %v1 = phi i8 [ %a, %entry ], [ %v2, %bb1 ]
  %v2 = add i8 %v1, %b
  %v3 = add i8 %v0, 1
  %v4 = icmp ult i8 %v3, %a
  br i1 %v4, label %bb1, label %bb2

bb2:
  ret i8 %v1
}
