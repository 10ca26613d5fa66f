; RUN: opt -S -passes=correlated-propagation %s
declare i1 @llvm.abs.i1(i1, i1)
define i8 @tiny_abs(i1 %bit, i1 %on) {
top:
  %mag = call i1 @llvm.abs.i1(i1 %bit, i1 false)
  %both = select i1 %on, i1 %mag, i1 false
  %out = zext i1 %both to i8
  ret i8 %out
}
