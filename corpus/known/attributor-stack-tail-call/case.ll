; RUN: opt -S -passes=attributor %s
define void @f() {
entry:
  %v0 = call ptr @malloc(i64 1)
  store i8 0, ptr %v0, align 1
  tail call void @look(ptr %v0)
  ret void
}

declare noalias ptr @malloc(i64) #0

declare void @look(ptr nofree captures(none))

attributes #0 = { allockind("alloc,uninitialized") allocsize(0) }
