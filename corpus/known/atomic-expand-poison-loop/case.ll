; RUN: opt -S -passes=atomic-expand %s
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %a, i8 %b) {
entry:
  %v0 = atomicrmw nand ptr %a, i8 %b monotonic, align 1
  ret void
}
