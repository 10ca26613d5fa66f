; RUN: opt -S -passes=constraint-elimination %s
define i1 @f(i8 %a) {
entry:
  %v0 = add nuw i8 %a, -1
  %v1 = icmp ult i8 %a, %v0
  ret i1 %v1
}
