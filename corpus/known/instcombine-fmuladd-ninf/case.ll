; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define void @f(float %a, ptr %b) {
entry:
  %v0 = call ninf float @llvm.fmuladd.f32(float 2.000000e+00, float 0x47EFFFFFE0000000, float %a)
  store float %v0, ptr %b, align 4
  ret void
}

declare float @llvm.fmuladd.f32(float, float, float)
