; RUN: opt -S -passes=correlated-propagation %s
define void @f(i1 %a) {
entry:
  %v0 = mul i1 %a, %a
  br i1 %v0, label %bb1, label %bb1

bb1:
  ret void
}
