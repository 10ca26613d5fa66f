; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=x86_64 -disable-loop-level-heuristics %s
define i8 @f(i1 %a, ptr %b, i8 %c) {
entry:
  %v0 = alloca i8, align 1
  br label %bb1

bb1:
  %v1 = phi i1 [ true, %entry ], [ false, %bb3 ]
  %v2 = select i1 %a, ptr %v0, ptr %b, !prof !0
  br i1 %v1, label %bb3, label %bb2

bb2:
  %v3 = load i8, ptr %v2, align 1
  ret i8 %v3

bb3:
  store i8 %c, ptr %v2, align 1
  br label %bb1
}

!0 = !{!"branch_weights", i32 1, i32 2000}
