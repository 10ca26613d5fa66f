; RUN: opt -S -passes=attributor %s
define i8 @f(i1 %a) {
entry:
  %v0 = select i1 %a, i8 1, i8 0
  ret i8 %v0
}
