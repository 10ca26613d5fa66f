; RUN: opt -S -passes=gvn %s
define i8 @f(i8 %a) {
entry:
  %v0 = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 range(i8 0, 4) %a, i8 %a)
  %v1 = extractvalue { i8, i1 } %v0, 0
  %v2 = mul i8 %a, %a
  ret i8 %v2
}

declare { i8, i1 } @llvm.umul.with.overflow.i8(i8, i8)
