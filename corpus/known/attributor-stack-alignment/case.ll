; RUN: opt -S -passes=attributor %s
define void @f() {
entry:
  %v0 = call ptr @malloc(i64 4)
  store i32 0, ptr %v0, align 4
  call void @look(ptr %v0)
  ret void
}

declare noalias ptr @malloc(i64) #0

declare void @look(ptr nofree captures(none))

attributes #0 = { allockind("alloc,uninitialized") allocsize(0) }
