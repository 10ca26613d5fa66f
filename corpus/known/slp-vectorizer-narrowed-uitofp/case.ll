; RUN: opt -S -slp-threshold=-99999 -mcpu=skylake -passes=slp-vectorizer %s
target triple = "x86_64-unknown-linux-gnu"

define void @f(i8 %a, ptr %b) {
entry:
  %v0 = zext i8 %a to i32
  %v1 = sext i8 %a to i32
  %v2 = uitofp i32 %v0 to half
  %v3 = uitofp i32 %v1 to half
  %v4 = getelementptr half, ptr %b, i64 1
  %v5 = getelementptr half, ptr %b, i64 2
  %v6 = getelementptr half, ptr %b, i64 -1
  store half %v2, ptr %b, align 2
  store half %v3, ptr %v4, align 2
  store half %v3, ptr %v5, align 2
  store half %v3, ptr %v6, align 2
  ret void
}
