; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i8 @f(<3 x i1> %a) {
entry:
  %v0 = sext <3 x i1> %a to <3 x i8>
  %v1 = call i8 @llvm.vector.reduce.mul.v3i8(<3 x i8> %v0)
  ret i8 %v1
}

declare i8 @llvm.vector.reduce.mul.v3i8(<3 x i8>)
