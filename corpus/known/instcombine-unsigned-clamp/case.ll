; RUN: opt -S -passes=instcombine %s
define i8 @f(i8 %a, i8 %b) {
entry:
  %v0 = icmp slt i8 %a, 0
  %v1 = select i1 %v0, i8 %b, i8 %a
  %v2 = icmp ult i8 1, %a
  %v3 = select i1 %v2, i8 %a, i8 %v1
  ret i8 %v3
}
