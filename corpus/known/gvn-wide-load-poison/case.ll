; RUN: opt -S -passes=gvn %s
define i32 @f(ptr %a, i16 %b, i16 %c) {
entry:
  %v0 = getelementptr i16, ptr %a, i16 %b
  store i16 %c, ptr %v0, align 2
  %v1 = load i32, ptr %a, align 1
  %v2 = load i16, ptr %a, align 2
  store i16 %v2, ptr %a, align 2
  ret i32 %v1
}
