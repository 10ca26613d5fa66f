; RUN: opt -S -passes=instcombine %s
define i8 @f(i8 %a, i8 %b, i8 %c, i1 %d) {
entry:
  %v0 = srem i8 %a, %b
  %v1 = srem i8 %a, %c
  %v2 = select i1 %d, i8 %v0, i8 %v1
  ret i8 %v2
}
