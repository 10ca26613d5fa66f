; RUN: opt -S -passes=gvn-hoist %s
define void @f(float %a, i1 %b) {
entry:
  br i1 %b, label %bb1, label %bb2

bb1:
  %v0 = call float @func(float noundef %a, float %a)
  ret void

bb2:
  %v1 = call float @func(float %a, float %a)
  ret void
}

declare float @func(float, float) #0

attributes #0 = { nounwind willreturn memory(none) }
