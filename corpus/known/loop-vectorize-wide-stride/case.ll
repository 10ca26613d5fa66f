; RUN: opt -S -passes=loop-vectorize %s
target triple = "x86_64-apple-macosx10.10.0"

define i32 @f(ptr %a, i32 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i64 [ 0, %entry ], [ %v3, %bb1 ]
  %v1 = getelementptr i32, ptr %a, i64 %v0
  %v2 = load i32, ptr %v1, align 4
  %v3 = add i64 %v0, 4294967297
  %v4 = trunc i64 %v3 to i32
  %v5 = icmp eq i32 %v4, %b
  br i1 %v5, label %bb2, label %bb1

bb2:
  ret i32 %v2
}
