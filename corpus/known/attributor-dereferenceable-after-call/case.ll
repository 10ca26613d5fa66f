; RUN: opt -S -attributor-annotate-decl-cs -passes=attributor %s
define void @f(ptr %a) {
entry:
  %v0 = load i8, ptr %a, align 1
  call void @extra.use.void.ptr(ptr %a)
  call void @extra.use.void.ptr(ptr %a)
  ret void
}

declare void @extra.use.void.ptr(ptr)
