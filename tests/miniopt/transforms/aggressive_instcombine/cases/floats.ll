; RUN: opt -S -passes=aggressive-instcombine %s

; CHECK: call i8 @llvm.fptosi.sat.i8.f32(float %x)
; CHECK: sext i8
; REMARK: saturating-conversion
define i32 @clamped(float %x) {
  %whole = fptosi float %x to i32
  %capped = call i32 @llvm.smin.i32(i32 %whole, i32 127)
  %inside = call i32 @llvm.smax.i32(i32 %capped, i32 -128)
  ret i32 %inside
}

; UNCHANGED
define i32 @clamped_unevenly(float %x) {
  %whole = fptosi float %x to i32
  %capped = call i32 @llvm.smin.i32(i32 %whole, i32 127)
  %inside = call i32 @llvm.smax.i32(i32 %capped, i32 -127)
  ret i32 %inside
}

; The simplification that follows a fold computes with floating-point constants too.
; CHECK: float 0x3FD3333340000000
define float @constants(i8 %a) {
  %one = lshr i8 %a, 1
  %either = or i8 %one, %a
  %bit = and i8 %either, 1
  %set = icmp ne i8 %bit, 0
  %three = sitofp i8 3 to float
  %part = fdiv float %three, 1.0e1
  %chosen = select i1 %set, float %part, float 2.0
  ret float %chosen
}
