; RUN: opt -S -passes=globalopt %s
@g = internal global ptr null

define void @f(i64 %a) {
entry:
  %v0 = call ptr @malloc(i64 8)
  store ptr %v0, ptr @g, align 8
  %v1 = load ptr, ptr @g, align 8
  store volatile i64 %a, ptr %v1, align 8
  ret void
}

declare noalias ptr @malloc(i64) #0

attributes #0 = { allockind("alloc,uninitialized") allocsize(0) }
