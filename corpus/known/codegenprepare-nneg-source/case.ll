; RUN: opt -S '-passes=require<profile-summary>,function(codegenprepare)' %s
target triple = "x86_64-unknown-linux-gnu"

@g = global i32 0

define i8 @f(i8 %a) {
entry:
  %v0 = add i8 %a, %a
  %v1 = zext nneg i8 %v0 to i32
  br label %bb1

bb1:
  store i32 %v1, ptr @g, align 4
  ret i8 %v0
}
