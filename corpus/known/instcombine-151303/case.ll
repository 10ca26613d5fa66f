; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define float @f(float %a) {
entry:
  %v0 = call float @llvm.maxnum.f32(float %a, float 0.000000e+00)
  %v1 = call nsz float @llvm.maximum.f32(float %v0, float 0.000000e+00)
  %v2 = call float @llvm.fabs.f32(float %v1)
  ret float %v2
}

declare float @llvm.maxnum.f32(float, float)

declare float @llvm.fabs.f32(float)

declare float @llvm.maximum.f32(float, float)
