; RUN: opt -S -opaque-pointers -passes=dse %s
define void @f(ptr %a) {
entry:
  call void @llvm.memset.p0.i64(ptr dereferenceable(64) %a, i8 0, i64 8, i1 false)
  store i32 0, ptr %a, align 4
  ret void
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
