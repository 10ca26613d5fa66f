; RUN: opt -S -passes=scalarize-masked-mem-intrin %s
define <2 x i8> @f(ptr %a) {
entry:
  %v0 = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %a, <2 x i1> <i1 false, i1 true>, <2 x i8> zeroinitializer)
  ret <2 x i8> %v0
}

declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, <2 x i1>, <2 x i8>)
