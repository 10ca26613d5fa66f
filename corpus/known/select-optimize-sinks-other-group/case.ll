; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=aarch64 -mcpu=neoverse-v2 -mispredict-default-rate=0 %s
define i1 @f(i8 %a, i1 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v4, %bb1 ]
  %v1 = sdiv i8 %v0, 0
  %v2 = icmp slt i8 %v1, 0
  %v3 = lshr i8 %v1, 7
  %v4 = add i8 %v0, %v3
  br i1 %b, label %bb1, label %bb2

bb2:
  %v5 = select i1 %b, i1 %v2, i1 %b, !prof !0
  ret i1 %v5
}

!0 = !{!"branch_weights", i32 1, i32 2000}
