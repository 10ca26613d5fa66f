; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=aarch64 -mcpu=neoverse-v2 %s
define i8 @f(i8 %a, i1 %b) {
entry:
  %v0 = add i8 %a, %a
  %v1 = zext i1 %b to i8
  %v2 = select i1 %b, i8 %a, i8 %a, !prof !0
  %v3 = add i8 %v0, %v1
  %v4 = select i1 %b, i8 %v3, i8 %v2
  ret i8 %v4
}

!0 = !{!"branch_weights", i32 1, i32 2000}
