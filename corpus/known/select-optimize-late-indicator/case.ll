; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=aarch64 -mcpu=neoverse-v2 %s
define void @f(i1 %a, i8 %b) {
entry:
  %v0 = select i1 %a, i8 %b, i8 %b, !prof !0
  %v1 = zext i1 %a to i8
  %v2 = zext i1 %a to i8
  %v3 = add i8 %v1, %v2
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
