; RUN: opt -S -passes=tailcallelim %s
define i1 @f(ptr %a) {
entry:
  br i1 true, label %bb2, label %bb1

bb1:
  %v0 = call i1 @f(ptr %a)
  %v1 = mul nsw i1 %v0, false
  ret i1 %v1

bb2:
  ret i1 true
}
