; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define void @f(i8 %a, ptr %b, ptr %c) {
entry:
  store i8 %a, ptr %b, align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
