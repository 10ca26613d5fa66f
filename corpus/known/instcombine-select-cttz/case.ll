; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i8 @f(i8 %a, ptr %b) {
entry:
  %v0 = sub i8 0, %a
  %v1 = and i8 %a, %v0
  %v2 = call i8 @llvm.ctlz.i8(i8 %v1, i1 true)
  store i8 %v2, ptr %b, align 1
  %v3 = xor i8 %v2, 7
  %v4 = icmp eq i8 %a, 0
  %v5 = select i1 %v4, i8 8, i8 %v3
  ret i8 %v5
}

declare i8 @llvm.ctlz.i8(i8, i1)
