; RUN: opt -S -passes=attributor %s
define void @f() {
entry:
  call void @take(ptr nonnull null)
  ret void
}

declare void @take(ptr)
