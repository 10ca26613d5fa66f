; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=aarch64 -mcpu=neoverse-v2 %s
define i8 @f(i8 %a) {
entry:
  %v0 = icmp samesign slt i8 %a, 0
  %v1 = lshr i8 %a, 7
  %v2 = select i1 %v0, i8 %a, i8 %a, !prof !0
  %v3 = add i8 %a, %v1
  ret i8 %v3
}

!0 = !{!"branch_weights", i32 1, i32 2000}
