; RUN: opt -S -passes=gvn %s
declare i8 @llvm.ctpop.i8(i8)
define i8 @count_twice(i8 %v, i1 %trusted) {
top:
  %narrow = call range(i8 1, 8) i8 @llvm.ctpop.i8(i8 %v)
  br i1 %trusted, label %a, label %b
a:
  ret i8 %narrow
b:
  %full = call range(i8 0, 9) i8 @llvm.ctpop.i8(i8 %v)
  ret i8 %full
}
