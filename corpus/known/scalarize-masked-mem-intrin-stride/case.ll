; RUN: opt -S -passes=scalarize-masked-mem-intrin %s
@g = constant [8 x i8] c"\01\02\03\04\05\06\07\08"

define <2 x i24> @f() {
entry:
  %v0 = call <2 x i24> @llvm.masked.load.v2i24.p0(ptr @g, <2 x i1> <i1 false, i1 true>, <2 x i24> zeroinitializer)
  ret <2 x i24> %v0
}

declare <2 x i24> @llvm.masked.load.v2i24.p0(ptr, <2 x i1>, <2 x i24>)
