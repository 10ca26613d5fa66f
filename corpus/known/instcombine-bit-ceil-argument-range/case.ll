; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i32 @f(i32 %a) {
entry:
  %v0 = add i32 %a, -1
  %v1 = call i32 @llvm.ctlz.i32(i32 range(i32 0, -2147483648) %v0, i1 false)
  %v2 = sub i32 32, %v1
  %v3 = shl i32 1, %v2
  %v4 = icmp ult i32 0, %a
  %v5 = select i1 %v4, i32 %v3, i32 1
  ret i32 %v5
}

declare i32 @llvm.ctlz.i32(i32, i1)
