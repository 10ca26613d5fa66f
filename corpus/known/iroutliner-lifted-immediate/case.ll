; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a) {
entry:
  %v0 = call i8 @llvm.abs.i8(i8 %a, i1 true)
  %v1 = sub i8 %v0, %a
  ret i8 %v1
}

define i8 @f1(i8 %a) {
entry:
  %v0 = call i8 @llvm.abs.i8(i8 %a, i1 false)
  %v1 = sub i8 %v0, %a
  ret i8 %v1
}

declare i8 @llvm.abs.i8(i8, i1)
