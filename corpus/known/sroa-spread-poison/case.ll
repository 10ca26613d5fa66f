; RUN: opt -S -passes=sroa %s
define void @f(i8 %a, ptr %b) {
entry:
  %v0 = alloca [2 x i32], align 4
  store i32 0, ptr %v0, align 4
  call void @llvm.memset.p0.i64(ptr %v0, i8 %a, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %v0, i64 2, i1 false)
  ret void
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
