; RUN: opt -S -passes=aggressive-instcombine %s
define i8 @f() {
entry:
  br label %bb1

bb1:
  %v0 = phi i32 [ 0, %entry ], [ %v2, %bb2 ]
  %v1 = trunc i32 %v0 to i8
  ret i8 %v1

bb2:
  %v2 = add i32 %v2, 0
  br label %bb1
}
