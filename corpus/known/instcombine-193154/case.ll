; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define float @f(i1 %a, ptr %b, i8 %c) {
entry:
  br i1 %a, label %bb2, label %bb1

bb1:
  %v0 = load volatile float, ptr %b, align 4
  br label %bb3

bb2:
  %v1 = load volatile float, ptr %b, align 4
  call void @observe.void.i8(i8 %c)
  br label %bb3

bb3:
  %v2 = phi float [ %v0, %bb1 ], [ %v1, %bb2 ]
  ret float %v2
}

declare void @observe.void.i8(i8) #0

attributes #0 = { memory(inaccessiblemem: readwrite) }
