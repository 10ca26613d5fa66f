; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i3 @f() local_unnamed_addr {
entry:
  %v0 = bitcast <3 x i8> splat (i8 1) to <8 x i3>
  %v1 = extractelement <8 x i3> %v0, i64 7
  ret i3 %v1
}
