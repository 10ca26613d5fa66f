; RUN: opt -S -passes=attributor %s
define void @f(ptr %a) {
entry:
  %v0 = load volatile i8, ptr %a, align 4
  ret void
}
