; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=x86_64 %s
define i8 @f(i8 %a, i1 %b, i8 %c) {
entry:
  %v0 = xor i1 true, %b
  %v1 = select i1 %b, i8 %a, i8 %c, !prof !0
  %v2 = select i1 %v0, i8 %v1, i8 %c
  ret i8 %v2
}

!0 = !{!"branch_weights", i32 1, i32 2000}
