; RUN: opt -S -passes=function-attrs %s
define float @f(float noundef %a) {
entry:
  %v0 = tail call float @llvm.maxnum.f32(float %a, float nofpclass(inf) %a)
  ret float %v0
}

declare float @llvm.maxnum.f32(float, float)
