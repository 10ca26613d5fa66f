; RUN: opt -S -passes=slp-vectorizer %s
target triple = "aarch64-unknown-linux-gnu"

define void @f(ptr %a) {
entry:
  %v0 = getelementptr float, ptr %a, i64 1
  %v1 = load float, ptr %v0, align 4
  %v2 = load float, ptr %a, align 4
  %v3 = fadd float %v1, 0.000000e+00
  store float %v3, ptr %a, align 4
  store float %v2, ptr %v0, align 4
  ret void
}
