; RUN: opt -S -passes=aggressive-instcombine %s
define i8 @f(i32 %a) {
entry:
  %v0 = trunc i32 %a to i16
  %v1 = udiv i16 0, %v0
  %v2 = icmp eq i32 %a, 0
  br i1 %v2, label %bb2, label %bb1

bb1:
  ret i8 0

bb2:
  call void @llvm.assume(i1 %v2)
  %v3 = trunc i16 %v1 to i8
  ret i8 %v3
}

declare void @llvm.assume(i1)
