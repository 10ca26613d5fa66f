; RUN: opt -S -enable-knowledge-retention -passes=assume-builder %s
define void @f(ptr %a) {
entry:
  store volatile i8 0, ptr %a, align 1
  ret void
}
