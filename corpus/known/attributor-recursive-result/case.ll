; RUN: opt -S -passes=attributor %s
define i8 @f(i8 %a) {
entry:
  %v0 = icmp ult i8 %a, -1
  br i1 %v0, label %bb1, label %bb2

bb1:
  %v1 = add i8 %a, 1
  %v2 = call i8 @f(i8 %v1)
  br label %bb2

bb2:
  %v3 = phi i8 [ %a, %entry ], [ %v2, %bb1 ]
  ret i8 %v3
}
