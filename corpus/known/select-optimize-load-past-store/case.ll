; RUN: opt -select-optimize -S -mtriple=x86_64 %s
define i8 @f(ptr %a, i8 %b, i1 %c) {
entry:
  %v0 = load i8, ptr %a, align 1
  store i8 %b, ptr %a, align 1
  %v1 = select i1 %c, i8 %v0, i8 %b, !prof !0
  ret i8 %v1
}

!0 = !{!"branch_weights", i32 1, i32 2000}
