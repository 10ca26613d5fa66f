; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define void @f(ptr %a) {
entry:
  %v0 = load atomic volatile i8, ptr %a seq_cst, align 4
  call void @extra.use.void.ptr(ptr %a)
  ret void
}

declare void @extra.use.void.ptr(ptr)
