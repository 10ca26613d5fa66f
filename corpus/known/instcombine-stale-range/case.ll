; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i4 @f(i4 %a) local_unnamed_addr {
entry:
  %v0 = and i4 %a, 3
  %v1 = call i4 @llvm.fshr.i4(i4 range(i4 0, 4) %v0, i4 range(i4 0, 4) %v0, i4 range(i4 0, 4) %v0)
  ret i4 %v1
}

declare i4 @llvm.fshr.i4(i4, i4, i4)
