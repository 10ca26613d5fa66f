; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost -opaque-pointers %s
@g = private unnamed_addr constant [16 x i32] [i32 4, i32 2, i32 -4, i32 4, i32 2, i32 -4, i32 4, i32 2, i32 -4, i32 4, i32 2, i32 -4, i32 4, i32 2, i32 -4, i32 4], align 4

define i32 @f(i8 %a, ptr %b) {
entry:
  %v0 = zext i8 %a to i64
  %v1 = getelementptr i8, ptr %b, i64 %v0
  %v2 = zext i8 %a to i64
  %v3 = getelementptr i32, ptr @g, i64 %v2
  %v4 = load i32, ptr %v3, align 4
  ret i32 %v4
}
