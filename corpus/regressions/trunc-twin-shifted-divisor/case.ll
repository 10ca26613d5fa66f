; RUN: opt -S -passes=aggressive-instcombine %s
define i8 @f(i8 %a) {
entry:
  %v0 = zext i8 %a to i16
  %v1 = lshr i16 0, %v0
  %v2 = add i16 %v1, 1
  %v3 = udiv i16 %v1, %v2
  %v4 = icmp eq i8 %a, 0
  br i1 %v4, label %bb2, label %bb1

bb1:
  ret i8 0

bb2:
  call void @llvm.assume(i1 %v4)
  %v5 = trunc i16 %v3 to i8
  ret i8 %v5
}

declare void @llvm.assume(i1)
