; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i3 @f() {
entry:
  %v0 = bitcast <3 x i8> splat (i8 1) to <8 x i3>
  %v1 = extractelement <8 x i3> %v0, i64 2
  ret i3 %v1
}
