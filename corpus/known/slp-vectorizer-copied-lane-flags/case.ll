; RUN: opt -S -passes=slp-vectorizer %s
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %a, double %b) {
entry:
  %v0 = getelementptr double, ptr %a, i64 1
  %v1 = load double, ptr %a, align 8
  %v2 = load double, ptr %v0, align 8
  %v3 = fmul nnan double %b, %v1
  %v4 = call double @llvm.maximum.f64(double %b, double %v3)
  %v5 = call double @llvm.maximum.f64(double %b, double %v2)
  store double %v5, ptr %a, align 8
  store double %v4, ptr %v0, align 8
  ret void
}

declare double @llvm.maximum.f64(double, double)
