; RUN: opt -S -mtriple=x86_64-unknown-linux -passes=slp-vectorizer %s
define void @f(ptr noalias %a, i32 %b) {
entry:
  %v0 = getelementptr i32, ptr %a, i64 1
  %v1 = getelementptr i32, ptr %a, i64 2
  %v2 = getelementptr i32, ptr %a, i64 -1
  store i32 %b, ptr %a, align 4
  store i32 %b, ptr %v0, align 4
  store i32 %b, ptr %v1, align 4
  call void @unknown.void()
  store i32 %b, ptr %v2, align 4
  ret void
}

declare void @unknown.void()
