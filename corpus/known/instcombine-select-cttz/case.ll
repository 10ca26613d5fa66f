; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i32 @f(i32 %a, ptr %p) {
entry:
  %neg = sub i32 0, %a
  %low = and i32 %a, %neg
  %lz = call i32 @llvm.ctlz.i32(i32 %low, i1 true)
  store i32 %lz, ptr %p
  %bit = xor i32 %lz, 31
  %zero = icmp eq i32 %a, 0
  %r = select i1 %zero, i32 32, i32 %bit
  %wide = lshr i32 %r, 5
  ret i32 %wide
}

declare i32 @llvm.ctlz.i32(i32, i1)
