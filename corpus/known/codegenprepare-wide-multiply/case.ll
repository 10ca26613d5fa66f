; RUN: opt -S '-passes=require<profile-summary>,function(codegenprepare)' %s
target triple = "aarch64-unknown-linux-gnu"

define void @f(i128 %a) {
entry:
  %v0 = call { i128, i1 } @llvm.smul.with.overflow.i128(i128 %a, i128 %a)
  ret void
}

declare { i128, i1 } @llvm.smul.with.overflow.i128(i128, i128)
