; RUN: opt -S -slp-threshold=-99999 -passes=slp-vectorizer %s
target triple = "x86_64-unknown-linux-gnu"

define void @f(i8 %a, ptr %b) {
entry:
  %v0 = zext i8 %a to i64
  %v1 = zext i8 %a to i64
  %v2 = icmp ult i64 %v0, %v1
  %v3 = icmp ult i64 %v1, %v1
  %v4 = sext i1 %v2 to i64
  %v5 = sext i1 %v3 to i64
  %v6 = icmp sle i64 %v0, %v4
  %v7 = icmp sle i64 %v1, %v5
  %v8 = zext i1 %v6 to i8
  %v9 = zext i1 %v7 to i8
  %v10 = add i8 %v8, %a
  %v11 = zext i8 %v10 to i64
  %v12 = zext i8 %v9 to i64
  %v13 = getelementptr i64, ptr %b, i64 1
  store i64 %v11, ptr %b, align 8
  store i64 %v12, ptr %v13, align 8
  ret void
}
