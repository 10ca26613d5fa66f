; RUN: opt -S -passes=memcpyopt %s
define void @f(ptr %a, i8 %b) {
entry:
  call void @llvm.memset.p0.i64(ptr %a, i8 %b, i64 15, i1 false)
  %v0 = getelementptr i8, ptr %a, i64 2
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %v0, i64 14, i1 false)
  ret void
}

declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
