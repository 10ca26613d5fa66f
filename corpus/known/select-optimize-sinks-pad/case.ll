; RUN: opt '-passes=require<profile-summary>,function(select-optimize)' -S -mtriple=x86_64 %s
define ptr @f(i1 %a, ptr %b) personality ptr @personality {
entry:
  invoke void @g()
          to label %bb2 unwind label %bb1

bb1:
  %v0 = landingpad { ptr, i32 } cleanup
  %v1 = extractvalue { ptr, i32 } %v0, 0
  %v2 = select i1 %a, ptr %v1, ptr %b, !prof !0
  ret ptr %v2

bb2:
  ret ptr null
}

declare void @g()

declare i32 @personality(...)

!0 = !{!"branch_weights", i32 1, i32 2000}
