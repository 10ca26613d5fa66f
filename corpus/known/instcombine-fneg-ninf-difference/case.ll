; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define float @f(float %a) {
entry:
  %v0 = fsub float %a, %a
  %v1 = fneg ninf nsz float %v0
  ret float %v1
}
