; RUN: opt -S -passes=aggressive-instcombine -mtriple=x86_64 %s
declare float @sqrtf(float)

; CHECK: @llvm.sqrt.f32
; REMARK: square-root
define float @of_a_count(i8 %a) {
  %x = uitofp i8 %a to float
  %root = call float @sqrtf(float %x)
  ret float %root
}

; UNCHANGED
define float @of_any_sign(i8 %a) {
  %x = sitofp i8 %a to float
  %root = call float @sqrtf(float %x)
  ret float %root
}
