; RUN: opt -S -passes=load-store-vectorizer %s
target triple = "x86_64--"

define void @f(i8 %a, i8 %b, ptr %c) {
entry:
  %v0 = add nuw i8 %a, -1
  %v1 = add nuw i8 %b, %v0
  br label %bb1

bb1:
  %v2 = zext i8 %v1 to i16
  %v3 = getelementptr i8, ptr %c, i16 %v2
  %v4 = load i8, ptr %v3, align 1
  %v5 = add nuw i8 %b, %a
  %v6 = zext i8 %v5 to i16
  %v7 = getelementptr i8, ptr %c, i16 %v6
  %v8 = load i8, ptr %v7, align 1
  ret void
}
