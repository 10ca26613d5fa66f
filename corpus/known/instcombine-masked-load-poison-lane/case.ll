; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define <2 x i8> @f(ptr %a, <2 x i1> %b) {
entry:
  %v0 = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %a, <2 x i1> %b, <2 x i8> <i8 poison, i8 0>)
  %v1 = select <2 x i1> %b, <2 x i8> %v0, <2 x i8> zeroinitializer
  ret <2 x i8> %v1
}

declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, <2 x i1>, <2 x i8>)
