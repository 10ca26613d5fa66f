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

; CHECK-NOT: fptrunc
; CHECK-NOT: llvm.fma
; CHECK-NOT: fcmp
; CHECK-NOT: null
; CHECK-NOT: extractelement
; CHECK-NOT: with.overflow
define i1 @simplified_afterwards(i8 %a, float %x, ptr dereferenceable(64) %p) {
entry:
  %one = lshr i8 %a, 1
  %either = or i8 %one, %a
  %bit = and i8 %either, 1
  %set = icmp ne i8 %bit, 0
  %wide = fpext float %x to double
  %same = fptrunc double %wide to float
  store volatile float %same, ptr %p
  %nan = call float @llvm.fma.f32(float %x, float 0x7FF8000000000000, float %x)
  store volatile float %nan, ptr %p
  %frozen = freeze ptr %p
  %absent = icmp eq ptr %frozen, null
  store volatile i1 %absent, ptr %p
  %lane = extractelement <2 x i8> splat (i8 7), i8 %bit
  store volatile i8 %lane, ptr %p
  %product = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 poison, i8 %a)
  store volatile { i8, i1 } %product, ptr %p
  br i1 %set, label %other, label %join
other:
  br label %join
join:
  %small = phi float [ 1.0, %entry ], [ 2.0, %other ]
  %below = fcmp olt float %small, 3.0
  ret i1 %below
}
